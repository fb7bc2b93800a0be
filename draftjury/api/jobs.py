"""The steps of running, generating and bumping."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from draftjury.api.checks import checks_for
from draftjury.api.results import PendingChanges, RunResult
from draftjury.audit.exports import text_rows
from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.providers.lanes import Estimate, RunReport
from draftjury.providers.runner import estimate_lanes
from draftjury.scoring.calibrate import check_calibratable
from draftjury.scoring.cohort import barring_failed_models, gather, project_tasks, save_tasks
from draftjury.scoring.formats import format_passes
from draftjury.scoring.generation import check_generated, writing_lanes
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
from draftjury.scoring.work import judge, plan, with_unwritten
from draftjury.store import queries
from draftjury.store.database import connect
from draftjury.store.tables import BoardRow, SnapshotRow, VersionRow
from draftjury.versions.changes import changes
from draftjury.versions.folder import CONFIG_FILE
from draftjury.versions.setup import Setup, read_setup

if TYPE_CHECKING:
    from draftjury.api.project import Project


def run(folder: Path, location: Path | str, spending: Spending) -> RunResult:
    setup = read_setup(folder)
    with connect(location) as database, database.sole_run():
        number = version_number(database, setup.version)
        cohort = gather(database, setup)
        last = queries.newest(database, BoardRow)
        if last:
            ranked = {row.writer for row in read_board(database, last).board.rows}
            check_generated(cohort.entries, ranked - set(cohort.inputs.retired))
        frozen = frozen_lines(database, setup.version)
        check_calibratable(setup.version, cohort.inputs, cohort.entries, frozen)
        work, report = judge(database, setup, cohort, setup.version.panel, spending, goal="publish a board")
        inputs = barring_failed_models(setup, cohort.inputs, work.entries)
        is_new = not last or (last.version, last.data_hash) != (number, data_hash(inputs, work.entries))
        if is_new:
            passes = format_passes(database, setup.version, inputs, work.entries)
            results = compute(setup.version, inputs, work.entries, work.marks, frozen, passes)
            publish(database, results, checks_for)
        return RunResult(board=read_board(database, board_row(database)).board, is_new=is_new, report=report)


def estimate_run(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    setup = read_setup(folder)
    with connect(location) as database:
        version_number(database, setup.version)
        cohort = gather(database, setup)
        check_calibratable(
            setup.version, cohort.inputs, cohort.entries, frozen_lines(database, setup.version)
        )
        return estimate_lanes(plan(database, setup, cohort, setup.version.panel).lanes, batch=batch)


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


def current_drafts(folder: Path, location: Path | str) -> Iterator[Json]:
    setup = read_setup(folder)
    with connect(location) as database:
        yield from text_rows(database, gather(database, setup).entries)


def _with_writers(folder: Path) -> Setup:
    setup = read_setup(folder)
    if not setup.config.writers:
        raise InputError(
            f"{folder / CONFIG_FILE} has no [[writers]]. Add one, with a name, provider and model."
        )
    return setup


def pending_changes(project: "Project", *, batch: bool) -> PendingChanges:
    from draftjury.api import arena_jobs

    setup = read_setup(project.folder)
    with connect(project.location) as database:
        has_arena = queries.newest(database, SnapshotRow, voters="models") is not None
        current = queries.newest(database, VersionRow)
        cohort = gather(database, setup)
        work = plan(database, setup, cohort, setup.version.panel)
        generation = estimate_lanes(writing_lanes(database, setup, cohort.inputs.tasks), batch=batch)
        return PendingChanges(
            version=current and current.number,
            changes=tuple(changes(load_version(database, current.number), setup.version)) if current else (),
            reused=sum(len(marks.raw) for marks in work.marks.values()),
            judging=estimate_lanes(with_unwritten(database, setup, cohort, work.lanes), batch=batch),
            generation=generation,
            arena=arena_jobs.estimate(project, batch=batch) if has_arena and not generation.calls else None,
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
