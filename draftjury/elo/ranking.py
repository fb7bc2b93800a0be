"""Rank writers from their drafts' scores. docs/ratings.md explains the method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.arrays import ROUNDING, Cells, Floats, Grid, Integers, places
from draftjury.elo.engine import rate, rate_board
from draftjury.elo.intervals import Deviation, rank_odds, spread, with_other_drafts, with_other_tasks
from draftjury.elo.standings import RatingSettings, Resampled, Standing, Standings
from draftjury.elo.welch import DRAW, LOSS, WIN, Outcomes, pairs, play

# Fields of `Standing`, each with a value for every writer in the grid's order.
_Columns = dict[str, list[Any]]

_NO_WIDTH = (
    "Where the resamples all gave the same rating, a percentile interval has no width and is left out."
)


@dataclass(frozen=True)
class PointRatings:
    """Arrays follow `writers` and `tasks`, which are sorted by name."""

    writers: tuple[str, ...]
    tasks: tuple[str, ...]
    elo: Floats
    scores: Floats
    outcomes: Outcomes
    """The first writer's half points, [task, pair], with pairs as in `welch.pairs`."""

    @classmethod
    def of(cls, grid: Grid, elo: Floats, outcomes: Outcomes) -> "PointRatings":
        return cls(grid.writers, grid.tasks, elo, grid.moments(grid.scores)[0].mean(axis=1), outcomes)

    @property
    def ranks(self) -> Integers:
        return places(self.elo)[0]

    @property
    def wins(self) -> Integers:
        """The tasks on which the row's writer beat the column's."""
        return self._count(WIN, LOSS)

    @property
    def draws(self) -> Integers:
        return self._count(DRAW, DRAW)

    def _count(self, as_first: int, as_second: int) -> Integers:
        first, second = pairs(len(self.writers))
        counts = np.zeros((len(self.writers),) * 2, dtype=np.int64)
        counts[first, second] = (self.outcomes == as_first).sum(axis=0)
        counts[second, first] = (self.outcomes == as_second).sum(axis=0)
        return counts


def resamplable(grid: Grid) -> tuple[Resampled, ...]:
    """What there is enough of to resample. The first gives the primary interval."""
    if len(grid.writers) == 1:
        return ()
    drafts: tuple[Resampled, ...] = () if _why_not_drafts(grid) else ("drafts",)
    return (*drafts, "tasks") if len(grid.tasks) > 1 else drafts


def board_notes(grid: Grid, settings: RatingSettings) -> list[str]:
    if len(grid.writers) == 1:
        return [
            "There is one writer, so no game was played: the Elo is the starting value, with no interval."
        ]
    notes = [*_floor_notes(grid, settings.floor), *_interval_notes(grid)]
    if settings.interval == "percentile" and resamplable(grid):
        notes.append("The intervals are plain percentiles, which are too narrow with few drafts or tasks.")
    return notes


def _why_not_drafts(grid: Grid) -> str | None:
    if (grid.sizes == 1).all():
        return "Each writer has a single draft for each task"
    if count := int(((grid.sizes == 1).mean(axis=1) > 0.5).sum()):
        verb = "has" if count == 1 else "have"
        return f"{count:,} of {len(grid.writers):,} writers {verb} mostly single drafts"
    if not grid.moments(grid.scores)[1].any():
        return "Each writer's drafts for a task all have the same score"
    return None


def _interval_notes(grid: Grid) -> list[str]:
    reason, one_task = _why_not_drafts(grid), len(grid.tasks) == 1
    if reason and one_task:
        return [f"{reason} and there is one task, so there is no interval. Add drafts or tasks to get one."]
    if reason:
        return [f"{reason}, so the Elo interval covers other tasks like these, not other drafts."]
    if one_task:
        return ["There is one task, so there is no task interval: the ranking may not hold on another task."]
    return []


def _floor_notes(grid: Grid, floor: float) -> list[str]:
    repeated = grid.sizes > 1
    flat = (repeated & (grid.moments(grid.scores)[1] == 0)).sum(axis=0)
    writers, tasks = grid.sizes.shape
    games = tasks * writers * (writers - 1) // 2
    testable = repeated.sum(axis=0)
    causes = {
        "a writer had a single draft": games - int((testable * (testable - 1) // 2).sum()),
        "neither writer's drafts varied in score": int((flat * (flat - 1) // 2).sum()),
    }
    return [
        f"In {count:,} of {games:,} games {cause}, so luck could not be ruled out: "
        f"any lead of over {floor:g} point{'s' * (floor != 1)} won."
        for cause, count in causes.items()
        if count
    ]


def point_ratings(variants: Sequence[Cells], settings: RatingSettings) -> list[PointRatings]:
    """The ranks that `rank_writers` would give each variant. Those of one shape cost little more than one."""
    grids = [Grid.of(cells) for cells in variants]
    by_shape = defaultdict(list)
    for index, grid in enumerate(grids):
        by_shape[grid.sizes.shape].append(index)
    results = {}
    for shape, indices in by_shape.items():
        boards = [_observed(grids[index], settings) for index in indices]
        ratings = rate(boards, len(boards), shape, settings)
        for index, elo, outcomes in zip(indices, ratings, boards, strict=True):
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
    elo, seed_errors = rate_board(outcomes, grid.sizes.shape, settings)
    return PointRatings.of(grid, elo, outcomes), seed_errors


def _spreads(
    grid: Grid, point: PointRatings, seed_errors: Floats, settings: RatingSettings
) -> dict[Resampled, Deviation]:
    """Rate all the resamples in one go. The primary kind comes first."""
    kinds = resamplable(grid)
    if not kinds:
        return {}
    resamples: dict[Resampled, Iterator[Outcomes]] = {
        "drafts": with_other_drafts(grid, settings),
        "tasks": with_other_tasks(point.outcomes, settings),
    }
    # The kinds take turns, so that making the next batch takes about as long as playing this one.
    boards = chain.from_iterable(zip(*(resamples[kind] for kind in kinds), strict=True))
    ratings = rate(boards, len(kinds) * settings.replicates, grid.sizes.shape, settings, resampled=True)
    return {
        kind: spread(grid, point.elo, seed_errors, ratings[turn :: len(kinds)], kind, settings)
        for turn, kind in enumerate(kinds)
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


def _interval_columns(spreads: Mapping[Resampled, Deviation], settings: RatingSettings) -> _Columns:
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


def _rank_columns(primary: Deviation, elo: Floats, order: Integers, settings: RatingSettings) -> _Columns:
    best, worst, chance = rank_odds(primary.plausible(), settings)
    tied_best, tied_worst = places(elo)
    next_row = np.arange(len(order))
    next_row[order[:-1]] = order[1:]
    low, high = primary.gap_bounds(next_row)
    high[order[-1]] = low[order[-1]]  # The last row leads no one.
    gaps = _bound_columns("gap", low, high)
    best, worst = np.minimum(best, tied_best), np.maximum(worst, tied_worst)
    if settings.orders == "auto":  # Boards published with a count of orders keep their ranges.
        # Neighbours who are not separated could change places.
        ahead = np.flatnonzero(low <= ROUNDING)
        behind = next_row[ahead]
        np.maximum.at(worst, ahead, tied_best[behind])
        np.minimum.at(best, behind, tied_best[ahead])
    odds = {"rank_low": best, "rank_high": worst, "top_k_chance": chance}
    has_width = _has_width(*primary.bounds())
    return (
        gaps
        | {name: _only_where(has_width, values) for name, values in odds.items()}
        | {"separated": [None if low is None else low > ROUNDING for low in gaps["gap_low"]]}
    )
