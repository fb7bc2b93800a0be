"""The steps of running, generating and bumping."""

from pathlib import Path

from draftjury.api.checks import checks_for
from draftjury.api.results import PendingChanges, RunResult
from draftjury.errors import IncompleteError, InputError
from draftjury.providers.lanes import Estimate, RunReport
from draftjury.providers.runner import estimate_lanes
from draftjury.scoring.cohort import Cohort, gather, project_tasks, save_tasks
from draftjury.scoring.formats import format_passes
from draftjury.scoring.generation import NOT_GENERATED, writing_lanes
from draftjury.scoring.history import (
    add_version,
    board_row,
    frozen_lines,
    load_version,
    read_board,
    version_number,
)
from draftjury.scoring.publish import publish
from draftjury.scoring.results import compute, data_hash
from draftjury.scoring.work import Spending as Spending
from draftjury.scoring.work import judge, plan
from draftjury.store import queries
from draftjury.store.database import Database, connect
from draftjury.store.tables import BoardRow, VersionRow
from draftjury.versions.changes import changes
from draftjury.versions.folder import CONFIG_FILE
from draftjury.versions.setup import Setup, read_setup


def run(folder: Path, location: Path | str, spending: Spending) -> RunResult:
    setup = read_setup(folder)
    with connect(location) as database, database.sole_run():
        number = version_number(database, setup.version)
        cohort = gather(database, setup)
        last = queries.newest(database, BoardRow)
        if last:
            _check_generated(database, cohort, last)
        work, report = judge(database, setup, cohort, setup.version.panel, spending, goal="publish a board")
        is_new = not last or (last.version, last.data_hash) != (
            number,
            data_hash(cohort.inputs, work.entries),
        )
        if is_new:
            frozen = frozen_lines(database, setup.version)
            passes = format_passes(database, setup.version, cohort.inputs, work.entries)
            results = compute(setup.version, cohort.inputs, work.entries, work.marks, frozen, passes)
            publish(database, results, checks_for(database, results))
        return RunResult(board=read_board(database, board_row(database)).board, is_new=is_new, report=report)


def _check_generated(database: Database, cohort: Cohort, last: BoardRow) -> None:
    """A whole board is not replaced by one from which writers have dropped only for want of `generate`."""
    waiting = {entry.id.writer for entry in cohort.entries if entry.failure == NOT_GENERATED}
    ranked = {row.writer for row in read_board(database, last).board.rows} if waiting else set()
    if dropping := sorted(waiting & ranked - set(cohort.inputs.retired)):
        raise IncompleteError(
            f"Cannot publish a board: {', '.join(dropping)} must write new drafts first. "
            "Run `draftjury generate`, then try again."
        )


def estimate_run(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    setup = read_setup(folder)
    with connect(location) as database:
        version_number(database, setup.version)
        return estimate_lanes(
            plan(database, setup, gather(database, setup), setup.version.panel).lanes, batch=batch
        )


def generate(folder: Path, location: Path | str, spending: Spending) -> RunReport:
    setup = _with_writers(folder)
    with connect(location) as database, database.sole_run():
        version_number(database, setup.version)
        return spending.run(writing_lanes(database, setup, save_tasks(database, project_tasks(setup))))


def estimate_generation(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    setup = _with_writers(folder)
    with connect(location) as database:
        version_number(database, setup.version)
        return estimate_lanes(
            writing_lanes(database, setup, save_tasks(database, project_tasks(setup))), batch=batch
        )


def _with_writers(folder: Path) -> Setup:
    setup = read_setup(folder)
    if not setup.config.writers:
        raise InputError(
            f"{folder / CONFIG_FILE} has no [[writers]]. Add one, with a name, provider and model."
        )
    return setup


def pending_changes(folder: Path, location: Path | str, *, batch: bool) -> PendingChanges:
    setup = read_setup(folder)
    with connect(location) as database:
        current = queries.newest(database, VersionRow)
        cohort = gather(database, setup)
        work = plan(database, setup, cohort, setup.version.panel)
        return PendingChanges(
            version=current and current.number,
            changes=tuple(changes(load_version(database, current.number), setup.version)) if current else (),
            reused=sum(len(marks.raw) for marks in work.marks.values()),
            judging=estimate_lanes(work.lanes, batch=batch),
            generation=estimate_lanes(writing_lanes(database, setup, cohort.inputs.tasks), batch=batch),
        )


def bump(folder: Path, location: Path | str, note: str) -> None:
    if not note.strip():
        raise InputError('A version needs a note. Say what changed and why, as in -m "weigh voice more".')
    setup = read_setup(folder)
    with connect(location) as database, database.sole_run(), database.writing():
        current = queries.newest(database, VersionRow)
        if current and not changes(load_version(database, current.number), setup.version):
            raise InputError(
                f"No setting that decides a score has changed since version {current.number}. "
                "New drafts, tasks and writers need only `draftjury run`."
            )
        add_version(database, setup.version, note.strip())
