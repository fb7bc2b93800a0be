"""What each check reports."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from draftjury.judges.protocol import Quote

_LONGEST_QUOTE = 400


class Fault(NamedTuple):
    """How far a draft shows one fault, from 0 to about 1, with what to do about it and where."""

    size: float
    advice: str = ""
    quotes: tuple[Quote, ...] = ()
    usual: float = 0.0
    """The size found in sound drafts too, which is not worth a remark."""


Faults = dict[str, Fault]
NO_FAULT = Fault(0.0)


def quote(span: tuple[int, int], note: str) -> Quote:
    start, end = span
    return Quote(start=start, end=min(end, start + _LONGEST_QUOTE), note=note)


def levelled(amount: float, scale: float) -> float:
    """Rises with `amount` towards 1, so that no fault counts without limit in a text unlike those fitted."""
    return 1 - math.exp(-amount / scale)


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{word[:40]}"' for word in words)
