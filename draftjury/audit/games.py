"""One writer's games on one task, played again from the stored scores."""

from collections import defaultdict
from statistics import fmean, stdev
from typing import Literal

from draftjury.frozen import Frozen
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.store.database import Database


class Game(Frozen):
    opponent: str
    score: float
    """The opponent's mean on the task, of `drafts` drafts with spread `sd`."""
    sd: float | None
    drafts: int
    lead: float
    needed: float
    """The lead that a win must exceed."""
    outcome: Literal["loss", "draw", "win"]


def games_of(database: Database, stored: StoredBoard, writer: str, task: str) -> tuple[Game, ...]:
    from draftjury.elo.cells import Grid
    from draftjury.elo.welch import DRAW, LOSS, WIN, needed_lead, pairs, play

    ranked = {row.writer for row in stored.board.rows}
    cells = defaultdict(list)
    for entry in board_entries(database, stored.number, task=task):
        if entry.scored and entry.id.writer in ranked:
            cells[entry.id.writer].append(entry.scored.score)
    grid = Grid.of({(name, task): scores for name, scores in cells.items()})
    outcomes = play(grid, grid.scores[None], stored.version.rating)[0, 0]
    own, (first, second) = grid.writers.index(writer), pairs(len(grid.writers))
    results = dict(zip(second[first == own], outcomes[first == own], strict=True))
    results |= zip(first[second == own], WIN - outcomes[second == own], strict=True)
    words: dict[int, Literal["loss", "draw", "win"]] = {LOSS: "loss", DRAW: "draw", WIN: "win"}

    def game(opponent: str, outcome: int) -> Game:
        scores = cells[opponent]
        return Game(
            opponent=opponent,
            score=fmean(scores),
            sd=stdev(scores) if len(scores) > 1 else None,
            drafts=len(scores),
            lead=fmean(cells[writer]) - fmean(scores),
            needed=needed_lead(cells[writer], scores, stored.version.rating),
            outcome=words[outcome],
        )

    games = (game(grid.writers[other], int(outcome)) for other, outcome in results.items())
    return tuple(sorted(games, key=lambda each: (each.lead, each.opponent)))
