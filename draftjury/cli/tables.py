"""Tables from elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli.options import AsJson, ScaleOption
from draftjury.cli.terminal import show
from draftjury.views.board import board_view

commands = Typer()


@commands.command()
def rank(
    table: Annotated[
        Path, Argument(metavar="SCORES.csv", help="Columns: task, writer, draft, judge, metric, score.")
    ],
    scale: ScaleOption = None,
    metrics: Annotated[
        str | None, Option(metavar="A,B", help="The columns that are ratings, if not all the numbers are.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes the game orders and resamples.")] = None,
    project: Annotated[Path | None, Option(metavar="DIR", help="Use this project's rating settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a board from anyone's score table. It needs no project."""
    named = None if metrics is None else metrics.split(",")
    show(draftjury.rank(table, scale=scale, metrics=named, seed=seed, project=project), as_json, board_view)
