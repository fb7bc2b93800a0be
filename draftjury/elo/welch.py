"""Who wins each game: Welch's test and the floor, for every pair of writers on every task."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from draftjury.elo.arrays import ROUNDING, Floats, Grid, Integers
from draftjury.elo.standings import RatingSettings

# The first writer's result in half points: 0 is a loss, 1 a draw, 2 a win. Pairs run as in `pairs`.
Outcomes = NDArray[np.uint8]
LOSS, DRAW, WIN = 0, 1, 2

GAMES_AT_ONCE = 2**15  # Keeps the temporaries in the processor's cache.
_TABLE_STEPS = 1024


@lru_cache(maxsize=1)
def pairs(writers: int) -> tuple[Integers, Integers]:
    """The two sides of a task's games: (0, 1), (0, 2), ... (1, 2), ..."""
    first, second = np.triu_indices(writers, 1)
    return first, second


def t_quantile(freedom: Floats | float, confidence: float) -> Floats:
    """Student's two-sided critical value."""
    return np.asarray(stdtrit(freedom, (1 + confidence) / 2))


def needed_lead(first: Sequence[float], second: Sequence[float], settings: RatingSettings) -> float:
    """One game's bar, for showing. `play` decides games without working it out."""
    sizes = np.array([len(first), len(second)])
    if (
        sizes.min() == 1
        or not (errors := np.array([np.var(first, ddof=1), np.var(second, ddof=1)]) / sizes).any()
    ):
        return settings.floor
    freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
    return max(settings.floor, float(t_quantile(freedom, settings.confidence) * errors.sum() ** 0.5))


def play(grid: Grid, scores: Floats, settings: RatingSettings) -> Outcomes:
    """Decide every game, [sample, task, pair], for samples of the grid's scores: [sample, draft]."""
    writers, tasks = grid.sizes.shape
    means, variances = grid.moments(scores)
    errors = variances / grid.sizes
    weights = errors**2 / np.maximum(grid.sizes - 1, 1)
    # A single draft has no variance: NaN fails every comparison, which leaves the floor to decide.
    errors[:, grid.sizes == 1] = np.nan
    by_task = [np.ascontiguousarray(x.swapaxes(1, 2)).reshape(-1, writers) for x in (means, errors, weights)]
    sides = pairs(writers)
    fewest = grid.sizes.min(where=grid.sizes > 1, initial=grid.sizes.max() + 1)
    most = float(t_quantile(fewest - 1, settings.confidence)) ** 2
    outcomes = np.empty((len(scores) * tasks, len(sides[0])), dtype=np.uint8)
    step = max(1, GAMES_AT_ONCE // max(1, outcomes.shape[1]))
    for start in range(0, len(outcomes), step):
        rows = slice(start, start + step)
        mean, error, weight = (x[rows] for x in by_task)
        outcomes[rows] = _decide(mean, error, weight, sides, most, settings)
    return outcomes.reshape(len(scores), tasks, -1)


def _decide(
    means: Floats,
    errors: Floats,
    weights: Floats,
    sides: tuple[Integers, Integers],
    most: float,
    settings: RatingSettings,
) -> Outcomes:
    first, second = sides
    gap = means.take(first, axis=1) - means.take(second, axis=1)
    error = errors.take(first, axis=1) + errors.take(second, axis=1)
    squared = gap * gap
    # Most games are settled by the least and the most that the quantile can be.
    least = _squared_quantiles(settings.confidence)[0]
    decided = (squared > (settings.floor + ROUNDING) ** 2) & ~(squared <= least * error)
    unsure = np.flatnonzero(decided & (squared <= most * error))
    row, pair = np.divmod(unsure, len(first))
    row *= means.shape[1]
    weight = weights.take(row + first[pair]) + weights.take(row + second[pair])
    error = error.take(unsure)
    decided.put(unsure, _significant(squared.take(unsure) / error, weight / error**2, settings.confidence))
    return np.asarray((decided & (gap > 0)).view(np.uint8) * np.uint8(WIN) + ~decided)


def _significant(t_squared: Floats, inverse_freedom: Floats, confidence: float) -> NDArray[np.bool_]:
    """The quantile is slow, so it is computed only where two neighbouring entries of a table disagree."""
    table = _squared_quantiles(confidence)
    entry = (inverse_freedom * _TABLE_STEPS).astype(np.intp)
    significant: NDArray[np.bool_] = t_squared > table[entry]
    close = np.flatnonzero(significant & (t_squared <= table[entry + 1]))
    significant[close] = t_squared[close] > t_quantile(1 / inverse_freedom[close], confidence) ** 2
    return significant


@cache
def _squared_quantiles(confidence: float) -> Floats:
    """By 1 / degrees of freedom, from 0 to just past 1."""
    freedom = np.append(np.inf, _TABLE_STEPS / np.arange(1, _TABLE_STEPS + 2))
    return t_quantile(freedom, confidence) ** 2
