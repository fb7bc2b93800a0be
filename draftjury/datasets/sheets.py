"""Tables whose cells have types, as rows of text: workbooks, Parquet, data frames and rows from Python."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from draftjury.datasets.files import MAX_TABLE_ROWS, ZIP_SIGNATURE, converting, open_archive
from draftjury.datasets.names import cell_text
from draftjury.datasets.rows import as_columns
from draftjury.errors import InputError

Rows = Iterator[tuple[int, list[str]]]
"""Each row with its number."""

PARQUET_SIGNATURE = b"PAR1"

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_MAX_CELLS = 20_000_000
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# The top row, the bottom row and the column.
_Merged = list[tuple[int, int, int]]


def check_rows(rows: int, source: str) -> None:
    if rows > MAX_TABLE_ROWS:
        raise InputError(f"{source}: the table is over the limit of {MAX_TABLE_ROWS:,} rows. Split it.")


def read_sheets(data: bytes, source: str) -> list[Rows]:
    """Each visible sheet's rows."""
    with converting(source, "a workbook"):
        archive = open_archive(data, source) if data.startswith(ZIP_SIGNATURE) else None
        in_ods = _merged_in_ods(archive) if archive and "content.xml" in archive.namelist() else None
        if archive:
            _check_extent(archive, source)
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(name, load_merged_cells=in_ods is None)
            sheets.append(_cells(sheet, _merged_in_excel(sheet) if in_ods is None else in_ods[name]))
        return sheets


def _check_extent(archive: ZipFile, source: str) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner could take all the memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (last := _LAST_CELL.search(archive.open(name).read(4096))):
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
            if columns * int(last[2]) > _MAX_CELLS:
                raise InputError(
                    f"{source}: a sheet reaches to cell {(last[1] + last[2]).decode()}, over the limit of "
                    f"{_MAX_CELLS:,} cells. Delete the unused rows and columns, or save the table as CSV."
                )


def _merged_in_excel(sheet: CalamineSheet) -> _Merged:
    return [(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges or ()]


def _merged_in_ods(archive: ZipFile) -> defaultdict[str, _Merged]:
    """By sheet. calamine reads merged cells from Excel's formats alone."""
    merged = defaultdict[str, _Merged](list)
    if b"number-rows-spanned" not in (content := archive.read("content.xml")):
        return merged
    for sheet in ElementTree.fromstring(content).iter(f"{_ODS}table"):
        top = 0
        for row in sheet.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    merged[sheet.get(f"{_ODS}name", "")].append((top, top + height - 1, left))
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return merged


def _cells(sheet: CalamineSheet, merged: _Merged) -> Rows:
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    # A cell merged down several rows belongs to each of them.
    for top, bottom, left in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return enumerate(rows, start=1)


def read_parquet(data: bytes, source: str) -> Rows:
    from pyarrow import BufferReader, parquet

    with converting(source, "a Parquet file"):
        file = parquet.ParquetFile(BufferReader(data))
        check_rows(file.metadata.num_rows, source)
        # pandas saves its row numbers under such a name.
        titles = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        batches = (batch.to_pydict().values() for batch in file.iter_batches(1024, columns=titles))
        yield from _numbered(titles, chain.from_iterable(zip(*each, strict=True) for each in batches))


def _numbered(titles: Iterable[object], rows: Iterable[Iterable[object]]) -> Rows:
    """NaN is how a frame says that a cell is blank."""
    for number, row in enumerate(chain([titles], rows)):
        yield number, ["" if isinstance(cell, float) and cell != cell else cell_text(cell) for cell in row]


@dataclass(frozen=True)
class HeldTable:
    """A table from Python, which can be read more than once."""

    columns: dict[Any, list[Any]]

    @classmethod
    def of(cls, table: Any) -> "HeldTable":
        """From any data frame that narwhals knows, or from rows that are dicts."""
        import narwhals

        frame = narwhals.from_native(table, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, narwhals.DataFrame):
            index = narwhals.maybe_get_index(frame)
            if index is not None and all(index.names) and not set(index.names) & set(frame.columns):
                return cls.of(table.reset_index())
            return cls({column.name: _with_none(column) for column in frame.iter_columns()})
        rows = list(table) if isinstance(table, Iterable) else [table]
        if not rows or not all(isinstance(row, Mapping) for row in rows):
            raise InputError(
                f"This {type(table).__name__} holds no rows. "
                "Give a file's path, a data frame, or a list with a dict for each row."
            )
        return cls(as_columns(rows))

    def rows(self) -> Rows:
        return _numbered(self.columns, zip(*self.columns.values(), strict=True))

    def __str__(self) -> str:
        return "The table"


def _with_none(column: Any) -> list[Any]:
    """Each library has its own marks for a missing value."""
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_null else cell for cell, is_null in cells]
