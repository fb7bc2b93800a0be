"""What leaves a project as a table, or as its public leaderboard. Only the fields named here are exported."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from draftjury.audit.privacy import TaskNames, canary
from draftjury.checks.report import BoardVerdict, Checks
from draftjury.datasets.model import DraftId
from draftjury.errors import InputError
from draftjury.frozen import Frozen, Json
from draftjury.scoring.board import Spend
from draftjury.scoring.combine import MOST_COPIED, Lines, Marks, as_lines, blend, calibrated
from draftjury.scoring.evidence import load_marks
from draftjury.scoring.history import StoredBoard, board_entries, board_row, spend_by
from draftjury.scoring.inputs import Entry, Inputs, StoredTask, assign_all, load_answers
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import JudgmentRow
from draftjury.store.texts import texts_among
from draftjury.versions.config import PublishSettings
from draftjury.versions.version import Version

if TYPE_CHECKING:
    from draftjury.editing.pieces import PieceScores

_DRAFTS_PER_STEP = 500


@dataclass(frozen=True)
class Exportable:
    """A board's drafts, or the revisions of pieces."""

    version: Version
    inputs: Inputs
    entries: Sequence[Entry]
    lines: Lines
    has_copies: bool
    judges: Mapping[DraftId, Collection[str]] = field(default_factory=dict)
    """For drafts that the whole panel may not have scored."""

    @classmethod
    def of_board(cls, database: Database, stored: StoredBoard) -> "Exportable":
        entries, lines = (
            board_entries(database, stored.number),
            [each.line for each in stored.board.calibration],
        )
        has_copies = any(row.copied_share for row in stored.board.rows)
        return cls(stored.version, stored.inputs, entries, as_lines(lines), has_copies)

    @classmethod
    def of_pieces(cls, pieces: "PieceScores") -> "Exportable":
        has_copies = any(each.copied for each in pieces.marks.values())
        judges = {draft: list(marks.raw) for draft, marks in pieces.marks.items()}
        return cls(pieces.version, pieces.inputs, pieces.entries, pieces.lines, has_copies, judges)

    @property
    def rankable(self) -> list[Entry]:
        """A table cannot tell `rank` that a writer is retired, or was scored on its better drafts."""
        return [each for each in self.entries if each.scored and each.id.writer not in self.inputs.barred]

    def marks(self, database: Database, entries: Sequence[Entry]) -> dict[DraftId, Marks]:
        found = load_marks(database, assign_all(self.version, self.inputs.tasks), entries)
        return {draft: each.only(self.judges.get(draft, each.raw)) for draft, each in found.items()}


def score_rows(database: Database, source: Exportable) -> Iterator[Json]:
    """Columns for model writers and for copying are there only on a board that has any."""
    entries, models = source.rankable, source.inputs.models
    spend = spend_by(database, {each.generated_by: each.id for each in entries if each.generated_by})
    marks = source.marks(database, entries) if source.has_copies else {}
    for entry in entries:
        row: Json = {**entry.id._asdict(), "score": entry.scored and entry.scored.score}
        if models or spend:
            spent = spend.get(entry.id)
            row |= {
                "model": models.get(entry.id.writer),
                "cost": spent and spent.cost,
                "seconds": spent and spent.seconds,
            }
        yield row | {"copied_share": marks[entry.id].copied} if marks else row


def judgment_rows(database: Database, source: Exportable) -> Iterator[Json]:
    """Numbers only. A judgment's cost and time are shared among its metrics, so that the columns add up."""
    lines, models = source.lines, source.inputs.models
    for entries in _in_steps(source.rankable):
        marks = source.marks(database, entries)
        jobs = {each.id: marks[each.id].assignment.paid_keys(str(each.text)) for each in entries}
        spend = spend_by(database, {key: key for by_judge in jobs.values() for key in by_judge.values()})
        for draft, known in marks.items():
            named = draft._asdict() | ({"model": models.get(draft.writer)} if models else {})
            asked = len(known.assignment.questions)
            for row in _marks_rows(known, lines):
                spent = spend.get(jobs[draft].get(row["judge"], ""))
                cost, seconds = (spent.cost, spent.seconds) if spent else (None, None)
                yield {
                    **draft._asdict(),
                    **row,
                    **named,
                    "cost": cost and cost / asked,
                    "seconds": seconds and seconds / asked,
                }


def evidence_rows(
    database: Database, source: Exportable, explains: Callable[[StoredTask], bool]
) -> Iterator[Json]:
    """One for each quote."""
    from draftjury.text.markup import blank_hidden

    assignments = assign_all(source.version, source.inputs.tasks)
    for entries in _in_steps([each for each in source.entries if each.scored]):
        readings = [
            assignments[each.id.task].reading_keys(str(each.text), source.judges.get(each.id))
            for each in entries
        ]
        wanted = [key for by_judge in readings for key in by_judge.values()]
        answers = {row.job: row.answers for row in queries.rows_among(database, JudgmentRow, "job", wanted)}
        texts = texts_among(database, [str(each.text) for each in entries])
        for entry, by_judge in zip(entries, readings, strict=True):
            text, is_explained = (
                blank_hidden(texts.get(str(entry.text), "")),
                explains(source.inputs.tasks[entry.id.task]),
            )
            for judge, key in by_judge.items():
                for metric, answer in load_answers(answers[key]).items():
                    for quote in answer.quotes:
                        yield {
                            **entry.id._asdict(),
                            "judge": judge,
                            "metric": metric,
                            "raw": answer.raw,
                            "quote": text[quote.start : quote.end],
                            "start": quote.start,
                            "end": quote.end,
                            "match": quote.match,
                            "note": quote.note if is_explained else None,
                            "explanation": answer.explanation if is_explained else None,
                        }


