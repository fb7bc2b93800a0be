"""Which judgments are missing, as lanes for the runner; and what is still missing after it has run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from draftjury.datasets.model import DraftId
from draftjury.judges.protocol import Answers, Judge
from draftjury.providers.calls import Call, Job
from draftjury.providers.lanes import Lane
from draftjury.scoring.answers import case_for, dump_answers, dump_scores, merged
from draftjury.scoring.assignment import Assignment
from draftjury.scoring.combine import Marks
from draftjury.scoring.entries import Entry
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import FailureRow, JudgmentRow
from draftjury.store.texts import Texts, load_text
from draftjury.versions.version import Seat


def with_failures(
    database: Database, entries: Sequence[Entry], marks: Mapping[DraftId, Marks]
) -> list[Entry]:
    """Record as failed the drafts that can never be judged, such as those with no spoken words."""
    reasons = {draft: why for draft, known in marks.items() if (why := _unscorable(known))}
    awaited = [
        (entry.id, seat.name, known.assignment.judgment_key(seat, entry.text))
        for entry in entries
        if entry.text and (known := marks.get(entry.id))
        for seat in known.assignment.panel
        if seat.name not in known.raw
    ]
    failures = queries.rows_among(database, FailureRow, "job", [job for _, _, job in awaited])
    final = {row.job: row.reason for row in failures if row.final}
    for draft, judge, job in awaited:
        if job in final:
            reasons.setdefault(draft, f'The judge "{judge}" cannot score it: {final[job]}')
    return [replace(entry, failure=reasons[entry.id]) if entry.id in reasons else entry for entry in entries]


def _unscorable(marks: Marks) -> str | None:
    if not marks.words:
        return "The draft has no spoken words, only cues or markup."
    return (
        None if any(metric.weight for metric in marks.metrics) else "No weighted metric applies to the draft."
    )


def unjudged(entries: Sequence[Entry], marks: Mapping[DraftId, Marks], seat: Seat) -> list[Entry]:
    return [
        entry
        for entry in entries
        if not entry.failure and marks[entry.id].assignment.panel and seat.name not in marks[entry.id].raw
    ]


def judging_lane(
    database: Database, seat: Seat, judge: Judge, entries: Sequence[Entry], marks: Mapping[DraftId, Marks]
) -> Lane[Answers]:
    text_of: Callable[[str], str] = lru_cache(maxsize=64)(partial(load_text, database))

    def calls(assignment: Assignment, text: str) -> Sequence[Call[Answers]]:
        return judge.calls(case_for(assignment, text_of(text), text_of))

    # Drafts with the same text share one job, and so one payment.
    jobs: dict[str, Job[Answers]] = {}
    texts: dict[str, str] = {}
    for entry in unjudged(entries, marks, seat):
        assignment, text = marks[entry.id].assignment, str(entry.text)
        key = assignment.judgment_key(seat, text)
        label = f'judgment of {entry.id} by "{seat.name}"'
        jobs.setdefault(key, Job(key, label, assignment.context, partial(calls, assignment, text)))
        texts[key] = text
    ledger = StoreLedger(
        database, seat.hash, _finished, lambda key: text_of(texts[key]) if key in texts else ""
    )
    return Lane(seat.name, judge.route, list(jobs.values()), ledger)


def _finished(key: str, attempts: str, results: Sequence[Answers], texts: Texts) -> JudgmentRow:
    answers = merged(results)
    return JudgmentRow(job=key, attempts=attempts, scores=dump_scores(answers), answers=dump_answers(answers))
