"""Whether a change brings the panel closer to people, on the drafts that they rated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from draftjury.checks.human_scores import kendall
from draftjury.checks.maths import estimate, known, varies
from draftjury.checks.panel import Panel
from draftjury.checks.people import ENOUGH_DRAFTS, questions
from draftjury.checks.report import Interval, MetricTrial, Trial, TrialOutcome
from draftjury.checks.sheet import Rating
from draftjury.elo.arrays import ROUNDING, Floats, Integers
from draftjury.errors import InputError
from draftjury.wording import some_of

_CONFIDENCE = 0.95
# More tasks, writers or drafts than this are left out in this many groups, which keeps the cost linear.
_MOST_GROUPS = 40
# The smallest difference in tau that is worth rating more drafts to find.
_WORTH_FINDING = 0.03
# An interval this many times narrower than the difference finds it four times in five.
_POWER = 1.43


@dataclass(frozen=True)
class _Paired:
    """One metric of each draft. NaN is missing."""

    human: Floats
    before: Floats
    after: Floats

    def taus(self, kept: np.ndarray | slice = slice(None)) -> tuple[float, float]:
        """A panel that gives every draft one score agrees with nobody."""
        before, after = (kendall(each[kept], self.human[kept]) or 0.0 for each in (self.before, self.after))
        return before, after


def compare_panels(
    before: Panel, after: Panel, ratings: Sequence[Rating], notes: Sequence[str] = ()
) -> Trial:
    shared = set(before.ids) & set(after.ids)
    used = [each for each in ratings if each.draft in shared]
    if not used:
        raise InputError(
            "No rated draft has a score both before and after the change, and is not one of the rubric's "
            "examples. Match the task, writer and draft names, or rate more drafts."
        )
    rated = {each.draft for each in used}
    before, after = (panel.only(np.array([each in rated for each in panel.ids])) for panel in (before, after))
    place = {draft: index for index, draft in enumerate(after.ids)}
    order = [place[draft] for draft in before.ids]
    metrics = {}
    for old, new in zip(questions(before, used)[1], questions(after, used)[1], strict=True):
        human = np.where(known(old.panel, new.panel[order]), old.human, np.nan)
        if varies(human[known(human)]):
            metrics[new.name] = _Paired(human, old.panel, new.panel[order])
    if not metrics:
        raise InputError("People gave every rated draft the same rating. Have them rate more varied drafts.")
    return _trial(metrics, before.task, before.writer, notes)


def _trial(metrics: dict[str, _Paired], task: Integers, writer: Integers, notes: Sequence[str]) -> Trial:
    # [metric, before or after], and for each way of grouping the drafts: [group, metric].
    taus = np.array([each.taus() for each in metrics.values()])
    groupings = (np.random.default_rng(0).permutation(len(task)), task, writer)
    without = [_gains_without(list(metrics.values()), groups % _MOST_GROUPS) for groups in groupings]
    counts = np.array([known(each.human).sum() for each in metrics.values()])
    # The metrics share the risk of a false finding.
    confidence = 1 - (1 - _CONFIDENCE) / len(metrics)
    each = [
        _result(name, int(counts[at]), taus[at], [gains[:, at] for gains in without], confidence)
        for at, name in enumerate(metrics)
    ]
    shares = counts / counts.sum()
    overall = _result(
        "all metrics", int(counts.max()), shares @ taus, [gains @ shares for gains in without], _CONFIDENCE
    )
    is_same = not any(
        np.abs(gains).max(initial=0) > ROUNDING for gains in (*without, taus[:, 1] - taus[:, 0])
    )
    more = None if overall.outcome != "cannot tell yet" or is_same else _more(overall)
    return Trial(
        status=overall.outcome,
        sentence=_sentence(overall, each, more),
        more=more,
        overall=overall,
        metrics=tuple(each),
        notes=tuple(notes),
    )


def _gains_without(metrics: Sequence[_Paired], groups: Integers) -> Floats:
    """[group, metric]: the gain in tau once that group's drafts are left out."""
    taus = np.array([[each.taus(groups != group) for each in metrics] for group in np.unique(groups)])
    return np.asarray(taus[..., 1] - taus[..., 0])


def _result(
    name: str, drafts: int, taus: Floats, without: Sequence[Floats], confidence: float
) -> MetricTrial:
    before, after = taus.tolist()
    found = None
    if drafts >= ENOUGH_DRAFTS:
        found = estimate(
            after - before, *_error([each - (after - before) for each in without], drafts), confidence
        )
        found = Interval(value=found.value, low=max(found.low, -1 - before), high=min(found.high, 1 - before))
    outcome: TrialOutcome = "cannot tell yet"
    if found and (found.low > 0 or found.high < 0):
        outcome = "better" if found.low > 0 else "worse"
    return MetricTrial(metric=name, drafts=drafts, before=before, after=after, gain=found, outcome=outcome)


def _error(shifts: Sequence[Floats], drafts: int) -> tuple[float, float]:
    """The jackknife's error over drafts, plus what tasks and writers add to it, and its freedom."""
    # Shifts are from the whole sample's gain: with two writers, leaving out either takes the same gap away.
    alone, *grouped = (((len(each) - 1) * float(np.mean(each**2)), len(each) - 1) for each in shifts)
    # A swap of a few pairs moves tau in a step, which a jackknife can miss.
    least = max(alone[0], 1 / drafts**2)
    wider = [(variance, freedom) for variance, freedom in grouped if variance > least]
    total = least + sum(variance - least for variance, _ in wider)
    # Satterthwaite's: a variance that rests on a few writers is itself in doubt.
    doubt = least**2 / alone[1] + sum((variance**2 - least**2) / freedom for variance, freedom in wider)
    return math.sqrt(total), total**2 / doubt


def _more(overall: MetricTrial) -> int:
    if overall.gain is None:
        return 3 * ENOUGH_DRAFTS - overall.drafts
    gain = overall.gain
    reach = max(gain.high - gain.value, gain.value - gain.low)
    more = overall.drafts * ((_POWER * reach / max(abs(gain.value), _WORTH_FINDING)) ** 2 - 1)
    return int(float(f"{max(more, ENOUGH_DRAFTS):.2g}"))


def _sentence(overall: MetricTrial, metrics: Sequence[MetricTrial], more: int | None) -> str:
    moved = f"Agreement with people goes from {overall.before:z.2f} to {overall.after:z.2f}"
    if gain := overall.gain:
        moved += f", a change of {gain.value:+z.2f} ({gain.low:+z.2f} to {gain.high:+z.2f})"
    apart = "".join(
        f" By itself, it is {outcome} on {some_of(names)}."
        for outcome in ("better", "worse")
        if outcome != overall.outcome
        and (names := [each.metric for each in metrics if each.outcome == outcome])
    )
    if overall.outcome != "cannot tell yet":
        return f"The change is {overall.outcome}. {moved}.{apart}"
    if more is None:
        return "Cannot tell yet: the change leaves the rated drafts in the order that they had."
    advice = f"rate about {more:,} more drafts, of new tasks and writers if you can"
    return f"Cannot tell yet: {advice}. {moved}.{apart}"
