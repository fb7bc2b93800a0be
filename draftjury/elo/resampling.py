"""The boards that might have been: outcomes after resampling the drafts, or the tasks."""

from collections.abc import Iterator

import numpy as np

from draftjury.elo.cells import Floats, Grid, Integers
from draftjury.elo.settings import RatingSettings
from draftjury.elo.streams import Purpose, below, stream
from draftjury.elo.welch import Outcomes, play

_ITEMS_AT_ONCE = 2**18


def with_other_tasks(outcomes: Outcomes, settings: RatingSettings) -> Iterator[Outcomes]:
    bits, tasks = stream(settings.seed, Purpose.TASKS), len(outcomes)
    for _ in range(settings.replicates):
        yield outcomes[below(bits, tasks, (tasks,))]


def with_other_drafts(grid: Grid, settings: RatingSettings) -> Iterator[Outcomes]:
    bits = stream(settings.seed, Purpose.DRAFTS)
    source = _writer_residuals if settings.interval == "corrected" else _own_cell
    centres, pool, starts, sizes = source(grid)
    at_once = max(1, _ITEMS_AT_ONCE // max(len(grid.scores), grid.sizes.size * len(grid.writers) // 2))
    for done in range(0, settings.replicates, at_once):
        shape = (min(at_once, settings.replicates - done), len(grid.scores))
        yield from play(grid, centres + pool[starts + below(bits, sizes, shape)], settings)


# A resampled draft is its centre plus a random entry of its own stretch (start, size) of the pool.
_Source = tuple[Floats, Floats, Integers, Integers]


def _own_cell(grid: Grid) -> _Source:
    starts = grid.starts.reshape(grid.sizes.shape)
    return np.zeros_like(grid.scores), grid.scores, grid.per_draft(starts), grid.per_draft(grid.sizes)


def _writer_residuals(grid: Grid) -> _Source:
    """Draw on the writer's residuals from every task, stretched to undo their shrinkage toward the cell mean."""
    centres = grid.per_draft(grid.moments(grid.scores)[0])
    sizes = grid.per_draft(grid.sizes)
    repeated = sizes > 1
    pool = (grid.scores - centres)[repeated] * np.sqrt(sizes[repeated] / (sizes[repeated] - 1))
    counts = np.where(grid.sizes > 1, grid.sizes, 0).sum(axis=1, keepdims=True)
    return centres, pool, grid.per_draft(np.cumsum(counts, axis=0) - counts), grid.per_draft(counts)
