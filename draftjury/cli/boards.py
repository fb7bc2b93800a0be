"""Making and showing boards and their versions."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import (
    HERE,
    AsJson,
    Batch,
    BoardNumber,
    BudgetOption,
    Bundle,
    DryRun,
    Folder,
    VersionOption,
)
from draftjury.cli.terminal import print_view, progress, say, show, show_all, tell
from draftjury.errors import InputError
from draftjury.views.arena import proposals_view
from draftjury.views.board import board_view
from draftjury.views.checks import verdict_view
from draftjury.views.work import (
    bump_view,
    estimate_view,
    generation_view,
    history_view,
    pending_view,
    preview_view,
    run_summary,
    version_comparison_view,
)

commands = Typer()

version_commands = Typer(help="List, compare and start scoring versions.", no_args_is_help=True)
Writers = Annotated[
    list[str] | None, Option("--writer", metavar="NAME", help="Only this writer. May be repeated.")
]
Tasks = Annotated[list[str] | None, Option("--task", metavar="ID", help="Only this task. May be repeated.")]
VersionArgument = Annotated[int | None, Argument(min=1, max=10**9, show_default=False)]


@commands.command()
def generate(
    briefs: Annotated[
        int | None, Option(metavar="N", help="Instead, propose this many briefs for a person to approve.")
    ] = None,
    dossier: Annotated[
        Path | None,
        Option(metavar="FILE", help="The facts for --briefs. The default is the project's dossier.md."),
    ] = None,
    writers: Writers = None,
    tasks: Tasks = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Have the model writers write their missing drafts."""
    opened = draftjury.open_project(project)
    if briefs is not None:
        if dry_run:
            show(
                draftjury.estimate_briefs(opened, briefs, dossier=dossier, batch=batch),
                as_json,
                estimate_view,
            )
            return
        with progress() as on_progress:
            proposed = draftjury.propose_briefs(
                opened, briefs, dossier=dossier, budget=budget, batch=batch, on_progress=on_progress
            )
        show(proposed, as_json, proposals_view)
        return
    if dossier:
        raise InputError("--dossier is for proposing briefs. Add --briefs N, or leave it out.")
    if dry_run:
        show(
            opened.estimate_generation(batch=batch, writers=writers or (), tasks=tasks or ()),
            as_json,
            estimate_view,
        )
        return
    with progress() as on_progress:
        report = opened.generate(
            writers=writers or (), tasks=tasks or (), budget=budget, batch=batch, on_progress=on_progress
        )
    show(report, as_json, generation_view)
    if report.stopped:
        tell(report.stopped)
    if any(lane.done < lane.total for lane in report.lanes):
        raise Exit(1)


@commands.command()
def approve(
    names: Annotated[list[str], Argument(metavar="BRIEF...", help="Folders under proposed/.")],
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Make tasks of briefs that `generate --briefs` proposed."""
    approved = draftjury.approve_briefs(draftjury.open_project(project), [Path(name).name for name in names])
    if as_json:
        print(json.dumps({"approved": approved}))
    else:
        say(f"Approved: {', '.join(approved)}. Add drafts for them, or run `draftjury generate`.")


@commands.command()
def run(
    writers: Writers = None,
    tasks: Tasks = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Judge what is missing, then publish a board. With --writer or --task, only show their scores."""
    opened = draftjury.open_project(project)
    if dry_run:
        show(
            opened.estimate_run(batch=batch, writers=writers or (), tasks=tasks or ()), as_json, estimate_view
        )
        return
    if writers or tasks:
        with progress() as on_progress:
            tried = opened.preview(
                writers=writers or (), tasks=tasks or (), budget=budget, batch=batch, on_progress=on_progress
            )
        show(tried, as_json, preview_view)
        return
    with progress() as on_progress:
        result = opened.run(budget=budget, batch=batch, on_progress=on_progress)
    tell(run_summary(result))
    _show_board(opened, result.board, as_json)


@commands.command()
def board(
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a published board."""
    records = options.records(project, bundle)
    _show_board(records, records.board(version=version, board=number), as_json)


def _show_board(records: "draftjury.Records", shown: "draftjury.Board", as_json: bool) -> None:
    if shown.published and not as_json:
        print_view(verdict_view(draftjury.check_board(records, board=shown.published.number).verdict))
        print()
    show(shown, as_json, board_view)


@version_commands.command("list")
def history(bundle: Bundle = None, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Show every version, with its changes and boards."""
    show_all(options.records(project, bundle).versions(), as_json, history_view)


@version_commands.command()
def diff(
    old: VersionArgument = None,
    new: VersionArgument = None,
    batch: Batch = False,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show what has changed and what it will cost; or, given two versions, who moved and why."""
    if old and new:
        show(options.records(project, bundle).compare_versions(old, new), as_json, version_comparison_view)
    elif old or bundle:
        raise InputError(
            "Give two versions, as in `draftjury version diff 1 2`, or none for the unsaved changes."
        )
    else:
        show(draftjury.open_project(project).pending_changes(batch=batch), as_json, pending_view)


@version_commands.command()
def bump(
    note: Annotated[str, Option("--message", "-m", metavar="NOTE", help="What changed, and why.")],
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start the next version from the settings as they now are."""
    show(draftjury.open_project(project).bump(note), as_json, bump_view)
