"""A lane is one judge's or writer's share of a run. These are the runner's inputs and results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from draftjury.frozen import Frozen
from draftjury.providers.calls import Job, Ledger, Result
from draftjury.providers.route import Route


@dataclass(frozen=True)
class Lane(Generic[Result]):
    name: str
    route: Route
    jobs: Sequence[Job[Result]]
    ledger: Ledger[Result]


class LaneProgress(Frozen):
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


class RunReport(Frozen):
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
    lanes: tuple[LaneEstimate, ...]
    calls: int
    cost: float | None
    max_cost: float | None
