"""Tables as spreadsheets save them, read into columns."""

import csv
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path
from struct import Struct
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets import files
from draftjury.datasets.files import MAX_TABLE_BYTES, MAX_TEXT_BYTES, MEGABYTE
from draftjury.datasets.model import natural_order
from draftjury.datasets.names import Header as Header
from draftjury.datasets.names import cell_text, clean_name, draft_label, field_name, from_spreadsheet
from draftjury.datasets.rows import read_records
from draftjury.datasets.sheets import (
    PARQUET_SIGNATURE,
    HeldTable,
    Rows,
    check_rows,
    read_parquet,
    read_sheets,
)
from draftjury.errors import InputError

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Codes = NDArray[np.int32]
Source = Path | HeldTable
TableLike: TypeAlias = "Source | str | Iterable[Mapping[str, Any]] | IntoFrame"

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_CHUNK_ROWS = 256
_CODE = np.dtype(np.int32)
_HAS_DIGIT = re.compile("[0-9]")
# Loading Arrow's reader takes as long as reading this much CSV without it.
_ARROW_FROM_BYTES = 4 * MEGABYTE
_NUMERIC = ("score", "raw")


def table_source(table: TableLike) -> Source:
    if isinstance(table, str | os.PathLike):
        return Path(table)
    return table if isinstance(table, HeldTable) else HeldTable.of(table)


def source_name(table: Source) -> str:
    return files.source_name(table) if isinstance(table, Path) else str(table)


