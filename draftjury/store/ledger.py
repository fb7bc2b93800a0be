"""The runner's ledger: each attempt and each outcome is committed as it arrives."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic

from draftjury.frozen import Json
from draftjury.providers.calls import Attempt, Done, Failed, Job, Result
from draftjury.providers.faults import storable
from draftjury.store import queries
from draftjury.store.chain import append, table_of
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, BatchRow, FailureRow, Record
from draftjury.store.texts import Texts, load_text, pack_request, private_texts, save_texts

_BATCHES = table_of(BatchRow)


@dataclass
class StoreLedger(Generic[Result]):
    database: Database
    lane: str
    """A hash of the judge's or writer's identity, so that renaming one does not orphan its batches."""
    finish: Callable[[str, str, Sequence[Result], Texts], Record]
    """Makes a finished job's row from its key, its accepted attempts and its results."""
    subject: Callable[[str], str]
    """The draft inside the requests of the job with this key."""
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
        from draftjury.metrics.echoes import without_echoes

        return without_echoes(reason, self._private)

    @cached_property
    def _private(self) -> list[str]:
        return list(private_texts(self.database).values())

    def _finish(self, job: Job[Result], outcome: Done[Result], texts: Texts) -> None:
        accepted = self._accepted.pop(job.key)
        attempts = json.dumps([accepted[part] for part in range(len(outcome.results))])
        row = self.finish(job.key, attempts, outcome.results, texts)
        # `score` takes no run lock, so it may have judged the same text meanwhile. The first answer stands.
        if queries.newest(self.database, type(row), job=job.key) is None:
            append(self.database, [(job.label, row)])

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
