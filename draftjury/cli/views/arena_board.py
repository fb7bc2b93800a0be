"""An arena's board."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.wording import counted, number, percent

if TYPE_CHECKING:
    from draftjury.arena.ratings.board import ArenaBoard, ArenaRow, JudgeFigures, Ranking, Share

_NEIGHBOURS_SHOWN = 10


def show_arena_board(board: "ArenaBoard") -> None:
    _show_ranking(board, board.settings.top_k)
    print()
    say(f"{counted(board.votes, 'vote')} made {counted(board.games, 'game')}.")
    for note in board.notes:
        say(note)
    for category in board.categories:
        heading(f"Category: {category.category}")
        _show_ranking(category, board.settings.top_k)
    _show_neighbours(board)
    if board.all_judges:
        heading("Judges")
        _show_judges(board.judges if len(board.judges) == 1 else [*board.judges, board.all_judges])


def _show_ranking(ranking: "Ranking", top_k: int) -> None:
    for group, rows in groupby(ranking.rows, key=lambda row: row.group):
        if len(ranking.groups) > 1:
            heading(f"Group {group}")
        _show_rows(list(rows), top_k)
    if not ranking.rows:
        say("No vote counts towards a rating.")
    if ranking.unranked:
        heading("Unranked")
        table(["Writer", "Reason"], [(each.writer, each.reason) for each in ranking.unranked])


def _show_rows(rows: Sequence["ArenaRow"], top_k: int) -> None:
    _show_filled(
        {
            ">Rank": [str(row.rank) for row in rows],
            "Writer": [row.writer for row in rows],
            ">Rating": [number(row.rating, 0) for row in rows],
            ">Interval": [f"{row.rating_low:.0f} to {row.rating_high:.0f}" for row in rows],
            f">Top {top_k}": [percent(row.top_k_chance if top_k < len(rows) else None) for row in rows],
            ">Win rate": [percent(row.win_rate) for row in rows],
            ">W-L-T": [f"{row.wins}-{row.losses}-{row.ties}" for row in rows],
            ">Neither": [str(row.neither or "-") for row in rows],
            ">Pass rate": [_share(row.pass_rate) for row in rows],
            ">Wins if both pass": [_share(row.passing_win_rate) for row in rows],
        }
    )


def _show_neighbours(board: "ArenaBoard") -> None:
    neighbours = set(pairwise(row.writer for row in board.rows[: _NEIGHBOURS_SHOWN + 1]))
    records = [each for each in board.head_to_head if (each.a, each.b) in neighbours]
    if not records:
        return
    heading("Head to head with the next writer (--json has the other pairs)")
    table(
        [
            "Writer",
            "Against",
            ">W-L-T",
            f">{board.head_to_head_unit.title()}s led",
            ">p",
            ">Holm p",
            "Clear winner",
        ],
        [
            (
                *(each.a, each.b, f"{each.wins}-{each.losses}-{each.ties}", f"{each.leads}-{each.trails}"),
                *("<0.001" if p < 0.001 else f"{p:.3f}" for p in (each.p, each.p_holm)),
                {"a": each.a, "b": each.b}.get(each.verdict, "-"),
            )
            for each in records
        ],
    )


def _show_judges(judges: Sequence["JudgeFigures"]) -> None:
    _show_filled(
        {
            "Judge": [each.judge for each in judges],
            ">Votes": [f"{each.votes:,}" for each in judges],
            ">Same in both orders": [_share(each.consistency) for each in judges],
            ">Picks first": [
                ("biased: " * each.position_biased) + _share(each.first_shown) for each in judges
            ],
            ">Picks longer": [_share(each.longer) for each in judges],
            ">Picks own lab": [_share(each.own_lab) for each in judges],
            ">Others would": [percent(each.own_lab_expected) for each in judges],
            ">Tau without": [number(each.tau_without, 2) for each in judges],
        }
    )


def _share(share: "Share | None") -> str:
    return "-" if share is None else f"{share.share:.0%} of {share.of:,}"


def _show_filled(columns: Mapping[str, Sequence[str]]) -> None:
    shown = {name: cells for name, cells in columns.items() if set(cells) != {"-"} or name[0] != ">"}
    table(list(shown), zip(*shown.values(), strict=True))
