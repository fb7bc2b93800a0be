"""Elo ratings for many boards of one shape, which share their shuffled game orders."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import count as counting
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.arrays import HAS_COMPILER, Floats, Integers, compiled, game_order
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import Outcomes, pairs

# One word for each game, with two bits for each board's outcome. A board is a lane of the vector unit.
PackedOutcomes = NDArray[np.unsignedinteger]
Sides = NDArray[np.uint16]
# The even and the odd coefficients of a polynomial, highest power first.
Series = tuple[tuple[Any, ...], tuple[Any, ...]]

_CACHE_LINE = 64
_GAMES_UNPACKED = 256
_GAMES_AT_ONCE = 2**17
_LOW_BITS = 0x0303030303030303  # Two of each byte.
_SINGLE_RANGE = 80  # In log-odds: 14,000 Elo from the start. Single precision overflows just past it.

POINTS_PER_LOG_ODDS = 400 / math.log(10)

# Loading the compiler takes half a second and 100 MB, so smaller boards are played in NumPy.
COMPILE_FROM_GAMES = 2000
# What two batches of packed outcomes may take, and the threads' game orders again. Two of each are allowed.
WORKING_BYTES = 150_000_000

# With orders = "auto". A point is then over eight standard errors, so no two seeds differ by one.
_SEED_ERROR = 0.12
_GAMES_BETWEEN_READINGS = 12  # Of each writer's own.
# Noise falls with a writer's games over all the orders played. These many make one round of orders.
_ROUND_GAMES, _FEWEST_IN_ROUND, _MOST_IN_ROUND = 12_000, 4, 128
_MOST_SHIFTS = 8
# Resamples and variants need less: a point or two of noise is lost in an interval's width.
_QUICK_GAMES, _MOST_QUICK = 2000, 25


@dataclass(frozen=True)
class Precision:
    real: type[np.floating]
    word: type[np.unsignedinteger]
    lanes: int
    terms: int

    def series(self, step: float) -> Series:
        """For exp(step * surprise), with the surprise in half points."""
        terms = [self.real((step / 2) ** power / math.factorial(power)) for power in range(self.terms)]
        return tuple(terms[::2][::-1]), tuple(terms[1::2][::-1])


LONE = Precision(np.float64, np.uint8, lanes=1, terms=10)
DOUBLE = Precision(np.float64, np.uint32, lanes=16, terms=10)
SINGLE = Precision(np.float32, np.uint64, lanes=32, terms=3)
FINE_SINGLE = replace(SINGLE, terms=5)


def _after_game(ours: Any, theirs: Any, half_points: Any, series: Series) -> tuple[Any, Any]:
    """Both strengths after one game. It takes numbers or arrays."""
    even_terms, odd_terms = series
    surprise = half_points - (ours + ours) / (ours + theirs)
    even, odd, square = even_terms[0], odd_terms[0], surprise * surprise
    for term in range(1, len(even_terms)):
        even = even * square + even_terms[term]
    for term in range(1, len(odd_terms)):
        odd = odd * square + odd_terms[term]
    odd = odd * surprise
    return ours * (even + odd), theirs * (even - odd)


@dataclass(frozen=True)
class Schedule:
    """How an order is played: round and round, from `starts` evenly spaced games, one for each lane.

    Each lane plays `passes` passes. Its ratings are the mean of an odd number of `readings`, centred on its
    last game and spread over its share of a pass. Elo favours the latest games, and this gives every game
    its turn at being late, which removes nearly all of the order's noise.
    """

    writers: int
    games: int
    passes: int
    step: float
    """K, in log-odds."""
    starts: int = 1
    readings: int = 1

    @classmethod
    def of(cls, shape: tuple[int, ...], settings: RatingSettings, starts: int = 1) -> "Schedule":
        writers, tasks = shape
        own = tasks * (writers - 1)
        readings = own // (_GAMES_BETWEEN_READINGS * starts) | 1 if settings.orders == "auto" else 1
        step = settings.k / POINTS_PER_LOG_ODDS
        return cls(writers, own * writers // 2, settings.passes, step, starts, readings)

    @cached_property
    def sides(self) -> Sides:
        return np.stack(pairs(self.writers), axis=1).astype(np.uint16)

    @cached_property
    def stops(self) -> list[tuple[int, int, int]]:
        """The games played so far; 0 to start a lane, or else its readings yet to take; and which lane."""
        ticks, last = self.starts * self.readings, self.readings // 2
        moments = [(0, 0), *((self.passes * ticks + last - left, left + 1) for left in range(self.readings))]
        stops = [
            ((lane * self.readings + tick) * self.games // ticks, left, lane)
            for lane in range(self.starts)
            for tick, left in moments
        ]
        return sorted(stops, key=lambda stop: (stop[0], stop[1] > 0, -stop[1]))

    @np.errstate(all="ignore")
    def follow(self, play: Callable[[slice], None], strengths: NDArray[np.floating]) -> Floats:
        """From `strengths`, [..., writer, lane], which `play` moves, to log-odds: [..., lane, writer]."""
        totals, products, played = np.zeros(strengths.shape), np.ones(strengths.shape), 0
        # Logarithms are slow, so one serves for as many readings as can be multiplied without overflow.
        together = np.finfo(products.dtype).maxexp // np.finfo(strengths.dtype).maxexp
        for stop, left, lane in self.stops:
            while played < stop:
                start = played % self.games
                length = min(stop - played, self.games - start, _GAMES_AT_ONCE)
                play(slice(start, start + length))
                played += length
            lanes = np.s_[..., lane :: self.starts]
            if not left:
                strengths[lanes] = 1
                continue
            products[lanes] *= strengths[lanes]
            if (left - 1) % together == 0:
                totals[lanes] += np.log(products[lanes])
                products[lanes] = 1
        return np.ascontiguousarray(totals.swapaxes(-1, -2)) / self.readings


def play_in_numpy(half_points: Outcomes, orders: Integers, schedule: Schedule, how: Precision) -> Floats:
    """Ratings in natural log-odds, [order, board, writer], from [game, board] and [game, order]."""
    shape = orders.shape[1], schedule.writers, half_points.shape[1]
    strengths = np.ones((shape[0] * shape[1], shape[2]), dtype=how.real)
    series, sides = how.series(schedule.step), schedule.sides

    def play(span: slice) -> None:
        players = sides[orders[span] % len(sides)] + schedule.writers * np.arange(shape[0])[:, np.newaxis]
        for games, (a, b) in zip(orders[span], players.swapaxes(1, 2), strict=True):
            strengths[a], strengths[b] = _after_game(
                strengths.take(a, axis=0), strengths.take(b, axis=0), half_points.take(games, axis=0), series
            )

    return schedule.follow(play, strengths.reshape(shape))


def pack_into(planes: Outcomes, lane: int, outcomes: Outcomes) -> None:
    """Store one board's outcomes in its lane of each game's word. All start as zeros: [block, byte, game]."""
    block, place = divmod(lane, 4 * len(planes[0]))
    pair_of_bits, byte = divmod(place, len(planes[0]))
    planes[block, byte] |= outcomes.ravel() * np.uint8(4**pair_of_bits)


def play_compiled(words: PackedOutcomes, order: Integers, schedule: Schedule, how: Precision) -> Floats:
    """Ratings in natural log-odds, [block, lane, writer], after playing the games in one order."""
    met, series = schedule.sides.take(order % len(schedule.sides), axis=0), how.series(schedule.step)

    def play(results: PackedOutcomes) -> Floats:
        strengths = _aligned_ones((schedule.writers, how.lanes), how.real)
        fixed = series, (0,) * how.lanes, strengths.reshape(-1)
        return schedule.follow(lambda span: compiled_loop()(results[span], met[span], *fixed), strengths)

    return np.array([play(block.take(order)) for block in words])


def _in_range(play: Callable[[Precision], Floats], how: Precision) -> Floats:
    """Play again in double precision whatever overflowed in single."""
    log_odds = play(how)
    overflowed = ~(np.abs(log_odds) < _SINGLE_RANGE).all(axis=-1)
    if how.real == np.float32 and overflowed.any():
        log_odds[overflowed] = play(replace(DOUBLE, word=how.word, lanes=how.lanes))[overflowed]
    return log_odds


def _aligned_ones(shape: tuple[int, ...], real: type[np.floating]) -> NDArray[np.floating]:
    """A vector that straddles two cache lines is slower to store."""
    spare = np.ones(math.prod(shape) + _CACHE_LINE, dtype=real)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + math.prod(shape)].reshape(shape)


@cache
def compiled_loop() -> Callable[..., None]:
    return compiled(_loop, _after_game)


def _loop(
    results: PackedOutcomes, met: Sides, series: Series, slots: tuple[int, ...], strengths: NDArray[Any]
) -> None:
    # A tuple's length is a constant to the compiler. Unsigned indices spare a check for negative ones.
    lanes, real = np.uint64(len(slots)), strengths.dtype.type
    unpacked = np.empty(4 * _GAMES_UNPACKED, dtype=results.dtype)
    half_points = unpacked.view(np.int8)
    for start in range(0, len(results), _GAMES_UNPACKED):
        words, sides = results[start : start + _GAMES_UNPACKED], met[start : start + _GAMES_UNPACKED]
        for at in range(len(words)):
            for part in range(4):
                unpacked[4 * at + part] = (words[at] >> np.uint64(2 * part)) & np.uint64(_LOW_BITS)
        for at in range(len(words)):
            ours, theirs = sides[at, 0] * lanes, sides[at, 1] * lanes
            result = np.uint64(at * np.iinfo(results.dtype).bits // 2)
            for lane in range(lanes):
                strengths[ours + lane], strengths[theirs + lane] = _after_game(
                    strengths[ours + lane], strengths[theirs + lane], real(half_points[result + lane]), series
                )


def rate_board(outcomes: Outcomes, shape: tuple[int, ...], settings: RatingSettings) -> tuple[Floats, Floats]:
    """The Elo of each writer on a board of `shape` (writers, tasks), and its standard error over seeds."""
    writers = shape[0]
    if writers == 1:
        return np.full(1, settings.start), np.zeros(1)
    points, by_order = _points(outcomes, writers), []
    for played in _rounds(outcomes, shape, settings):
        by_order += played
        ratings = _as_elo(_level_ties(np.array(by_order), points), settings)
        errors = ratings.std(axis=0, ddof=1) / np.sqrt(len(ratings))
        if errors.max() <= _SEED_ERROR:
            break
    mean = np.sum(by_order, axis=0, keepdims=True) / len(by_order)
    return _as_elo(_by_points(mean, points[np.newaxis], settings), settings)[0], errors


def _rounds(outcomes: Outcomes, shape: tuple[int, ...], settings: RatingSettings) -> Iterator[list[Floats]]:
    """Each order's log-odds: one round of the stated number, or as many rounds as are asked for."""
    if settings.orders != "auto":
        schedule = Schedule.of(shape, settings)
        played = _play(iter([outcomes]), 1, range(settings.orders), settings.seed, schedule, LONE)
        yield [log_odds[0] for _, log_odds in played]
        return
    # With the tasks shifted along, an order is as random as before, and a pair's results take turns in it.
    (writers, tasks), lanes = shape, FINE_SINGLE.lanes
    shifts = min(2 ** (tasks - 1).bit_length(), _MOST_SHIFTS)
    schedule = Schedule.of(shape, settings, starts=lanes // shifts)
    size = min(max(_ROUND_GAMES // (tasks * (writers - 1)), _FEWEST_IN_ROUND), _MOST_IN_ROUND)
    for first in counting(step=size):
        boards = (np.roll(outcomes, n // schedule.starts * tasks // shifts, axis=0) for n in range(lanes))
        played = _play(boards, lanes, range(first, first + size), settings.seed, schedule, FINE_SINGLE)
        yield [log_odds.mean(axis=0) - log_odds.mean() for _, log_odds in played]


def rate(
    boards: Iterable[Outcomes],
    count: int,
    shape: tuple[int, ...],
    settings: RatingSettings,
    *,
    resampled: bool = False,
) -> Floats:
    """Rate `count` boards, [board, writer], reading them as needed so that memory stays bounded.

    With orders = "auto" they get the ranks that `rate_board` would give, from fewer orders.
    Resampled boards are played in single precision with a shorter series, which is four times as fast.
    That moves an interval by under a hundredth of its width.
    """
    writers, tasks = shape
    if writers == 1:
        return np.full((count, 1), settings.start)
    quick = min(math.ceil(_QUICK_GAMES / (tasks * (writers - 1))), _MOST_QUICK)
    orders = range(quick if settings.orders == "auto" else settings.orders)
    how = SINGLE if resampled else DOUBLE if count > 1 else LONE
    totals, points = np.zeros((count, writers)), []

    def counted() -> Iterator[Outcomes]:
        for outcomes in boards:
            points.append(_points(outcomes, writers))
            yield outcomes

    for start, log_odds in _play(counted(), count, orders, settings.seed, Schedule.of(shape, settings), how):
        totals[start : start + len(log_odds)] += log_odds
    return _as_elo(_by_points(totals / len(orders), np.array(points), settings), settings)


def _as_elo(log_odds: Floats, settings: RatingSettings) -> Floats:
    return settings.start + POINTS_PER_LOG_ODDS * log_odds


def _points(outcomes: Outcomes, writers: int) -> Integers:
    """Each writer's half points, less a constant."""
    first, second = pairs(writers)
    # The narrowest type that holds the sum is several times as fast.
    lead = outcomes.sum(axis=0, dtype=np.min_scalar_type(2 * len(outcomes))).astype(np.int32) - len(outcomes)
    return (np.bincount(first, lead, writers) - np.bincount(second, lead, writers)).astype(np.int64)


def _by_points(ratings: Floats, points: Integers, settings: RatingSettings) -> Floats:
    """Everyone meets the same field, so only the shuffle can put a writer above one with more points."""
    if settings.orders == "auto":
        ratings = np.take_along_axis(np.sort(ratings), points.argsort().argsort(), axis=1)
    return _level_ties(ratings, points)


def _level_ties(ratings: Floats, points: Integers) -> Floats:
    """Writers on equal points share the mean of their ratings."""
    apart = points + (np.ptp(points) + 1) * np.arange(len(ratings))[:, np.newaxis]  # No tie spans two rows.
    _, group, sizes = np.unique(apart.ravel(), return_inverse=True, return_counts=True)
    return (np.bincount(group, ratings.ravel()) / sizes)[group].reshape(ratings.shape)


def _play(
    boards: Iterator[Outcomes], count: int, orders: range, seed: int, schedule: Schedule, how: Precision
) -> Iterator[tuple[int, Floats]]:
    """For each batch of boards and each order: the first board's number, and log-odds, [board, writer]."""
    play = _play_on_threads if HAS_COMPILER and schedule.games >= COMPILE_FROM_GAMES else _play_side_by_side
    return play(boards, count, orders, seed, schedule, how)


def _play_side_by_side(
    boards: Iterator[Outcomes], count: int, orders: range, seed: int, schedule: Schedule, how: Precision
) -> Iterator[tuple[int, Floats]]:
    shuffled = np.stack([game_order(seed, order, schedule.games) for order in orders], axis=1)
    batch = max(how.lanes, WORKING_BYTES // schedule.games)
    for start in range(0, count, batch):
        half_points = np.stack([outcomes.ravel() for outcomes in islice(boards, batch)], axis=1)
        yield from zip(repeat(start), _in_range(partial(play_in_numpy, half_points, shuffled, schedule), how))


def _play_on_threads(
    boards: Iterator[Outcomes], count: int, orders: range, seed: int, schedule: Schedule, how: Precision
) -> Iterator[tuple[int, Floats]]:
    """Each thread takes one game order at a time, while the next batch of boards is made and packed."""
    affordable, word_bytes = max(1, WORKING_BYTES // (24 * schedule.games)), np.dtype(how.word).itemsize
    # With one order, a thread has a batch to itself, so the last should be short.
    blocks = math.ceil(count / how.lanes / (2 if len(orders) > 1 else 8))
    batch = how.lanes * min(affordable * 8 // word_bytes, blocks)

    def play(words: PackedOutcomes, lanes: int, order: int) -> Floats:
        shuffled = game_order(seed, order, schedule.games)
        log_odds = _in_range(partial(play_compiled, words, shuffled, schedule), how)
        return log_odds.reshape(-1, schedule.writers)[:lanes]

    compiled_loop()  # Once, before the threads ask for it.
    playing: Iterator[tuple[int, Floats]] = iter(())
    with ThreadPoolExecutor(min(os.cpu_count() or 1, affordable + 1)) as pool:
        for start in range(0, count, batch):
            lanes = min(batch, count - start)
            planes = np.zeros((math.ceil(lanes / how.lanes), word_bytes, schedule.games), dtype=np.uint8)
            for lane, outcomes in enumerate(islice(boards, lanes)):
                pack_into(planes, lane, outcomes)
            words = np.stack(list(planes.swapaxes(0, 1)), axis=-1).view(how.word)[..., 0]
            yield from playing
            playing = zip(repeat(start), pool.map(partial(play, words, lanes), orders))
        yield from playing
