"""A hard cap on a run's cost: the worst case of each call is set aside before it is sent."""

import asyncio
import math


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
