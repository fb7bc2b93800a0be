"""Counting the calls, judgments and quotes of many jobs."""

from collections.abc import Collection
from dataclasses import dataclass
from math import fsum
from typing import get_args

from draftjury.judges.protocol import Match
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, JudgmentRow


@dataclass(frozen=True)
class Tally:
    judgments: int
    calls: int
    failed_calls: int
    unanswered: set[str]
    """The jobs with a failed call and no judgment."""
    matches: dict[str, int]
    cost: float | None
    """None if an accepted call has no known price."""


def tally(database: Database, jobs: Collection[str], before: int | None) -> Tally:
    """Of the records before that place in the chain, or of all."""
    matches = dict.fromkeys(get_args(Match), 0)
    answered = set()
    for row in queries.rows_among(database, JudgmentRow, "job", jobs):
        if before is None or row.seq < before:
            answered.add(row.job)
            for match in matches:
                # JSON escapes the quotation marks inside a string, so a judge's words cannot look like this.
                matches[match] += row.answers.count(f'"match":"{match}"')
    calls = [
        (row.job, row.failure is not None, row.cost)
        for row in queries.rows_among(database, AttemptRow, "job", jobs)
        if before is None or row.seq < before
    ]
    priced = all(failed or cost is not None for _, failed, cost in calls)
    return Tally(
        judgments=len(answered),
        calls=len(calls),
        failed_calls=sum(failed for _, failed, _ in calls),
        unanswered={job for job, failed, _ in calls if failed} - answered,
        matches=matches,
        cost=fsum(cost or 0 for _, _, cost in calls) if priced else None,
    )
