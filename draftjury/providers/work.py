"""One lane's bookkeeping: what each attempt means for its job, the ledger, the budget and the run."""

import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic

from draftjury.frozen import Json
from draftjury.providers.budget import Budget
from draftjury.providers.calls import (
    Attempt,
    Call,
    Done,
    Failed,
    InapplicableError,
    Rejection,
    Result,
    UnusableReplyError,
)
from draftjury.providers.faults import CallError, Remedy, crash_reason, storable
from draftjury.providers.lanes import JobFailure, Lane, LaneProgress, LaneReport
from draftjury.providers.route import Forecast, Receipt
from draftjury.providers.tickets import Ticket

REASKS = 2
LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 300
_STRIKES_TO_STOP = 20
_STRIKES_FOR_OUTAGE = 4

Reply = str | CallError | UnusableReplyError


class Run:
    """What the lanes share."""

    def __init__(self, budget: float | None, on_progress: Callable[[LaneProgress], None] | None) -> None:
        self.budget = Budget(budget)
        self.on_progress = on_progress
        self.stopped: str | None = None
        self._stop = asyncio.Event()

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


class Work(Generic[Result]):
    def __init__(self, lane: Lane[Result], run: Run) -> None:
        self.lane, self.route, self.ledger, self.run = lane, lane.route, lane.ledger, run
        self.done = self.waiting = self.replies = 0
        self.failures: list[JobFailure] = []
        self._cost: float | None = 0.0
        self._lost = self._strikes = self._longest_output = 0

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
        return LaneReport(**dict(self.progress()), failures=tuple(self.failures))

    def announce(self) -> None:
        if self.run.on_progress is not None:
            self.run.on_progress(self.progress())

    def stop(self, reason: str) -> None:
        self.run.stop(f'"{self.lane.name}" cannot go on: {reason.rstrip(".")}.')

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

    def prepare(self, ticket: Ticket[Result]) -> tuple[Sequence[Call[Result]], Sending] | None:
        """The job's calls and its next request; or None, with the job's outcome recorded."""
        outcome: Done[Result] | Failed
        try:
            calls = ticket.calls(self.ledger)
            if ticket.part < len(calls):
                body = calls[ticket.part].request(ticket.rejected)
                return calls, Sending(body, self.route.forecast(body))
            outcome = Done(ticket.results)
        except (UnusableReplyError, CallError) as error:
            outcome = Failed(storable(str(error)), isinstance(error, InapplicableError))
        except Exception as error:
            outcome = Failed(crash_reason(error))
        self._record(ticket, None, outcome)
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

    def conclude(
        self,
        ticket: Ticket[Result],
        calls: Sequence[Call[Result]],
        attempt: Attempt,
        problem: CallError | UnusableReplyError | None,
    ) -> None:
        """Read the answer and record the attempt. The ticket is then finished, or ready for its next call."""
        part = ticket.part
        problem = problem or _read(ticket, calls[part], attempt.reply or "")
        outcome: Done[Result] | Failed | None = None
        if problem is None:
            outcome = Done(ticket.results) if ticket.part == len(calls) else None
        elif not self._another_chance(ticket, problem, attempt.reply or ""):
            outcome = self._failure(problem)
        failure = None if problem is None else storable(str(problem))
        self._record(ticket, replace(attempt, part=part, failure=failure), outcome)

    def _another_chance(
        self, ticket: Ticket[Result], problem: CallError | UnusableReplyError, reply: str
    ) -> bool:
        if self.route.local or isinstance(problem, InapplicableError):
            return False
        if isinstance(problem, UnusableReplyError):
            ticket.rejected.append(Rejection(reply, storable(str(problem))))
            return len(ticket.rejected) <= REASKS
        ticket.retries += 1
        return problem.remedy in (Remedy.WAIT, Remedy.RETRY) and ticket.retries <= self.route.settings.retries

    def _failure(self, problem: CallError | UnusableReplyError) -> Failed:
        remedy = problem.remedy if isinstance(problem, CallError) else Remedy.FAIL
        inapplicable = isinstance(problem, InapplicableError)
        if remedy is Remedy.STOP:
            self.stop(str(problem))
        elif remedy is not Remedy.SKIP and not inapplicable:
            self._strikes += 1 if remedy is Remedy.FAIL else _STRIKES_FOR_OUTAGE
        return Failed(storable(str(problem)), inapplicable)

    def _record(
        self, ticket: Ticket[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        job = ticket.job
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
            ticket.finished, ticket.results, ticket.rejected = True, [], []
        self.announce()

    def _receipt(self, sending: Sending, reply: Reply, batched: bool) -> Receipt:
        if isinstance(reply, str):
            return self.route.receipt(reply, batched=batched)
        if (
            isinstance(reply, CallError)
            and reply.billable
            and self.route.price(sending.forecast.most, batched=batched) != 0
        ):
            return self.route.receipt(reply.reply or "", batched=batched)
        return Receipt(None, None, 0.0)

    def _pay(self, held: float, receipt: Receipt, *, lost: bool) -> None:
        self.run.budget.settle(held, receipt.cost)
        if receipt.usage is not None:
            self._longest_output = max(self._longest_output, receipt.usage.output_tokens)
        if receipt.cost is None and lost:
            self._lost += 1
        else:
            self._cost = None if self._cost is None or receipt.cost is None else self._cost + receipt.cost


def _read(ticket: Ticket[Result], call: Call[Result], reply: str) -> CallError | UnusableReplyError | None:
    try:
        ticket.advance(call.read(reply))
    except UnusableReplyError as error:
        return error
    except Exception as error:
        # The reply was paid for, so even a fault in its reader must end in a record.
        return CallError(f"its reader {crash_reason(error)}", Remedy.FAIL)
    return None
