"""Tables as spreadsheets save them, read into columns."""

import csv
import io
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets import files
from draftjury.datasets.jsonl import read_records
from draftjury.datasets.limits import MAX_TABLE_BYTES, MAX_TABLE_ROWS
from draftjury.datasets.model import natural_order
from draftjury.datasets.names import cell_text, clean_name, draft_label, field_name, from_spreadsheet
from draftjury.errors import InputError

Codes = NDArray[np.int32]
Rows = Iterator[tuple[int, list[str]]]

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_CHUNK_ROWS = 512


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`."""

    values: tuple[str, ...]
    codes: Codes


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under the header. Columns are keyed by `field_name`; `lines` has each row's line number."""

    source: str
    columns: dict[str, Column]
    lines: Codes

    def place(self, row: int | np.integer) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def names(self, heading: str) -> Column:
        """A column of names, none blank, each in one spelling, with its values in natural order."""
        column = self.columns[heading]
        _, first_rows = np.unique(column.codes, return_index=True)
        cleaned = [
            draft_label(cell, place) if heading == "draft" else clean_name(cell, heading, place)
            for cell, place in zip(
                map(from_spreadsheet, column.values), map(self.place, first_rows), strict=True
            )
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


def read_table(path: Path, header: Header) -> Table:
    """Read CSV with any usual separator, a workbook or JSON Lines, passing over title rows and empty rows."""
    source = files.source_name(path)
    rows = _rows(path, source, header)
    _, titles = next(rows)
    table = _gather(rows, titles, header.headings(titles), source)
    if not len(table.lines):
        raise InputError(f"{source}: the table has a header and no rows. Add them beneath it.")
    return table


def _rows(path: Path, source: str, header: Header) -> Rows:
    """The header row, then the rest."""
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return _from_header([_json_rows(path)], header, source)
    data = files.read_bytes(path, MAX_TABLE_BYTES)
    if data.startswith((files.ZIP_SIGNATURE, files.OLD_OFFICE_SIGNATURE)):
        from draftjury.datasets.workbooks import read_sheets

        return _from_header(read_sheets(data, source), header, source)
    _check_rows(data.count(b"\n") - _TITLE_ROWS, source)
    encoding = files.encoding_of(data, source)
    separator = min(_SEPARATORS, key=lambda mark: _fewest_missing(_csv_rows(data, encoding, mark), header))
    return _from_header([_csv_rows(data, encoding, separator, strict_for=source)], header, source)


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


def _csv_rows(data: bytes, encoding: str, separator: str, strict_for: str = "") -> Rows:
    """Trying a separator tolerates faults; the real reading, which names its source, does not."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding)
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
    # Any record may bring a new key, so the header takes a pass of its own.
    keys: dict[str, object] = {}
    for rows, (_, record) in enumerate(read_records(path), start=1):
        keys |= record
        _check_rows(rows, str(path))
    yield 0, list(keys)
    for line, record in read_records(path):
        yield line, [cell_text(record.get(key)) for key in keys]


def _gather(rows: Rows, titles: list[str], headings: list[str], source: str) -> Table:
    coders: list[dict[str, int]] = [defaultdict(count().__next__) for _ in titles]
    codes = [array("i") for _ in titles]
    lines = array("i")
    filled = _filled_rows(rows, titles, source)
    while chunk := list(islice(filled, _CHUNK_ROWS)):
        numbers, cells = zip(*chunk, strict=True)
        lines.extend(numbers)
        _check_rows(len(lines), source)
        for coder, coded, column in zip(coders, codes, zip(*cells, strict=True), strict=True):
            coded.fromlist(list(map(coder.__getitem__, column)))
    columns: dict[str, Column] = {}
    for heading, coder, coded in zip(headings, coders, codes, strict=True):
        if heading in columns:
            raise InputError(f"{source}: two columns are headed {heading!r}. Rename or remove one.")
        if heading:
            columns[heading] = Column(tuple(coder), np.asarray(coded, np.int32))
    return Table(source, columns, np.asarray(lines, np.int32))


def _filled_rows(rows: Rows, titles: list[str], source: str) -> Rows:
    """The rows as wide as the header, less empty rows, `#` comments and repeats of the header."""
    width = len(titles)
    for line, row in rows:
        if len(row) == width and row[-1].strip() and row != titles:
            yield line, row
        elif "".join(row).strip() and row != titles and not _is_comment(row):
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{source}, line {line}: this row has more cells than the header. "
                    "Put quotation marks around a name or number that holds the separator."
                )
            yield line, (row + [""] * width)[:width]


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("# ") or (row[0].startswith("#") and not "".join(row[1:]).strip())


def _check_rows(rows: int, source: str) -> None:
    if rows > MAX_TABLE_ROWS:
        raise InputError(f"{source}: the table is over the limit of {MAX_TABLE_ROWS:,} rows. Split it.")
