"""A text as sentences of plain words, the same whatever its letter case, spacing or markup."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from draftjury.datasets.words import Span, sentences
from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS, NUMBER_WORDS, stem

Gram = tuple[str, ...]

# "Didn't" is "did" and "n't", as it is in tokenised text.
_PIECE = re.compile(
    r"(?i:n['’]t)|[^\W\d_]{1,80}(?!(?<=[nN])['’][tT])|\d{1,80}(?:,\d{3}){0,9}(?:\.\d{1,80})?"
    r"|['’](?i:s|re|ve|ll|d|m)\b"
)
_CAPITALISED = re.compile(r" (?:(?<=[^\W_] )|(?<=[^\W_], ))([A-ZÀ-Þ][a-zß-ɏ]++)(?!\w)")
_SPELLINGS = {"n't": "not", "ca": "can", "wo": "will"}


class Token(NamedTuple):
    """A word with its place in the whole text."""

    word: str
    term: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Sentence:
    span: Span
    text: str
    words: tuple[str, ...]
    terms: tuple[str, ...]
    """The subject of the sentence: see `term_of`."""

    @cached_property
    def tokens(self) -> list[Token]:
        """Slow to make, and needed only for the few sentences that get a close look."""
        offset = self.span.start
        return [
            Token(word, term_of(word), offset + piece.start(), offset + piece.end())
            for word, piece in zip(self.words, _PIECE.finditer(self.text), strict=True)
        ]

    @cached_property
    def names(self) -> list[str]:
        """Words with a capital that their place does not explain, as they are written."""
        return [name for name in _CAPITALISED.findall(self.text) if term_of(name.lower()).isalpha()]

    def text_at(self, span: tuple[int, int]) -> str:
        return self.text[span[0] - self.span.start : span[1] - self.span.start]

    def written(self, token: Token) -> str:
        return self.text_at((token.start, token.end))

    def between(self, left: Token, right: Token) -> str:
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
