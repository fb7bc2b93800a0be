"""What work will cost, what it did, and the versions that it is done under."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, NOTHING, Cell, Heading, Table, View, paragraph, paragraphs, table
from draftjury.wording import counted, dollars, number, signed

if TYPE_CHECKING:
    from draftjury.api.arena import ArenaResult
    from draftjury.api.records import PendingChanges, Preview, RunResult, VersionComparison, VersionSummary
    from draftjury.audit.movement import Move
    from draftjury.runner.jobs import Estimate, RunReport

_FAILURES_SHOWN = 5


def estimate_view(estimate: "Estimate") -> View:
    if not estimate.lanes:
        yield paragraph("There is no call to make.")
        return
    yield table(
        "Estimate",
        estimate.lanes,
        {
            "Name": lambda lane: lane.name,
            ">Calls": lambda lane: f"{lane.calls:,}",
            ">Tokens in": lambda lane: f"{lane.input_tokens:,}",
            ">Tokens out": lambda lane: f"{lane.output_tokens:,}",
            ">Likely cost": lambda lane: dollars(lane.cost),
            ">At most": lambda lane: dollars(lane.max_cost),
        },
    )
    yield paragraph(
        f"{counted(estimate.calls, 'call')}; likely cost {dollars(estimate.cost)}, "
        f"and at most {dollars(estimate.max_cost)} before any retry."
    )
    if any(lane.name.endswith(", writing") for lane in estimate.lanes):
        yield paragraph("This includes drafts that are not written yet. Run `draftjury generate` first.")
    for lane in estimate.lanes:
        if lane.cost is None:
            yield paragraph(f'The price of "{lane.name}" is unknown. Give it as `price` in draftjury.toml.')
        if lane.too_long:
            yield paragraph(f'{counted(lane.too_long, "prompt")} would fail as too long for "{lane.name}".')


def run_summary(result: "RunResult | ArenaResult") -> str:
    from draftjury.runner.jobs import uncounted_cost

    lanes = [
        f"{lane.name}: {counted(lane.done, 'new judgment')}, cost {dollars(lane.cost)}"
        for lane in result.report.lanes
        if lane.total
    ]
    upgrade = [f"This is version {result.board.version}. {result.upgrade}"] if result.upgrade else []
    if not result.is_new:
        lanes.append("Nothing has changed since this board was published.")
    return "\n".join([*upgrade, *(lanes or ["Every judgment was reused."]), *uncounted_cost(result.report)])


def generation_view(report: "RunReport") -> View:
    from draftjury.runner.jobs import uncounted_cost

    yield table(
        "Generation",
        report.lanes,
        {
            "Writer": lambda lane: lane.name,
            ">Were missing": lambda lane: f"{lane.total:,}",
            ">Written": lambda lane: f"{lane.done:,}",
            ">Failed": lambda lane: f"{lane.failed:,}",
            ">Cost": lambda lane: dollars(lane.cost),
        },
    )
    for lane in report.lanes:
        for failure in lane.failures[:_FAILURES_SHOWN]:
            yield paragraph(f"The {failure.label} failed: {failure.reason}")
    for warning in uncounted_cost(report):
        yield paragraph(warning)
    if any(lane.done < lane.total for lane in report.lanes):
        yield paragraph(
            "A writer with a missing draft is not ranked. `draftjury generate` tries only those again."
        )
    else:
        yield paragraph("Every draft is written. Next: draftjury run")


def history_view(versions: Sequence["VersionSummary"]) -> View:
    if not versions:
        yield paragraph("There is no version yet. The first `draftjury run` makes version 1.")
    for version in versions:
        yield paragraph(
            (f"Version {version.number}", "bold"),
            f"  {version.hash[:12]}  {version.created[:10]}  {version.note}",
        )
        boards = ", ".join(map(str, version.boards)) or "none yet"
        yield paragraph(
            f"Rubric: {version.rubric}. Judges: {', '.join(version.judges)}. Boards: {boards}.", indent=2
        )
        yield from paragraphs(
            [*(change.what for change in version.changes), *version.model_changes], indent=2
        )


def bump_view(version: "VersionSummary") -> View:
    yield from history_view([version])
    yield paragraph("New scores now belong to it. The last board stays current until `draftjury run`.")


def pending_view(pending: "PendingChanges") -> View:
    if pending.version is None:
        yield paragraph("There is no version yet. The first `draftjury run` makes version 1.")
    elif not pending.changes:
        yield paragraph(f"The settings are those of version {pending.version}.")
    else:
        yield paragraph((f"Changes since version {pending.version}", "bold"))
        yield table(
            "Changes", pending.changes, {"Change": lambda each: each.what, "Redone": lambda each: each.redoes}
        )
    yield Heading(f"Judging: {counted(pending.reused, 'judgment')} will be reused")
    yield from estimate_view(pending.judging)
    if pending.generation.calls:
        yield Heading("Generation")
        yield from estimate_view(pending.generation)
        yield paragraph("The judging that is priced here includes these drafts.")
    if pending.arena:
        yield Heading("The arena")
        yield from estimate_view(pending.arena)
    if pending.changes:
        yield BLANK
        yield paragraph('To go ahead: draftjury version bump -m "why"')


def version_comparison_view(comparison: "VersionComparison") -> View:
    yield paragraph((f"From version {comparison.old} to version {comparison.new}", "bold"))
    for what in [change.what for change in comparison.changes] or ["The settings are the same."]:
        yield paragraph(what, indent=2)
    yield BLANK
    if comparison.moves is None:
        yield paragraph("One of the two has no board, so there are no ranks to compare.")
        return
    yield moves_table(comparison.moves)
    yield paragraph("Elo is relative to its own board, so it is not compared.")


def moves_table(moves: Sequence["Move"]) -> Table:
    return table(
        "Who moved, and why",
        moves,
        {
            "Writer": lambda move: move.writer,
            ">Rank": _rank_move,
            ">Writing Score": lambda move: f"{number(move.old_score)} → {number(move.new_score)}",
            "What moved the score": lambda move: Cell(_causes(move), _new_model(move)),
        },
    )


def _rank_move(move: "Move") -> Cell:
    old, new = move.old_rank, move.new_rank
    text = f"{old or NOTHING} → {new or NOTHING}"
    return Cell(text, tone="better" if new < old else "worse") if old and new and old != new else Cell(text)


def _new_model(move: "Move") -> str:
    is_new = move.old_model and move.new_model and move.old_model != move.new_model
    return f"(its model went from {move.old_model} to {move.new_model})" if is_new else ""


def _causes(move: "Move") -> str:
    if move.old_rank is None or move.new_rank is None:
        return "ranked on only one of the boards"
    if not move.causes:
        return "nothing" + ": other writers or the rating settings moved the rank" * (
            move.old_rank != move.new_rank
        )
    return ", ".join(f"{cause} {signed(points, 2)}" for cause, points in move.causes.items())


def preview_view(preview: "Preview") -> View:
    label = "Provisional score" if preview.provisional else "Writing Score"
    yield table(
        "Scores",
        preview.drafts,
        {
            "Task": lambda each: each.task,
            "Writer": lambda each: each.writer,
            "Draft": lambda each: each.draft,
            f">{label}": lambda each: number(each.score),
            "Failure": lambda each: each.failure or "",
        },
    )
    yield paragraph(
        f"Cost: {dollars(preview.report.cost)}. No board was published; a whole `run` reuses this work."
    )
