"""Who wins each game: Welch's test and the floor, for every pair of writers on every task."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from draftjury.elo.arrays import HAS_COMPILER, ROUNDING, Floats, Grid, Integers, compiled
from draftjury.elo.standings import RatingSettings

# The first writer's result in half points: 0 is a loss, 1 a draw, 2 a win. Pairs run as in `pairs`.
Outcomes = NDArray[np.uint8]
LOSS, DRAW, WIN = 0, 1, 2

GAMES_AT_ONCE = 2**14  # Keeps the temporaries in the processor's cache.
_TABLE_STEPS = 1024
_CLOSE = 3
_COMPILE_FROM_GAMES = 20_000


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


def play(grid: Grid, scores: Floats, settings: RatingSettings, *, once: bool = False) -> Outcomes:
    """Decide every game, [sample, task, pair], for samples of the grid's scores: [sample, draft].

    `once` says that no more samples follow, so that loading the compiler would not pay.
    """
    writers, tasks = grid.sizes.shape
    means, variances = grid.moments(scores)
    errors = variances / grid.sizes
    weights = errors**2 / np.maximum(grid.sizes - 1, 1)
    # A single draft has no variance: NaN fails every comparison, which leaves the floor to decide.
    errors[:, grid.sizes == 1] = np.nan
    by_task = [np.ascontiguousarray(x.swapaxes(1, 2)).reshape(-1, writers) for x in (means, errors, weights)]
    outcomes = np.empty((len(scores) * tasks, len(pairs(writers)[0])), dtype=np.uint8)
    bars = (settings.floor + ROUNDING) ** 2, _squared_quantiles(settings.confidence)
    is_large = HAS_COMPILER and not once and tasks * outcomes.shape[1] >= _COMPILE_FROM_GAMES
    decide: Callable[..., None] = _compiled_loop() if is_large else _in_numpy
    decide(*by_task, *bars, outcomes)
    row, pair = np.divmod(np.flatnonzero(outcomes == _CLOSE), max(1, outcomes.shape[1]))
    gap, error, weight = _of_games(*by_task, *((row, side[pair]) for side in pairs(writers)))
    is_clear = gap * gap / error > t_quantile(1 / (weight / error**2), settings.confidence) ** 2
    outcomes[row, pair] = np.where(is_clear, WIN * (gap > 0), DRAW)
    return outcomes.reshape(len(scores), tasks, -1)


def _of_games(
    means: Floats, errors: Floats, weights: Floats, first: Any, second: Any
) -> tuple[Any, Any, Any]:
    return means[first] - means[second], errors[first] + errors[second], weights[first] + weights[second]


def _outcome(gap: Any, error: Any, weight: Any, floor: float, table: Floats) -> Any:
    """Of one game or an array of them. The quantile is slow, so a table settles all but the close ones."""
    squared, entry = gap * gap, np.uint32(np.fmin(weight / (error * error), 1.0) * _TABLE_STEPS)
    past_floor, within = squared > floor, squared <= table[entry + np.uint32(1)] * error
    is_clear, is_close = past_floor & ~within, past_floor & within & (squared > table[entry] * error)
    return DRAW + is_clear * (2 * (gap > 0) - 1) + is_close * (_CLOSE - DRAW)


def _in_numpy(
    means: Floats, errors: Floats, weights: Floats, floor: float, table: Floats, out: Outcomes
) -> None:
    step = max(1, GAMES_AT_ONCE // max(1, out.shape[1]))
    for start in range(0, len(out), step):
        sides = ((slice(start, start + step), side) for side in pairs(means.shape[1]))
        with np.errstate(invalid="ignore"):
            out[start : start + step] = _outcome(*_of_games(means, errors, weights, *sides), floor, table)


@cache
def _compiled_loop() -> Callable[..., None]:
    return compiled(_loop, _of_games, _outcome)


def _loop(means: Floats, errors: Floats, weights: Floats, floor: float, table: Floats, out: Outcomes) -> None:
    writers = np.uint64(means.shape[1])
    for row in range(len(out)):
        mean, error, weight, games, at = means[row], errors[row], weights[row], out[row], np.uint64(0)
        for first in range(writers):
            for second in range(first + np.uint64(1), writers):
                gap, joint_error, joint_weight = _of_games(mean, error, weight, first, second)
                games[at] = _outcome(gap, joint_error, joint_weight, floor, table)
                at += np.uint64(1)


@cache
def _squared_quantiles(confidence: float) -> Floats:
    """By 1 / degrees of freedom, from 0 to just past 1."""
    freedom = np.append(np.inf, _TABLE_STEPS / np.arange(1, _TABLE_STEPS + 2))
    return t_quantile(freedom, confidence) ** 2
