"""Whether the ranking rests on one judge, one task, the weights or the rating method."""

import numpy as np

from draftjury.audit.checks.report import Sensitivity, Shift
from draftjury.audit.checks.reranking import Reranker

_NO_ORDER = "Fewer than two writers are fully scored on every task, so there is no order to test."
_MOST_REWEIGHED = 12


def judges_left_out(ranker: Reranker | None) -> Sensitivity:
    title = "Leave one judge out"
    if ranker is None:
        return _skipped(title, _NO_ORDER)
    panel = ranker.panel
    if len(panel.main_judges) < 2:
        return _skipped(title, "There is no second judge to fall back on; add one to see whether they agree.")
    variants = {
        f"without {name}": panel.per_draft(panel.finished(panel.mean_without(code)))
        for name, code in panel.main_judges.items()
    }
    variants = {label: each for label, each in variants.items() if not np.isnan(panel.cell_means(each)).any()}
    if not variants:
        return _skipped(title, "Each judge alone scored some writer on some task; have two score each draft.")
    advice = "read that judge's scores for these two before you trust their order"
    return _verdict(title, ranker, ranker.rescored(variants), "any one judge is left out", advice)


def tasks_left_out(ranker: Reranker | None) -> Sensitivity:
    title = "Leave one task out"
    if ranker is None:
        return _skipped(title, _NO_ORDER)
    if len(ranker.panel.tasks) == 1:
        return _skipped(title, "There is one task, and the ranking may not hold on another; add tasks.")
    advice = "add tasks, as that one decides their order"
    return _verdict(title, ranker, ranker.without_each_task(), "any one task is left out", advice)


def other_weights(ranker: Reranker | None) -> Sensitivity:
    title = "Other weights"
    if ranker is None:
        return _skipped(title, _NO_ORDER)
    panel = ranker.panel
    counted = panel.weight > 0
    if np.bincount(panel.draft, counted).max() < 2:
        return _skipped(title, "Each draft is scored on one metric, so there are no weights to vary.")
    totals = np.bincount(panel.metric, panel.weight)
    heaviest = np.argsort(-totals.round(6), kind="stable")[:_MOST_REWEIGHED]
    weights = {"with equal weights": counted * 1.0} if np.ptp(panel.weight[counted]) else {}
    for metric in heaviest[totals[heaviest] > 0]:
        for word, factor in (("halved", 0.5), ("doubled", 2.0)):
            label = f"with the weight of {panel.metrics[metric]} {word}"
            weights[label] = np.where(panel.metric == metric, factor, 1) * panel.weight
    marks = panel.finished(panel.judged)
    shifts = ranker.rescored(
        {label: panel.per_draft(marks, each.astype(np.float64)) for label, each in weights.items()}
    )
    advice = "make sure that the weights say what you value, as they decide this order"
    return _verdict(title, ranker, shifts, "the weights are equal, or one is halved or doubled", advice)


def other_methods(ranker: Reranker | None) -> Sensitivity:
    title = "Other ranking methods"
    if ranker is None:
        return _skipped(title, _NO_ORDER)
    shifts = [
        ranker.shift("by mean score", ranker.scores, ranker.elo),
        # Where every pair plays equally often, Bradley-Terry's order is exactly that of the games won.
        ranker.shift("by Bradley-Terry", ranker.won, ranker.elo),
    ]
    shifts.sort(key=lambda shift: (shift.upset is None, -shift.largest_move))
    advice = "look at their scores task by task, as Elo counts wins and ignores their size"
    return _verdict(title, ranker, tuple(shifts), "writers are ranked by mean score or Bradley-Terry", advice)


def _moves(shift: Shift) -> str:
    if not shift.largest_move:
        return "no writer changes place"
    return f"no writer moves more than {shift.largest_move} place{'s' * (shift.largest_move > 1)}"


def effect(shift: Shift | None) -> str:
    """What a correction does to the board, as a clause."""
    if shift is None:
        return "there is no order to change"
    return "{} loses its clear lead over {}".format(*shift.upset) if shift.upset else _moves(shift)


def _verdict(title: str, ranker: Reranker, shifts: tuple[Shift, ...], when: str, advice: str) -> Sensitivity:
    worst, farthest = shifts[0], max(shifts, key=lambda shift: shift.largest_move)
    if worst.upset:
        opening = worst.label[0].upper() + worst.label[1:]
        sentence = f"{opening}, {effect(worst)}: {advice}."
        return Sensitivity(title=title, status="warning", sentence=sentence, shifts=shifts)
    sentence = f"When {when}, {_moves(farthest)}"
    if not farthest.largest_move:
        sentence += ", so the order does not rest on that choice."
    elif ranker.separates:
        sentence += f" ({farthest.mover}, {farthest.label}), and you can rely on the board's clear leads."
    else:
        sentence += f" ({farthest.mover}, {farthest.label}), but no lead is clear yet, so rely on none."
    return Sensitivity(title=title, status="passed", sentence=sentence, shifts=shifts)


def _skipped(title: str, why: str) -> Sensitivity:
    return Sensitivity(title=title, status="skipped", sentence=why)
