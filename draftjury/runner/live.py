"""Sends a lane's calls one by one, in an order that suits the cache, and within its limits."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Generic

from draftjury.frozen import Json
from draftjury.providers.calls import CallError, Remedy, Result, UnusableReplyError
from draftjury.runner.bookkeeping import CLAIM_WAIT, LaneWork, Reply, Sending
from draftjury.runner.jobs import Attempt, Job, QueuedJob


class SendingOrder(Generic[Result]):
    """A group is cold, then led while its first job is out, then warm.

    Warm groups are finished before many more are begun, since a cache entry lasts only minutes.
    """

    def __init__(self, queue: Iterable[QueuedJob[Result]], *, caches: bool, workers: int) -> None:
        groups: OrderedDict[str, deque[QueuedJob[Result]]] = OrderedDict()
        for queued in queue:
            groups.setdefault(queued.job.group, deque()).append(queued)
        self._cold, self._warm = (groups, OrderedDict()) if caches else (OrderedDict(), groups)
        self._led: dict[str, deque[QueuedJob[Result]]] = {}
        self._stock = sum(map(len, self._warm.values()))
        self._enough = 2 * workers
        self._changed = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._stock or self._cold)

    async def take(self) -> QueuedJob[Result] | None:
        while self:
            # The next group is begun before the stock runs out, so that no worker waits for its leader.
            if self._cold and (self._stock < self._enough or not self._warm):
                return self._lead()
            if self._warm:
                return self._follow()
            self._changed.clear()
            await self._changed.wait()
        return None

    def release(self, group: str) -> None:
        """Let the siblings of a group's first job go."""
        if siblings := self._led.pop(group, None):
            self._warm[group] = siblings
            self._changed.set()

    def postpone(self, group: str) -> None:
        """Try other groups first, so that trouble with one task does not look like a broken judge."""
        if group in self._warm:
            self._warm.move_to_end(group)
        if self._cold:
            self._enough = max(self._enough, self._stock + 1)

    def _lead(self) -> QueuedJob[Result]:
        group, queue = self._cold.popitem(last=False)
        self._led[group] = queue
        self._stock += len(queue) - 1
        return queue.popleft()

    def _follow(self) -> QueuedJob[Result]:
        group, queue = next(iter(self._warm.items()))
        if len(queue) == 1:
            del self._warm[group]
        self._stock -= 1
        return queue.popleft()


