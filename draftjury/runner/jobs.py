"""The runner's inputs and results. A lane is one judge's or writer's share of a run."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Protocol

from draftjury.frozen import Frozen, Json
from draftjury.providers.calls import Call, Rejection, Result, UnusableReplyError, Usage
from draftjury.providers.route import Route
from draftjury.providers.settings import RouteSettings
from draftjury.wording import counted


@dataclass(frozen=True)
class Job(Generic[Result]):
    """One judgment or one generated draft. It is done when each of its calls has an answer."""

    key: str
    label: str
    group: str
    """Jobs of one group share a prompt prefix, so one is sent first to fill the provider's cache."""
    calls: Callable[[], Sequence[Call[Result]]]
    """Lazy, so that a run holds only the texts in flight."""
    alike: Callable[[], Sequence[str]] = tuple
    """The keys of jobs for the same words, whose replies would do. Another process may add to them."""


@dataclass(frozen=True)
class Attempt:
    """One request and what came of it. Every attempt is kept, failed or not."""

    part: int
    """Which of the job's calls this was."""
    request: Json
    reply: str | None
    failure: str | None
    model: str | None
    """The model that answered."""
    usage: Usage | None
    cost: float | None
    """US dollars. None is unknown, which is never zero."""
    started: datetime
    seconds: float
    batched: bool = False


@dataclass(frozen=True)
class Done(Generic[Result]):
    results: Sequence[Result]
    """One for each of the job's calls."""


@dataclass(frozen=True)
class Failed:
    reason: str
    inapplicable: bool = False


