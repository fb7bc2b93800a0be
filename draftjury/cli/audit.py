"""Tracing and verifying."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, BoardNumber, Bundle, Folder, Version
from draftjury.cli.terminal import show
from draftjury.cli.views.trace import show_trace, show_verification
from draftjury.errors import InputError

commands = Typer()
Name = Annotated[str | None, Argument(show_default=False)]


@commands.command()
def trace(
    writer: Name = None,
    task: Name = None,
    draft: Name = None,
    score: Annotated[
        int | None, Option(min=1, max=10**9, metavar="N", help="Trace a draft that `score` kept.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Also show each request and reply, private texts included.")
    ] = False,
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Follow a writer's rank down to the quotes and raw replies."""
    records = options.records(project, bundle)
    if writer is not None and score is None:
        found = records.trace(writer, task, draft, version=version, board=number, raw=raw)
    elif writer is None and score is not None:
        found = records.trace_score(score, raw=raw)
    else:
        raise InputError("Give either a writer from `draftjury board`, or --score N from `draftjury score`.")
    show(found, as_json, show_trace)


@commands.command()
def verify(
    bundle: Annotated[Path | None, Argument(metavar="[BUNDLE]", show_default=False)] = None,
    root: Annotated[str | None, Option(metavar="HASH", help="A board's root hash, kept elsewhere.")] = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Recompute everything from the stored replies, offline."""
    result = options.records(project, bundle).verify(root=root, processes=os.cpu_count() or 1)
    show(result, as_json, show_verification)
    if not result.ok:
        raise Exit(1)
