"""The rows of Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from draftjury.datasets.files import ZIP_SIGNATURE, converting, open_archive
from draftjury.datasets.names import cell_text
from draftjury.errors import InputError

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_MAX_CELLS = 20_000_000


def read_sheets(data: bytes, source: str) -> list[Iterator[tuple[int, list[str]]]]:
    """Each visible sheet's rows, with their numbers."""
    with converting(source, "a workbook"):
        if data.startswith(ZIP_SIGNATURE):
            _check_extent(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return [
            enumerate(_cells(book.get_sheet_by_name(name, load_merged_cells=True)), start=1) for name in shown
        ]


def _check_extent(data: bytes, source: str) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner could take all the memory."""
    archive = open_archive(data, source)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (last := _LAST_CELL.search(archive.open(name).read(4096))):
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
            if columns * int(last[2]) > _MAX_CELLS:
                raise InputError(
                    f"{source}: a sheet reaches to cell {(last[1] + last[2]).decode()}, over the limit of "
                    f"{_MAX_CELLS:,} cells. Delete the unused rows and columns, or save the table as CSV."
                )


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    # A cell merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
