"""What the rating maths shares: scores as arrays, places, seeded randomness and compiled loops."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from importlib.util import find_spec
from itertools import chain
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from draftjury.errors import InputError

Cells = Mapping[tuple[str, str], Sequence[float]]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Number = TypeVar("Number", bound=np.generic)

# Scores this close differ only by rounding: 64.4 - 63.4 is a gap of exactly 1.
ROUNDING = 1e-9

MAX_WRITERS = 2000
MAX_GAMES = 100_000_000

# numba has no wheel for Intel Macs. The same loops then run uncompiled.
HAS_COMPILER = find_spec("numba") is not None

Loop = TypeVar("Loop", bound=Callable[..., object])


@dataclass(frozen=True)
class Grid:
    writers: tuple[str, ...]
    tasks: tuple[str, ...]
    sizes: Integers
    """Drafts in each cell: [writer, task]."""
    scores: Floats
    """Every draft's score, by writer, then task, then value."""

    @classmethod
    def of(cls, cells: Cells) -> "Grid":
        writers = tuple(sorted({writer for writer, _ in cells}))
        tasks = tuple(sorted({task for _, task in cells}))
        _check_size(len(writers), len(tasks))
        drafts = [sorted(cells.get((writer, task), ())) for writer in writers for task in tasks]
        sizes = np.array([len(cell) for cell in drafts], dtype=np.int64).reshape(len(writers), len(tasks))
        scores = np.fromiter(chain.from_iterable(drafts), dtype=np.float64)
        if not sizes.all():
            writer, task = np.argwhere(sizes == 0)[0]
            raise InputError(
                f'Writer "{writers[writer]}" has no score for task "{tasks[task]}". '
                "Add one, or leave the writer out."
            )
        if not np.isfinite(scores).all():
            raise InputError("A draft's score is not a finite number. Correct it, or leave the draft out.")
        return cls(writers, tasks, sizes, scores)

    @property
    def starts(self) -> Integers:
        """Where each cell begins in `scores`."""
        return np.cumsum(self.sizes) - self.sizes.ravel()

    def per_draft(self, by_cell: NDArray[Number]) -> NDArray[Number]:
        """Repeat a value of each cell, or of each writer as a column, for each of its drafts."""
        return np.repeat(np.broadcast_to(by_cell, self.sizes.shape), self.sizes.ravel())

    def moments(self, scores: Floats) -> tuple[Floats, Floats]:
        """Cell means and sample variances, [..., writer, task], of scores laid out as ours: [..., draft]."""
        sizes, starts = self.sizes.ravel(), self.starts
        means = np.add.reduceat(scores, starts, axis=-1) / sizes
        squares = np.add.reduceat((scores - np.repeat(means, sizes, axis=-1)) ** 2, starts, axis=-1)
        variances = squares / np.maximum(sizes - 1, 1)
        variances[variances < ROUNDING**2] = 0
        shape = (*scores.shape[:-1], *self.sizes.shape)
        return means.reshape(shape), variances.reshape(shape)


def _check_size(writers: int, tasks: int) -> None:
    if not writers:
        raise InputError("There is nothing to rank. Add a writer with a score for every task.")
    if writers > MAX_WRITERS:
        raise InputError(
            f"A board holds at most {MAX_WRITERS:,} writers, not {writers:,}. Rank fewer at once."
        )
    if (games := tasks * math.comb(writers, 2)) > MAX_GAMES:
        raise InputError(
            f"{writers:,} writers on {tasks:,} tasks would play {games:,} games, and a board holds at most "
            f"{MAX_GAMES:,}. Rank fewer writers or tasks at once."
        )


def places(values: Floats) -> tuple[Integers, Integers]:
    """The best and the worst place that each value could take among those it ties with. Highest is first."""
    ascending = np.sort(values)
    best = len(values) + 1 - np.searchsorted(ascending, values + ROUNDING, side="right")
    worst = len(values) - np.searchsorted(ascending, values - ROUNDING, side="left")
    return best, worst


class Purpose(IntEnum):
    ORDERS = 0
    DRAFTS = 1
    TASKS = 2
    JITTER = 3


def stream(seed: int, purpose: Purpose, index: int = 0) -> np.random.PCG64:
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(int(purpose), index)))


def below(bits: np.random.PCG64, limits: Integers | int, shape: tuple[int, ...]) -> Integers:
    """Uniform whole numbers from 0 up to each limit, which is excluded."""
    return (bits.random_raw(shape) >> np.uint64(1)).view(np.int64) % limits


def game_order(seed: int, order: int, games: int) -> Integers:
    """Shuffle the games by sorting random keys whose low bits hold each game's number."""
    low_bits = np.uint64(2 ** games.bit_length() - 1)
    keys = stream(seed, Purpose.ORDERS, order).random_raw(games)
    keys &= ~low_bits
    keys |= np.arange(games, dtype=np.uint32)
    keys.sort()
    keys &= low_bits
    return keys.view(np.int64)


def compiled(loop: Loop, *called: Callable[..., object]) -> Loop:
    """With no fast-math, so that every step rounds as IEEE 754 says. What it calls still serves NumPy too."""
    if not HAS_COMPILER:
        return loop
    import numba
    from numba.extending import register_jitable

    for function in called:
        register_jitable(error_model="numpy")(function)
    try:
        return cast(Loop, numba.njit(nogil=True, error_model="numpy", cache=True)(loop))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(Loop, numba.njit(nogil=True, error_model="numpy")(loop))
