"""Scoring new drafts, in a project or without one, and the scores that were kept."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from draftjury.api.records import Records
from draftjury.datasets.documents import DOCUMENT_SUFFIXES, check_text, read_document
from draftjury.datasets.model import Task
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import validated
from draftjury.runner.jobs import Estimate
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.cohort import opened
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.evidence import ScoredDraft, single_score, single_scorecard
from draftjury.scoring.inputs import StoredTask
from draftjury.scoring.judging import plan_judging
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.single import NewDraft, keep, score_drafts, submit
from draftjury.scoring.tasks import project_tasks
from draftjury.scoring.work import Spending as Spending
from draftjury.store import queries
from draftjury.store.database import connect
from draftjury.store.tables import ScoreRow
from draftjury.store.texts import load_text, remembered_text, text_or_none
from draftjury.versions.setup import Setup, offline_setup, read_setup

_FILE_NAME = re.compile(r"[^\n]{1,260}\.(md|markdown|txt|docx|html?|pdf|srt|vtt)", re.IGNORECASE)

_RECENT = 8
_OPENING = 80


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
            texts = {
                name: _task_text(setup, source, name) for name, source in given.items() if source is not None
            }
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
        submission = submit(database, setup, wanted.resolve(setup), _new_drafts(setup, drafts))
        scored = score_drafts(database, setup, submission, Spending())
        return [single_scorecard(database, None, submission.assignment, draft, None) for draft in scored]


def in_project(
    folder: Path, location: Path | str, drafts: Sequence[str | Path], wanted: TaskChoice, spending: Spending
) -> list[Scorecard]:
    with opened(folder, location) as (database, setup):
        submission = submit(database, setup, wanted.resolve(setup), _new_drafts(setup, drafts))
        scored = score_drafts(database, setup, submission, spending)
        return [keep(database, submission.assignment, draft) for draft in scored]


def estimate(
    folder: Path, location: Path | str, drafts: Sequence[str | Path], wanted: TaskChoice
) -> Estimate:
    with opened(folder, location) as (database, setup):
        submission = submit(database, setup, wanted.resolve(setup), _new_drafts(setup, drafts))
        return estimate_lanes(
            plan_judging(database, setup, submission.cohort, submission.panel).lanes, batch=False
        )


def _new_drafts(setup: Setup, drafts: Sequence[str | Path]) -> list[NewDraft]:
    return [NewDraft(_name(draft), _read(setup, draft, "draft")) for draft in drafts]


def _name(draft: str | Path) -> str:
    if isinstance(draft, str):
        return "the draft"
    # A file's name need not be valid Unicode, and a stored one must be.
    return "standard input" if draft == Path("-") else str(draft).encode(errors="replace").decode()


def _task_text(setup: Setup, source: str | Path, role: str) -> str:
    text = _read(setup, source, role)
    if not text.strip():
        raise InputError(f"The {role} is empty. Fill it in, or leave it out.")
    return text


def _read(setup: Setup, source: str | Path, role: str) -> str:
    if isinstance(source, Path):
        return setup.read(source)
    if _FILE_NAME.fullmatch(source):
        raise InputError(
            f'The {role} "{source}" looks like the name of a file. To read it, pass Path("{source}").'
        )
    return check_text(source, f"The {role}")


@dataclass(frozen=True)
class KeptScore:
    number: int
    version: int
    task: str
    score: float
    opening: str


@dataclass(frozen=True)
class Revisable:
    """A scored draft, with what it was scored against."""

    text: str
    task: str
    brief: str | None
    research: str | None
    reference: str | None
    target_words: int | None


def tasks_on_offer(folder: Path) -> dict[str, Task]:
    """A project needs no tasks: a draft can bring its own brief."""
    setup = read_setup(folder)
    path = setup.data_path("tasks", setup.config.data.tasks)
    return project_tasks(setup) if path.is_file() or any(path.glob("*")) else {}


def recent_scores(records: Records) -> list[KeptScore]:
    """Newest first."""
    with records.reading() as database:
        last = queries.next_number(database, ScoreRow)
        rows = queries.rows_among(database, ScoreRow, "number", range(last - _RECENT, last))
        kept = [(row, ScoredDraft.model_validate_json(row.content)) for row in rows]
        return [
            KeptScore(
                row.number, row.version, each.task.id, each.score, load_text(database, each.text)[:_OPENING]
            )
            for row, each in reversed(kept)
        ]


def kept_scorecard(records: Records, number: int) -> Scorecard:
    return _kept(records, number)[0]


def compare_kept(records: Records, old: int, new: int) -> Comparison:
    (before, *old_terms), (after, *new_terms) = _kept(records, old), _kept(records, new)
    if old_terms != new_terms or before.version != after.version:
        raise InputError(
            f"Scores {old} and {new} differ in their task, version or judges, so they do not compare. "
            "Open the first, and revise it."
        )
    return compare_cards(before, after)


def revisable(records: Records, number: int) -> Revisable:
    with records.reading() as database:
        draft = single_score(database, number)[2]
        task, allowed = draft.task, draft.task.word_range
        # A target lies in the middle of the range that it allows.
        target = round((allowed.low + allowed.high) / 2) if allowed and allowed.low and allowed.high else None
        brief, research, reference = (
            text_or_none(database, name) for name in (task.brief, task.research, task.reference)
        )
        return Revisable(load_text(database, draft.text), task.id, brief, research, reference, target)


def read_upload(location: Path | str, name: str, data: bytes) -> str:
    """The text of a file that a browser sent. Of its name, only a known suffix touches the disk."""
    suffix = PurePosixPath(name).suffix.lower()
    with tempfile.TemporaryDirectory(prefix="draftjury-") as folder, connect(location) as database:
        path = Path(folder, f"upload{suffix if suffix in DOCUMENT_SUFFIXES else ''}")
        path.write_bytes(data)
        try:
            return read_document(path, partial(remembered_text, database))
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None


def _kept(records: Records, number: int) -> tuple[Scorecard, StoredTask, tuple[str, ...]]:
    with records.reading() as database:
        row, assignment, draft = single_score(database, number)
        return single_scorecard(database, row.version, assignment, draft, number), draft.task, draft.judges
