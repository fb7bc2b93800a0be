"""Counting the calls, judgments and quotes of many jobs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from math import fsum
from typing import get_args

from draftjury.judges.protocol import Match
from draftjury.store.database import Database
from draftjury.store.queries import columns_among
from draftjury.store.tables import AttemptRow, JudgmentRow

# JSON escapes the quotation marks inside a string, so a judge's own words cannot look like this.
_MATCH = re.compile(r'"match":"(\w+)"')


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
    for job, answers in columns_among(database, JudgmentRow, "job", jobs, ["job", "answers"], before=before):
        answered.add(job)
        for match in _MATCH.findall(answers):
            matches[match] += 1
    attempts = columns_among(database, AttemptRow, "job", jobs, ["job", "failure", "cost"], before=before)
    calls = [(job, failure is not None, cost) for job, failure, cost in attempts]
    priced = all(failed or cost is not None for _, failed, cost in calls)
    return Tally(
        judgments=len(answered),
        calls=len(calls),
        failed_calls=sum(failed for _, failed, _ in calls),
        unanswered={job for job, failed, _ in calls if failed} - answered,
        matches=matches,
        cost=fsum(cost or 0 for _, _, cost in calls) if priced else None,
    )
