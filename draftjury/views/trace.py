"""A trace, and the result of verifying."""

import json
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, Heading, Verbatim, View, paragraph, paragraphs, table, titled
from draftjury.views.board import ranking_table
from draftjury.views.scorecard import scorecard_view
from draftjury.wording import counted, dollars, duration, number, signed

if TYPE_CHECKING:
    from draftjury.audit.trace import DraftLine, Exchange, Game, TaskCell, Trace
    from draftjury.audit.verify import Verification
    from draftjury.scoring.board import WriterCard


def trace_view(trace: "Trace") -> View:
    if trace.writer:
        yield paragraph((f"{trace.writer.writer} on board {trace.board}, version {trace.version}", "bold"))
        if trace.row:
            yield ranking_table([trace.row])
            yield paragraph(f"Games: {trace.row.wins} won, {trace.row.draws} drawn, {trace.row.losses} lost.")
        else:
            yield paragraph(f"Unranked. {trace.unranked}")
            yield from paragraphs(filter(None, [trace.writer.model]))
        if trace.task is None:
            yield from _writer_view(trace.writer, trace.cells)
        elif trace.draft is None:
            yield from _cell_view(trace.cells[0], trace.games)
        yield from _failures_view(trace.cells)
        yield BLANK
    if trace.scorecard:
        yield from scorecard_view(trace.scorecard, in_full=True)
    elif trace.draft is None:
        yield paragraph(
            (f"Add a {'task' if trace.task is None else 'draft'} to the command to go further down.", "dim")
        )
    for exchange in trace.exchanges:
        yield from exchange_view(exchange)


def _writer_view(card: "WriterCard", cells: Sequence["TaskCell"]) -> View:
    yield from titled(
        table(
            f"Writing Score {number(card.score, 2)}: the mean of each task's drafts, then of the tasks",
            cells,
            {
                "Task": lambda cell: cell.task,
                ">Mean": lambda cell: number(cell.score, 2),
                ">SD": lambda cell: number(cell.sd, 2),
                "Drafts": lambda cell: "  ".join(
                    f"{each.draft}: {number(each.score, 2)}" for each in cell.drafts
                ),
            },
        ),
        table("By metric", card.metrics, {"Metric": str, ">Mean": lambda name: number(card.metrics[name])}),
    )
    if card.spend:
        yield BLANK
        yield paragraph(
            f"Writing {counted(card.spend.drafts, 'draft')} took {duration(card.spend.seconds)}; "
            f"the cost was {dollars(card.spend.cost)}."
        )


def _cell_view(cell: "TaskCell", games: Sequence["Game"]) -> View:
    def score(draft: "DraftLine", metric: str) -> str:
        return number(draft.score, 2) if metric == "Writing Score" else number(draft.metrics.get(metric))

    metrics = dict.fromkeys(name for draft in cell.drafts for name in draft.metrics)
    yield from titled(
        table(
            f"{cell.task}: mean {number(cell.score, 2)}, SD {number(cell.sd, 2)}",
            [*metrics, "Writing Score"],
            {"Metric": str, **{f">Draft {draft.draft}": partial(score, draft) for draft in cell.drafts}},
        ),
        table(
            "Games on this task: a lead must pass both the floor and Welch's test, or it is a draw",
            games,
            {
                "Against": lambda game: game.opponent,
                ">Mean": lambda game: number(game.score, 2),
                ">SD": lambda game: number(game.sd, 2),
                ">Drafts": lambda game: str(game.drafts),
                ">Lead": lambda game: signed(game.lead, 2),
                ">Needed": lambda game: number(game.needed, 2),
                "Result": lambda game: game.outcome,
            },
        ),
    )


def _failures_view(cells: Sequence["TaskCell"]) -> View:
    for cell in cells:
        for draft in cell.drafts:
            if draft.failure:
                yield paragraph(f"Draft {draft.draft} of {cell.task} has no score. {draft.failure}")


def exchange_view(exchange: "Exchange") -> View:
    yield Heading(f"Attempt by {exchange.by}, {exchange.started}")
    yield paragraph(
        f"Model: {exchange.model or 'unstated'}; {exchange.seconds:.2f} s; cost {dollars(exchange.cost)}."
    )
    if exchange.usage:
        yield paragraph(
            ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in exchange.usage.items())
        )
    if exchange.failure:
        yield paragraph(f"Failed: {exchange.failure}")
    request = None if exchange.request is None else json.dumps(exchange.request, indent=2, ensure_ascii=False)
    for name, body in (("Request", request), ("Reply", exchange.reply)):
        yield Verbatim(
            f"{name}:\n{body}" if body is not None else f"{name}: none, or withheld from this bundle."
        )


def verification_view(result: "Verification") -> View:
    if not result.ok:
        yield paragraph(("Not verified. ", "bold red"), str(result.problem))
        return
    boards = {"board": len(result.boards), "arena board": len(result.arenas), "single score": result.scores}
    evidence = {"judgment": result.judgments, "verdict": result.verdicts, "quote": result.quotes}
    made, made_from = (
        ", ".join(counted(n, noun) for noun, n in each.items() if n) for each in (boards, evidence)
    )
    answers = result.judgments + result.verdicts
    yield paragraph(
        ("Verified. ", "bold green") if result.reread == answers else ("Verified in part. ", "bold yellow"),
        f"Recomputed {made or 'no board'} from {made_from or 'the stored records'}. ",
        f"Read again from their raw replies: {result.reread:,} of {counted(answers, 'answer')}.",
    )
    for name, roots in (("Board", result.boards), ("Arena board", result.arenas)):
        if roots:
            yield table(name, roots, {f">{name}": str, "Root hash": roots.__getitem__})
    for note in result.notes:
        yield paragraph(note)
