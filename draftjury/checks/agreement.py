"""How far the judges agree, how each uses the scale, and whether its metrics are one impression."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from draftjury.checks.maths import beyond_chance, centred, group_means, known, spearman, varies
from draftjury.checks.panel import Panel
from draftjury.checks.report import Agreement, Habit, Halo, JudgePair, Status
from draftjury.elo.arrays import Floats

_LEAST_FREEDOM = 10
_AGREEING = 0.3
_AGREEING_WELL = 0.5
_HARDLY = 0.2
# Standard errors on each side of a 95% interval.
_REACH = 1.96
_SCALE = "(1 is the same order, 0 is chance, -1 is the reverse)"
# Points between a rotating rater and the rest, from which the luck of the draw matters.
_UNEVEN = 5.0

_Finding = tuple[Status, str, str | None]

_TITLE = "Halo"
_LEAST_HALO_FREEDOM = 15
# The correlation that all metrics would have with each other to give the share that was found.
_HALO_FROM = 0.75


@dataclass(frozen=True)
class _Link:
    """A pair's correlation within tasks, which a hard or an easy task cannot inflate."""

    judges: tuple[str, str]
    correlation: float
    freedom: int


def agreement(panel: Panel) -> Agreement:
    compared = [each for names in combinations(panel.by_judge, 2) if (each := _compare(panel, *names))]
    links = [link for _, link in compared if link]
    status, sentence, outlier = (
        _flat_judge(panel) or _outlier(links) or _uneven_raters(panel) or _overall(panel, links)
    )
    return Agreement(
        title="Agreement between judges",
        status=status,
        sentence=sentence,
        pairs=tuple(pair for pair, _ in compared),
        habits=tuple(_habits(panel)),
        outlier=outlier,
    )


def _compare(panel: Panel, first: str, second: str) -> tuple[JudgePair, _Link | None] | None:
    both = known(panel.by_judge[first], panel.by_judge[second])
    if not both.any():
        return None
    ours, theirs = panel.by_judge[first][both], panel.by_judge[second][both]
    task, writer = panel.task[both], panel.writer[both]
    within = spearman(centred(ours, task), centred(theirs, task))
    pair = JudgePair(
        first=first,
        second=second,
        drafts=len(ours),
        spearman=spearman(ours, theirs),
        within_tasks=within,
        writer_spearman=spearman(group_means(ours, writer), group_means(theirs, writer)),
        mean_gap=float((ours - theirs).mean()),
    )
    freedom = len(ours) - len(np.unique(task)) - 2
    return pair, None if within is None or freedom < 1 else _Link((first, second), within, freedom)


def _pooled(links: Sequence[_Link]) -> tuple[float, int]:
    """The mean correlation. Pairs share their drafts, so only the largest pair's freedom is claimed."""
    freedom = [link.freedom for link in links]
    return float(np.average([link.correlation for link in links], weights=freedom)), max(freedom)


def _fisher(correlation: float) -> float:
    return math.atanh(max(-0.999, min(0.999, correlation)))


def _flat_judge(panel: Panel) -> _Finding | None:
    scores = {name: each[known(each)] for name, each in panel.by_judge.items()}
    flat = [name for name, each in scores.items() if len(each) > _LEAST_FREEDOM and not varies(each)]
    if not flat:
        return None
    if not any(map(varies, scores.values())):
        return "warning", "No judge tells any two drafts apart: check the drafts and the rubric.", None
    sentence = f"{flat[0]} gives every draft the same score, which only narrows the gaps: replace that judge."
    return "warning", sentence, flat[0]


