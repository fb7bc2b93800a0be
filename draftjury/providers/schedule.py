"""The order of a lane's jobs: one of each group first, so that its siblings find the prefix in the cache."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Iterable
from typing import Generic

from draftjury.providers.calls import Result
from draftjury.providers.tickets import Ticket


class Schedule(Generic[Result]):
    """A group is cold, then led while its first job is out, then warm.

    Warm groups are finished before many more are begun, since a cache entry lasts only minutes.
    """

    def __init__(self, tickets: Iterable[Ticket[Result]], *, caches: bool, workers: int) -> None:
        groups: OrderedDict[str, deque[Ticket[Result]]] = OrderedDict()
        for ticket in tickets:
            groups.setdefault(ticket.job.group, deque()).append(ticket)
        self._cold, self._warm = (groups, OrderedDict()) if caches else (OrderedDict(), groups)
        self._led: dict[str, deque[Ticket[Result]]] = {}
        self._stock = sum(map(len, self._warm.values()))
        self._enough = 2 * workers
        self._changed = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._stock or self._cold)

    async def take(self) -> Ticket[Result] | None:
        while self:
            # The next group is begun before the stock runs out, so that no worker waits for its leader.
            if self._cold and (self._stock < self._enough or not self._warm):
                return self._lead()
            if self._warm:
                return self._follow()
            self._changed.clear()
            await self._changed.wait()
        return None

    def release(self, group: str) -> None:
        """Let the siblings of a group's first job go."""
        if siblings := self._led.pop(group, None):
            self._warm[group] = siblings
            self._changed.set()

    def postpone(self, group: str) -> None:
        """Try other groups first, so that trouble with one task does not look like a broken judge."""
        if group in self._warm:
            self._warm.move_to_end(group)
        if self._cold:
            self._enough = max(self._enough, self._stock + 1)

    def _lead(self) -> Ticket[Result]:
        group, tickets = self._cold.popitem(last=False)
        self._led[group] = tickets
        self._stock += len(tickets) - 1
        return tickets.popleft()

    def _follow(self) -> Ticket[Result]:
        group, tickets = next(iter(self._warm.items()))
        if len(tickets) == 1:
            del self._warm[group]
        self._stock -= 1
        return tickets.popleft()
