"""Scoring drafts by themselves, outside any board."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

from draftjury.datasets.model import DraftId, Task
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.providers.calls import Call, Result
from draftjury.providers.route import Route
from draftjury.runner.jobs import Job, Lane, OnProgress
from draftjury.scoring.cohort import Cohort, save_tasks
from draftjury.scoring.combine import as_lines, calibrated, combine, is_calibrated
from draftjury.scoring.evidence import ScoredDraft
from draftjury.scoring.history import frozen_lines, version_number
from draftjury.scoring.inputs import Assignment, Entry, Inputs, assign
from draftjury.scoring.judging import Judging, plan_judging
from draftjury.scoring.work import Plan, Spending, complete, reread
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.texts import Texts, keep_inputs
from draftjury.store.twins import share_replies
from draftjury.versions import keys
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat


@dataclass(frozen=True)
class NewDraft:
    """A draft's text, with the name of the file that it came from."""

    name: str
    text: str
    original: bytes | None = None
    """The file itself, if it is a Word document."""


@dataclass(frozen=True)
class Unscored:
    """A draft that got no score."""

    name: str
    error: DraftjuryError


class _Alone(DraftId):
    """Labels are chained, and so published. This one names no file."""

    def __str__(self) -> str:
        return self.writer


@dataclass(frozen=True)
class Submission:
    database: Database
    setup: Setup
    drafts: Sequence[NewDraft]
    assignments: Sequence[Assignment]
    cohort: Cohort
    panel: Sequence[Seat]
    """Only the evidence judges, until the typed judges are calibrated."""

    def plan(self, on_progress: OnProgress = None) -> Judging:
        return plan_judging(self.database, self.setup, self.cohort, self.panel, on_progress)

    def results(self, work: Judging, shortfall: IncompleteError | None) -> list[ScoredDraft | Unscored]:
        """`shortfall` says why any judgments are missing."""
        judges = tuple(seat.name for seat in self.panel)
        lines = tuple(
            each for each in frozen_lines(self.database, self.setup.version) if each.judge in judges
        )

        def result(draft: NewDraft, assignment: Assignment, entry: Entry) -> ScoredDraft | Unscored:
            if entry.failure or entry.text is None:
                return Unscored(draft.name, IncompleteError(f"{draft.name} gets no score. {entry.failure}"))
            marks = work.marks[entry.id].only(judges)
            if assignment.panel and len(marks.raw) < len(judges):
                return Unscored(draft.name, shortfall or IncompleteError(f"{draft.name} is not judged yet."))
            scored = combine(calibrated(marks, as_lines(lines)))
            return ScoredDraft(
                name=draft.name,
                task=assignment.task,
                text=entry.text,
                judges=judges,
                lines=lines,
                score=scored.score,
                metrics=dict(scored.metrics),
            )

        return list(map(result, self.drafts, self.assignments, work.entries))


def submit(
    database: Database,
    setup: Setup,
    drafts: Sequence[NewDraft],
    tasks: Sequence[Task],
    *,
    panel: Sequence[Seat] | None = None,
    is_published: bool = False,
) -> Submission:
    """Each draft has a task of its own. A published script is kept as private as a reference."""
    version_number(database, setup.version)
    stored = save_tasks(database, {str(place): task for place, task in enumerate(tasks)})
    texts, entries = Texts(), []
    for place, draft in enumerate(drafts):
        label = (
            f"{'published script' if is_published else 'draft'} {place + 1}" if drafts[1:] else "the draft"
        )
        entries.append(Entry(_Alone(str(place), label, ""), texts.add(draft.text)))
    keep_inputs(database, texts, list(texts) if is_published else ())
    assignments = [assign(setup.version, stored[entry.id.task]) for entry in entries]
    if panel is None:
        lines = as_lines(frozen_lines(database, setup.version))
        ready = all(is_calibrated(assignment, lines) for assignment in assignments)
        panel = [seat for seat in setup.version.panel if ready or seat.kind == "evidence"]
    return Submission(database, setup, drafts, assignments, Cohort(Inputs(tasks=stored), entries), panel)


@dataclass
class Steps:
    """Steps of work under one budget, where a step that falls short spoils only the drafts that it owes."""

    spending: Spending

    def take(self, plan: Callable[[], Plan], *, goal: str, noun: str) -> IncompleteError | None:
        try:
            report = complete(plan, self.spending, goal=goal, noun=noun, can_excuse=False)[1]
        except IncompleteError as error:
            if self.spending.budget is not None:
                self.spending = replace(self.spending, budget=0)
            return error
        self.spending = self.spending.left_after(report)
        return None

    def score(self, submission: Submission, goal: str = "give a score") -> list[ScoredDraft | Unscored]:
        shortfall = self.take(partial(submission.plan, self.spending.on_progress), goal=goal, noun="judgment")
        return submission.results(submission.plan(), shortfall)


@dataclass(frozen=True)
class OneLane(Generic[Result]):
    """A plan of some calls to one model."""

    lane: Lane[Result]
    kept: int = 0

    @property
    def lanes(self) -> Sequence[Lane[Result]]:
        return [self.lane]

    def owed_by(self, lane: Lane[Any]) -> str:
        return f'"{lane.route.settings.name}" has given no answer that can be used.'


def plan_calls(
    name: str,
    route: Route,
    ledger: StoreLedger[Result],
    label: str,
    calls: Mapping[str, Call[Result]],
    alike: Mapping[str, Sequence[str]],
) -> OneLane[Result]:
    """Those `calls` that are owed, by key. `alike` has the keys of each for drafts with the same words."""

    def lane() -> Lane[Result]:
        def is_owed(key: str) -> bool:
            return not queries.newest(ledger.database, ledger.table, job=keys.reading_key(key, ledger.reader))

        owed = {min(alike[key]): key for key in calls if is_owed(key)}
        return Lane(
            name, route, [Job(key, label, "", partial(list, [calls[key]])) for key in owed.values()], ledger
        )

    share_replies(ledger.database, alike)
    while reread([lane()]):
        pass
    return OneLane(lane())
