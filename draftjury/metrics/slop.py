"""Lexical slop: how often the phrases of slop.toml, which explains their notation, occur in speech."""

import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from draftjury.frozen import Json
from draftjury.metrics.measurements import Slop
from draftjury.text.words import Sieve, Tokens, tokenise

# Every repeat is possessive or bounded, so that an attempt to match never reads more than a few words.
WORD_END = r"(?!'?\w)"
JOIN = r"""[\s,"'-]++"""
MARKS = {",": r"""[\s"']*+(?:[,;:.!—–…]|-\W)\W*+""", "?": r"\s*+\?"}
SKIPPED = r"\w++(?>(?:'\w++)*)"
WILDCARDS = {"*": JOIN + SKIPPED, "*?": f"(?:{JOIN}{SKIPPED})??", "...": rf"(?:[^\w.!?…]++{SKIPPED}){{0,8}}?"}
SENTENCE_BREAK = re.compile(r"[.!?:…]|\n[^\n]*+\n")
_SIEVED_WORDS = 3

SLOP_LIST = tomllib.loads(Path(__file__).with_name("slop.toml").read_text(encoding="utf-8"))
HALVING_RATE = 6
# People use a stock phrase now and then, and one hit says little about a short text.
FORGIVEN_HITS = 0.5
FEWEST_WORDS = 200


class Rule(NamedTuple):
    label: str
    opens_sentence: bool
    slots: tuple[str, ...]
    """All that follows the first word."""


class PhraseFinder:
    def __init__(self, phrases: Mapping[str, Sequence[str]], shorthand: Mapping[str, str]) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._patterns: dict[str, re.Pattern[str]] = {}
        for label, listed in phrases.items():
            for phrase in listed:
                spelled_out = re.sub(r"\$(\w+)", lambda name: shorthand[name[1]], phrase)
                openings, *rest = spelled_out.removeprefix("^").split()
                for opening in openings.split("|"):
                    first, *others = opening.split("_")
                    self._rules[first].append(Rule(label, phrase.startswith("^"), (*others, *rest)))
        runs: dict[tuple[int, int], set[str]] = defaultdict(set)
        for word, rules in self._rules.items():
            for offset, run in {sign for rule in rules for sign in _signs(word, rule.slots)}:
                runs[offset, len(run)].add(" ".join(run))
        self._sieves = [
            (offset, Sieve(tokenise(" ".join(each)).sums(size)[::size], size))
            for (offset, size), each in runs.items()
        ]

    def find(self, tokens: Tokens) -> Iterator[Json]:
        """Hits in order and without overlap: the one that starts first wins, then the one listed first."""
        signs = {at - offset for offset, sieve in self._sieves for at in sieve.places(tokens) if at >= offset}
        reached, places = 0, sorted(signs)
        starts, ends = (edges.take(places).tolist() for edges in (tokens.starts, tokens.ends))
        for index, start, end in zip(places, starts, ends, strict=True):
            if start < reached or (word := tokens.text[start:end]) not in self._rules:
                continue
            if match := (self._patterns.get(word) or self._compile(word)).match(tokens.text, end):
                rule = self._rules[word][(match.lastindex or 0) - 1]
                if not rule.opens_sentence or _opens_sentence(tokens, index):
                    reached = match.end()
                    yield {"start": start, "end": reached, "label": rule.label}

    def _compile(self, word: str) -> re.Pattern[str]:
        """One pattern for all that may follow a first word, built when that word is first met."""
        pattern = re.compile("|".join(f"{_regex(rule.slots)}()" for rule in self._rules[word]))
        self._patterns[word] = pattern
        return pattern


def _signs(word: str, slots: Sequence[str]) -> set[tuple[int, tuple[str, ...]]]:
    """Runs of words, one of which any hit has, each with how many words stand before it.

    "In the" and "a" are common, but "in the realm" and the end of "a * testament to" are not.
    """
    if slots[:1] == ("*",):
        endings = _next_words(slots[1:], 2)
        if all(len(run) == 2 for run in endings):
            return {(2, run) for run in endings}
    return {(0, (word, *after)) for after in _next_words(slots, _SIEVED_WORDS - 1)}


def _next_words(slots: Sequence[str], most: int) -> set[tuple[str, ...]]:
    """Each way that the slots can begin, in up to so many words."""
    if not most or not slots or slots[0] in WILDCARDS:
        return {()}
    skipped = _next_words(slots[1:], most) if slots[0] in MARKS or slots[0].endswith("?") else set()
    choices = [] if slots[0] in MARKS else slots[0].removesuffix("?").split("|")
    openings = [choice.split("_")[:most] for choice in choices]
    return skipped | {
        (*words, *rest) for words in openings for rest in _next_words(slots[1:], most - len(words))
    }


def _opens_sentence(tokens: Tokens, index: int) -> bool:
    return (
        not index
        or SENTENCE_BREAK.search(tokens.text, *tokens.starts[index - 1 : index + 1].tolist()) is not None
    )


def _regex(slots: Sequence[str]) -> str:
    parts = []
    for position, slot in enumerate(slots):
        if slot == "," and position == len(slots) - 1:
            parts.append(f"(?={MARKS[slot]})")
        elif slot in MARKS:
            parts.append(MARKS[slot])
        elif slot in WILDCARDS:
            parts.append(WILDCARDS[slot])
        else:
            join = "" if position and slots[position - 1] == "," else JOIN
            words = f"{join}(?:{slot.removesuffix('?').replace('_', JOIN)}){WORD_END}"
            parts.append(f"(?:{words})?" if slot.endswith("?") else words)
    return "".join(parts)


@cache
def _finder() -> PhraseFinder:
    return PhraseFinder(SLOP_LIST["phrases"], SLOP_LIST["shorthand"])


def measure_slop(tokens: Tokens, spoken_words: int) -> Slop:
    hits = list(_finder().find(tokens))
    score, rate = slop_score(len(hits), spoken_words), 1000 * len(hits) / spoken_words
    return Slop.model_validate({"score": score, "rate": rate, "hits": hits})


def slop_score(hits: int, spoken_words: int) -> float:
    """Halves with every `HALVING_RATE` hits per 1,000 words, so that one more hit always costs something."""
    rate = 1000 * max(0, hits - FORGIVEN_HITS) / max(spoken_words, FEWEST_WORDS)
    # Rounded because the last digit of a power differs between platforms, and stored scores are re-checked.
    return round(100 * math.exp2(-rate / HALVING_RATE), 6)
