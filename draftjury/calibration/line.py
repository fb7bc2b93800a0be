"""Moment matching: a typed judge's scores take the mean and spread of the evidence judges' average."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from draftjury.frozen import Frozen

# Raise this with any change to the code that moves a fitted line.
CALIBRATION_VERSION = 2
MIN_DRAFTS = 30
# Below this, a spread is rounding noise, and dividing by it would blow that noise up into scores.
_NO_SPREAD = 1e-9
STEEPEST = 4.0
"""At this slope one of a typed judge's levels already spans the whole scale."""
REACH = 10.0


class Line(Frozen):
    slope: float = 1
    intercept: float = 0
    shifted_only: bool = False
    """One side had no spread, so only the mean was matched."""
    flattened: bool = False
    """Matching the spread would have taken a slope above `STEEPEST`."""
    reach: float | None = None
    """How many points this line may carry a metric beyond every judge's raw score. None is no limit."""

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
    # The flatter a cohort, the less its spread says, so past the limit the slope eases back to a plain shift.
    if flattened := slope > STEEPEST + _NO_SPREAD:
        slope = max(1.0, STEEPEST**2 / slope)
    intercept = fmean(target) - slope * fmean(raw)
    return Line(slope=slope, intercept=intercept, shifted_only=shifted_only, flattened=flattened, reach=REACH)


def drift(line: Line, raw: Sequence[float], target: Sequence[float]) -> Drift:
    target_spread = _spread(target)
    ratio = line.slope * _spread(raw) / target_spread if target_spread >= _NO_SPREAD else None
    return Drift(mean_gap=line.apply(fmean(raw)) - fmean(target), spread_ratio=ratio)


def _spread(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.sqrt(fmean([(value - mean) ** 2 for value in values]))


def within_reach(raw: Mapping[str, float], lines: Mapping[str, Line]) -> dict[str, float]:
    """Each judge's calibrated score. Those with a line give way if the mean would leave the lines' reach."""
    scores, reach, given = {**raw}, math.inf, raw.values()
    for judge, line in lines.items():
        scores[judge] = line.apply(raw[judge])
        if line.reach is not None and line.reach < reach:
            reach = line.reach
    mean, low, high = math.fsum(scores.values()) / len(scores), min(given) - reach, max(given) + reach
    if not low <= mean <= high:
        for judge in lines:
            scores[judge] += (min(max(mean, low), high) - mean) * len(scores) / len(lines)
    return scores
