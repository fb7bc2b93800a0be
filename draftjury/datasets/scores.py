"""Score tables, with a row for each rating or a column for each metric."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets.files import check_writers
from draftjury.datasets.model import natural_order
from draftjury.datasets.names import check_spelling, field_name
from draftjury.datasets.tables import (
    Codes,
    Column,
    Header,
    InputTable,
    Numbers,
    Source,
    judge_model,
    read_table,
)
from draftjury.errors import InputError, unknown_name

Marked = NDArray[np.float64]
Scale = tuple[float, float]

SCORE_HEADER = Header(
    required=("task", "writer"),
    aliases={
        **{
            f"{name}_{suffix}": name
            for name in ("task", "writer", "draft", "judge")
            for suffix in ("id", "name")
        },
        "draft_number": "draft",
        "rater": "judge",
        "reviewer": "judge",
        "criterion": "metric",
        "author": "writer",
        **dict.fromkeys(("model", "model_id", "model_name"), "writer"),
        **dict.fromkeys(("question_id", "prompt_id"), "task"),
        "scores": "score",
    },
)
_UNNAMED = {"draft": "1", "judge": "", "metric": "score"}
_NUMBER = re.compile(r"[+-]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]{1,3})?")
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，－％−", "0123456789.,-%-")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?|(?P<mean>averages?|avg\.?|mean):?", re.IGNORECASE)
_ROUNDED = 0.05
_SMALLER_SCALES = (10, 20, 5, 1)
_ENOUGH_FOR_A_SCALE = 4
# Numbers that people keep beside their ratings, and that must not be averaged into them.
_NOT_A_METRIC = re.compile(
    r"(?:.*_)?(?:id|index|no|number|row|rank|total|sum|mean|average|avg|words|count|tokens|cost|usd|seconds|"
    r"minutes|ms|time|timestamp|date|year|duration|latency|seed|"
    r"temperature|version|round|batch|place|position|price|day|week|month|age|views|notes?|comments?)"
    r"|(?:unnamed|total|mean|average|column|n|num|number_of|no_of)[\W_\d].*|n|turn|epoch|attempts?|tstamp"
    r"|(?:.*[\W_])?(?:sec(?:ond)?s|min(?:ute)?s?|hours|hrs|days|ms|tokens|chars|wordcount|wpm|usd|eur|gbp|dollars|"
    r"cost|price|latency|duration|elapsed|spent|taken|copied_share)(?:[\W_].*)?|.*(?:[$€£].*|\((?:s|words)\))"
)


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One entry for each rating, sorted by task, writer, draft, metric and judge, whatever the file's order.

    Rating `i` is of task `tasks[task[i]]`, and so on. Scores are on a scale of 0 to 100, which only a
    calibrated one may overstep; `scale` is the file's own.
    With no such column, the only draft is "1", the only judge "" and the only metric "score".
    """

    source: str
    tasks: tuple[str, ...]
    writers: tuple[str, ...]
    drafts: tuple[str, ...]
    judges: tuple[str, ...]
    metrics: tuple[str, ...]
    task: Codes
    writer: Codes
    draft: Codes
    judge: Codes
    metric: Codes
    score: Marked
    weight: Marked | None
    scale: Scale
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Ratings:
    """Each rating's row in the table, metric and score as written."""

    rows: NDArray[np.intp]
    metric: Column
    scores: Marked
    notes: tuple[str, ...] = ()


