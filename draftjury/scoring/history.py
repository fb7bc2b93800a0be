"""Versions and boards in the store: reading old ones, starting a version, and publishing a board."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

from draftjury.calibration.line import FrozenLine
from draftjury.datasets.model import DraftId
from draftjury.errors import IncompleteError, InputError
from draftjury.runner.jobs import total
from draftjury.scoring.board import Board, Provenance, Spend, Unranked
from draftjury.scoring.inputs import Entry, Inputs, data_hash, failed_draft, own_words
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import (
    RECORDS,
    BoardRow,
    CalibrationRow,
    EntryRow,
    FailureRow,
    SnapshotRow,
    VerdictRow,
    VersionRow,
)
from draftjury.versions import keys
from draftjury.versions.changes import Change, changes, repaid, upgraded
from draftjury.versions.version import Version

if TYPE_CHECKING:
    from draftjury.scoring.results import Results

Owner = TypeVar("Owner")
UPGRADE = "Started by an upgrade of draftjury, at no cost."
NO_BOARD = "No board has been published yet. Run `draftjury run` first; for pairs, see `draftjury arena`."

_ENTRIES_PER_INSERT = 2000


@dataclass(frozen=True)
class StoredBoard:
    number: int
    version_number: int
    published: Provenance
    board: Board
    version: Version
    inputs: Inputs


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def load_version(database: Database, number: int) -> Version:
    row = queries.newest(database, VersionRow, number=number)
    if row is None:
        raise InputError(f"There is no version {number}. `draftjury version list` shows those that exist.")
    return Version.model_validate_json(row.content)


def pending(database: Database, live: Version, *, for_arena: bool = False) -> list[Change]:
    """What differs from the newest version. How a release runs arenas matters only where there is one."""
    if (row := queries.newest(database, VersionRow)) is None:
        return []
    stored = load_version(database, row.number)
    if not (for_arena or queries.newest(database, SnapshotRow) or queries.newest(database, VerdictRow)):
        live = live.changed(arena_method=stored.arena_method)
    return changes(stored, live)


def version_number(database: Database, live: Version, *, for_arena: bool = False) -> int | None:
    """The current version's number. Changed settings may not borrow its name.

    None where the next result starts a version: the first, or one that an upgrade alone brings at no cost.
    """
    row = queries.newest(database, VersionRow)
    if row is None or not (found := pending(database, live, for_arena=for_arena)):
        return row.number if row else None
    stored = load_version(database, row.number)
    is_free = not any(queries.newest(database, RECORDS[table]) for table in repaid(stored, live))
    if is_free and not changes(upgraded(stored, live), live):
        return None
    raise IncompleteError(
        f"The settings have changed since version {row.number}, and scores of two versions never mix:\n"
        + "".join(f"  {change.what}\n" for change in found)
        + 'Undo that, or run `draftjury version bump -m "why"`. '
        + "`draftjury version diff` shows the cost first."
    )


def settled_version(database: Database, live: Version, *, for_arena: bool = False) -> int:
    """Inside a write. A version starts with its first result, so that a faulty first setup needs no bump."""
    if number := version_number(database, live, for_arena=for_arena):
        return number
    why = [change.what for change in pending(database, live, for_arena=for_arena)]
    return add_version(database, live, " ".join([UPGRADE, *why]) if why else "The first version.")


def is_current(last: BoardRow | SnapshotRow | None, version: int | None, data: str) -> bool:
    """Whether the last board already shows these data under this version."""
    return last is not None and (last.version, last.data_hash) == (version, data)


def provenance(
    database: Database, table: type[BoardRow | SnapshotRow], live: Version, data: str, result: str
) -> tuple[int, Provenance]:
    """Inside a write: the version and the record of the next board, scored or of an arena."""
    version = settled_version(database, live, for_arena=table is SnapshotRow)
    return version, Provenance(
        number=queries.next_number(database, table),
        created=now(),
        rubric=live.rubric.name,
        version_hash=load_version(database, version).hash,
        data_hash=data,
        result_hash=result,
    )


def with_root(database: Database, row: BoardRow | SnapshotRow, published: Provenance | None) -> Provenance:
    if published is None:
        raise IncompleteError(f"Board {row.number} is damaged. Run `draftjury verify`.")
    return published.model_copy(update={"root_hash": queries.link_at(database, row.seq)})


def add_version(database: Database, version: Version, note: str) -> int:
    number = queries.next_number(database, VersionRow)
    row = VersionRow(
        number=number, hash=version.hash, note=note, created=now(), content=version.model_dump_json()
    )
    append(database, [(f"version {number}", row)])
    return number


def frozen_lines(
    database: Database, version: Version, *, before_board: int | None = None
) -> list[FrozenLine]:
    rows = queries.rows(database, CalibrationRow, panel=version.calibration_key)
    return [
        FrozenLine.model_validate_json(row.content)
        for row in rows
        if before_board is None or row.board < before_board
    ]


def board_row(database: Database, *, version: int | None = None, number: int | None = None) -> BoardRow:
    """The newest board, of all or of one version; or the board with that number."""
    wanted = {name: value for name, value in (("version", version), ("number", number)) if value is not None}
    if row := queries.newest(database, BoardRow, **wanted):
        return row
    if number is not None:
        raise InputError(
            f"There is no board {number} there. `draftjury version list` shows those that exist."
        )
    if version is not None:
        load_version(database, version)
        raise IncompleteError(
            f"Version {version} has no board. `draftjury run` publishes the newest version's."
        )
    raise IncompleteError(NO_BOARD)


def read_board(database: Database, row: BoardRow) -> StoredBoard:
    board = Board.model_validate_json(row.content)
    published = with_root(database, row, board.published)
    return StoredBoard(
        number=row.number,
        version_number=row.version,
        published=published,
        board=board.model_copy(update={"published": published}),
        version=load_version(database, row.version),
        inputs=Inputs.model_validate_json(row.inputs),
    )


def board_entries(database: Database, number: int, **equal: str) -> Sequence[Entry]:
    return [Entry.from_row(row) for row in queries.rows(database, EntryRow, board=number, **equal)]


def publish(database: Database, results: "Results", checks_for: Callable[[Database, "Results"], str]) -> None:
    """One transaction, so that the board is there whole or not at all."""
    spend = writers_spend(database, results.entries)
    cards = tuple(card.model_copy(update={"spend": spend.get(card.writer)}) for card in results.board.writers)
    hashes = data_hash(results.inputs, results.entries), keys.record_hash(results.board, keys.BOARD)
    with database.writing():
        version, published = provenance(database, BoardRow, results.version, *hashes)
        # The checks count the calls made so far, so nobody may add one before the board is in.
        checks = checks_for(database, results)
        number = published.number
        _freeze_new_lines(database, results, number)
        for start in range(0, len(results.entries), _ENTRIES_PER_INSERT):
            entries = results.entries[start : start + _ENTRIES_PER_INSERT]
            append(
                database, [(f"score of {each.id} on board {number}", each.to_row(number)) for each in entries]
            )
        board = results.board.model_copy(
            update={"version": version, "published": published, "writers": cards}
        )
        row = BoardRow(
            number=number,
            version=version,
            data_hash=published.data_hash,
            inputs=results.inputs.model_dump_json(),
            checks=checks,
            content=board.model_dump_json(),
        )
        append(database, [(f"ranking on board {number}", row)])


def _freeze_new_lines(database: Database, results: "Results", board: int) -> None:
    known = frozen_lines(database, results.version)
    for line in (shown.line for shown in results.board.calibration if shown.line not in known):
        row = CalibrationRow(
            panel=results.version.calibration_key, board=board, content=line.model_dump_json()
        )
        append(database, [(f'calibration of "{line.judge}" on {line.metric}', row)])


def spend_by(database: Database, owners: Mapping[str, Owner]) -> dict[Owner, Spend]:
    """What the jobs of each owner took, failed attempts included. `owners` is by paid key."""
    attempts = defaultdict(list)
    for attempt in queries.costs(database, owners):
        attempts[owners[attempt[0]]].append(attempt)
    spend = {}
    for owner, made in attempts.items():
        jobs, timed = {job for job, *_ in made}, {job for job, _, _, batched in made if not batched}
        seconds = sum(seconds for _, _, seconds, batched in made if not batched)
        spend[owner] = Spend(
            cost=total(cost for _, cost, _, _ in made),
            seconds=seconds * len(jobs) / len(timed) if timed else None,
            drafts=len(jobs),
        )
    return spend


def writers_spend(database: Database, entries: Sequence[Entry]) -> dict[str, Spend]:
    return spend_by(
        database, {entry.generated_by: entry.id.writer for entry in entries if entry.generated_by}
    )


def with_model_words(database: Database, stored: StoredBoard) -> Board:
    """For its maintainer: the board, with what a model or its server said of each unwritten draft."""
    board = stored.board
    entries = board_entries(database, stored.number) if board.failed else ()
    unwritten = {each.generated_by: each for each in entries if each.generated_by and each.text is None}
    before = board_row(database, number=stored.number).seq if unwritten else None
    said = {
        unwritten[job].id: reason
        for job, reason in queries.columns_among(
            database, FailureRow, "job", unwritten, ["job", "reason"], before=before
        )
        if own_words(reason) == unwritten[job].failure
    }

    def in_full(each: Unranked) -> Unranked:
        named = (
            draft
            for draft in said
            if draft.writer == each.writer and failed_draft(draft, own_words(said[draft])) == each.reason
        )
        return next(
            (Unranked(writer=each.writer, reason=failed_draft(draft, said[draft])) for draft in named), each
        )

    failed = (
        each.model_copy(update={"reason": said.get(DraftId(each.task, each.writer, each.draft), each.reason)})
        for each in board.failed
    )
    return board.model_copy(update={"failed": tuple(failed), "unranked": tuple(map(in_full, board.unranked))})
