"""A board's ratings without their intervals, and the games behind them."""

from dataclasses import dataclass

import numpy as np

from draftjury.elo.cells import Floats, Grid, Integers
from draftjury.elo.places import places
from draftjury.elo.welch import DRAW, LOSS, WIN, Outcomes, pairs


@dataclass(frozen=True)
class PointRatings:
    """Arrays follow `writers` and `tasks`, which are sorted by name."""

    writers: tuple[str, ...]
    tasks: tuple[str, ...]
    elo: Floats
    scores: Floats
    outcomes: Outcomes
    """The first writer's half points, [task, pair], with pairs as in `welch.pairs`."""

    @classmethod
    def of(cls, grid: Grid, elo: Floats, outcomes: Outcomes) -> "PointRatings":
        return cls(grid.writers, grid.tasks, elo, grid.moments(grid.scores)[0].mean(axis=1), outcomes)

    @property
    def ranks(self) -> Integers:
        return places(self.elo)[0]

    @property
    def wins(self) -> Integers:
        """The tasks on which the row's writer beat the column's."""
        return self._count(WIN, LOSS)

    @property
    def draws(self) -> Integers:
        return self._count(DRAW, DRAW)

    def _count(self, as_first: int, as_second: int) -> Integers:
        first, second = pairs(len(self.writers))
        counts = np.zeros((len(self.writers),) * 2, dtype=np.int64)
        counts[first, second] = (self.outcomes == as_first).sum(axis=0)
        counts[second, first] = (self.outcomes == as_second).sum(axis=0)
        return counts