def read_scores(
    path: Source, scale: Scale | None = None, metrics: Collection[str] | None = None
) -> ScoreTable:
    """`metrics` names the columns that are ratings, in a table with a column for each."""
    low, high = scale or (0.0, 100.0)
    if not (low < high and math.isfinite(high - low)):
        raise InputError(
            f"The scale {low:g} to {high:g} is not a range. Give the lowest score, then the highest."
        )
    table, notes = _from_mt_bench(read_table(path, SCORE_HEADER, set if metrics else _wanted), low)
    task, writer, draft, judge = (_names(table, heading) for heading in ("task", "writer", "draft", "judge"))
    check_writers(len(writer.values), table.source)
    ratings = _ratings(table, scale, metrics)
    _check_scale(table, ratings, scale)
    if "raw" not in table.columns:
        kinds = {"judge": judge, "task": task}
        groups = {kind: Column(each.values, each.codes[ratings.rows]) for kind, each in kinds.items()}
        notes += tuple(_other_scales(table, ratings, {"metric": ratings.metric, **groups}, scale))
    for heading, column in {"task": task, "writer": writer, "draft": draft, "judge": judge}.items():
        _check_totals(table, ratings, heading, Column(column.values, column.codes[ratings.rows]))
    _check_totals(table, ratings, "metric", ratings.metric)
    keys = [column.codes[ratings.rows] for column in (task, writer, draft)]
    keys += [ratings.metric.codes, judge.codes[ratings.rows]]
    order = _sorting_order(keys)
    keys, rows = [key[order] for key in keys], ratings.rows[order]
    _check_duplicates(table, keys, rows)
    return ScoreTable(
        table.source,
        *(tuple(task.values), tuple(writer.values), tuple(draft.values), tuple(judge.values)),
        metrics=tuple(ratings.metric.values),
        task=keys[0],
        writer=keys[1],
        draft=keys[2],
        metric=keys[3],
        judge=keys[4],
        score=(ratings.scores[order] - low) * (100 / (high - low)),
        weight=_weights(table, rows, keys[0].astype(np.int64) * len(ratings.metric.values) + keys[3]),
        scale=(low, high),
        notes=(*ratings.notes, *notes),
    )


def _wanted(headings: list[str]) -> Collection[str]:
    return (
        ("task", "writer", *_UNNAMED, "score", "weight", "raw", "turn") if "score" in headings else headings
    )


def _from_mt_bench(table: InputTable, low: float) -> tuple[InputTable, tuple[str, ...]]:
    """Its files score each turn of a conversation, and hold -1 where the judge gave no score."""
    if "question_id" not in table.titles or "score" not in table.columns:
        return table, ()
    columns = dict(table.columns)
    if "judge" in columns:
        columns["judge"] = columns["judge"].mapped(judge_model)
    if "turn" in columns:
        columns.setdefault("metric", columns["turn"].mapped("turn {}".format))
    table, failed = replace(table, columns=columns), columns["score"].holds("-1", "-1.0")
    if low < 0 or not failed.any():
        return table, ()
    return table.without(failed), (
        f"Scores of -1, which mark a judge's failure, left out: {failed.sum():,}.",
    )


def _sorting_order(keys: list[Codes]) -> NDArray[np.intp]:
    sizes = [int(key.max()) + 1 for key in keys]
    if math.prod(sizes) >= 2**62:
        return np.lexsort(keys[::-1])
    return np.argsort(np.ravel_multi_index(keys, sizes), kind="stable")


def _names(table: InputTable, heading: str) -> Column:
    if heading in _UNNAMED and not _is_filled(table, heading):
        return Column((_UNNAMED[heading],), np.zeros(len(table.lines), np.int32))
    column = table.names(heading)
    known: dict[str, str] = {}
    first_rows = column.first_rows()
    for code in np.argsort(first_rows) if heading != "draft" else ():
        check_spelling(column.values[code], known, table.place(first_rows[code]), heading)
    return column


def _is_filled(table: InputTable, heading: str) -> bool:
    return heading in table.columns and any(map(str.strip, table.columns[heading].values))


def _ratings(table: InputTable, stated: Scale | None, chosen: Collection[str] | None) -> _Ratings:
    scale = stated or (0.0, 100.0)
    others = [heading for heading in table.columns if heading not in ("task", "writer", "weight", *_UNNAMED)]
    if chosen:
        scored = list(dict.fromkeys(map(field_name, chosen)))
        if unknown := [name for name in scored if name not in others]:
            raise unknown_name("column of ratings", unknown[0], f"in {table.source}", others)
    else:
        scored = ["score"] if "score" in others else [n for n in others if _holds_ratings(table, n, scale)]
    if not scored or (len(scored) > 1 and "metric" in table.columns):
        raise InputError(
            f'{table.source}: there is no "score" column. Add one, or give each metric a column of numbers.'
        )
    if scored == ["score"] or "metric" in table.columns:
        scores = read_numbers(table, scored[0], scale, blanks=False)
        return _Ratings(np.arange(len(scores)), _names(table, "metric"), scores)
    metrics = sorted(scored, key=natural_order)
    grid = np.column_stack([read_numbers(table, name, scale, blanks=True) for name in metrics])
    if (unrated := np.isnan(grid).all(axis=1)).any():
        raise InputError(
            f"{table.place(unrated.argmax())}: this row has no scores. Fill them in, or remove the row."
        )
    if not chosen and not stated:
        _check_alike(table, metrics, grid)
    rows, codes = np.nonzero(~np.isnan(grid))
    unread = ", ".join(sorted(set(others) - set(metrics)))
    note = f"Columns read as metrics: {', '.join(metrics)}." + (f" Not read: {unread}." if unread else "")
    return _Ratings(rows, Column(tuple(metrics), codes.astype(np.int32)), grid[rows, codes], (note,))


