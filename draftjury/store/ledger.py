"""The runner's ledger: each attempt and outcome is committed as it arrives, and can be read again."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Generic, NoReturn

from sqlalchemy import bindparam, select

from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.providers.calls import Call, Result, storable
from draftjury.providers.route import Route
from draftjury.runner.jobs import Attempt, BatchEntry, Done, Failed, Job
from draftjury.store import queries
from draftjury.store.chain import PREFLIGHT, append
from draftjury.store.database import Database, locked
from draftjury.store.tables import RECORDS, AttemptRow, BatchRow, FailureRow, Record, columns_of, table_of
from draftjury.store.texts import Texts, load_request, load_text, pack_request, private_texts, save_texts
from draftjury.store.twins import share_replies
from draftjury.versions import keys

_BATCHES = table_of(BatchRow)
_HOLDING = select(_BATCHES.c.name).where(
    _BATCHES.c.lane == bindparam("lane"), _BATCHES.c.content.contains(bindparam("job"))
)
_TABLE = "table"
_JOBS_PER_COMMIT = 200
_SECONDS_PER_COMMIT = 1
_WORTH_A_COMMIT = 0.05

_Reading = tuple[str, tuple[str, Record]]
"""A finished job's key, with its label and row."""


@dataclass
class _Unsaved:
    """What the next transaction will write."""

    attempts: list[tuple[str, AttemptRow]] = field(default_factory=list)
    done: list[tuple[Job[Any], Done[Any]]] = field(default_factory=list)
    failures: list[tuple[str, FailureRow]] = field(default_factory=list)
    batches: dict[str, Json | None] = field(default_factory=dict)
    texts: Texts = field(default_factory=Texts)
    since: float = field(default_factory=time.monotonic)


