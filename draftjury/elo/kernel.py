"""The Elo update, and two loops that apply it to many boards at once: one compiled, one in NumPy.

Each rating is kept as a strength, 10^(r/400). The expected score is then one division, and an update
multiplies by the exponential of a small number, for which a short series is enough. There is no fast-math and
no fused multiply-add: every step rounds as IEEE 754 says, so both loops give the same bits on any processor.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.welch import Outcomes

# One word for each game, with two bits for each board's outcome. A board is a lane of the vector unit.
Words = NDArray[np.unsignedinteger]
Sides = NDArray[np.uint16]
# The even and the odd coefficients of a polynomial, highest power first.
Series = tuple[tuple[Any, ...], tuple[Any, ...]]

_CACHE_LINE = 64
_GAMES_UNPACKED = 2**17
_LOW_BITS = 0x0303030303030303  # Two of each byte.
_SINGLE_RANGE = 80  # In log-odds: 14,000 Elo from the start. Single precision overflows just past it.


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


def pack_into(words: Words, lane: int, outcomes: Outcomes) -> None:
    """Store one board's outcomes in its lane of `words`, which start as zeros: [block, game]."""
    block, place = divmod(lane, 4 * words.itemsize)
    pair_of_bits, byte = divmod(place, words.itemsize)
    words[block].view(np.uint8)[byte :: words.itemsize] |= outcomes.ravel() * np.uint8(4**pair_of_bits)


def play_compiled(
    words: Words, order: Integers, sides: Sides, passes: int, step: float, how: Precision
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

    from draftjury.elo.compiling import compiled

    register_jitable(error_model="numpy")(_after_game)
    return compiled(_loop)


def _loop(
    words: Words,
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
