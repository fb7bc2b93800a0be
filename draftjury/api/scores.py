"""Scoring new drafts, in a project or without one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from draftjury.datasets.documents import check_text, read_document
from draftjury.datasets.model import Task
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import validated
from draftjury.providers.runner import Estimate, estimate_lanes
from draftjury.scoring.cohort import project_tasks
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.evidence import single_scorecard
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.single import NewDraft, keep, score_drafts, submit
from draftjury.scoring.work import Spending as Spending
from draftjury.scoring.work import plan
from draftjury.store.database import connect
from draftjury.versions.setup import Setup, offline_setup, read_setup

_FILE_NAME = re.compile(r"[^\n]{1,260}\.(md|markdown|txt|docx|html?|pdf|srt|vtt)", re.IGNORECASE)


@dataclass(frozen=True)
class TaskChoice:
    task: str | None = None
    brief: str | Path | None = None
    research: str | Path | None = None
    reference: str | Path | None = None
    target_words: int | None = None

    def resolve(self, setup: Setup) -> Task:
        if self.task is None:
            given = {"brief": self.brief, "research": self.research, "reference": self.reference}
            texts = {name: _task_text(source, name) for name, source in given.items() if source is not None}
            values = {"id": "given", "brief": "", "target_words": self.target_words} | texts
            return validated(Task, values, "The task")
        if self != TaskChoice(self.task):
            raise InputError(
                "A task brings its own brief, packet, reference and length. Give the task, or those."
            )
        tasks = project_tasks(setup)
        if self.task not in tasks:
            raise unknown_name("task", self.task, f"in {setup.folder}", tasks)
        return tasks[self.task]


def score(
    draft: str | Path,
    *,
    brief: str | Path | None = None,
    research: str | Path | None = None,
    reference: str | Path | None = None,
    target_words: int | None = None,
) -> Scorecard:
    """Score with the embedded judge, keeping nothing. A `Path` is a file; a `str` is the text itself."""
    return without_project([draft], TaskChoice(None, brief, research, reference, target_words))[0]


def compare(
    old: str | Path,
    new: str | Path,
    *,
    brief: str | Path | None = None,
    research: str | Path | None = None,
    reference: str | Path | None = None,
    target_words: int | None = None,
) -> Comparison:
    """Score a draft and its revision as `score` does, and say what changed."""
    wanted = TaskChoice(None, brief, research, reference, target_words)
    return compare_cards(*without_project([old, new], wanted))


def without_project(drafts: Sequence[str | Path], wanted: TaskChoice) -> list[Scorecard]:
    setup = offline_setup()
    with connect(None) as database:
        submission = submit(database, setup, wanted.resolve(setup), _new_drafts(drafts))
        scored = score_drafts(database, setup, submission, Spending())
        return [single_scorecard(database, None, submission.assignment, draft, None) for draft in scored]


def in_project(
    folder: Path, location: Path | str, drafts: Sequence[str | Path], wanted: TaskChoice, spending: Spending
) -> list[Scorecard]:
    setup = read_setup(folder)
    task, new = wanted.resolve(setup), _new_drafts(drafts)
    with connect(location) as database:
        submission = submit(database, setup, task, new)
        scored = score_drafts(database, setup, submission, spending)
        return [keep(database, submission.assignment, draft) for draft in scored]


def estimate(
    folder: Path, location: Path | str, drafts: Sequence[str | Path], wanted: TaskChoice
) -> Estimate:
    setup = read_setup(folder)
    task, new = wanted.resolve(setup), _new_drafts(drafts)
    with connect(location) as database:
        submission = submit(database, setup, task, new)
        return estimate_lanes(plan(database, setup, submission.cohort, submission.panel).lanes, batch=False)


def _new_drafts(drafts: Sequence[str | Path]) -> list[NewDraft]:
    return [NewDraft(_name(draft), _read(draft, "draft")) for draft in drafts]


def _name(draft: str | Path) -> str:
    if isinstance(draft, str):
        return "the draft"
    # A file's name need not be valid Unicode, and a stored one must be.
    return "standard input" if draft == Path("-") else str(draft).encode(errors="replace").decode()


def _task_text(source: str | Path, role: str) -> str:
    text = _read(source, role)
    if not text.strip():
        raise InputError(f"The {role} is empty. Fill it in, or leave it out.")
    return text


def _read(source: str | Path, role: str) -> str:
    if isinstance(source, Path):
        return read_document(source)
    if _FILE_NAME.fullmatch(source):
        raise InputError(
            f'The {role} "{source}" looks like the name of a file. To read it, pass Path("{source}").'
        )
    return check_text(source, f"The {role}")
