"""Scoring new drafts, and comparing revisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli.options import AsJson, Budget, DryRun
from draftjury.cli.progress import progress
from draftjury.cli.terminal import show, show_all, tell
from draftjury.cli.views.comparison import show_comparison
from draftjury.cli.views.scorecard import show_scorecard, show_scorecards, show_spoken
from draftjury.cli.views.work import show_estimate
from draftjury.errors import InputError

if TYPE_CHECKING:
    from draftjury.api.project import TaskOptions

commands = Typer()
TaskId = Annotated[str | None, Option(metavar="ID", help="One of the project's tasks.")]
Brief = Annotated[Path | None, Option(metavar="FILE", help="What the draft was asked to do.")]
Research = Annotated[Path | None, Option(metavar="FILE", help="The packet that settles facts.")]
Reference = Annotated[Path | None, Option(metavar="FILE", help="A script in the wanted voice.")]
Words = Annotated[int | None, Option(min=1, metavar="N", help="The target, in spoken words.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page.")]
AnyFolder = Annotated[Path | None, Option(metavar="DIR", help="The project's folder.")]


@dataclass(frozen=True)
class _Order:
    files: Sequence[Path]
    task: "TaskOptions"
    folder: Path | None

    def cards(self, budget: float | None) -> list["draftjury.Scorecard"]:
        from draftjury.api.scores import TaskChoice, without_project
        from draftjury.versions.folder import enclosing_project

        if self.folder is None and self.task["task"] is None and not enclosing_project():
            return without_project(self.files, TaskChoice(**self.task))
        with progress() as on_progress:
            return self._project().score_all(self.files, budget=budget, on_progress=on_progress, **self.task)

    def show_estimate(self, as_json: bool) -> None:
        show(self._project().estimate_score(self.files, **self.task), as_json, show_estimate)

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


def _order(
    files: Sequence[Path],
    task: str | None,
    brief: Path | None,
    research: Path | None,
    reference: Path | None,
    words: int | None,
    folder: Path | None,
) -> _Order:
    return _Order(
        files,
        {"task": task, "brief": brief, "research": research, "reference": reference, "target_words": words},
        folder,
    )


@commands.command()
def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Drafts; - is standard input.")],
    task: TaskId = None,
    brief: Brief = None,
    research: Research = None,
    reference: Reference = None,
    words: Words = None,
    spoken: Annotated[bool, Option("--spoken", help="Also show the text that counted as spoken.")] = False,
    html: Html = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=100, metavar="SCORE", help="Exit 1 if a draft scores less.")
    ] = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Score new drafts. Outside a project, this uses the offline rubric."""
    order = _order(files, task, brief, research, reference, words, project)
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
        show_spoken(card)
    if len(cards) == 1:
        show(cards[0], as_json, show_scorecard)
    else:
        show_all(cards, as_json, show_scorecards)
    if html:
        from draftjury.web.standalone import scorecard_page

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
    words: Words = None,
    html: Html = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show what a revision changed, and whether the judges agree."""
    from draftjury.scoring.comparison import compare_cards

    order = _order([old, new], task, brief, research, reference, words, project)
    order.check_output(html)
    if dry_run:
        order.show_estimate(as_json)
        return
    comparison = compare_cards(*order.cards(budget))
    show(comparison, as_json, show_comparison)
    if html:
        from draftjury.web.standalone import comparison_page

        _write(html, comparison_page(comparison))


def _write(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8")
    tell(f"Wrote {path}.")
