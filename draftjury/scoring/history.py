"""Versions and boards in the store: reading old ones, and starting the next version."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from draftjury.calibration.line import FrozenLine
from draftjury.errors import IncompleteError, InputError
from draftjury.scoring.board import Board, Provenance
from draftjury.scoring.entries import Entry, Inputs
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow, CalibrationRow, EntryRow, VersionRow
from draftjury.versions.changes import changes
from draftjury.versions.version import Version

NO_BOARD = "No board has been published yet. Run `draftjury run` first; for pairs, see `draftjury arena`."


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


def version_number(database: Database, live: Version) -> int | None:
    """The current version's number, or None before the first. Changed settings may not borrow its name."""
    row = queries.newest(database, VersionRow)
    if row is None:
        return None
    if found := changes(Version.model_validate_json(row.content), live):
        raise IncompleteError(
            f"The settings have changed since version {row.number}, and scores of two versions never mix:\n"
            + "".join(f"  {change.what}\n" for change in found)
            + 'Undo that, or run `draftjury version bump -m "why"`. '
            + "`draftjury version diff` shows the cost first."
        )
    return row.number


def settled_version(database: Database, live: Version) -> int:
    """Inside a write. Version 1 is made with the first result, so that a faulty first setup needs no bump."""
    return version_number(database, live) or add_version(database, live, "The first version.")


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
    if board.published is None:
        raise IncompleteError(f"Board {row.number} is damaged. Run `draftjury verify`.")
    published = board.published.model_copy(update={"root_hash": queries.link_at(database, row.seq)})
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