class Live(Generic[Result]):
    def __init__(self, work: LaneWork[Result]) -> None:
        self._work, self._run, self._route = work, work.run, work.route
        per_minute = work.route.settings.requests_per_minute
        self._interval = 60 / per_minute if per_minute else 0
        self._next_send = 0.0
        self._workers = 1
        self._turn = asyncio.Lock()

    async def preflight(self) -> None:
        """Confirm that the pinned model answers a request like the lane's own, or stop."""
        first = next(filter(None, map(_first_request, self._work.lane.jobs)), None)
        if first is None or (body := self._route.preflight(first)) is None:
            return
        _, problem = await self.try_out(body, self._route.settings.retries)
        if isinstance(problem, CallError) and problem.remedy is not Remedy.SKIP:
            self._work.stop(str(problem))

    async def try_out(self, body: Json, retries: int) -> tuple[Attempt | None, Exception | None]:
        """Send a request that belongs to no job. Give its last attempt, and what was wrong with that."""
        sending, tries = Sending(body, self._route.forecast(body)), 0
        while (sent := await self._send(sending)) is not None:
            (attempt, fault), tries = sent, tries + 1
            problem = fault or self._route.check_preflight(body, attempt.reply or "")
            self._work.ledger.record_preflight(replace(attempt, failure=str(problem) if problem else None))
            if not isinstance(problem, CallError) or problem.remedy not in (Remedy.WAIT, Remedy.RETRY):
                return attempt, problem
            nobody_there = problem.reply is None and not problem.billable
            if tries > (min(retries, 1) if nobody_there else retries):
                return attempt, problem
            await self._back_off(problem, tries)
            if self._run.stopped:
                return attempt, problem
        return None, None

    async def drain(self, queue: Sequence[QueuedJob[Result]]) -> None:
        """Jobs that another process is paying for are left to the end, and then waited for."""
        while queue and not self._run.stopped:
            self._workers = min(self._route.concurrency, len(queue))
            schedule = SendingOrder(queue, caches=self._route.caches, workers=self._route.concurrency)
            elsewhere: list[QueuedJob[Result]] = []
            async with asyncio.TaskGroup() as group:
                for _ in range(self._workers):
                    group.create_task(self._serve(schedule, elsewhere))
            if queue := elsewhere:
                await self._run.pause(CLAIM_WAIT)

    async def _serve(self, schedule: SendingOrder[Result], elsewhere: list[QueuedJob[Result]]) -> None:
        while not self._run.stopped and (queued := await schedule.take()) is not None:
            with self._work.claiming(queued) as is_ours:
                if is_ours and self._route.batches and self._work.ledger.is_batched(queued.job):
                    self._work.waiting += 1
                elif is_ours:
                    await self._finish(queued, schedule)
                elif not queued.finished:
                    elsewhere.append(queued)
                schedule.release(queued.job.group)
                if self._work.failures and self._work.failures[-1].key == queued.job.key:
                    schedule.postpone(queued.job.group)
                    if schedule:
                        self._work.stop_if_failing()
                await self._work.save()

    async def _finish(self, queued: QueuedJob[Result], schedule: SendingOrder[Result]) -> None:
        """The one retry loop: it ends when the job has an outcome or the run has stopped."""
        replies = self._work.replies
        while not queued.finished and (prepared := self._work.prepare(queued)) is not None:
            calls, sending = prepared
            if not sending.forecast.cacheable_tokens:
                schedule.release(queued.job.group)
            if (sent := await self._send(sending)) is None:
                return
            attempt, problem = sent
            if not isinstance(problem, CallError):
                schedule.release(queued.job.group)
            elif problem.remedy is Remedy.WAIT and replies != self._work.replies:
                # While other calls get through, a rate limit is a queue and not a fault.
                replies, queued.retries = self._work.replies, 0
            self._work.conclude(queued, calls, attempt, problem)
            if not queued.finished:
                await self._work.save()
                if isinstance(problem, CallError):
                    await self._back_off(problem, queued.retries)

    async def _send(self, sending: Sending) -> tuple[Attempt, CallError | UnusableReplyError | None] | None:
        """None if the run stopped first."""
        afforded = None if self._run.stopped else await self._work.afford(sending, batched=False)
        if afforded is None:
            return None
        await self._wait_for_turn()
        if self._run.stopped:
            self._run.budget.settle(afforded.held, 0)
            return None
        started, clock = datetime.now(UTC), time.monotonic()
        reply: Reply
        try:
            reply = await self._route.send(afforded.body)
        except (CallError, UnusableReplyError) as error:
            reply = error
        except asyncio.CancelledError:
            self._work.drop(afforded)
            raise
        # Work that is handed over in bulk mostly waits for the rest of it.
        seconds = (time.monotonic() - clock) / (self._workers if self._route.at_once > 1 else 1)
        return self._work.attempt(afforded, reply, started, seconds)

    async def _wait_for_turn(self) -> None:
        async with self._turn:
            while not self._run.stopped and (wait := self._next_send - time.monotonic()) > 0:
                await self._run.pause(wait)
            self._next_send = time.monotonic() + self._interval

    async def _back_off(self, error: CallError, retries: int) -> None:
        wait = self._work.backoff(error, retries)
        if error.remedy is Remedy.WAIT:
            self._next_send = max(self._next_send, time.monotonic() + wait)
        else:
            await self._run.pause(wait)


def _first_request(job: Job[Result]) -> Json | None:
    """A job that cannot be built is recorded as failed when its turn comes."""
    try:
        return job.calls()[0].request(())
    except Exception:
        return None
