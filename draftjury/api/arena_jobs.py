"""The steps of running an arena."""

from typing import TYPE_CHECKING

from draftjury.arena.field import line_up
from draftjury.arena.judging import judge
from draftjury.arena.lanes import lanes_for
from draftjury.arena.planning import plan
from draftjury.arena.results import judged_board, judging_spend
from draftjury.arena.snapshots import is_published, publish, read_snapshot
from draftjury.providers.lanes import Estimate, RunReport
from draftjury.providers.runner import estimate_lanes
from draftjury.scoring.cohort import gather
from draftjury.scoring.generation import check_generated
from draftjury.scoring.history import version_number
from draftjury.scoring.publish import writers_spend
from draftjury.scoring.work import Spending as Spending
from draftjury.store import queries
from draftjury.store.database import connect
from draftjury.store.tables import SnapshotRow
from draftjury.versions.setup import read_setup

if TYPE_CHECKING:
    from draftjury.api.project import Project


def run(project: "Project", spending: Spending) -> tuple[bool, RunReport]:
    """Whether a new board was published, and what the calls came to."""
    setup = read_setup(project.folder)
    with connect(project.location) as database, database.sole_run():
        number = version_number(database, setup.version)
        cohort = gather(database, setup)
        if last := queries.newest(database, SnapshotRow, voters="models"):
            ranked = {row.writer for row in read_snapshot(database, last).rows}
            check_generated(cohort.entries, ranked - set(cohort.inputs.retired))
        work, report = judge(database, setup, line_up(database, setup, cohort), spending)
        if is_published(database, "models", number, work.docket.lineup):
            return False, report
        spend = {
            "judging": judging_spend(database, work.docket, work.verdicts),
            "writing": writers_spend(database, cohort.entries),
        }
        board = judged_board(work.docket, work.verdicts).model_copy(update=spend)
        publish(database, setup.version, work.docket.lineup, board)
        return True, report


def estimate(project: "Project", *, batch: bool) -> Estimate:
    setup = read_setup(project.folder)
    with connect(project.location) as database:
        work = plan(database, setup, line_up(database, setup, gather(database, setup)))
        lanes = [
            lane
            for asks in (work.gates, work.pairs)
            for lane in lanes_for(database, setup, work.docket, asks)
        ]
        return estimate_lanes(lanes, batch=batch)
