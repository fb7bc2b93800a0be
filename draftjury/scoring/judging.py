"""Measuring drafts, and getting the judgments that they still need."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from draftjury.datasets.model import DraftId
from draftjury.judges.protocol import Answers, Judge
from draftjury.metrics.measurements import Measurable, WordRange
from draftjury.processes import Processes
from draftjury.providers.calls import Call
from draftjury.runner.jobs import Job, Lane, LaneProgress, OnProgress, RunReport
from draftjury.scoring.cohort import Cohort
from draftjury.scoring.combine import MOST_COPIED, Marks
from draftjury.scoring.evidence import load_marks
from draftjury.scoring.inputs import (
    Assignment,
    Entry,
    StoredTask,
    assign_all,
    case_for,
    dump_answers,
    dump_scores,
    merged,
    own_words,
)
from draftjury.scoring.work import Spending, complete, reread
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import FailureRow, JudgmentRow, MeasurementRow
from draftjury.store.texts import Texts, keep_inputs, load_text, reading_ahead
from draftjury.store.twins import share_replies, twins, twins_of
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat

RETIRED_UNJUDGED = "It was not judged under this version, as its writer is retired."
_PER_STEP = 200
_USUAL_WORDS = 1000


def measure_new(
    database: Database,
    assignments: Mapping[str, Assignment],
    entries: Sequence[Entry],
    on_measured: Callable[[int, int], None] | None = None,
) -> None:
    wanted = {
        assignments[entry.id.task].measurement_key(entry.text): entry
        for entry in entries
        if entry.text and not entry.failure
    }
    new = queries.absent(database, MeasurementRow, "key", wanted)
    if not new:
        return
    from draftjury.metrics.measure import measure_each

    steps = [new[start : start + _PER_STEP] for start in range(0, len(new), _PER_STEP)]

    text_of = reading_ahead(database, [str(wanted[key].text) for key in new])

    def texts(step: Sequence[str]) -> list[Measurable]:
        drafts = (wanted[key] for key in step)
        cases = (case_for(assignments[each.id.task], text_of(str(each.text)), text_of) for each in drafts)
        return [each.measurable for each in cases]

    for done, (step, found) in enumerate(
        zip(steps, Processes.for_drafts(len(new)).map(measure_each, map(texts, steps)), strict=True)
    ):
        rows = {
            key: MeasurementRow(key=key, content=content) for key, content in zip(step, found, strict=True)
        }
        with database.writing():
            absent = queries.absent(database, MeasurementRow, "key", rows)
            append(database, [(f"measurement of {wanted[key].id}", rows[key]) for key in absent])
        if on_measured:
            on_measured(done * _PER_STEP + len(rows), len(new))


def with_failures(database: Database, cohort: Cohort, marks: Mapping[DraftId, Marks]) -> list[Entry]:
    """Record as failed the drafts that can never be judged, such as those with no spoken words."""
    entries = cohort.entries
    reasons = {draft: why for draft, known in marks.items() if (why := _unscorable(known, cohort.competes))}
    awaited = [
        (entry.id, seat.name, known.assignment.paid_key(seat, entry.text))
        for entry in entries
        if entry.text and (known := marks.get(entry.id))
        for seat in known.assignment.panel
        if seat.name not in known.raw
    ]
    failures = queries.rows_among(database, FailureRow, "job", [job for _, _, job in awaited])
    final = {row.job: row.reason for row in failures if row.final}
    for draft, judge, job in awaited:
        if job in final:
            reasons.setdefault(draft, f'The judge "{judge}" cannot score it: {own_words(final[job])}')
    return [replace(entry, failure=reasons[entry.id]) if entry.id in reasons else entry for entry in entries]


def _unscorable(marks: Marks, competes: bool) -> str | None:
    if competes and marks.copied > MOST_COPIED:
        return copied_reason(marks.copied)
    if not marks.words:
        return "The draft has no spoken words, only cues or markup."
    return (
        None if any(metric.weight for metric in marks.metrics) else "No weighted metric applies to the draft."
    )


def copied_reason(share: float) -> str:
    return f"The draft is copied: {share:.0%} of its spoken words are the reference's."


def copies(database: Database, setup: Setup, cohort: Cohort) -> dict[DraftId, float]:
    """The drafts that are mostly their task's reference, with how much."""
    assignments = assign_all(setup.version, cohort.inputs.tasks)
    entries = [entry for entry in cohort.entries if cohort.inputs.tasks[entry.id.task].reference]
    measure_new(database, assignments, entries)
    marks = load_marks(database, assignments, entries)
    return {draft: each.copied for draft, each in marks.items() if each.copied > MOST_COPIED}


def unjudged(entries: Sequence[Entry], marks: Mapping[DraftId, Marks], seat: Seat) -> list[Entry]:
    return [
        entry
        for entry in entries
        if not entry.failure and marks[entry.id].assignment.panel and seat.name not in marks[entry.id].raw
    ]


