"""The little English that the judge knows: closed classes of words, stems and opposites."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from Stemmer import Stemmer

_LISTS = tomllib.loads((files(__package__) / "english.toml").read_text(encoding="utf-8"))
_CLASSES = {name: frozenset(words.split()) for name, words in _LISTS["classes"].items()}

MANNERS = {name: frozenset(words.split()) for name, words in _LISTS["manners"].items()}
COORDINATORS, NEGATIONS, DOUBTS = _CLASSES["coordinators"], _CLASSES["negations"], _CLASSES["doubts"]
CLAUSE_WORDS, POLAR_WORDS, BOUNDS = _CLASSES["clause_words"], _CLASSES["polar_words"], _CLASSES["bounds"]
FUNCTION_WORDS = COORDINATORS | NEGATIONS | _CLASSES["other_function_words"]
EVERYDAY_WORDS, INSTRUCTION_WORDS = _CLASSES["everyday_words"], _CLASSES["instruction_words"]
LEANING_OPENERS, COMMANDS = _CLASSES["leaning_openers"], _CLASSES["commands"]
GREETING, FAREWELL = (re.compile(f" (?:{'|'.join(_LISTS[name])}) ") for name in ("greetings", "farewells"))
NO_DRAFT, OF_THE_TASK, EXCUSE = (re.compile(_LISTS[name]) for name in ("no_draft", "of_the_task", "excuse"))
NUMBER_WORDS = dict(
    zip(_LISTS["classes"]["numbers"].split(), [*range(1, 20), *range(20, 100, 10)], strict=True)
)
MAY_DOUBLE = _CLASSES["may_double"].union(NUMBER_WORDS)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A key that the forms of one word share. It is only ever compared, never shown."""
    # A stemmer must not be shared among threads, and costs little to make.
    found: str = Stemmer("english", 0).stemWord(word)
    return found


@cache
def opposites() -> dict[str, set[str]]:
    """By stem."""
    lines = (files(__package__) / "opposites.txt").read_text(encoding="utf-8").splitlines()
    found: dict[str, set[str]] = {}
    # It also pairs "safe" with "dangerous" alone.
    negated = [f"{word} / un{word}" for word in re.findall(r"(?m)(?:^|/ )(\w{4,})", "\n".join(lines))]
    for line in (*lines, *negated, *_LISTS["loose_opposites"]):
        if not line.startswith("#"):
            left, right = ({*map(stem, side.split())} for side in line.split("/"))
            for own, others in ((left - right, right - left), (right - left, left - right)):
                for word in own:
                    found.setdefault(word, set()).update(others)
    return found
