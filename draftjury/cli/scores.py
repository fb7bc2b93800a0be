"""Scoring new drafts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli.options import AsJson, Budget
from draftjury.cli.progress import progress
from draftjury.cli.terminal import show, show_all
from draftjury.cli.views.scorecard import show_scorecard, show_scorecards

commands = Typer()


@commands.command()
def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Drafts; - is standard input.")],
    task: Annotated[str | None, Option(metavar="ID", help="One of the project's tasks.")] = None,
    brief: Annotated[Path | None, Option(metavar="FILE", help="What the draft was asked to do.")] = None,
    research: Annotated[Path | None, Option(metavar="FILE", help="The packet that settles facts.")] = None,
    reference: Annotated[Path | None, Option(metavar="FILE", help="A script in the wanted voice.")] = None,
    words: Annotated[int | None, Option(min=1, metavar="N", help="The target, in spoken words.")] = None,
    budget: Budget = None,
    project: Annotated[Path | None, Option(metavar="DIR", help="The project's folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score new drafts. Outside a project, this uses the offline rubric."""
    from draftjury.api.scores import TaskChoice, without_project
    from draftjury.versions.folder import is_project

    if project is None and task is None and not is_project(Path()):
        cards = without_project(files, TaskChoice(None, brief, research, reference, words))
    else:
        with progress() as on_progress:
            cards = draftjury.open_project(project or Path()).score_all(
                files,
                task=task,
                brief=brief,
                research=research,
                reference=reference,
                target_words=words,
                budget=budget,
                on_progress=on_progress,
            )
    if len(cards) == 1:
        show(cards[0], as_json, show_scorecard)
    else:
        show_all(cards, as_json, show_scorecards)
