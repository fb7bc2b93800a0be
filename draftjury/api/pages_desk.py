"""What the editor's desk reads: the tasks to choose from, earlier scores, and dropped files."""

import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from draftjury.api.project import Project
from draftjury.api.records import Records
from draftjury.datasets.documents import DOCUMENT_SUFFIXES, read_document
from draftjury.datasets.model import Task
from draftjury.errors import InputError
from draftjury.scoring.assignment import StoredTask
from draftjury.scoring.cohort import project_tasks
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.evidence import ScoredDraft, single_score, single_scorecard
from draftjury.scoring.scorecard import Scorecard
from draftjury.store import queries
from draftjury.store.tables import ScoreRow
from draftjury.store.texts import load_text, text_or_none
from draftjury.versions.setup import read_setup

_RECENT = 8
_OPENING = 80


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


def tasks_on_offer(project: Project) -> dict[str, Task]:
    """A project needs no tasks: a draft can bring its own brief."""
    setup = read_setup(project.folder)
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


def read_upload(name: str, data: bytes) -> str:
    """The text of a file that a browser sent. Of its name, only a known suffix touches the disk."""
    suffix = PurePosixPath(name).suffix.lower()
    with tempfile.TemporaryDirectory(prefix="draftjury-") as folder:
        path = Path(folder, f"upload{suffix if suffix in DOCUMENT_SUFFIXES else ''}")
        path.write_bytes(data)
        try:
            return read_document(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None


def _kept(records: Records, number: int) -> tuple[Scorecard, StoredTask, tuple[str, ...]]:
    with records.reading() as database:
        row, assignment, draft = single_score(database, number)
        return single_scorecard(database, row.version, assignment, draft, number), draft.task, draft.judges
