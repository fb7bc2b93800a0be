"""Making and showing boards."""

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
    Budget,
    Bundle,
    DryRun,
    Folder,
    Scale,
    Version,
)
from draftjury.cli.progress import progress
from draftjury.cli.terminal import say, show, tell
from draftjury.cli.views.arena import show_proposals
from draftjury.cli.views.board import show_board
from draftjury.cli.views.work import show_estimate, show_generation, spent
from draftjury.errors import InputError

commands = Typer()


@commands.command()
def generate(
    briefs: Annotated[
        int | None, Option(metavar="N", help="Instead, propose this many briefs for a person to approve.")
    ] = None,
    dossier: Annotated[
        Path | None,
        Option(metavar="FILE", help="The facts for --briefs. The default is the project's dossier.md."),
    ] = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Have the model writers write their missing drafts."""
    opened = draftjury.open_project(project)
    if briefs is not None:
        from draftjury.api.briefs import estimate_briefs, propose_briefs

        if dry_run:
            show(estimate_briefs(opened, briefs, dossier=dossier, batch=batch), as_json, show_estimate)
            return
        with progress() as on_progress:
            proposed = propose_briefs(
                opened, briefs, dossier=dossier, budget=budget, batch=batch, on_progress=on_progress
            )
        show(proposed, as_json, show_proposals)
        return
    if dossier:
        raise InputError("--dossier is for proposing briefs. Add --briefs N, or leave it out.")
    if dry_run:
        show(opened.estimate_generation(batch=batch), as_json, show_estimate)
        return
    with progress() as on_progress:
        report = opened.generate(budget=budget, batch=batch, on_progress=on_progress)
    show(report, as_json, show_generation)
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
    from draftjury.api.briefs import approve_briefs

    approved = approve_briefs(draftjury.open_project(project), [Path(name).name for name in names])
    if as_json:
        print(json.dumps({"approved": approved}))
    else:
        say(f"Approved: {', '.join(approved)}. Add drafts for them, or run `draftjury generate`.")


@commands.command()
def run(
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Judge what is missing, then publish a board."""
    opened = draftjury.open_project(project)
    if dry_run:
        show(opened.estimate_run(batch=batch), as_json, show_estimate)
        return
    with progress() as on_progress:
        result = opened.run(budget=budget, batch=batch, on_progress=on_progress)
    tell(spent(result.report) if result.is_new else "Nothing has changed since this board was published.")
    show(result.board, as_json, show_board)


@commands.command()
def board(
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a published board."""
    show(options.records(project, bundle).board(version=version, board=number), as_json, show_board)


@commands.command()
def rank(
    table: Annotated[
        Path, Argument(metavar="SCORES.csv", help="Columns: task, writer, draft, judge, metric, score.")
    ],
    scale: Scale = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes the game orders and resamples.")] = None,
    project: Annotated[Path | None, Option(metavar="DIR", help="Use this project's rating settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a board from anyone's score table. It needs no project."""
    show(draftjury.rank(table, scale=scale, seed=seed, project=project), as_json, show_board)
