"""What a revision changed, and whether the judges agree that it did."""

import math
import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import stdev
from typing import Literal

from rapidfuzz.distance import Levenshtein

from draftjury.frozen import Displayed, Frozen
from draftjury.scoring.scorecard import MetricScore, Scorecard
from draftjury.versions import keys

# Two rewritten sentences share "the" and "of" by chance. Showing those as kept would shred the edit.
_FEWEST_KEPT = 3

# As in a board's games, a gap of a point or less decides nothing.
_FLOOR = 1.0
_TOO_SMALL_TO_SHOW = 0.05

ChangeVerdict = Literal["better", "worse", "unchanged", "within disagreement", "one judge"]
_SUMMARIES: dict[ChangeVerdict, str] = {
    "better": "The revision is better, by more than the judges disagree.",
    "worse": "The revision is worse, by more than the judges disagree.",
    "unchanged": "The Writing Score did not change.",
    "within disagreement": "The change is within the judges' disagreement, so it may be noise.",
    "one judge": "With one judge there is no disagreement to measure this change against.",
}
_SAME_WORDS = "No word changed, so the draft is unchanged. Any difference in its scores is noise."


class Stretch(Frozen):
    """Joined in order, the `old` parts are the old text and the `new` parts the new one."""

    changed: bool
    """False where only spacing differs."""
    old: str
    new: str


def _cut(text: str) -> list[str]:
    """At each word and after each space, so that a stop and its spacing go with the word before."""
    from draftjury.text.words import words

    spaces = (space.end() for space in re.finditer(r"\s+", text))
    cuts = sorted({0, *(word.start for word in words(text)), *spaces, len(text)})
    return [text[start:end] for start, end in pairwise(cuts)]


def stretches(old: str, new: str) -> tuple[Stretch, ...]:
    before, after = _cut(old), _cut(new)
    steps = Levenshtein.opcodes(
        *([" ".join(word.split()) for word in text] for text in (before, after)), score_hint=64
    )

    def is_changed(place: int) -> bool:
        step = steps[place]
        is_inner = 0 < place < len(steps) - 1
        return step.tag != "equal" or (is_inner and step.src_end - step.src_start < _FEWEST_KEPT)

    found = []
    for changed, places in groupby(range(len(steps)), key=is_changed):
        run = [steps[place] for place in places]
        was, now = before[run[0].src_start : run[-1].src_end], after[run[0].dest_start : run[-1].dest_end]
        found.append(Stretch(changed=changed, old="".join(was), new="".join(now)))
    return tuple(found)


class ScoreChange(Frozen):
    """How far one score moved between a draft and its revision."""

    old: float
    new: float
    change: float
    judges: dict[str, float]
    """The change as each judge alone would have it."""
    margin: float | None
    """The half-width of the 95% paired t interval over the judges. None with fewer than two."""
    verdict: ChangeVerdict


class Comparison(Displayed):
    """A draft beside its revision, and whether the judges agree that it changed."""

    score: ScoreChange
    summary: str
    metrics: dict[str, ScoreChange]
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
    if has_same_words(old, new):
        same = {"verdict": "unchanged"}
        score, summary = score.model_copy(update=same), _SAME_WORDS
        metrics = {name: change.model_copy(update=same) for name, change in metrics.items()}
    text = stretches(old.text, new.text)
    return Comparison(score=score, summary=summary, metrics=metrics, text=text, old=old, new=new)


def has_same_words(old: Scorecard, new: Scorecard) -> bool:
    """Whatever their spacing and markup."""
    from draftjury.text.markup import without_hidden

    before, after = (keys.words_key(without_hidden(card.text)) for card in (old, new))
    return before == after and old.spoken_words == new.spoken_words


def _alone(metric: MetricScore, judge: str) -> float:
    """The metric if this judge were the whole panel."""
    if judge not in metric.judges:
        return metric.score
    given = metric.judges[judge].calibrated
    return given if metric.code is None else (given + metric.code) / 2


def _total(card: Scorecard, judge: str) -> float:
    return sum(metric.share * _alone(metric, judge) for metric in card.metrics.values())


def _change(old: float, new: float, judges: dict[str, float]) -> ScoreChange:
    margin = _margin(list(judges.values()))
    verdict: ChangeVerdict = "better" if new > old else "worse"
    if abs(new - old) < _TOO_SMALL_TO_SHOW:
        verdict = "unchanged"
    elif len(judges) == 1:
        verdict = "one judge"
    elif margin is not None and abs(new - old) <= margin:
        verdict = "within disagreement"
    return ScoreChange(old=old, new=new, change=new - old, judges=judges, margin=margin, verdict=verdict)


def _margin(changes: Sequence[float]) -> float | None:
    if len(changes) < 2:
        return None
    from scipy.special import stdtrit

    return max(_FLOOR, float(stdtrit(len(changes) - 1, 0.975)) * stdev(changes) / math.sqrt(len(changes)))
