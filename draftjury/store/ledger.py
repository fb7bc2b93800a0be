"""The runner's ledger: each attempt and outcome is committed as it arrives, and can be read again."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic

from draftjury.frozen import Json
from draftjury.providers.calls import Call, Result, storable
from draftjury.providers.route import Route
from draftjury.runner.jobs import Attempt, Done, Failed, Job
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, BatchRow, FailureRow, Record, table_of
from draftjury.store.texts import Texts, load_request, load_text, pack_request, private_texts, save_texts
from draftjury.versions import keys

_BATCHES = table_of(BatchRow)
_JOBS_PER_COMMIT = 200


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

    def record(
        self, job: Job[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        texts = Texts()
        if attempt is not None and attempt.failure:
            attempt = replace(attempt, failure=self._discreet(attempt.failure))
        if isinstance(outcome, Failed):
            outcome = replace(outcome, reason=self._discreet(outcome.reason))
        with self.database.writing():
            if attempt is not None:
                row = _attempt_row(job.key, attempt, self.subject(job.key), texts)
                seq = append(self.database, [(f"attempt at the {job.label}", row)])
                if attempt.failure is None:
                    self._accepted[job.key][attempt.part] = seq
            if isinstance(outcome, Done):
                self._finish(job, outcome, texts)
            elif outcome is not None:
                failure = FailureRow(job=job.key, reason=storable(outcome.reason), final=outcome.inapplicable)
                append(self.database, [(f"failure of the {job.label}", failure)])
            save_texts(self.database, texts)

    def record_preflight(self, attempt: Attempt) -> None:
        texts = Texts()
        with self.database.writing():
            append(self.database, [("preflight call", _attempt_row(self.lane, attempt, "", texts))])
            save_texts(self.database, texts)

    def _discreet(self, reason: str) -> str:
        """A provider's error or a model's refusal may repeat the prompt. The raw reply keeps those words."""
        from draftjury.metrics.overlap import without_echoes

        return without_echoes(reason, self._private)

    @cached_property
    def _private(self) -> list[str]:
        return list(private_texts(self.database).values())

    def _finish(self, job: Job[Result], outcome: Done[Result], texts: Texts) -> None:
        accepted = self._accepted.pop(job.key)
        attempts = json.dumps([accepted[part] for part in range(len(outcome.results))])
        key = keys.reading_key(job.key, self.reader)
        self._add_once(job.label, key, self.finish(key, attempts, outcome.results, texts))

    def _add_once(self, label: str, key: str, row: Record) -> None:
        # `score` takes no run lock, so it may have judged the same text meanwhile. The first answer stands.
        if queries.newest(self.database, self.table, job=key) is None:
            append(self.database, [(label, row)])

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
            row = self.table.model_validate(earlier | {"job": key})
        else:
            return False
        self._add_once(job.label, key, row)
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
        found = self.database.connection.execute(_BATCHES.select().filter_by(lane=self.lane))
        return {row.name: json.loads(row.content) for row in found}

    def save_batch(self, name: str, state: Json | None) -> None:
        with self.database.writing():
            self.database.connection.execute(_BATCHES.delete().filter_by(lane=self.lane, name=name))
            if state is not None:
                values = {"lane": self.lane, "name": name, "content": json.dumps(state)}
                self.database.connection.execute(_BATCHES.insert(), values)


def _attempt_row(job: str, attempt: Attempt, subject: str, texts: Texts) -> AttemptRow:
    return AttemptRow(
        job=job,
        part=attempt.part,
        request=pack_request(attempt.request, subject, texts),
        reply=None if attempt.reply is None else texts.add(attempt.reply),
        failure=None if attempt.failure is None else storable(attempt.failure),
        model=None if attempt.model is None else storable(attempt.model),
        usage=attempt.usage.model_dump_json() if attempt.usage else None,
        cost=None if attempt.cost is None else float(attempt.cost),
        started=attempt.started.isoformat(timespec="seconds"),
        seconds=float(attempt.seconds),
        batched=attempt.batched,
    )


def earlier_reading(database: Database, table: type[Record], paid: str, reader: int) -> Json | None:
    """The columns of the newest reading of a job by an earlier reader."""
    rows = (
        queries.newest(database, table, job=keys.reading_key(paid, each)) for each in range(reader - 1, 0, -1)
    )
    return next(({name: getattr(row, name) for name in table.model_fields} for row in rows if row), None)