def as_published(rows: Iterable[Json], inputs: Inputs, shown: PublishSettings) -> Iterator[Json]:
    names = TaskNames.of(inputs.tasks, shown)
    for row in rows:
        if not shown.drafts and "text" in row:
            raise InputError("[publish] keeps the drafts private. To export them, add --with-private.")
        unquoted = {"quote": None} if not shown.drafts and "quote" in row else {}
        yield row | {"task": names[row["task"]], **unquoted}


def _in_steps(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    return (entries[start : start + _DRAFTS_PER_STEP] for start in range(0, len(entries), _DRAFTS_PER_STEP))


def _marks_rows(marks: Marks, lines: Lines) -> Iterator[Json]:
    """The mean of `score` over a metric's rows is the metric, before it is held to 0-100."""
    judged = calibrated(marks, lines).judged
    for metric in marks.metrics:
        name, code = metric.name, marks.code.get(metric.name)
        rows: list[tuple[str, float | None, float | None, float | None]] = [
            (judge, blend(metric, value, marks), marks.raw[judge][name], value)
            for judge, value in judged[name].items()
        ]
        for judge, score, raw, aligned in rows or [("code", code, code, None)]:
            yield {
                "judge": judge,
                "metric": name,
                "score": score,
                "weight": metric.weight,
                "raw": raw,
                "calibrated": aligned,
                "code": code,
                "words": marks.words,
            }


def draft_rows(database: Database, source: Exportable, *, with_private: bool) -> Iterator[Json]:
    """A draft that is mostly the reference is as private as the reference."""
    from draftjury.metrics.overlap import WITHHELD
    from draftjury.text.markup import without_hidden

    mark = canary(database)
    for step in _in_steps(source.entries):
        texts = texts_among(database, [each.text for each in step if each.text])
        marks = {} if with_private else source.marks(database, [replace(each, failure=None) for each in step])
        for entry in (each for each in step if each.text in texts):
            is_copy = entry.id in marks and marks[entry.id].copied > MOST_COPIED
            text = WITHHELD if is_copy else without_hidden(texts[str(entry.text)])
            yield {**entry.id._asdict(), "text": text, "canary": mark}


class PublicJudge(Frozen):
    name: str
    kind: Literal["evidence", "typed"]
    provider: str
    model: str | None


class PublicRow(Frozen):
    """A bound is null where the data support no interval."""

    writer: str
    rank: int
    score: float
    elo: float
    elo_low: float | None
    elo_high: float | None
    task_low: float | None
    task_high: float | None
    rank_low: int | None
    rank_high: int | None
    draw_rate: float | None
    format_pass_rate: float | None
    copied_share: float | None
    model: str | None
    metrics: dict[str, float]
    cost: float | None
    """US dollars to write one draft."""
    seconds: float | None


class PublicCheck(Frozen):
    title: str
    status: str
    sentence: str


class PublicVerdict(Frozen):
    status: str
    sentence: str
    tiers: tuple[tuple[str, ...], ...]


class PublicUnranked(Frozen):
    writer: str
    reason: Literal["retired", "incomplete"]


class Leaderboard(Frozen):
    """A published draftjury board."""

    format: Literal[1]
    canary: str
    version: int
    board: int
    created: str
    version_hash: str
    data_hash: str
    result_hash: str
    root_hash: str
    rubric: str
    weights: dict[str, float]
    judges: tuple[PublicJudge, ...]
    tasks: int
    confidence: float
    interval_resamples: Literal["drafts", "tasks"] | None
    rows: tuple[PublicRow, ...]
    unranked: tuple[PublicUnranked, ...]
    verdict: PublicVerdict
    checks: tuple[PublicCheck, ...]
    stale: tuple[str, ...]
    """How the project had moved on from this board when it was exported."""


def leaderboard(database: Database, stored: StoredBoard, verdict: BoardVerdict) -> Leaderboard:
    checks = Checks.model_validate_json(str(board_row(database, number=stored.number).checks))
    board, version = stored.board, stored.version
    cards = {card.writer: card for card in board.writers}
    return Leaderboard(
        format=1,
        canary=canary(database),
        stale=board.stale,
        verdict=PublicVerdict(status=verdict.status, sentence=verdict.sentence, tiers=verdict.tiers),
        checks=tuple(
            PublicCheck(title=each.title, status=each.status, sentence=each.sentence) for each in checks.all
        ),
        version=stored.version_number,
        board=stored.number,
        **stored.published.model_dump(include=set(Leaderboard.model_fields)),
        weights={metric.name: metric.weight for metric in version.rubric.metrics},
        judges=tuple(
            PublicJudge(
                name=seat.name,
                kind=seat.kind,
                provider=seat.settings["provider"],
                model=seat.settings.get("model"),
            )
            for seat in version.panel
        ),
        tasks=len(cards[board.rows[0].writer].tasks),
        confidence=version.rating.confidence,
        interval_resamples=board.primary_interval,
        rows=tuple(
            PublicRow(
                **row.model_dump(include=set(PublicRow.model_fields)),
                metrics=cards[row.writer].metrics,
                **_per_draft(cards[row.writer].spend),
            )
            for row in board.rows
        ),
        # A recorded reason can hold a provider's or a maintainer's private words.
        unranked=tuple(
            PublicUnranked(
                writer=each.writer, reason="retired" if each.writer in stored.inputs.retired else "incomplete"
            )
            for each in board.unranked
        ),
    )


def _per_draft(spend: Spend | None) -> dict[str, float | None]:
    cost, seconds, drafts = (spend.cost, spend.seconds, spend.drafts) if spend else (None, None, 1)
    return {"cost": cost and cost / drafts, "seconds": seconds and seconds / drafts}


def leaderboard_schema() -> Json:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Leaderboard.model_json_schema()}
