"""Sends a lane's calls through its provider's batch API, in rounds.

The first round holds one job of each group, to fill the cache; later ones hold the rest, and any that must
be asked again. A batch's state is saved before it is submitted, so no crash can lead to paying twice.
"""

import time
import uuid
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Generic

from draftjury.providers.calls import CallError, Rejection, Remedy, Result, batch_gave_up
from draftjury.providers.route import Batches, BatchStatus
from draftjury.runner.bookkeeping import LONGEST_BACKOFF, LaneWork, Sending
from draftjury.runner.jobs import BatchEntry, BatchState, QueuedJob, saved_batches

# Far below either provider's cap, because a batch is built in memory.
MAX_BYTES = 16 * 2**20
MAX_REQUESTS = 10_000

_CLOCK_SKEW = 900
_KEPT_BY_PROVIDER = 31 * 24 * 3600
_SETTLING_WAITS = 10
"""How many retry waits an unconfirmed batch gets to show up in the provider's list."""
_POLLING_PATIENCE = 10
"""A batch takes hours, so an outage while watching one gets this many times the usual retries."""


class Batching(Generic[Result]):
    def __init__(self, work: LaneWork[Result], api: Batches, queue: Sequence[QueuedJob[Result]]) -> None:
        self._work, self._run, self._api = work, work.run, api
        self.collector = Collector(work, api, queue)
        self._refusals = 0

    async def drain(self) -> None:
        while not self._run.stopped:
            await self._await_open_batches()
            if not (ready := self.collector.ready()):
                return
            self._work.stop_if_failing()
            await self._submit_round(self._round(ready))

    async def _await_open_batches(self) -> None:
        began = time.monotonic()
        while self.collector.open and not self._run.stopped:
            await self.collector.poll()
            if self.collector.open:
                shortest, waited = self._work.route.settings.retry_wait, time.monotonic() - began
                await self._run.pause(min(LONGEST_BACKOFF, shortest + waited / 10))

    def _round(self, ready: list[QueuedJob[Result]]) -> deque[QueuedJob[Result]]:
        """All but the siblings of jobs that are about to fill the cache."""
        chosen, led = deque[QueuedJob[Result]](), set[str]()
        for queued in ready:
            group = queued.job.group
            if group in led:
                continue
            if group not in self.collector.warm:
                if (prepared := self._work.prepare(queued)) is None:
                    continue
                (led if prepared[1].forecast.cacheable_tokens else self.collector.warm).add(group)
            chosen.append(queued)
        return deque(list(chosen)[: self.collector.round_limit])

    async def _submit_round(self, queue: deque[QueuedJob[Result]]) -> None:
        while queue and not self._run.stopped:
            name = uuid.uuid4().hex
            entries, lines = await self._fill(name, queue)
            if entries:
                await self._submit(
                    name, BatchState(created=time.time(), size=len(lines), entries=entries), lines
                )

    async def _fill(
        self, name: str, queue: deque[QueuedJob[Result]]
    ) -> tuple[dict[str, BatchEntry], list[bytes]]:
        entries, lines, size = dict[str, BatchEntry](), list[bytes](), 0
        while queue and size < MAX_BYTES and len(lines) < MAX_REQUESTS:
            queued = queue.popleft()
            if (prepared := self._work.prepare(queued)) is None:
                continue
            if (
                sending := await self._afford(prepared[1], first=not entries and not self.collector.open)
            ) is None:
                queue.clear()
                break
            request_id = f"{name}-{len(lines)}"
            lines.append(self._api.line(request_id, self._api.body(sending.body)))
            size += len(lines[-1])
            entries[request_id] = _entry(queued, sending)
        return entries, lines

    async def _afford(self, sending: Sending, *, first: bool) -> Sending | None:
        """Only a round's first request may wait for money: later ones would be waiting for their own lane."""
        if first:
            return await self._work.afford(sending, batched=True)
        worst = self._work.worst_cost(sending, batched=True)
        return replace(sending, held=self._run.budget.take(worst)) if worst <= self._run.budget.free else None

    async def _submit(self, name: str, state: BatchState, lines: list[bytes]) -> None:
        self.collector.track(name, state)
        if self._run.stopped:
            self.collector.forget(name)
            return
        try:
            batch = await self._api.submit(name, lines)
        except CallError as error:
            await self._not_submitted(name, error)
        else:
            self._refusals = 0
            self.collector.track(name, state.model_copy(update={"id": batch}))

    async def _not_submitted(self, name: str, error: CallError) -> None:
        # After a lost connection or a server error the batch may exist, so the collector looks for it.
        if not error.billable and (error.status or 0) < 500:
            self.collector.forget(name)
        self._refusals += 1
        if (
            error.remedy in (Remedy.WAIT, Remedy.RETRY)
            and self._refusals <= self._work.route.settings.retries
        ):
            await self._run.pause(self._work.backoff(error, self._refusals))
        else:
            self._work.stop(f"its batch was not accepted: {error}")


