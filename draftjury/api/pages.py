"""One board, read in bulk for its pages. A board never changes, so each part is read once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import stdev

from draftjury.api.records import Records
from draftjury.audit.checks.report import Checks
from draftjury.audit.games import Games
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import Standing
from draftjury.scoring.assignment import Assignment, assign_all
from draftjury.scoring.board import Unranked, WriterCard
from draftjury.scoring.entries import Entry
from draftjury.scoring.evidence import on_board, scorecard
from draftjury.scoring.history import StoredBoard, board_entries, board_row, read_board
from draftjury.scoring.scorecard import JudgeScore, MetricScore, Scorecard
from draftjury.store import queries
from draftjury.store.tables import BoardRow
from draftjury.store.texts import text_or_none

_CARDS_AT_A_TIME = 50
_NOT_WRITTEN = "The model did not write it."


@dataclass(frozen=True)
class Cell:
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
    def cells(self) -> dict[tuple[str, str], Cell]:
        """By writer and task."""
        grouped = defaultdict(list)
        for entry in self.entries.values():
            grouped[entry.id.writer, entry.id.task].append(entry)

        def cell(writer: str, task: str, entries: Sequence[Entry]) -> Cell:
            scores = [entry.scored.score for entry in entries if entry.scored]
            return Cell(self.writers[writer].tasks.get(task), stdev(scores) if scores[1:] else None, entries)

        return {key: cell(*key, entries) for key, entries in grouped.items()}

    @cached_property
    def games(self) -> Games:
        scores = {
            key: [entry.scored.score for entry in cell.entries if entry.scored]
            for key, cell in self.cells.items()
            if key[0] in self.rows and cell.mean is not None
        }
        return Games(scores, self.version.rating)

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
