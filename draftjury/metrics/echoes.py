"""Finding a private text's words in what a model said about it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from draftjury.datasets.words import IDEOGRAPHS
from draftjury.metrics.overlap import RUN_WORDS

WITHHELD = "[private text]"
_WORD = re.compile(rf"[^\W_{IDEOGRAPHS}]+|[{IDEOGRAPHS}]")
Run = tuple[str, ...]


def runs(text: str) -> Iterator[Run]:
    """Each run of words that is as long as those that count as copying."""
    # "İ" is the one letter that grows in lower case, into two that would part a word.
    said = _WORD.findall(text.replace("İ", "i").lower())
    return zip(*(said[shift:] for shift in range(RUN_WORDS)), strict=False)


@lru_cache(maxsize=256)
def _private_runs(text: str) -> frozenset[int]:
    return frozenset(map(hash, runs(text)))


def without_echoes(said: str, private: Iterable[str | None], *, public: str = "") -> str:
    """`said`, less each run of words that stands in a private text and not in the public one."""
    if not (hashes := list(map(hash, runs(said)))):
        return said
    echoed = {run for text in private if text for run in _private_runs(text).intersection(hashes)}
    if not echoed or not (echoed := echoed.difference(map(hash, runs(public)))):
        return said
    spans = [word.span() for word in _WORD.finditer(said)]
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
