"""A trace through an arena."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.cli.views.arena import VOTERS
from draftjury.cli.views.trace import show_exchange

if TYPE_CHECKING:
    from draftjury.audit.arena_trace import ArenaTrace, DraftChecks, TracedGame

_OUTCOMES = {"win": ">Won", "loss": ">Lost", "tie": ">Tied", "neither": ">Neither"}


def show_arena_trace(trace: "ArenaTrace") -> None:
    title = f"{trace.writer} on arena board {trace.board}, version {trace.version}"
    say((title, "bold"), f", from the votes of {VOTERS[trace.voters]}")
    if row := trace.row:
        say(f"Rank {row.rank}, rating {row.rating:.0f} ({row.rating_low:.0f} to {row.rating_high:.0f}).")
        say(f"Games: {row.wins} won, {row.losses} lost, {row.ties} tied, {row.neither} won by neither.")
    else:
        say(f"Unranked. {trace.unranked}")
    _show_failures(trace.drafts)
    if trace.task is None:
        _show_records(trace.games)
    elif trace.opponent is None:
        _show_games(trace.games)
    else:
        for game in trace.games:
            _show_game(trace.writer, game)
    for exchange in trace.exchanges:
        show_exchange(exchange)
    if trace.games and trace.opponent is None:
        print()
        say(
            (
                f"Add {'a task' if trace.task is None else 'an opponent'} to the command to go further down.",
                "dim",
            )
        )


def _show_failures(drafts: Sequence["DraftChecks"]) -> None:
    for draft in drafts:
        if draft.passed is False:
            heading(f"Draft {draft.draft} of {draft.task} fails, and loses to any draft that passes")
            for finding in _findings(draft):
                say(finding, indent=2)


def _findings(draft: "DraftChecks") -> Iterator[str]:
    yield from (result.finding for result in draft.format if not result.passed)
    for gate in draft.gates:
        if gate.quote:
            yield f"{gate.gate}, says {draft.gate_judge}: “{gate.quote.text}” {gate.explanation}"


def _show_records(games: Sequence["TracedGame"]) -> None:
    records: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for game in games:
        if game.excluded is None:
            records[game.task, game.opponent][game.outcome] += 1
    if records:
        heading("Games")
        table(
            ["Task", "Against", *_OUTCOMES.values()],
            [
                (*names, *(str(record[outcome]) for outcome in _OUTCOMES))
                for names, record in sorted(records.items())
            ],
        )


def _show_games(games: Sequence["TracedGame"]) -> None:
    heading(f"Games on {games[0].task}")
    table(
        ["Draft", "Against", "Judge", "Result", "Why"],
        [
            (game.draft, f"{game.opponent} {game.opponent_draft}", game.judge, game.outcome, _why(game))
            for game in games
        ],
    )


def _why(game: "TracedGame") -> str:
    if game.excluded:
        return f"does not count: {game.excluded}"
    if game.inconsistent:
        return "the verdict changed with the order"
    reasons = dict.fromkeys(reason for verdict in game.verdicts for reason in verdict.reasons)
    return ", ".join(reasons) if game.decided_by == "judge" else game.decided_by


def _show_game(writer: str, game: "TracedGame") -> None:
    result = f"{game.outcome} ({why})" if (why := _why(game)) else game.outcome
    heading(f"Draft {game.draft} against {game.opponent} {game.opponent_draft}, by {game.judge}: {result}")
    for verdict in game.verdicts:
        if verdict.quote and verdict.opponent_quote:
            place = "first" if verdict.shown_first else "second"
            reasons = " and ".join(verdict.reasons)
            say(
                f"Shown {place}: {verdict.outcome}, on {reasons}. {verdict.explanation}",
                indent=2,
            )
            say(f"{writer}: “{verdict.quote.text}”", indent=4)
            say(f"{game.opponent}: “{verdict.opponent_quote.text}”", indent=4)
