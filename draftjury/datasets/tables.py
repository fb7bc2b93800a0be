"""Tables as spreadsheets save them, read into columns."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from struct import Struct

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from draftjury.datasets import files
from draftjury.datasets.files import (
    MAX_TABLE_BYTES,
    MAX_TABLE_ROWS,
    MAX_TEXT_BYTES,
    MEGABYTE,
    ZIP_SIGNATURE,
    converting,
    open_archive,
)
from draftjury.datasets.model import natural_order
from draftjury.datasets.names import cell_text, clean_name, draft_label, field_name, from_spreadsheet
from draftjury.datasets.rows import read_records
from draftjury.errors import InputError

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_MAX_CELLS = 20_000_000

Codes = NDArray[np.int32]
Rows = Iterator[tuple[int, list[str]]]

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_CHUNK_ROWS = 256
_CODE = np.dtype(np.int32)
_HAS_DIGIT = re.compile("[0-9]")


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


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`."""

    values: tuple[str, ...]
    codes: Codes

    def first_rows(self) -> Codes:
        """The row where each value first stands."""
        rows = np.full(len(self.values), len(self.codes), np.int32)
        np.minimum.at(rows, self.codes, np.arange(len(self.codes), dtype=np.int32))
        return rows


@dataclass(frozen=True, eq=False)
class InputTable:
    """The rows under the header. Columns are keyed by `field_name`; `lines` has each row's line number."""

    source: str
    columns: dict[str, Column]
    lines: Codes
    from_a_spreadsheet: bool = True

    def place(self, row: int | np.integer) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def names(self, heading: str) -> Column:
        """A column of names, none blank, each in one spelling, with its values in natural order."""
        column = self.columns[heading]
        cells = map(from_spreadsheet, column.values) if self.from_a_spreadsheet else column.values
        cleaned = [
            draft_label(cell, place) if heading == "draft" else clean_name(cell, heading, place)
            for cell, place in zip(cells, map(self.place, column.first_rows()), strict=True)
        ]
        codes = {name: code for code, name in enumerate(sorted(set(cleaned), key=natural_order))}
        return Column(tuple(codes), np.array([codes[name] for name in cleaned], np.int32)[column.codes])


@dataclass(frozen=True)
class Header:
    """The columns that mark a table's header row, and other names that columns go by."""

    required: Sequence[str]
    aliases: Mapping[str, str]

    def headings(self, row: Sequence[str]) -> list[str]:
        headings = [field_name(cell.lstrip("#")) for cell in row]
        for alias, name in self.aliases.items():
            if alias in headings and name not in headings:
                headings[headings.index(alias)] = name
        return headings

    def missing(self, row: Sequence[str]) -> list[str]:
        headings = self.headings(row)
        return [name for name in self.required if name not in headings]


def read_table(
    path: Path, header: Header, wanted: Callable[[list[str]], Collection[str]] = set
) -> InputTable:
    """Read CSV with any usual separator, a workbook or JSON Lines, passing over title rows and empty rows.

    `wanted` picks the columns to keep from the headings.
    """
    source = files.source_name(path)
    rows = _rows(path, source, header)
    _, titles = next(rows)
    headings = header.headings(titles)
    for heading, times in Counter(filter(None, headings)).items():
        if times > 1:
            raise InputError(f"{source}: two columns are headed {heading!r}. Rename or remove one.")
    kept = wanted(headings)
    places = {heading: place for place, heading in enumerate(headings) if heading and heading in kept}
    columns, lines = _gather(rows, titles, places, source)
    if not len(lines):
        raise InputError(f"{source}: the table has a header and no rows. Add them beneath it.")
    return InputTable(source, columns, lines, from_a_spreadsheet=path.suffix.lower() not in _JSON_SUFFIXES)


def _rows(path: Path, source: str, header: Header) -> Rows:
    """The header row, then the rest."""
    if path.suffix.lower() in _JSON_SUFFIXES:
        return _from_header([_json_rows(path)], header, source)
    data = files.read_bytes(path, MAX_TABLE_BYTES)
    if data.startswith((files.ZIP_SIGNATURE, files.OLD_OFFICE_SIGNATURE)):
        return _from_header(read_sheets(data, source), header, source)
    if not data or data.isspace():
        raise InputError(f"{source}: the file is empty. Save the table in it, with a header row.")
    _check_rows(data.count(b"\n") - _TITLE_ROWS, source)
    data = files.decode(data).encode()
    separator = min(_SEPARATORS, key=lambda mark: _fewest_missing(_csv_rows(data, mark), header))
    return _from_header([_csv_rows(data, separator, strict_for=source)], header, source)


