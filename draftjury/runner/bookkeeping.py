"""What each attempt means for its job, the ledger, the budget and the run."""

import asyncio
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic

from draftjury.frozen import Json
from draftjury.providers.calls import (
    Call,
    CallError,
    InapplicableError,
    Rejection,
    Remedy,
    Result,
    UnusableReplyError,
    crash_reason,
    storable,
)
from draftjury.providers.route import Billing, Forecast
from draftjury.runner.jobs import Attempt, Done, Failed, JobFailure, Lane, LaneProgress, LaneReport, QueuedJob

REASKS = 2
CLAIM_WAIT = 0.2
"""Seconds between looks at a job that another process has."""
LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 300
_STRIKES_TO_STOP = 20
_STRIKES_FOR_OUTAGE = 4

Reply = str | CallError | UnusableReplyError


class Budget:
    def __init__(self, limit: float | None) -> None:
        self.limit = math.inf if limit is None else limit
        self.spent = 0.0
        self._holds: list[float] = []
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    @property
    def free(self) -> float:
        return self.limit - self.spent - math.fsum(self._holds)

    async def hold(self, worst: float, least: float) -> float | None:
        """Set aside `worst`, waiting for calls in flight to give back what they did not use.

        With none in flight, all that is left will do if it covers `least`. None means that it does not.
        """
        if worst == 0:
            return 0.0
        # First come, first served, or a cheap lane would spend everything while a dear one waited.
        async with self._turn:
            while worst > self.free and self._holds:
                self._settled.clear()
                await self._settled.wait()
            return self.take(min(worst, self.free)) if least <= self.free else None

    def take(self, amount: float) -> float:
        if amount:
            self._holds.append(amount)
        return amount

    def settle(self, held: float, cost: float | None) -> None:
        """Give back a hold. A call of unknown cost is charged all of it."""
        if held:
            self._holds.remove(held)
        self.spent += held if cost is None else cost
        self._settled.set()


