"""Reading what is stored. None of it needs a key, a network, or the tasks and drafts on disk."""

import os
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from draftjury.audit.exports import (
    Leaderboard,
    draft_rows,
    judgment_rows,
    leaderboard,
    public_texts,
    score_rows,
)
from draftjury.audit.movement import Move, moves
from draftjury.audit.trace import Trace, board_for, trace_score, trace_writer
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.errors import InputError
from draftjury.frozen import Frozen, Json
from draftjury.runner.jobs import Estimate, RunReport
from draftjury.scoring.board import Board
from draftjury.scoring.history import board_entries, board_row, load_version, read_board
from draftjury.store import queries
from draftjury.store.database import Database, connect
from draftjury.store.integrity import write_bundle
from draftjury.store.tables import BoardRow, VersionRow
from draftjury.versions.changes import Change, changes

if TYPE_CHECKING:
    from draftjury.audit.verify import Verification

ExportName = Literal["scores", "judgments", "drafts"]
_NOT_EXPORTS = (*DOCUMENT_SUFFIXES, ".toml")
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".docx", ".pdf")
_ROWS = {"scores": score_rows, "judgments": judgment_rows, "drafts": draft_rows}


@dataclass(frozen=True)
class Records:
    """A project's or a bundle's boards and evidence.

    Where a method takes `version` and `board`, it reads the newest board, the newest of that version, or the
    board with that number.
    """

    location: Path | str
    is_bundle: bool

    def __repr__(self) -> str:
        # A database's URL may hold a password.
        return f"<draftjury {type(self).__name__}>"

    @contextmanager
    def reading(self) -> Iterator[Database]:
        # A project that has never run reads as empty, and gains no file.
        unused = isinstance(self.location, Path) and not self.location.exists()
        with (
            connect(None if unused else self.location, read_only=True, is_bundle=self.is_bundle) as database,
            database.snapshot(),
        ):
            yield database

    def board(self, *, version: int | None = None, board: int | None = None) -> Board:
        """A published board."""
        with self.reading() as database:
            return read_board(database, board_row(database, version=version, number=board)).board

    def trace(
        self,
        writer: str,
        task: str | None = None,
        draft: str | int | None = None,
        *,
        version: int | None = None,
        board: int | None = None,
        raw: bool = False,
    ) -> Trace:
        """A writer's row and cells. A task adds games, a draft its scorecard, and `raw` its calls."""
        writer = unicodedata.normalize("NFC", writer)
        task, draft = (
            None if name is None else unicodedata.normalize("NFC", str(name)) for name in (task, draft)
        )
        with self.reading() as database:
            if version is None and board is None:
                stored = board_for(database, writer)
            else:
                stored = read_board(database, board_row(database, version=version, number=board))
            return trace_writer(database, stored, writer, task, draft, raw=raw)

    def trace_score(self, number: int, *, raw: bool = False) -> Trace:
        """The evidence for a draft that was scored by itself."""
        with self.reading() as database:
            return trace_score(database, number, raw=raw)

    def verify(self, *, root: str | None = None, processes: int = 1) -> "Verification":
        """Recompute everything from the stored replies. `root` is a root hash that was kept elsewhere.

        A large store is shared among up to `processes`; for several, a script needs a `__main__` guard.
        """
        from draftjury.arena.verify import check_arenas
        from draftjury.audit.replay import Replay
        from draftjury.audit.verify import verify

        with self.reading() as database:
            return verify(Replay(database, self.is_bundle, processes), check_arenas, root)

    def versions(self) -> list["VersionSummary"]:
        """Every version, oldest first."""

        with self.reading() as database:
            rows = queries.rows(database, VersionRow)
            versions = [load_version(database, row.number) for row in rows]
            return [
                VersionSummary(
                    number=row.number,
                    hash=row.hash,
                    created=row.created,
                    note=row.note,
                    rubric=version.rubric.name,
                    judges=tuple(seat.name for seat in version.panel),
                    boards=tuple(queries.column(database, BoardRow, "number", version=row.number)),
                    changes=tuple(changes(previous, version)),
                )
                for row, previous, version in zip(rows, versions[:1] + versions, versions, strict=False)
            ]

    def compare_versions(self, old: int, new: int) -> "VersionComparison":
        """What changed between two versions, and which change moved each writer."""

        with self.reading() as database:
            found = tuple(changes(load_version(database, old), load_version(database, new)))
            rows = [queries.newest(database, BoardRow, version=number) for number in (old, new)]
            sides = [(read_board(database, row), board_entries(database, row.number)) for row in rows if row]
            moved = tuple(moves(*sides[0], *sides[1])) if all(rows) else None
            return VersionComparison(old=old, new=new, changes=found, moves=moved)

    def rows(
        self,
        what: ExportName,
        *,
        version: int | None = None,
        board: int | None = None,
    ) -> Iterator[Json]:
        """A board's scores, judgments or drafts, one flat row at a time."""
        with self.reading() as database:
            yield from _ROWS[what](
                database, read_board(database, board_row(database, version=version, number=board))
            )

    def leaderboard(self, *, version: int | None = None, board: int | None = None) -> Leaderboard:
        """A board with only what is safe to publish."""
        with self.reading() as database:
            return leaderboard(read_board(database, board_row(database, version=version, number=board)))

    def export_bundle(self, path: Path | str, *, with_private: bool = False) -> None:
        """One file for `open_bundle`. Tasks' texts and raw requests stay out unless `with_private` is set."""
        from draftjury.arena.trace import arena_drafts

        with self.reading() as database, self.replacing(Path(path)) as partial:
            if not queries.newest(database, VersionRow):
                raise InputError("There is nothing to bundle yet. Run `draftjury run` first.")
            write_bundle(
                database, partial, None if with_private else public_texts(database, arena_drafts(database))
            )

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """A file to write, which takes the place of `path` only once it is whole."""
        if self._is_source(path):
            raise InputError(
                f"{path} would replace, or pass for, one of your own files. Choose another name."
            )
        if path.suffix.lower() in _NOT_WRITTEN:
            raise InputError(f"Cannot write a {path.suffix} file. Tables are saved as .csv or .jsonl.")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(
                f"Cannot write {path}. Give a file in a folder that exists and is not read-only."
            )
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draftjury-") as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(path)

    def _is_source(self, path: Path) -> bool:
        is_database = isinstance(self.location, Path) and path.resolve() == self.location.resolve()
        return is_database or (path.exists() and (path.suffix.lower() in _NOT_EXPORTS or path.name == ".env"))