def _fewest_missing(rows: Rows, header: Header) -> int:
    return min((len(header.missing(row)) for _, row in islice(rows, _TITLE_ROWS)), default=0)


def _from_header(sheets: Sequence[Rows], header: Header, source: str) -> Rows:
    found, nearest = [], list(header.required)
    for sheet in sheets:
        for line, row in islice(sheet, _TITLE_ROWS):
            nearest = min(nearest, header.missing(row), key=len)
            if not header.missing(row):
                found.append(chain([(line, row)], sheet))
                break
    if not found:
        raise InputError(
            f"{source}: no header row has the column {' or '.join(map(repr, nearest))}. "
            f"Start the table with a row that names its columns, among them {', '.join(header.required)}."
        )
    if len(found) > 1:
        raise InputError(
            f"{source}: {len(found)} sheets hold such a table. Save the one that you mean by itself."
        )
    return found[0]


def _csv_rows(data: bytes, separator: str, strict_for: str = "") -> Rows:
    """Trying a separator tolerates faults; the real reading, which names its source, does not."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(strict_for))
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict_for:
            raise InputError(
                f"{strict_for}, line {line}: this row cannot be read ({error}). "
                "Check that its quotation marks are paired, and shorten any very long cell."
            ) from None


def _json_rows(path: Path) -> Rows:
    with files.opening(path), path.open("rb") as file:
        _check_rows(sum(block.count(b"\n") for block in iter(lambda: file.read(MEGABYTE), b"")), str(path))
    # Any record may bring a new key, so the header takes a pass of its own.
    keys: dict[str, object] = {}
    for _, record in read_records(path):
        keys |= record
    yield 0, list(keys)
    for line, record in read_records(path):
        yield line, list(map(cell_text, map(record.get, keys)))


def _gather(
    rows: Rows, titles: list[str], places: dict[str, int], source: str
) -> tuple[dict[str, Column], Codes]:
    coders: dict[str, dict[str, int]] = {heading: defaultdict(count().__next__) for heading in places}
    codes = {heading: bytearray() for heading in places}
    lines = bytearray()
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        numbers, cells = _transposed(chunk, titles, source)
        pack = Struct(f"{len(numbers)}i").pack
        lines += pack(*numbers)
        _check_rows(len(lines) // _CODE.itemsize, source)
        for heading, place in places.items():
            codes[heading] += pack(*map(coders[heading].__getitem__, cells[place]))
    columns = {name: Column(tuple(coders[name]), np.frombuffer(codes[name], _CODE)) for name in places}
    return columns, np.frombuffer(lines, _CODE)


def _transposed(
    chunk: list[tuple[int, list[str]]], titles: list[str], source: str
) -> tuple[Sequence[int], Sequence[Sequence[str]]]:
    """Line numbers and columns. Rows are looked at one by one only where some row may be amiss."""
    numbers, rows = zip(*chunk, strict=True)
    if set(map(len, rows)) == {len(titles)}:
        cells = list(zip(*rows, strict=True))
        openings = "\n" + "\n".join(cells[0])
        is_plain = titles not in rows and "\n#" not in openings and "\n`" not in openings
        # No row is empty if some column is full.
        if is_plain and any(all(map(str.strip, column)) for column in cells):
            return numbers, cells
    filled = list(_filled_rows(iter(chunk), titles, source))
    return [line for line, _ in filled], [[row[place] for _, row in filled] for place in range(len(titles))]


def _filled_rows(rows: Rows, titles: list[str], source: str) -> Rows:
    """Rows as wide as the header, less empty rows, comments, code fences and repeats of the header."""
    width = len(titles)
    for line, row in rows:
        if "".join(row).strip() and row != titles and not _is_comment(row, width):
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{source}, line {line}: this row has more cells than the header. "
                    "Put quotation marks around a name or number that holds the separator."
                )
            yield line, (row + [""] * width)[:width]


def _is_comment(row: list[str], width: int) -> bool:
    """Unlike the row of a task named "# 1"."""
    if not row[0].startswith(("#", "```")):
        return False
    is_words = row[0].startswith("# ") and len(row) != width and not _HAS_DIGIT.search("".join(row[1:]))
    return is_words or not "".join(row[1:]).strip()


def _check_rows(rows: int, source: str) -> None:
    if rows > MAX_TABLE_ROWS:
        raise InputError(f"{source}: the table is over the limit of {MAX_TABLE_ROWS:,} rows. Split it.")
