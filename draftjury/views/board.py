"""A scored board."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from draftjury.views.blocks import (
    BLANK,
    NOTHING,
    Cell,
    Table,
    View,
    Whisker,
    paragraph,
    paragraphs,
    span,
    table,
    titled,
    writer_cell,
)
from draftjury.wording import counted, number, percent, signed

if TYPE_CHECKING:
    from draftjury.calibration.line import ShownLine
    from draftjury.elo.standings import Standing
    from draftjury.scoring.board import Board, FailedDraft

_FAILURES_SHOWN = 10


def board_view(board: "Board") -> View:
    if published := board.published:
        yield paragraph((board_title(board), "bold"), f" ({published.rubric})")
        yield from stale_view(board.stale)
    yield ranking_table(board.rows, board.top_k)
    yield BLANK
    yield from paragraphs([*board_key(board), *board.notes])
    yield from titled(
        unranked_table({each.writer: each.reason for each in board.unranked}),
        failed_table(board.failed, "without a score"),
        calibration_table(board.calibration),
    )
    if published:
        yield BLANK
        yield paragraph(("Root hash ", "dim"), published.root_hash)


def board_title(board: "Board") -> str:
    if (published := board.published) is None:
        return "Board"
    return f"Board {published.number}, version {board.version}, published {published.created[:10]}"


def stale_view(stale: Sequence[str], command: str = "run") -> View:
    if stale:
        yield paragraph(
            (f"Out of date. {' '.join(stale)} `draftjury {command}` publishes a new one.", "yellow")
        )


def ranking_table(rows: Sequence["Standing"], top_k: int | None = None) -> Table:
    has_wider = any((row.task_low, row.task_high) != (row.elo_low, row.elo_high) for row in rows)
    has_top = top_k is not None and top_k < len(rows)

    def elo(row: "Standing") -> Cell:
        wider = (row.task_low, row.task_high) if has_wider else (None, None)
        interval = "" if row.elo_low is None else span(row.elo_low, row.elo_high)
        whisker = Whisker(row.elo, row.elo_low, row.elo_high, *wider)
        return Cell(number(row.elo, 0), interval, row.elo, whisker=whisker)

    return table(
        "Ranking",
        rows,
        {
            ">Rank": lambda row: Cell(f"{'~' * (row.separated is False)}{row.rank}", value=row.rank),
            "Writer|Model": lambda row: Cell(row.writer, _model(row), writer=row.writer),
            ">Elo|Interval": elo,
            ">Writing Score": lambda row: Cell(
                f"{f'*({row.score_rank}) ' * row.ranks_disagree}{row.score:.1f}", value=row.score
            ),
            ">>Elo over tasks": lambda row: span(row.task_low, row.task_high) if has_wider else NOTHING,
            ">>Could rank": lambda row: span(row.rank_low, row.rank_high),
            f">>Top {top_k} chance": lambda row: percent(row.top_k_chance if has_top else None),
            ">>Draws": lambda row: percent(row.draw_rate),
            ">>Meets format": lambda row: percent(getattr(row, "format_pass_rate", None)),
            ">Copied": lambda row: percent(getattr(row, "copied_share", None)),
        },
    )


def board_key(board: "Board") -> Iterator[str]:
    if any(row.separated is False for row in board.rows):
        yield "~ not separated from the next writer: the order of the two is unresolved."
    if any(row.ranks_disagree for row in board.rows):
        yield "* the Writing Score gives this writer another rank, shown in brackets."
    if any(row.format_pass_rate is not None for row in board.rows):
        yield "Meets format is the share of drafts that meet every format rule. It moves no score."
    if any(row.copied_share for row in board.rows):
        yield "Copied is the share of a writer's spoken words that also stand in the reference."
    if board.draw_rate is not None:
        yield f"{board.draw_rate:.0%} of games are draws."
    if board.seed_error and board.seed_error >= 0.5:
        yield f"Another shuffle of the games would move a rating by about {board.seed_error:.1f}."


def _model(row: object) -> str:
    """Only where the writer's name does not say it already."""
    model = getattr(row, "model", None) or ""
    return "" if model == getattr(row, "writer", None) else model


def unranked_table(reasons: Mapping[str, str]) -> Table:
    return table("Unranked", reasons, {"Writer": writer_cell, "Reason": reasons.__getitem__})


def failed_table(drafts: Sequence["FailedDraft"], fate: str) -> Table:
    return table(
        f"{counted(len(drafts), 'draft')} {fate}",
        drafts,
        {"Draft": lambda each: f"{each.task}/{each.writer}/{each.draft}", "Reason": lambda each: each.reason},
        _FAILURES_SHOWN,
    )


def calibration_table(lines: Sequence["ShownLine"]) -> Table:
    return table(
        "Calibration, and its drift on this board's drafts",
        lines,
        {
            "Judge": lambda each: each.line.judge,
            "Metric": lambda each: each.line.metric,
            ">Slope": lambda each: number(each.line.slope, 4),
            ">Intercept": lambda each: signed(each.line.intercept, 2),
            ">Fitted on": lambda each: counted(each.line.drafts, "draft"),
            ">Drift of the mean": lambda each: signed(each.drift.mean_gap if each.drift else None),
            ">Ratio of spreads": lambda each: number(each.drift.spread_ratio if each.drift else None, 2),
        },
    )


def efforts(board: "Board") -> dict[str, str]:
    """By ranked writer, its model, for the models that were tried at more than one setting."""
    models = {row.writer: row.model.partition(", ")[0] for row in board.rows if row.model}
    tried = Counter(
        model for model, _ in {(models[row.writer], row.model) for row in board.rows if row.model}
    )
    return {writer: model for writer, model in models.items() if tried[model] > 1}
