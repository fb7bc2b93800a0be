"""What each check reports.

Advice and notes go into public reports, so they may repeat words of the draft, and of nothing else.
"""

import math
from collections.abc import Callable, Iterable
from functools import wraps
from typing import NamedTuple

from draftjury.judges.embedded.material import Packet
from draftjury.judges.embedded.reading import Reading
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


def in_a_digest(check: Callable[[Reading, Packet], Fault]) -> Callable[[Reading], Fault]:
    """For a fault that counts only so far as the draft is a digest of its packet."""

    @wraps(check)
    def scaled(reading: Reading) -> Fault:
        if not reading.digest or not reading.task.packet:
            return NO_FAULT
        fault = check(reading, reading.task.packet)
        return fault._replace(size=fault.size * reading.digest)

    return scaled


def quote(span: tuple[int, int], note: str) -> Quote:
    start, end = span
    return Quote(start=start, end=min(end, start + _LONGEST_QUOTE), note=note)


def levelled(amount: float, scale: float) -> float:
    """Rises with `amount` towards 1, so that no fault counts without limit in a text unlike those fitted."""
    return 1 - math.exp(-amount / scale)


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{word[:40]}"' for word in words)
