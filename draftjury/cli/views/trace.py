"""A trace, and the result of verifying."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import harmless, heading, say, table
from draftjury.cli.views.board import show_rows
from draftjury.cli.views.scorecard import show_scorecard
from draftjury.wording import counted, dollars, number

if TYPE_CHECKING:
    from draftjury.audit.games import Game
    from draftjury.audit.trace import Cell, Exchange, Trace
    from draftjury.audit.verify import Verification
    from draftjury.scoring.board import WriterCard


def show_trace(trace: "Trace") -> None:
    if trace.writer:
        say((f"{trace.writer.writer} on board {trace.board}, version {trace.version}", "bold"))
        if trace.row:
            show_rows([trace.row])
            say(f"Games: {trace.row.wins} won, {trace.row.draws} drawn, {trace.row.losses} lost.")
        else:
            say(f"Unranked. {trace.unranked}")
        if trace.task is None:
            _show_writer(trace.writer, trace.cells)
        elif trace.draft is None:
            _show_cell(trace.cells[0], trace.games)
        _show_failures(trace.cells)
        print()
    if trace.scorecard:
        show_scorecard(trace.scorecard, in_full=True)
    elif trace.draft is None:
        say((f"Add a {'task' if trace.task is None else 'draft'} to the command to go further down.", "dim"))
    for exchange in trace.exchanges:
        show_exchange(exchange)


def _show_writer(card: "WriterCard", cells: Sequence["Cell"]) -> None:
    heading(f"Writing Score {number(card.score, 2)}: the mean of each task's drafts, then of the tasks")
    table(
        ["Task", ">Mean", ">SD", "Drafts"],
        [
            (
                cell.task,
                number(cell.score, 2),
                number(cell.sd, 2),
                "  ".join(f"{each.draft}: {number(each.score, 2)}" for each in cell.drafts),
            )
            for cell in cells
        ],
    )
    heading("By metric")
    table(["Metric", ">Mean"], [(name, number(score)) for name, score in card.metrics.items()])
    if card.spend:
        print()
        say(
            f"Writing {counted(card.spend.drafts, 'draft')} took {card.spend.seconds:,.1f} s; "
            f"the cost was {dollars(card.spend.cost)}."
        )


def _show_cell(cell: "Cell", games: Sequence["Game"]) -> None:
    heading(f"{cell.task}: mean {number(cell.score, 2)}, SD {number(cell.sd, 2)}")
    metrics = dict.fromkeys(name for draft in cell.drafts for name in draft.metrics)
    rows = [(name, *(number(draft.metrics.get(name)) for draft in cell.drafts)) for name in metrics]
    total = ("Writing Score", *(number(draft.score, 2) for draft in cell.drafts))
    table(["Metric", *(f">Draft {draft.draft}" for draft in cell.drafts)], [*rows, total])
    if games:
        heading("Games on this task: a lead must pass both the floor and Welch's test, or it is a draw")
        table(
            ["Against", ">Mean", ">SD", ">Drafts", ">Lead", ">Needed", "Result"],
            [
                (
                    each.opponent,
                    number(each.score, 2),
                    number(each.sd, 2),
                    str(each.drafts),
                    f"{each.lead:+.2f}",
                    f"{each.needed:.2f}",
                    each.outcome,
                )
                for each in games
            ],
        )


def _show_failures(cells: Sequence["Cell"]) -> None:
    for cell in cells:
        for draft in cell.drafts:
            if draft.failure:
                say(f"Draft {draft.draft} of {cell.task} has no score. {draft.failure}")


def show_exchange(exchange: "Exchange") -> None:
    heading(f"Attempt by {exchange.by}, {exchange.started}")
    say(f"Model: {exchange.model or 'unstated'}; {exchange.seconds:.2f} s; cost {dollars(exchange.cost)}.")
    if exchange.usage:
        say(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in exchange.usage.items()))
    if exchange.failure:
        say(f"Failed: {exchange.failure}")
    request = None if exchange.request is None else json.dumps(exchange.request, indent=2, ensure_ascii=False)
    for name, body in (("Request", request), ("Reply", exchange.reply)):
        print(
            harmless(
                f"{name}:\n{body}" if body is not None else f"{name}: none, or withheld from this bundle."
            )
        )


def show_verification(result: "Verification") -> None:
    if not result.ok:
        say(("Not verified. ", "bold red"), str(result.problem))
        return
    counts = {
        "board": len(result.boards),
        "arena board": len(result.arenas),
        "single score": result.scores,
        "judgment": result.judgments,
        "verdict": result.verdicts,
    }
    checked = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    say(("Verified. ", "bold green"), f"These follow from the stored evidence: {checked}.")
    for name, roots in (("Board", result.boards), ("Arena board", result.arenas)):
        if roots:
            table([f">{name}", "Root hash"], [(str(board), root) for board, root in roots.items()])
    for note in result.notes:
        say(note)
