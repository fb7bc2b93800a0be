"""Pairs of small words that English does not allow, which betray scrambled or broken wording."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from draftjury.datasets.words import Span
from draftjury.judges.embedded import english
from draftjury.judges.embedded.faults import Fault, levelled, listed, quote
from draftjury.judges.embedded.prose import Sentence, size_of
from draftjury.judges.embedded.reading import Reading, ramp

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


def _slips(sentence: Sentence) -> Iterator[Span]:
    for pair in _WRONG_ARTICLE.finditer(sentence.text):
        if pair[1].split()[1] not in english.FUNCTION_WORDS:
            yield Span(sentence.span.start + pair.start(1), sentence.span.start + pair.end(1))
    if not _IMPOSSIBLE.isdisjoint(pairwise(sentence.words)):
        for place, (left, right) in enumerate(pairwise(sentence.tokens)):
            if (left.word, right.word) in _IMPOSSIBLE and not _excused(sentence, place):
                yield Span(left.start, right.end)
    if sentence.words[-1] in _NEVER_LAST and sentence.text.endswith((".", "!", "?")):
        last = sentence.tokens[-1]
        if sentence.written(last).islower() and not sentence.text.endswith(".."):
            yield Span(last.start, last.end)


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
