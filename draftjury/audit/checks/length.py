"""Whether judges give more to longer drafts, beyond better writers writing more."""

import numpy as np

from draftjury.audit.checks.maths import beyond_chance, centred, estimate, known, spearman, varies
from draftjury.audit.checks.panel import Panel
from draftjury.audit.checks.report import LengthBias
from draftjury.audit.checks.reranking import Reranker
from draftjury.audit.checks.sensitivity import effect
from draftjury.elo.cells import Floats

_TITLE = "Length bias"
_LEAST_FREEDOM = 5
# In points, for a draft one standard deviation longer than others on its task.
_MATTERS = 0.5


def length_bias(panel: Panel, ranker: Reranker | None, confidence: float) -> LengthBias:
    """Only judges' scores count: a metric that code scores by length depends on it by design."""
    if unknown := int(np.isnan(panel.words).sum()):
        which = "The drafts have" if unknown == len(panel.ids) else f"{unknown:,} drafts have"
        return _skipped(f'{which} no length; add a "words" column, or give --lengths FILE.')
    doublings, judged = np.log2(np.maximum(panel.words, 1)), panel.per_draft(panel.judged)
    if not known(judged).any():
        return _skipped("No weighted metric is scored by a judge, so no judge can reward length.")
    fitted = _slope(panel, doublings, judged)
    if fitted is None:
        return _skipped("Too few drafts by the same writer differ in length; add drafts or tasks.")
    slope, error, freedom = fitted
    found = estimate(slope, error, freedom, confidence)
    extra = centred(doublings, panel.task)
    control = panel.per_draft(panel.finished(panel.judged - slope * extra[panel.draft]))
    controlled = ranker.corrected("with length controlled", control) if ranker else None
    flagged = beyond_chance(slope, error, freedom) and abs(slope) * extra.std() >= _MATTERS
    size = f"{slope:+z.1f} points ({found.low:+z.1f} to {found.high:+z.1f})"
    if flagged:
        sentence = (
            f"Twice the length goes with {size} for the same writer, and without that "
            f"{effect(controlled)}: "
            f"check with people whether the {'longer' if slope > 0 else 'shorter'} drafts are really better."
        )
    else:
        sentence = f"Twice the length goes with {size} for the same writer, which shows no bias to correct."
    fits = {name: _slope(panel, doublings, scores) for name, scores in panel.by_judge.items()}
    return LengthBias(
        title=_TITLE,
        status="warning" if flagged else "passed",
        sentence=sentence,
        per_doubling=found,
        by_judge={name: estimate(*fit, confidence) for name, fit in fits.items() if fit},
        spearman=spearman(panel.words, judged),
        controlled=controlled,
    )


def _slope(panel: Panel, doublings: Floats, scores: Floats) -> tuple[float, float, int] | None:
    """The slope within writers, its standard error and its degrees of freedom."""
    residuals, freedom = panel.within_writers(np.column_stack([doublings, scores]))
    length, score = residuals.T
    if freedom <= _LEAST_FREEDOM or not varies(length):
        return None
    spread = length @ length
    slope = length @ score / spread
    squares = (score - slope * length) ** 2
    # A writer who is erratic in length is often erratic in score too, which the plain variance misses.
    plain, robust = squares.sum() / spread, len(length) * (length**2 @ squares) / spread**2
    return float(slope), float(np.sqrt(max(plain, robust) / (freedom - 1))), freedom - 1


def _skipped(why: str) -> LengthBias:
    return LengthBias(title=_TITLE, status="skipped", sentence=why)
