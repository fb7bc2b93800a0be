"""Sharing long work among processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from signal import SIG_IGN, SIGINT, signal
from typing import TypeVar

Share = TypeVar("Share")
Result = TypeVar("Result")

_MOST_PROCESSES = 6
_DRAFTS_WORTH_A_PROCESS = 1000


def shared_map(
    work: Callable[[Share], Result], shares: Iterable[Share], *, drafts: int, processes: int
) -> Iterator[Result]:
    """Like `map`, in up to `processes` where there are enough drafts. Only a few shares are held at once."""
    workers = min(processes, _MOST_PROCESSES, drafts // _DRAFTS_WORTH_A_PROCESS)
    if workers < 2:
        yield from map(work, shares)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Only this process answers Ctrl+C, and it then stops the others.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), signal, (SIGINT, SIG_IGN))
    pending: deque[Future[Result]] = deque()
    try:
        for share in shares:
            pending.append(pool.submit(work, share))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