class Run:
    """What the lanes share."""

    def __init__(self, budget: float | None, on_progress: Callable[[LaneProgress], None] | None) -> None:
        self.budget = Budget(budget)
        self.on_progress = on_progress
        self.stopped: str | None = None
        self._stop = asyncio.Event()

    def apart(self) -> "Run":
        """A run that spends from the same budget, and stops by itself."""
        run = Run(None, self.on_progress)
        run.budget = self.budget
        return run

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self._stop.set()

    async def pause(self, seconds: float) -> None:
        """Sleep, but not past a stop."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), seconds)


@dataclass(frozen=True)
class Sending:
    """A request that is ready to go, with the money set aside for it."""

    body: Json
    forecast: Forecast
    held: float = 0.0


class LaneWork(Generic[Result]):
    def __init__(self, lane: Lane[Result], run: Run) -> None:
        self.lane, self.route, self.ledger = lane, lane.route, lane.ledger
        self.run = run.apart() if lane.alone else run
        self._stopped: str | None = None
        self.done = self.waiting = self.replies = 0
        self.failures: list[JobFailure] = []
        self._cost: float | None = 0.0
        self._lost = self._strikes = self._longest_output = 0
        self._is_saving = False
        self._untold: list[LaneProgress] = []

    def progress(self) -> LaneProgress:
        return LaneProgress(
            name=self.lane.name,
            total=len(self.lane.jobs),
            done=self.done,
            failed=len(self.failures),
            cost=self._cost,
            lost_calls=self._lost,
            waiting=self.waiting,
        )

    def report(self) -> LaneReport:
        return LaneReport(**dict(self.progress()), failures=tuple(self.failures), stopped=self._stopped)

    def announce(self) -> None:
        """Each step since the last time, the latest as things now stand."""
        earlier, self._untold = self._untold[:-1], []
        if self.run.on_progress is not None:
            for each in (*earlier, self.progress()):
                self.run.on_progress(each)

    async def save(self) -> None:
        """Commit what is recorded, and then report it. Replies that arrive together share a transaction."""
        if self._is_saving:
            # The job that came first resumes first, and commits for both.
            await asyncio.sleep(0)
            return
        self._is_saving = True
        try:
            await asyncio.sleep(0)
        finally:
            self._is_saving = False
            self.ledger.commit(is_free=self.route.local)
        self.announce()

    def stop(self, reason: str) -> None:
        self._stopped = self._stopped or f'"{self.lane.name}" cannot go on: {reason.rstrip(".")}.'
        self.run.stop(self._stopped)

    def stop_if_failing(self) -> None:
        if self._strikes >= _STRIKES_TO_STOP:
            self.stop(f"it keeps failing. The last time, {self.failures[-1].reason}")

    def backoff(self, error: CallError, retries: int) -> float:
        """Seconds to wait before the next try. A server that asks for too long a wait stops the run."""
        if error.wait:
            if error.wait > LONGEST_RETRY_AFTER:
                self.stop(f"{error}. It asks for a wait of {error.wait / 60:.0f} minutes, so run again then")
            return error.wait
        # Rate limits are counted by the minute, so the usual five waits must outlast one.
        growth = 4.0 if error.remedy is Remedy.WAIT else 2.0
        longest = min(LONGEST_BACKOFF, self.route.settings.retry_wait * growth ** (retries - 1))
        return longest * random.uniform(0.75, 1)

    @contextmanager
    def claiming(self, queued: QueuedJob[Result]) -> Iterator[bool]:
        """Whether the job is this run's to pay for. Another process may have it, or have finished it."""
        if self.route.local:
            yield True
        elif not self.ledger.claim(queued.job.key, queued.job.alike()):
            yield False
        else:
            try:
                if self.ledger.reread([queued.job], self.route):
                    queued.finished, self.done = True, self.done + 1
                    self._untold.append(self.progress())
                yield not queued.finished
            finally:
                self.ledger.release(queued.job.key)

    def prepare(self, queued: QueuedJob[Result]) -> tuple[Sequence[Call[Result]], Sending] | None:
        """The job's calls and its next request; or None, with the job's outcome recorded."""
        outcome: Done[Result] | Failed
        try:
            calls = queued.calls(self.ledger)
            if queued.part < len(calls):
                body = calls[queued.part].request(queued.rejected)
                return calls, Sending(body, self.route.forecast(body))
            outcome = Done(queued.results)
        except (UnusableReplyError, CallError) as error:
            outcome = Failed(storable(str(error)), isinstance(error, InapplicableError))
        except Exception as error:
            outcome = Failed(crash_reason(error))
        self._record(queued, None, outcome)
        return None

    def worst_cost(self, sending: Sending, *, batched: bool) -> float:
        limited = self.run.budget.limit < float("inf")
        return (self.route.price(sending.forecast.most, batched=batched) or 0.0) if limited else 0.0

    async def afford(self, sending: Sending, *, batched: bool) -> Sending | None:
        """Wait for the budget. Near its end the output cap is lowered to fit, if a reply still has room."""
        worst, most = self.worst_cost(sending, batched=batched), sending.forecast.most
        if not worst:
            return sending
        room = min(most.output_tokens, 2 * (self._longest_output or sending.forecast.output_tokens))
        least = self.route.price(most.model_copy(update={"output_tokens": room}), batched=batched) or worst
        held = await self.run.budget.hold(worst, least)
        if held is None:
            budget = self.run.budget
            self.run.stop(
                f"The budget of ${budget.limit:g} is used up: ${budget.spent:.4f} is spent, and the next "
                f'call to "{self.lane.name}" could cost ${least:.4f}. Run again with a further budget.'
            )
            return None
        if held == worst:
            return replace(sending, held=held)
        cap = room + int((most.output_tokens - room) * (held - least) / (worst - least))
        lowered = replace(sending.forecast, most=most.model_copy(update={"output_tokens": cap}))
        return Sending(self.route.capped(sending.body, cap), lowered, held)

    def attempt(
        self, sending: Sending, reply: Reply, started: datetime, seconds: float, *, batched: bool = False
    ) -> tuple[Attempt, CallError | UnusableReplyError | None]:
        """Pay for a call, and say what is wrong with it before its answer is even read."""
        text = reply if isinstance(reply, str) else getattr(reply, "reply", None)
        receipt = self._receipt(sending, reply, batched)
        problem = None if isinstance(reply, str) else reply
        if problem is None:
            self.replies += 1
            try:
                self.route.check(sending.body, receipt)
            except CallError as error:
                problem = error
        self._pay(sending.held, receipt, lost=not isinstance(reply, str))
        failure = None if problem is None else storable(str(problem))
        facts = (receipt.model, receipt.usage, receipt.cost, started, seconds, batched)
        return Attempt(0, sending.body, text, failure, *facts), problem

    def drop(self, sending: Sending) -> None:
        """Give up a call in flight, for which the provider may still charge."""
        self._lost += self.route.price(sending.forecast.most, batched=False) != 0

    def conclude(
        self,
        queued: QueuedJob[Result],
        calls: Sequence[Call[Result]],
        attempt: Attempt,
        problem: CallError | UnusableReplyError | None,
    ) -> None:
        """Read the answer and record the attempt. The job is then finished, or ready for its next call."""
        part = queued.part
        problem = problem or _read(queued, calls[part], attempt.reply or "")
        outcome: Done[Result] | Failed | None = None
        if problem is None:
            outcome = Done(queued.results) if queued.part == len(calls) else None
        elif not self._another_chance(queued, problem, attempt.reply or ""):
            outcome = self._failure(problem)
        failure = None if problem is None else storable(str(problem))
        self._record(queued, replace(attempt, part=part, failure=failure), outcome)

    def _another_chance(
        self, queued: QueuedJob[Result], problem: CallError | UnusableReplyError, reply: str
    ) -> bool:
        if self.route.local or isinstance(problem, InapplicableError):
            return False
        if isinstance(problem, UnusableReplyError):
            queued.rejected.append(Rejection(reply, storable(str(problem))))
            return len(queued.rejected) <= REASKS
        queued.retries += 1
        return problem.remedy in (Remedy.WAIT, Remedy.RETRY) and queued.retries <= self.route.settings.retries

    def _failure(self, problem: CallError | UnusableReplyError) -> Failed:
        remedy = problem.remedy if isinstance(problem, CallError) else Remedy.FAIL
        inapplicable = isinstance(problem, InapplicableError)
        if remedy is Remedy.STOP:
            self.stop(str(problem))
        elif remedy is not Remedy.SKIP and not inapplicable:
            self._strikes += 1 if remedy is Remedy.FAIL else _STRIKES_FOR_OUTAGE
        return Failed(storable(str(problem)), inapplicable)

    def _record(
        self, queued: QueuedJob[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        job = queued.job
        self.ledger.record(job, attempt, outcome)
        if isinstance(outcome, Done):
            self.done, self._strikes = self.done + 1, 0
        elif outcome is not None:
            self.failures.append(
                JobFailure(
                    key=job.key, label=job.label, reason=outcome.reason, inapplicable=outcome.inapplicable
                )
            )
        if outcome is not None:
            queued.finished, queued.results, queued.rejected = True, [], []
        self._untold.append(self.progress())

    def _receipt(self, sending: Sending, reply: Reply, batched: bool) -> Billing:
        if isinstance(reply, str):
            return self.route.receipt(reply, batched=batched)
        if (
            isinstance(reply, CallError)
            and reply.billable
            and self.route.price(sending.forecast.most, batched=batched) != 0
        ):
            return self.route.receipt(reply.reply or "", batched=batched)
        return Billing(None, None, 0.0)

    def _pay(self, held: float, receipt: Billing, *, lost: bool) -> None:
        self.run.budget.settle(held, receipt.cost)
        if receipt.usage is not None:
            self._longest_output = max(self._longest_output, receipt.usage.output_tokens)
        if receipt.cost is None and lost:
            self._lost += 1
        else:
            self._cost = None if self._cost is None or receipt.cost is None else self._cost + receipt.cost


def _read(queued: QueuedJob[Result], call: Call[Result], reply: str) -> CallError | UnusableReplyError | None:
    try:
        queued.advance(call.read(reply))
    except UnusableReplyError as error:
        return error
    except Exception as error:
        # The reply was paid for, so even a fault in its reader must end in a record.
        return CallError(f"its reader {crash_reason(error)}", Remedy.FAIL)
    return None
