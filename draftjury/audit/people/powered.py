"""Each writer's mean human rating from a random sample, sharpened by the panel's scores of every draft.

This is prediction-powered inference with a fitted weight: the estimate is the ratings' mean, plus the weight
times how much the panel's mean over all the drafts exceeds its mean over the rated ones.
"""

from dataclasses import dataclass

import numpy as np

from draftjury.audit.checks.maths import centred, group_means, known, ratio, varies
from draftjury.elo.cells import ROUNDING, Floats, Integers
from draftjury.elo.welch import t_quantile

# A handful of ratings fixes a writer's spread poorly, so the other writers' counts as this many more.
_BORROWED = 4
_LEAST_FREEDOM = 4
# Standard errors by which the rated drafts' scores may stray from the rest before chance is ruled out.
_NOT_RANDOM = 4


@dataclass(frozen=True, eq=False)
class Drafts:
    """Every draft that the panel scored."""

    writer: Integers
    task: Integers
    panel: Floats
    human: Floats
    """NaN where nobody rated it."""

    @property
    def weight(self) -> Floats:
        """As on the board, each of a writer's tasks counts equally."""
        cell = self.writer * (self.task.max() + 1) + self.task
        return np.asarray(1 / np.bincount(cell)[cell])


@dataclass(frozen=True, eq=False)
class Intervals:
    """By writer. NaN for one with no rated draft."""

    centre: Floats
    reach: Floats


def intervals(drafts: Drafts, confidence: float) -> tuple[Intervals, Intervals] | None:
    """With the panel's help, and from the ratings alone. None if the ratings cannot show their spread."""
    rated = known(drafts.human)
    writer, writers, weight = drafts.writer[rated], drafts.writer.max() + 1, drafts.weight
    counts = np.bincount(writer, minlength=writers)
    freedom = int(len(writer) - np.count_nonzero(counts))
    human, panel = centred(drafts.human[rated], writer), centred(drafts.panel[rated], writer)
    if freedom < _LEAST_FREEDOM or not varies(human):
        return None
    of_rated, of_all = _share(writer, weight[rated], writers), _share(drafts.writer, weight, writers)
    mean = group_means(drafts.human, drafts.writer, writers, weight)
    own = np.maximum(counts - 1, 0)
    variance, trust = _variances(human, writer, own, freedom)
    alone = Intervals(mean, t_quantile(trust, confidence) * np.sqrt(variance * of_rated))
    if not varies(panel) or (slope := panel @ human / (panel @ panel)) <= 0:
        return alone, alone
    unrated_lead = group_means(drafts.panel, drafts.writer, writers, weight) - group_means(
        drafts.panel[rated], writer, writers, weight[rated]
    )
    rest, trust = _variances(human - slope * panel, writer, own * (freedom - 1) / freedom, freedom - 1)
    # What the panel misses, the doubt in its weight, and what it explains of drafts not yet written.
    error = rest * (of_rated + unrated_lead**2 / (panel @ panel)) + (variance - rest).clip(0) * of_all
    powered = Intervals(mean + slope * unrated_lead, t_quantile(trust, confidence) * np.sqrt(error))
    return powered if np.nansum(powered.reach) < np.nansum(alone.reach) else alone, alone


def looks_random(drafts: Drafts) -> bool:
    """False where the rated drafts are plainly each writer's better, or worse, ones."""
    rated = known(drafts.human)
    scores = centred(centred(drafts.panel, drafts.task), drafts.writer)
    share = group_means(rated.astype(np.float64), drafts.writer)[drafts.writer]
    sizes = np.bincount(drafts.writer)[drafts.writer]
    variance = (share * (1 - share) * scores**2 * sizes / np.maximum(sizes - 1, 1)).sum()
    return bool(abs(scores[rated].sum()) <= _NOT_RANDOM * np.sqrt(variance) + ROUNDING * len(scores))


def _share(writer: Integers, weight: Floats, writers: int) -> Floats:
    """A weighted mean's variance as a share of one draft's: 1/n where the weights are equal."""
    squares, totals = (np.bincount(writer, each, writers).astype(float) for each in (weight**2, weight))
    return ratio(squares, totals**2)


def _variances(residuals: Floats, writer: Integers, own: Floats, freedom: int) -> tuple[Floats, Floats]:
    """Each writer's variance, drawn toward the common one, and Satterthwaite's degrees of freedom for it."""
    squares = np.bincount(writer, residuals**2, len(own))
    lent = _BORROWED / freedom
    trust = (own + _BORROWED) ** 2 / ((1 + lent) ** 2 * own + lent**2 * (freedom - own))
    return (squares + lent * squares.sum()) / (own + _BORROWED), trust
