"""A text as sentences of plain words, the same whatever its letter case, spacing or markup."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS, NUMBER_WORDS, stem
from draftjury.text.words import Offsets, sentences

Gram = tuple[str, ...]

# "Didn't" is "did" and "n't", as it is in tokenised text.
_PIECE = re.compile(
    r"(?i:n['’]t)|[^\W\d_]{1,80}(?!(?<=[nN])['’][tT])|\d{1,80}(?:,\d{3}){0,9}(?:\.\d{1,80})?"
    r"|['’](?i:s|re|ve|ll|d|m)\b"
)
_CAPITALISED = re.compile(r" (?:(?<=[^\W_] )|(?<=[^\W_], ))([A-ZÀ-Þ][a-zß-ɏ]++)(?!\w)")
_SPELLINGS = {"n't": "not", "ca": "can", "wo": "will"}


_SPELLED = {"one": Decimal(1)} | {word: Decimal(digits) for word, digits in NUMBER_WORDS.items()}
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "bn": 10**9}
_DIGIT = re.compile(r"\d")
_LONGEST = 24
_YEARS = range(1500, 2100)


class Word(NamedTuple):
    """A word with its place in the whole text."""

    word: str
    term: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Sentence:
    span: Offsets
    text: str
    words: tuple[str, ...]
    terms: tuple[str, ...]
    """The subject of the sentence: see `term_of`."""

    @cached_property
    def tokens(self) -> list[Word]:
        """Slow to make, and needed only for the few sentences that get a close look."""
        offset = self.span.start
        return [
            Word(word, term_of(word), offset + piece.start(), offset + piece.end())
            for word, piece in zip(self.words, _PIECE.finditer(self.text), strict=True)
        ]

    @cached_property
    def names(self) -> list[str]:
        """Words with a capital that their place does not explain, as they are written."""
        return [name for name in _CAPITALISED.findall(self.text) if term_of(name.lower()).isalpha()]

    def text_at(self, span: tuple[int, int]) -> str:
        return self.text[span[0] - self.span.start : span[1] - self.span.start]

    def written(self, token: Word) -> str:
        return self.text_at((token.start, token.end))

    def between(self, left: Word, right: Word) -> str:
        return self.text_at((left.end, right.start))


def parse(text: str) -> list[Sentence]:
    found = []
    for span in sentences(text):
        own = text[span.start : span.end]
        if words := tuple(map(_plain, _PIECE.findall(own))):
            found.append(Sentence(span, own, words, tuple(filter(None, map(term_of, words)))))
    return found


@lru_cache(maxsize=1 << 16)
def _plain(written: str) -> str:
    word = written.lower().replace("’", "'").replace(",", "")
    return _SPELLINGS.get(word, word)


@lru_cache(maxsize=1 << 16)
def term_of(word: str) -> str:
    """What the forms of this word share, or "" for a word that says nothing about the subject."""
    if word[0].isdigit():
        return word.rstrip("0").rstrip(".") if "." in word else word
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word]
    return "" if len(word) < 2 or word in FUNCTION_WORDS or word in EVERYDAY_WORDS else stem(word)


def grams(items: Sequence[str], size: int) -> list[Gram]:
    return list(zip(*[items[skip:] for skip in range(size)], strict=False))


def grams_in(text: Iterable[Sentence], size: int) -> frozenset[Gram]:
    return frozenset(gram for sentence in text for gram in grams(sentence.words, size))


def share_in(sentence: Sentence, known: Container[Gram], size: int) -> float:
    """How many of the sentence's runs of `size` words are known, from 0 to 1."""
    own = grams(sentence.words, size) or [sentence.words]
    return sum(map(known.__contains__, own)) / len(own)


def words_of(text: Iterable[Sentence]) -> list[str]:
    return list(chain.from_iterable([sentence.words for sentence in text]))


def terms_of(text: Iterable[Sentence]) -> list[str]:
    return list(chain.from_iterable([sentence.terms for sentence in text]))


def size_of(text: Iterable[Sentence]) -> int:
    return sum([len(sentence.words) for sentence in text])


class Figure(NamedTuple):
    value: Decimal
    span: Offsets


def figures(sentence: Sentence) -> Iterator[Figure]:
    if _SPELLED.keys().isdisjoint(sentence.words) and not _DIGIT.search(sentence.text):
        return
    run: list[Word] = []
    for token in sentence.tokens:
        if run and not _continues(run, token, sentence):
            yield from _figure(run)
            run = []
        if run or _amount(token.word) is not None:
            run.append(token)
    yield from _figure(run)


def _amount(word: str) -> Decimal | None:
    return Decimal(word) if word[0].isdecimal() and len(word) <= _LONGEST else _SPELLED.get(word)


def _continues(run: Sequence[Word], token: Word, sentence: Sentence) -> bool:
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


def _figure(run: Sequence[Word]) -> Iterator[Figure]:
    if run:
        kept = run[:-1] if run[-1].word == "and" else run
        yield Figure(_value(token.word for token in kept), Offsets(kept[0].start, kept[-1].end))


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
