"""Whether the judged metrics are several measures, or one impression given several names."""

from collections import Counter

import numpy as np

from draftjury.audit.checks.maths import known, varies
from draftjury.audit.checks.panel import Panel
from draftjury.audit.checks.report import Halo
from draftjury.elo.cells import Floats

_TITLE = "Halo"
_LEAST_FREEDOM = 15
# The correlation that all metrics would have with each other to give the share that was found.
_HALO_FROM = 0.75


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
    found = f"One factor explains {overall[0]:.0%} of the judged metrics"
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
        ending = f", but only {within[0]:.0%} within a writer's drafts, so each metric is worth reading."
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
    if freedom < _LEAST_FREEDOM or len(varying) < 2:
        return None
    largest = float(np.linalg.eigvalsh(np.corrcoef(varying))[-1])
    return largest / len(varying), (largest - 1) / (len(varying) - 1)


def _skipped(why: str) -> Halo:
    return Halo(title=_TITLE, status="skipped", sentence=why)
