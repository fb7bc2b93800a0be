"""Tables and logs from elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli.options import HERE, AsJson, Folder, ScaleOption
from draftjury.cli.terminal import show
from draftjury.views.blocks import View, paragraph
from draftjury.views.board import board_view
from draftjury.wording import counted, some_of

if TYPE_CHECKING:
    from draftjury.api.imports import Imported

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


@commands.command("import")
def import_logs(
    logs: Annotated[
        list[Path], Argument(metavar="FILE", help="promptfoo's results as JSON, or Inspect AI's logs.")
    ],
    references: Annotated[
        bool, Option("--references", help="Take each sample's target as its task's reference.")
    ] = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Add the prompts and outputs of promptfoo or Inspect AI, as tasks and drafts."""
    from draftjury.api.imports import import_logs

    added = import_logs(draftjury.open_project(project), *logs, references=references)
    show(added, as_json, _imported_view)


def _imported_view(added: "Imported") -> View:
    by = f", by {some_of(added.writers)}" if added.writers else ""
    yield paragraph(f"Added {counted(len(added.tasks), 'task')} and {counted(added.drafts, 'draft')}{by}.")
    if added.known_drafts:
        yield paragraph(f"Drafts that the project had already: {added.known_drafts:,}.")
    if added.empty_drafts:
        yield paragraph(
            f"Drafts that are empty, because the model failed: {added.empty_drafts:,}. "
            "Replace them or excuse them under [[failed]], or their writers will be unranked."
        )
    yield paragraph("Next: draftjury run")
