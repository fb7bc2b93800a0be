"""A text as sentences of plain tokens, the same whatever its letter case, spacing or markup."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from draftjury.datasets.words import Span, sentences, words
from draftjury.judges.embedded.english import CLITICS, EVERYDAY_WORDS, FUNCTION_WORDS, NUMBER_WORDS, stem

Gram = tuple[str, ...]

_PIECE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|n't|'(?:s|re|ve|ll|d|m)\b|(?:(?!n't)[^\W\d_])+")
_LONGEST_WORD = 80
_SPELLINGS = {"n't": "not", "ca": "can", "wo": "will"}


class Token(NamedTuple):
    """`start` and `end` are those of the written word, which may hold several tokens."""

    word: str
    term: str
    """What forms of this word share, or "" for a word that says nothing about the subject."""
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Sentence:
    span: Span
    text: str
    tokens: tuple[Token, ...]
    words: tuple[str, ...]
    terms: tuple[str, ...]

    def text_at(self, span: tuple[int, int]) -> str:
        return self.text[span[0] - self.span.start : span[1] - self.span.start]

    def written(self, token: Token) -> str:
        return self.text_at((token.start, token.end))

    def between(self, left: Token, right: Token) -> str:
        return self.text_at((left.end, max(left.end, right.start)))

    def names(self) -> Iterator[Token]:
        """Words with a capital that their place does not explain."""
        for before, token in zip(self.tokens, self.tokens[1:], strict=False):
            if (
                token.term.isalpha()
                and self.written(token).istitle()
                and self.between(before, token) in (" ", ", ")
            ):
                yield token


def parse(text: str) -> list[Sentence]:
    spans = words(text)
    starts = [span.start for span in spans]
    found = []
    for span in sentences(text):
        tokens = tuple(_tokens(text, spans[bisect_left(starts, span.start) : bisect_left(starts, span.end)]))
        if tokens:
            plain = tuple(token.word for token in tokens)
            terms = tuple(token.term for token in tokens if token.term)
            found.append(Sentence(span, text[span.start : span.end], tokens, plain, terms))
    return found


def _tokens(text: str, spans: Iterable[Span]) -> Iterator[Token]:
    for start, end in spans:
        written = text[start : min(end, start + _LONGEST_WORD)]
        if text[start - 1 : start] in ("'", "’") and f"'{written}" in CLITICS:
            written = f"'{written}"
        for word, term in _pieces(written):
            yield Token(word, term, start, end)


@lru_cache(maxsize=1 << 16)
def _pieces(written: str) -> tuple[tuple[str, str], ...]:
    pieces = _PIECE.findall(written.lower().replace("’", "'"))
    plain = [_SPELLINGS.get(piece, piece.replace(",", "")) for piece in pieces]
    return tuple((word, _term(word)) for word in plain)


def _term(word: str) -> str:
    if word[0].isdigit():
        return word.rstrip("0").rstrip(".") if "." in word else word
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word]
    return "" if len(word) < 2 or word in FUNCTION_WORDS or word in EVERYDAY_WORDS else stem(word)


def grams(items: Sequence[str], size: int) -> list[Gram]:
    return list(zip(*(items[skip:] for skip in range(size)), strict=False))


def grams_in(text: Iterable[Sentence], size: int) -> frozenset[Gram]:
    return frozenset(gram for sentence in text for gram in grams(sentence.words, size))


def share_in(sentence: Sentence, known: Container[Gram], size: int) -> float:
    """How many of the sentence's runs of `size` words are known, from 0 to 1."""
    own = grams(sentence.words, size) or [sentence.words]
    return sum(gram in known for gram in own) / len(own)


def words_of(text: Iterable[Sentence]) -> list[str]:
    return [word for sentence in text for word in sentence.words]


def size_of(text: Iterable[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in text)
