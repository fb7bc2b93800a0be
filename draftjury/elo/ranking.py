"""Rank writers from their drafts' scores. docs/ratings.md explains the method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.cells import ROUNDING, Cells, Floats, Grid, Integers
from draftjury.elo.engine import rate
from draftjury.elo.intervals import Spread, rank_odds, spread
from draftjury.elo.notes import board_notes, resamplable
from draftjury.elo.places import places
from draftjury.elo.points import PointRatings
from draftjury.elo.resampling import with_other_drafts, with_other_tasks
from draftjury.elo.settings import RatingSettings
from draftjury.elo.standings import Resampled, Standing, Standings
from draftjury.elo.welch import Outcomes, play

# Fields of `Standing`, each with a value for every writer in the grid's order.
_Columns = dict[str, list[Any]]

_NO_WIDTH = (
    "Where the resamples all gave the same rating, a percentile interval has no width and is left out."
)


def point_ratings(variants: Sequence[Cells], settings: RatingSettings) -> list[PointRatings]:
    """The Elo that `rank_writers` would give each variant. Those of one shape cost little more than one."""
    grids = [Grid.of(cells) for cells in variants]
    by_shape = defaultdict(list)
    for index, grid in enumerate(grids):
        by_shape[grid.sizes.shape].append(index)
    results = {}
    for shape, indices in by_shape.items():
        boards = [_observed(grids[index], settings) for index in indices]
        rated = rate(boards, len(boards), shape, settings)
        for index, elo, outcomes in zip(indices, rated.elo, boards, strict=True):
            results[index] = PointRatings.of(grids[index], elo, outcomes)
    return [results[index] for index in range(len(grids))]


def rank_writers(cells: Cells, settings: RatingSettings) -> Standings:
    """Rank from each (writer, task) cell's draft scores, on the 0-100 scale. Every cell needs a score."""
    grid = Grid.of(cells)
    point, seed_errors = _point_with_seed_errors(grid, settings)
    spreads = _spreads(grid, point, seed_errors, settings)
    order = np.lexsort((places(point.scores)[0], point.ranks))
    primary = next(iter(spreads), None)
    columns = _result_columns(point) | _interval_columns(spreads, settings)
    if primary:
        columns |= _rank_columns(spreads[primary], point.elo, order, settings)
    blank = dict.fromkeys(Standing.model_fields)
    rows = [
        Standing.model_validate(blank | {key: column[i] for key, column in columns.items()}) for i in order
    ]
    notes = board_notes(grid, settings)
    if any(
        (primary and row.elo_low is None) or ("tasks" in spreads and row.task_low is None) for row in rows
    ):
        notes.append(_NO_WIDTH)
    return Standings(
        rows=tuple(rows),
        draw_rate=float(np.mean(columns["draw_rate"])) if point.outcomes.size else None,
        seed_error=float(np.sqrt(np.mean(seed_errors**2))),
        primary_interval=primary,
        top_k=settings.top_k,
        notes=tuple(notes),
    )


def _observed(grid: Grid, settings: RatingSettings) -> Outcomes:
    outcomes: Outcomes = play(grid, grid.scores[np.newaxis], settings)[0]
    return outcomes


def _point_with_seed_errors(grid: Grid, settings: RatingSettings) -> tuple[PointRatings, Floats]:
    outcomes = _observed(grid, settings)
    rated = rate([outcomes], 1, grid.sizes.shape, settings)
    seed_errors = rated.first_by_order.std(axis=0, ddof=1) / np.sqrt(settings.orders)
    return PointRatings.of(grid, rated.elo[0], outcomes), seed_errors


def _spreads(
    grid: Grid, point: PointRatings, seed_errors: Floats, settings: RatingSettings
) -> dict[Resampled, Spread]:
    """Rate all the resamples in one go. The primary kind comes first."""
    kinds = resamplable(grid)
    if not kinds:
        return {}
    resamples: dict[Resampled, Iterator[Outcomes]] = {
        "drafts": with_other_drafts(grid, settings),
        "tasks": with_other_tasks(point.outcomes, settings),
    }
    # Other tasks are the quicker to make, so the threads start on them.
    boards = chain.from_iterable(resamples[kind] for kind in reversed(kinds))
    rated = rate(boards, len(kinds) * settings.replicates, grid.sizes.shape, settings, resampled=True)
    return {
        kind: spread(grid, point.elo, seed_errors, replicates, kind, settings)
        for kind, replicates in zip(kinds, np.split(rated.elo, len(kinds))[::-1], strict=True)
    }


def _result_columns(point: PointRatings) -> _Columns:
    beat, draws = point.wins, point.draws.sum(axis=1)
    (best, worst), (score_best, score_worst) = places(point.elo), places(point.scores)
    games = len(point.tasks) * (len(point.writers) - 1)
    return {
        "writer": list(point.writers),
        "rank": best.tolist(),
        "score": point.scores.tolist(),
        "elo": point.elo.tolist(),
        "wins": beat.sum(axis=1).tolist(),
        "draws": draws.tolist(),
        "losses": beat.sum(axis=0).tolist(),
        "draw_rate": (draws / games).tolist() if games else [None],
        "score_rank": score_best.tolist(),
        "ranks_disagree": ((worst < score_best) | (score_worst < best)).tolist(),
    }


def _interval_columns(spreads: Mapping[Resampled, Spread], settings: RatingSettings) -> _Columns:
    bounds = {kind: each.bounds() for kind, each in spreads.items()}
    if not bounds:
        return {}
    low, high = next(iter(bounds.values()))
    columns = _bound_columns("elo", low, high)
    if "tasks" in bounds:
        task_low, task_high = bounds["tasks"]
        if settings.interval == "corrected":
            # Other tasks would bring other drafts too, so they cannot leave less doubt than drafts alone.
            task_low, task_high = np.minimum(task_low, low), np.maximum(task_high, high)
        columns |= _bound_columns("task", task_low, task_high)
    return columns


def _bound_columns(name: str, low: Floats, high: Floats) -> _Columns:
    has_width = _has_width(low, high)
    return {f"{name}_low": _only_where(has_width, low), f"{name}_high": _only_where(has_width, high)}


def _has_width(low: Floats, high: Floats) -> NDArray[np.bool_]:
    """An interval without width shows too little data, not certainty."""
    return high - low > ROUNDING


def _only_where(known: NDArray[np.bool_], values: NDArray[Any]) -> list[Any]:
    return [value if keep else None for value, keep in zip(values.tolist(), known, strict=True)]


def _rank_columns(primary: Spread, elo: Floats, order: Integers, settings: RatingSettings) -> _Columns:
    best, worst, chance = rank_odds(primary.plausible(), settings)
    tied_best, tied_worst = places(elo)
    next_row = np.arange(len(order))
    next_row[order[:-1]] = order[1:]
    low, high = primary.gap_bounds(next_row)
    high[order[-1]] = low[order[-1]]  # The last row leads no one.
    gaps = _bound_columns("gap", low, high)
    odds = {
        "rank_low": np.minimum(best, tied_best),
        "rank_high": np.maximum(worst, tied_worst),
        "top_k_chance": chance,
    }
    has_width = _has_width(*primary.bounds())
    return (
        gaps
        | {name: _only_where(has_width, values) for name, values in odds.items()}
        | {"separated": [None if low is None else low > ROUNDING for low in gaps["gap_low"]]}
    )
