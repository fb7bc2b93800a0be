"""Draft scores laid out as arrays, in an order that does not depend on how they arrived."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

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