def open_bundle(path: Path | str) -> Records:
    """The boards and evidence in a file that `export_bundle` wrote."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no bundle {path}. Check the path, or make one with `draftjury export bundle`."
        )
    return Records(Path(path), is_bundle=True)


class RunResult(Frozen):
    """The board that `run` ends with, and what its calls came to."""

    board: Board
    is_new: bool
    """False where the last board already showed these drafts under this version."""
    report: RunReport
    upgrade: str | None = None
    """The note of the version that this run started by itself, after an upgrade."""


class VersionSummary(Frozen):
    """One version in a project's history."""

    number: int
    hash: str
    created: str
    note: str
    rubric: str
    judges: tuple[str, ...]
    boards: tuple[int, ...]
    changes: tuple[Change, ...]
    """From the version before."""


class PendingChanges(Frozen):
    """How the settings on disk differ from the newest version, and the work that stands before a board."""

    version: int | None
    changes: tuple[Change, ...]
    reused: int
    """Judgments that still apply."""
    judging: Estimate
    """Drafts that are yet to be generated count at their task's length."""
    generation: Estimate
    arena: Estimate | None
    """Gates and pairs. None where models have judged no arena, or drafts are yet to be generated."""


class VersionComparison(Frozen):
    """What changed between two versions, and who moved."""

    old: int
    new: int
    changes: tuple[Change, ...]
    moves: tuple[Move, ...] | None
    """Between each version's last board. None where one of them has no board."""
