"""Sharing long work among processes. They never import `__main__`, so a script needs no guard."""

import atexit
import gc
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from functools import partial
from importlib import import_module
from signal import SIG_IGN, SIGINT, signal
from typing import TypeVar

Portion = TypeVar("Portion")
Result = TypeVar("Result")
_MOST_PROCESSES = 6
_DRAFTS_WORTH_SHARING = 2000
_WAITING_FOR_EACH = 3


def cores() -> int:
    from loky import cpu_count

    return min(int(cpu_count()), _MOST_PROCESSES)


class Processes:
    """This process and up to `most` - 1 others, which are shared and end by themselves once they are idle."""

    def __init__(self, most: int | None = None) -> None:
        self._others = 0 if most == 1 else min(most or cores(), cores()) - 1
        # Work waits in a queue only where all the cores may take from it.
        self._room = self._others and self._others * (_WAITING_FOR_EACH if self._others + 1 == cores() else 1)
        self._given: list[Future[object]] = []

    @classmethod
    def for_drafts(cls, drafts: int, most: int | None = None) -> "Processes":
        return cls(1 if drafts < _DRAFTS_WORTH_SHARING else most)

    def begin(self, work: Callable[[], Result]) -> Future[Result]:
        """Another process takes the work if one is nearly free. Otherwise it is done here and now."""
        self._given = [each for each in self._given if not each.done()]
        if len(self._given) < self._room:
            from loky import get_reusable_executor

            self._given.append(given := get_reusable_executor(cores() - 1, initializer=_start).submit(work))
            return given  # type: ignore[no-any-return]
        done = Future[Result]()
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)
        return done

    def prepare(self, module: str) -> None:
        """Start the others on their imports, while this process does its own."""
        for _ in range(self._others):
            self.begin(partial(_load, module))

    def map(self, work: Callable[[Portion], Result], shares: Iterable[Portion]) -> Generator[Result]:
        """In order. Results pile up behind a slow share, so they should be small."""
        pending = deque[Future[Result]]()
        try:
            for share in shares:
                pending.append(self.begin(partial(work, share)))
                while pending and pending[0].done():
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            # A share may write files, so none may outlast the work that it belongs to.
            wait([each for each in pending if not each.cancel()])


def _start() -> None:
    # Only the first process answers Ctrl+C.
    signal(SIGINT, SIG_IGN)
    # The work makes many small objects and few cycles.
    gc.set_threshold(50_000)
    # At exit Python would otherwise search every loaded library for garbage, while the first process waits.
    atexit.register(gc.freeze)


def _load(module: str) -> None:
    import_module(module)