def _entry(queued: QueuedJob[Result], sending: Sending) -> BatchEntry:
    return BatchEntry(
        job=queued.job.key,
        part=queued.part,
        output_cap=sending.forecast.most.output_tokens,
        rejected=tuple((each.reply, each.reason) for each in queued.rejected),
        retries=queued.retries,
        held=sending.held,
    )


class Collector(Generic[Result]):
    def __init__(self, work: LaneWork[Result], api: Batches, queue: Sequence[QueuedJob[Result]]) -> None:
        self._work, self._api, self._budget = work, api, work.run.budget
        self._queue = {queued.job.key: queued for queued in queue}
        self._holds: dict[str, float] = {}
        self._strangers: dict[str, set[str]] = {}
        self._outages = 0
        self.open: dict[str, BatchState] = {}
        self.warm: set[str] = set()
        self.round_limit: int | None = None

    def adopt(self) -> None:
        """Take over earlier runs' batches that hold this run's jobs. Others wait for a later run."""
        for name, state in saved_batches(self._work.ledger).items():
            pending = self._pending(state)
            age = time.time() - state.created
            if pending:
                self.open[name] = state
                self._holds.update({key: self._budget.take(entry.held) for key, entry in pending.items()})
            elif age > _KEPT_BY_PROVIDER or all(entry.claimed for entry in state.entries.values()):
                self._work.ledger.save_batch(name, None)
        self._count_waiting()

    def ready(self) -> list[QueuedJob[Result]]:
        """The unfinished jobs that are in no open batch."""
        taken = {entry.job for state in self.open.values() for entry in state.entries.values()}
        return [queued for key, queued in self._queue.items() if not queued.finished and key not in taken]

    def track(self, name: str, state: BatchState) -> None:
        if name not in self.open:
            self._holds.update({key: entry.held for key, entry in state.entries.items()})
        self._work.ledger.save_batch(name, state.model_dump(mode="json"))
        self.open[name] = state
        self._count_waiting()

    def forget(self, name: str, *, keep: BatchState | None = None) -> None:
        self._work.ledger.save_batch(name, keep.model_dump(mode="json") if keep else None)
        for key in self.open.pop(name).entries:
            self._budget.settle(self._holds.pop(key, 0), 0)
        self._count_waiting()

    def let_go(self) -> None:
        """Stop waiting. The batches stay saved, and their cost falls to the run that collects them."""
        while self._holds:
            self._budget.settle(self._holds.popitem()[1], 0)

    async def poll(self) -> None:
        """Collect each batch that has ended."""
        for name in list(self.open):
            try:
                await self._poll(name)
            except CallError as error:
                self._outages += 1
                patient = self._outages <= _POLLING_PATIENCE * self._work.route.settings.retries
                if error.remedy not in (Remedy.WAIT, Remedy.RETRY) or not patient:
                    self._work.stop(f"its batch cannot be read, and is kept for the next run: {error}")
                elif error.wait:
                    await self._work.run.pause(self._work.backoff(error, 1))
                return
        self._outages = 0

    async def _poll(self, name: str) -> None:
        state = self.open[name]
        candidates = [state.id] if state.id else await self._search(name, state)
        for batch in candidates:
            status = await self._status(batch, confirmed=state.id is not None)
            if status.ended and await self._collect(name, batch, status):
                return
        if not candidates:
            self.forget(name)
        elif self._strangers.get(name, set()).issuperset(candidates):
            await self._poll(name)

    async def _search(self, name: str, state: BatchState) -> list[str]:
        settled = state.created + _SETTLING_WAITS * self._work.route.settings.retry_wait
        while True:
            late = time.time() >= settled
            found = await self._api.candidates(name, state.size, state.created - _CLOCK_SKEW)
            known = self._strangers.get(name, set()) | {other.id for other in self.open.values()}
            if (found := [batch for batch in found if batch not in known]) or late:
                return found
            await self._work.run.pause(self._work.route.settings.retry_wait)
            if self._work.run.stopped:
                raise CallError("the run stopped", Remedy.STOP)

    async def _status(self, batch: str, *, confirmed: bool) -> BatchStatus:
        try:
            return await self._api.status(batch)
        except CallError as error:
            if error.status != 404:
                raise
            # Its jobs may have been paid for, so sending them again is left to the user.
            gone = f"the provider no longer has batch {batch}. Run again to send its jobs anew"
            return BatchStatus(True, gone if confirmed else None)

    async def _collect(self, name: str, batch: str, status: BatchStatus) -> bool:
        """False if a batch that might have been ours turns out to be someone else's."""
        state = self.open[name]
        if status.problem is not None:
            self._turned_down(name, status)
            return True
        results = await self._results(batch)
        if state.id is None and not any(key.startswith(name) for key in results):
            self._strangers.setdefault(name, set()).add(batch)
            return False
        pending = self._pending(state)
        claimed = {key: entry.model_copy(update={"claimed": True}) for key, entry in pending.items()}
        self.track(name, state.model_copy(update={"id": batch, "entries": {**state.entries, **claimed}}))
        for key, entry in pending.items():
            self._record(key, entry, results.get(key, batch_gave_up(cancelled=False)), state.created)
        others = {key: entry for key, entry in self.open[name].entries.items() if not entry.claimed}
        self.forget(name, keep=state.model_copy(update={"id": batch, "entries": others}) if others else None)
        if not others:
            with suppress(CallError):
                await self._api.discard(batch)
        return True

    async def _results(self, batch: str) -> dict[str, str | CallError]:
        try:
            return {key: reply async for key, reply in self._api.results(batch)}
        except CallError as error:
            # A provider keeps results for about a month.
            if error.status != 404:
                raise
            return {}

    def _record(self, key: str, entry: BatchEntry, reply: str | CallError, created: float) -> None:
        queued = self._queue[entry.job]
        if queued.finished:
            return
        queued.rejected, queued.retries = [Rejection(*each) for each in entry.rejected], entry.retries
        if (prepared := self._work.prepare(queued)) is None:
            return
        if queued.part != entry.part:
            queued.rejected, queued.retries = [], 0
            return
        calls, sending = prepared
        body = self._api.body(self._work.route.capped(sending.body, entry.output_cap))
        sending = replace(sending, body=body, held=self._holds.pop(key, 0))
        started, seconds = datetime.fromtimestamp(created, UTC), time.time() - created
        self._work.conclude(
            queued, calls, *self._work.attempt(sending, reply, started, seconds, batched=True)
        )
        if isinstance(reply, str):
            self.warm.add(queued.job.group)

    def _turned_down(self, name: str, status: BatchStatus) -> None:
        size, alone = self.open[name].size, len(self.open) == 1
        self.forget(name)
        if status.queue_full and (size > 1 or not alone):
            self.round_limit = max(1, size // 2)
        else:
            self._work.stop(f"its batch failed: {status.problem}")

    def _pending(self, state: BatchState) -> dict[str, BatchEntry]:
        return {key: entry for key, entry in state.entries.items() if entry.job in self._queue}

    def _count_waiting(self) -> None:
        self._work.waiting = sum(len(self._pending(state)) for state in self.open.values())
        self._work.announce()
