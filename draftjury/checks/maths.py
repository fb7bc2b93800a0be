"""Small statistics on arrays in which NaN marks what is missing."""

import math

import numpy as np
from numpy.typing import NDArray

from draftjury.checks.report import Interval
from draftjury.elo.arrays import ROUNDING, Floats, Integers, places
from draftjury.elo.welch import t_quantile

Mask = NDArray[np.bool_]

# A check speaks up only where clean data would give such a figure less often than this.
FALSE_ALARMS = 0.01


def known(*columns: Floats) -> Mask:
    return np.asarray(~np.isnan(columns).any(axis=0))


def ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0))


def group_means(values: Floats, groups: Integers, count: int = 0, weights: Floats | None = None) -> Floats:
    """NaN for a group with no value or no weight."""
    present = ~np.isnan(values)
    shares = present * (1.0 if weights is None else weights)
    totals, sizes = (
        np.bincount(groups, each, count).astype(float)
        for each in (np.where(present, values, 0) * shares, shares)
    )
    return ratio(totals, sizes)


def centred(values: Floats, groups: Integers) -> Floats:
    return values - group_means(values, groups)[groups]


def two_way_residuals(values: Floats, filled: Mask) -> tuple[Floats, int]:
    """What row and column effects leave of the filled cells of [row, column, variable], and its freedom."""
    if filled.shape[1] > filled.shape[0]:
        return two_way_residuals(values.swapaxes(0, 1), filled.T)
    rows = filled.any(axis=1)
    values, filled = np.nan_to_num(values[rows]), filled[rows]
    shares = filled / filled.sum(axis=1, keepdims=True)

    def less_rows(grid: Floats) -> Floats:
        rest: Floats = grid - np.einsum("rc,rcv->rv", shares, grid)[:, np.newaxis]
        return rest * filled[..., np.newaxis]

    links = np.diag(filled.sum(axis=0)) - shares.T @ filled
    inverse = np.linalg.pinv(links, rcond=1e-9, hermitian=True)
    effects = inverse @ less_rows(values).sum(axis=0)
    freedom = int(filled.sum()) - len(filled) - round(np.trace(inverse @ links))
    return less_rows(values - effects)[filled], max(0, freedom)


def varies(values: Floats) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > ROUNDING)


def midranks(values: Floats) -> Floats:
    """Highest first. Values that differ only by rounding share their mean rank."""
    ascending = np.argsort(values)  # Looking up in order is several times as fast.
    ranks = np.empty(len(values))
    ranks[ascending] = np.mean(places(values[ascending]), axis=0)
    return ranks


def spearman(first: Floats, second: Floats) -> float | None:
    both = known(first, second)
    if not (varies(first[both]) and varies(second[both])):
        return None
    return float(np.corrcoef(midranks(first[both]), midranks(second[both]))[0, 1])


def estimate(value: float, error: float, freedom: float, confidence: float) -> Interval:
    reach = float(t_quantile(freedom, confidence)) * error
    return Interval(value=value, low=value - reach, high=value + reach)


def beyond_chance(value: float, error: float, freedom: float = math.inf, *, tests: int = 1) -> bool:
    """A two-sided t test at `FALSE_ALARMS`, shared among `tests` such figures."""
    return abs(value) > float(t_quantile(freedom, 1 - FALSE_ALARMS / tests)) * error + ROUNDING


def alpha(values: Floats, units: Integers, *, ordinal: bool = False) -> float | None:
    """`units` says what each value is a rating of. None without two ratings of two units, or any spread."""
    sizes = np.bincount(units)[units]
    paired = sizes > 1
    values, units, sizes = values[paired], units[paired], sizes[paired]
    if len(np.unique(units)) < 2 or not varies(values):
        return None
    if ordinal:
        # The ordinal distance between two values is the gap between their mean ranks.
        values = midranks(values)
    observed = (centred(values, units) ** 2 * sizes / (sizes - 1)).mean()
    return float(1 - observed / values.var(ddof=1))
