"""Versions, and what differs between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.cli.views.work import show_estimate
from draftjury.wording import counted, number

if TYPE_CHECKING:
    from draftjury.api.results import PendingChanges, VersionComparison, VersionSummary
    from draftjury.audit.movement import Move


def show_history(versions: Sequence["VersionSummary"]) -> None:
    if not versions:
        say("There is no version yet. The first `draftjury run` makes version 1.")
    for version in versions:
        say(
            (f"Version {version.number}", "bold"),
            f"  {version.hash[:12]}  {version.created[:10]}  {version.note}",
        )
        boards = ", ".join(map(str, version.boards)) or "none yet"
        say(f"Rubric: {version.rubric}. Judges: {', '.join(version.judges)}. Boards: {boards}.", indent=2)
        for change in version.changes:
            say(change.what, indent=2)


def show_bump(version: "VersionSummary") -> None:
    show_history([version])
    say("`draftjury run` publishes its board. Until then the last board stays current.")


def show_pending(pending: "PendingChanges") -> None:
    if pending.version is None:
        say("There is no version yet. The first `draftjury run` makes version 1.")
    elif not pending.changes:
        say(f"The settings are those of version {pending.version}.")
    else:
        say((f"Changes since version {pending.version}", "bold"))
        table(["Change", "Redone"], [(change.what, change.redoes) for change in pending.changes])
    heading(f"Judging: {counted(pending.reused, 'judgment')} will be reused")
    show_estimate(pending.judging)
    if pending.generation.calls:
        heading("Generation")
        show_estimate(pending.generation)
        say("The judging above includes these drafts. An arena's pairs can be priced once they are written.")
    if pending.arena:
        heading("The arena")
        show_estimate(pending.arena)
    if pending.changes:
        print()
        say('To go ahead: draftjury version bump -m "why"')


def show_comparison(comparison: "VersionComparison") -> None:
    say((f"From version {comparison.old} to version {comparison.new}", "bold"))
    for what in [change.what for change in comparison.changes] or ["The settings are the same."]:
        say(what, indent=2)
    print()
    if comparison.moves is None:
        say("One of the two has no board, so there are no ranks to compare.")
        return
    table(["Writer", ">Rank", ">Score", "What moved the score"], map(_move, comparison.moves))
    say("Elo is relative to its own board, so it is not compared.")


def _move(move: "Move") -> tuple[str, ...]:
    causes = ", ".join(f"{cause} {points:+z.2f}" for cause, points in move.causes.items())
    if move.old_rank is None or move.new_rank is None:
        causes = "ranked on only one of the boards"
    elif not causes and move.old_rank != move.new_rank:
        causes = "nothing: other writers or the rating settings moved the rank"
    ranks = f"{move.old_rank or '-'} → {move.new_rank or '-'}"
    return move.writer, ranks, f"{number(move.old_score)} → {number(move.new_score)}", causes
