"""Boards and their history, read in bulk for pages. A board never changes, so each part is read once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from statistics import stdev
from typing import Any

from draftjury.api.arena import arena_state
from draftjury.api.checks import check_board
from draftjury.api.records import Records, VersionSummary
from draftjury.arena.counting import NoVoteCountsError
from draftjury.arena.snapshots import ArenaState, Snapshot, Voters
from draftjury.arena.trace import ArenaTrace, arena_tasks, trace
from draftjury.audit.movement import Move, moves
from draftjury.audit.privacy import TaskNames, has_private_context, model_words, public_change, public_version
from draftjury.audit.trace import BoardGames
from draftjury.checks.report import CheckReport
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import Standing
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.scoring.board import Board, WriterCard
from draftjury.scoring.evidence import on_board, scorecards
from draftjury.scoring.history import StoredBoard, board_entries, board_row, read_board, with_model_words
from draftjury.scoring.inputs import Assignment, Entry, assign_all
from draftjury.scoring.scorecard import MetricScore, Passage, Scorecard, passage
from draftjury.store import queries
from draftjury.store.tables import BoardRow
from draftjury.store.texts import text_or_none
from draftjury.text.markup import blank_hidden
from draftjury.versions.config import PublishSettings

_STEPS_SHOWN = 3
_NO_REASON = "The reason is not published, since it may name a task."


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
            self._true = read_board(database, board_row(database, number=number))
            if with_private:
                self._true = replace(self._true, board=with_model_words(database, self._true))
            self._words = {} if with_private or not self._true.board.failed else model_words(database)
        self.settings = records.shown(with_private=with_private)
        self._names = names = TaskNames.of(self._true.inputs.tasks, self.settings)
        self.stored = replace(
            self._true, board=names.within(self._true.board), inputs=names.within(self._true.inputs)
        )
        self.board = self.stored.board
        self.version = (
            self.stored.version if with_private else public_version(self.stored.version, self.settings)
        )
        self.rows: dict[str, Standing] = {row.writer: row for row in self.board.rows}
        self.writers: dict[str, WriterCard] = {card.writer: card for card in self.board.writers}
        drafted = {task for card in self.board.writers for task in card.tasks}
        drafted |= {draft.task for draft in self.board.failed}
        self.tasks = {name: task for name, task in self.stored.inputs.tasks.items() if name in drafted}
        scored = {name for card in self.board.writers for name in card.metrics}
        self.metrics = [metric for metric in self.version.rubric.metrics if metric.name in scored]

    @cached_property
    def _assignments(self) -> dict[str, Assignment]:
        return assign_all(self.stored.version, self.tasks)

    @cached_property
    def entries(self) -> dict[DraftId, Entry]:
        with self.records.reading() as database:
            found = board_entries(database, self.stored.number)
        if self._words or self._names.public:
            found = [
                replace(
                    each,
                    id=each.id._replace(task=self._names[each.id.task]),
                    failure=each.failure and self._shown(each.failure),
                )
                for each in found
            ]
        return {each.id: each for each in found}

    def _shown(self, reason: str) -> str:
        return self._names.in_prose(_without_model_words(reason, self._words))

    @cached_property
    def unranked(self) -> dict[str, str]:
        return {each.writer: self._shown(each.reason) for each in self._true.board.unranked}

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

    def score_interval(self, writer: str) -> tuple[float, float] | None:
        """Of a ranked writer's Writing Score, if it wrote again. None with single drafts."""
        from scipy.special import stdtrit

        cells = [self.cells[writer, task] for task in self.writers[writer].tasks]
        counts = [sum(each.scored is not None for each in cell.entries) for cell in cells]
        if min(counts) < 2:
            return None
        parts = [(cell.sd or 0) ** 2 / count for cell, count in zip(cells, counts, strict=True)]
        # Welch and Satterthwaite's degrees of freedom.
        freedom = sum(parts) ** 2 / (
            sum(each**2 / (n - 1) for each, n in zip(parts, counts, strict=True)) or 1
        )
        half = (
            stdtrit(freedom or 1, (1 + self.version.rating.confidence) / 2) * sum(parts) ** 0.5 / len(cells)
        )
        return max(0.0, self.rows[writer].score - float(half)), min(
            100.0, self.rows[writer].score + float(half)
        )

    @cached_property
    def games(self) -> BoardGames:
        scores = {
            key: [entry.scored.score for entry in cell.entries if entry.scored]
            for key, cell in self.cells.items()
            if key[0] in self.rows and cell.mean is not None
        }
        return BoardGames(scores, self.version.rating)

    @property
    def checks(self) -> CheckReport:
        """Read afresh, since people's ratings keep arriving."""
        return self._names.within(check_board(self.records, board=self.stored.number))

    def task_texts(self, name: str) -> TaskTexts:
        task = self.tasks[name]
        private = (task.research, task.reference) if self.with_private else (None, None)
        with self.records.reading() as database:
            return TaskTexts(
                *(
                    text_or_none(database, text)
                    for text in (task.brief if self.settings.briefs else None, *private)
                )
            )

    def withholds_reasons(self, name: str) -> bool:
        return not self.with_private and has_private_context(self.version, self.tasks[name], self.settings)

    def stale(self) -> tuple[str, ...]:
        """Read afresh, unlike the rest. An older board needs no such notice."""
        is_newest = board_number(self.records) == self.stored.number
        return self.records.board().stale if is_newest else ()

    def scorecards(self, drafts: Sequence[DraftId]) -> Iterator[tuple[DraftId, Scorecard]]:
        """Of those that have a score, among up to a few hundred drafts."""
        scored = {draft: found for draft in drafts if (found := on_board(self.stored, self.entries[draft]))}
        work = [(self._assignments[draft.task], found) for draft, found in scored.items()]
        withheld = set(filter(self.withholds_reasons, {draft.task for draft in scored}))
        with self.records.reading() as database:
            cards = scorecards(database, self.stored.version_number, work, withheld)
        for draft, card in zip(scored, cards, strict=True):
            # Marking copied passages would spell out the reference.
            card = card.model_copy(update={"copied": ()}) if draft.task in withheld else card
            if not self.with_private:
                card = _with_text(card, blank_hidden(card.text) if self.settings.drafts else "")
            yield draft, card


