"""Elo ratings for many boards of one shape, which share their shuffled game orders."""

import math
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat

import numpy as np

from draftjury.elo import kernel
from draftjury.elo.cells import Floats, Integers
from draftjury.elo.kernel import Precision, Sides, Words
from draftjury.elo.settings import RatingSettings
from draftjury.elo.streams import game_order
from draftjury.elo.welch import Outcomes, pairs

POINTS_PER_LOG_ODDS = 400 / math.log(10)

# Loading the compiler takes half a second and 100 MB, so smaller boards are played in NumPy.
COMPILE_FROM_GAMES = 2000
# What two batches of packed outcomes may take, and the threads' game orders again. Two of each are allowed.
WORKING_BYTES = 150_000_000


@dataclass(frozen=True)
class Rated:
    elo: Floats
    """Averaged over the game orders: [board, writer]."""
    first_by_order: Floats
    """The first board before averaging, which shows the seed's effect: [order, writer]."""


def rate(
    boards: Iterable[Outcomes],
    count: int,
    shape: tuple[int, ...],
    settings: RatingSettings,
    *,
    resampled: bool = False,
) -> Rated:
    """Rate `count` boards of `shape` (writers, tasks), reading them as needed so that memory stays bounded.

    Resampled boards are played in single precision with a shorter series, which is four times as fast.
    That moves an interval by under a hundredth of its width.
    """
    writers, tasks = shape
    if writers == 1:
        return Rated(np.full((count, 1), settings.start), np.full((settings.orders, 1), settings.start))
    sides = np.stack(pairs(writers), axis=1).astype(np.uint16)
    games = tasks * len(sides)
    how = kernel.SINGLE if resampled else kernel.DOUBLE if count > 1 else kernel.LONE
    play = _play_large if games >= COMPILE_FROM_GAMES else _play_small
    totals, first_by_order = np.zeros((count, writers)), []
    points = np.empty((count, writers), dtype=np.int64)
    for start, log_odds in play(_counted(boards, points), count, games, sides, settings, how):
        totals[start : start + len(log_odds)] += log_odds
        if start == 0:
            first_by_order.append(log_odds[0].copy())
    means, by_order = (
        _level_ties(totals / settings.orders, points),
        _level_ties(np.array(first_by_order), points[0]),
    )
    return Rated(*(settings.start + POINTS_PER_LOG_ODDS * log_odds for log_odds in (means, by_order)))


def _counted(boards: Iterable[Outcomes], points: Integers) -> Iterator[Outcomes]:
    """Pass the boards on, and note each writer's half points in `points`, less a constant."""
    writers = points.shape[1]
    first, second = pairs(writers)
    for row, outcomes in zip(points, boards, strict=True):
        lead = outcomes.sum(axis=0, dtype=np.int32) - len(outcomes)
        row[:] = np.bincount(first, lead, writers) - np.bincount(second, lead, writers)
        yield outcomes


def _level_ties(ratings: Floats, points: Integers) -> Floats:
    """Everyone meets the same field, so writers on equal points differ only by the shuffle: average them."""
    apart = points + (np.ptp(points) + 1) * np.arange(len(ratings))[:, np.newaxis]  # No tie spans two rows.
    _, group, sizes = np.unique(apart.ravel(), return_inverse=True, return_counts=True)
    return (np.bincount(group, ratings.ravel()) / sizes)[group].reshape(ratings.shape)


def _play_small(
    boards: Iterator[Outcomes], count: int, games: int, sides: Sides, settings: RatingSettings, how: Precision
) -> Iterator[tuple[int, Floats]]:
    half_points = np.stack([outcomes.ravel() for outcomes in boards], axis=1)
    orders = np.stack([game_order(settings.seed, order, games) for order in range(settings.orders)])
    step = settings.k / POINTS_PER_LOG_ODDS
    return zip(repeat(0), kernel.play_in_numpy(half_points, orders, sides, settings.passes, step, how))


def _play_large(
    boards: Iterator[Outcomes], count: int, games: int, sides: Sides, settings: RatingSettings, how: Precision
) -> Iterator[tuple[int, Floats]]:
    """Each thread takes one game order at a time, while the next batch of boards is made and packed."""
    affordable = max(1, WORKING_BYTES // (16 * games))
    batch = how.lanes * min(affordable * 8 // np.dtype(how.word).itemsize, math.ceil(count / how.lanes / 2))
    step = settings.k / POINTS_PER_LOG_ODDS

    def play(words: Words, lanes: int, order: int) -> Floats:
        shuffled = game_order(settings.seed, order, games)
        return kernel.play_compiled(words, shuffled, sides, settings.passes, step, how)[:lanes]

    kernel.compiled_loop()  # Once, before the threads ask for it.
    playing: Iterator[tuple[int, Floats]] = iter(())
    with ThreadPoolExecutor(min(os.cpu_count() or 1, affordable + 1)) as pool:
        for start in range(0, count, batch):
            lanes = min(batch, count - start)
            words = np.zeros((math.ceil(lanes / how.lanes), games), dtype=how.word)
            for lane, outcomes in enumerate(islice(boards, lanes)):
                kernel.pack_into(words, lane, outcomes)
            yield from playing
            playing = zip(repeat(start), pool.map(partial(play, words, lanes), range(settings.orders)))
        yield from playing
