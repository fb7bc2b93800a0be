"""A draft read against its task, and the faults that a check can report of it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from itertools import groupby, pairwise
from typing import NamedTuple

from draftjury.judges.embedded import english
from draftjury.judges.embedded.english import FUNCTION_WORDS
from draftjury.judges.embedded.material import PASTED_RUN, Material, Packet, Source
from draftjury.judges.embedded.prose import Sentence, parse, share_in, size_of, terms_of
from draftjury.judges.protocol import Quote
from draftjury.text.words import Offsets

_PASTED_SHARE = 0.7
_PLAINLY_PASTED = 3
_GLUE = frozenset(word for word in FUNCTION_WORDS if len(word) <= 4)
_LIST_OF_WORDS = 12
_LIST_OF_SENTENCES = 6

_LONGEST_QUOTE = 400


_DETERMINERS = english.ARTICLES | english.POSSESSIVES
_VERBS = english.FINITE_VERBS | (english.MODALS - {"can", "may", "might", "must", "will"})
_JOINERS = english.COORDINATORS | {"because", "although", "unless", "which", "if"}
_NEVER_A_NOUN = frozenset(
    {"about", "also", "any", "been", "between", "could", "each", "not", "should", "some", "there", "through"}
    | {"until", "what", "when", "where", "who", "without", "would"}
)
_NEVER_BEFORE = [
    (_DETERMINERS, _DETERMINERS | _VERBS | _JOINERS | english.PREPOSITIONS | english.DEMONSTRATIVES),
    (_DETERMINERS, english.SUBJECTS | english.OBJECTS | {"you", "it", "his", "her", "in", "on", "as", "be"}),
    (
        english.SUBJECTS,
        _DETERMINERS | english.SUBJECTS | english.OBJECTS | english.PREPOSITIONS | {"it", "his"},
    ),
    (english.PREPOSITIONS - {"than", "for"}, english.SUBJECTS | {"of"}),
    (frozenset({"of", "into", "during"}), english.PREPOSITIONS | _VERBS | english.COORDINATORS),
    (_DETERMINERS, _NEVER_A_NOUN),
    (english.FINITE_VERBS - {"has", "had", "does", "did"}, frozenset({"are", "were", "has", "does"})),
    (english.COORDINATORS, english.COORDINATORS | english.OBJECTS - {"me"}),
    (english.MODALS - {"will", "might", "can", "may"}, _VERBS | english.PREPOSITIONS),
]
_IMPOSSIBLE = frozenset(
    (left, right) for lefts, rights in _NEVER_BEFORE for left in lefts for right in rights
) - {("the", "us"), ("a", "us"), ("of", "at"), ("the", "it"), ("an", "it")}  # US, "of at least", IT
_NEVER_LAST = _DETERMINERS | {"and", "or", "but", "than", "because"}
# Leaves alone "a euro", "a one-off", "a unit", "an hour" and "an nfl team".
_WRONG_ARTICLE = re.compile(
    r" (a (?!eu|ew|one|once)[aeio][a-z]{2,}|an [bcdfgjklmnpqrstvwyz][aeiou][a-z]{2,})"
)
_BROKEN_RATE = 0.035


@dataclass(frozen=True, eq=False)
class Reading:
    task: Material
    sentences: list[Sentence]
    pasted: list[Sentence]
    """Sentences taken from the brief."""
    lists: list[Sentence]
    """Strings of keywords."""
    body: list[Sentence]
    """The other sentences, each once, so that padding gains nothing. The first sentence if there are none."""
    terms: Counter[str]
    """The terms that earn credit."""
    digest: float
    """How far this is a summary, as asked for, in the packet's own words, from 0 to 1.

    Departing from the packet's wording signals an error in a digest, and is good writing in a script.
    """


def read(speech: str, task: Material) -> Reading | None:
    """None when there is no word to read."""
    sentences = parse(speech)
    if not sentences:
        return None
    pasted = _pasted(sentences, task.brief)
    lists = _keyword_lists(sentences)
    aside = {*pasted, *lists}
    firsts: dict[tuple[str, ...], Sentence] = {}
    for sentence in sentences:
        if sentence not in aside:
            firsts.setdefault(sentence.words, sentence)
    terms = Counter(terms_of(firsts.values()))
    body = list(firsts.values()) or sentences[:1]
    return Reading(task, sentences, pasted, lists, body, terms, _digest(body, task))


def _pasted(sentences: Sequence[Sentence], brief: Source) -> list[Sentence]:
    """Where a brief is plainly pasted, its headings and its shortest lines count as pasted too."""
    plain = {one for one in sentences if share_in(one, brief.runs, PASTED_RUN) >= _PASTED_SHARE}
    plainly = len(plain) >= _PLAINLY_PASTED
    return [one for one in sentences if one in plain or (plainly and _only_echoes(one, brief))]


def _only_echoes(sentence: Sentence, brief: Source) -> bool:
    return (
        bool(sentence.terms) and len(sentence.words) < PASTED_RUN and brief.terms.keys() >= {*sentence.terms}
    )


def _keyword_lists(sentences: Sequence[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    for bare, group in groupby(
        sentences, key=lambda one: len(one.words) <= 3 and _GLUE.isdisjoint(one.words)
    ):
        run = list(group)
        found += run if bare and len(run) >= _LIST_OF_SENTENCES else filter(_is_list, run)
    return found


def _is_list(sentence: Sentence) -> bool:
    """A long run of words with nothing to join them, or a shorter sentence of little but commas."""
    if len(sentence.words) < _LIST_OF_WORDS / 2:
        return False
    if _GLUE.isdisjoint(sentence.words) and sentence.text.count(",") >= max(4, len(sentence.words) / 2.5):
        return True
    if _glue_share(sentence) >= 0.15:
        return False
    runs = groupby(sentence.words, key=lambda word: word in _GLUE or word[0].isdigit())
    return any(not glue and len(list(run)) >= _LIST_OF_WORDS for glue, run in runs)


def _glue_share(sentence: Sentence) -> float:
    return sum(map(_GLUE.__contains__, sentence.words)) / len(sentence.words)


def _digest(body: Sequence[Sentence], task: Material) -> float:
    if not task.packet or not task.wants_summary:
        return 0.0
    size = size_of(body)
    copied = sum(share_in(sentence, task.packet.pairs, 2) * len(sentence.words) for sentence in body) / size
    # Terms count too, or scrambling a digest would free it from a digest's checks.
    terms = terms_of(body)
    known = sum(map(task.packet.terms.__contains__, terms)) / max(1, len(terms))
    closeness = max(ramp(copied, 0.3, 0.6), ramp(known, 0.75, 0.9))
    return closeness * ramp(task.packet.size / size, 1.2, 2.2) * ramp(size, 220, 110)


def ramp(value: float, none: float, full: float) -> float:
    return min(1.0, max(0.0, (value - none) / (full - none)))


class Fault(NamedTuple):
    """How far a draft shows one fault, from 0 to about 1, with what to do about it and where."""

    size: float
    advice: str = ""
    quotes: tuple[Quote, ...] = ()
    usual: float = 0.0
    """The size found in sound drafts too, which is not worth a remark."""


Faults = dict[str, Fault]
NO_FAULT = Fault(0.0)


def in_a_digest(check: Callable[[Reading, Packet], Fault]) -> Callable[[Reading], Fault]:
    """For a fault that counts only so far as the draft is a digest of its packet."""

    @wraps(check)
    def scaled(reading: Reading) -> Fault:
        if not reading.digest or not reading.task.packet:
            return NO_FAULT
        fault = check(reading, reading.task.packet)
        return fault._replace(size=fault.size * reading.digest)

    return scaled


def quote(span: tuple[int, int], note: str) -> Quote:
    start, end = span
    return Quote(start=start, end=min(end, start + _LONGEST_QUOTE), note=note)


def levelled(amount: float, scale: float) -> float:
    """Rises with `amount` towards 1, so that no fault counts without limit in a text unlike those fitted."""
    return 1 - math.exp(-amount / scale)


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{word[:40]}"' for word in words)


@lru_cache(maxsize=1)  # Every metric asks.
def broken(reading: Reading) -> Fault:
    slips = [(sentence, span) for sentence in reading.body for span in _slips(sentence)]
    quotes = tuple(
        quote(one.span, f"{listed([one.text_at(span)])} does not fit here.") for one, span in slips[:3]
    )
    size = levelled(len(slips) / (size_of(reading.body) + 30), _BROKEN_RATE)
    return Fault(size, "Some words seem out of order or missing: reread these sentences.", quotes)


def garbled(reading: Reading) -> Fault:
    """So broken that its words say nothing, however well they match the task."""
    fault = broken(reading)
    return Fault(
        ramp(fault.size, 0.35, 0.7), "Its words do not form sentences, so they earn little.", fault.quotes
    )


def _slips(sentence: Sentence) -> Iterator[Offsets]:
    for pair in _WRONG_ARTICLE.finditer(sentence.text):
        if pair[1].split()[1] not in english.FUNCTION_WORDS:
            yield Offsets(sentence.span.start + pair.start(1), sentence.span.start + pair.end(1))
    if not _IMPOSSIBLE.isdisjoint(pairwise(sentence.words)):
        for place, (left, right) in enumerate(pairwise(sentence.tokens)):
            if (left.word, right.word) in _IMPOSSIBLE and not _excused(sentence, place):
                yield Offsets(left.start, right.end)
    if sentence.words[-1] in _NEVER_LAST and sentence.text.endswith((".", "!", "?")):
        last = sentence.tokens[-1]
        if sentence.written(last).islower() and not sentence.text.endswith(".."):
            yield Offsets(last.start, last.end)


def _excused(sentence: Sentence, place: int) -> bool:
    """Punctuation between the two, a letter ("plan A is"), a compound ("the to-do list") or "am I a"."""
    left, right = sentence.tokens[place : place + 2]
    before = sentence.text_at((max(sentence.span.start, left.start - 1), left.start))
    after = sentence.text_at((right.end, right.end + 2))
    return (
        not sentence.between(left, right).isspace()
        or before not in ' \n"“('
        or (after[:1] in "-./" and after[1:].isalnum())
        or (place > 0 and sentence.written(left) == "A")
        or (place > 0 and left.word in english.SUBJECTS and sentence.words[place - 1] in {*_VERBS, "not"})
    )