def judging_lane(
    database: Database, seat: Seat, judge: Judge, entries: Sequence[Entry], marks: Mapping[DraftId, Marks]
) -> Lane[Answers]:
    owed = unjudged(entries, marks, seat)
    text_of = reading_ahead(database, [str(entry.text) for entry in owed])

    def calls(assignment: Assignment, text: str) -> Sequence[Call[Answers]]:
        return judge.calls(case_for(assignment, text_of(text), text_of))

    def same_words(assignment: Assignment, text: str) -> list[str]:
        """Looked up afresh, since another command may have stored a twin meanwhile."""
        found = twins_of(database, text) if seat.is_model else ()
        return [assignment.paid_key(seat, each) for each in found]

    alike = twins(database, [str(entry.text) for entry in owed] if seat.is_model else ())
    # Drafts with the same words share one job, and so one payment.
    jobs: dict[str, Job[Answers]] = {}
    texts, shared = dict[str, str](), dict[str, list[str]]()
    for entry in owed:
        assignment, text = marks[entry.id].assignment, str(entry.text)
        key = assignment.paid_key(seat, text)
        texts[key], shared[key] = text, [assignment.paid_key(seat, each) for each in alike.get(text, [text])]
        label = f'judgment of {entry.id} by "{seat.name}"'
        work = partial(calls, assignment, text), partial(same_words, assignment, text)
        jobs.setdefault(shared[key][0], Job(key, label, assignment.context, *work))
    share_replies(database, shared)
    ledger = StoreLedger(
        database,
        seat.hash,
        JudgmentRow,
        _finished,
        lambda key: text_of(texts[key]) if key in texts else "",
        seat.reader,
    )
    return Lane(seat.name, judge.route, list(jobs.values()), ledger)


def _finished(key: str, attempts: str, results: Sequence[Answers], texts: Texts) -> JudgmentRow:
    answers = merged(results)
    return JudgmentRow(job=key, attempts=attempts, scores=dump_scores(answers), answers=dump_answers(answers))


@dataclass(frozen=True)
class Judging:
    entries: Sequence[Entry]
    marks: Mapping[DraftId, Marks]
    panel: Sequence[Seat]
    lanes: Sequence[Lane[Answers]]

    @property
    def kept(self) -> int:
        return sum(len(marks.raw) for marks in self.marks.values())

    def owed_by(self, lane: Lane[Answers]) -> str:
        seat = next(seat for seat in self.panel if seat.name == lane.name)
        missing, total = (
            unjudged(self.entries, self.marks, seat),
            sum(not each.failure for each in self.entries),
        )
        return f'The judge "{seat.name}" has not scored {len(missing):,} of {total:,} drafts.'


def plan_judging(
    database: Database, setup: Setup, cohort: Cohort, panel: Sequence[Seat], on_progress: OnProgress = None
) -> Judging:
    """All that costs nothing is done: new texts are measured, and stored replies are read again."""

    def on_measured(done: int, total: int) -> None:
        if on_progress:
            on_progress(LaneProgress(name="word counts", total=total, done=done, failed=0, cost=0))

    def lanes(entries: Sequence[Entry]) -> list[Lane[Answers]]:
        return [judging_lane(database, seat, setup.judges[seat.name], entries, marks) for seat in panel]

    assignments = assign_all(setup.version, cohort.inputs.tasks)
    measure_new(database, assignments, cohort.entries, on_measured)
    marks = load_marks(database, assignments, cohort.entries)
    while reread(lanes(cohort.entries)):
        marks = load_marks(database, assignments, cohort.entries)
    entries = with_failures(database, cohort, marks)
    retired = [entry for entry in entries if entry.id.writer in cohort.inputs.retired]
    unpaid = {entry.id for seat in panel for entry in unjudged(retired, marks, seat)}
    entries = [replace(entry, failure=RETIRED_UNJUDGED) if entry.id in unpaid else entry for entry in entries]
    return Judging(entries, marks, panel, lanes(entries))


def judge_drafts(
    database: Database, setup: Setup, cohort: Cohort, panel: Sequence[Seat], spending: Spending, *, goal: str
) -> tuple[Judging, RunReport]:
    """Get the whole panel's judgment of every draft, or raise `IncompleteError`, naming `goal`."""
    plan = partial(plan_judging, database, setup, cohort, panel, spending.on_progress)
    spending = spending.settling(database, setup, None, lambda: plan().lanes)
    return complete(plan, spending, goal=goal, noun="judgment")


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
        return setup.judges[judge].calls(case_for(assignment, _stand_in(assignment.task), text_of))

    def jobs(judge: str) -> list[Job[Answers]]:
        return [
            Job(name, name, each.context, partial(calls, judge, each))
            for name, each in unwritten
            if each.panel
        ]

    return [replace(lane, jobs=[*lane.jobs, *jobs(lane.name)]) for lane in lanes]


def with_stand_ins(database: Database, cohort: Cohort) -> Cohort:
    """For an arena's estimate only, which needs a stored text of its own for each draft."""
    texts, inputs = Texts(), cohort.inputs
    entries = [
        each
        if each.text or each.id.writer in inputs.retired
        else Entry(each.id, texts.add(f"{each.generated_by} {_stand_in(inputs.tasks[each.id.task])}"))
        for each in cohort.entries
    ]
    keep_inputs(database, texts)
    barred = {writer: inputs.barred[writer] for writer in inputs.retired}
    return replace(cohort, inputs=inputs.model_copy(update={"barred": barred}), entries=entries)


def _stand_in(task: StoredTask) -> str:
    allowed = task.word_range or WordRange()
    return "about " * round(allowed.high or allowed.low or _USUAL_WORDS)
