"""Ranking the same writers another way: whether the board rests on one judge, task, weighting or method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from draftjury.checks.maths import Mask, known, spearman
from draftjury.checks.panel import Panel
from draftjury.checks.report import Sensitivity, Shift
from draftjury.checks.verdict import clear_leads
from draftjury.elo.arrays import ROUNDING, Floats, Grid, places
from draftjury.elo.standings import RatingSettings, Standing
from draftjury.elo.welch import Outcomes, pairs, play
from draftjury.scoring.board import Board

# A writer on a long board has so many clear rivals that noise alone can carry it past one or two.
_UPSET_SHARE = 0.05


_NO_ORDER = "Fewer than two writers are fully scored on every task, so there is no order to test."
_MOST_REWEIGHED = 12


@dataclass(frozen=True, eq=False)
class Reranker:
    """`panel` holds just the drafts that the board ranks. Arrays follow `panel.writers`."""

    panel: Panel
    board: Board
    settings: RatingSettings
    ranked: Mask
    """Which drafts of the whole panel those are."""

    @classmethod
    def of(cls, whole: Panel, board: Board, settings: RatingSettings) -> "Reranker":
        writers = {row.writer for row in board.rows}
        ranked = np.array([each.writer in writers for each in whole.ids])
        return cls(whole.only(ranked), board, settings, ranked)

    def corrected(self, label: str, scores: Floats) -> Shift:
        """`scores` are of the whole panel's drafts."""
        return self.rescored({label: scores[self.ranked]})[0]

    @cached_property
    def rows(self) -> list[Standing]:
        return sorted(self.board.rows, key=lambda row: row.writer)

    @cached_property
    def elo(self) -> Floats:
        return np.array([row.elo for row in self.rows])

    @cached_property
    def grid(self) -> Grid:
        return self._grid(self.panel.scores)

    def _grid(self, scores: Floats) -> Grid:
        panel, scored = self.panel, known(scores)
        cell, scores = panel.cell[scored], scores[scored]
        sizes = np.bincount(cell).reshape(len(panel.writers), len(panel.tasks))
        return Grid(panel.writers, panel.tasks, sizes, scores[np.lexsort((scores, cell))])

    @cached_property
    def scores(self) -> Floats:
        return np.array([row.score for row in self.rows])

    @cached_property
    def won(self) -> Floats:
        return np.array([row.wins - row.losses for row in self.rows], dtype=float)

    def rescored(self, variants: Mapping[str, Floats]) -> tuple[Shift, ...]:
        """Each variant has a score for every cell. Games won give Elo's order, at a fraction of its cost."""
        return _worst_first(
            self.shift(
                label,
                self._won(self._play(self._grid(scores))),
                self.won,
                self.panel.cell_means(scores).mean(axis=1),
            )
            for label, scores in variants.items()
        )

    def without_each_task(self) -> tuple[Shift, ...]:
        panel = self.panel
        orders = [self.won - self._won(task[np.newaxis]) for task in self._play(self.grid)]
        means = panel.cell_means(panel.scores)
        others = (means.sum(axis=1) - means.T) / (len(panel.tasks) - 1)
        return _worst_first(
            self.shift(f"without {task}", order, self.won, scores)
            for task, order, scores in zip(panel.tasks, orders, others, strict=True)
        )

    def shift(self, label: str, order: Floats, baseline: Floats, scores: Floats | None = None) -> Shift:
        writers = self.panel.writers
        ranks = places(order)[0]
        moves = np.abs(ranks - places(baseline)[0])
        leaders = np.flatnonzero(ranks == 1)
        overturned = self._clear & (order[:, np.newaxis] <= order + ROUNDING)
        points, gainer = None, None
        if scores is not None:
            change = scores - self.scores
            change = (change - np.median(change)).round(8)
            points = float(change[np.abs(change).argmax()])
            gainer = writers[np.abs(change).argmax()] if points else None
        return Shift(
            label=label,
            spearman=spearman(baseline, order),
            largest_move=int(moves.max()),
            mover=writers[moves.argmax()] if moves.any() else None,
            leader=writers[leaders[0]] if len(leaders) == 1 else None,
            points=points,
            points_writer=gainer,
            overturned=int(overturned.sum()),
            upset=self._upset(overturned),
        )

    @cached_property
    def _clear(self) -> Mask:
        place = {row.writer: index for index, row in enumerate(self.board.rows)}
        order = [place[writer] for writer in self.panel.writers]
        return clear_leads(self.board.rows)[np.ix_(order, order)]

    def _upset(self, overturned: Mask) -> tuple[str, str] | None:
        if not overturned.any():
            return None
        lost, clear = (each.sum(axis=0) + each.sum(axis=1) for each in (overturned, self._clear))
        shaken = lost >= np.maximum(1, _UPSET_SHARE * clear)
        ahead, behind = np.nonzero(overturned & (shaken[:, np.newaxis] | shaken))
        if not len(ahead):
            return None
        widest = (self.elo[ahead] - self.elo[behind]).round(6).argmax()
        return self.panel.writers[ahead[widest]], self.panel.writers[behind[widest]]

    def _play(self, grid: Grid) -> Outcomes:
        outcomes: Outcomes = play(grid, grid.scores[np.newaxis], self.settings)[0]
        return outcomes

    def _won(self, outcomes: Outcomes) -> Floats:
        """Each writer's wins less losses."""
        writers = len(self.rows)
        first, second = pairs(writers)
        lead = outcomes.sum(axis=0, dtype=np.int32) - len(outcomes)
        return (np.bincount(first, lead, writers) - np.bincount(second, lead, writers)).astype(float)


