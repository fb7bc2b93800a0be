"""A board's games, played again from its stored scores, for looking up by writer."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from draftjury.elo.settings import RatingSettings

Outcome = Literal["loss", "draw", "win"]
_WORDS: tuple[Outcome, ...] = ("loss", "draw", "win")


class Tally(NamedTuple):
    wins: int
    draws: int
    losses: int


class Games:
    def __init__(self, cells: Mapping[tuple[str, str], Sequence[float]], settings: RatingSettings) -> None:
        import numpy as np

        from draftjury.elo.cells import Grid
        from draftjury.elo.welch import DRAW, LOSS, WIN, pairs, play

        grid = Grid.of(cells)
        self._writers = {name: place for place, name in enumerate(grid.writers)}
        self._tasks = {name: place for place, name in enumerate(grid.tasks)}
        first, second = pairs(len(grid.writers))
        played = play(grid, grid.scores[None], settings)[0]
        # [task, writer, opponent]. Nobody plays themselves, so the diagonal holds no outcome.
        self._outcomes = np.full((len(grid.tasks), *[len(grid.writers)] * 2), WIN + 1, dtype=np.uint8)
        self._outcomes[:, first, second], self._outcomes[:, second, first] = played, WIN - played
        self._tallies = np.stack([(self._outcomes == each).sum(axis=2) for each in (WIN, DRAW, LOSS)], axis=2)

    def tally(self, writer: str, task: str) -> Tally | None:
        """None for an unranked writer, and for a task that is not part of the ranking."""
        if writer not in self._writers or task not in self._tasks:
            return None
        return Tally(*self._tallies[self._tasks[task], self._writers[writer]].tolist())

    def outcome(self, writer: str, opponent: str, task: str) -> Outcome:
        return _WORDS[int(self._outcomes[self._tasks[task], self._writers[writer], self._writers[opponent]])]
