"""Getting an arena's verdicts: the gates first, since a draft that fails needs no pair judged."""

from collections.abc import Sequence
from dataclasses import replace

from draftjury.arena.docket import Ask
from draftjury.arena.lanes import lanes_for
from draftjury.arena.lineup import Lineup
from draftjury.arena.planning import Plan, plan
from draftjury.errors import IncompleteError
from draftjury.providers.estimate import total
from draftjury.providers.lanes import RunReport
from draftjury.scoring.work import Spending
from draftjury.store.database import Database
from draftjury.versions.setup import Setup
from draftjury.wording import counted, dollars

_FAILURES_SHOWN = 3


def judge(database: Database, setup: Setup, lineup: Lineup, spending: Spending) -> tuple[Plan, RunReport]:
    """Get every verdict, or raise `IncompleteError` and keep those that arrived."""
    work = plan(database, setup, lineup)
    report = RunReport(lanes=(), cost=0, stopped=None)
    while asks := work.gates or work.pairs:
        done = _left(spending, report).run(lanes_for(database, setup, work.docket, asks))
        stopped = done.stopped
        if stopped and spending.budget is not None and report.lanes:
            stopped += (
                f" Before that, the gate checks took {dollars(report.cost)} of the ${spending.budget:g}."
            )
        report = RunReport(
            lanes=report.lanes + done.lanes, cost=total([report.cost, done.cost]), stopped=stopped
        )
        work = plan(database, setup, lineup)
        if missing := [ask for ask in asks if ask.key not in work.verdicts]:
            raise IncompleteError(_shortfall(missing, len(work.verdicts), report))
    return work, report


def _left(spending: Spending, report: RunReport) -> Spending:
    if spending.budget is None or not report.lanes:
        return spending
    # A call of unknown cost may have used up the rest.
    unknown = report.cost is None or any(lane.lost_calls for lane in report.lanes)
    return replace(spending, budget=0 if unknown else max(0, spending.budget - (report.cost or 0)))


def _shortfall(missing: Sequence[Ask], kept: int, report: RunReport) -> str:
    failures = [failure for lane in report.lanes for failure in lane.failures]
    lines = ["Cannot publish the arena's board.", *filter(None, [report.stopped])]
    noun = "verdict" if missing[0].second else "gate check"
    for name in sorted({ask.judge for ask in missing}):
        owed = {ask.key for ask in missing if ask.judge == name}
        lines.append(f'  The judge "{name}" owes {counted(len(owed), noun)}.')
        failed = [failure for failure in failures if failure.key in owed][:_FAILURES_SHOWN]
        lines += [f"    The {failure.label} failed: {failure.reason}" for failure in failed]
    lines.append(f"Try again: only what is missing is redone, and the {kept:,} stored verdicts are reused.")
    if failures:
        lines.append("A draft that a judge keeps refusing can be recorded under [[failed]].")
    return "\n".join(lines)