def _worst_first(shifts: Iterable[Shift]) -> tuple[Shift, ...]:
    def harm(shift: Shift) -> tuple[bool, int, float, float]:
        likeness = shift.spearman if shift.spearman is not None else float(not shift.largest_move)
        return shift.upset is None, -shift.overturned, likeness, -abs(shift.points or 0)

    return tuple(sorted(shifts, key=harm))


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
    return _finding(title, ranker.rescored(variants), "any one judge is left out", advice)


def tasks_left_out(ranker: Reranker | None) -> Sensitivity:
    title = "Leave one task out"
    if ranker is None:
        return _skipped(title, _NO_ORDER)
    if len(ranker.panel.tasks) == 1:
        return _skipped(title, "There is one task, and the ranking may not hold on another; add tasks.")
    advice = "add tasks, as that one decides their order"
    return _finding(title, ranker.without_each_task(), "any one task is left out", advice)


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
    return _finding(title, shifts, "the weights are equal, or one is halved or doubled", advice)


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
    return _finding(title, tuple(shifts), "writers are ranked by mean score or by games won", advice)


def _moves(shift: Shift) -> str:
    if not shift.largest_move:
        return "no writer changes place"
    return f"no writer moves more than {shift.largest_move} place{'s' * (shift.largest_move > 1)}"


def effect(shift: Shift | None) -> str:
    """What a correction does to the board, as a clause."""
    if shift is None:
        return "there is no order to change"
    return "{} loses its clear lead over {}".format(*shift.upset) if shift.upset else _moves(shift)


def _finding(title: str, shifts: tuple[Shift, ...], when: str, advice: str) -> Sensitivity:
    worst, farthest = shifts[0], max(shifts, key=lambda shift: shift.largest_move)
    if worst.upset:
        opening = worst.label[0].upper() + worst.label[1:]
        sentence = f"{opening}, {effect(worst)}: {advice}."
        return Sensitivity(title=title, status="warning", sentence=sentence, shifts=shifts)
    sentence = f"When {when}, {_moves(farthest)}"
    if farthest.largest_move:
        sentence += f" ({farthest.mover}, {farthest.label}), so the clear leads do not rest on that choice."
    else:
        sentence += ", so the order does not rest on that choice."
    return Sensitivity(title=title, status="passed", sentence=sentence, shifts=shifts)


def _skipped(title: str, why: str) -> Sensitivity:
    return Sensitivity(title=title, status="skipped", sentence=why)
