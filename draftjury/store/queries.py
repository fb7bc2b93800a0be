"""Reads. Rows come back as plain result rows, which have their table's fields and cost far less to build."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import fsum
from typing import Any, TypeVar, cast, get_args

from sqlalchemy import Row, Select, Table, bindparam, func, select

from draftjury.judges.protocol import QuoteMatch
from draftjury.store.chain import CHAIN
from draftjury.store.database import Database
from draftjury.store.tables import (
    AttemptRow,
    EntryRow,
    JudgmentRow,
    Record,
    RedactionRow,
    SourcesRow,
    table_of,
)
from draftjury.versions import keys

R = TypeVar("R", bound=Record)
_KEYS_PER_QUERY = 500

# JSON escapes the quotation marks inside a string, so a judge's own words cannot look like this.
_MATCH = re.compile(r'"match":"(\w+)"')


def rows(database: Database, record: type[R], **equal: object) -> Sequence[R]:
    """The matching records, oldest first."""
    table = table_of(record)
    query = table.select().filter_by(**equal).order_by(table.c.seq)
    return cast(Sequence[R], database.connection.execute(query).all())


def newest(database: Database, record: type[R], **equal: object) -> R | None:
    return cast(R | None, database.connection.execute(_newest(table_of(record), *equal), equal).first())


@cache
def _newest(table: Table, *columns: str) -> Select[Any]:
    """Building a query takes longer than running it, and this one runs for every judgment."""
    wanted: dict[str, Any] = {column: bindparam(column) for column in columns}
    return table.select().filter_by(**wanted).order_by(table.c.seq.desc()).limit(1)


def rows_among(database: Database, record: type[R], column: str, values: Collection[object]) -> Iterator[R]:
    """The records whose `column` is one of `values`; oldest first for any one key."""
    return cast(Iterator[R], columns_among(database, record, column, values, list(table_of(record).c.keys())))


def absent(database: Database, record: type[Record], column: str, values: Collection[str]) -> list[str]:
    present = {key for (key,) in columns_among(database, record, column, values, [column])}
    return [key for key in values if key not in present]


def raw_scores(database: Database, jobs: Collection[str]) -> dict[str, str]:
    """The `scores` of each of these jobs that has a judgment."""
    return dict(map(tuple, columns_among(database, JudgmentRow, "job", jobs, ["job", "scores"])))


def costs(database: Database, jobs: Collection[str]) -> Iterator[tuple[str, float | None, float, bool]]:
    """The job, cost and seconds of each attempt, and whether it was in a batch."""
    attempts = columns_among(database, AttemptRow, "job", jobs, ["job", "cost", "seconds", "batched"])
    return ((job, cost, seconds, batched) for job, cost, seconds, batched in attempts)


def next_number(database: Database, record: type[Record]) -> int:
    return int(database.connection.scalar(select(func.max(table_of(record).c.number))) or 0) + 1


def count(database: Database, record: type[Record], **equal: object) -> int:
    query = select(func.count()).select_from(table_of(record)).filter_by(**equal)
    return int(database.connection.scalar(query) or 0)


def link_at(database: Database, seq: int) -> str:
    return str(database.connection.scalar(select(CHAIN.c.link).where(CHAIN.c.seq == seq)))


def label_at(database: Database, seq: int) -> str:
    return str(database.connection.scalar(select(CHAIN.c.label).where(CHAIN.c.seq == seq)))


def label_of_link(database: Database, start: str) -> str | None:
    """The record whose link starts with these characters, if it is there whole."""
    found = database.connection.execute(
        CHAIN.select().where(CHAIN.c.link.startswith(start, autoescape=True))
    ).first()
    return None if found is None or str(found.seq) in seals(database) else str(found.label)


def column(database: Database, record: type[Record], name: str, **equal: object) -> Sequence[Any]:
    table = table_of(record)
    return database.connection.scalars(select(table.c[name]).filter_by(**equal).order_by(table.c.seq)).all()


def last_board_scoring(database: Database, writer: str) -> int | None:
    entries = table_of(EntryRow)
    query = select(func.max(entries.c.board)).where(entries.c.writer == writer, entries.c.score.is_not(None))
    return cast(int | None, database.connection.scalar(query))


def columns_among(
    database: Database,
    record: type[Record],
    column: str,
    values: Collection[object],
    wanted: Sequence[str],
    *,
    before: int | None = None,
) -> Iterator[Row[*tuple[Any, ...]]]:
    """Of the records before that place in the chain, or of all."""
    query, distinct = _among(table_of(record), column, *wanted), list(dict.fromkeys(values))
    if before is not None:
        query = query.where(table_of(record).c.seq < before)
    for start in range(0, len(distinct), _KEYS_PER_QUERY):
        chunk = distinct[start : start + _KEYS_PER_QUERY]
        yield from database.connection.execute(query, {"keys": chunk}).all()


@cache
def _among(table: Table, column: str, *wanted: str) -> Select[Any]:
    """Built once, since every paid job asks about itself twice."""
    query = select(*table.c[wanted]).where(table.c[column].in_(bindparam("keys")))
    # This is the order of the index, so that no row is copied to be sorted.
    return query.order_by(table.c[column], table.c.seq)


@dataclass(frozen=True)
class CallCounts:
    judgments: int
    calls: int
    failed_calls: int
    unanswered: set[str]
    """The jobs with a failed call and no judgment."""
    matches: dict[str, int]
    cost: float | None
    """None if an accepted call has no known price."""


def count_calls(database: Database, jobs: Collection[str], before: int | None, reader: int = 1) -> CallCounts:
    """Of the records before that place in the chain, or of all."""
    found: list[str] = []
    answered, readings = set(), [keys.reading_key(job, reader) for job in jobs]
    for job, answers in columns_among(
        database, JudgmentRow, "job", readings, ["job", "answers"], before=before
    ):
        answered.add(keys.paid_key(job))
        found += _MATCH.findall(answers)
    attempts = columns_among(database, AttemptRow, "job", jobs, ["job", "failure", "cost"], before=before)
    calls = [(job, failure is not None, cost) for job, failure, cost in attempts]
    priced = all(failed or cost is not None for _, failed, cost in calls)
    return CallCounts(
        judgments=len(answered),
        calls=len(calls),
        failed_calls=sum(failed for _, failed, _ in calls),
        unanswered={job for job, failed, _ in calls if failed} - answered,
        matches=dict.fromkeys(get_args(QuoteMatch), 0) | Counter(found),
        cost=fsum(cost or 0 for _, _, cost in calls) if priced else None,
    )


def is_known_source(database: Database, key: str) -> bool:
    return database.connection.execute(table_of(SourcesRow).select().filter_by(key=key)).first() is not None


def remember_source(database: Database, key: str) -> None:
    with database.writing():
        if not is_known_source(database, key):
            database.connection.execute(table_of(SourcesRow).insert(), {"key": key})


def first_link(database: Database, *records: type[Record]) -> str | None:
    kinds = CHAIN.c.kind.in_([table_of(record).name for record in records])
    query = select(CHAIN.c.link).where(kinds).order_by(CHAIN.c.seq).limit(1)
    return cast(str | None, database.connection.scalar(query))


def seals(database: Database) -> dict[str, str]:
    """By a record's `seq` or a text's hash. There are none but in a public bundle."""
    return {row.name: row.seal for row in database.connection.execute(table_of(RedactionRow).select())}
