"""Work that a request asks for: its price first, then a thread of its own, which can be cancelled."""

import asyncio
import json
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar

from fastapi import HTTPException, Request
from fastapi.encoders import jsonable_encoder
from pydantic import ConfigDict, Field, field_validator
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response, StreamingResponse

from draftjury.errors import DraftjuryError
from draftjury.frozen import Frozen, Json
from draftjury.runner.jobs import Estimate, LaneProgress, OnProgress
from draftjury.web.guard import BROKEN, Problem
from draftjury.wording import counted, dollars

Result = TypeVar("Result")


class RequestBody(Frozen):
    # FastAPI warns about a request's model unless it is built at once.
    model_config = ConfigDict(defer_build=False)

    @field_validator("*")
    @classmethod
    def _whole_characters(cls, value: object) -> object:
        """JSON allows half a surrogate pair, which can be neither stored nor sent back."""
        if isinstance(value, str):
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return [cls._whole_characters(each) for each in value] if isinstance(value, list) else value


class PaidRequest(RequestBody):
    accept_cost: bool = Field(False, description="Without it, work that may cost money is refused with 402.")
    budget: float | None = Field(None, ge=0, description="Never spend more than this, in US dollars.")
    live: bool = Field(False, description="Send a line of JSON a step: `progress`, then `result` or `error`.")
    job: str | None = Field(None, pattern=r"^[A-Za-z0-9-]{1,64}$", description="A name to cancel it by.")


class PaymentNeeded(Problem):
    estimate: Estimate


PRICED: dict[int | str, dict[str, Any]] = {402: {"model": PaymentNeeded}}


class UnpaidError(Exception):
    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate


def ask_for_payment(_: Request, error: Exception) -> Response:
    assert isinstance(error, UnpaidError)
    estimate = error.estimate
    cost = (
        "The price of a judge is unknown"
        if estimate.cost is None
        else f"It will cost about {dollars(estimate.cost)}, and at most {dollars(estimate.max_cost)} "
        "before any retry"
    )
    words = f"This takes {counted(estimate.calls, 'call')} to the judges. {cost}."
    return JSONResponse(PaymentNeeded(error=words, estimate=estimate).model_dump(), 402)


class Controls(TypedDict):
    budget: float | None
    on_progress: OnProgress
    cancel: threading.Event


@dataclass(frozen=True)
class _Running:
    title: str
    cancel: threading.Event = field(default_factory=threading.Event)


class RunningJobs:
    """If a page is closed its work goes on, so that what was paid for is kept."""

    def __init__(self) -> None:
        self._jobs: dict[str, _Running] = {}

    def titles(self) -> dict[str, str]:
        return {name: job.title for name, job in self._jobs.copy().items()}

    def cancel(self, name: str) -> None:
        if (job := self._jobs.get(name)) is None:
            raise HTTPException(404, "There is no such job. It may have ended.")
        job.cancel.set()

    def cancel_all(self) -> None:
        for job in self._jobs.copy().values():
            job.cancel.set()

    async def answer(
        self,
        order: PaidRequest,
        title: str,
        estimate: Callable[[], Estimate],
        work: Callable[[Controls], Result],
        last_line: Callable[[Result], Json] = lambda result: {"result": jsonable_encoder(result)},
    ) -> Result | Response:
        if not order.accept_cost:
            owed = await run_in_threadpool(estimate)
            if owed.calls and owed.max_cost != 0:
                raise UnpaidError(owed)
        steps = self._start(order, title, work)
        if order.live:
            return StreamingResponse(_lines(steps, last_line), media_type="application/x-ndjson")
        while isinstance(step := await steps.get(), LaneProgress):
            pass
        if isinstance(step, Exception):
            raise step
        return step

    def _start(
        self, order: PaidRequest, title: str, work: Callable[[Controls], Result]
    ) -> asyncio.Queue[LaneProgress | Result | Exception]:
        name, job = order.job or secrets.token_hex(8), _Running(title)
        if self._jobs.setdefault(name, job) is not job:
            raise HTTPException(409, f'A job named "{name}" is running. Choose another name.')
        loop, steps = asyncio.get_running_loop(), asyncio.Queue[LaneProgress | Result | Exception]()

        def tell(step: LaneProgress | Result | Exception) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(steps.put_nowait, step)

        def run() -> None:
            outcome: Result | Exception
            try:
                outcome = work({"budget": order.budget, "on_progress": tell, "cancel": job.cancel})
            except Exception as error:
                outcome = error
            del self._jobs[name]
            tell(outcome)

        # A pool would fill up with the jobs of one judge that hangs.
        threading.Thread(target=run, daemon=True).start()
        return steps


async def _lines(
    steps: asyncio.Queue[LaneProgress | Result | Exception], last_line: Callable[[Result], Json]
) -> AsyncIterator[str]:
    while isinstance(step := await steps.get(), LaneProgress):
        yield json.dumps({"progress": step.model_dump()}) + "\n"
    if isinstance(step, DraftjuryError):
        yield json.dumps({"error": str(step)}) + "\n"
    elif isinstance(step, Exception):
        logging.getLogger(__name__).error("A job failed.", exc_info=step)
        yield json.dumps({"error": BROKEN}) + "\n"
    else:
        yield json.dumps(last_line(step)) + "\n"