def _outlier(links: Sequence[_Link]) -> _Finding | None:
    judges = list(dict.fromkeys(name for link in links for name in link.judges))
    found = []
    for name in judges:
        if others := [link for link in links if name not in link.judges]:
            own, own_freedom = _pooled([link for link in links if name in link.judges])
            rest, rest_freedom = _pooled(others)
            error = math.sqrt(1 / own_freedom + 1 / rest_freedom)
            apart = beyond_chance(_fisher(rest) - _fisher(own), error, tests=len(judges))
            if apart and rest >= _AGREEING and own < rest / 2:
                found.append((round(own - rest, 8), name, own, rest))
    if not found:
        return None
    _, name, own, rest = min(found)
    stance = "runs against" if own <= -_AGREEING else "agrees with"
    finding = f"{name} {stance} the other judges at {own:z.2f}, while they agree at {rest:.2f} {_SCALE}"
    if own < rest / 4:
        return "failed", f"{finding}: read its reasons, then repair or replace that judge.", name
    return "warning", f"{finding}: read its reasons to see whether it notices more, or less.", name


def _uneven_raters(panel: Panel) -> _Finding | None:
    """A strict judge moves no rank unless it sees only some of the drafts."""
    found = []
    for name, code in panel.main_judges.items():
        given = panel.ratings_by(code)
        gaps = panel.per_draft(given - panel.mean_without(code))
        gaps = gaps[known(gaps)]
        rotates = known(panel.per_draft(given)).mean() < 0.9
        if rotates and len(gaps) > _LEAST_FREEDOM and abs(gap := float(gaps.mean())) >= _UNEVEN:
            error = gaps.std(ddof=1) / math.sqrt(len(gaps))
            if beyond_chance(gap, error, len(gaps) - 1, tests=len(panel.main_judges)):
                found.append((round(abs(gap), 8), name, "above" if gap > 0 else "below"))
    if not found:
        return None
    size, name, side = max(found)
    sentence = (
        f"{name} scores {size:.1f} points {side} the other judges and sees only some drafts: "
        "give each judge the same share of every writer's drafts."
    )
    return "warning", sentence, name


def _overall(panel: Panel, links: Sequence[_Link]) -> _Finding:
    if len(panel.main_judges) < 2:
        return "skipped", "There is no second judge to agree with; add one.", None
    if sum(link.freedom for link in links) < _LEAST_FREEDOM:
        return "skipped", "Too few differing drafts on a task share two judges; add drafts.", None
    mean, freedom = _pooled(links)
    found = f"On drafts for the same task, two judges agree at {mean:z.2f} on average {_SCALE}"
    reach = _REACH / math.sqrt(freedom)
    if mean < -_HARDLY and beyond_chance(_fisher(mean), 1 / math.sqrt(freedom)):
        return (
            "failed",
            f"{found}, so they pull opposite ways: see whether one reads the scale backwards.",
            None,
        )
    if _fisher(mean) - reach <= 0 and _fisher(mean) + reach >= _fisher(_AGREEING_WELL):
        return "skipped", f"{found}, but on too few drafts to tell that from chance; add drafts.", None
    if mean < _HARDLY or _fisher(mean) - reach <= 0:
        return (
            "warning",
            f"{found}, so one draft's score says little: sharpen the rubric or add judges.",
            None,
        )
    return "passed", f"{found} and none stands apart, so keep the panel.", None


def _habits(panel: Panel) -> Iterator[Habit]:
    marks = np.split(np.argsort(panel.metric, kind="stable"), np.cumsum(np.bincount(panel.metric))[:-1])
    for name, code in panel.main_judges.items():
        given = panel.ratings_by(code)
        gaps = given - panel.mean_without(code)
        yield from _habit(name, None, panel.per_draft(given), panel.per_draft(gaps))
        for metric, own in zip(panel.metrics, marks, strict=False):
            yield from _habit(name, metric, given[own], gaps[own])


def _habit(judge: str, metric: str | None, scores: Floats, gaps: Floats) -> Iterator[Habit]:
    scores, gaps = scores[known(scores)], gaps[known(gaps)]
    if len(scores):
        yield Habit(
            judge=judge,
            metric=metric,
            drafts=len(scores),
            mean=float(scores.mean()),
            spread=float(scores.std(ddof=1)) if len(scores) > 1 else None,
            offset=float(gaps.mean()) if len(gaps) else None,
        )


