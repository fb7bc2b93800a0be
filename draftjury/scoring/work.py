"""Getting what is missing done, for a scored board and for an arena alike."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from draftjury.errors import IncompleteError
from draftjury.judges.protocol import JudgeSettings
from draftjury.providers.registry import chat_route
from draftjury.providers.settings import RouteSettings
from draftjury.runner.jobs import BatchState, Lane, LaneReport, OnProgress, RunReport, total, uncounted_cost
from draftjury.runner.run import Leftover, run_lanes, settle_batches
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoredBatch, jobless_ledger, stored_batches
from draftjury.store.tables import BoardRow, JudgmentRow, Record, SnapshotRow, VerdictRow, VersionRow
from draftjury.versions.config import DATABASE_FILE, PUBLISHED_FILE
from draftjury.versions.setup import Setup
from draftjury.versions.version import Version
from draftjury.wording import dollars


@dataclass(frozen=True)
class Spending:
    """How a run may spend, and who hears of its progress."""

    budget: float | None = None
    batch: bool = False
    on_progress: OnProgress = None
    cancel: threading.Event | None = None
    """Any thread may set it. Calls in flight are then dropped, and what has arrived is kept."""
    settled: tuple[LaneReport, ...] | None = None
    """What `settling` booked. It was ordered earlier, so it is reported and takes none of the budget."""
    unwanted: Sequence[Leftover] = ()
    """A cancelled batch can take minutes to end, so these are looked at again after the work."""

    def settling(
        self,
        database: Database,
        setup: Setup,
        table: type[Record] | None = None,
        lanes: Callable[[], Iterable[Lane[Any]]] = tuple,
    ) -> "Spending":
        """Book the batches that earlier commands left at a provider. Every command that spends does this.

        A batch with a job of `lanes` is left for that lane to collect. Naming `table` says that the lanes
        hold every job still wanted there, so that its other batches are cancelled.
        """
        if self.settled is not None:
            return self
        _check_store_is_there(database, setup)
        leftovers = list(_leftovers(database, setup, table, lanes))
        unwanted = [each for each in leftovers if each.unwanted]
        return replace(self, settled=settle_batches(leftovers, self.cancel), unwanted=unwanted)

    def run(self, lanes: Sequence[Lane[Any]]) -> RunReport:
        return self.with_settled(self.run_round(lanes))

    def run_round(self, lanes: Sequence[Lane[Any]]) -> RunReport:
        return run_lanes(
            lanes, budget=self.budget, batch=self.batch, on_progress=self.on_progress, cancel=self.cancel
        )

    def with_settled(self, report: RunReport) -> RunReport:
        late = tuple(lane for lane in settle_batches(self.unwanted, self.cancel) if lane.done)
        lanes = report.lanes + (self.settled or ()) + late
        return RunReport(lanes=lanes, cost=total(lane.cost for lane in lanes), stopped=report.stopped)

    def left_after(self, report: RunReport) -> "Spending":
        lanes = [lane for lane in report.lanes if lane not in (self.settled or ())]
        if self.budget is None or not lanes:
            return self
        # A call of unknown cost may have used up the rest.
        cost = None if any(lane.lost_calls for lane in lanes) else total(lane.cost for lane in lanes)
        return replace(self, budget=0 if cost is None else max(0, self.budget - cost))


def _check_store_is_there(database: Database, setup: Setup) -> None:
    spends = setup.config.writers or any(seat.is_model for seat in setup.version.panel)
    is_lost = not (queries.newest(database, BoardRow) or queries.newest(database, SnapshotRow))
    if spends and is_lost and (marker := setup.folder / PUBLISHED_FILE).exists():
        raise IncompleteError(
            f"{marker} says that this project has published boards, but its store has none, "
            f"so everything would be paid for again. Bring back {DATABASE_FILE}, "
            f"or run `draftjury restore BUNDLE`. To start afresh, delete {PUBLISHED_FILE}."
        )


def _leftovers(
    database: Database, setup: Setup, table: type[Record] | None, lanes: Callable[[], Iterable[Lane[Any]]]
) -> Iterator[Leftover]:
    stored = list(stored_batches(database))
    current = list(lanes()) if stored else []
    wanted = {job.key for lane in current for job in lane.jobs}
    for batch in stored:
        state = BatchState.model_validate(batch.state)
        if not wanted.isdisjoint(entry.job for entry in state.entries.values()):
            continue
        settings = state.settings or next(_owners(database, batch, table, current), None)
        if settings is not None and (kept_in := batch.table or table):
            ledger = jobless_ledger(database, batch.lane, kept_in)
            lane = Lane(f"{settings.name}, an earlier batch", chat_route(settings, setup.env), [], ledger)
            yield Leftover(lane, batch.name, unwanted=kept_in is table)


def _owners(
    database: Database, batch: StoredBatch, table: type[Record] | None, lanes: Sequence[Lane[Any]]
) -> Iterator[RouteSettings]:
    """Release 0.1.0 saved a batch without its requests or settings, so only its own command settles it."""
    yield from (lane.route.settings for lane in lanes if batch.name in lane.ledger.open_batches())
    for row in queries.rows(database, VersionRow) if table in (JudgmentRow, VerdictRow) else ():
        for seat in Version.model_validate_json(row.content).panel:
            if batch.lane.endswith(seat.hash if table is JudgmentRow else seat.arena_hash):
                yield JudgeSettings.model_validate(seat.settings)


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
        done = spending.left_after(report).run_round(work.lanes)
        stopped = done.stopped
        if stopped and spending.budget is not None and report.lanes:
            stopped += f" Before that, earlier steps took {dollars(report.cost)} of the ${spending.budget:g}."
        report = RunReport(
            lanes=report.lanes + done.lanes, cost=total([report.cost, done.cost]), stopped=stopped
        )
        if sent := _job_keys(work):
            work = plan()
        if not (owed := _job_keys(work)):
            return work, spending.with_settled(report)
        if owed & sent:
            raise IncompleteError(_shortfall(goal, noun, work, spending.with_settled(report), can_excuse))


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
