"""Scoring new drafts, and comparing revisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli.options import AsJson, BudgetOption, DryRun
from draftjury.cli.terminal import print_view, progress, show, show_all, tell
from draftjury.errors import InputError
from draftjury.views.scorecard import comparison_view, scorecard_view, scorecards_view, spoken_view
from draftjury.views.work import estimate_view

if TYPE_CHECKING:
    from draftjury.api.project import TaskOptions

commands = Typer()
TaskId = Annotated[str | None, Option(metavar="ID", help="One of the project's tasks.")]
Brief = Annotated[Path | None, Option(metavar="FILE", help="What the draft was asked to do.")]
Research = Annotated[Path | None, Option(metavar="FILE", help="The packet that settles facts.")]
Reference = Annotated[Path | None, Option(metavar="FILE", help="A script in the wanted voice.")]
WordsOption = Annotated[int | None, Option(min=1, metavar="N", help="The target, in spoken words.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page.")]
AnyFolder = Annotated[Path | None, Option(metavar="DIR", help="The project's folder.")]


@dataclass(frozen=True)
class _Order:
    files: Sequence[Path]
    task: "TaskOptions"
    folder: Path | None

    def cards(self, budget: float | None) -> list["draftjury.Scorecard"]:
        from draftjury.api.scores import TaskChoice, without_project
        from draftjury.versions.config import enclosing_project

        if self.folder is None and self.task["task"] is None and not enclosing_project():
            return without_project(self.files, TaskChoice(**self.task))
        with progress() as on_progress:
            return self._project().score_all(self.files, budget=budget, on_progress=on_progress, **self.task)

    def show_estimate(self, as_json: bool) -> None:
        show(self._project().estimate_score(self.files, **self.task), as_json, estimate_view)

    def check_output(self, page: Path | None) -> None:
        """Before anything is paid for."""
        if page is None:
            return
        if page.suffix.lower() not in (".html", ".htm") or not page.parent.is_dir():
            raise InputError(f"Cannot write {page}. Give --html an .html file in a folder that exists.")
        read = [
            path for path in (*self.files, *self.task.values()) if isinstance(path, Path) and path.exists()
        ]
        if page.exists() and any(page.samefile(path) for path in read):
            raise InputError(f"{page} is one of the files to read. Give --html another name.")

    def _project(self) -> "draftjury.Project":
        return draftjury.open_project(self.folder or Path())


def _task(
    task: str | None, brief: Path | None, research: Path | None, reference: Path | None, words: int | None
) -> "TaskOptions":
    return {"task": task, "brief": brief, "research": research, "reference": reference, "target_words": words}


@commands.command()
def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Drafts; - is standard input.")],
    task: TaskId = None,
    brief: Brief = None,
    research: Research = None,
    reference: Reference = None,
    words: WordsOption = None,
    spoken: Annotated[bool, Option("--spoken", help="Also show the text that counted as spoken.")] = False,
    html: Html = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=100, metavar="SCORE", help="Exit 1 if a draft scores less.")
    ] = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Score new drafts. Outside a project, this uses the offline rubric."""
    order = _Order(files, _task(task, brief, research, reference, words), project)
    if html and len(files) > 1:
        raise InputError(
            "--html writes one scorecard. Score one draft at a time, or use `draftjury compare`."
        )
    order.check_output(html)
    if dry_run:
        order.show_estimate(as_json)
        return
    cards = order.cards(budget)
    for card in cards if spoken and not as_json else ():
        print_view(spoken_view(card))
    if len(cards) == 1:
        show(cards[0], as_json, scorecard_view)
    else:
        show_all(cards, as_json, scorecards_view)
    if html:
        from draftjury.web.rendering import scorecard_page

        _write(html, scorecard_page(cards[0]))
    if fail_under is not None and (low := [card for card in cards if not card.score >= fail_under]):
        tell(
            "\n".join(f"{card.name} scores {card.score:.2f}, which is under {fail_under:g}." for card in low)
        )
        raise Exit(1)


@commands.command()
def compare(
    old: Annotated[Path, Argument(metavar="OLD", help="The draft as it was.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Its revision.")],
    task: TaskId = None,
    brief: Brief = None,
    research: Research = None,
    reference: Reference = None,
    words: WordsOption = None,
    html: Html = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show what a revision changed, and whether the judges agree."""
    from draftjury.scoring.comparison import compare_cards

    order = _Order([old, new], _task(task, brief, research, reference, words), project)
    order.check_output(html)
    if dry_run:
        order.show_estimate(as_json)
        return
    comparison = compare_cards(*order.cards(budget))
    show(comparison, as_json, comparison_view)
    if html:
        from draftjury.web.rendering import comparison_page

        _write(html, comparison_page(comparison))


def _write(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8")
    tell(f"Wrote {path}.")
