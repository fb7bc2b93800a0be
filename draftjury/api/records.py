"""Reading what is stored. None of it needs a key, a network, or the tasks and drafts on disk."""

import os
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from draftjury.audit.exports import (
    Exportable,
    Leaderboard,
    as_published,
    draft_rows,
    evidence_rows,
    judgment_rows,
    leaderboard,
    score_rows,
)
from draftjury.audit.movement import Move, model_changes, moves
from draftjury.audit.privacy import PublicBundle, TaskNames, has_private_context
from draftjury.audit.trace import Trace, board_for, trace_score, trace_writer
from draftjury.checks.reading import board_report
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen, Json
from draftjury.processes import Processes
from draftjury.runner.jobs import Estimate, RunReport
from draftjury.scoring.board import Board
from draftjury.scoring.history import (
    StoredBoard,
    board_entries,
    board_row,
    load_version,
    read_board,
    with_model_words,
)
from draftjury.scoring.sources import stale_board
from draftjury.store import queries
from draftjury.store.chain import first_break
from draftjury.store.database import Database, connect
from draftjury.store.integrity import copy_store, count_withheld, first_damaged_text, is_empty, write_redacted
from draftjury.store.tables import BoardRow, EntryRow, SnapshotRow, VersionRow
from draftjury.versions.changes import Change, changes
from draftjury.versions.config import PublishSettings, enclosing_project, publish_settings

if TYPE_CHECKING:
    from draftjury.audit.replay import Replay
    from draftjury.audit.verify import Verification

ExportName = Literal["scores", "judgments", "evidence", "drafts"]
_NOT_EXPORTS = (*DOCUMENT_SUFFIXES, ".toml")


@dataclass(frozen=True)
class Records:
    """A project's or a bundle's boards and evidence.

    Where a method takes `version` and `board`, it reads the newest board, the newest of that version, or the
    board with that number.
    """

    location: Path | str
    is_bundle: bool
    folder: Path | None = None

    def __repr__(self) -> str:
        # A database's URL may hold a password.
        return f"<draftjury {type(self).__name__}>"

    @contextmanager
    def reading(self) -> Iterator[Database]:
        with self._connected() as database, database.snapshot():
            yield database

    def _connected(self) -> AbstractContextManager[Database]:
        # A project that has never run reads as empty, and gains no file.
        unused = isinstance(self.location, Path) and not self.location.exists()
        return connect(None if unused else self.location, read_only=True, is_bundle=self.is_bundle)

    def shown(self, *, with_private: bool = False) -> PublishSettings:
        """What the public may see. A private bundle follows the project in which it is opened."""
        return publish_settings(None if with_private else self.folder or enclosing_project())

    def board(self, *, version: int | None = None, board: int | None = None) -> Board:
        """A published board."""
        with self.reading() as database:
            return with_model_words(database, self._stored(database, version, board))

    def _stored(self, database: Database, version: int | None, board: int | None) -> StoredBoard:
        """The newest board of a project also says whether the project has moved on."""
        stored = read_board(database, board_row(database, version=version, number=board))
        if self.folder is None or version is not None or board is not None:
            return stored
        stale = stale_board(database, self.folder, stored)
        return replace(stored, board=stored.board.model_copy(update={"stale": stale}))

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

    def verify(
        self, *, root: str | None = None, processes: int | None = None, leaderboard: Path | str | None = None
    ) -> "Verification":
        """Recompute everything from the stored replies. `root` is a root hash that was kept elsewhere,
        and `leaderboard` a published leaderboard.json to check as well.

        A large store is shared among all cores, or at most `processes`.
        """
        # A snapshot here would hold up a writer, who would hold up the processes that share the work.
        with self._connected() as database:
            shared = Processes.for_drafts(queries.count(database, EntryRow), processes)
            shared.prepare("draftjury.audit.verify")
            from draftjury.audit.replay import Replay
            from draftjury.audit.verify import verify

            published = Path(leaderboard) if leaderboard else None
            return verify(
                Replay(database, self.is_bundle, shared), self.reading, _check_arenas, root, published
            )

    def versions(self) -> list["VersionSummary"]:
        """Every version, oldest first."""

        with self.reading() as database:
            rows = queries.rows(database, VersionRow)
            swaps = list(model_changes(database))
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
                    model_changes=tuple(what for number, what in swaps if number == row.number),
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
        pieces: bool = False,
        with_private: bool = False,
    ) -> Iterator[Json]:
        """A board's scores, judgments, evidence or drafts, one flat row at a time.

        With `pieces`, or where there is no board, they are the revisions of pieces.
        Unless `with_private` is set, they lack what [publish] hides, and explanations that could repeat it.
        """
        shown = self.shown(with_private=with_private)
        with self.reading() as database:
            source = _exportable(database, version, board, pieces=pieces)
            if what == "evidence":
                is_private = partial(has_private_context, source.version, settings=shown)
                rows = evidence_rows(database, source, lambda task: with_private or not is_private(task))
            elif what == "drafts":
                rows = draft_rows(database, source, with_private=with_private)
            else:
                rows = {"scores": score_rows, "judgments": judgment_rows}[what](database, source)
            yield from as_published(rows, source.inputs, shown)

    def leaderboard(self, *, version: int | None = None, board: int | None = None) -> Leaderboard:
        """A board with only what is safe to publish."""
        with self.reading() as database:
            stored = self._stored(database, version, board)
            names = TaskNames.of(stored.inputs.tasks, self.shown())
            return names.within(leaderboard(database, stored, board_report(database, stored).verdict))

    def export_bundle(self, path: Path | str, *, with_private: bool = False) -> None:
        """One file for `open_bundle`, with only what a public report shows unless `with_private` is set."""
        with self.reading() as database, self.replacing(Path(path)) as partial, connect(partial) as bundle:
            if is_empty(database):
                raise InputError("There is nothing to bundle yet. Run `draftjury run` first.")
            if with_private:
                copy_store(database, bundle)
            else:
                chosen = _public_bundle(database, self.shown())
                write_redacted(database, bundle, chosen.redact, chosen.texts())

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """A file to write, which takes the place of `path` only once it is whole."""
        if self._is_source(path):
            raise InputError(
                f"{path} would replace, or pass for, one of your own files. Choose another name."
            )
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(
                f"Cannot write {path}. Give a file in a folder that exists and is not read-only."
            )
        # Beside its place, and not in a temporary folder, whose permissions it would keep on Windows.
        partial = path.with_name(f".draftjury-{os.getpid()}-{path.name}")
        try:
            yield partial
            partial.replace(path)
        except InputError as error:
            raise InputError(str(error).replace(partial.name, path.name)) from None
        finally:
            partial.unlink(missing_ok=True)

    def _is_source(self, path: Path) -> bool:
        is_database = isinstance(self.location, Path) and path.resolve() == self.location.resolve()
        return is_database or (path.exists() and (path.suffix.lower() in _NOT_EXPORTS or path.name == ".env"))


