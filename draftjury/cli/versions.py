"""Scoring versions."""

from typing import Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, Batch, Bundle, Folder
from draftjury.cli.terminal import show, show_all
from draftjury.cli.views.versions import show_bump, show_comparison, show_history, show_pending
from draftjury.errors import InputError

commands = Typer(help="List, compare and start scoring versions.", no_args_is_help=True)
Number = Annotated[int | None, Argument(min=1, max=10**9, show_default=False)]


@commands.command("list")
def history(bundle: Bundle = None, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Show every version, with its changes and boards."""
    show_all(options.records(project, bundle).versions(), as_json, show_history)


@commands.command()
def diff(
    old: Number = None,
    new: Number = None,
    batch: Batch = False,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show what has changed and what it will cost; or, given two versions, who moved and why."""
    if old and new:
        show(options.records(project, bundle).compare_versions(old, new), as_json, show_comparison)
    elif old or bundle:
        raise InputError(
            "Give two versions, as in `draftjury version diff 1 2`, or none for the unsaved changes."
        )
    else:
        show(draftjury.open_project(project).pending_changes(batch=batch), as_json, show_pending)


@commands.command()
def bump(
    note: Annotated[str, Option("--message", "-m", metavar="NOTE", help="What changed, and why.")],
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start the next version from the settings as they now are."""
    show(draftjury.open_project(project).bump(note), as_json, show_bump)
