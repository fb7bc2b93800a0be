"""Elo ratings for many boards of one shape, which share their shuffled game orders."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.arrays import Floats, Integers, compiled, game_order
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import Outcomes, pairs

# One word for each game, with two bits for each board's outcome. A board is a lane of the vector unit.
PackedOutcomes = NDArray[np.unsignedinteger]
Sides = NDArray[np.uint16]
# The even and the odd coefficients of a polynomial, highest power first.
Series = tuple[tuple[Any, ...], tuple[Any, ...]]

_CACHE_LINE = 64
_GAMES_UNPACKED = 2**17
_LOW_BITS = 0x0303030303030303  # Two of each byte.
_SINGLE_RANGE = 80  # In log-odds: 14,000 Elo from the start. Single precision overflows just past it.

POINTS_PER_LOG_ODDS = 400 / math.log(10)

# Loading the compiler takes half a second and 100 MB, so smaller boards are played in NumPy.
COMPILE_FROM_GAMES = 2000
# What two batches of packed outcomes may take, and the threads' game orders again. Two of each are allowed.
WORKING_BYTES = 150_000_000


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


def play_in_numpy(
    half_points: Outcomes, orders: Integers, sides: Sides, passes: int, step: float, how: Precision
) -> Floats:
    """Ratings in natural log-odds, [order, board, writer], from [game, board] and [order, game]."""
    writers = int(sides[-1, 1]) + 1
    players = sides[orders.T % len(sides)] + writers * np.arange(len(orders))[:, np.newaxis]
    strengths = np.ones((len(orders) * writers, half_points.shape[1]), dtype=how.real)
    results, series = half_points.astype(how.real), how.series(step)
    for _ in range(passes):
        for games, (a, b) in zip(orders.T, players.swapaxes(1, 2), strict=True):
            strengths[a], strengths[b] = _after_game(
                strengths.take(a, axis=0), strengths.take(b, axis=0), results.take(games, axis=0), series
            )
    return _log_odds(strengths.reshape(len(orders), writers, -1))


def pack_into(words: PackedOutcomes, lane: int, outcomes: Outcomes) -> None:
    """Store one board's outcomes in its lane of `words`, which start as zeros: [block, game]."""
    block, place = divmod(lane, 4 * words.itemsize)
    pair_of_bits, byte = divmod(place, words.itemsize)
    words[block].view(np.uint8)[byte :: words.itemsize] |= outcomes.ravel() * np.uint8(4**pair_of_bits)


def play_compiled(
    words: PackedOutcomes, order: Integers, sides: Sides, passes: int, step: float, how: Precision
) -> Floats:
    """Ratings in natural log-odds, [lane, writer], after playing the games in one order."""
    writers = int(sides[-1, 1]) + 1
    strengths = _aligned_ones((len(words), writers, how.lanes), how.real)
    compiled_loop()(words, order, sides, passes, how.series(step), (0,) * how.lanes, strengths)
    log_odds = _log_odds(strengths).reshape(-1, writers)
    overflowed = ~(np.abs(log_odds) < _SINGLE_RANGE).all(axis=1)
    if how == SINGLE and overflowed.any():
        wider = replace(DOUBLE, word=how.word, lanes=how.lanes)
        log_odds[overflowed] = play_compiled(words, order, sides, passes, step, wider)[overflowed]
    return log_odds


def _log_odds(strengths: NDArray[np.floating]) -> Floats:
    """From [..., writer, lane] to [..., lane, writer]."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log(strengths.swapaxes(1, 2), dtype=np.float64, order="C"))


def _aligned_ones(shape: tuple[int, ...], real: type[np.floating]) -> NDArray[np.floating]:
    """A vector that straddles two cache lines is slower to store."""
    spare = np.ones(math.prod(shape) + _CACHE_LINE, dtype=real)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + math.prod(shape)].reshape(shape)


@cache
def compiled_loop() -> Callable[..., None]:
    from numba.extending import register_jitable

    register_jitable(error_model="numpy")(_after_game)
    return compiled(_loop)


def _loop(
    words: PackedOutcomes,
    order: Integers,
    sides: Sides,
    passes: int,
    series: Series,
    slots: tuple[int, ...],
    strengths: NDArray[Any],
) -> None:
    # A tuple's length is a constant to the compiler. Unsigned indices spare a check for negative ones.
    lanes, real = np.uint64(len(slots)), strengths.dtype.type
    players = np.empty((len(order), 2), dtype=np.uint16)
    for at in range(len(order)):
        pair = np.uint32(order[at]) % np.uint32(len(sides))
        players[at, 0], players[at, 1] = sides[pair, 0], sides[pair, 1]
    unpacked = np.empty(4 * min(len(order), _GAMES_UNPACKED), dtype=words.dtype)
    half_points = unpacked.view(np.int8)
    for turn in range(len(words) * passes):
        results, board = words[turn // passes], strengths[turn // passes].reshape(-1)
        for start in range(0, len(order), _GAMES_UNPACKED):
            games, met = order[start : start + _GAMES_UNPACKED], players[start : start + _GAMES_UNPACKED]
            # Fetched ahead, the results' cache misses overlap. If they all fit, they serve every pass.
            if turn % passes == 0 or len(games) < len(order):
                for at in range(len(games)):
                    word = results[np.uint64(games[at])]
                    for part in range(4):
                        unpacked[4 * at + part] = (word >> np.uint64(2 * part)) & np.uint64(_LOW_BITS)
            for at in range(len(games)):
                ours, theirs = met[at, 0] * lanes, met[at, 1] * lanes
                result = np.uint64(at * np.iinfo(words.dtype).bits // 2)
                for lane in range(lanes):
                    board[ours + lane], board[theirs + lane] = _after_game(
                        board[ours + lane], board[theirs + lane], real(half_points[result + lane]), series
                    )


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
    how = SINGLE if resampled else DOUBLE if count > 1 else LONE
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
    return zip(repeat(0), play_in_numpy(half_points, orders, sides, settings.passes, step, how))


def _play_large(
    boards: Iterator[Outcomes], count: int, games: int, sides: Sides, settings: RatingSettings, how: Precision
) -> Iterator[tuple[int, Floats]]:
    """Each thread takes one game order at a time, while the next batch of boards is made and packed."""
    affordable = max(1, WORKING_BYTES // (16 * games))
    batch = how.lanes * min(affordable * 8 // np.dtype(how.word).itemsize, math.ceil(count / how.lanes / 2))
    step = settings.k / POINTS_PER_LOG_ODDS

    def play(words: PackedOutcomes, lanes: int, order: int) -> Floats:
        shuffled = game_order(settings.seed, order, games)
        return play_compiled(words, shuffled, sides, settings.passes, step, how)[:lanes]

    compiled_loop()  # Once, before the threads ask for it.
    playing: Iterator[tuple[int, Floats]] = iter(())
    with ThreadPoolExecutor(min(os.cpu_count() or 1, affordable + 1)) as pool:
        for start in range(0, count, batch):
            lanes = min(batch, count - start)
            words = np.zeros((math.ceil(lanes / how.lanes), games), dtype=how.word)
            for lane, outcomes in enumerate(islice(boards, lanes)):
                pack_into(words, lane, outcomes)
            yield from playing
            playing = zip(repeat(start), pool.map(partial(play, words, lanes), range(settings.orders)))
        yield from playing
