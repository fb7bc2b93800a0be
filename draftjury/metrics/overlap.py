"""Possible copying: long runs of words that a draft shares with its task's reference."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count

from draftjury.datasets.speech import spoken
from draftjury.datasets.words import count_words
from draftjury.metrics.measurements import Copied, Span
from draftjury.metrics.tokens import Tokens, tokenise

RUN_WORDS = 8


def measure_overlap(tokens: Tokens, spoken_words: int, reference: str, *, english: bool) -> Copied:
    known = _reference_runs(reference, english)
    run_starts = compress(count(), map(known.__contains__, _runs(tokens.words)))
    spans = tuple(
        Span(start=tokens.starts[first], end=tokens.starts[last] + len(tokens.words[last]))
        for first, last in _joined(run_starts)
    )
    copied_words = sum(count_words(tokens.text[span.start : span.end]) for span in spans)
    # Two spans can share a hyphenated word, which would count twice.
    return Copied(spans=spans, share=min(1, copied_words / max(1, spoken_words)))


@lru_cache(maxsize=64)
def _reference_runs(reference: str, english: bool) -> frozenset[tuple[str, ...]]:
    return frozenset(_runs(tokenise(spoken(reference).text, english=english).words))


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[shift:] for shift in range(RUN_WORDS)), strict=False)


def _joined(run_starts: Iterator[int]) -> list[tuple[int, int]]:
    """The first and last token of each chain of overlapping runs."""
    chains: list[tuple[int, int]] = []
    for start in run_starts:
        first = chains.pop()[0] if chains and start <= chains[-1][1] else start
        chains.append((first, start + RUN_WORDS - 1))
    return chains
