"""Gets lanes of jobs done, or says what they would cost."""

import asyncio
import math
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from typing import Any

from draftjury.errors import InputError
from draftjury.providers.calls import CallError, UnusableReplyError, Usage
from draftjury.providers.route import Forecast
from draftjury.runner.batches import Batching
from draftjury.runner.bookkeeping import LaneWork, Run
from draftjury.runner.jobs import (
    Estimate,
    Job,
    Lane,
    LaneEstimate,
    LaneProgress,
    QueuedJob,
    RunReport,
    saved_batches,
    total,
)
from draftjury.runner.live import Live

__all__ = ["Estimate", "Lane", "LaneProgress", "RunReport", "estimate_lanes", "run_lanes"]

_SECONDS_TO_NOTICE = 0.05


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
    _open([lane for lane in lanes if lane.jobs], budget)
    run = Run(budget, on_progress)
    works = [LaneWork(lane, run) for lane in lanes]
    working = _run([work for work in works if work.lane.jobs], batch)
    _complete(working if cancel is None else _until(cancel, working, run))
    reports = tuple(work.report() for work in works)
    stopped = run.stopped or _left_in_batches(works)
    return RunReport(lanes=reports, cost=total(each.cost for each in reports), stopped=stopped)


def _open(lanes: Sequence[Lane[Any]], budget: float | None) -> None:
    """Every lane's problems are reported together, so that one look at the keys mends them all."""
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"The budget must be a number of US dollars, 0 or more, not {budget}.")
    problems = []
    for lane in lanes:
        try:
            lane.route.open()
        except InputError as error:
            problems.append(str(error))
        if budget is not None and lane.route.price(Usage(input_tokens=1), batched=False) is None:
            problems.append(
                f'A budget cannot be kept, because the price of "{lane.name}" is unknown. Add to its '
                "settings price = {input = 1.0, output = 4.0}, in dollars for a million tokens, "
                'or price = "free".'
            )
    if problems:
        raise InputError("\n".join(problems))


async def _run(works: Sequence[LaneWork[Any]], batch: bool) -> None:
    async with AsyncExitStack() as stack:
        for work in works:
            stack.push_async_callback(work.route.close)
            work.announce()
        senders = [Live(work) for work in works]
        try:
            await _together(sender.preflight() for sender in senders)
            await _together(_drain(*each, batch) for each in zip(works, senders, strict=True))
        except ExceptionGroup as group:
            raise _first(group) from None


async def _until(cancel: threading.Event, work: Coroutine[None, None, None], run: Run) -> None:
    task = asyncio.create_task(work)
    try:
        while not task.done() and not cancel.is_set():
            await asyncio.wait([task], timeout=_SECONDS_TO_NOTICE)
    finally:
        if task.cancel():
            run.stop("The work was cancelled.")
            await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def _together(coroutines: Iterable[Coroutine[None, None, None]]) -> None:
    async with asyncio.TaskGroup() as group:
        for coroutine in coroutines:
            group.create_task(coroutine)


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


async def _drain(work: LaneWork[Any], sender: Live[Any], batch: bool) -> None:
    queue = [QueuedJob(job) for job in work.lane.jobs]
    if work.route.batches is not None:
        batching = Batching(work, work.route.batches, queue)
        collector = batching.collector
        collector.adopt()
        if batch:
            await batching.drain()
        elif not work.run.stopped:
            await collector.poll()
        collector.let_go()
        queue = collector.ready()
    await sender.drain(queue)


def _left_in_batches(works: Sequence[LaneWork[Any]]) -> str | None:
    waiting = [f'{work.waiting} of "{work.lane.name}"' for work in works if work.waiting]
    if not waiting:
        return None
    return (
        f"Some jobs are in a batch that the provider has not finished: {', '.join(waiting)}. "
        "Run again later, or with --batch to wait for them."
    )


def _complete(work: Coroutine[None, None, None]) -> None:
    if not _loop_is_running():
        asyncio.run(work)
        return
    # A notebook's loop cannot be entered again, so the run gets a loop and a thread of its own.
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait_for(task, None))

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(serve).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(task.cancel)
            raise


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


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
    for job in jobs:
        try:
            forecasts = list(_forecasts(lane, job))
        except (CallError, UnusableReplyError) as error:
            too_long += isinstance(error, CallError)
            continue
        for forecast in forecasts:
            likely.append(_likely(forecast, warm=job.group in warm))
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


def _likely(forecast: Forecast, *, warm: bool) -> Usage:
    return Usage(
        input_tokens=forecast.input_tokens,
        cache_read_tokens=forecast.cacheable_tokens if warm else 0,
        cache_write_tokens=0 if warm else forecast.cacheable_tokens,
        output_tokens=forecast.output_tokens,
    )
