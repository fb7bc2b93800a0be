"""Gets lanes of jobs done, or says what they would cost."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, cast

from draftjury.errors import InputError
from draftjury.providers.calls import CallError, UnusableReplyError, Usage
from draftjury.providers.route import Batches, Forecast
from draftjury.runner.batches import Batching
from draftjury.runner.bookkeeping import LaneWork, Run
from draftjury.runner.collection import Collector
from draftjury.runner.jobs import (
    Estimate,
    Job,
    Lane,
    LaneEstimate,
    LaneProgress,
    LaneReport,
    QueuedJob,
    RunReport,
    saved_batches,
    total,
)
from draftjury.runner.live import Live
from draftjury.runner.loop import drive, together

__all__ = ["Estimate", "Lane", "LaneProgress", "RunReport", "estimate_lanes", "run_lanes"]


def run_lanes(
    lanes: Sequence[Lane[Any]],
    *,
    budget: float | None = None,
    batch: bool = False,
    on_progress: Callable[[LaneProgress], None] | None = None,
    cancel: threading.Event | None = None,
) -> RunReport:
    """Do each lane's jobs, recording every attempt in its ledger as it arrives.

    A missing key, or a budget with an unknown price, is an `InputError` before any call. Any other reason
    to stop is in the report. Inside a running event loop the ledgers are called from another thread.
    Any thread may set `cancel`, which drops the calls in flight.
    """
    run = Run(budget, on_progress)
    works = [LaneWork(lane, run) for lane in lanes]
    busy = _open([work for work in works if work.lane.jobs], budget)
    drive(_run(busy, batch), cancel, run)
    reports = tuple(work.report() for work in works)
    reasons = dict.fromkeys(filter(None, [run.stopped, *(work.run.stopped for work in works)]))
    stopped = "\n".join(reasons) or _left_in_batches(works)
    return RunReport(lanes=reports, cost=total(each.cost for each in reports), stopped=stopped)


@dataclass(frozen=True)
class Leftover:
    """A saved batch that none of this command's jobs is in."""

    lane: Lane[Any]
    name: str
    unwanted: bool


def settle_batches(leftovers: Sequence[Leftover], cancel: threading.Event | None) -> tuple[LaneReport, ...]:
    """Book each batch that has ended, and cancel first those that nothing wants. Trouble stops no work."""
    run, reports = Run(None, None), list[LaneReport]()

    async def settle(leftover: Leftover) -> None:
        work = LaneWork(leftover.lane, run.apart())
        collector = Collector(work, cast(Batches, work.route.batches), [])
        try:
            work.route.open()
            collector.adopt([leftover.name])
            await collector.poll()
            if leftover.unwanted:
                await collector.cancel(leftover.name)
        except InputError as error:
            work.stop(str(error))
        finally:
            collector.let_go()
            await work.route.close()
        if collector.booked or work.run.stopped:
            reports.append(
                work.report().model_copy(update=dict.fromkeys(("total", "done"), collector.booked))
            )

    if leftovers:
        drive(together(map(settle, leftovers)), cancel, run)
    return tuple(reports)


def _open(works: Sequence[LaneWork[Any]], budget: float | None) -> list[LaneWork[Any]]:
    """Those that can begin. Problems are reported together, so that one look at the keys mends them all."""
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"The budget must be a number of US dollars, 0 or more, not {budget}.")
    problems = {work: found for work in works if (found := "\n".join(_problems(work.lane, budget)))}
    if problems and (len(problems) == len(works) or not all(work.lane.alone for work in problems)):
        raise InputError("\n".join(problems.values()))
    for work, problem in problems.items():
        work.run.stop(problem)
    return [work for work in works if work not in problems]


def _problems(lane: Lane[Any], budget: float | None) -> Iterator[str]:
    try:
        lane.route.open()
    except InputError as error:
        yield str(error)
    if budget is not None and lane.route.price(Usage(input_tokens=1), batched=False) is None:
        yield (
            f'A budget cannot be kept, because the price of "{lane.name}" is unknown. Add to its '
            "settings price = {input = 1.0, output = 4.0}, in dollars for a million tokens, "
            'or price = "free".'
        )