def _check_alike(table: InputTable, metrics: list[str], grid: Marked) -> None:
    """A column that swings far more than the rest, and not with them, would decide the board by itself."""
    whole = grid[~np.isnan(grid).any(axis=1)]
    if len(metrics) < 3 or len(whole) < 4:
        return
    spreads = whole.std(axis=0)
    widest, rest = spreads.argmax(), np.delete(whole, spreads.argmax(), axis=1).mean(axis=1)
    is_wide = spreads[widest] > 2 * np.sort(spreads)[-2]
    if is_wide and rest.std() > _ROUNDED and np.corrcoef(whole[:, widest], rest)[0, 1] < 0.1:
        raise InputError(
            f'{table.source}: is "{metrics[widest]}" a rating? It varies far more than the other columns, '
            "and does not rise with them. Name the columns that are ratings, with it or without, as in "
            f"--metrics {','.join(name for name in metrics if name != metrics[widest])}"
        )


def _holds_ratings(table: InputTable, heading: str, scale: Scale) -> bool:
    if _NOT_A_METRIC.fullmatch(heading):
        return False
    return any(not math.isnan(_number(cell, scale)) for cell in table.columns[heading].values)


def _number(cell: str, scale: Scale) -> float:
    """The cell's value, or NaN if it has none or could be read in two ways."""
    if _NUMBER.fullmatch(cell):
        return float(cell)
    text = cell.strip().lstrip("'").translate(_PLAIN_DIGITS)
    if scale == (0, 100):
        text = text.removesuffix("%")
    text = text.removesuffix(f"/{scale[1]:g}").strip()
    if max(map(abs, scale)) < 1000 or not _THOUSANDS.fullmatch(text):
        text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else math.nan


def _values(column: Column, scale: Scale) -> Marked:
    if isinstance(column.values, Numbers):
        return column.values.array
    if not "".join(column.values).encode(errors="replace").translate(None, b"0123456789.eE+-"):
        with suppress(ValueError):
            return np.fromiter(map(float, column.values), np.float64, len(column.values))
    return np.array([_number(cell, scale) for cell in column.values])


def read_numbers(table: InputTable, heading: str, scale: Scale, *, blanks: bool) -> Marked:
    """A column's number in each row. Where `blanks` are allowed, they are NaN."""
    column = table.columns[heading]
    values = _values(column, scale)
    for code in np.flatnonzero(~np.isfinite(values)):
        cell = column.values[code].strip()
        if cell or not blanks:
            found = f"{cell[:40]!r}, which is not a plain number" if cell else "blank"
            raise InputError(
                f'{table.place((column.codes == code).argmax())}: "{heading}" is {found}. '
                "Write a number such as 7.5, or remove the rating."
            )
    return values[column.codes]


def _check_scale(table: InputTable, ratings: _Ratings, scale: Scale | None) -> None:
    low, high = scale or (0, 100)
    scores = given = ratings.scores
    if "raw" in table.columns and "score" in table.columns:
        # Calibration may carry a score off the scale, so it is the judge's own answer that must lie on it.
        raw = _values(table.columns["raw"], (low, high))[table.columns["raw"].codes]
        given = np.where(np.isnan(raw), scores, raw)
    if (outside := (given < low) | (given > high)).any():
        first = outside.argmax()
        metric = ratings.metric.values[ratings.metric.codes[first]]
        which = "" if given[first] == scores[first] else "the raw score "
        raise InputError(
            f'{table.place(ratings.rows[first])}: {which}{given[first]:.10g} for "{metric}" is outside the '
            f"scale of {low:g} to {high:g}. Correct it, or give the table's scale with --scale LO HI."
        )
    if scale is None and scores.max() <= 10:
        raise InputError(
            f"{table.source}: every score lies between {scores.min():g} "
            f"and {scores.max():g}, so the scale is "
            "unlikely to be 0 to 100. Give it with --scale LO HI, such as --scale 0 10 or --scale 1 5."
        )


