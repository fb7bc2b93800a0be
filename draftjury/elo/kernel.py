"""The compiled Elo loop: boards that share a game order are rated at once, as vector lanes.

It keeps each rating as a strength, 10^(r/400). The expected score is then one division, and an update
multiplies by the exponential of a small number, for which a short series is enough. There is no fast-math:
every step rounds as IEEE 754 says, so each processor gives the same bits.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.welch import Outcomes

# One word for each game, with two bits for each lane's outcome.
Words = NDArray[np.unsignedinteger]
Sides = NDArray[np.uint16]

_CACHE_LINE = 64
_SINGLE_RANGE = 1e35  # 14,000 Elo from the start. Single precision overflows just past it.


@dataclass(frozen=True)
class Precision:
    real: type[np.floating]
    word: type[np.unsignedinteger]
    terms: int
    """Of the series for exp()."""

    @property
    def lanes(self) -> int:
        return 4 * np.dtype(self.word).itemsize


DOUBLE = Precision(np.float64, np.uint32, terms=10)
SINGLE = Precision(np.float32, np.uint64, terms=4)


def pack_into(words: Words, lane: int, outcomes: Outcomes) -> None:
    """Store one board's outcomes in its lane of `words`, which start as zeros: [block, game]."""
    block, place = divmod(lane, 4 * words.itemsize)
    byte, pair_of_bits = divmod(place, 4)
    words[block].view(np.uint8)[byte :: words.itemsize] |= outcomes.ravel() * np.uint8(4**pair_of_bits)


def play_order(
    words: Words, order: Integers, sides: Sides, passes: int, step: float, how: Precision
) -> Floats:
    """Ratings in natural log-odds, [lane, writer], after playing the games in one order."""
    writers = int(sides[-1, 1]) + 1
    strengths = _aligned_ones((len(words), writers, how.lanes), how.real)
    series = [how.real((step / 2) ** power / math.factorial(power)) for power in range(how.terms)]
    _play(words, order, sides, passes, tuple(series[-2::-2]), tuple(series[::-2]), strengths)
    if how == SINGLE and not 1 / _SINGLE_RANGE < strengths.min() <= strengths.max() < _SINGLE_RANGE:
        return play_order(words, order, sides, passes, step, replace(DOUBLE, word=how.word))
    log_odds: Floats = np.log(strengths, dtype=np.float64).swapaxes(1, 2).reshape(-1, writers)
    # Elo is zero-sum, but cutting the series short lets all the ratings sink together.
    return log_odds - log_odds.mean(axis=1, keepdims=True)


def _aligned_ones(shape: tuple[int, ...], real: type[np.floating]) -> NDArray[np.floating]:
    """A vector that straddles two cache lines is slower to store."""
    spare = np.ones(math.prod(shape) + _CACHE_LINE, dtype=real)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + math.prod(shape)].reshape(shape)


def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True, error_model="numpy")(function)


@_compiled
def _play(
    words: Words,
    order: Integers,
    sides: Sides,
    passes: int,
    even_terms: tuple[float, ...],
    odd_terms: tuple[float, ...],
    strengths: NDArray[Any],
) -> None:
    # The lane count comes from a type, so it is a constant. Unsigned indices spare a check for negative ones.
    lanes, real = np.iinfo(words.dtype).bits // 2, strengths.dtype.type
    players = np.empty((len(order), 2), dtype=np.uint16)
    for at, game in enumerate(order):
        pair = np.uint32(game) % np.uint32(len(sides))
        players[at, 0], players[at, 1] = sides[pair, 0], sides[pair, 1]
    for block in range(len(words)):
        results, board = words[block], strengths[block]
        for _ in range(passes):
            for at in range(len(order)):
                ours, theirs, word = (
                    board[players[at, 0]],
                    board[players[at, 1]],
                    results[np.uint64(order[at])],
                )
                for lane in range(lanes):
                    a, b = ours[lane], theirs[lane]
                    half_points = real(np.int32((word >> np.uint64(2 * lane)) & np.uint64(3)))
                    surprise = half_points - (a + a) / (a + b)
                    even, odd, square = even_terms[0], odd_terms[0], surprise * surprise
                    for term in range(1, len(even_terms)):
                        even, odd = even * square + even_terms[term], odd * square + odd_terms[term]
                    ours[lane], theirs[lane] = a * (even + odd * surprise), b * (even - odd * surprise)
