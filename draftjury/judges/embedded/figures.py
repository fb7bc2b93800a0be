"""Numbers by value, so that "1.5 million", "1,500,000" and "1.5m" are the same figure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from draftjury.datasets.words import Span
from draftjury.judges.embedded.english import NUMBER_WORDS
from draftjury.judges.embedded.prose import Sentence, Token

_SPELLED = {"one": Decimal(1)} | {word: Decimal(digits) for word, digits in NUMBER_WORDS.items()}
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "bn": 10**9}
_DIGIT = re.compile(r"\d")
_LONGEST = 24
_YEARS = range(1500, 2100)


class Figure(NamedTuple):
    value: Decimal
    span: Span


def figures(sentence: Sentence) -> Iterator[Figure]:
    if _SPELLED.keys().isdisjoint(sentence.words) and not _DIGIT.search(sentence.text):
        return
    run: list[Token] = []
    for token in sentence.tokens:
        if run and not _continues(run, token, sentence):
            yield from _figure(run)
            run = []
        if run or _amount(token.word) is not None:
            run.append(token)
    yield from _figure(run)


def _amount(word: str) -> Decimal | None:
    return Decimal(word) if word[0].isdecimal() and len(word) <= _LONGEST else _SPELLED.get(word)


def _continues(run: Sequence[Token], token: Token, sentence: Sentence) -> bool:
    last = run[-1]
    if len(run) > _LONGEST or sentence.between(last, token).strip() not in ("", "-"):
        return False
    if token.word in _SUFFIXES:
        return token.start == last.end
    if token.word == "and":
        return last.word in _SCALES
    if token.word in _SPELLED and last.word in _SPELLED:
        # "Sixty-nine" and "nineteen sixty" are one number; "two three-day trips" has two.
        before, after = _SPELLED[last.word], _SPELLED[token.word]
        return before >= 20 if after < 10 else len(run) == 1 and 15 <= before <= 20
    return token.word in _SCALES or (token.word in _SPELLED and not last.word[0].isdecimal())


def _figure(run: Sequence[Token]) -> Iterator[Figure]:
    if run:
        kept = run[:-1] if run[-1].word == "and" else run
        yield Figure(_value(token.word for token in kept), Span(kept[0].start, kept[-1].end))


def _value(words: Iterable[str]) -> Decimal:
    total = group = Decimal(0)
    for word in words:
        if word == "hundred":
            group *= 100
        elif scale := _SCALES.get(word) or _SUFFIXES.get(word):
            total, group = total + group * scale, Decimal(0)
        elif amount := _amount(word):
            group = group * 100 + amount if amount >= 10 and group < 100 else group + amount
    return total + group


def fair_forms(text: Iterable[Sentence]) -> frozenset[Decimal]:
    """Every number in a source, each part of it, and its fair roundings. A year is never rounded."""
    found = set()
    for sentence in text:
        found |= {amount for word in sentence.words if (amount := _amount(word)) is not None}
        for value, _ in figures(sentence):
            found.add(value)
            if value and not (value == int(value) and int(value) in _YEARS):
                rounded = (Decimal(f"{value:.{digits}e}") for digits in range(5))
                found |= {near for near in rounded if abs(near - value) <= value / 20}
    return frozenset(found)
