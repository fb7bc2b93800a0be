"""Getting what is missing done, for a scored board and for an arena alike."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from draftjury.errors import IncompleteError
from draftjury.runner.jobs import Lane, OnProgress, RunReport, total, uncounted_cost
from draftjury.runner.run import run_lanes
from draftjury.wording import dollars


@dataclass(frozen=True)
class Spending:
    """How a run may spend, and who hears of its progress."""

    budget: float | None = None
    batch: bool = False
    on_progress: OnProgress = None
    cancel: threading.Event | None = None
    """Any thread may set it. Calls in flight are then dropped, and what has arrived is kept."""

    def run(self, lanes: Sequence[Lane[Any]]) -> RunReport:
        return run_lanes(
            lanes, budget=self.budget, batch=self.batch, on_progress=self.on_progress, cancel=self.cancel
        )

    def left_after(self, report: RunReport) -> "Spending":
        if self.budget is None or not report.lanes:
            return self
        # A call of unknown cost may have used up the rest.
        unknown = report.cost is None or any(lane.lost_calls for lane in report.lanes)
        return replace(self, budget=0 if unknown else max(0, self.budget - (report.cost or 0)))


class Plan(Protocol):
    @property
    def lanes(self) -> Sequence[Lane[Any]]:
        """What can be asked now. Its answers may show that more is needed."""

    @property
    def kept(self) -> int:
        """The stored answers that are reused."""

    def owed_by(self, lane: Lane[Any]) -> str: ...


Planned = TypeVar("Planned", bound=Plan)
_FAILURES_SHOWN = 3


def reread(lanes: Sequence[Lane[Any]]) -> int:
    return sum(lane.ledger.reread(lane.jobs, lane.route) for lane in lanes)


def complete(
    plan: Callable[[], Planned], spending: Spending, *, goal: str, noun: str, can_excuse: bool = True
) -> tuple[Planned, RunReport]:
    """Run rounds until the plan owes nothing; or raise `IncompleteError`, and keep what has arrived.

    `can_excuse` says whether [[failed]] would get this work past a draft that cannot be judged.
    """
    work, report = plan(), RunReport(lanes=(), cost=0, stopped=None)
    while True:
        done = spending.left_after(report).run(work.lanes)
        stopped = done.stopped
        if stopped and spending.budget is not None and report.lanes:
            stopped += f" Before that, earlier steps took {dollars(report.cost)} of the ${spending.budget:g}."
        report = RunReport(
            lanes=report.lanes + done.lanes, cost=total([report.cost, done.cost]), stopped=stopped
        )
        if sent := _job_keys(work):
            work = plan()
        if not (owed := _job_keys(work)):
            return work, report
        if owed & sent:
            raise IncompleteError(_shortfall(goal, noun, work, report, can_excuse))


def _job_keys(work: Plan) -> set[str]:
    return {job.key for lane in work.lanes for job in lane.jobs}


def _shortfall(goal: str, noun: str, work: Plan, report: RunReport, can_excuse: bool) -> str:
    reasons = {failure.key: failure.reason for lane in report.lanes for failure in lane.failures}
    lines = [f"Cannot {goal}.", *filter(None, [report.stopped])]
    for lane in (each for each in work.lanes if each.jobs):
        failed = [job for job in lane.jobs if job.key in reasons][:_FAILURES_SHOWN]
        lines += [
            f"  {work.owed_by(lane)}",
            *(f"    The {job.label} failed: {reasons[job.key]}" for job in failed),
        ]
    lines += [f"The cost of this try: {dollars(report.cost)}.", *uncounted_cost(report)]
    reused = f", and the {work.kept:,} stored {noun}s are reused" if work.kept else ""
    lines.append(f"Try again: only what is missing is redone{reused}.")
    if can_excuse and reasons and not report.stopped:
        lines.append(
            "A draft that a judge keeps refusing can be recorded under [[failed]] in draftjury.toml."
        )
    return "\n".join(lines)
