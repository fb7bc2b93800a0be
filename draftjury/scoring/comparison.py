"""What a revision changed, and whether the judges agree that it did."""

import math
from collections.abc import Sequence
from statistics import stdev
from typing import Literal

from draftjury.frozen import Frozen
from draftjury.scoring.edits import Stretch, stretches
from draftjury.scoring.scorecard import MetricScore, Scorecard

# As in a board's games, a gap of a point or less decides nothing.
_FLOOR = 1.0
_TOO_SMALL_TO_SHOW = 0.05

Verdict = Literal["better", "worse", "unchanged", "within disagreement", "one judge"]
_SUMMARIES: dict[Verdict, str] = {
    "better": "The revision is better, by more than the judges disagree.",
    "worse": "The revision is worse, by more than the judges disagree.",
    "unchanged": "The Writing Score did not change.",
    "within disagreement": "The change is within the judges' disagreement, so it may be noise.",
    "one judge": "With one judge there is no disagreement to measure this change against.",
}


class Change(Frozen):
    old: float
    new: float
    change: float
    judges: dict[str, float]
    """The change as each judge alone would have it."""
    margin: float | None
    """The half-width of the 95% paired t interval over the judges. None with fewer than two."""
    verdict: Verdict


class Comparison(Frozen):
    score: Change
    summary: str
    metrics: dict[str, Change]
    """Those that both drafts have."""
    text: tuple[Stretch, ...]
    old: Scorecard
    new: Scorecard


def compare_cards(old: Scorecard, new: Scorecard) -> Comparison:
    """Both were scored by one panel, for one task."""
    judges = dict.fromkeys(judge for metric in new.metrics.values() for judge in metric.judges)
    score = _change(
        old.score, new.score, {judge: _total(new, judge) - _total(old, judge) for judge in judges}
    )
    metrics = {
        name: _change(
            was.score, now.score, {judge: _alone(now, judge) - _alone(was, judge) for judge in now.judges}
        )
        for name, now in new.metrics.items()
        if (was := old.metrics.get(name))
    }
    summary = _SUMMARIES[score.verdict] if judges else "Code scores every metric, so the change is exact."
    text = stretches(old.text, new.text)
    return Comparison(score=score, summary=summary, metrics=metrics, text=text, old=old, new=new)


def _alone(metric: MetricScore, judge: str) -> float:
    """The metric if this judge were the whole panel."""
    if judge not in metric.judges:
        return metric.score
    given = metric.judges[judge].calibrated
    return given if metric.code is None else (given + metric.code) / 2


def _total(card: Scorecard, judge: str) -> float:
    return sum(metric.share * _alone(metric, judge) for metric in card.metrics.values())


def _change(old: float, new: float, judges: dict[str, float]) -> Change:
    margin = _margin(list(judges.values()))
    verdict: Verdict = "better" if new > old else "worse"
    if abs(new - old) < _TOO_SMALL_TO_SHOW:
        verdict = "unchanged"
    elif len(judges) == 1:
        verdict = "one judge"
    elif margin is not None and abs(new - old) <= margin:
        verdict = "within disagreement"
    return Change(old=old, new=new, change=new - old, judges=judges, margin=margin, verdict=verdict)


def _margin(changes: Sequence[float]) -> float | None:
    if len(changes) < 2:
        return None
    from scipy.special import stdtrit

    return max(_FLOOR, float(stdtrit(len(changes) - 1, 0.975)) * stdev(changes) / math.sqrt(len(changes)))
