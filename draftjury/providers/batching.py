"""Sends a lane's calls through its provider's batch API, in rounds.

The first round holds one job of each group, to fill the cache; later ones hold the rest, and any that must
be asked again. A batch's state is saved before it is submitted, so no crash can lead to paying twice.
"""

import time
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic

from draftjury.providers.batch_state import BatchState, Entry
from draftjury.providers.calls import Result
from draftjury.providers.collecting import Collector
from draftjury.providers.faults import CallError, Remedy
from draftjury.providers.route import Batches
from draftjury.providers.tickets import Ticket
from draftjury.providers.work import LONGEST_BACKOFF, Sending, Work

# Far below either provider's cap, because a batch is built in memory.
MAX_BYTES = 16 * 2**20
MAX_REQUESTS = 10_000


class Batching(Generic[Result]):
    def __init__(self, work: Work[Result], api: Batches, tickets: Sequence[Ticket[Result]]) -> None:
        self._work, self._run, self._api = work, work.run, api
        self.collector = Collector(work, api, tickets)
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

    def _round(self, ready: list[Ticket[Result]]) -> deque[Ticket[Result]]:
        """All but the siblings of jobs that are about to fill the cache."""
        chosen, led = deque[Ticket[Result]](), set[str]()
        for ticket in ready:
            group = ticket.job.group
            if group in led:
                continue
            if group not in self.collector.warm:
                if (prepared := self._work.prepare(ticket)) is None:
                    continue
                (led if prepared[1].forecast.cacheable_tokens else self.collector.warm).add(group)
            chosen.append(ticket)
        return deque(list(chosen)[: self.collector.round_limit])

    async def _submit_round(self, tickets: deque[Ticket[Result]]) -> None:
        while tickets and not self._run.stopped:
            name = uuid.uuid4().hex
            entries, lines = await self._fill(name, tickets)
            if entries:
                await self._submit(
                    name, BatchState(created=time.time(), size=len(lines), entries=entries), lines
                )

    async def _fill(self, name: str, tickets: deque[Ticket[Result]]) -> tuple[dict[str, Entry], list[bytes]]:
        entries, lines, size = dict[str, Entry](), list[bytes](), 0
        while tickets and size < MAX_BYTES and len(lines) < MAX_REQUESTS:
            ticket = tickets.popleft()
            if (prepared := self._work.prepare(ticket)) is None:
                continue
            if (
                sending := await self._afford(prepared[1], first=not entries and not self.collector.open)
            ) is None:
                tickets.clear()
                break
            request_id = f"{name}-{len(lines)}"
            lines.append(self._api.line(request_id, self._api.body(sending.body)))
            size += len(lines[-1])
            entries[request_id] = _entry(ticket, sending)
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


def _entry(ticket: Ticket[Result], sending: Sending) -> Entry:
    return Entry(
        job=ticket.job.key,
        part=ticket.part,
        output_cap=sending.forecast.most.output_tokens,
        rejected=tuple((each.reply, each.reason) for each in ticket.rejected),
        retries=ticket.retries,
        held=sending.held,
    )
