"""Counting the calls, judgments and quotes of many jobs."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any, get_args

from sqlalchemy import bindparam, select

from draftjury.judges.protocol import Match
from draftjury.store.chain import table_of
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, JudgmentRow, Record

# JSON escapes the quotation marks inside a string, so a judge's own words cannot look like this.
_MATCH = re.compile(r'"match":"(\w+)"')
_JOBS_PER_QUERY = 500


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
    for job, answers in _columns(database, JudgmentRow, jobs, before, "answers"):
        answered.add(job)
        for match in _MATCH.findall(answers):
            matches[match] += 1
    attempts = _columns(database, AttemptRow, jobs, before, "failure", "cost")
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


def _columns(
    database: Database, record: type[Record], jobs: Collection[str], before: int | None, *names: str
) -> Iterator[Sequence[Any]]:
    table = table_of(record)
    query = select(table.c.job, *(table.c[name] for name in names))
    query = query.where(table.c.job.in_(bindparam("jobs", expanding=True)))
    if before is not None:
        query = query.where(table.c.seq < before)
    distinct = sorted(set(jobs))
    for start in range(0, len(distinct), _JOBS_PER_QUERY):
        yield from database.connection.execute(
            query, {"jobs": distinct[start : start + _JOBS_PER_QUERY]}
        ).all()
