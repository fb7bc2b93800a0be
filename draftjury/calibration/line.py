"""Moment matching: a typed judge's scores take the mean and spread of the evidence judges' average."""

import math
from collections.abc import Sequence
from statistics import fmean

from draftjury.frozen import Frozen

# Raise this with any change to the code that moves a fitted line.
CALIBRATION_VERSION = 1
MIN_DRAFTS = 30
# Below this, a spread is rounding noise, and dividing by it would blow that noise up into scores.
_NO_SPREAD = 1e-9


class Line(Frozen):
    slope: float = 1
    intercept: float = 0
    shifted_only: bool = False
    """One side had no spread, so only the mean was matched."""

    def apply(self, raw: float) -> float:
        """Unclipped: clipping would tie scores that differ."""
        return self.slope * raw + self.intercept


class Drift(Frozen):
    """How far a frozen line is from matching today's drafts."""

    mean_gap: float
    """Calibrated mean less target mean, in points."""
    spread_ratio: float | None
    """Calibrated spread over target spread; None where the target has none."""


class FrozenLine(Line):
    judge: str
    metric: str
    drafts: int
    cohort: str
    """A hash of the scores that it was fitted on."""


class ShownLine(Frozen):
    line: FrozenLine
    drift: Drift | None
    """None where no draft on this board has the metric."""


def fit(raw: Sequence[float], target: Sequence[float]) -> Line:
    raw_spread, target_spread = _spread(raw), _spread(target)
    # A flat target would give a slope of zero, which erases the judge's order.
    shifted_only = min(raw_spread, target_spread) < _NO_SPREAD
    slope = 1.0 if shifted_only else target_spread / raw_spread
    return Line(slope=slope, intercept=fmean(target) - slope * fmean(raw), shifted_only=shifted_only)


def drift(line: Line, raw: Sequence[float], target: Sequence[float]) -> Drift:
    target_spread = _spread(target)
    ratio = line.slope * _spread(raw) / target_spread if target_spread >= _NO_SPREAD else None
    return Drift(mean_gap=line.apply(fmean(raw)) - fmean(target), spread_ratio=ratio)


def _spread(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.sqrt(fmean((value - mean) ** 2 for value in values))
