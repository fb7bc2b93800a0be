"""The boards that might have been: outcomes after resampling the drafts, or the tasks."""

from collections.abc import Callable, Iterator

import numpy as np

from draftjury.elo.cells import Floats, Grid
from draftjury.elo.noise import Noise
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
    resample = _from_the_field(grid) if settings.interval == "corrected" else _from_own_cell(grid)
    at_once = max(1, _ITEMS_AT_ONCE // max(len(grid.scores), grid.sizes.size * len(grid.writers) // 2))
    for done in range(0, settings.replicates, at_once):
        shape = (min(at_once, settings.replicates - done), len(grid.scores))
        yield from play(grid, resample(bits, shape), settings)


_Resampler = Callable[[np.random.PCG64, tuple[int, int]], Floats]


def _from_own_cell(grid: Grid) -> _Resampler:
    starts, sizes = grid.per_draft(grid.starts.reshape(grid.sizes.shape)), grid.per_draft(grid.sizes)
    return lambda bits, shape: grid.scores[starts + below(bits, sizes, shape)]


def _from_the_field(grid: Grid) -> _Resampler:
    """A new draft is its cell's mean, plus one of the field's residuals at the size of its writer's own."""
    noise = Noise.of(grid)
    centres, scales = grid.per_draft(grid.moments(grid.scores)[0]), grid.per_draft(noise.scale[:, np.newaxis])
    return lambda bits, shape: centres + scales * noise.shape[below(bits, len(noise.shape), shape)]
