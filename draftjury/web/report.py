"""The static report: pages that open from disk. Only files that an earlier report wrote are ever replaced."""

import base64
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from zlib_ng import zlib_ng

from draftjury.api.arena import arena_voters
from draftjury.api.pages import board_number
from draftjury.api.records import Records
from draftjury.arena.snapshots import Voters
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen
from draftjury.processes import Processes
from draftjury.scoring.history import NO_BOARD
from draftjury.store import queries
from draftjury.store.tables import EntryRow
from draftjury.web.rendering import STATIC
from draftjury.web.site import FIRST_PAGE, Site

_SHEETS = ("base.css", "tables.css", "draft.css")
_ASSETS = ("pages.js", "charts.js", "unpack.js")
_VENDORED = ("vendor/chart.umd.min.js", "vendor/chart.LICENSE.md")
_AT_A_TIME = 50
_PACKED_FROM = 2000  # Drafts.
_PACKED = ("drafts/", "writers/")
_NO_SCRIPT = "<noscript>In a large report this page is compressed, and needs JavaScript.</noscript>"

_LIST = ".draftjury-report"
_OWN_PATH = re.compile(r"(?:[a-z]+/)*\w[\w.-]*")


class Report(Frozen):
    """Where a report was written."""

    first_page: Path
    folder: Path
    files: int
    board: int | None
    with_private: bool


@dataclass(frozen=True)
class _Order:
    records: Records
    board: int | None
    arenas: tuple[Voters, ...]
    with_private: bool
    staging: Path
    is_packed: bool
    serial: uuid.UUID = field(default_factory=uuid.uuid4)
    """A worker outlives a report, and must not take the next for the same one."""


def write_report(
    records: Records,
    path: Path | str,
    *,
    version: int | None = None,
    board: int | None = None,
    with_private: bool = False,
    processes: int | None = None,
) -> Report:
    """`path` is a folder, or else a first page such as `board.html`, with the rest in `board_files`.

    A large report is shared among all cores, or at most `processes`.
    """
    path = Path(path)
    if path.name.lower() == FIRST_PAGE and (path.parent / _LIST).is_file():
        path = path.parent
    is_page = path.suffix.lower() in (".html", ".htm")
    folder = path.with_name(f"{path.stem}_files") if is_page else path
    check_folder(folder)
    if is_page:
        check_first_page(path, folder)
    number = board_number(records, version=version, board=board)
    arenas = arena_voters(records) if version is None and board is None else ()
    if number is None and not arenas:
        raise IncompleteError(NO_BOARD)
    with records.reading() as database:
        drafts = queries.count(database, EntryRow, board=number)
    shared = Processes.for_drafts(drafts, processes)
    shared.prepare(__name__)
    with _staging(folder) as staging:
        order = _Order(records, number, arenas, with_private, staging, is_packed=drafts >= _PACKED_FROM)
        try:
            site = _site(order)
            paths = site.paths
            shares = (paths[start : start + _AT_A_TIME] for start in range(0, len(paths), _AT_A_TIME))
            with closing(shared.map(partial(_share, order), shares)) as done:
                staged = list(chain.from_iterable(done))
            others = chain(_assets(), _leaderboard(records, number, version is None and board is None))
            staged += _staged(
                staging, chain(others, ((name, page.encode()) for name, page in site.game_pages()))
            )
        finally:
            _site.cache_clear()
        _replace_report(folder, staging, staged)
    if is_page and (page := site.page(FIRST_PAGE, root=f"{quote(folder.name)}/")):
        path.write_text(page, encoding="utf-8")
    first_page = path if is_page else folder / FIRST_PAGE
    return Report(
        first_page=first_page, folder=folder, files=len(staged), board=number, with_private=with_private
    )


def _share(order: _Order, paths: list[str]) -> list[str]:
    pages = _site(order).pages(paths)
    return _staged(
        order.staging,
        (
            (path, (_packed(page) if order.is_packed and path.startswith(_PACKED) else page).encode())
            for path, page in pages
        ),
    )


