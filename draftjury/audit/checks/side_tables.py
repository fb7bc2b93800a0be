"""What an outside score table may lack, and a check needs: labs, lengths and weights."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.scores import SCORE_HEADER, Floats, ScoreTable, read_numbers
from draftjury.datasets.tables import Header, Table, read_table
from draftjury.errors import InputError, unknown_name

_LABS = Header(("name", "lab"), dict.fromkeys(("model", "writer", "judge"), "name"))
_LENGTHS = ("words", "word_count", "spoken_words", "tokens", "token_count")
_LARGEST = 10**9


def read_labs(path: Path, table: ScoreTable) -> dict[str, str]:
    """By the score table's own spelling of each writer and judge. A blank lab is unknown."""
    rows = read_table(path, _LABS)
    names, labs = rows.names("name"), rows.columns["lab"]
    found: dict[str, str] = {}
    for row, (name, lab) in enumerate(zip(names.codes, labs.codes, strict=True)):
        given = labs.values[lab].strip()
        if given and found.setdefault(names.values[name].casefold(), given).casefold() != given.casefold():
            raise InputError(f'{rows.place(row)}: "{names.values[name]}" already has another lab. Keep one.')
    return {name: lab for name in (*table.writers, *table.judges) if (lab := found.get(name.casefold()))}


def read_lengths(scores: Path, lengths: Path | None) -> dict[DraftId, float]:
    """From their own file, which may also say "length", or else from a column of the score table."""
    table = read_table(lengths or scores, SCORE_HEADER, _with_lengths)
    headings = [name for name in (*_LENGTHS, *(["length"] if lengths else [])) if name in table.columns]
    if not headings:
        if lengths:
            raise InputError(f'{table.source}: there is no "words" or "tokens" column. Add one.')
        return {}
    values = read_numbers(table, headings[0], (0, _LARGEST), blanks=True)
    found: dict[DraftId, float] = {}
    for row, draft in _distinct_rows(table, values):
        if values[row] < 0 or found.setdefault(draft, float(values[row])) != values[row]:
            raise InputError(
                f"{table.place(row)}: the length of {draft} is negative, or differs from an earlier row's. "
                "Give each draft one length."
            )
    return found


def _with_lengths(headings: list[str]) -> set[str]:
    return {"task", "writer", "draft", "length", *_LENGTHS} & set(headings)


def _distinct_rows(table: Table, values: Floats) -> list[tuple[int, DraftId]]:
    numbered = "draft" in table.columns and any(map(str.strip, table.columns["draft"].values))
    columns = [table.names(heading) for heading in ("task", "writer", *(["draft"] if numbered else []))]
    keys = np.column_stack([*(column.codes for column in columns), values])
    changes = np.append(True, (keys[1:] != keys[:-1]).any(axis=1)) & ~np.isnan(values)
    return [
        (row, DraftId(*[*(column.values[column.codes[row]] for column in columns), "1"][:3]))
        for row in np.flatnonzero(changes).tolist()
    ]


def weighted(table: ScoreTable, weights: Mapping[str, float]) -> ScoreTable:
    """A metric that is not named keeps the table's weight, or 1."""
    codes = {field_name(name): code for code, name in enumerate(table.metrics)}
    weight = np.ones(len(table.score)) if table.weight is None else table.weight.copy()
    for name, value in weights.items():
        if field_name(name) not in codes:
            raise unknown_name("metric", name, f"in {table.source}", table.metrics)
        if not (math.isfinite(value) and 0 <= value <= _LARGEST):
            raise InputError(f'The weight of "{name}" is {value:g}. Give a number from 0 to {_LARGEST:,}.')
        weight[table.metric == codes[field_name(name)]] = value
    return replace(table, weight=weight)
