"""A text as sentences of plain words and figures, the same whatever its letter case, spacing or markup."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS, NUMBER_WORDS, stem
from draftjury.text.words import TOKEN, Offsets, fold, grams, sentences

Gram = tuple[str, ...]

MARKS = frozenset(".!?…,;:()—")
_PIECE = re.compile(rf"({TOKEN.pattern}|\.\.++|--++|(?<= )[-–](?= )|[.!?…,;:()—%]) ?")
_SPELLINGS = {"..": "…", "...": "…", "--": "—", "---": "—", "-": "—", "–": "—", "%": "percent"}
_CAPITALISED = re.compile(r" (?:(?<=[^\W_] )|(?<=[^\W_], ))([A-ZÀ-Þ][a-zß-ɏ][^\W\d_]*+)(?!\w)")
_DIGITS = re.compile(r"([0-9]{1,24}(?:,[0-9]{3}){0,7}(?:\.[0-9]{1,24})?)([a-z']*)")
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_THOUSANDS_SPACE = re.compile(r" (?<=\d )(?<!\d{4} )(?=\d{3}\b)")
_SPAN_OF_YEARS = re.compile(r"(\d{4})[-–](\d\d)(?![\d-])")
_LONGEST_FIGURE = 24


class Figure(NamedTuple):
    """`pieces[start:end]` of its sentence."""

    value: Decimal
    start: int
    end: int
    is_year: bool


@dataclass(eq=False)
class Sentence:
    span: Offsets
    text: str
    pieces: Gram
    """Its words in lower case, and the punctuation among them."""
    words: Gram
    terms: Gram
    """Its subject: see `term_of`."""
    names: list[str]
    """Words with a capital that their place does not explain, as they are written."""
    figures: list[Figure]

    @property
    def plain(self) -> str:
        """On one line, and without a bullet."""
        return " ".join(self.text.split()).removeprefix("- ").removeprefix("* ")

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Of each piece, in `text`."""
        return [piece.span(1) for piece in _PIECE.finditer(_folded(self.text))]

    def written(self, start: int, end: int) -> str:
        """`pieces[start:end]` as the text has them."""
        return " ".join(self.text[self.places[start][0] : self.places[end - 1][1]].split())


def _folded(text: str) -> str:
    return _THOUSANDS_SPACE.sub(",", fold(text))


def parse(text: str) -> list[Sentence]:
    found, folded = [], _folded(text)
    for span in sentences(text):
        written, typed = text[span.start : span.end], _PIECE.findall(folded[span.start : span.end])
        pieces = tuple([_SPELLINGS.get(one, one) for one in typed])
        if words := tuple(filterfalse(MARKS.__contains__, pieces)):
            terms = tuple(filter(None, map(term_of, words)))
            names = [name for name in _CAPITALISED.findall(written) if term_of(fold(name)).isalpha()]
            has_number = min(terms, default="a") < "a" or "one" in words  # Digits sort first.
            figures = _figures(pieces, written) if has_number else []
            found.append(Sentence(span, written, pieces, words, terms, names, figures))
    return found


@lru_cache(maxsize=1 << 16)
def term_of(piece: str) -> str:
    """What the forms of this word share, or "" for a word that says nothing about the subject."""
    word = piece.partition("'")[0]
    if len(word) < 2 and not word.isdigit():
        return ""
    if piece.endswith("n't") or word in FUNCTION_WORDS or word in EVERYDAY_WORDS or not word[0].isalnum():
        return ""
    return stem(word) if (amount := _amount(word)) is None else f"{amount.normalize():f}"


def grams_in(text: Iterable[Sentence], size: int) -> frozenset[Gram]:
    return frozenset(gram for sentence in text for gram in grams(sentence.words, size))


def share_in(sentence: Sentence, known: Container[Gram], size: int) -> float:
    """How many of the sentence's runs of `size` words are known, from 0 to 1."""
    own = list(grams(sentence.words, size)) or [sentence.words]
    return sum(map(known.__contains__, own)) / len(own)


