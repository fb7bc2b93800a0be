"""Scoring drafts by themselves, outside any board, and checking their gates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

from draftjury.datasets.model import DraftId, Task
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.judges.evidence import EvidenceJudge
from draftjury.judges.pairwise import GateCall, GateVerdict
from draftjury.metrics.rubric import Gate
from draftjury.providers.calls import Result
from draftjury.runner.jobs import Job, Lane, OnProgress
from draftjury.scoring.cohort import Cohort, save_tasks
from draftjury.scoring.combine import as_lines, combine, is_calibrated
from draftjury.scoring.evidence import ScoredDraft
from draftjury.scoring.history import frozen_lines, version_number
from draftjury.scoring.inputs import Assignment, Entry, Inputs, assign, case_for
from draftjury.scoring.judging import Judging, plan_judging
from draftjury.scoring.scorecard import GateCheck, passage
from draftjury.scoring.work import Plan, Spending, complete, reread
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import VerdictRow
from draftjury.store.texts import Texts, keep_inputs, load_text
from draftjury.versions import keys
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat

_NOT_ASKED = "That takes one more call: add --gates."
_NOBODY_TO_ASK = "That takes a language model on the panel."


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
            scored = combine(marks, as_lines(lines))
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


@dataclass(frozen=True)
class Gatekeeper:
    """The panel's first language model checks the gates, under the keys that an arena uses."""

    database: Database
    setup: Setup

    @property
    def _seat(self) -> Seat | None:
        judges = self.setup.judges
        return next((s for s in self.setup.version.panel if isinstance(judges[s.name], EvidenceJudge)), None)

    def plan(self, drafts: Sequence[tuple[Assignment, str]]) -> OneLane[GateVerdict] | None:
        """For these assignments and hashes of texts. None where there is nothing to ask, or nobody."""
        seat, gated = self._seat, [(each, text) for each, text in drafts if _gates(each)]
        if seat is None or not gated:
            return None
        judge, text_of = self.setup.judges[seat.name], partial(load_text, self.database)
        assert isinstance(judge, EvidenceJudge)
        asked = {_gate_key(seat, each, text): (each, text) for each, text in gated}

        def calls(assignment: Assignment, text: str) -> list[GateCall]:
            return [GateCall(judge.route, case_for(assignment, text_of(text), text_of), _gates(assignment))]

        def lane() -> Lane[GateVerdict]:
            owed = [key for key in asked if self._verdict(seat, key) is None]
            jobs = [Job(key, "check of the gates", "", partial(calls, *asked[key])) for key in owed]
            ledger = StoreLedger(
                self.database,
                keys.arena_lane("gates", seat.arena_hash),
                VerdictRow,
                _verdict_row,
                lambda key: text_of(asked[key][1]) if key in asked else "",
                seat.reader,
            )
            return Lane(f"{seat.name}, gates", judge.route, jobs, ledger)

        reread([lane()])
        return OneLane(lane())

    def checks(self, assignment: Assignment, text: str) -> tuple[GateCheck, ...]:
        gates, seat = _gates(assignment), self._seat
        verdict = self._verdict(seat, _gate_key(seat, assignment, text)) if seat and gates else None
        if verdict is None:
            why = _NOT_ASKED if seat else _NOBODY_TO_ASK
            return tuple(
                GateCheck(gate=each.name, rule=each.rule, passed=None, explanation=why) for each in gates
            )
        draft = load_text(self.database, text)
        return tuple(
            GateCheck(
                gate=gate.name,
                rule=gate.rule,
                passed=result.passed,
                explanation=result.explanation,
                quote=result.quote and passage(draft, result.quote.start, result.quote.end),
            )
            for gate, result in zip(gates, verdict.results, strict=True)
        )

    def _verdict(self, seat: Seat, key: str) -> GateVerdict | None:
        row = queries.newest(self.database, VerdictRow, job=keys.reading_key(key, seat.reader))
        return GateVerdict.model_validate_json(row.content) if row else None


def _gates(assignment: Assignment) -> list[Gate]:
    gates = assignment.version.rubric.gates
    return [gate for gate in gates if all(getattr(assignment.task, text) for text in gate.needs)]


def _gate_key(seat: Seat, assignment: Assignment, text: str) -> str:
    version = assignment.version
    context = keys.gate_context(
        version.arena_method.gate_prompt, _gates(assignment), version.style_guide, assignment.task.hashes
    )
    return keys.gate_key(seat.arena_hash, context, text)


def _verdict_row(key: str, attempts: str, results: Sequence[GateVerdict], texts: Texts) -> VerdictRow:
    return VerdictRow(job=key, attempts=attempts, content=results[0].model_dump_json())