@dataclass(frozen=True, eq=False)
class Numbers(Sequence[str]):
    """Cells that were read as numbers, and are spelled out only for a message. A blank is NaN."""

    array: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, place: Any) -> Any:
        return str(self.array[place]).replace("nan", "")


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`."""

    values: "tuple[str, ...] | Numbers"
    codes: Codes

    def first_rows(self) -> Codes:
        """The row where each value first stands."""
        rows = np.full(len(self.values), len(self.codes), np.int32)
        np.minimum.at(rows, self.codes, np.arange(len(self.codes), dtype=np.int32))
        return rows

    def mapped(self, change: Callable[[str], str]) -> "Column":
        return Column(tuple(map(change, self.values)), self.codes)

    def holds(self, *values: str) -> NDArray[np.bool_]:
        return np.array([value.strip() in values for value in self.values])[self.codes]

    def at(self, rows: NDArray[np.intp]) -> "Column":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column(tuple(self.values[code] for code in used), codes.astype(np.int32))

    def __add__(self, below: "Column") -> "Column":
        return Column((*self.values, *below.values), np.append(self.codes, below.codes + len(self.values)))


def judge_model(cell: str) -> str:
    """MT-Bench names a judge by a list of its model and its prompt."""
    return found[1] if (found := re.match(r'\["([^"]+)", ?"', cell)) else cell


@dataclass(frozen=True, eq=False)
class InputTable:
    """The rows under the header. Columns are keyed by `field_name`; `lines` has each row's line number."""

    source: str
    columns: dict[str, Column]
    lines: Codes
    from_a_spreadsheet: bool = True
    titles: Collection[str] = ()
    """The headings before any took our names."""
    unit: str = "line"

    def place(self, row: int | np.integer) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def without(self, dropped: NDArray[np.bool_]) -> "InputTable":
        if dropped.all():
            raise InputError(f"{self.source}: every row records a judge's failure. Judge them again.")
        rows = np.flatnonzero(~dropped)
        columns = {name: column.at(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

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
class OpenTable:
    """A table whose header has been found, and whose rows are still to be read."""

    source: str
    titles: list[str]
    headings: list[str]
    rows: Rows
    unit: str = "line"
    from_a_spreadsheet: bool = True
    plain: tuple[bytes, str] | None = None
    """The bytes and the separator of a CSV file that starts with its header."""

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's place, and its cells by heading."""
        for line, row in _filled_rows(self.rows, self.titles, self.source):
            cells = map(from_spreadsheet, row) if self.from_a_spreadsheet else row
            yield f"{self.source}, {self.unit} {line}", dict(zip(self.headings, cells, strict=True))


def read_table(
    path: Source, header: Header, wanted: Callable[[list[str]], Collection[str]] = set
) -> InputTable:
    """Read a table into columns. `wanted` picks those to keep from the headings."""
    table = open_table(path, header)
    kept = wanted(table.headings)
    places = {heading: place for place, heading in enumerate(table.headings) if heading and heading in kept}
    columns, lines = (
        _by_arrow(table, places, _NUMERIC)
        or _by_arrow(table, places, ())
        or _gather(table.rows, table.titles, places, table.source)
    )
    if not len(lines):
        raise InputError(f"{table.source}: the table has a header and no rows. Add them beneath it.")
    titles = set(map(field_name, table.titles))
    return InputTable(table.source, columns, lines, table.from_a_spreadsheet, titles, table.unit)


def open_table(path: Source, header: Header) -> OpenTable:
    """CSV with any usual separator, a workbook, Parquet or JSON Lines. Title rows are passed over."""
    source = source_name(path)

    def opened(*sheets: Rows, **form: Any) -> OpenTable:
        rows = _from_header(sheets, header, source)
        line, titles = next(rows)
        headings = header.headings(titles)
        for heading, times in Counter(filter(None, headings)).items():
            if times > 1:
                raise InputError(f"{source}: two columns are headed {heading!r}. Rename or remove one.")
        table = OpenTable(source, titles, headings, rows, **form)
        return table if line == 1 else replace(table, plain=None)

    if isinstance(path, HeldTable):
        return opened(path.rows(), unit="row", from_a_spreadsheet=False)
    if path.suffix.lower() in _JSON_SUFFIXES:
        return opened(_json_rows(path), from_a_spreadsheet=False)
    data = files.read_bytes(path, MAX_TABLE_BYTES)
    if data.startswith(PARQUET_SIGNATURE):
        return opened(read_parquet(data, source), unit="row", from_a_spreadsheet=False)
    if data.startswith((files.ZIP_SIGNATURE, files.OLD_OFFICE_SIGNATURE)):
        return opened(*read_sheets(data, source))
    plain = _as_csv(data, header, source)
    return opened(_csv_rows(*plain, strict_for=source), plain=plain)


def _as_csv(data: bytes, header: Header, source: str) -> tuple[bytes, str]:
    """In UTF-8, with its separator."""
    if not data or data.isspace():
        raise InputError(f"{source}: the file is empty. Save the table in it, with a header row.")
    if not data.isascii() or b"\0" in data:
        data = files.decode(data).encode()
    if b'"' not in data:  # A quoted cell may hold many lines.
        check_rows(data.count(b"\n") - _TITLE_ROWS, source)
    return data, min(_SEPARATORS, key=lambda mark: _fewest_missing(_csv_rows(data, mark), header))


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
            f"{header.remedy}"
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
        check_rows(sum(block.count(b"\n") for block in iter(lambda: file.read(MEGABYTE), b"")), str(path))
    # Any record may bring a new key, so the header takes a pass of its own.
    keys: dict[str, object] = {}
    for _, record in read_records(path):
        keys |= record
    yield 0, list(keys)
    for line, record in read_records(path):
        yield line, list(map(cell_text, map(record.get, keys)))


def _by_arrow(
    table: OpenTable, places: dict[str, int], numeric: Collection[str]
) -> tuple[dict[str, Column], Codes] | None:
    """The columns of a large CSV file, five times as fast, if each of its lines is one plain row."""
    if not table.plain or len(table.plain[0]) < _ARROW_FROM_BYTES:
        return None
    import pyarrow as arrow
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

    data, separator = table.plain
    rows = data.count(b"\n") - data.endswith(b"\n")
    kinds = {str(place): arrow.dictionary(arrow.int32(), arrow.string()) for place in {0, *places.values()}}
    kinds |= {str(places[name]): arrow.float64() for name in numeric if places.get(name)}
    try:
        read = read_csv(
            arrow.BufferReader(data),
            ReadOptions(skip_rows=1, column_names=list(map(str, range(len(table.titles))))),
            ParseOptions(delimiter=separator),
            ConvertOptions(column_types=kinds, include_columns=list(kinds), null_values=[""]),
        )
    except arrow.ArrowInvalid:
        return None
    check_rows(read.num_rows, table.source)
    found = {}
    for place, chunks in zip(kinds, read.columns, strict=True):
        column = chunks.combine_chunks()
        if column.type == arrow.float64():
            # Arrow also reads "NaN", which must not pass for a blank.
            if np.isnan(numbers := _floats(column)).sum() > column.null_count:
                return None
            found[int(place)] = Column(Numbers(numbers), np.arange(len(column), dtype=np.int32))
        elif "\n " in "\n".join(("", *(values := tuple(column.dictionary.to_pylist())))):
            return None
        else:
            found[int(place)] = Column(values, np.asarray(np.from_dlpack(column.indices), np.int32))
    if read.num_rows != rows or any(cell == table.titles[0] or cell[:1] in "#` " for cell in found[0].values):
        return None
    return {name: found[place] for name, place in places.items()}, np.arange(2, rows + 2, dtype=np.int32)


def _floats(column: Any) -> NDArray[np.float64]:
    """From Arrow's buffers, since its own conversion loads pandas."""
    filled, data = column.buffers()
    numbers = np.frombuffer(data, np.float64, len(column))
    if not column.null_count:
        return numbers
    return np.where(
        np.unpackbits(np.frombuffer(filled, np.uint8), count=len(column), bitorder="little"), numbers, np.nan
    )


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
        check_rows(len(lines) // _CODE.itemsize, source)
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
