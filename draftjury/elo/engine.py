"""Elo ratings for many boards of one shape, which share their shuffled game orders."""

import math
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.settings import RatingSettings
from draftjury.elo.streams import game_order
from draftjury.elo.welch import Outcomes, pairs

POINTS_PER_LOG_ODDS = 400 / math.log(10)

# Loading the compiler takes half a second and 100 MB, so smaller boards are played in NumPy.
COMPILE_FROM_GAMES = 5000
# What the packed outcomes may take, and the threads' game orders again. One of each is always allowed.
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

    Large resampled boards are played in single precision, which is twice as fast. Its error is a
    hundredth of the resampling's own.
    """
    writers, tasks = shape
    games = tasks * math.comb(writers, 2)
    play = partial(_play_compiled, single=resampled) if games >= COMPILE_FROM_GAMES else _play_in_numpy
    totals, first_by_order = np.zeros((count, writers)), []
    points = np.empty((count, writers), dtype=np.int64)
    for start, log_odds in play(_counted(boards, points), count, writers, games, settings):
        totals[start : start + len(log_odds)] += log_odds
        if start == 0:
            first_by_order.append(log_odds[0].copy())
    means = np.array([_level_ties(*board) for board in zip(totals / settings.orders, points, strict=True)])
    by_order = np.array([_level_ties(log_odds, points[0]) for log_odds in first_by_order])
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
    _, group, sizes = np.unique(points, return_inverse=True, return_counts=True)
    return (np.bincount(group, ratings) / sizes)[group]


def _play_in_numpy(
    boards: Iterator[Outcomes], count: int, writers: int, games: int, settings: RatingSettings
) -> Iterator[tuple[int, Floats]]:
    """Each step plays one game of every order on every board."""
    half_points = np.stack([outcomes.ravel() for outcomes in boards], axis=1)
    orders = np.stack([game_order(settings.seed, order, games) for order in range(settings.orders)], axis=1)
    first, second = (
        side[orders % max(1, len(side))] + writers * np.arange(settings.orders) for side in pairs(writers)
    )
    log_odds = np.zeros((settings.orders * writers, count))
    step = settings.k / POINTS_PER_LOG_ODDS
    for _ in range(settings.passes):
        for game, a, b in zip(orders, first, second, strict=True):
            ours, theirs = log_odds.take(a, axis=0), log_odds.take(b, axis=0)
            change = half_points.take(game, axis=0) * (step / 2) - step / (1 + np.exp(theirs - ours))
            log_odds[a], log_odds[b] = ours + change, theirs - change
    for played in log_odds.reshape(settings.orders, writers, count):
        yield 0, played.T


def _play_compiled(
    boards: Iterator[Outcomes], count: int, writers: int, games: int, settings: RatingSettings, single: bool
) -> Iterator[tuple[int, Floats]]:
    """Boards go in batches that fit in memory, and each thread takes one game order at a time."""
    from draftjury.elo import kernel

    how = kernel.SINGLE if single else kernel.DOUBLE
    affordable = max(1, WORKING_BYTES // (8 * games))
    batch = min(count, 32 * affordable)
    sides = np.stack(pairs(writers), axis=1).astype(np.uint16)
    words = np.empty((math.ceil(batch / how.lanes), games), dtype=how.word)
    step = settings.k / POINTS_PER_LOG_ODDS

    def play(lanes: int, order: int) -> Floats:
        shuffled = game_order(settings.seed, order, games)
        blocks = words[: math.ceil(lanes / how.lanes)]
        return kernel.play_order(blocks, shuffled, sides, settings.passes, step, how)[:lanes]

    with ThreadPoolExecutor(min(os.cpu_count() or 1, affordable)) as pool:
        for start in range(0, count, batch):
            lanes = min(batch, count - start)
            words.fill(0)
            for lane, outcomes in enumerate(islice(boards, lanes)):
                kernel.pack_into(words, lane, outcomes)
            for log_odds in pool.map(partial(play, lanes), range(settings.orders)):
                yield start, log_odds
