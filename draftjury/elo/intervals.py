"""From a bootstrap's ratings to intervals, rank ranges and the gaps between neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from draftjury.elo.cells import Floats, Grid, Integers
from draftjury.elo.engine import POINTS_PER_LOG_ODDS
from draftjury.elo.noise import Noise
from draftjury.elo.places import places
from draftjury.elo.settings import RatingSettings
from draftjury.elo.standings import Resampled
from draftjury.elo.streams import Purpose, below, stream
from draftjury.elo.welch import t_quantile


@dataclass(frozen=True)
class Percentiles:
    """The resampled ratings, [replicate, writer], taken as they are."""

    samples: Floats
    settings: RatingSettings

    def bounds(self) -> tuple[Floats, Floats]:
        return self._middle(self.samples)

    def gap_bounds(self, behind: Integers) -> tuple[Floats, Floats]:
        """Of each writer's lead over the one that `behind` gives for it."""
        return self._middle(self.samples - self.samples[:, behind])

    def plausible(self) -> Floats:
        return self.samples

    def _middle(self, samples: Floats) -> tuple[Floats, Floats]:
        tail = (1 - self.settings.confidence) / 2
        low, high = np.quantile(samples, [tail, 1 - tail], axis=0)
        return low, high


@dataclass(frozen=True)
class Corrected:
    """Student's t on the spread of the resampled ratings."""

    elo: Floats
    deviations: Floats
    """[replicate, writer]"""
    seed_errors: Floats
    """The resamples share their game orders, so they cannot show these."""
    least_errors: Floats
    """Results move in whole steps, so resamples that all agree do not make a rating certain."""
    freedom: Floats
    lean: Floats
    """How many standard errors further the interval reaches: down if negative, up if positive."""
    pull: Floats
    """How many points further it reaches, in the same way."""
    settings: RatingSettings

    def bounds(self) -> tuple[Floats, Floats]:
        errors = self._errors(self.deviations, self.seed_errors, self.least_errors)
        reach = t_quantile(self.freedom, self.settings.confidence)
        down, up = reach - np.minimum(self.lean, 0), reach + np.maximum(self.lean, 0)
        low, high = self.elo + np.minimum(self.pull, 0), self.elo + np.maximum(self.pull, 0)
        return low - down * errors, high + up * errors

    def gap_bounds(self, behind: Integers) -> tuple[Floats, Floats]:
        """Of each writer's lead over the one that `behind` gives for it."""
        errors = self._errors(
            self.deviations - self.deviations[:, behind],
            np.hypot(self.seed_errors, self.seed_errors[behind]),
            self.least_errors + self.least_errors[behind],  # A game between the two moves both.
        )
        reach = errors * t_quantile(np.minimum(self.freedom, self.freedom[behind]), self.settings.confidence)
        gaps = self.elo - self.elo[behind]
        return gaps - reach, gaps + reach

    def plausible(self) -> Floats:
        """Ratings, [replicate, writer], scattered as widely as the intervals."""
        low, high = self.bounds()
        errors = self._errors(self.deviations, self.seed_errors, self.least_errors)
        unseen = np.sqrt(np.maximum(self.least_errors**2 - self.deviations.var(axis=0), self.seed_errors**2))
        uniform = (
            below(stream(self.settings.seed, Purpose.JITTER), 2**32, self.deviations.shape) + 0.5
        ) / 2**32
        scatter = (self.deviations + unseen * ndtri(uniform)) / errors
        scatter /= t_quantile(np.inf, self.settings.confidence)
        return np.asarray(self.elo + scatter * np.where(scatter < 0, self.elo - low, high - self.elo))

    @staticmethod
    def _errors(deviations: Floats, seed_errors: Floats, least: Floats) -> Floats:
        errors: Floats = np.maximum(np.hypot(deviations.std(axis=0, ddof=1), seed_errors), least)
        return errors


Spread = Percentiles | Corrected


def spread(
    grid: Grid,
    elo: Floats,
    seed_errors: Floats,
    replicates: Floats,
    over: Resampled,
    settings: RatingSettings,
) -> Spread:
    if settings.interval == "percentile":
        return Percentiles(replicates, settings)
    tasks = len(grid.tasks)
    deviations = replicates - replicates.mean(axis=0)
    step = _half_point(elo, tasks, settings)
    if over == "tasks":
        deviations *= np.sqrt(tasks / (tasks - 1))
        step *= 2  # Other drafts turn a win into a draw, but another task can turn it into a loss.
        freedom, lean, pull = np.full(len(elo), tasks - 1.0), np.zeros(len(elo)), np.zeros(len(elo))
    else:
        noise, normal = Noise.of(grid), t_quantile(np.inf, settings.confidence)
        # The first Cornish-Fisher term of a t statistic: a sample that misses a long tail is off, and tight.
        freedom, lean = (
            noise.freedom,
            noise.skewness * (2 * normal**2 + 1) / 6 / np.sqrt(grid.sizes.sum(axis=1)),
        )
        # A writer who won nearly every game has nowhere to go but down, which the resamples' mean shows.
        pull = (replicates.mean(axis=0) - elo) * _saturation(elo)
    return Corrected(elo, deviations, seed_errors, step / 2, freedom, lean, pull, settings)


def rank_odds(samples: Floats, settings: RatingSettings) -> tuple[Integers, Integers, Floats]:
    """Each writer's best and worst plausible rank, and its chance of a top place, which ties divide."""
    best, worst = np.array([places(sample) for sample in samples]).swapaxes(0, 1)
    chance = np.clip((settings.top_k + 1 - best) / (worst + 1 - best), 0, 1).mean(axis=0)
    dropped = int(len(samples) * (1 - settings.confidence) / 2 + 1e-9)
    return np.sort(best, axis=0)[dropped], np.sort(worst, axis=0)[-1 - dropped], chance


def _saturation(elo: Floats) -> Floats:
    """1 - 4p(1 - p), for a writer who is expected to take the share p of games against the whole field."""
    lead = np.array([np.tanh((own - elo) / POINTS_PER_LOG_ODDS / 2).sum() for own in elo])
    return np.asarray((lead / len(elo)) ** 2)


def _half_point(elo: Floats, tasks: int, settings: RatingSettings) -> Floats:
    """How far each rating moves when one of the writer's draws becomes a win."""
    slope = np.array(
        [(0.25 / np.cosh((own - elo) / POINTS_PER_LOG_ODDS / 2) ** 2).sum() - 0.25 for own in elo]
    )
    slope *= tasks / POINTS_PER_LOG_ODDS
    half_point: Floats = -0.5 * np.expm1(-settings.passes * settings.k * slope) / slope
    return half_point
