"""Boards and their history, read in bulk for pages. A board never changes, so each part is read once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import stdev

from draftjury.api.arena import arena_state
from draftjury.api.records import Records, VersionSummary
from draftjury.arena.snapshots import ArenaState, Snapshot, Voters
from draftjury.arena.trace import ArenaTrace, trace
from draftjury.audit.movement import Move, moves
from draftjury.audit.trace import BoardGames
from draftjury.checks.report import Checks
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import Standing
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.scoring.board import Board, Unranked, WriterCard
from draftjury.scoring.cohort import MODEL_FAILED
from draftjury.scoring.evidence import on_board, scorecard
from draftjury.scoring.history import StoredBoard, board_entries, board_row, read_board
from draftjury.scoring.inputs import Assignment, Entry, assign_all
from draftjury.scoring.scorecard import JudgeScore, MetricScore, Scorecard
from draftjury.store import queries
from draftjury.store.tables import BoardRow
from draftjury.store.texts import text_or_none

_CARDS_AT_A_TIME = 50
_NOT_WRITTEN = "The model did not write it."

_NO_GAMES = "A draft is missing, or it has no games."


@dataclass(frozen=True)
class TaskDrafts:
    mean: float | None
    sd: float | None
    entries: Sequence[Entry]


@dataclass(frozen=True)
class TaskTexts:
    """None is a text that the task lacks, or that is withheld."""

    brief: str | None
    research: str | None
    reference: str | None


def board_number(records: Records, *, version: int | None = None, board: int | None = None) -> int | None:
    """None where no board was named and none is published."""
    with records.reading() as database:
        if version is None and board is None:
            return queries.next_number(database, BoardRow) - 1 or None
        return board_row(database, version=version, number=board).number


class BoardReader:
    """Unless `with_private` is set, it gives no reference or packet, nor words of a model that saw one."""

    def __init__(self, records: Records, number: int, *, with_private: bool) -> None:
        self.records, self.with_private = records, with_private
        with records.reading() as database:
            self.stored: StoredBoard = read_board(database, board_row(database, number=number))
        self.board, self.version = self.stored.board, self.stored.version
        self.rows: dict[str, Standing] = {row.writer: row for row in self.board.rows}
        self.writers: dict[str, WriterCard] = {card.writer: card for card in self.board.writers}
        drafted = {task for card in self.board.writers for task in card.tasks}
        drafted |= {draft.task for draft in self.board.failed}
        self.tasks = {name: task for name, task in self.stored.inputs.tasks.items() if name in drafted}
        scored = {name for card in self.board.writers for name in card.metrics}
        self.metrics = [metric for metric in self.version.rubric.metrics if metric.name in scored]

    @cached_property
    def _assignments(self) -> dict[str, Assignment]:
        return assign_all(self.version, self.tasks)

    @cached_property
    def _stored_entries(self) -> Sequence[Entry]:
        with self.records.reading() as database:
            return board_entries(database, self.stored.number)

    @cached_property
    def _private_failures(self) -> set[str]:
        """A model writer saw the packet, and its refusal is recorded in its own words."""
        if self.with_private or not self.board.failed:
            return set()
        return {each.failure for each in self._stored_entries if each.failure and each.generated_by}

    @cached_property
    def entries(self) -> dict[DraftId, Entry]:
        return {
            each.id: replace(each, failure=_NOT_WRITTEN) if each.failure in self._private_failures else each
            for each in self._stored_entries
        }

    @cached_property
    def unranked(self) -> dict[str, str]:
        def shown(each: Unranked) -> str:
            reason = each.reason
            for failure in sorted(self._private_failures, key=len, reverse=True):
                reason = reason.replace(failure, _NOT_WRITTEN)
            return reason

        return {each.writer: shown(each) for each in self.board.unranked}

    @cached_property
    def cells(self) -> dict[tuple[str, str], TaskDrafts]:
        """By writer and task."""
        grouped = defaultdict(list)
        for entry in self.entries.values():
            grouped[entry.id.writer, entry.id.task].append(entry)

        def cell(writer: str, task: str, entries: Sequence[Entry]) -> TaskDrafts:
            scores = [entry.scored.score for entry in entries if entry.scored]
            return TaskDrafts(
                self.writers[writer].tasks.get(task), stdev(scores) if scores[1:] else None, entries
            )

        return {key: cell(*key, entries) for key, entries in grouped.items()}

    @cached_property
    def games(self) -> BoardGames:
        scores = {
            key: [entry.scored.score for entry in cell.entries if entry.scored]
            for key, cell in self.cells.items()
            if key[0] in self.rows and cell.mean is not None
        }
        return BoardGames(scores, self.version.rating)

    @cached_property
    def checks(self) -> Checks:
        from draftjury.api.checks import read_checks

        return read_checks(self.records, board=self.stored.number)

    def task_texts(self, name: str) -> TaskTexts:
        task = self.tasks[name]
        private = (task.research, task.reference) if self.with_private else (None, None)
        with self.records.reading() as database:
            return TaskTexts(*(text_or_none(database, text) for text in (task.brief, *private)))

    def withholds_reasons(self, name: str) -> bool:
        task = self.tasks[name]
        return not self.with_private and bool(task.research or task.reference or self.version.style_guide)

    def scorecards(self, drafts: Sequence[DraftId]) -> Iterator[tuple[DraftId, Scorecard]]:
        """Of those drafts that have a score."""
        for start in range(0, len(drafts), _CARDS_AT_A_TIME):
            with self.records.reading() as database:
                cards = [
                    (
                        draft,
                        scorecard(
                            database, self.stored.version_number, self._assignments[draft.task], scored
                        ),
                    )
                    for draft in drafts[start : start + _CARDS_AT_A_TIME]
                    if (scored := on_board(self.stored, self.entries[draft]))
                ]
            for draft, card in cards:
                yield draft, _without_reasons(card) if self.withholds_reasons(draft.task) else card


def _without_reasons(card: Scorecard) -> Scorecard:
    """Quotes stay, being the draft's own words. Marking copied passages would spell out the reference."""

    def judge(given: JudgeScore) -> JudgeScore:
        quotes = tuple(each.model_copy(update={"note": ""}) if each.note else each for each in given.quotes)
        return given.model_copy(update={"explanation": "", "quotes": quotes})

    def metric(scored: MetricScore) -> MetricScore:
        return scored.model_copy(
            update={"judges": {name: judge(each) for name, each in scored.judges.items()}}
        )

    metrics = {name: metric(each) for name, each in card.metrics.items()}
    return card.model_copy(update={"metrics": metrics, "copied": ()})


