"""Sends a lane's calls one by one, within its limits on concurrency and rate."""

import asyncio
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Generic

from draftjury.providers.calls import Attempt, Result, UnusableReplyError
from draftjury.providers.faults import CallError, Remedy
from draftjury.providers.schedule import Schedule
from draftjury.providers.tickets import Ticket
from draftjury.providers.work import Reply, Sending, Work


class Live(Generic[Result]):
    def __init__(self, work: Work[Result]) -> None:
        self._work, self._run, self._route = work, work.run, work.route
        per_minute = work.route.settings.requests_per_minute
        self._interval = 60 / per_minute if per_minute else 0
        self._next_send = 0.0
        self._turn = asyncio.Lock()

    async def preflight(self) -> None:
        """Confirm that the pinned model answers, or stop the run."""
        if (body := self._route.preflight()) is None:
            return
        sending = Sending(body, self._route.forecast(body))
        for tries in range(1, self._route.settings.retries + 2):
            if (sent := await self._send(sending)) is None:
                return
            attempt, problem = sent
            self._work.ledger.record_preflight(attempt)
            if not isinstance(problem, CallError):
                return
            nobody_there = problem.reply is None and not problem.billable
            if problem.remedy not in (Remedy.WAIT, Remedy.RETRY) or (nobody_there and tries > 1):
                break
            await self._back_off(problem, tries)
        self._work.stop(str(problem))

    async def drain(self, tickets: Iterable[Ticket[Result]]) -> None:
        workers = self._route.concurrency
        schedule = Schedule(tickets, caches=self._route.caches, workers=workers)
        async with asyncio.TaskGroup() as group:
            for _ in range(min(workers, len(self._work.lane.jobs))):
                group.create_task(self._serve(schedule))

    async def _serve(self, schedule: Schedule[Result]) -> None:
        while not self._run.stopped and (ticket := await schedule.take()) is not None:
            await self._finish(ticket, schedule)
            schedule.release(ticket.job.group)
            if self._work.failures and self._work.failures[-1].key == ticket.job.key:
                schedule.postpone(ticket.job.group)
                if schedule:
                    self._work.stop_if_failing()

    async def _finish(self, ticket: Ticket[Result], schedule: Schedule[Result]) -> None:
        """The one retry loop: it ends when the job has an outcome or the run has stopped."""
        replies = self._work.replies
        while not ticket.finished and (prepared := self._work.prepare(ticket)) is not None:
            calls, sending = prepared
            if not sending.forecast.cacheable_tokens:
                schedule.release(ticket.job.group)
            if (sent := await self._send(sending)) is None:
                return
            attempt, problem = sent
            if not isinstance(problem, CallError):
                schedule.release(ticket.job.group)
            elif problem.remedy is Remedy.WAIT and replies != self._work.replies:
                # While other calls get through, a rate limit is a queue and not a fault.
                replies, ticket.retries = self._work.replies, 0
            self._work.conclude(ticket, calls, attempt, problem)
            if isinstance(problem, CallError) and not ticket.finished:
                await self._back_off(problem, ticket.retries)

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
        return self._work.attempt(afforded, reply, started, time.monotonic() - clock)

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