def halo(panel: Panel) -> Halo:
    """Good writers are good at most things, so only what is left within writers can raise the warning."""
    metrics = _commonest_metrics(panel)
    if len(metrics) < 2:
        return _skipped("Judges score fewer than two metrics of a draft, so none can echo another.")
    columns = _columns(panel, metrics, panel.judged)
    whole = columns[known(*columns.T)]
    overall, within = _first_factor(whole, len(whole) - 1), _first_factor(*panel.within_writers(columns))
    if overall is None:
        return _skipped("Too few drafts or metrics differ in score to compare the metrics; add drafts.")
    fits = {
        name: _first_factor(*panel.within_writers(_columns(panel, metrics, panel.ratings_by(code))))
        for name, code in panel.main_judges.items()
    }
    judges = {name: fit for name, fit in fits.items() if fit}
    culprit = max(judges, key=lambda name: round(judges[name][1], 8), default=None)
    found = f"One overall impression (a halo) explains {overall[0]:.0%} of the judged metrics"
    check = Halo(
        title=_TITLE,
        status="warning",
        sentence="",
        metrics=tuple(panel.metrics[metric] for metric in metrics),
        share=overall[0],
        within_writers=within and within[0],
        by_judge={name: share for name, (share, _) in judges.items()},
    )
    if within is None:
        status, ending = "skipped", ", but it takes more drafts by each writer to tell a halo from skill."
    elif within[1] >= _HALO_FROM:
        status = "warning"
        ending = (
            f", and {within[0]:.0%} even within a writer's drafts: "
            "read them as one overall mark, or reword them so that they ask different things."
        )
    elif culprit is not None and judges[culprit][1] >= _HALO_FROM:
        status = "warning"
        ending = (
            f", and {judges[culprit][0]:.0%} of what {culprit} gives a writer's drafts: "
            "read that judge's metrics as one overall mark."
        )
    else:
        status = "passed"
        found = "The judges tell the metrics apart, so each is worth reading"
        ending = f": within a writer's drafts, one overall impression (a halo) explains {within[0]:.0%}."
    return check.model_copy(update={"status": status, "sentence": found + ending})


def _commonest_metrics(panel: Panel) -> list[int]:
    """The set of several judged metrics that most tasks use, as an outside table's may differ by task."""
    used = known(panel.judged) & (panel.weight > 0)
    by_task: list[list[int]] = [[] for _ in panel.tasks]
    for key in np.unique(panel.task[panel.draft[used]] * len(panel.metrics) + panel.metric[used]).tolist():
        by_task[key // len(panel.metrics)].append(key % len(panel.metrics))
    sets = Counter(tuple(metrics) for metrics in by_task if len(metrics) > 1)
    return list(sets.most_common(1)[0][0]) if sets else []


def _columns(panel: Panel, metrics: list[int], marks: Floats) -> Floats:
    """[draft, metric]"""
    columns = np.full((len(panel.ids), len(metrics)), np.nan)
    wanted = np.isin(panel.metric, metrics)
    columns[panel.draft[wanted], np.searchsorted(metrics, panel.metric[wanted])] = marks[wanted]
    return columns


def _first_factor(columns: Floats, freedom: int) -> tuple[float, float] | None:
    """The first principal component's share, and the even correlation that would give that share."""
    varying = [column for column in columns.T if varies(column)]
    if freedom < _LEAST_HALO_FREEDOM or len(varying) < 2:
        return None
    largest = float(np.linalg.eigvalsh(np.corrcoef(varying))[-1])
    return largest / len(varying), (largest - 1) / (len(varying) - 1)


def _skipped(why: str) -> Halo:
    return Halo(title=_TITLE, status="skipped", sentence=why)
