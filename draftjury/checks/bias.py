"""Whether judges give more to longer drafts, or to writers from their own lab."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from draftjury.checks.maths import (
    Mask,
    beyond_chance,
    centred,
    estimate,
    group_means,
    known,
    spearman,
    varies,
)
from draftjury.checks.panel import Panel
from draftjury.checks.report import LengthBias, OwnLab, Preference, Shift, Status
from draftjury.checks.sensitivity import Reranker, effect
from draftjury.elo.arrays import Floats, Integers

_LENGTH_TITLE = "Length bias"
_LEAST_FREEDOM = 5
# In points, for a draft one standard deviation longer than others on its task.
_LENGTH_MATTERS = 0.5

_LAB_TITLE = "Own-lab preference"
_LAB_MATTERS = 1.0
# With fewer degrees of freedom among writers, each writer's tasks are the observations instead.
_ENOUGH_FREEDOM = 6
_REFITS = 2


def length_bias(panel: Panel, ranker: Reranker | None, confidence: float) -> LengthBias:
    """Only judges' scores count: a metric that code scores by length depends on it by design."""
    if unknown := int(np.isnan(panel.words).sum()):
        which = "The drafts have" if unknown == len(panel.ids) else f"{unknown:,} drafts have"
        return _length_skipped(f'{which} no length; add a "words" column, or give --lengths FILE.')
    doublings, judged = np.log2(np.maximum(panel.words, 1)), panel.per_draft(panel.judged)
    if not known(judged).any():
        return _length_skipped("No weighted metric is scored by a judge, so no judge can reward length.")
    fitted = _slope(panel, doublings, judged)
    if fitted is None:
        return _length_skipped("Too few drafts by the same writer differ in length; add drafts or tasks.")
    slope, error, freedom = fitted
    found = estimate(slope, error, freedom, confidence)
    extra = centred(doublings, panel.task)
    control = panel.per_draft(panel.finished(panel.judged - slope * extra[panel.draft]))
    controlled = ranker.corrected("with length controlled", control) if ranker else None
    flagged = beyond_chance(slope, error, freedom) and abs(slope) * extra.std() >= _LENGTH_MATTERS
    size = f"{slope:+z.1f} points ({found.low:+z.1f} to {found.high:+z.1f})"
    if flagged:
        sentence = (
            f"Twice the length goes with {size} for the same writer, and without that "
            f"{effect(controlled)}: "
            f"check with people whether the {'longer' if slope > 0 else 'shorter'} drafts are really better."
        )
    else:
        sentence = (
            f"Twice the length goes with {size} for the same writer, so there is no large bias to correct."
        )
    fits = {name: _slope(panel, doublings, scores) for name, scores in panel.by_judge.items()}
    return LengthBias(
        title=_LENGTH_TITLE,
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


def _length_skipped(why: str) -> LengthBias:
    return LengthBias(title=_LENGTH_TITLE, status="skipped", sentence=why)


@dataclass(frozen=True)
class _Fit:
    """For each judge that has writers of its own."""

    points: Floats
    errors: Floats
    freedom: float
    entangled: Mask
    """Where only the judges' average preference is fixed by the data, and not whose it is."""


def own_lab(panel: Panel, ranker: Reranker | None, confidence: float) -> OwnLab:
    labs = np.array([_lab(panel.judge_labs.get(name)) for name in panel.by_judge], dtype=str)
    homes = np.array([_lab(panel.writer_labs.get(name)) for name in panel.writers], dtype=str)
    own: Mask = (homes[:, np.newaxis] == labs) & (labs != "")
    if why := _why_not(labs, homes, own):
        return _lab_skipped(why)
    scores = np.column_stack(list(panel.by_judge.values()))
    scores[~known(*scores.T)] = np.nan
    # [writer, task, judge], less each judge's task means, so that uneven cover of the tasks is harmless.
    cells = np.stack([panel.cell_means(column) for column in scores.T], axis=-1)
    writer, task = np.nonzero(known(cells[..., 0]))
    cells = cells[writer, task]
    cells -= np.column_stack([group_means(column, task)[task] for column in cells.T])
    seen = np.unique(writer)
    means = np.column_stack([group_means(column, writer)[seen] for column in cells.T])
    tested = np.flatnonzero(own[seen].any(axis=0) & ~own[seen].all(axis=0))
    fit = _fit(means, own[seen], tested, _ENOUGH_FREEDOM) or _fit(cells, own[writer], tested, 2)
    if fit is None:
        return _lab_skipped(
            "Too few drafts, from inside and outside a judge's lab, were scored by every judge."
        )
    names = list(panel.by_judge)
    preferences, bonus = [], np.zeros(len(panel.score))
    for judge, points, error in zip(tested.tolist(), fit.points.tolist(), fit.errors.tolist(), strict=True):
        name, theirs = names[judge], own[:, judge]
        gift = points * (
            (panel.judge == panel.main_judges[name]) & theirs[panel.writer][panel.draft][panel.mark]
        )
        bonus += gift
        lead = means[:, judge] - means[:, labs != labs[judge]].mean(axis=1)
        preferences.append(
            Preference(
                judge=name,
                lab=panel.judge_labs[name],
                writers=int(theirs.sum()),
                plain=float(lead[theirs[seen]].mean() - lead[~theirs[seen]].mean()),
                points=estimate(points, error, fit.freedom, confidence),
                reaches_score=float(
                    np.nanmean(panel.cell_means(panel.scores - _without(panel, gift))[theirs])
                ),
                flagged=points >= _LAB_MATTERS
                and beyond_chance(points, error, fit.freedom, tests=len(tested)),
            )
        )
    controlled = ranker.corrected("without own-lab preference", _without(panel, bonus)) if ranker else None
    worst = max(range(len(tested)), key=lambda at: (preferences[at].flagged, preferences[at].points.value))
    status, sentence = _finding(preferences[worst], bool(fit.entangled[worst]), controlled)
    return OwnLab(
        title=_LAB_TITLE,
        status=status,
        sentence=sentence,
        preferences=tuple(preferences),
        controlled=controlled,
    )


def _lab(name: str | None) -> str:
    return (name or "").strip().casefold()


def _why_not(labs: NDArray[np.str_], homes: NDArray[np.str_], own: Mask) -> str | None:
    if len(labs) < 2:
        return "There is no second judge to compare with; add one from another lab."
    if not (labs != "").any() or not (homes != "").any():
        return (
            f"No {'writer' if (labs != '').any() else 'judge'} has a lab; name the labs in draftjury.toml, "
            "or give --labs FILE with a table."
        )
    if not own.any():
        return "No writer is from a judge's lab, so no judge can favour its own."
    if len(set(labs)) == 1:
        return "All the judges are from one lab, so a shared preference cannot show; add one from another."
    if own[:, own.any(axis=0)].all():
        return "All the writers are from one lab, so no judge can favour some of them for it."
    return None


def _without(panel: Panel, bonus: Floats) -> Floats:
    return replace(panel, score=panel.score - bonus).scores


def _fit(scores: Floats, own: Mask, tested: Integers, least_freedom: int) -> _Fit | None:
    """The panel's mean stands for quality, so the preferences in it are taken out and the fit is redone."""
    fit = _regress(scores, own, tested, least_freedom, np.zeros(len(scores)))
    for _ in range(_REFITS):
        fit = fit and _regress(scores, own, tested, least_freedom, own[:, tested] @ fit.points / own.shape[1])
    return fit


def _regress(scores: Floats, own: Mask, tested: Integers, least_freedom: int, gifts: Floats) -> _Fit | None:
    """Regress how each judge departs from the panel, [row, judge], on the row's quality and on kinship.

    Without the quality term, a judge with a wide spread would seem to favour a lab that is simply better.
    """
    rows, judges = scores.shape
    if not len(tested) or rows < 3:
        return None
    quality = scores.mean(axis=1) - scores.mean() - gifts
    departure = np.eye(judges) - 1 / judges
    habits = np.column_stack([np.ones(rows), quality / max(quality.std(), 1e-6)])
    # Each judge has its own level and slope, so both are taken out of the scores and of kinship alike.
    basis = np.linalg.pinv(habits, rcond=1e-6)
    gaps = (scores - habits @ (basis @ scores)) @ departure
    kin = own[:, tested] - habits @ (basis @ own[:, tested])
    information = (kin.T @ kin) * departure[np.ix_(tested, tested)]
    freedom = rows - 2 - np.linalg.matrix_rank(information, tol=1e-8) / (judges - 1)
    if freedom < least_freedom or np.diag(information).min() < 1e-8:
        return None
    inverse = np.linalg.pinv(information, rcond=1e-8, hermitian=True)
    points = inverse @ (kin * gaps[:, tested]).sum(axis=0)
    residuals = gaps - (kin * points) @ departure[tested]
    noise = (residuals.T @ residuals / freedom)[np.ix_(tested, tested)]
    variances = np.diag(inverse @ ((kin.T @ kin) * noise) @ inverse)
    return _Fit(points, np.sqrt(variances.clip(0)), float(freedom), np.diag(inverse @ information) < 1 - 1e-6)


def _finding(worst: Preference, entangled: bool, controlled: Shift | None) -> tuple[Status, str]:
    points = worst.points
    size = f"{points.value:+z.1f} points ({points.low:+z.1f} to {points.high:+z.1f})"
    if not worst.flagged:
        return "passed", (
            f"No judge clearly favours its own lab, so keep them; the most is {size}, by {worst.judge}."
        )
    found = f"{worst.judge} gives writers from {worst.lab} {size} more than the other judges would"
    if entangled:
        found = f"Judges give their own labs' writers {size} on average (the data cannot say which)"
    found += f", of which {worst.reaches_score:.1f} reach the Writing Score"
    advice = "add judges from other labs, or replace the one at fault"
    status: Status = "failed" if controlled and controlled.upset else "warning"
    return status, f"{found}, and without it {effect(controlled)}: {advice}."


def _lab_skipped(why: str) -> OwnLab:
    return OwnLab(title=_LAB_TITLE, status="skipped", sentence=why)