def _exportable(database: Database, version: int | None, board: int | None, *, pieces: bool) -> Exportable:
    if board is None and (pieces or queries.newest(database, BoardRow) is None):
        from draftjury.editing.pieces import piece_scores

        if found := piece_scores(database, version):
            return Exportable.of_pieces(found)
        if pieces:
            raise IncompleteError("No piece has been scored. Run `draftjury score` first.")
    return Exportable.of_board(
        database, read_board(database, board_row(database, version=version, number=board))
    )


def _public_bundle(database: Database, settings: PublishSettings) -> PublicBundle:
    from draftjury.arena.trace import add_arenas

    if not settings.task_names:
        raise InputError(
            "A bundle names its tasks, which [publish] keeps private. "
            "For an auditor whom you trust, add --with-private."
        )
    bundle = PublicBundle(database, settings)
    bundle.add_boards()
    add_arenas(bundle)
    if not (bundle.kept["boards"] or bundle.kept["snapshots"]):
        raise InputError(
            "A default bundle holds boards, and there is none to publish. "
            "Run `draftjury run`, or add --with-private."
        )
    return bundle


def _check_arenas(replay: "Replay") -> dict[int, str]:
    if not queries.count(replay.database, SnapshotRow):
        return {}
    from draftjury.arena.verify import check_arenas

    return check_arenas(replay)


def restore(records: Records, bundle: Path | str) -> None:
    """Fill a project's empty store from a bundle that was made with `with_private`."""
    with open_bundle(bundle).reading() as source:
        if queries.seals(source) or count_withheld(source):
            raise InputError(
                f"{bundle} is a public bundle, which lacks what was paid for. Make one with --with-private."
            )
        if problem := first_break(source, {}) or first_damaged_text(source, {}, may_withhold=False):
            raise InputError(f"{bundle} is damaged, so nothing was restored. {problem}")
    with tempfile.TemporaryDirectory() as folder, connect(records.location) as target, target.sole_run():
        if not is_empty(target):
            raise InputError(
                "This project's store is in use, and a restore would replace it. Move it away first."
            )
        # A copy is opened, since one of an earlier format has to be migrated.
        with connect(shutil.copyfile(bundle, Path(folder, "bundle"))) as source:
            copy_store(source, target)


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


class PreviewedDraft(Frozen):
    task: str
    writer: str
    draft: str
    score: float | None
    failure: str | None


class Preview(Frozen):
    """Some drafts' scores, with no board. A later `run` reuses what they cost."""

    drafts: tuple[PreviewedDraft, ...]
    provisional: bool
    """The typed judges have no calibration yet, so only the evidence judges count."""
    report: RunReport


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
    model_changes: tuple[str, ...] = ()
    """The writers whose model or settings changed on one of its boards."""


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
    """Gates and pairs. None where models have judged no arena."""


class VersionComparison(Frozen):
    """What changed between two versions, and who moved."""

    old: int
    new: int
    changes: tuple[Change, ...]
    moves: tuple[Move, ...] | None
    """Between each version's last board. None where one of them has no board."""
