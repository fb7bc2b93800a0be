"""A project's arena: having models judge its pairs, and reading its boards.

The modules that judge are imported on use, so that reading a board does not wait for them.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from draftjury.api.project import Project
from draftjury.api.records import Records
from draftjury.arena.snapshots import ArenaState, Voters, read_snapshot, snapshot_row
from draftjury.arena.snapshots import Snapshot as Snapshot
from draftjury.frozen import Frozen, Json
from draftjury.runner.jobs import Estimate, OnProgress, RunReport
from draftjury.scoring.sources import moved_on
from draftjury.store import queries
from draftjury.store.tables import ChoiceRow, SnapshotRow

if TYPE_CHECKING:
    from draftjury.arena.trace import ArenaTrace


class ArenaResult(Frozen):
    """The board that `run_arena` ends with, and what its calls came to."""

    board: Snapshot
    is_new: bool
    """False where the last board already showed these pairs under this version."""
    report: RunReport
    upgrade: str | None = None
    """The note of the version that this run started by itself, after an upgrade."""


def run_arena(
    project: Project, *, budget: float | None = None, batch: bool = False, on_progress: OnProgress = None
) -> ArenaResult:
    """Judge the missing gates and pairs and publish a board, or raise `IncompleteError` and keep the work."""

    from draftjury.api import jobs

    is_new, report, upgrade = jobs.run_pairs(
        project.folder, project.location, jobs.Spending(budget, batch, on_progress)
    )
    return ArenaResult(
        board=arena_board(project, voters="models"), is_new=is_new, report=report, upgrade=upgrade
    )


def estimate_arena(project: Project, *, batch: bool = False) -> Estimate:
    """The calls that `run_arena` would make if every unchecked draft passed its gates. It makes none.

    It goes by the settings on disk, so it also prices a change before `bump`.
    """

    from draftjury.api import jobs

    return jobs.estimate_pairs(project.folder, project.location, batch=batch)


def publish_votes(project: Project) -> Snapshot:
    """Store the board of people's votes as they now count, with a number and a root hash."""
    from draftjury.api import jobs

    jobs.publish_count(project.folder, project.location)
    return arena_board(project, voters="people")


def arena_voters(records: Records) -> tuple[Voters, ...]:
    """Whose votes there are. Each kind has a board of its own."""
    with records.reading() as database:
        found: dict[Voters, object] = {
            "models": queries.newest(database, SnapshotRow, voters="models"),
            "people": queries.newest(database, SnapshotRow, voters="people")
            if records.is_bundle
            else queries.newest(database, ChoiceRow),
        }
    return tuple(voters for voters, row in found.items() if row)


def arena_board(
    records: Records, *, voters: Voters | None = None, version: int | None = None, board: int | None = None
) -> Snapshot:
    """The newest board of the model judges or, if they have none, of people; or the one asked for.

    People's newest board counts their votes as they stand. `publish_votes` stores it.
    """
    return arena_state(records, voters, version, board).board


def trace_arena(
    records: Records,
    writer: str,
    task: str | None = None,
    opponent: str | None = None,
    *,
    voters: Voters | None = None,
    version: int | None = None,
    board: int | None = None,
    raw: bool = False,
) -> "ArenaTrace":
    """A writer's row and games. A task adds gate results, verdicts and quotes, and `raw` their calls."""
    from draftjury.arena.trace import trace

    state = arena_state(records, voters, version, board)
    task, opponent = (name and unicodedata.normalize("NFC", name) for name in (task, opponent))
    with records.reading() as database:
        return trace(database, state, unicodedata.normalize("NFC", writer), task, opponent, raw=raw)


def arena_votes(
    records: Records, *, voters: Voters | None = None, version: int | None = None, board: int | None = None
) -> Iterator[Json]:
    """The votes that count on a board, one flat row at a time."""
    from draftjury.arena.trace import vote_rows

    state = arena_state(records, voters, version, board)
    with records.reading() as database:
        yield from vote_rows(database, state)


def arena_state(
    records: Records, voters: Voters | None, version: int | None = None, board: int | None = None
) -> ArenaState:
    present = arena_voters(records) if version is None and board is None else ()
    with records.reading() as database:
        if records.folder and "people" in present and (voters or present[0]) == "people":
            from draftjury.arena.counting import count_votes
            from draftjury.scoring.cohort import project_setup

            setup = project_setup(database, records.folder)
            if counted := count_votes(database, setup):
                return ArenaState(counted[1], setup.version, counted[0].model_dump_json())
        state = read_snapshot(database, snapshot_row(database, voters, version, board))
        if present and records.folder and state.board.published and state.board.voters == "models":
            from draftjury.arena.lineup import Lineup, drafts_differ

            lineup = Lineup.model_validate_json(state.inputs)
            made_from = state.board.published, state.version, lineup.inputs, partial(drafts_differ, lineup)
            stale = moved_on(database, records.folder, *made_from)
            return replace(state, board=state.board.model_copy(update={"stale": stale}))
        return state
