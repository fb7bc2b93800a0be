"""Flat rows, read from JSON Lines and written as JSON Lines or CSV."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from draftjury.datasets.files import MAX_TEXT_BYTES, check_size, opening
from draftjury.datasets.names import field_name, spreadsheet_safe
from draftjury.errors import InputError
from draftjury.frozen import Json

# A task's three texts, with room for JSON's escapes.
_MAX_LINE = 12 * MAX_TEXT_BYTES
_REMARKS = ("#", "//", "```")
_ONE_A_LINE = "Write one JSON object a line, as in a .jsonl file."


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


def write_csv(rows: Iterable[Json], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for place, row in enumerate(rows):
        if not place:
            writer.writerow(row)
        writer.writerow([spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row.values()])


def write_jsonl(rows: Iterable[Json], out: TextIO) -> None:
    out.writelines(json.dumps(row) + "\n" for row in rows)
