"""An arena's board, a trace through it, its reviewers and its proposed briefs."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING

from draftjury.views.blocks import (
    BLANK,
    NOTHING,
    Cell,
    Heading,
    Table,
    View,
    Whisker,
    paragraph,
    paragraphs,
    span,
    table,
    titled,
)
from draftjury.views.board import failed_table, stale_view, unranked_table
from draftjury.views.trace import exchange_view
from draftjury.wording import counted, dollars, number, percent

if TYPE_CHECKING:
    from draftjury.api.briefs import ProposedBriefs
    from draftjury.arena.board import ArenaBoard, ArenaRow, Ranking, Share
    from draftjury.arena.reviewers import Invitation, Reviewer
    from draftjury.arena.snapshots import Exclusion, JudgeSpend, Snapshot
    from draftjury.arena.trace import ArenaTrace, DraftChecks, TracedGame
    from draftjury.scoring.board import Spend

RECORD = "Won–lost–tied"
UNPUBLISHED = "This count is not published yet. `draftjury arena publish` gives it a number and a root hash."
_NEIGHBOURS_SHOWN = 10

_NOT_COUNTED: dict["Exclusion", str] = {
    "not invited": "the invitation is not known",
    "quarantined": "the person who invited you has set your votes aside",
    "incomplete": "a bracket counts only once it is finished",
    "too fast": "it was too fast. Read both drafts before you choose",
    "retired": "one of the writers has been retired",
    "writer unranked": "one of the writers is not ranked",
    "task changed": "the brief or its material has changed since",
    "draft changed": "one of the drafts has changed since",
    "pair cap": "you are over the cap on votes for the same two drafts",
    "weekly cap": "you are over the cap on votes in one week, which starts again on Monday",
    "person cap": "you are over the cap on one person's votes, so more will not count either",
}

VOTERS = {"models": "model judges", "people": "people"}


def arena_board_view(board: "ArenaBoard", models: Mapping[str, str] | None = None) -> View:
    yield from _ranking_view(board, board.settings.top_k, models)
    yield BLANK
    gated = f", of which gates decided {count:,}" if (count := gated_games(board)) else ""
    made = f"{counted(board.votes, 'vote')} made {counted(board.games, 'game')}{gated}."
    yield from paragraphs([made, *board.notes])
    for category in board.categories:
        yield Heading(f"Category: {category.category}")
        yield from _ranking_view(category, board.settings.top_k)
    yield from titled(_neighbours(board), habits_table(board))


def gated_games(board: "ArenaBoard") -> int:
    """Those in which a draft had failed a gate or a format rule, so that no judge was asked."""
    checked = [row for row in board.rows if row.pass_rate]
    passing = sum(row.passing_win_rate.of for row in board.rows if row.passing_win_rate)
    return (sum(row.games for row in board.rows) - passing) // 2 if checked else 0


def _ranking_view(ranking: "Ranking", top_k: int, models: Mapping[str, str] | None = None) -> View:
    tables = ranking_tables(ranking, top_k, models)
    yield from titled(*tables) if len(tables) > 1 else tables
    if not tables:
        yield paragraph("No vote counts towards a rating.")
    yield from titled(arena_unranked_table(ranking))


def ranking_tables(ranking: "Ranking", top_k: int, models: Mapping[str, str] | None = None) -> list[Table]:
    """One for each group of writers who met."""
    return [
        _group_table(group, list(rows), top_k, models or {})
        for group, rows in groupby(ranking.rows, lambda row: row.group)
    ]


def _group_table(group: int, rows: Sequence["ArenaRow"], top_k: int, models: Mapping[str, str]) -> Table:
    has_top = top_k < sum(not row.provisional for row in rows)

    def writer(row: "ArenaRow") -> Cell:
        details = filter(None, [models.get(row.writer), "(provisional)" * row.provisional])
        return Cell(row.writer, " ".join(details), writer=row.writer)

    def rating(row: "ArenaRow") -> Cell:
        whisker = Whisker(row.rating, row.rating_low, row.rating_high)
        return Cell(number(row.rating, 0), span(row.rating_low, row.rating_high), row.rating, whisker=whisker)

    return table(
        f"Group {group}",
        rows,
        {
            ">Rank": lambda row: Cell(NOTHING if row.provisional else str(row.rank), value=row.rank),
            "Writer|Model" if models else "Writer": writer,
            ">Rating|Interval": rating,
            ">Win rate": lambda row: percent(row.win_rate),
            f">>{RECORD}": lambda row: record(row.wins, row.losses, row.ties),
            ">>Neither": lambda row: str(row.neither or NOTHING),
            f">>Top {top_k} chance": lambda row: percent(row.top_k_chance if has_top else None),
            ">>Pass rate": lambda row: _share(row.pass_rate),
            ">>Wins if both pass": lambda row: _share(row.passing_win_rate),
        },
    )


def arena_unranked_table(ranking: "Ranking") -> Table:
    return unranked_table({each.writer: each.reason for each in ranking.unranked})


def record(wins: int, losses: int, ties: int) -> str:
    return f"{wins:,}–{losses:,}–{ties:,}"


def games_record(games: Iterable["TracedGame"]) -> str:
    found = Counter(game.outcome for game in games if game.excluded is None)
    neither = f", {found['neither']:,} neither" * bool(found["neither"])
    return record(found["win"], found["loss"], found["tie"]) + neither


def _neighbours(board: "ArenaBoard") -> Table:
    neighbours = set(pairwise(row.writer for row in board.rows[: _NEIGHBOURS_SHOWN + 1]))
    return table(
        "Head to head with the next writer (--json has the other pairs)",
        [each for each in board.head_to_head if (each.a, each.b) in neighbours],
        {
            "Writer": lambda each: each.a,
            "Against": lambda each: each.b,
            f">{RECORD}": lambda each: record(each.wins, each.losses, each.ties),
            f">{board.head_to_head_unit.title()}s led": lambda each: f"{each.leads}–{each.trails}",
            ">p": lambda each: _p_value(each.p),
            ">Holm p": lambda each: _p_value(each.p_holm),
            "Clear winner": lambda each: {"a": each.a, "b": each.b}.get(each.verdict, NOTHING),
        },
    )


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def habits_table(board: "ArenaBoard") -> Table:
    together = [board.all_judges] if board.all_judges and len(board.judges) != 1 else []
    return table(
        "Judges",
        [*board.judges, *together],
        {
            "Judge": lambda each: each.judge,
            ">Votes": lambda each: f"{each.votes:,}",
            ">Same in both orders": lambda each: _share(each.consistency),
            ">Picks first": lambda each: Cell(
                "biased: " * each.position_biased + _share(each.first_shown),
                tone="worse" if each.position_biased else "",
            ),
            ">Picks longer": lambda each: _share(each.longer),
            ">Picks own lab": lambda each: _share(each.own_lab),
            ">Others would": lambda each: percent(each.own_lab_expected),
            ">Tau without": lambda each: number(each.tau_without, 2),
        },
    )


def _share(share: "Share | None") -> str:
    return "-" if share is None else f"{share.share:.0%} of {share.of:,}"


def snapshot_view(board: "Snapshot") -> View:
    yield paragraph((arena_title(board), "bold"), f", from the votes of {VOTERS[board.voters]}")
    yield from stale_view(board.stale, "arena run")
    yield from arena_board_view(board, board.models)
    if board.both_need_work:
        yield paragraph(f"Votes that say both drafts need work: {board.both_need_work:,}.")
    yield from titled(*snapshot_tables(board))
    yield BLANK
    yield (
        paragraph(("Root hash ", "dim"), board.published.root_hash)
        if board.published
        else paragraph(UNPUBLISHED)
    )


def arena_title(board: "Snapshot") -> str:
    if board.published is None:
        return "The arena as it stands"
    number, day = board.published.number, board.published.created[:10]
    return f"Arena board {number}, version {board.version}, published {day}"


def snapshot_tables(board: "Snapshot") -> list[Table]:
    reasons = dict(Counter(each.reason for each in board.excluded).most_common())
    spent: list[tuple[str, str, JudgeSpend | Spend]] = [
        *((f"judge {each.judge}", counted(each.calls, "call"), each) for each in board.judging),
        *((f"writer {name}", counted(each.drafts, "draft"), each) for name, each in board.writing.items()),
    ]
    return [
        failed_table(board.failed, "left out of the pairs"),
        table(
            "Votes that are kept but do not count",
            reasons,
            {"Reason": str, ">Votes": lambda why: f"{reasons[why]:,}"},
        ),
        table(
            "Cost and time",
            spent,
            {
                "Who": lambda each: each[0],
                ">Work": lambda each: each[1],
                ">Cost": lambda each: dollars(each[2].cost),
                ">Seconds": lambda each: number(each[2].seconds),
            },
        ),
    ]


def invitation_view(invitation: "Invitation") -> View:
    yield paragraph(
        f"The token of {invitation.reviewer.name}, which is shown only this once: {invitation.token}"
    )
    yield paragraph(
        f"Start `draftjury serve`, and send them its address followed by /vote/{invitation.token}"
    )


def reviewer_view(reviewer: "Reviewer") -> View:
    yield from reviewers_view([reviewer])


def reviewers_view(reviewers: Sequence["Reviewer"]) -> View:
    if not reviewers:
        yield paragraph("Nobody has been invited. Start with `draftjury arena invite NAME`.")
        return
    yield table(
        "Reviewers",
        reviewers,
        {
            ">Reviewer": lambda each: str(each.number),
            "Name": lambda each: each.name,
            "Token": lambda each: "revoked" if each.revoked else "valid",
            ">Votes": lambda each: f"{each.votes:,}",
            "Counted": votes_counted,
            ">Ratings": lambda each: f"{each.ratings:,}" if each.ratings else NOTHING,
            "Quarantined": lambda each: each.reason or NOTHING,
        },
    )


def votes_counted(reviewer: "Reviewer") -> str:
    """Such as "2 of 9 (too fast: 7)"."""
    if reviewer.not_counted is None or not reviewer.votes:
        return NOTHING
    reasons = ", ".join(f"{why}: {count:,}" for why, count in reviewer.not_counted.items())
    count = reviewer.votes - sum(reviewer.not_counted.values())
    return f"{count:,} of {reviewer.votes:,}" + f" ({reasons})" * bool(reasons)


def not_counted_lines(reasons: Mapping["Exclusion", int]) -> list[str]:
    """For the reviewer to read."""
    return [
        f"{counted(count, 'vote')} {'does' if count == 1 else 'do'} not count: {_NOT_COUNTED[why]}."
        for why, count in reasons.items()
    ]


def proposals_view(proposed: "ProposedBriefs") -> View:
    for each in proposed.briefs:
        yield paragraph((each.name, "bold"), f" ({each.video_seconds} seconds)" if each.video_seconds else "")
        yield paragraph(each.brief, indent=2)
        yield BLANK
    yield paragraph(f"Cost: {dollars(proposed.report.cost)}. Edit or delete them in {proposed.folder}.")
    yield paragraph(
        f"None counts until you approve it, as in: draftjury approve {shlex.quote(proposed.briefs[0].name)}"
    )


def arena_trace_view(trace: "ArenaTrace") -> View:
    place = (
        f"on arena board {trace.board}, version {trace.version}"
        if trace.board
        else "in the arena as it stands"
    )
    title = f"{trace.writer} {place}"
    yield paragraph((title, "bold"), f", from the votes of {VOTERS[trace.voters]}")
    if row := trace.row:
        rank = "Provisional" if row.provisional else f"Rank {row.rank}"
        yield paragraph(f"{rank}, rating {row.rating:.0f} ({row.rating_low:.0f} to {row.rating_high:.0f}).")
        yield paragraph(
            f"Games: {row.wins} won, {row.losses} lost, {row.ties} tied, {row.neither} won by neither."
        )
    else:
        yield paragraph(f"Unranked. {trace.unranked}")
    yield from _failures_view(trace.drafts)
    if trace.task is None:
        yield from _records_view(trace.games)
    elif trace.opponent is None:
        yield from _games_view(trace.games)
    else:
        for game in trace.games:
            yield from _game_view(trace.writer, game)
    for exchange in trace.exchanges:
        yield from exchange_view(exchange)
    if trace.games and trace.opponent is None:
        yield BLANK
        yield paragraph(
            (
                f"Add {'a task' if trace.task is None else 'an opponent'} to the command to go further down.",
                "dim",
            )
        )


def _failures_view(drafts: Sequence["DraftChecks"]) -> View:
    for draft in drafts:
        if draft.passed is False:
            yield Heading(f"Draft {draft.draft} of {draft.task} fails, and loses to any draft that passes")
            for finding in _findings(draft):
                yield paragraph(finding, indent=2)


def _findings(draft: "DraftChecks") -> Iterator[str]:
    yield from (result.finding for result in draft.format if not result.passed)
    for gate in draft.gates:
        if gate.quote:
            yield f"{gate.gate}, says {draft.gate_judge}: “{gate.quote.text}” {gate.explanation}"


def _records_view(games: Sequence["TracedGame"]) -> View:
    met = defaultdict(list)
    for game in games:
        met[game.task, game.opponent].append(game)
    yield from titled(
        table(
            "Games",
            sorted(met),
            {
                "Task": itemgetter(0),
                "Against": itemgetter(1),
                f">{RECORD}": lambda key: games_record(met[key]),
            },
        )
    )


def _games_view(games: Sequence["TracedGame"]) -> View:
    yield from titled(
        table(
            f"Games on {games[0].task}",
            games,
            {
                "Draft": lambda game: game.draft,
                "Against": lambda game: f"{game.opponent} {game.opponent_draft}",
                "Judge": lambda game: game.judge,
                "Result": lambda game: game.outcome,
                "Why": _why,
            },
        )
    )


def _why(game: "TracedGame") -> str:
    if game.excluded:
        return f"does not count: {game.excluded}"
    if game.inconsistent:
        return "the verdict changed with the order"
    reasons = dict.fromkeys(reason for verdict in game.verdicts for reason in verdict.reasons)
    return ", ".join(reasons) if game.decided_by == "judge" else game.decided_by


def _game_view(writer: str, game: "TracedGame") -> View:
    result = f"{game.outcome} ({why})" if (why := _why(game)) else game.outcome
    yield Heading(
        f"Draft {game.draft} against {game.opponent} {game.opponent_draft}, by {game.judge}: {result}"
    )
    for verdict in game.verdicts:
        if verdict.quote and verdict.opponent_quote:
            place = "first" if verdict.shown_first else "second"
            reasons = " and ".join(verdict.reasons)
            yield paragraph(
                f"Shown {place}: {verdict.outcome}, on {reasons}. {verdict.explanation}",
                indent=2,
            )
            yield paragraph(f"{writer}: “{verdict.quote.text}”", indent=4)
            yield paragraph(f"{game.opponent}: “{verdict.opponent_quote.text}”", indent=4)
