"""Gets lanes of jobs done, or says what they would cost."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from typing import Any

from draftjury.errors import InputError
from draftjury.providers import heap
from draftjury.providers.batching import Batching
from draftjury.providers.calls import Usage
from draftjury.providers.estimate import estimate_lanes, total
from draftjury.providers.lanes import Estimate, Lane, LaneProgress, RunReport
from draftjury.providers.live import Live
from draftjury.providers.tickets import Ticket
from draftjury.providers.work import Run, Work

__all__ = ["Estimate", "Lane", "LaneProgress", "RunReport", "estimate_lanes", "run_lanes"]


def run_lanes(
    lanes: Sequence[Lane[Any]],
    *,
    budget: float | None = None,
    batch: bool = False,
    on_progress: Callable[[LaneProgress], None] | None = None,
) -> RunReport:
    """Do each lane's jobs, recording every attempt in its ledger as it arrives.

    A missing key, or a budget with an unknown price, is an `InputError` before any call. Any other reason
    to stop is in the report. Inside a running event loop the ledgers are called from another thread.
    """
    _open([lane for lane in lanes if lane.jobs], budget)
    run = Run(budget, on_progress)
    works = [Work(lane, run) for lane in lanes]
    _complete(_run([work for work in works if work.lane.jobs], batch))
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


async def _run(works: Sequence[Work[Any]], batch: bool) -> None:
    async with AsyncExitStack() as stack:
        for work in works:
            stack.push_async_callback(work.route.close)
            work.announce()
        senders = [Live(work) for work in works]
        try:
            await _together(sender.preflight() for sender in senders)
            with heap.set_aside():
                await _together(_drain(*each, batch) for each in zip(works, senders, strict=True))
        except ExceptionGroup as group:
            raise _first(group) from None


async def _together(coroutines: Iterable[Coroutine[None, None, None]]) -> None:
    async with asyncio.TaskGroup() as group:
        for coroutine in coroutines:
            group.create_task(coroutine)


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


async def _drain(work: Work[Any], sender: Live[Any], batch: bool) -> None:
    tickets = [Ticket(job) for job in work.lane.jobs]
    if work.route.batches is not None:
        batching = Batching(work, work.route.batches, tickets)
        collector = batching.collector
        collector.adopt()
        if batch:
            await batching.drain()
        elif not work.run.stopped:
            await collector.poll()
        collector.let_go()
        tickets = collector.ready()
    await sender.drain(tickets)


def _left_in_batches(works: Sequence[Work[Any]]) -> str | None:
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
