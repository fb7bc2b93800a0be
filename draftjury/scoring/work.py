"""The judging that a cohort still needs, and getting it done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from draftjury.datasets.model import DraftId
from draftjury.errors import IncompleteError
from draftjury.judges.protocol import Answers
from draftjury.metrics.length import WordRange
from draftjury.providers.calls import Call, Job
from draftjury.providers.lanes import Lane, LaneProgress, RunReport
from draftjury.providers.runner import run_lanes
from draftjury.scoring.answers import case_for
from draftjury.scoring.assignment import Assignment, assign_all
from draftjury.scoring.cohort import Cohort
from draftjury.scoring.combine import Marks
from draftjury.scoring.entries import Entry
from draftjury.scoring.judging import judging_lane, unjudged, with_failures
from draftjury.scoring.marks import load_marks, measure_new
from draftjury.store.database import Database
from draftjury.store.texts import load_text
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat
from draftjury.wording import counted, dollars

OnProgress = Callable[[LaneProgress], None]
RETIRED_UNJUDGED = "It was not judged under this version, as its writer is retired."
_USUAL_WORDS = 1000


@dataclass(frozen=True)
class Spending:
    """How a run may spend, and who hears of its progress."""

    budget: float | None = None
    batch: bool = False
    on_progress: OnProgress | None = None

    def run(self, lanes: Sequence[Lane[Any]]) -> RunReport:
        return run_lanes(lanes, budget=self.budget, batch=self.batch, on_progress=self.on_progress)


@dataclass(frozen=True)
class Work:
    entries: Sequence[Entry]
    marks: Mapping[DraftId, Marks]
    lanes: Sequence[Lane[Answers]]


def plan(
    database: Database,
    setup: Setup,
    cohort: Cohort,
    panel: Sequence[Seat],
    on_progress: OnProgress | None = None,
) -> Work:
    def on_measured(done: int, total: int) -> None:
        if on_progress:
            on_progress(LaneProgress(name="word counts", total=total, done=done, failed=0, cost=0))

    assignments = assign_all(setup.version, cohort.inputs.tasks)
    measure_new(database, assignments, cohort.entries, on_measured)
    marks = load_marks(database, assignments, cohort.entries)
    entries = with_failures(database, cohort.entries, marks)
    retired = [entry for entry in entries if entry.id.writer in cohort.inputs.retired]
    unpaid = {entry.id for seat in panel for entry in unjudged(retired, marks, seat)}
    entries = [replace(entry, failure=RETIRED_UNJUDGED) if entry.id in unpaid else entry for entry in entries]
    lanes = [judging_lane(database, seat, setup.judges[seat.name], entries, marks) for seat in panel]
    return Work(entries, marks, lanes)


def with_unwritten(
    database: Database, setup: Setup, cohort: Cohort, lanes: Sequence[Lane[Answers]]
) -> list[Lane[Answers]]:
    """For an estimate only: the lanes, with a stand-in for each draft that `generate` has yet to write."""
    assignments = assign_all(setup.version, cohort.inputs.tasks)
    unwritten = [
        (str(entry.id), assignments[entry.id.task])
        for entry in cohort.entries
        if entry.text is None and entry.id.writer not in cohort.inputs.retired
    ]
    text_of = cache(partial(load_text, database))

    def calls(judge: str, assignment: Assignment) -> Sequence[Call[Answers]]:
        allowed = assignment.task.word_range or WordRange()
        draft = "about " * round(allowed.high or allowed.low or _USUAL_WORDS)
        return setup.judges[judge].calls(case_for(assignment, draft, text_of))

    def jobs(judge: str) -> list[Job[Answers]]:
        return [
            Job(name, name, each.context, partial(calls, judge, each))
            for name, each in unwritten
            if each.panel
        ]

    return [replace(lane, jobs=[*lane.jobs, *jobs(lane.name)]) for lane in lanes]


def judge(
    database: Database, setup: Setup, cohort: Cohort, panel: Sequence[Seat], spending: Spending, *, goal: str
) -> tuple[Work, RunReport]:
    """Get the whole panel's judgment of every draft, or raise `IncompleteError`, naming `goal`."""
    work = plan(database, setup, cohort, panel, spending.on_progress)
    report = spending.run(work.lanes)
    if any(lane.jobs for lane in work.lanes):
        work = plan(database, setup, cohort, panel)
    if any(lane.jobs for lane in work.lanes):
        raise IncompleteError(_shortfall(goal, work, panel, report))
    return work, report


def uncounted_cost(report: RunReport) -> list[str]:
    return [
        f'{counted(lane.lost_calls, "call")} to "{lane.name}" timed out or broke off, and may be billed too.'
        for lane in report.lanes
        if lane.lost_calls
    ]


def _shortfall(goal: str, work: Work, panel: Sequence[Seat], report: RunReport) -> str:
    total = sum(not entry.failure for entry in work.entries)
    reasons = {failure.key: failure.reason for lane in report.lanes for failure in lane.failures}
    lines = [f"Cannot {goal}.", *([report.stopped] if report.stopped else [])]
    for seat, lane in zip(panel, work.lanes, strict=True):
        if missing := unjudged(work.entries, work.marks, seat):
            lines.append(f'  The judge "{seat.name}" has not scored {len(missing):,} of {total:,} drafts.')
            failed = [job for job in lane.jobs if job.key in reasons]
            lines += [f"    The {job.label} failed: {reasons[job.key]}" for job in failed[:3]]
    lines += [f"The cost of this try: {dollars(report.cost)}.", *uncounted_cost(report)]
    kept = sum(len(marks.raw) for marks in work.marks.values())
    lines.append(f"Try again: only what is missing is redone, and the {kept:,} stored judgments are reused.")
    if reasons and not report.stopped:
        lines.append(
            "A draft that a judge keeps refusing can be recorded under [[failed]] in draftjury.toml."
        )
    return "\n".join(lines)
