"""A board."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, span, table
from draftjury.wording import counted, number, percent

if TYPE_CHECKING:
    from draftjury.calibration.line import ShownLine
    from draftjury.elo.standings import Standing
    from draftjury.scoring.board import Board, FailedDraft

_FAILURES_SHOWN = 10


def show_board(board: "Board") -> None:
    if board.published:
        say(
            (f"Board {board.published.number}, version {board.version}", "bold"),
            f" ({board.published.rubric})",
        )
    show_rows(board.rows, board.top_k)
    print()
    for note in (*_key(board), *board.notes):
        say(note)
    if board.unranked:
        heading("Unranked")
        table(["Writer", "Reason"], [(each.writer, each.reason) for each in board.unranked])
    show_failed(board.failed, "without a score")
    if board.calibration:
        _show_calibration(board.calibration)
    if board.published:
        print()
        say(("Root hash ", "dim"), board.published.root_hash)


def show_failed(drafts: Sequence["FailedDraft"], fate: str) -> None:
    if drafts:
        heading(f"{counted(len(drafts), 'draft')} {fate}")
        table(
            ["Draft", "Reason"],
            [(f"{each.task}/{each.writer}/{each.draft}", each.reason) for each in drafts[:_FAILURES_SHOWN]],
        )
    if len(drafts) > _FAILURES_SHOWN:
        say("--json lists them all.")


def _key(board: "Board") -> Iterator[str]:
    if any(row.separated is False for row in board.rows):
        yield "~ not separated from the next writer: the order of the two is unresolved."
    if any(row.ranks_disagree for row in board.rows):
        yield "* the Writing Score gives this writer another rank, shown in brackets."
    if any(row.format_pass_rate is not None for row in board.rows):
        yield "Format is the share of drafts that meet every format rule. It moves no score."
    if board.draw_rate is not None:
        seed = f"Another seed moves a rating by about {board.seed_error:.1f}."
        yield f"{board.draw_rate:.0%} of games are draws. {seed}"


def show_rows(rows: Sequence["Standing"], top_k: int | None = None) -> None:
    columns = {
        ">Rank": [f"{'~' if row.separated is False else ''}{row.rank}" for row in rows],
        "Writer": [row.writer for row in rows],
        ">Elo": [number(row.elo, 0) for row in rows],
        ">Interval": [span(row.elo_low, row.elo_high) for row in rows],
        ">Over tasks": [span(row.task_low, row.task_high) for row in rows],
        ">Ranks": [span(row.rank_low, row.rank_high) for row in rows],
        f">Top {top_k}": [percent(row.top_k_chance if top_k else None) for row in rows],
        ">Score": [f"{f'*({row.score_rank}) ' if row.ranks_disagree else ''}{row.score:.1f}" for row in rows],
        ">Draws": [percent(row.draw_rate) for row in rows],
        ">Format": [percent(getattr(row, "format_pass_rate", None)) for row in rows],
    }
    if columns[">Over tasks"] == columns[">Interval"]:
        del columns[">Interval"]
    shown = {name: cells for name, cells in columns.items() if name == "Writer" or set(cells) != {"-"}}
    table(list(shown), zip(*shown.values(), strict=True))


def _show_calibration(lines: Sequence["ShownLine"]) -> None:
    heading("Calibration, and its drift on this board's drafts")
    table(
        ["Judge", "Metric", ">Slope", ">Intercept", ">Fitted on", ">Mean gap", ">Spread ratio"],
        [
            (
                *(each.line.judge, each.line.metric, number(each.line.slope, 3), number(each.line.intercept)),
                str(each.line.drafts),
                *(
                    (f"{each.drift.mean_gap:+z.1f}", number(each.drift.spread_ratio, 2))
                    if each.drift
                    else "--"
                ),
            )
            for each in lines
        ],
    )
