"""Running async work from ordinary code, in a command, a server's thread or a notebook."""

import asyncio
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from draftjury.runner.bookkeeping import Run

_SECONDS_TO_NOTICE = 0.05


def drive(work: Coroutine[None, None, None], cancel: threading.Event | None, run: Run) -> None:
    """Return once the work has ended, or `cancel` is set."""
    _complete(work if cancel is None else _until(cancel, work, run))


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


async def together(coroutines: Iterable[Coroutine[None, None, None]]) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        raise _first(errors) from None


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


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
