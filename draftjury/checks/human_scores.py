"""How closely scores follow people's ratings, and each writer's mean rating, sharpened by the panel."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau

from draftjury.checks.maths import alpha, centred, group_means, known, ratio, spearman, varies
from draftjury.checks.panel import Panel
from draftjury.checks.report import Correlation, HumanScore, Interval, MetricAgreement, SourceKind
from draftjury.datasets.scores import Scale
from draftjury.elo.arrays import ROUNDING, Floats, Integers
from draftjury.elo.welch import t_quantile

# A handful of ratings fixes a writer's spread poorly, so the other writers' counts as this many more.
_BORROWED = 4
_LEAST_FREEDOM = 4
# Standard errors by which the rated drafts' scores may stray from the rest before chance is ruled out.
_NOT_RANDOM = 4

_FEWEST = 3


@dataclass(frozen=True, eq=False)
class WriterDrafts:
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


def intervals(drafts: WriterDrafts, confidence: float) -> tuple[Intervals, Intervals] | None:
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


def looks_random(drafts: WriterDrafts) -> bool:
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


@dataclass(frozen=True, eq=False)
class RatedMetric:
    """One thing that people rated, beside what the board says of it."""

    name: str
    on_board: bool
    rated: Integers
    ratings: Floats
    """Each rating's draft, and its value."""
    human: Floats
    panel: Floats
    judges: dict[str, Floats]
    """These three are for each draft."""

    def drafts(self, panel: Panel) -> WriterDrafts:
        scored = known(self.panel)
        return WriterDrafts(panel.writer[scored], panel.task[scored], self.panel[scored], self.human[scored])


def kendall(first: Floats, second: Floats) -> float | None:
    both = known(first, second)
    # Means that are equal must tie, whatever order they were added up in.
    first, second = first[both].round(9), second[both].round(9)
    if len(first) < _FEWEST or not (varies(first) and varies(second)):
        return None
    return float(kendalltau(first, second).statistic)


def compare(panel: Panel, question: RatedMetric, scale: Scale, confidence: float | None) -> MetricAgreement:
    """Without a confidence, no writer's human score is estimated."""
    human = np.where(known(question.panel), question.human, np.nan)
    sources: list[tuple[str, SourceKind, Floats]] = [("panel", "panel", question.panel)]
    sources += [(name, "judge", scores) for name, scores in question.judges.items()]
    sources.append(("length alone", "length", panel.words))
    matches = [_match(name, kind, scores, human, panel.writer) for name, kind, scores in sources]
    return MetricAgreement(
        metric=question.name,
        on_board=question.on_board,
        drafts=int(known(human).sum()),
        alpha=alpha(question.ratings, question.rated),
        ordinal_alpha=alpha(question.ratings, question.rated, ordinal=True),
        panel_with_length=kendall(np.where(known(human), question.panel, np.nan), panel.words),
        matches=tuple(match for match in (*matches, _one_person(question)) if match.drafts),
        writers=_human_scores(panel, question.drafts(panel), scale, confidence) if confidence else (),
    )


def _match(name: str, kind: SourceKind, scores: Floats, human: Floats, writer: Integers) -> Correlation:
    both = known(scores, human)
    return Correlation(
        name=name,
        kind=kind,
        drafts=int(both.sum()),
        kendall=kendall(scores, human),
        spearman=spearman(scores, human) if both.sum() >= _FEWEST else None,
        writers=len(np.unique(writer[both])),
        writer_kendall=kendall(*(group_means(each[both], writer[both]) for each in (scores, human))),
    )


def _one_person(question: RatedMetric) -> Correlation:
    rated, ratings = question.rated, question.ratings
    others = ratio(
        np.bincount(rated, ratings)[rated] - ratings, np.bincount(rated).astype(np.float64)[rated] - 1
    )
    drafts = len(np.unique(rated[known(others)]))
    return Correlation(
        name="one person",
        kind="person",
        drafts=drafts,
        kendall=kendall(ratings, others) if drafts >= _FEWEST else None,
        spearman=spearman(ratings, others) if drafts >= _FEWEST else None,
        writers=0,
        writer_kendall=None,
    )


def _human_scores(
    panel: Panel, drafts: WriterDrafts, scale: Scale, confidence: float
) -> tuple[HumanScore, ...]:
    found = intervals(drafts, confidence)
    if found is None:
        return ()

    def shown(each: Intervals, writer: int) -> Interval | None:
        if np.isnan(each.centre[writer]):
            return None
        low, value, high = np.clip(each.centre[writer] + np.array([-1, 0, 1]) * each.reach[writer], *scale)
        return Interval(value=value, low=low, high=high)

    counts, rated = np.bincount(drafts.writer), np.bincount(drafts.writer, known(drafts.human))
    return tuple(
        HumanScore(
            writer=panel.writers[writer],
            rated=int(rated[writer]),
            drafts=int(counts[writer]),
            powered=shown(found[0], writer),
            ratings_alone=shown(found[1], writer),
        )
        for writer in np.argsort(-found[0].centre, kind="stable").tolist()
        if counts[writer]
    )
