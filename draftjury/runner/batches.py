"""Sends a lane's calls through its provider's batch API, in rounds.

The first round holds one job of each group, to fill the cache; later ones hold the rest, and any that must
be asked again. A batch's state is saved before it is submitted, so no crash can lead to paying twice.
"""

import time
import uuid
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic

from draftjury.providers.calls import CallError, Remedy, Result
from draftjury.providers.route import Batches
from draftjury.providers.settings import RouteSettings
from draftjury.runner.bookkeeping import CLAIM_WAIT, LONGEST_BACKOFF, LaneWork, Sending
from draftjury.runner.collection import Collector
from draftjury.runner.jobs import BatchEntry, BatchState, QueuedJob

# Far below either provider's cap, because a batch is built in memory.
MAX_BYTES = 16 * 2**20
MAX_REQUESTS = 10_000


class Batching(Generic[Result]):
    def __init__(self, work: LaneWork[Result], api: Batches, queue: Sequence[QueuedJob[Result]]) -> None:
        self._work, self._run, self._api = work, work.run, api
        self.collector = Collector(work, api, queue)
        self._sharing = Counter(queued.job.group for queued in queue)
        self._elsewhere: set[QueuedJob[Result]] = set()
        self._refusals = 0

    async def drain(self) -> None:
        while not self._run.stopped:
            await self._await_open_batches()
            if not (ready := self.collector.ready()):
                return
            self._work.stop_if_failing()
            ready = [queued for queued in ready if queued not in self._elsewhere or self._is_ours(queued)]
            await (self._submit_round(self._round(ready)) if ready else self._run.pause(CLAIM_WAIT))

    def _is_ours(self, queued: QueuedJob[Result]) -> bool:
        with self._work.claiming(queued) as is_ours:
            if not is_ours:
                self._elsewhere.add(queued)
            return is_ours

    def _is_cached(self, queued: QueuedJob[Result]) -> bool:
        return self._sharing[queued.job.group] >= self._api.least_sharing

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
            if group not in self.collector.warm and self._is_cached(queued):
                if (prepared := self._work.prepare(queued)) is None:
                    continue
                (led if prepared[1].forecast.cacheable_tokens else self.collector.warm).add(group)
            chosen.append(queued)
        return deque(list(chosen)[: self.collector.round_limit])

    async def _submit_round(self, queue: deque[QueuedJob[Result]]) -> None:
        settings = RouteSettings(
            **self._work.route.settings.model_dump(include={*RouteSettings.model_fields})
        )
        while queue and not self._run.stopped:
            name, waiting = uuid.uuid4().hex, list(queue)
            entries, lines = await self._fill(name, queue)
            if not entries:
                continue
            state = BatchState(created=time.time(), size=len(lines), entries=entries, settings=settings)
            self.collector.track(name, state)
            # Others look for a job in the saved batches once they have claimed it, so one side always sees.
            jobs = {entry.job for entry in entries.values()}
            ours = [self._is_ours(queued) for queued in waiting if queued.job.key in jobs]
            if self._run.stopped or not all(ours):
                self.collector.forget(name)
                return
            await self._submit(name, state, lines)

    async def _fill(
        self, name: str, queue: deque[QueuedJob[Result]]
    ) -> tuple[dict[str, BatchEntry], list[bytes]]:
        entries, lines, size = dict[str, BatchEntry](), list[bytes](), 0
        while queue and size < MAX_BYTES and len(lines) < MAX_REQUESTS:
            queued = queue.popleft()
            if (prepared := self._work.prepare(queued)) is None:
                continue
            sending = await self._afford(prepared[1], first=not entries and not self.collector.open)
            if sending is None:
                queue.clear()
                break
            request_id = f"{name}-{len(lines)}"
            body = self._api.body(sending.body, cached=self._is_cached(queued))
            lines.append(self._api.line(request_id, body))
            size += len(lines[-1])
            entries[request_id] = self._entry(queued, replace(sending, body=body))
        return entries, lines

    def _entry(self, queued: QueuedJob[Result], sending: Sending) -> BatchEntry:
        return BatchEntry(
            job=queued.job.key,
            part=queued.part,
            output_cap=sending.forecast.most.output_tokens,
            rejected=tuple((each.reply, each.reason) for each in queued.rejected),
            retries=queued.retries,
            held=sending.held,
            cached=self._is_cached(queued),
            label=queued.job.label,
            request=self._work.ledger.keep_request(queued.job, sending.body),
        )

    async def _afford(self, sending: Sending, *, first: bool) -> Sending | None:
        """Only a round's first request may wait for money: later ones would be waiting for their own lane."""
        if first:
            return await self._work.afford(sending, batched=True)
        worst = self._work.worst_cost(sending, batched=True)
        return replace(sending, held=self._run.budget.take(worst)) if worst <= self._run.budget.free else None

    async def _submit(self, name: str, state: BatchState, lines: list[bytes]) -> None:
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