def _packed(page: str) -> str:
    """With all of its body but the footer compressed, for `unpack.js`. It then takes a third of the room."""
    head, _, rest = page.partition("<body>")
    body, footer, foot = rest.rpartition("<footer>")
    data = base64.b64encode(zlib_ng.compress(body.encode(), 3)).decode()
    return f'{head.replace("/pages.js", "/unpack.js")}<body data-packed="{data}">{_NO_SCRIPT}{footer}{foot}'


def _staged(staging: Path, files: Iterable[tuple[str, bytes]]) -> list[str]:
    paths = []
    for path, content in files:
        Path(_staged_at(staging, path)).write_bytes(content)
        paths.append(path)
    return paths


def _staged_at(staging: Path, path: str) -> str:
    return f"{staging}/{path.replace('/', '+')}"


@lru_cache(maxsize=1)
def _site(order: _Order) -> Site:
    """Each process reads the board once."""
    return Site(order.records, order.board, order.arenas, with_private=order.with_private, live=False)


def _assets() -> Iterator[tuple[str, bytes]]:
    yield "static/report.css", b"".join((STATIC / name).read_bytes() for name in _SHEETS)
    yield from ((f"static/{name}", (STATIC / name).read_bytes()) for name in (*_ASSETS, *_VENDORED))


def _leaderboard(records: Records, board: int | None, is_newest: bool) -> Iterator[tuple[str, bytes]]:
    if board is not None:
        public = records.leaderboard(board=None if is_newest else board)
        yield "leaderboard.json", public.model_dump_json(indent=2).encode()


def check_folder(folder: Path) -> None:
    if outer := next((each for each in folder.resolve().parents if (each / _LIST).is_file()), None):
        raise InputError(
            f"{outer} is a report, and another inside it would be published with it. Give -o that folder."
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder, or a name that ends in .html.")
    # A folder with only .git or the like in it is ready to publish from.
    if not (folder / _LIST).is_file() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files, and is not a report. Give -o a new or empty folder.")


def check_first_page(page: Path, folder: Path) -> None:
    if page.exists() and not (
        page.is_file() and f"{quote(folder.name)}/static/".encode() in page.read_bytes()
    ):
        raise InputError(f"{page} exists, and is not the first page of a report. Give -o another name.")


def _replace_report(folder: Path, staging: Path, new: list[str]) -> None:
    """The earlier report stays whole until the new one is."""
    listed = (folder / _LIST).read_text("utf-8").splitlines() if (folder / _LIST).is_file() else []
    old = set(filter(_OWN_PATH.fullmatch, listed))
    if taken := [path for path in new if path not in old and os.path.lexists(f"{folder}/{path}")]:
        raise InputError(
            f"{folder / taken[0]} is not part of the report. Move it, or give -o another folder."
        )
    _list(folder, {*old, *new})
    for parent in {path.rpartition("/")[0] for path in new}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    # Replacing a file makes some file systems wait for the disk, so the old ones go first.
    for path in old:
        (folder / path).unlink(missing_ok=True)
    for path in new:
        os.replace(_staged_at(staging, path), f"{folder}/{path}")  # noqa: PTH105 - Thousands of paths are slow to make.
    _list(folder, new)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Not a temporary folder, whose permissions its files would keep on Windows."""
    folder.mkdir(parents=True, exist_ok=True)
    # A report that was killed leaves its pages here, and they may be private.
    for left in filter(Path.is_dir, folder.glob(".draftjury-*")):
        shutil.rmtree(left)
    # A worker may have started in another folder.
    (staging := folder.absolute() / ".draftjury-staging").mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging)


def _list(folder: Path, paths: Iterable[str]) -> None:
    (folder / _LIST).write_text("\n".join(sorted(paths)), "utf-8")