@dataclass
class StoreLedger(Generic[Result]):
    database: Database
    lane: str
    """A hash of the judge's or writer's identity, so that renaming one does not orphan its batches."""
    table: type[Record]
    finish: Callable[[str, str, Sequence[Result], Texts], Record]
    """Makes a finished job's row in `table` from its key, its accepted attempts and its results."""
    subject: Callable[[str], str]
    """The draft inside the requests of the job with this key."""
    reader: int = 1
    _accepted: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    _unsaved: _Unsaved = field(default_factory=_Unsaved)
    _is_held: bool = False
    _claims: dict[str, ExitStack] = field(default_factory=dict)

    def record(
        self, job: Job[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        if attempt is not None:
            self._add(
                job.key, f"attempt at the {job.label}", attempt, self.keep_request(job, attempt.request)
            )
        if isinstance(outcome, Done):
            self._unsaved.done.append((job, outcome))
        elif outcome is not None:
            reason = storable(self._discreet(outcome.reason))
            failure = FailureRow(job=job.key, reason=reason, final=outcome.inapplicable)
            self._unsaved.failures.append((f"failure of the {job.label}", failure))
        self._save_if_due()

    def record_preflight(self, attempt: Attempt) -> None:
        self._add(self.lane, PREFLIGHT, attempt, pack_request(attempt.request, "", self._unsaved.texts))
        self._save_if_due()

    def record_unread(self, entry: BatchEntry, attempt: Attempt) -> None:
        request = entry.request or pack_request(attempt.request, "", self._unsaved.texts)
        self._add(entry.job, f"attempt at the {entry.label}", attempt, request)
        self._save_if_due()

    def keep_request(self, job: Job[Result], request: Json) -> str:
        return pack_request(request, self.subject(job.key), self._unsaved.texts)

    def kept_request(self, name: str) -> Json:
        return load_request(self.database, name) or {}

    def _add(self, job: str, label: str, attempt: Attempt, request: str) -> None:
        row = AttemptRow(
            job=job,
            part=attempt.part,
            request=request,
            reply=None if attempt.reply is None else self._unsaved.texts.add(attempt.reply),
            failure=None if attempt.failure is None else storable(self._discreet(attempt.failure)),
            model=None if attempt.model is None else storable(attempt.model),
            usage=attempt.usage.model_dump_json() if attempt.usage else None,
            cost=None if attempt.cost is None else float(attempt.cost),
            started=attempt.started.isoformat(timespec="seconds"),
            seconds=float(attempt.seconds),
            batched=attempt.batched,
        )
        self._unsaved.attempts.append((label, row))

    @contextmanager
    def together(self) -> Iterator[None]:
        with self._holding():
            yield
            self._save()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        with self._holding():
            try:
                yield
            finally:
                self._save()

    def commit(self, *, is_free: bool) -> None:
        attempts, age = self._unsaved.attempts, time.monotonic() - self._unsaved.since
        # A plugin that takes its time may be paying a service.
        was_slow = any(row.seconds >= _WORTH_A_COMMIT for _, row in attempts)
        if not is_free or was_slow or len(attempts) >= _JOBS_PER_COMMIT or age >= _SECONDS_PER_COMMIT:
            self._save()

    @contextmanager
    def _holding(self) -> Iterator[None]:
        usual, self._is_held = self._is_held, True
        try:
            yield
        finally:
            self._is_held, self._unsaved = usual, _Unsaved()

    def _save_if_due(self) -> None:
        if not self._is_held:
            self._save()

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, _Unsaved()
        if not (unsaved.attempts or unsaved.done or unsaved.failures or unsaved.batches or unsaved.texts):
            return
        with self.database.writing():
            if unsaved.attempts:
                first = append(self.database, unsaved.attempts) - len(unsaved.attempts) + 1
                for seq, (_, row) in enumerate(unsaved.attempts, first):
                    if row.failure is None:
                        self._accepted[row.job][row.part] = seq
            self._add_once([self._finished(*each, unsaved.texts) for each in unsaved.done], unsaved.failures)
            for name, state in unsaved.batches.items():
                self.database.connection.execute(_BATCHES.delete().filter_by(lane=self.lane, name=name))
                if state is not None:
                    content = json.dumps({**state, _TABLE: table_of(self.table).name})
                    values = {"lane": self.lane, "name": name, "content": content}
                    self.database.connection.execute(_BATCHES.insert(), values)
            save_texts(self.database, unsaved.texts)

    def claim(self, key: str, alike: Sequence[str] = ()) -> bool:
        with ExitStack() as stack:
            # In one order everywhere, so that two processes cannot each hold what the other needs.
            if not all(stack.enter_context(_claimed(self.database, each)) for each in sorted({key, *alike})):
                return False
            if set(alike) - {key}:
                share_replies(self.database, {key: alike})
            self._claims[key] = stack.pop_all()
        return True

    def release(self, key: str) -> None:
        self._claims.pop(key).close()

    def _discreet(self, reason: str) -> str:
        """A provider's error or a model's refusal may repeat the prompt. The raw reply keeps those words."""
        from draftjury.metrics.overlap import without_echoes

        return without_echoes(reason, self._private)

    @cached_property
    def _private(self) -> list[str]:
        return list(private_texts(self.database).values())

    def _finished(self, job: Job[Result], outcome: Done[Result], texts: Texts) -> _Reading:
        accepted = self._accepted.pop(job.key)
        attempts = json.dumps([accepted[part] for part in range(len(outcome.results))])
        key = keys.reading_key(job.key, self.reader)
        return key, (job.label, self.finish(key, attempts, outcome.results, texts))

    def _add_once(self, readings: Sequence[_Reading], others: Sequence[tuple[str, Record]] = ()) -> None:
        # Free work is not claimed, so another process may have done the same job. The first answer stands.
        by_key = dict(readings)
        new = [by_key[key] for key in queries.absent(self.database, self.table, "job", by_key)]
        if new or others:
            append(self.database, [*new, *others])

    def reread(self, jobs: Sequence[Job[Result]], route: Route) -> int:
        untried = set(queries.absent(self.database, AttemptRow, "job", [job.key for job in jobs]))
        tried, finished = [job for job in jobs if job.key not in untried], 0
        for start in range(0, len(tried), _JOBS_PER_COMMIT):
            texts = Texts()
            with self.database.writing():
                finished += sum(
                    self._reread(job, route, texts) for job in tried[start : start + _JOBS_PER_COMMIT]
                )
                save_texts(self.database, texts)
        return finished

    def _reread(self, job: Job[Result], route: Route, texts: Texts) -> bool:
        key, earlier = (
            keys.reading_key(job.key, self.reader),
            earlier_reading(self.database, self.table, job.key, self.reader),
        )
        attempts = queries.rows(self.database, AttemptRow, job=job.key)
        if earlier:
            attempts = [each for each in attempts if each.seq in json.loads(earlier["attempts"])]
        found = [self._first_answer(call, part, attempts, route) for part, call in enumerate(job.calls())]
        if len(answers := [each for each in found if each]) == len(found):
            read_from = json.dumps([seq for seq, _ in answers])
            row = self.finish(key, read_from, [result for _, result in answers], texts)
        elif earlier:
            # An upgrade never makes anyone pay again, so what this reader rejects keeps its old reading.
            columns: Json = earlier | {"job": key}
            row = self.table(**columns)
        else:
            return False
        self._add_once([(key, (job.label, row))])
        return True

    def _first_answer(
        self, call: Call[Result], part: int, attempts: Sequence[AttemptRow], route: Route
    ) -> tuple[int, Result] | None:
        for row in (each for each in attempts if each.part == part and each.reply):
            reply = load_text(self.database, str(row.reply))
            # As when a reply arrives, even a fault in its reader spoils only that reply.
            with suppress(Exception):
                if row.failure:
                    route.check(
                        load_request(self.database, row.request) or {}, route.receipt(reply, batched=False)
                    )
                return row.seq, call.read(reply)
        return None

    def accepted(self, job: Job[Result]) -> dict[int, str]:
        replies = {}
        for row in queries.rows(self.database, AttemptRow, job=job.key, failure=None):
            if row.reply is not None:
                self._accepted[job.key][row.part] = row.seq
                replies[row.part] = load_text(self.database, row.reply)
        return replies

    def open_batches(self) -> dict[str, Json]:
        return {each.name: each.state for each in stored_batches(self.database, lane=self.lane)}

    def save_batch(self, name: str, state: Json | None) -> None:
        self._unsaved.batches[name] = state
        self._save_if_due()

    def is_batched(self, job: Job[Result]) -> bool:
        holding = partial(self.database.connection.scalar, _HOLDING)
        # An empty text is in every batch, and usually there is none.
        if not holding({"lane": self.lane, "job": ""}):
            return False
        return any(holding({"lane": self.lane, "job": json.dumps(key)}) for key in {job.key, *job.alike()})


def jobless_ledger(database: Database, lane: str, table: type[Record]) -> StoreLedger[Any]:
    """For calls that no job waits for: a trial request, or what is left of a batch."""

    def finish(*_: object) -> NoReturn:
        raise ValueError("This ledger has no jobs to finish.")

    return StoreLedger(database, lane, table, finish, lambda key: "")


@dataclass(frozen=True)
class StoredBatch:
    lane: str
    name: str
    table: type[Record] | None
    """Where its jobs end up. Release 0.1.0 did not say."""
    state: Json


def stored_batches(database: Database, **equal: str) -> Iterator[StoredBatch]:
    for row in database.connection.execute(_BATCHES.select().filter_by(**equal)).all():
        state = json.loads(row.content)
        yield StoredBatch(row.lane, row.name, RECORDS.get(state.pop(_TABLE, "")), state)


@contextmanager
def _claimed(database: Database, key: str) -> Iterator[bool]:
    """Both kinds of lock die with their process, so a crash leaves nothing claimed."""
    name = hash_text(key)[:15]
    if database.is_postgres:
        number = int(name, 16)
        is_ours = database.connection.exec_driver_sql(f"SELECT pg_try_advisory_lock({number})").scalar()
        try:
            yield bool(is_ours)
        finally:
            if is_ours:
                database.execute(f"SELECT pg_advisory_unlock({number})")
    elif (file := database.real_file) is None:
        yield True
    else:
        with locked(file.with_name(f".{file.name}.{name}.lock")) as is_ours:
            yield is_ours


def earlier_reading(database: Database, table: type[Record], paid: str, reader: int) -> Json | None:
    """The columns of the newest reading of a job by an earlier reader."""
    rows = (
        queries.newest(database, table, job=keys.reading_key(paid, each)) for each in range(reader - 1, 0, -1)
    )
    return next((columns_of(table, row) for row in rows if row), None)