def _with_text(card: Scorecard, text: str) -> Scorecard:
    """The card of a draft that is blanked in places, or wholly withheld, with its passages cut anew."""

    def cut(passages: Iterable[Passage]) -> tuple[Passage, ...]:
        return tuple(passage(text, each.start, each.end, each.match, each.note) for each in passages if text)

    def requoted(scored: MetricScore) -> MetricScore:
        judges = {
            name: each.model_copy(update={"quotes": cut(each.quotes)}) for name, each in scored.judges.items()
        }
        return scored.model_copy(update={"judges": judges})

    if text and text == card.text:
        return card
    metrics = {name: requoted(each) for name, each in card.metrics.items()}
    shown = {"slop": cut(card.slop), "copied": cut(card.copied), "format": card.format if text else ()}
    return card.model_copy(update={"text": text, "metrics": metrics, **shown})


def _without_model_words(reason: str, words: Mapping[str, str]) -> str:
    """A board of format 0001 recorded a writer's refusal in its own words, and it had seen the packet."""
    for said, own in words.items():
        reason = reason.replace(said, own)
    return reason


class ArenaReader:
    def __init__(self, records: Records, voters: Voters, *, with_private: bool) -> None:
        self._records, self.voters, self.with_private = records, voters, with_private
        self._settings = records.shown(with_private=with_private)
        self._state: ArenaState | None = None
        self.board: Snapshot | None = None
        self.notice: str | None = None
        """Why there is no board, or why it lacks the newest votes."""
        try:
            self._state = arena_state(records, voters)
        except DraftjuryError as error:
            is_safe = with_private or isinstance(error, NoVoteCountsError)
            self.notice = str(error) if is_safe else "They cannot be counted as the project now stands."
            with suppress(IncompleteError):
                self._state = arena_state(Records(records.location, records.is_bundle), voters)
        if self._state:
            with records.reading() as database:
                words = {} if with_private else model_words(database)
                tasks = {} if self._settings.task_names else arena_tasks(database, self._state)
            self._names, board = TaskNames.of(tasks, self._settings), self._state.board
            unranked = (
                each.model_copy(
                    update={
                        "reason": _without_model_words(each.reason, words)
                        if self._settings.task_names
                        else _NO_REASON
                    }
                )
                for each in board.unranked
            )
            self.board = self._names.within(board.model_copy(update={"unranked": tuple(unranked)}))

    def trace(self, writer: str, task: str | None = None) -> ArenaTrace:
        assert self._state is not None
        with self._records.reading() as database:
            found = trace(
                database, self._state, writer, task and self._names.true_name(task), None, raw=False
            )
        if not self._settings.drafts:
            unquoted = {"quote": True, "opponent_quote": True}
            games = {"__all__": {"verdicts": {"__all__": unquoted}}}
            hidden: dict[str, Any] = {"texts": True, "drafts": True, "games": games}
            found = ArenaTrace.model_validate(found.model_dump(exclude=hidden))
        return self._names.within(found)


@dataclass(frozen=True)
class Era:
    version: VersionSummary
    boards: tuple[Board, ...]
    moves: dict[str, tuple[Move, ...]]
    """By what they span: from the last board before this version to its own last, and from board to board."""


def read_history(records: Records, last_board: int, shown: PublishSettings) -> list[Era]:
    """Oldest first."""
    eras = []
    before: StoredBoard | None = None
    versions = records.versions()
    with records.reading() as database:
        entries = lru_cache(maxsize=4)(partial(board_entries, database))
        last_version = board_row(database, number=last_board).version
        for version in (each for each in versions if each.number <= last_version):
            numbers = [number for number in version.boards if number <= last_board]
            boards = [read_board(database, board_row(database, number=number)) for number in numbers]
            spans = [(before, boards[-1])] if before and boards else []
            moved = {
                f"From board {old.number} to board {new.number}": tuple(
                    moves(old, entries(old.number), new, entries(new.number))
                )
                for old, new in [*spans, *list(pairwise(boards))[: -_STEPS_SHOWN - 1 : -1]]
            }
            told = tuple(public_change(each, shown) for each in version.changes)
            eras.append(
                Era(version.model_copy(update={"changes": told}), tuple(each.board for each in boards), moved)
            )
            before = boards[-1] if boards else before
    return eras