async def _run(works: Sequence[LaneWork[Any]], batch: bool) -> None:
    async with AsyncExitStack() as stack:
        for work in works:
            stack.push_async_callback(work.route.close)
            work.announce()
        senders = [Live(work) for work in works]
        await together(sender.preflight() for sender in senders)
        await together(_drain(*each, batch) for each in zip(works, senders, strict=True))


async def _drain(work: LaneWork[Any], sender: Live[Any], batch: bool) -> None:
    queue = [QueuedJob(job) for job in work.lane.jobs]
    if work.route.batches is not None:
        batching = Batching(work, work.route.batches, queue)
        collector = batching.collector
        collector.adopt()
        try:
            if batch:
                await batching.drain()
            elif not work.run.stopped:
                await collector.poll()
        finally:
            collector.let_go()
        queue = collector.ready()
    with work.ledger.gathering():
        await sender.drain(queue)


def _left_in_batches(works: Sequence[LaneWork[Any]]) -> str | None:
    waiting = [f'{work.waiting} of "{work.lane.name}"' for work in works if work.waiting]
    if not waiting:
        return None
    return (
        f"Some jobs are in a batch that the provider has not finished: {', '.join(waiting)}. "
        "Run again later, or with --batch to wait for them."
    )


def estimate_lanes(lanes: Sequence[Lane[Any]], *, batch: bool = False) -> Estimate:
    """Needs no key and no network. Jobs that wait in an open batch are ordered already, and left out."""
    each = tuple(_estimate(lane, batch and lane.route.batches is not None) for lane in lanes)
    return Estimate(
        lanes=each,
        calls=sum(lane.calls for lane in each),
        cost=total(lane.cost for lane in each),
        max_cost=total(lane.max_cost for lane in each),
    )


def _estimate(lane: Lane[Any], batched: bool) -> LaneEstimate:
    likely, most, warm, too_long = list[Usage](), list[Usage](), set[str](), 0
    jobs = _unordered(lane)
    sharing = Counter(job.group for job in jobs)
    least = lane.route.batches.least_sharing if batched and lane.route.batches else 1
    for job in jobs:
        try:
            forecasts = list(_forecasts(lane, job))
        except (CallError, UnusableReplyError) as error:
            too_long += isinstance(error, CallError)
            continue
        for forecast in forecasts:
            likely.append(_likely(forecast, warm=job.group in warm, cached=sharing[job.group] >= least))
            most.append(forecast.most)
            warm.add(job.group)
    return LaneEstimate(
        name=lane.name,
        jobs=len(jobs),
        calls=len(likely),
        input_tokens=sum(usage.input_tokens for usage in likely),
        output_tokens=sum(usage.output_tokens for usage in likely),
        cost=total(lane.route.price(usage, batched=batched) for usage in likely),
        max_cost=total(lane.route.price(usage, batched=batched) for usage in most),
        too_long=too_long,
    )


def _unordered(lane: Lane[Any]) -> list[Job[Any]]:
    saved = saved_batches(lane.ledger) if lane.jobs and lane.route.batches is not None else {}
    ordered = {entry.job for state in saved.values() for entry in state.entries.values()}
    return [job for job in lane.jobs if job.key not in ordered]


def _forecasts(lane: Lane[Any], job: Job[Any]) -> Iterator[Forecast]:
    queued = QueuedJob(job)
    calls = queued.calls(lane.ledger)
    return (lane.route.forecast(call.request(())) for call in calls[queued.part :])


def _likely(forecast: Forecast, *, warm: bool, cached: bool) -> Usage:
    shared = forecast.cacheable_tokens if cached else 0
    return Usage(
        input_tokens=forecast.input_tokens,
        cache_read_tokens=shared if warm else 0,
        cache_write_tokens=0 if warm else shared,
        output_tokens=forecast.output_tokens,
    )