def repeats(text: Iterable[Sentence], size: int) -> dict[Sentence, float]:
    """How many words of each sentence were said before, in runs of `size` or as a whole sentence."""
    seen: set[Gram] = set()
    repeated = {}
    for sentence in text:
        known, words = len(seen), sentence.words
        seen.update(grams(words, min(size, len(words))))
        repeated[sentence] = (1 - (len(seen) - known) / max(1, len(words) - size + 1)) * len(words)
    return repeated


def words_of(text: Iterable[Sentence]) -> list[str]:
    return list(chain.from_iterable([sentence.words for sentence in text]))


def terms_of(text: Iterable[Sentence]) -> list[str]:
    return list(chain.from_iterable([sentence.terms for sentence in text]))


def size_of(text: Iterable[Sentence]) -> int:
    return sum([len(sentence.words) for sentence in text])


@lru_cache(maxsize=1 << 16)
def _amount(word: str) -> Decimal | None:
    if digits := _DIGITS.fullmatch(word):
        return Decimal(digits[1].replace(",", "")) * _SUFFIXES.get(digits[2], 1)
    return Decimal(value) if (value := NUMBER_WORDS.get(word) or _SCALES.get(word)) else None


def _figures(pieces: Gram, text: str) -> list[Figure]:
    found, end, spans = list[Figure](), 0, set(_SPAN_OF_YEARS.findall(text))
    for start, piece in enumerate(pieces):
        if start < end or _amount(piece) is None:
            continue
        end, limit = start + 1, min(len(pieces), start + _LONGEST_FIGURE)
        while end < limit and _continues(pieces[start : end + 2], end - start):
            end += 1
        value, before = _value(pieces[start:end]), pieces[max(0, start - 2) : start]
        if found and pieces[found[-1].end : start] in ((), ("to",), ("and",), ("—",)):
            # "3-5 million" and "1914-18" give a part of both ends only once.
            low, scale = found[-1], _SCALES.get(pieces[end - 1], 1)
            found[-1] = low._replace(value=low.value * scale) if low.value * scale < value else low
            if low.is_year and (pieces[low.start], piece) in spans:
                value += low.value // 100 * 100
        # "One" alone is mostly a pronoun. "A million" is a figure, unlike "half a million".
        is_vague = piece in _SCALES and (before[-1:] != ("a",) or before[0] in ("half", "of", "quarter"))
        if pieces[start:end] != ("one",) and not is_vague:
            found.append(Figure(value, start, end, 1000 <= value < 2200 and piece.isalnum()))
    return found


def _continues(run: Gram, place: int) -> bool:
    last, word = run[place - 1 : place + 1]
    if word in ("and", "point"):
        return (last in _SCALES or word == "point") and run[-1] in NUMBER_WORDS
    if word in NUMBER_WORDS and last in NUMBER_WORDS and "point" not in run[:place]:
        # "Sixty-nine" and "nineteen sixty" are one number; "two three-day trips" has two.
        before, after = NUMBER_WORDS[last], NUMBER_WORDS[word]
        return before >= 20 if after < 10 else place == 1 and 15 <= before <= 20
    return word in _SCALES or (word in NUMBER_WORDS and not last[0].isdecimal())


def _value(words: Gram) -> Decimal:
    total = group = Decimal(0)
    for place, word in enumerate(words):
        if word in _SCALES:
            group = (group or Decimal(1)) * _SCALES[word]
            total, group = (total, group) if word == "hundred" else (total + group, Decimal(0))
        elif (amount := _amount(word)) and "point" in words[:place]:
            group += amount.scaleb(words.index("point") - place)
        elif amount:
            group = group * 100 + amount if amount >= 10 and group < 100 else group + amount
    return total + group


@lru_cache(maxsize=1 << 12)
def fair_forms(value: Decimal, is_year: bool) -> set[Decimal]:
    """A figure and its fair roundings. A year is never rounded, and 96% is not all."""
    rounded = () if is_year else (Decimal(f"{value:.{digits}e}") for digits in range(5))
    return {value, *(near for near in rounded if abs(near - value) <= value / 20 and not value < near == 100)}


def figures_in(text: Iterable[Sentence]) -> frozenset[Decimal]:
    return frozenset().union(*[fair_forms(each.value, each.is_year) for one in text for each in one.figures])
