"""From a board's row down to its games, quotes and raw replies, using only what is stored."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from draftjury.elo.standings import RatingSettings
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen, Json
from draftjury.scoring.board import BoardStanding, WriterCard
from draftjury.scoring.evidence import on_board, scorecard, single_score, single_scorecard
from draftjury.scoring.history import StoredBoard, board_entries, board_row, read_board
from draftjury.scoring.inputs import Assignment, Entry, assign
from draftjury.scoring.scorecard import Scorecard
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow
from draftjury.store.texts import load_request, text_or_none

GameOutcome = Literal["loss", "draw", "win"]
_WORDS: tuple[GameOutcome, ...] = ("loss", "draw", "win")


class GameCounts(NamedTuple):
    wins: int
    draws: int
    losses: int


class BoardGames:
    def __init__(self, cells: Mapping[tuple[str, str], Sequence[float]], settings: RatingSettings) -> None:
        import numpy as np

        from draftjury.elo.arrays import Grid
        from draftjury.elo.welch import DRAW, LOSS, WIN, pairs, play

        grid = Grid.of(cells)
        self._writers = {name: place for place, name in enumerate(grid.writers)}
        self._tasks = {name: place for place, name in enumerate(grid.tasks)}
        first, second = pairs(len(grid.writers))
        played = play(grid, grid.scores[None], settings, once=True)[0]
        # [task, writer, opponent]. Nobody plays themselves, so the diagonal holds no outcome.
        self._outcomes = np.full((len(grid.tasks), *[len(grid.writers)] * 2), WIN + 1, dtype=np.uint8)
        self._outcomes[:, first, second], self._outcomes[:, second, first] = played, WIN - played
        self._tallies = np.stack([(self._outcomes == each).sum(axis=2) for each in (WIN, DRAW, LOSS)], axis=2)

    def tally(self, writer: str, task: str) -> GameCounts | None:
        """None for an unranked writer, and for a task that is not part of the ranking."""
        if writer not in self._writers or task not in self._tasks:
            return None
        return GameCounts(*self._tallies[self._tasks[task], self._writers[writer]].tolist())

    def outcome(self, writer: str, opponent: str, task: str) -> GameOutcome:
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
    outcome: GameOutcome


def games_of(database: Database, stored: StoredBoard, writer: str, task: str) -> tuple[Game, ...]:
    from draftjury.elo.welch import needed_lead

    ranked = {row.writer for row in stored.board.rows}
    cells = defaultdict(list)
    for entry in board_entries(database, stored.number, task=task):
        if entry.scored and entry.id.writer in ranked:
            cells[entry.id.writer].append(entry.scored.score)
    played = BoardGames({(name, task): scores for name, scores in cells.items()}, stored.version.rating)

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


class DraftLine(Frozen):
    draft: str
    score: float | None
    metrics: dict[str, float]
    failure: str | None


class TaskCell(Frozen):
    task: str
    score: float | None
    sd: float | None
    drafts: tuple[DraftLine, ...]


class Exchange(Frozen):
    """One attempt. A request or reply is None where there was none, or a bundle withholds it."""

    by: str
    started: str
    seconds: float
    model: str | None
    usage: dict[str, int] | None
    cost: float | None
    failure: str | None
    request: Json | None
    reply: str | None


class Trace(Frozen):
    """A writer's row, followed down to its tasks, games, scorecard and calls."""

    version: int
    board: int | None = None
    """None, like the writer and its cells, for a single score."""
    task: str | None = None
    draft: str | None = None
    row: BoardStanding | None = None
    unranked: str | None = None
    writer: WriterCard | None = None
    cells: tuple[TaskCell, ...] = ()
    games: tuple[Game, ...] = ()
    """Given for one task."""
    scorecard: Scorecard | None = None
    """Given for one draft."""
    exchanges: tuple[Exchange, ...] = ()
    """Given on request."""