class ArenaReader:
    def __init__(self, records: Records, voters: Voters, *, with_private: bool) -> None:
        self._records, self.voters, self.with_private = records, voters, with_private
        self._state: ArenaState | None = None
        self.notice: str | None = None
        """Why there is no board, or why it lacks the newest votes."""
        try:
            self._state = arena_state(records, voters)
        except DraftjuryError as error:
            self.notice = str(error)
            with suppress(IncompleteError):
                self._state = arena_state(Records(records.location, records.is_bundle), voters)
        board = self._state.board if self._state else None
        self.board = _without_refusals(board) if board and not with_private else board

    def trace(self, writer: str, task: str | None = None) -> ArenaTrace:
        assert self._state is not None
        with self._records.reading() as database:
            return trace(database, self._state, writer, task, None, raw=False)


def _without_refusals(board: Snapshot) -> Snapshot:
    """A model writer saw the packet, and its refusal is recorded in its own words."""
    unranked = tuple(
        each.model_copy(update={"reason": _NO_GAMES}) if MODEL_FAILED in each.reason else each
        for each in board.unranked
    )
    return board.model_copy(update={"unranked": unranked})


@dataclass(frozen=True)
class Era:
    version: VersionSummary
    boards: tuple[Board, ...]
    moves: tuple[Move, ...]
    """From the last board before this version to its first."""


def read_history(records: Records, last_board: int) -> list[Era]:
    """Oldest first."""
    eras, before = [], None
    versions = records.versions()
    with records.reading() as database:
        last_version = board_row(database, number=last_board).version
        for version in (each for each in versions if each.number <= last_version):
            numbers = [number for number in version.boards if number <= last_board]
            boards = [read_board(database, board_row(database, number=number)) for number in numbers]
            moved: list[Move] = []
            if before and boards:
                old, new = (board_entries(database, each.number) for each in (before, boards[0]))
                moved = moves(before, old, boards[0], new)
            eras.append(Era(version, tuple(each.board for each in boards), tuple(moved)))
            before = boards[-1] if boards else before
    return eras
