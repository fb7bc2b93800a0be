"""Sharing long work among processes. They never import `__main__`, so a script needs no guard."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from signal import SIG_IGN, SIGINT, signal
from typing import TYPE_CHECKING, TypeVar, cast

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Portion = TypeVar("Portion")
Result = TypeVar("Result")
_MOST_PROCESSES = 6
_DRAFTS_WORTH_A_PROCESS = 1000


def cores() -> int:
    from loky import cpu_count

    return min(int(cpu_count()), _MOST_PROCESSES)


def pool() -> "Executor":
    """It is shared, and its idle workers end by themselves. Only this process answers Ctrl+C."""
    from loky import get_reusable_executor

    return cast("Executor", get_reusable_executor(cores(), initializer=_start_worker))


def _start_worker() -> None:
    signal(SIGINT, SIG_IGN)
    # The work makes many small objects and few cycles.
    gc.set_threshold(50_000)


def _workers(drafts: int, processes: int | None) -> int:
    return 1 if drafts < 2 * _DRAFTS_WORTH_A_PROCESS else min(processes or cores(), cores())


def begun(work: Callable[[], Result], *, drafts: int, processes: int | None = None) -> Callable[[], Result]:
    """Call what this gives to finish the work. With enough drafts, another process starts on it at once."""
    return pool().submit(work).result if 1 < _workers(drafts, processes) == cores() else work


def shared_map(
    work: Callable[[Portion], Result], shares: Iterable[Portion], *, drafts: int, processes: int | None = None
) -> Iterator[Result]:
    """Like `map`, in up to `processes` where there are enough drafts. Only a few shares are held at once."""
    if (workers := _workers(drafts, processes)) < 2:
        yield from map(work, shares)
        return
    executor, ahead = pool(), 2 * workers if workers == cores() else workers
    pending: deque[Future[Result]] = deque()
    try:
        for share in shares:
            pending.append(executor.submit(work, share))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for left in pending:
            left.cancel()
