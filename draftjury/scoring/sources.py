"""A project's files against its store: whether they have moved on since a board."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from draftjury.datasets.files import read_toml
from draftjury.datasets.model import DraftId
from draftjury.errors import DraftjuryError
from draftjury.scoring.board import Provenance
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.scoring.inputs import Inputs
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import GeneratedRow
from draftjury.versions import keys
from draftjury.versions.changes import changes, upgraded
from draftjury.versions.config import CONFIG_FILE, PUBLISHED_FILE, data_locations
from draftjury.versions.version import Version

_LAST_BOARD = """This project has published boards. Keep this file in version control:
draftjury then stops, and does not pay again, wherever the store of those boards is missing.

Last published: {}
"""
Files = Sequence[tuple[str, int, int, int]]


def source_files(folder: Path) -> Files:
    """The size and times of each file that a board may depend on. Looking at these spares reading them."""
    stated = read_toml(folder / CONFIG_FILE)
    named = [CONFIG_FILE, stated.get("rubric"), stated.get("style_guide")]
    places = {*data_locations(folder), *(folder / str(name) for name in named if name)}
    return [found for place in places if place.exists() for found in _files_under(place)]


def _files_under(place: Path | os.DirEntry[str]) -> Iterator[tuple[str, int, int, int]]:
    if place.is_dir():
        for entry in os.scandir(place):
            yield from _files_under(entry)
    elif place.is_file():
        found = place.stat()
        yield os.fspath(place), found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _key(database: Database, board: Provenance, files: Files) -> str:
    generated = queries.newest(database, GeneratedRow)
    return keys.sources_key(board.version_hash, board.data_hash, generated.seq if generated else 0, files)


def is_made_from(database: Database, board: Provenance | None, files: Files) -> bool:
    """Whether these very files were read for this board, and no draft has been generated since."""
    return board is not None and queries.is_known_source(database, _key(database, board, files))


def note_published(database: Database, folder: Path, board: Provenance | None, files: Files) -> None:
    """`files` are as they were before the run read them."""
    assert board is not None
    queries.remember_source(database, _key(database, board, files))
    marker, words = (
        folder / PUBLISHED_FILE,
        _LAST_BOARD.format(f"{board.created}, root hash {board.root_hash}"),
    )
    # The board is safe in the store, even where the folder cannot be written to.
    with suppress(OSError):
        marker.write_text(words, encoding="utf-8")


def moved_on(
    database: Database,
    folder: Path,
    board: Provenance,
    version: Version,
    inputs: Inputs,
    drafts_differ: Callable[[Mapping[DraftId, str | None]], bool],
) -> tuple[str, ...]:
    """How the project differs from what a board was made from, in sentences that name nothing private."""
    if not (folder / CONFIG_FILE).is_file():
        return ()
    try:
        if is_made_from(database, board, source_files(folder)):
            return ()
        from draftjury.scoring.cohort import gather, project_setup

        setup = project_setup(database, folder)
        cohort = gather(database, setup)
    except DraftjuryError:
        return ("The project's settings, tasks or drafts have changed since this board, and cannot be read.",)
    now, live = cohort.inputs, setup.version
    found = {
        "The settings have changed since this board.": changes(upgraded(version, live), live)
        or now.retired != inputs.retired,
        "The tasks have changed since this board.": _texts(now) != _texts(inputs),
        "Drafts have been added, edited or removed since this board.": drafts_differ(
            {entry.id: entry.text for entry in cohort.entries}
        ),
    }
    return tuple(sentence for sentence, is_so in found.items() if is_so)


def _texts(inputs: Inputs) -> dict[str, object]:
    return {name: task.model_dump(exclude={"category"}) for name, task in inputs.tasks.items()}


def stale_board(database: Database, folder: Path, stored: StoredBoard) -> tuple[str, ...]:
    def differ(now: Mapping[DraftId, str | None]) -> bool:
        return now != {entry.id: entry.text for entry in board_entries(database, stored.number)}

    return moved_on(database, folder, stored.published, stored.version, stored.inputs, differ)
