"""Flat rows: read from JSON Lines, and written as CSV, JSON Lines, Excel, Parquet or a data frame."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TextIO

from draftjury.datasets.files import MAX_TEXT_BYTES, check_size, opening
from draftjury.datasets.names import cell_text, field_name, spreadsheet_safe
from draftjury.errors import InputError
from draftjury.frozen import Json

# A task's three texts, with room for JSON's escapes.
_MAX_LINE = 12 * MAX_TEXT_BYTES
_REMARKS = ("#", "//", "```")
_ONE_A_LINE = "Write one JSON object a line, as in a .jsonl file."

FORMS = ("csv", "jsonl", "xlsx", "parquet")
_EXCEL_ROWS = 1_048_576
_EXCEL_CELL = 32_767


def read_records(path: Path) -> Iterator[tuple[int, Json]]:
    """Each object with its line number. Keys come in lower case."""
    with opening(path), path.open("rb") as file:
        lines = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
        try:
            for number, line in enumerate(iter(lambda: lines.readline(_MAX_LINE + 1), ""), start=1):
                place = f"{path}, line {number}"
                check_size(len(line), _MAX_LINE, place, "the line")
                content = line.strip().lstrip("\ufeff")
                if content and not content.startswith(_REMARKS):
                    yield number, _record(content, place)
        except UnicodeError:
            raise InputError(
                f"{path}: this is not text in UTF-8, as JSON must be. Save it as UTF-8."
            ) from None


def _record(line: str, place: str) -> Json:
    if line.startswith("["):
        raise InputError(f"{place}: this is a JSON array, not a JSON object. {_ONE_A_LINE}")
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        found = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        remedy = "Remove the last comma." if line.rstrip("} ").endswith(",") else _ONE_A_LINE
        raise InputError(f"{place}: this is not valid JSON ({found}). {remedy}") from None
    if not isinstance(record, _Pairs):
        raise InputError(f"{place}: this is not a JSON object. {_ONE_A_LINE}")
    written, values = zip(*record, strict=True) if record else ((), ())
    keys = _keys(written)
    fields = dict(zip(keys, values, strict=True))
    if len(fields) < len(keys):
        raise InputError(
            f"{place}: the key {Counter(keys).most_common(1)[0][0]!r} is given twice. Remove one."
        )
    return fields


@lru_cache(maxsize=64)
def _keys(written: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(field_name, written))


class _Pairs(list[tuple[str, object]]):
    """An object as it was written, since a dict would hide a repeated key."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False)


def write_rows(rows: Iterable[Json], path: Path, form: str | None = None) -> None:
    """Write one of `FORMS`, by default the one that the ending names. The first row names the columns."""
    form = form or path.suffix.lower().removeprefix(".")
    if form not in FORMS:
        endings = ", ".join(f".{each}" for each in FORMS)
        raise InputError(
            f"{path}: rows cannot be written in this format. End the name with one of: {endings}."
        )
    if form == "xlsx":
        _write_workbook(rows, path)
    elif form == "parquet":
        from pyarrow import parquet, table

        parquet.write_table(table(as_columns(rows)), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as out:
            (write_csv if form == "csv" else write_jsonl)(rows, out)


def write_csv(rows: Iterable[Json], out: TextIO) -> None:
    csv.writer(out, lineterminator="\n").writerows(
        [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in _grid(rows)
    )


def write_jsonl(rows: Iterable[Json], out: TextIO) -> None:
    out.writelines(json.dumps(row) + "\n" for row in rows)


def _write_workbook(rows: Iterable[Json], path: Path) -> None:
    from xlsxwriter import Workbook

    # Checked whole before the file is opened, because Excel would cut what is too long without a word.
    grid = list(islice(_grid(rows), _EXCEL_ROWS + 1))
    remedy = "Write it as .csv, .jsonl or .parquet."
    if len(grid) > _EXCEL_ROWS:
        raise InputError(f"{path}: a sheet holds at most {_EXCEL_ROWS:,} rows, and this has more. {remedy}")
    for number, row in enumerate(grid, start=1):
        for heading, cell in zip(grid[0], row, strict=True):
            if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * _EXCEL_CELL:
                raise InputError(
                    f'{path}: "{heading}" in row {number} is over the {_EXCEL_CELL:,} characters '
                    f"that an Excel cell holds. {remedy}"
                )
    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(grid):
            for column, cell in enumerate(row):
                # Left to choose, it would turn some text into a formula or a link.
                (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)


def _grid(rows: Iterable[Json]) -> Iterator[list[object]]:
    """The headings, then each row's cells. A list or an object becomes its JSON."""
    headings: Json = {}
    for row in rows:
        if not headings:
            headings = dict.fromkeys(row)
            yield list(headings)
        if extra := row.keys() - headings.keys():
            raise ValueError(f"The first row has no column for {sorted(extra)}.")
        cells = map(row.get, headings)
        yield [cell_text(cell) if isinstance(cell, list | tuple | dict) else cell for cell in cells]


def as_columns(rows: Iterable[Json]) -> dict[str, list[Any]]:
    listed = list(rows)
    return {key: [row.get(key) for row in listed] for key in dict.fromkeys(chain.from_iterable(listed))}


def as_frame(rows: Iterable[Json], library: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
    """The rows as a data frame of that library's own type."""
    import narwhals
    import pyarrow

    if find_spec(library) is None:
        raise InputError(f"A {library} frame needs that library. Install it: pip install {library}")
    return narwhals.from_arrow(pyarrow.table(as_columns(rows)), backend=library).to_native()
