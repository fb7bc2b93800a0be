"""Watches a lane's open batches, and books each one's replies once, whether or not they are still wanted.

A batch is claimed by one process at a time. Its replies are recorded in one transaction, and it stays saved
until its texts are deleted at the provider.
"""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Generic

from draftjury.providers.calls import CallError, Rejection, Remedy, Result, Usage, batch_gave_up
from draftjury.providers.route import Batches, BatchStatus, Forecast
from draftjury.runner.bookkeeping import LaneWork, Sending
from draftjury.runner.jobs import BatchEntry, BatchState, QueuedJob, saved_batches

_CLOCK_SKEW = 900
_SETTLING_WAITS = 10
"""How many retry waits a batch gets to show up in the provider's list, or to end once it is cancelled."""
_POLLING_PATIENCE = 10
"""A batch takes hours, so an outage while watching one gets this many times the usual retries."""


class Collector(Generic[Result]):
    def __init__(self, work: LaneWork[Result], api: Batches, queue: Sequence[QueuedJob[Result]]) -> None:
        self._work, self._api, self._budget = work, api, work.run.budget
        self._queue = {queued.job.key: queued for queued in queue}
        self._holds: dict[str, float] = {}
        self._strangers: dict[str, set[str]] = {}
        self._claimed: set[str] = set()
        self._outages = 0
        self.booked = 0
        self.open: dict[str, BatchState] = {}
        self.warm: set[str] = set()
        self.round_limit: int | None = None

    def adopt(self, also: Collection[str] = ()) -> None:
        """Watch the saved batches that hold this run's jobs, and those that are named."""
        for name, state in saved_batches(self._work.ledger).items():
            if (pending := self._pending(state)) or name in also:
                self.open[name] = state
                self._holds.update({key: self._budget.take(entry.held) for key, entry in pending.items()})
        self._count_waiting()

    def ready(self) -> list[QueuedJob[Result]]:
        """The unfinished jobs that are in no open batch."""
        taken = {entry.job for state in self.open.values() for entry in state.entries.values()}
        return [queued for key, queued in self._queue.items() if not queued.finished and key not in taken]

    def track(self, name: str, state: BatchState) -> None:
        if name not in self.open and self._claim(name):
            self._holds.update({key: entry.held for key, entry in state.entries.items()})
        self._work.ledger.save_batch(name, state.model_dump(mode="json"))
        self.open[name] = state
        self._count_waiting()

    def forget(self, name: str) -> None:
        self._work.ledger.save_batch(name, None)
        self._close(name)

    def let_go(self) -> None:
        """Stop waiting. The batches stay saved, and their cost falls to the run that collects them."""
        while self._holds:
            self._budget.settle(self._holds.popitem()[1], 0)
        while self._claimed:
            self._work.ledger.release(self._claimed.pop())

    async def cancel(self, name: str) -> None:
        """A batch whose submission was never confirmed may be someone else's, so it is left to end."""
        if name not in self._claimed or (batch := self.open[name].id) is None:
            return
        # One that is being cancelled already, or has just ended, refuses.
        with suppress(CallError):
            await self._api.cancel(batch)
        for _ in range(_SETTLING_WAITS):
            await self.poll()
            if name not in self.open or self._work.run.stopped:
                return
            await self._work.run.pause(self._work.route.settings.retry_wait)

    def _claim(self, name: str) -> bool:
        if name not in self._claimed and self._work.ledger.claim(name):
            self._claimed.add(name)
        return name in self._claimed

    def _close(self, name: str) -> None:
        for key in self.open.pop(name).entries:
            self._budget.settle(self._holds.pop(key, 0), 0)
        self._claimed.remove(name)
        self._work.ledger.release(name)
        self._count_waiting()

    def _take_over(self, name: str) -> bool:
        """Whoever had the batch before may have collected it, or confirmed it."""
        if not self._claim(name):
            return False
        state = saved_batches(self._work.ledger).get(name)
        if state is None or state.entries != self.open[name].entries:
            self._close(name)
            return False
        self.open[name] = state
        return True

    async def poll(self) -> None:
        """Collect each batch that has ended."""
        for name in list(self.open):
            try:
                if name in self._claimed or self._take_over(name):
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
            await self._turned_down(name, batch, status)
            return True
        results = await self._results(batch) if state.entries else {}
        if state.id is None and not any(key.startswith(name) for key in results):
            self._strangers.setdefault(name, set()).add(batch)
            return False
        emptied = state.model_copy(update={"id": batch, "entries": {}})
        with self._work.ledger.together():
            for key, entry in state.entries.items():
                reply = results.get(key, batch_gave_up(cancelled=False))
                if not self._answer(key, entry, reply, state.created) and not entry.claimed:
                    self._book(entry, reply, state.created)
            self._work.ledger.save_batch(name, emptied.model_dump(mode="json"))
        self._work.announce()
        await self._discard(name, batch)
        return True

    async def _discard(self, name: str, batch: str) -> None:
        try:
            await self._api.discard(batch)
        except CallError as error:
            if error.remedy in (Remedy.WAIT, Remedy.RETRY):
                # It stays saved, so that a later command deletes its texts.
                self._close(name)
                return
        self.forget(name)

    async def _results(self, batch: str) -> dict[str, str | CallError]:
        try:
            return {key: reply async for key, reply in self._api.results(batch)}
        except CallError as error:
            # A provider keeps results for about a month.
            if error.status != 404:
                raise
            return {}

    def _answer(self, key: str, entry: BatchEntry, reply: str | CallError, created: float) -> bool:
        """Give a reply to the job that is waiting for it, if one is."""
        queued = self._queue.get(entry.job)
        if queued is None or queued.finished or (prepared := self._work.prepare(queued)) is None:
            return False
        if queued.part != entry.part:
            return False
        queued.rejected, queued.retries = [Rejection(*each) for each in entry.rejected], entry.retries
        calls, sending = prepared
        request = self._work.route.capped(calls[entry.part].request(queued.rejected), entry.output_cap)
        body = self._api.body(request, cached=entry.cached)
        sending = replace(sending, body=body, held=self._holds.pop(key, 0))
        self._work.conclude(
            queued, calls, *self._work.attempt(sending, reply, *_since(created), batched=True)
        )
        if isinstance(reply, str):
            self.warm.add(queued.job.group)
        return True

    def _book(self, entry: BatchEntry, reply: str | CallError, created: float) -> None:
        if isinstance(reply, str) or reply.billable:
            body = self._work.ledger.kept_request(entry.request) if entry.request else {}
            sending = Sending(body, Forecast(0, 0, 0, Usage(input_tokens=1)))
            attempt, _ = self._work.attempt(sending, reply, *_since(created), batched=True)
            self._work.ledger.record_unread(entry, replace(attempt, part=entry.part))
            self.booked += 1

    async def _turned_down(self, name: str, batch: str, status: BatchStatus) -> None:
        size, alone = self.open[name].size, len(self.open) == 1
        with suppress(CallError):
            await self._api.discard(batch)
        self.forget(name)
        if status.queue_full and (size > 1 or not alone):
            self.round_limit = max(1, size // 2)
        elif self._queue:
            self._work.stop(f"its batch failed: {status.problem}")

    def _pending(self, state: BatchState) -> dict[str, BatchEntry]:
        return {key: entry for key, entry in state.entries.items() if entry.job in self._queue}

    def _count_waiting(self) -> None:
        self._work.waiting = sum(len(self._pending(state)) for state in self.open.values())
        self._work.announce()


def _since(created: float) -> tuple[datetime, float]:
    return datetime.fromtimestamp(created, UTC), time.time() - created
