"""Turning figures into places on an axis, and into shades."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_SHADES = 8
_MOST_TICKS = 6


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float | None], least: float = 10) -> "Scale":
        """At least `least` wide, so that a trifling difference does not fill the picture."""
        known = [value for value in values if value is not None] or [0]
        spare = max(0, least - (max(known) - min(known))) / 2
        return cls(min(known) - spare, max(known) + spare)

    def share(self, value: float) -> float:
        return min(1, max(0, (value - self.low) / (self.high - self.low)))

    def at(self, value: float) -> str:
        return f"{self.share(value):.2%}"

    def shade(self, value: float) -> int:
        return min(_SHADES - 1, int(self.share(value) * _SHADES))

    @property
    def ticks(self) -> range:
        span = self.high - self.low
        unit = 10 ** math.floor(math.log10(span / _MOST_TICKS))
        step = next(unit * times for times in (1, 2, 5, 10) if span / (unit * times) <= _MOST_TICKS)
        return range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step)
