"""The steps of running a board or an arena, generating and bumping."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from draftjury.api.checks import checks_for
from draftjury.api.records import PendingChanges, Preview, PreviewedDraft, RunResult
from draftjury.arena.counting import count_votes
from draftjury.arena.judging import plan_arena
from draftjury.arena.lineup import line_up
from draftjury.arena.snapshots import is_published, publish_snapshot, read_snapshot, snapshot_row
from draftjury.arena.verdicts import judged_board, judging_spend
from draftjury.audit.exports import Exportable, as_published, draft_rows
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Json
from draftjury.processes import Processes
from draftjury.runner.jobs import Estimate, Lane, RunReport
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.cohort import Cohort, barring_failures, gather, gather_for_board, opened, save_tasks
from draftjury.scoring.combine import as_lines, calibrated, check_calibratable, combine, is_calibrated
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
    with_model_words,
    writers_spend,
)
from draftjury.scoring.inputs import Inputs, data_hash, format_passes
from draftjury.scoring.judging import copies, judge_drafts, plan_judging, with_stand_ins, with_unwritten
from draftjury.scoring.results import compute
from draftjury.scoring.sources import is_made_from, note_published, source_files
from draftjury.scoring.tasks import project_tasks
from draftjury.scoring.work import Spending as Spending
from draftjury.scoring.work import complete
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import stored_batches
from draftjury.store.tables import BoardRow, GeneratedRow, JudgmentRow, SnapshotRow, VerdictRow, VersionRow
from draftjury.versions.config import CONFIG_FILE, PublishSettings, is_filled
from draftjury.versions.setup import Setup


@dataclass(frozen=True)
class Selection:
    """Some writers and tasks, for a cheap try. None named means all."""

    writers: Sequence[str] = ()
    tasks: Sequence[str] = ()

    def has(self, writer: str, task: str) -> bool:
        return (not self.writers or writer in self.writers) and (not self.tasks or task in self.tasks)

    def check(self, writers: Collection[str], tasks: Collection[str]) -> None:
        for kind, named, known in (("writer", self.writers, writers), ("task", self.tasks, tasks)):
            if unknown := [name for name in named if name not in known]:
                raise unknown_name(kind, unknown[0], "for this command", known)

    def of(self, cohort: Cohort) -> Cohort:
        self.check({entry.id.writer for entry in cohort.entries}, cohort.inputs.tasks)
        return replace(
            cohort, entries=[each for each in cohort.entries if self.has(each.id.writer, each.id.task)]
        )

    def lanes(self, writing: Sequence[Lane[str]]) -> list[Lane[str]]:
        return [
            replace(lane, jobs=[job for job in lane.jobs if self.has(lane.name, job.group)])
            for lane in writing
        ]


EVERYTHING = Selection()
_LARGE_SOURCES = 4_000_000  # Bytes. The other processes then start while these are read.


def run(folder: Path, location: Path | str, spending: Spending) -> RunResult:
    with opened(folder, location) as (database, setup), database.sole_run():
        files, row = source_files(folder), queries.newest(database, BoardRow)
        number, last = version_number(database, setup.version), row and read_board(database, row)
        is_same = last and last.version_number == number and is_made_from(database, last.published, files)
        if is_same and not any(stored_batches(database)):
            is_new, report = False, RunReport(lanes=(), cost=0, stopped=None)
        else:
            if sum(size for _, size, *_ in files) > _LARGE_SOURCES:
                Processes().prepare("draftjury.metrics.measure")
            ranked = [each.writer for each in last.board.rows] if last else []
            is_new, report = _judge_and_publish(database, setup, ranked, spending)
        board = with_model_words(database, read_board(database, board_row(database)))
        note_published(database, folder, board.published, files)
        return RunResult(board=board, is_new=is_new, report=report, upgrade=_upgrade(database, number))


def _judge_and_publish(
    database: Database, setup: Setup, ranked: Sequence[str], spending: Spending
) -> tuple[bool, RunReport]:
    live = setup.version
    cohort, frozen = gather_for_board(database, setup, ranked), frozen_lines(database, live)
    check_calibratable(live, cohort.inputs, cohort.entries, frozen)
    spending = spending.settling(
        database, setup, JudgmentRow, lambda: plan_judging(database, setup, cohort, live.panel).lanes
    )
    work, report = judge_drafts(database, setup, cohort, live.panel, spending, goal="publish a board")
    inputs, last = barring_failures(setup, cohort.inputs, work.entries), queries.newest(database, BoardRow)
    if is_new := not is_current(last, version_number(database, live), data_hash(inputs, work.entries)):
        passes = format_passes(database, live, inputs, work.entries)
        publish(database, compute(live, inputs, work.entries, work.marks, frozen, passes), checks_for)
    return is_new, report


def run_pairs(folder: Path, location: Path | str, spending: Spending) -> tuple[bool, RunReport, str | None]:
    """Whether a new board was published, what the calls came to, and the note of any upgrade."""
    with opened(folder, location) as (database, setup), database.sole_run():
        live, files, last = (
            setup.version,
            source_files(folder),
            queries.newest(database, SnapshotRow, voters="models"),
        )
        number = version_number(database, live, for_arena=True)
        ranked = [row.writer for row in read_snapshot(database, last).board.rows] if last else []
        cohort = gather_for_board(database, setup, ranked)
        plan = partial(plan_arena, database, setup, line_up(database, setup, cohort))
        spending = spending.settling(
            database, setup, VerdictRow, lambda: [*(owed := plan()).gates, *owed.pairs]
        )
        work, report = complete(plan, spending, goal="publish the arena's board", noun="verdict")
        if is_new := not is_published(database, "models", number, work.pairings.lineup):
            spend = {
                "judging": judging_spend(database, work.pairings, work.verdicts),
                "writing": writers_spend(database, cohort.entries),
            }
            board = judged_board(work.pairings, work.verdicts).model_copy(update=spend)
            publish_snapshot(database, live, work.pairings.lineup, board)
        published = read_snapshot(database, snapshot_row(database, "models")).board.published
        note_published(database, folder, published, files)
        return is_new, report, _upgrade(database, number)


def _upgrade(database: Database, number_before: int | None) -> str | None:
    newest = queries.newest(database, VersionRow)
    return newest.note if newest and number_before is None and newest.number > 1 else None


def publish_count(folder: Path, location: Path | str) -> None:
    with opened(folder, location) as (database, setup):
        if counted := count_votes(database, setup):
            publish_snapshot(database, setup.version, *counted)


def preview(folder: Path, location: Path | str, only: Selection, spending: Spending) -> Preview:
    with opened(folder, location) as (database, setup), database.sole_run():
        live = setup.version
        version_number(database, live)
        cohort, lines = only.of(gather(database, setup)), as_lines(frozen_lines(database, live))
        work, report = judge_drafts(database, setup, cohort, live.panel, spending, goal="finish this try")
        is_ready = all(is_calibrated(each.assignment, lines) for each in work.marks.values())
        judges = [seat.name for seat in live.panel if is_ready or seat.kind == "evidence"]
        scores = {
            entry.id: combine(calibrated(work.marks[entry.id].only(judges), lines)).score
            for entry in work.entries
            if not entry.failure
        }
        drafts = (
            PreviewedDraft(**entry.id._asdict(), score=scores.get(entry.id), failure=entry.failure)
            for entry in work.entries
        )
        return Preview(drafts=tuple(drafts), provisional=not is_ready, report=report)


def estimate_run(
    folder: Path, location: Path | str, only: Selection = EVERYTHING, *, batch: bool
) -> Estimate:
    """The whole round, with the writing and judging of drafts that are yet to be generated."""
    with opened(folder, location) as (database, setup):
        live = setup.version
        version_number(database, live)
        cohort = only.of(gather(database, setup))
        if not (only.writers or only.tasks):
            hoped = [replace(each, failure=None) if each.text is None else each for each in cohort.entries]
            check_calibratable(live, cohort.inputs, hoped, frozen_lines(database, live))
        lanes = with_unwritten(
            database, setup, cohort, plan_judging(database, setup, cohort, live.panel).lanes
        )
        return estimate_lanes([*_still_to_write(database, setup, cohort, only), *lanes], batch=batch)


def _still_to_write(database: Database, setup: Setup, cohort: Cohort, only: Selection) -> list[Lane[Any]]:
    lanes = only.lanes(writing_lanes(database, setup, cohort.inputs.tasks))
    return [replace(lane, name=f"{lane.name}, writing") for lane in lanes if lane.jobs]


def estimate_pairs(folder: Path, location: Path | str, *, batch: bool) -> Estimate:
    with opened(folder, location) as (database, setup):
        cohort = gather(database, setup)
        lanes = [*_still_to_write(database, setup, cohort, EVERYTHING), *_pair_lanes(database, setup, cohort)]
        return estimate_lanes(lanes, batch=batch)


def _pair_lanes(database: Database, setup: Setup, cohort: Cohort) -> list[Lane[Any]]:
    """A draft that is yet to be generated is taken to meet every rule."""
    lineup = line_up(database, setup, with_stand_ins(database, cohort))
    unwritten = {entry.id for entry in cohort.entries if entry.text is None}
    hoped = (
        each.model_copy(update={"format": ()}) if each.id in unwritten else each for each in lineup.contenders
    )
    work = plan_arena(database, setup, lineup.model_copy(update={"contenders": tuple(hoped)}))
    return [*work.gates, *work.pairs]


def generate(
    folder: Path, location: Path | str, spending: Spending, only: Selection = EVERYTHING
) -> RunReport:
    with opened(folder, location) as (database, setup), database.sole_run():
        lanes, table = _owed_drafts(database, setup, only), GeneratedRow if only == EVERYTHING else None
        return spending.settling(database, setup, table, lambda: lanes).run(lanes)


def estimate_generation(
    folder: Path, location: Path | str, only: Selection = EVERYTHING, *, batch: bool
) -> Estimate:
    with opened(folder, location) as (database, setup):
        return estimate_lanes(_owed_drafts(database, setup, only), batch=batch)


def _owed_drafts(database: Database, setup: Setup, only: Selection) -> list[Lane[str]]:
    if not setup.config.writers:
        raise InputError(
            f"{setup.folder / CONFIG_FILE} has no [[writers]]. Add one, with a name, provider and model."
        )
    version_number(database, setup.version)
    tasks = save_tasks(database, project_tasks(setup))
    only.check([writer.name for writer in setup.config.writers], tasks)
    return only.lanes(writing_lanes(database, setup, tasks))


def has_drafts(setup: Setup) -> bool:
    """A project may hold only pieces."""
    return bool(setup.config.writers) or is_filled(setup.data_path("drafts", setup.config.data.drafts))


def current_drafts(
    folder: Path, location: Path | str, shown: PublishSettings, *, with_private: bool
) -> Iterator[Json]:
    with opened(folder, location) as (database, setup):
        cohort = gather(database, setup)
        has_copies = bool(copies(database, setup, cohort))
        source = Exportable(setup.version, cohort.inputs, cohort.entries, {}, has_copies)
        yield from as_published(draft_rows(database, source, with_private=with_private), cohort.inputs, shown)


def pending_changes(folder: Path, location: Path | str, *, batch: bool) -> PendingChanges:
    with opened(folder, location) as (database, setup):
        has_arena = queries.newest(database, SnapshotRow, voters="models") is not None
        cohort = gather(database, setup) if has_drafts(setup) else Cohort(Inputs(tasks={}), ())
        work = plan_judging(database, setup, cohort, setup.version.panel)
        generation = estimate_lanes(writing_lanes(database, setup, cohort.inputs.tasks), batch=batch)
        return PendingChanges(
            version=queries.next_number(database, VersionRow) - 1 or None,
            changes=tuple(pending(database, setup.version)),
            reused=work.kept,
            judging=estimate_lanes(with_unwritten(database, setup, cohort, work.lanes), batch=batch),
            generation=generation,
            arena=estimate_lanes(_pair_lanes(database, setup, cohort), batch=batch)
            if has_arena and has_drafts(setup)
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
