"""A board's games, played again from the stored scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from draftjury.elo.settings import RatingSettings
from draftjury.frozen import Frozen
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.store.database import Database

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


class Game(Frozen):
    opponent: str
    score: float
    """The opponent's mean on the task, of `drafts` drafts with spread `sd`."""
    sd: float | None
    drafts: int
    lead: float
    needed: float
    """The lead that a win must exceed."""
    outcome: Outcome


def games_of(database: Database, stored: StoredBoard, writer: str, task: str) -> tuple[Game, ...]:
    from draftjury.elo.welch import needed_lead

    ranked = {row.writer for row in stored.board.rows}
    cells = defaultdict(list)
    for entry in board_entries(database, stored.number, task=task):
        if entry.scored and entry.id.writer in ranked:
            cells[entry.id.writer].append(entry.scored.score)
    played = Games({(name, task): scores for name, scores in cells.items()}, stored.version.rating)

    def game(opponent: str) -> Game:
        scores = cells[opponent]
        return Game(
            opponent=opponent,
            score=fmean(scores),
            sd=stdev(scores) if len(scores) > 1 else None,
            drafts=len(scores),
            lead=fmean(cells[writer]) - fmean(scores),
            needed=needed_lead(cells[writer], scores, stored.version.rating),
            outcome=played.outcome(writer, opponent, task),
        )

    games = (game(opponent) for opponent in cells if opponent != writer)
    return tuple(sorted(games, key=lambda each: (each.lead, each.opponent)))
