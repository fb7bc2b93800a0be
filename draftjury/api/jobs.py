"""The steps of running a board or an arena, generating and bumping."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from draftjury.api.checks import checks_for
from draftjury.api.records import PendingChanges, RunResult
from draftjury.arena.counting import count_votes
from draftjury.arena.judging import plan_arena
from draftjury.arena.lineup import line_up
from draftjury.arena.snapshots import is_published, publish_snapshot, read_snapshot
from draftjury.arena.verdicts import judged_board, judging_spend
from draftjury.audit.exports import text_rows
from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.runner.jobs import Estimate, Lane, RunReport
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.cohort import (
    Cohort,
    barring_failed_models,
    gather,
    gather_for_board,
    opened,
    save_tasks,
)
from draftjury.scoring.combine import check_calibratable
from draftjury.scoring.generation import writing_lanes
from draftjury.scoring.history import (
    add_version,
    board_row,
    frozen_lines,
    is_current,
    pending,
    publish,
    read_board,
    version_number,
    writers_spend,
)
from draftjury.scoring.inputs import data_hash, format_passes
from draftjury.scoring.judging import judge_drafts, plan_judging, with_unwritten
from draftjury.scoring.results import compute
from draftjury.scoring.tasks import project_tasks
from draftjury.scoring.work import Spending as Spending
from draftjury.scoring.work import complete
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow, SnapshotRow, VersionRow
from draftjury.versions.config import CONFIG_FILE
from draftjury.versions.setup import Setup


def run(folder: Path, location: Path | str, spending: Spending) -> RunResult:
    with opened(folder, location) as (database, setup), database.sole_run():
        live, last = setup.version, queries.newest(database, BoardRow)
        number = version_number(database, live)
        ranked = [row.writer for row in read_board(database, last).board.rows] if last else []
        cohort, frozen = gather_for_board(database, setup, ranked), frozen_lines(database, live)
        check_calibratable(live, cohort.inputs, cohort.entries, frozen)
        work, report = judge_drafts(database, setup, cohort, live.panel, spending, goal="publish a board")
        inputs = barring_failed_models(setup, cohort.inputs, work.entries)
        if is_new := not is_current(last, number, data_hash(inputs, work.entries)):
            passes = format_passes(database, live, inputs, work.entries)
            publish(database, compute(live, inputs, work.entries, work.marks, frozen, passes), checks_for)
        board = read_board(database, board_row(database)).board
        return RunResult(board=board, is_new=is_new, report=report, upgrade=_upgrade(database, number))


def run_pairs(folder: Path, location: Path | str, spending: Spending) -> tuple[bool, RunReport, str | None]:
    """Whether a new board was published, what the calls came to, and the note of any upgrade."""
    with opened(folder, location) as (database, setup), database.sole_run():
        live, last = setup.version, queries.newest(database, SnapshotRow, voters="models")
        number = version_number(database, live, for_arena=True)
        ranked = [row.writer for row in read_snapshot(database, last).board.rows] if last else []
        cohort = gather_for_board(database, setup, ranked)
        plan = partial(plan_arena, database, setup, line_up(database, setup, cohort))
        work, report = complete(plan, spending, goal="publish the arena's board", noun="verdict")
        if is_new := not is_published(database, "models", number, work.pairings.lineup):
            spend = {
                "judging": judging_spend(database, work.pairings, work.verdicts),
                "writing": writers_spend(database, cohort.entries),
            }
            board = judged_board(work.pairings, work.verdicts).model_copy(update=spend)
            publish_snapshot(database, live, work.pairings.lineup, board)
        return is_new, report, _upgrade(database, number)


def _upgrade(database: Database, number_before: int | None) -> str | None:
    newest = queries.newest(database, VersionRow)
    return newest.note if newest and number_before is None and newest.number > 1 else None


def publish_count(folder: Path, location: Path | str) -> None:
    with opened(folder, location) as (database, setup):
        if counted := count_votes(database, setup):
            publish_snapshot(database, setup.version, *counted)


def estimate_run(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    with opened(folder, location) as (database, setup):
        live = setup.version
        version_number(database, live)
        cohort = gather(database, setup)
        check_calibratable(live, cohort.inputs, cohort.entries, frozen_lines(database, live))
        return estimate_lanes(plan_judging(database, setup, cohort, live.panel).lanes, batch=batch)


def estimate_pairs(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    with opened(folder, location) as (database, setup):
        return _estimate_pairs(database, setup, gather(database, setup), batch)


def _estimate_pairs(database: Database, setup: Setup, cohort: Cohort, batch: bool) -> Estimate:
    work = plan_arena(database, setup, line_up(database, setup, cohort))
    return estimate_lanes([*work.gates, *work.pairs], batch=batch)


def generate(folder: Path, location: Path | str, spending: Spending) -> RunReport:
    with opened(folder, location) as (database, setup), database.sole_run():
        return spending.run(_owed_drafts(database, setup))


def estimate_generation(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    with opened(folder, location) as (database, setup):
        return estimate_lanes(_owed_drafts(database, setup), batch=batch)


def _owed_drafts(database: Database, setup: Setup) -> list[Lane[str]]:
    if not setup.config.writers:
        raise InputError(
            f"{setup.folder / CONFIG_FILE} has no [[writers]]. Add one, with a name, provider and model."
        )
    version_number(database, setup.version)
    return writing_lanes(database, setup, save_tasks(database, project_tasks(setup)))


def current_drafts(folder: Path, location: Path | str) -> Iterator[Json]:
    with opened(folder, location) as (database, setup):
        yield from text_rows(database, gather(database, setup).entries)


def pending_changes(folder: Path, location: Path | str, *, batch: bool) -> PendingChanges:
    with opened(folder, location) as (database, setup):
        has_arena = queries.newest(database, SnapshotRow, voters="models") is not None
        cohort = gather(database, setup)
        work = plan_judging(database, setup, cohort, setup.version.panel)
        generation = estimate_lanes(writing_lanes(database, setup, cohort.inputs.tasks), batch=batch)
        return PendingChanges(
            version=queries.next_number(database, VersionRow) - 1 or None,
            changes=tuple(pending(database, setup.version)),
            reused=work.kept,
            judging=estimate_lanes(with_unwritten(database, setup, cohort, work.lanes), batch=batch),
            generation=generation,
            arena=_estimate_pairs(database, setup, cohort, batch)
            if has_arena and not generation.calls
            else None,
        )


def bump(folder: Path, location: Path | str, note: str) -> None:
    if not note.strip():
        raise InputError('A version needs a note. Say what changed and why, as in -m "weigh voice more".')
    with opened(folder, location) as (database, setup), database.sole_run(), database.writing():
        current = queries.newest(database, VersionRow)
        if current and not pending(database, setup.version):
            raise InputError(
                f"No setting that decides a score has changed since version {current.number}. "
                "New drafts, tasks and writers need only `draftjury run`."
            )
        add_version(database, setup.version, note.strip())
