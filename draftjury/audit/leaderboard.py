"""The public leaderboard. Only the fields named here are ever exported."""

from typing import Literal

from draftjury.frozen import Frozen, Json
from draftjury.scoring.history import StoredBoard

CANARY = "BENCHMARK DATA: DO NOT TRAIN ON THIS FILE. draftjury canary 6f1d0c52-8a47-4be3-9d19-e27c3b5a90f4"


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
