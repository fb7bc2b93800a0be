"""The compiled Elo loop: 32 boards that share a game order are rated at once, as vector lanes.

It keeps each rating as a strength, 10^(r/400). The expected score is then one division, and an update
multiplies by the exponential of a small number, for which a short series is exact to rounding.
"""

import math
from collections.abc import Callable, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.welch import Outcomes

Words = NDArray[np.uint64]

LANES = 32  # At two bits an outcome, a game's lanes fill one 64-bit word.
_GATHERED = 1024  # Games fetched ahead, so that their cache misses overlap.
_CACHE_LINE = 64


def pack_into(words: Words, lane: int, outcomes: Outcomes) -> None:
    """Store one board's outcomes in its lane of `words`, which start as zeros: [block, game]."""
    block, place = divmod(lane, LANES)
    byte, pair_of_bits = divmod(place, 4)
    words[block].view(np.uint8)[byte::8] |= outcomes.ravel() * np.uint8(4**pair_of_bits)


def play_order(
    words: Words, order: Integers, sides: Sequence[NDArray[np.uint16]], writers: int, passes: int, step: float
) -> Floats:
    """Ratings in natural log-odds, [lane, writer], after playing the games in one order."""
    strengths = _aligned_ones((len(words), writers, LANES))
    for block, lanes in zip(words, strengths, strict=True):
        _play(block, order, *sides, passes, step, lanes)
    return np.log(strengths).swapaxes(1, 2).reshape(-1, writers)


def _aligned_ones(shape: tuple[int, ...]) -> Floats:
    """A vector that straddles two cache lines is slower to store."""
    size = math.prod(shape)
    spare = np.ones(size + _CACHE_LINE)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)


def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    def compile_(cache: bool) -> Callable[..., None]:
        return numba.njit(nogil=True, error_model="numpy", fastmath={"contract"}, cache=cache)(function)

    try:
        return compile_(cache=True)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return compile_(cache=False)


@_compiled
def _play(
    words: Words,
    order: Integers,
    first: NDArray[np.uint16],
    second: NDArray[np.uint16],
    passes: int,
    step: float,
    strengths: Floats,
) -> None:
    # Unsigned indices spare the check for negative ones, which would stop the loop from being vectorised.
    ahead = np.empty((_GATHERED, 3), dtype=np.uint64)
    for _ in range(passes):
        for start in range(0, len(order), _GATHERED):
            count = min(_GATHERED, len(order) - start)
            for at in range(count):
                game = np.uint32(order[start + at])
                pair = game % np.uint32(len(first))
                ahead[at, 0], ahead[at, 1], ahead[at, 2] = first[pair], second[pair], words[game]
            for at in range(count):
                ours, theirs, word = strengths[ahead[at, 0]], strengths[ahead[at, 1]], ahead[at, 2]
                for lane in range(LANES):
                    a, b = ours[lane], theirs[lane]
                    half_points = np.int64((word >> np.uint64(2 * lane)) & np.uint64(3))
                    x = step * (0.5 * half_points - a / (a + b))
                    xx = x * x
                    cosh = 1 + xx * (1 / 2 + xx * (1 / 24 + xx * (1 / 720 + xx * (1 / 40320))))
                    sinh = x * (1 + xx * (1 / 6 + xx * (1 / 120 + xx * (1 / 5040 + xx * (1 / 362880)))))
                    ours[lane], theirs[lane] = a * (cosh + sinh), b * (cosh - sinh)
