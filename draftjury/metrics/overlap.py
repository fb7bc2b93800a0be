"""Long runs of shared words: a draft that copies its reference, or a model that echoes a private text."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from draftjury.metrics.measurements import Copied, Span
from draftjury.text.speech import reference_speech
from draftjury.text.words import TOKEN, Sieve, Tokens, count_words, fold, grams, tokenise, tokens_in

RUN_WORDS = 8
WITHHELD = "[private text]"
WordRun = tuple[str, ...]


def measure_overlap(
    tokens: Tokens, spoken_words: int, reference: str, layout: str | None, packet: str | None = None
) -> Copied:
    """What the reference itself quotes from the packet, any writer may quote too."""
    sieve, private = _reference_runs(reference, layout, packet)
    shared = (first for first in sieve.places(tokens) if tokens.run(first, RUN_WORDS) in private)
    spans = tuple(
        Span(start=int(tokens.starts[first]), end=int(tokens.ends[last])) for first, last in _joined(shared)
    )
    copied_words = sum(count_words(tokens.text[span.start : span.end]) for span in spans)
    # Two spans can share a hyphenated word, which would count twice.
    return Copied(spans=spans, share=min(1, copied_words / max(1, spoken_words)))


@lru_cache(maxsize=64)
def _reference_runs(reference: str, layout: str | None, packet: str | None) -> tuple[Sieve, set[WordRun]]:
    speech = reference_speech(reference, layout).text
    return Sieve(tokenise(speech).sums(RUN_WORDS), RUN_WORDS), set(runs(speech)).difference(
        runs(packet or "")
    )


def _joined(run_starts: Iterator[int]) -> list[tuple[int, int]]:
    """The first and last token of each chain of overlapping runs."""
    chains: list[tuple[int, int]] = []
    for start in run_starts:
        first = chains.pop()[0] if chains and start <= chains[-1][1] else start
        chains.append((first, start + RUN_WORDS - 1))
    return chains


def runs(text: str) -> Iterator[WordRun]:
    """Each run of words that is as long as those that count as copying."""
    return grams(tokens_in(text), RUN_WORDS)


@lru_cache(maxsize=256)
def _private_runs(text: str) -> frozenset[int]:
    return frozenset(map(hash, runs(text)))


def without_echoes(said: str, private: Iterable[str | None], *, public: str = "") -> str:
    """`said`, less each run of words that stands in a private text and not in the public one."""
    if len(words := tokens_in(said)) < RUN_WORDS:
        return said
    hashes = list(map(hash, grams(words, RUN_WORDS)))
    echoed = {run for text in private if text for run in _private_runs(text).intersection(hashes)}
    if not echoed or not (echoed := echoed.difference(map(hash, runs(public)))):
        return said
    spans = [word.span() for word in TOKEN.finditer(fold(said))]
    hidden = {first + step for first, run in enumerate(hashes) if run in echoed for step in range(RUN_WORDS)}
    for is_hidden, places in groupby(reversed(range(len(spans))), key=hidden.__contains__):
        if is_hidden:
            last, *_, first = places
            said = f"{said[: spans[first][0]]}{WITHHELD}{said[spans[last][1] :]}"
    return said


def prose_in(reply: str) -> str:
    """All the texts in a raw reply, whose JSON may hold more JSON, with their escapes undone."""
    start, end = reply.find("{"), reply.rfind("}") + 1
    try:
        return "\n".join([reply[:start], *_strings(json.loads(reply[start:end])), reply[end:]])
    except (ValueError, RecursionError):
        return reply


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield prose_in(value) if "{" in value else value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