def _other_scales(
    table: InputTable, ratings: _Ratings, groups: dict[str, Column], scale: Scale | None
) -> Iterator[str]:
    """Metrics, judges or tasks that seem marked out of less. They are refused unless the scale was stated."""
    high = scale[1] if scale else 100
    for kind, group in groups.items():
        if not (found := _marked_out_of_less(ratings.scores, group, kind, high)):
            continue
        if scale is None:
            raise InputError(
                f"{table.source}: {found}. Put them all on one scale, or remove what is not a rating. "
                "If it really is out of 100, say so with --scale 0 100."
            )
        if kind != "task":  # Some tasks are simply hard.
            yield f"Check the scale: {found}. All were read as out of {high:g}."


def _marked_out_of_less(scores: Marked, group: Column, kind: str, high: float) -> str | None:
    highest, counts = np.zeros(len(group.values)), np.bincount(group.codes, minlength=len(group.values))
    np.maximum.at(highest, group.codes, scores)
    for top in (top for top in _SMALLER_SCALES if 2 * top <= high):
        low = highest <= top
        if low.all() or not (doubted := low & (highest > 0)).any():
            continue
        if (kind, top, high) != ("metric", 10, 100):
            # Anyone may see a few bad drafts, so it takes several ratings, and others that are far higher.
            doubted &= counts >= np.clip(np.median(counts[~low]), 2, _ENOUGH_FOR_A_SCALE)
            doubted &= np.median(scores[~low[group.codes]]) > min(2 * top, 0.7 * high)
        if doubted.any():
            return f'the {kind} "{group.values[doubted.argmax()]}" never passes {top}, and others do'
    return None


def _check_totals(table: InputTable, ratings: _Ratings, heading: str, names: Column) -> None:
    for code, name in enumerate(names.values if len(names.values) > 1 else ()):
        if not (found := _TOTAL.fullmatch(name)):
            continue
        own = names.codes == code
        # A writer may really be called "average", and then is unlikely to be exactly that.
        is_apart = abs(ratings.scores[own].mean() - ratings.scores[~own].mean()) > _ROUNDED
        if heading == "writer" and found["mean"] and is_apart:
            continue
        raise InputError(
            f'{table.place(ratings.rows[own.argmax()])}: the {heading} "{name}" looks like a row of totals, '
            "which would count the others twice. Remove those rows, or rename it."
        )


def _check_duplicates(table: InputTable, keys: list[Codes], rows: NDArray[np.intp]) -> None:
    repeats = np.logical_and.reduce([key[1:] == key[:-1] for key in keys])
    if repeats.any():
        first, second = rows[repeats.argmax() :][:2]
        named = [heading for heading in ("task", "writer", *_UNNAMED) if _is_filled(table, heading)]
        cells = ", ".join(
            f"{name} {table.columns[name].values[table.columns[name].codes[second]]!r}" for name in named
        )
        raise InputError(
            f"{table.place(second)}: this is a duplicate of {table.unit} {table.lines[first]} ({cells}). "
            "Remove one, or tell them apart in a draft, judge or metric column."
        )


def _weights(table: InputTable, rows: NDArray[np.intp], task_metric: NDArray[np.int64]) -> Marked | None:
    if not _is_filled(table, "weight"):
        return None
    if not _is_filled(table, "metric"):
        raise InputError(
            f'{table.source}: "weight" weighs metrics, and needs a "metric" column. Add one, or remove it.'
        )
    weights = read_numbers(table, "weight", (0, 100), blanks=False)[rows]
    _, first, group = np.unique(task_metric, return_index=True, return_inverse=True)
    if (wrong := (weights < 0) | (weights != weights[first][group])).any():
        raise InputError(
            f"{table.place(rows[wrong.argmax()])}: this weight is negative, "
            f"or differs from the metric's weight "
            "elsewhere in the task. Give each metric one weight of 0 or more."
        )
    return weights
