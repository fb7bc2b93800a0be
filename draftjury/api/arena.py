"""A project's arena: having models judge its pairs, and reading its boards.

The modules that judge are imported on use, so that reading a board does not wait for them.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from draftjury.api.project import OnProgress, Project
from draftjury.api.records import Records
from draftjury.arena.snapshots import Snapshot as Snapshot
from draftjury.arena.snapshots import Voters, is_published, publish, read_snapshot, snapshot_row
from draftjury.errors import IncompleteError
from draftjury.frozen import Frozen, Json
from draftjury.providers.lanes import Estimate, RunReport
from draftjury.scoring.history import version_number
from draftjury.store import queries
from draftjury.store.database import connect
from draftjury.store.tables import ChoiceRow, SnapshotRow

if TYPE_CHECKING:
    from draftjury.audit.arena_trace import ArenaTrace


class ArenaResult(Frozen):
    board: Snapshot
    is_new: bool
    """False where the last board already showed these pairs under this version."""
    report: RunReport


def run_arena(
    project: Project, *, budget: float | None = None, batch: bool = False, on_progress: OnProgress = None
) -> ArenaResult:
    """Judge the missing gates and pairs and publish a board, or raise `IncompleteError` and keep the work."""
    from draftjury.api import arena_jobs

    is_new, report = arena_jobs.run(project, arena_jobs.Spending(budget, batch, on_progress))
    return ArenaResult(board=arena_board(project, voters="models"), is_new=is_new, report=report)


def estimate_arena(project: Project, *, batch: bool = False) -> Estimate:
    """The calls that `run_arena` would make if every unchecked draft passed its gates. It makes none.

    It goes by the settings on disk, so it also prices a change before `bump`.
    """
    from draftjury.api import arena_jobs

    return arena_jobs.estimate(project, batch=batch)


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

    Asking a project for people's newest board first publishes one, if anything that it counts has changed.
    """
    row = _current_row(records, voters, version, board)
    with records.reading() as database:
        return read_snapshot(database, row)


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
    from draftjury.audit.arena_trace import trace

    row = _current_row(records, voters, version, board)
    task, opponent = (name and unicodedata.normalize("NFC", name) for name in (task, opponent))
    with records.reading() as database:
        return trace(database, row, unicodedata.normalize("NFC", writer), task, opponent, raw=raw)


def arena_votes(
    records: Records, *, voters: Voters | None = None, version: int | None = None, board: int | None = None
) -> Iterator[Json]:
    """The votes that count on a board, one flat row at a time."""
    from draftjury.audit.arena_votes import vote_rows

    row = _current_row(records, voters, version, board)
    with records.reading() as database:
        yield from vote_rows(database, row)


def _current_row(
    records: Records, voters: Voters | None, version: int | None, board: int | None
) -> SnapshotRow:
    if isinstance(records, Project) and version is None and board is None:
        present = arena_voters(records)
        if "people" in present and (voters or present[0]) == "people":
            _count_people(records)
    with records.reading() as database:
        return snapshot_row(database, voters, version, board)


def _count_people(project: Project) -> None:
    from draftjury.arena.poll import current_poll
    from draftjury.arena.tally import cast_votes, voted_board
    from draftjury.scoring.cohort import gather
    from draftjury.versions.setup import read_setup

    setup = read_setup(project.folder)
    live = setup.version
    with connect(project.location) as database:
        number = version_number(database, live)
        poll = current_poll(database, gather(database, setup))
        if is_published(database, "people", number, poll):
            return
        board = voted_board(live, poll, cast_votes(database, live, poll))
        # An empty board is published only to replace one whose votes have ceased to count.
        if not board.votes and queries.newest(database, SnapshotRow, voters="people") is None:
            reasons = Counter(each.reason for each in board.excluded)
            found = ", ".join(f"{why}: {count:,}" for why, count in reasons.items())
            raise IncompleteError(
                f"None of people's votes counts yet ({found}). Collect more, or see [arena.people]."
            )
        publish(database, live, poll, board)
