"""From resampled drafts or tasks to intervals, rank ranges and the gaps between neighbours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from draftjury.elo.arrays import Floats, Grid, Integers, Purpose, below, places, stream
from draftjury.elo.engine import POINTS_PER_LOG_ODDS
from draftjury.elo.standings import RatingSettings, Resampled
from draftjury.elo.welch import Outcomes, play, t_quantile

# The field counts for as much as five more drafts: it steadies a small sample and leaves a large one alone.
_FIELD_FREEDOM = 4

_ITEMS_AT_ONCE = 2**18


_Resampler = Callable[[np.random.PCG64, tuple[int, int]], Floats]


@dataclass(frozen=True)
class Noise:
    shape: Floats
    """The residuals of the whole field, each in units of its own writer's standard deviation."""
    scale: Floats
    """Each writer's standard deviation."""
    freedom: Floats
    """The degrees of freedom behind each scale."""

    @classmethod
    def of(cls, grid: Grid) -> "Noise":
        """Every writer needs a cell of several drafts, and one cell's drafts must vary."""
        means, variances = grid.moments(grid.scores)
        freedom = (grid.sizes - 1.0).sum(axis=1)
        own = (variances * (grid.sizes - 1)).sum(axis=1) / freedom
        borrowed = np.minimum(_FIELD_FREEDOM, freedom.sum() - freedom)
        # A few drafts often agree by luck. An erratic writer's spread is never talked down.
        steadied = np.maximum(own, (freedom * own + borrowed * np.median(own)) / (freedom + borrowed))
        sizes, unit = grid.per_draft(grid.sizes), grid.per_draft(own[:, np.newaxis])
        usable = (sizes > 1) & (unit > 0)
        residuals, sizes, unit = (grid.scores - grid.per_draft(means))[usable], sizes[usable], unit[usable]
        # Residuals are smaller than the noise behind them, because the cell mean follows its own drafts.
        return cls(residuals * np.sqrt(sizes / (sizes - 1) / unit), np.sqrt(steadied), freedom + borrowed)

    @property
    def skewness(self) -> float:
        return float(np.mean(self.shape**3))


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


def _from_own_cell(grid: Grid) -> _Resampler:
    starts, sizes = grid.per_draft(grid.starts.reshape(grid.sizes.shape)), grid.per_draft(grid.sizes)
    return lambda bits, shape: grid.scores[starts + below(bits, sizes, shape)]


def _from_the_field(grid: Grid) -> _Resampler:
    """A new draft is its cell's mean, plus one of the field's residuals at the size of its writer's own."""
    noise = Noise.of(grid)
    centres, scales = grid.per_draft(grid.moments(grid.scores)[0]), grid.per_draft(noise.scale[:, np.newaxis])
    return lambda bits, shape: centres + scales * noise.shape[below(bits, len(noise.shape), shape)]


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


Deviation = Percentiles | Corrected


def spread(
    grid: Grid,
    elo: Floats,
    seed_errors: Floats,
    replicates: Floats,
    over: Resampled,
    settings: RatingSettings,
) -> Deviation:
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
