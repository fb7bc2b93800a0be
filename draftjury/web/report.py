"""The static report: a folder of pages that open from disk."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from draftjury.api.arena import arena_voters
from draftjury.api.pages import board_number
from draftjury.api.records import Records
from draftjury.errors import IncompleteError
from draftjury.frozen import Frozen
from draftjury.scoring.history import NO_BOARD
from draftjury.web import output
from draftjury.web.rendering import STATIC
from draftjury.web.site import FIRST_PAGE, Site

_ASSETS = ("base.css", "tables.css", "draft.css", "pages.js", "charts.js")
_VENDORED = ("vendor/chart.umd.min.js", "vendor/chart.LICENSE.md")


class Report(Frozen):
    first_page: Path
    folder: Path
    files: int
    board: int | None
    with_private: bool


def write_report(
    records: Records,
    path: Path | str,
    *,
    version: int | None = None,
    board: int | None = None,
    with_private: bool = False,
) -> Report:
    """`path` is a folder, or else a first page such as `board.html`, with the rest in `board_files`."""
    path = Path(path)
    is_page = path.suffix.lower() in (".html", ".htm")
    folder = path.with_name(f"{path.stem}_files") if is_page else path
    output.check_folder(folder)
    if is_page:
        output.check_first_page(path)
    number = board_number(records, version=version, board=board)
    arenas = arena_voters(records) if version is None and board is None else ()
    if number is None and not arenas:
        raise IncompleteError(NO_BOARD)
    site = Site(records, number, arenas, with_private=with_private, live=False)
    pages = ((name, page.encode()) for name, page in site.pages())
    files = output.write_folder(folder, chain(_assets(), pages))
    if is_page and (page := site.page(FIRST_PAGE, root=f"{quote(folder.name)}/")):
        path.write_text(page, encoding="utf-8")
    first_page = path if is_page else folder / FIRST_PAGE
    return Report(first_page=first_page, folder=folder, files=files, board=number, with_private=with_private)


def _assets() -> Iterator[tuple[str, bytes]]:
    return ((f"static/{name}", (STATIC / name).read_bytes()) for name in (*_ASSETS, *_VENDORED))