def board_for(database: Database, writer: str) -> StoredBoard:
    """The current board or, for a writer who no longer has scores there, the last one that had."""
    number = queries.last_board_scoring(database, writer)
    stored = read_board(database, board_row(database))
    is_current = (
        any(card.writer == writer for card in stored.board.writers) and writer not in stored.inputs.retired
    )
    if is_current or number in (None, stored.number):
        return stored
    return read_board(database, board_row(database, number=number))


def trace_writer(
    database: Database, stored: StoredBoard, writer: str, task: str | None, draft: str | None, *, raw: bool
) -> Trace:
    board = stored.board
    entries = board_entries(database, stored.number, writer=writer)
    if not entries:
        known = [card.writer for card in board.writers]
        raise unknown_name("writer", writer, f"on board {stored.number}", known)
    entries = _narrowed(entries, task, draft)
    row = next((row for row in board.rows if row.writer == writer), None)
    card = next(card for card in board.writers if card.writer == writer)
    one = entries[0] if task is not None and len(entries) == 1 else None
    if raw and one is None:
        raise InputError(
            "Raw requests and replies are shown for one draft. Name its task and its number too."
        )
    assignment = assign(stored.version, stored.inputs.tasks[entries[0].id.task])
    scored = one and on_board(stored, one)
    return Trace(
        version=stored.version_number,
        board=stored.number,
        task=task,
        draft=draft,
        row=row,
        unranked=next((each.reason for each in board.unranked if each.writer == writer), None),
        writer=card,
        cells=_cells(entries, card),
        games=games_of(database, stored, writer, task) if row and task is not None and draft is None else (),
        scorecard=scored and scorecard(database, board.version, assignment, scored),
        exchanges=exchanges_of(database, _jobs(assignment, one)) if raw and one else (),
    )


def trace_score(database: Database, number: int, *, raw: bool) -> Trace:
    row, assignment, draft = single_score(database, number)
    card = single_scorecard(database, row.version, assignment, draft, number)
    exchanges = exchanges_of(database, assignment.paid_keys(draft.text, draft.judges)) if raw else ()
    return Trace(version=row.version, scorecard=card, exchanges=exchanges)


def _narrowed(entries: Sequence[Entry], task: str | None, draft: str | None) -> Sequence[Entry]:
    writer = entries[0].id.writer
    if task is not None:
        known = {entry.id.task for entry in entries}
        if task not in known:
            raise unknown_name("task", task, f'among the drafts of "{writer}"', known)
        entries = [entry for entry in entries if entry.id.task == task]
    if draft is not None:
        known = {entry.id.draft for entry in entries}
        if draft not in known:
            raise unknown_name("draft", draft, f'by "{writer}" for "{task}"', known)
        entries = [entry for entry in entries if entry.id.draft == draft]
    return entries


def _cells(entries: Sequence[Entry], card: WriterCard) -> tuple[TaskCell, ...]:
    lines = defaultdict(list)
    for entry in entries:
        score, metrics = (entry.scored.score, dict(entry.scored.metrics)) if entry.scored else (None, {})
        line = DraftLine(draft=entry.id.draft, score=score, metrics=metrics, failure=entry.failure)
        lines[entry.id.task].append(line)
    cells = []
    for task, drafts in lines.items():
        scores = [line.score for line in drafts if line.score is not None]
        spread = stdev(scores) if len(scores) > 1 else None
        cells.append(TaskCell(task=task, score=card.tasks.get(task), sd=spread, drafts=tuple(drafts)))
    return tuple(cells)


def _jobs(assignment: Assignment, entry: Entry) -> dict[str, str]:
    writing = {f"the writer {entry.id.writer}": entry.generated_by} if entry.generated_by else {}
    return writing | (assignment.paid_keys(entry.text) if entry.text else {})


def exchanges_of(database: Database, jobs: dict[str, str]) -> tuple[Exchange, ...]:
    return tuple(
        Exchange(
            by=name,
            started=row.started,
            seconds=row.seconds,
            model=row.model,
            usage=json.loads(row.usage) if row.usage else None,
            cost=row.cost,
            failure=row.failure,
            request=load_request(database, row.request),
            reply=text_or_none(database, row.reply),
        )
        for name, job in jobs.items()
        for row in queries.rows(database, AttemptRow, job=job)
    )
