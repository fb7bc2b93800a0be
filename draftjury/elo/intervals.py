"""From a bootstrap's ratings to intervals, rank ranges and the gaps between neighbours."""

from dataclasses import dataclass

import numpy as np

from draftjury.elo.cells import Floats, Grid, Integers
from draftjury.elo.engine import POINTS_PER_LOG_ODDS
from draftjury.elo.places import places
from draftjury.elo.settings import RatingSettings
from draftjury.elo.standings import Resampled
from draftjury.elo.streams import Purpose, below, stream
from draftjury.elo.welch import t_quantile


@dataclass(frozen=True)
class Spread:
    """How the ratings might have come out."""

    elo: Floats
    samples: Floats
    """[replicate, writer]"""
    freedom: Floats | None
    """Degrees of freedom of each writer's spread. None asks for plain percentiles."""
    confidence: float

    def bounds(self) -> tuple[Floats, Floats]:
        return self._interval(self.elo, self.samples, self.freedom)

    def gap_bounds(self, ahead: Integers, behind: Integers) -> tuple[Floats, Floats]:
        freedom = None if self.freedom is None else np.minimum(self.freedom[ahead], self.freedom[behind])
        gaps = self.samples[:, ahead] - self.samples[:, behind]
        return self._interval(self.elo[ahead] - self.elo[behind], gaps, freedom)

    def rank_odds(self, top_k: int) -> tuple[Integers, Integers, Floats]:
        """Each writer's best and worst plausible rank, and its chance of a top place, which ties divide."""
        samples = self.samples
        if self.freedom is not None:
            widen = t_quantile(self.freedom, self.confidence) / t_quantile(np.inf, self.confidence)
            samples = self.elo + (samples - self.elo) * widen
        best, worst = np.array([places(sample) for sample in samples]).swapaxes(0, 1)
        chance = np.clip((top_k + 1 - best) / (worst + 1 - best), 0, 1).mean(axis=0)
        dropped = int(len(samples) * (1 - self.confidence) / 2 + 1e-9)
        return np.sort(best, axis=0)[dropped], np.sort(worst, axis=0)[-1 - dropped], chance

    def _interval(self, centre: Floats, samples: Floats, freedom: Floats | None) -> tuple[Floats, Floats]:
        if freedom is None:
            low, high = np.quantile(samples, [(1 - self.confidence) / 2, (1 + self.confidence) / 2], axis=0)
            return low, high
        reach = t_quantile(freedom, self.confidence) * samples.std(axis=0, ddof=1)
        return centre - reach, centre + reach


def spread(
    grid: Grid,
    elo: Floats,
    seed_errors: Floats,
    replicates: Floats,
    over: Resampled,
    settings: RatingSettings,
) -> Spread:
    if settings.interval == "percentile":
        return Spread(elo, replicates, None, settings.confidence)
    tasks = len(grid.tasks)
    deviations = replicates - replicates.mean(axis=0)
    if over == "tasks":
        deviations *= np.sqrt(tasks / (tasks - 1))
        freedom = np.full(len(elo), tasks - 1.0)
    else:
        freedom = (grid.sizes - 1.0).sum(axis=1)
    unseen = np.hypot(seed_errors, _half_point(elo, tasks, settings) / 2)
    signs = 2 * below(stream(settings.seed, Purpose.JITTER), 2, replicates.shape) - 1
    return Spread(elo, elo + deviations + signs * unseen, freedom, settings.confidence)


def _half_point(elo: Floats, tasks: int, settings: RatingSettings) -> Floats:
    """How far each rating moves when one of the writer's draws becomes a win."""
    slope = np.array(
        [(0.25 / np.cosh((own - elo) / POINTS_PER_LOG_ODDS / 2) ** 2).sum() - 0.25 for own in elo]
    )
    slope *= tasks / POINTS_PER_LOG_ODDS
    half_point: Floats = -0.5 * np.expm1(-settings.passes * settings.k * slope) / slope
    return half_point