class Ledger(Protocol[Result]):
    """Where one lane's work is kept. Each write is durable when it returns."""

    def record(
        self, job: Job[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        """Keep an attempt and, in the same transaction, the job's outcome if it now has one."""

    def record_preflight(self, attempt: Attempt) -> None:
        """Keep the call that checked the route before any work. It costs money and belongs to no job."""

    def record_unread(self, entry: "BatchEntry", attempt: Attempt) -> None:
        """Keep a batch's reply that no job is waiting for. `reread` finds it if the job is wanted again."""

    def together(self) -> AbstractContextManager[None]:
        """The writes inside are made at its end, all or none."""

    def gathering(self) -> AbstractContextManager[None]:
        """The writes inside wait for `commit`, or for its end."""

    def commit(self, *, is_free: bool) -> None:
        """Free work is written many jobs at a time, so a kill may lose the last second's."""

    def claim(self, key: str, alike: Sequence[str] = ()) -> bool:
        """Take a job or a batch, unless another process or thread has it. A claim dies with its process.

        A job is taken with those that are `alike`, and is given any reply that they have.
        """

    def release(self, key: str) -> None: ...

    def accepted(self, job: Job[Result]) -> dict[int, str]:
        """The usable replies that an unfinished job of several calls already has, by part."""

    def reread(self, jobs: Sequence[Job[Result]], route: Route) -> int:
        """Finish the jobs whose stored replies answer them, with no call, and say how many those are."""

    def open_batches(self) -> dict[str, Json]:
        """The saved state of each batch that has not been collected, by name."""

    def save_batch(self, name: str, state: Json | None) -> None:
        """Keep a batch's state across restarts; None forgets it."""

    def is_batched(self, job: Job[Result]) -> bool: ...

    def keep_request(self, job: Job[Result], request: Json) -> str:
        """Name a request that goes into a batch. It is saved with the batch's state."""

    def kept_request(self, name: str) -> Json: ...


@dataclass(frozen=True)
class Lane(Generic[Result]):
    name: str
    route: Route
    jobs: Sequence[Job[Result]]
    ledger: Ledger[Result]
    alone: bool = False
    """Its results are of use without the other lanes', so its trouble does not stop them."""


class LaneProgress(Frozen):
    """How far one judge or writer has got, as `on_progress` hears it."""

    name: str
    total: int
    done: int
    failed: int
    cost: float | None
    """US dollars in this run. None is unknown."""
    lost_calls: int = 0
    """Calls that timed out or broke off. The provider may have charged for them, on top of `cost`."""
    waiting: int = 0
    """Jobs in a batch at the provider."""


class JobFailure(Frozen):
    key: str
    label: str
    reason: str
    inapplicable: bool


class LaneReport(LaneProgress):
    failures: tuple[JobFailure, ...]
    stopped: str | None = None
    """Why this judge or writer could not go on."""


class RunReport(Frozen):
    """What some work did and cost, for each judge or writer."""

    lanes: tuple[LaneReport, ...]
    cost: float | None
    stopped: str | None
    """Why some jobs were not tried, and what to do about it."""


class LaneEstimate(Frozen):
    name: str
    jobs: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """The likely cost in US dollars. None is unknown."""
    max_cost: float | None
    """With nothing cached and every reply at its output cap, before any retry."""
    too_long: int
    """Jobs that would be refused for not fitting the model's context."""


class Estimate(Frozen):
    """The calls that some work would make, and their cost in US dollars."""

    lanes: tuple[LaneEstimate, ...]
    calls: int
    cost: float | None
    max_cost: float | None


class BatchEntry(Frozen):
    """Enough to build the request again exactly as it was sent."""

    job: str
    part: int
    output_cap: int
    rejected: tuple[tuple[str, str], ...] = ()
    retries: int = 0
    held: float = 0
    cached: bool = True
    label: str = "job of an earlier batch"
    request: str | None = None
    """Its name in the ledger, for when the job can no longer be built."""
    claimed: bool = False
    """Release 0.1.0 set this before it recorded the result."""


class BatchState(Frozen):
    created: float
    size: int
    entries: dict[str, BatchEntry]
    """By request id, which begins with the batch's name."""
    id: str | None = None
    """The provider's. It is None from just before submission until that is confirmed."""
    settings: RouteSettings | None = None
    """Enough to reach the provider once the judge or writer has left the project."""


def saved_batches(ledger: Ledger[Any]) -> dict[str, BatchState]:
    return {name: BatchState.model_validate(state) for name, state in ledger.open_batches().items()}


@dataclass(eq=False)
class QueuedJob(Generic[Result]):
    job: Job[Result]
    results: list[Result] = field(default_factory=list)
    """The answers so far. A job's calls go one after another, so that later ones find the prefix cached."""
    rejected: list[Rejection] = field(default_factory=list)
    retries: int = 0
    resumed: bool = False
    finished: bool = False

    @property
    def part(self) -> int:
        return len(self.results)

    def calls(self, ledger: Ledger[Result]) -> Sequence[Call[Result]]:
        """The job's calls. The first time, answers that an earlier run paid for are taken over."""
        calls = self.job.calls()
        if not self.resumed and len(calls) > 1:
            self._resume(calls, ledger.accepted(self.job))
        self.resumed = True
        return calls

    def advance(self, result: Result) -> None:
        self.results.append(result)
        self.rejected, self.retries = [], 0

    def _resume(self, calls: Iterable[Call[Result]], replies: dict[int, str]) -> None:
        for part, call in enumerate(calls):
            if part not in replies:
                return
            try:
                self.results.append(call.read(replies[part]))
            except UnusableReplyError:
                return


def total(costs: Iterable[float | None]) -> float | None:
    """A sum with an unknown part is unknown."""
    listed = list(costs)
    return None if None in listed else sum(filter(None, listed), 0.0)


OnProgress = Callable[[LaneProgress], None] | None


def uncounted_cost(report: RunReport) -> list[str]:
    return [
        f'{counted(lane.lost_calls, "call")} to "{lane.name}" timed out or broke off, and may be billed too.'
        for lane in report.lanes
        if lane.lost_calls
    ] + [lane.stopped for lane in report.lanes if lane.stopped and not report.stopped]
