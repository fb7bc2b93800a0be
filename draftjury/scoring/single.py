"""Scoring drafts by themselves, outside any board."""

from collections.abc import Sequence
from dataclasses import dataclass

from draftjury.datasets.model import DraftId, Task
from draftjury.errors import IncompleteError, InputError
from draftjury.scoring.cohort import EMPTY, Cohort, save_tasks
from draftjury.scoring.combine import as_lines, combine, is_calibrated
from draftjury.scoring.evidence import ScoredDraft, single_scorecard
from draftjury.scoring.history import frozen_lines, load_version, settled_version, version_number
from draftjury.scoring.inputs import Assignment, Entry, Inputs, assign
from draftjury.scoring.judging import judge_drafts
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.work import Spending
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import ScoreRow
from draftjury.store.texts import Texts, keep_inputs
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat


@dataclass(frozen=True)
class NewDraft:
    name: str
    text: str


@dataclass(frozen=True)
class Submission:
    assignment: Assignment
    cohort: Cohort
    panel: Sequence[Seat]
    """Only the evidence judges, until the typed judges are calibrated."""


def submit(database: Database, setup: Setup, task: Task, drafts: Sequence[NewDraft]) -> Submission:
    version_number(database, setup.version)
    if empty := [draft.name for draft in drafts if not draft.text.strip()]:
        raise InputError(f"{empty[0]}: {EMPTY} Write it, then score it again.")
    tasks = save_tasks(database, {task.id: task})
    texts = Texts()
    entries = [
        Entry(DraftId(task.id, draft.name, str(place)), texts.add(draft.text))
        for place, draft in enumerate(drafts, 1)
    ]
    keep_inputs(database, texts)
    assignment = assign(setup.version, tasks[task.id])
    ready = is_calibrated(assignment, as_lines(frozen_lines(database, setup.version)))
    panel = [seat for seat in setup.version.panel if ready or seat.kind == "evidence"]
    return Submission(assignment, Cohort(Inputs(tasks=tasks), entries), panel)


def score_drafts(
    database: Database, setup: Setup, submission: Submission, spending: Spending
) -> list[ScoredDraft]:
    work, _ = judge_drafts(
        database, setup, submission.cohort, submission.panel, spending, goal="give a score"
    )
    judges = tuple(seat.name for seat in submission.panel)
    lines = tuple(line for line in frozen_lines(database, setup.version) if line.judge in judges)
    drafts = []
    for entry in work.entries:
        if entry.failure or entry.text is None:
            raise IncompleteError(f"{entry.id.writer} gets no score. {entry.failure}")
        scored = combine(work.marks[entry.id].only(judges), as_lines(lines))
        drafts.append(
            ScoredDraft(
                name=entry.id.writer,
                task=submission.assignment.task,
                text=entry.text,
                judges=judges,
                lines=lines,
                score=scored.score,
                metrics=dict(scored.metrics),
            )
        )
    return drafts


def keep(database: Database, assignment: Assignment, draft: ScoredDraft) -> Scorecard:
    """Store a score, so that it can be traced later. The same score again keeps its number."""
    content = draft.model_dump_json()
    with database.writing():
        version = settled_version(database, assignment.version)
        same = queries.newest(database, ScoreRow, version=version, content=content)
        number = same.number if same else queries.next_number(database, ScoreRow)
        if same is None:
            row = ScoreRow(number=number, version=version, content=content)
            append(database, [(f"single score {number}, of {draft.name}", row)])
    return single_scorecard(
        database, version, assign(load_version(database, version), draft.task), draft, number
    )
