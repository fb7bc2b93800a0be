"""What leaves a project: a board's rows, its public leaderboard, and the texts that a bundle carries."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from draftjury.frozen import Frozen, Json
from draftjury.metrics.overlap import WITHHELD, prose_in, runs
from draftjury.scoring.combine import Lines, Marks, as_lines, blend, calibrated
from draftjury.scoring.evidence import load_marks, single_score
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.scoring.inputs import Entry, assign_all
from draftjury.store import queries
from draftjury.store.chain import scan
from draftjury.store.database import Database
from draftjury.store.tables import (
    AttemptRow,
    EntryRow,
    GeneratedRow,
    JudgmentRow,
    ScoreRow,
    VerdictRow,
    table_of,
)
from draftjury.store.texts import load_text, private_texts, texts_among

CANARY = "BENCHMARK DATA: DO NOT TRAIN ON THIS FILE. draftjury canary 6f1d0c52-8a47-4be3-9d19-e27c3b5a90f4"

_TEXTS_PER_QUERY = 200


def score_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    for entry in _rankable(database, stored):
        if entry.scored:
            yield {**entry.id._asdict(), "score": entry.scored.score}


def judgment_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    """Numbers only: a judge's explanation can quote the reference."""
    entries = _rankable(database, stored)
    lines = as_lines(shown.line for shown in stored.board.calibration)
    for draft, marks in load_marks(
        database, assign_all(stored.version, stored.inputs.tasks), entries
    ).items():
        for row in _marks_rows(marks, lines):
            yield draft._asdict() | row


def _rankable(database: Database, stored: StoredBoard) -> list[Entry]:
    """Nothing in a table would tell `rank` that a writer is retired, or was scored on its better drafts."""
    entries = board_entries(database, stored.number)
    return [entry for entry in entries if entry.id.writer not in stored.inputs.barred]


def _marks_rows(marks: Marks, lines: Lines) -> Iterator[Json]:
    """The mean of `score` over a metric's rows is the metric, before it is held to 0-100."""
    for metric in marks.metrics:
        name, code = metric.name, marks.code.get(metric.name)
        judged = calibrated(metric, marks, lines)
        rows: list[tuple[str, float | None, float | None, float | None]] = [
            (judge, blend(metric, value, marks), marks.raw[judge][name], value)
            for judge, value in judged.items()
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


def draft_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    return text_rows(database, board_entries(database, stored.number))


def text_rows(database: Database, entries: Iterable[Entry]) -> Iterator[Json]:
    for entry in entries:
        if entry.text:
            yield {**entry.id._asdict(), "text": load_text(database, entry.text)}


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
    metrics: dict[str, float]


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


def leaderboard(stored: StoredBoard) -> Leaderboard:
    board, version = stored.board, stored.version
    cards = {card.writer: card for card in board.writers}
    return Leaderboard(
        format=1,
        canary=CANARY,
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
                **row.model_dump(include=set(PublicRow.model_fields)), metrics=cards[row.writer].metrics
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


def leaderboard_schema() -> Json:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Leaderboard.model_json_schema()}


def public_texts(database: Database, in_arenas: set[str]) -> set[str]:
    """What a bundle carries by default: drafts, and the replies that `verify` reads."""
    private = private_texts(database)
    on_boards = filter(None, queries.column(database, EntryRow, "text"))
    drafts, private_jobs = (
        {*on_boards, *queries.column(database, GeneratedRow, "text"), *in_arenas},
        set[str](),
    )
    for number in queries.column(database, ScoreRow, "number"):
        _, assignment, draft = single_score(database, number)
        # Someone may have scored a reference, to see what the panel makes of it.
        if draft.text in private and draft.text not in drafts:
            private_jobs.update(assignment.reading_keys(draft.text).values())
        else:
            drafts.add(draft.text)
    return drafts | _without_echoing(database, _replies(database, private_jobs), private.values(), drafts)


def _replies(database: Database, private_jobs: set[str]) -> set[str]:
    """Those that a judgment or verdict was read from, unless private words were taken out of it."""
    accepted = [
        seq
        for record, answer in ((JudgmentRow, "answers"), (VerdictRow, "content"))
        for row in scan(database, table_of(record))
        if WITHHELD not in row[answer] and row["job"] not in private_jobs
        for seq in json.loads(row["attempts"])
    ]
    return {row.reply for row in queries.rows_among(database, AttemptRow, "seq", accepted) if row.reply}


def _without_echoing(
    database: Database, replies: set[str], private: Collection[str], drafts: set[str]
) -> set[str]:
    """A model's thinking may repeat what it read. Words that a draft has too are no secret."""
    secret = {hash(run) for text in private for run in runs(text)}
    echoes = {
        name: found
        for name, reply in (_bodies(database, replies) if secret else ())
        if (found := secret.intersection(map(hash, runs(prose_in(reply)))))
    }
    unexplained = set[int]().union(*echoes.values())
    for _, draft in _bodies(database, drafts):
        if not unexplained:
            break
        unexplained.difference_update(map(hash, runs(draft)))
    return replies - {name for name, found in echoes.items() if found & unexplained}


def _bodies(database: Database, names: Collection[str]) -> Iterator[tuple[str, str]]:
    ordered = sorted(names)
    for start in range(0, len(ordered), _TEXTS_PER_QUERY):
        yield from texts_among(database, ordered[start : start + _TEXTS_PER_QUERY]).items()
