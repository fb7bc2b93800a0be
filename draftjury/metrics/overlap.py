"""Possible copying: long runs of words that a draft shares with its task's reference."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count

from draftjury.datasets.speech import spoken
from draftjury.datasets.words import count_words
from draftjury.metrics.measurements import Copied, Span
from draftjury.metrics.tokens import Tokens, tokenise

RUN_WORDS = 8
# Every run holds a piece that starts at a multiple of the stride, so only those pieces are looked up.
_STRIDE = 4
_PIECE_WORDS = RUN_WORDS - _STRIDE + 1
Runs = frozenset[tuple[str, ...]]


def measure_overlap(tokens: Tokens, spoken_words: int, reference: str, *, english: bool) -> Copied:
    spans = tuple(
        Span(start=int(tokens.starts[first]), end=int(tokens.starts[last]) + len(tokens.words[last]))
        for first, last in _joined(_shared_run_starts(tokens.words, *_reference_runs(reference, english)))
    )
    copied_words = sum(count_words(tokens.text[span.start : span.end]) for span in spans)
    # Two spans can share a hyphenated word, which would count twice.
    return Copied(spans=spans, share=min(1, copied_words / max(1, spoken_words)))


def _shared_run_starts(words: list[str], pieces: Runs, runs: Runs) -> Iterator[int]:
    for piece in compress(count(0, _STRIDE), map(pieces.__contains__, _runs(words, _PIECE_WORDS, _STRIDE))):
        for start in range(max(0, piece - _STRIDE + 1), piece + 1):
            if tuple(words[start : start + RUN_WORDS]) in runs:
                yield start


@lru_cache(maxsize=64)
def _reference_runs(reference: str, english: bool) -> tuple[Runs, Runs]:
    words = tokenise(spoken(reference).text, english=english).words
    return frozenset(_runs(words, _PIECE_WORDS)), frozenset(_runs(words, RUN_WORDS))


def _runs(words: list[str], length: int, stride: int = 1) -> Iterator[tuple[str, ...]]:
    return zip(*(words[shift::stride] for shift in range(length)), strict=False)


def _joined(run_starts: Iterator[int]) -> list[tuple[int, int]]:
    """The first and last token of each chain of overlapping runs."""
    chains: list[tuple[int, int]] = []
    for start in run_starts:
        first = chains.pop()[0] if chains and start <= chains[-1][1] else start
        chains.append((first, start + RUN_WORDS - 1))
    return chains
