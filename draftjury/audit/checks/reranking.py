"""Ranking the same writers another way, and measuring what that does to the board."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from draftjury.audit.checks.maths import Mask, spearman
from draftjury.audit.checks.panel import Panel
from draftjury.audit.checks.report import Shift
from draftjury.elo.cells import ROUNDING, Floats, Grid
from draftjury.elo.places import places
from draftjury.elo.ranking import point_ratings
from draftjury.elo.settings import RatingSettings
from draftjury.elo.standings import Standing
from draftjury.elo.welch import Outcomes, pairs, play
from draftjury.scoring.board import Board

# Past either limit, playing every variant through Elo would take minutes.
_MOST_ELO_GAMES = 250_000
_MOST_ELO_TASKS = 60
# A writer on a long board has so many clear rivals that noise alone can carry it past one or two.
_UPSET_SHARE = 0.05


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
        return Grid.of(self.panel.cells(self.panel.scores))

    @cached_property
    def scores(self) -> Floats:
        return np.array([row.score for row in self.rows])

    @cached_property
    def won(self) -> Floats:
        return np.array([row.wins - row.losses for row in self.rows], dtype=float)

    @cached_property
    def ranked_by(self) -> Literal["elo", "games"]:
        tasks = len(self.panel.tasks)
        small = tasks <= _MOST_ELO_TASKS and tasks * math.comb(len(self.rows), 2) <= _MOST_ELO_GAMES
        return "elo" if small else "games"

    def rescored(self, variants: Mapping[str, Floats]) -> tuple[Shift, ...]:
        """Each variant has a score for every cell."""
        boards = map(self.panel.cells, variants.values())
        if self.ranked_by == "elo":
            orders: Iterable[Floats] = [each.elo for each in point_ratings(list(boards), self.settings)]
        else:
            orders = (self._won(self._play(Grid.of(cells))) for cells in boards)
        return _worst_first(
            self.shift(label, order, self._baseline, self.panel.cell_means(scores).mean(axis=1))
            for (label, scores), order in zip(variants.items(), orders, strict=True)
        )

    def without_each_task(self) -> tuple[Shift, ...]:
        panel = self.panel
        if self.ranked_by == "elo":
            cells = panel.cells(panel.scores).items()
            boards = [{key: cell for key, cell in cells if key[1] != task} for task in panel.tasks]
            orders = [each.elo for each in point_ratings(boards, self.settings)]
        else:
            orders = [self._baseline - self._won(task[np.newaxis]) for task in self._play(self.grid)]
        means = panel.cell_means(panel.scores)
        others = (means.sum(axis=1) - means.T) / (len(panel.tasks) - 1)
        return _worst_first(
            self.shift(f"without {task}", order, self._baseline, scores)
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
    def _baseline(self) -> Floats:
        return self.elo if self.ranked_by == "elo" else self.won

    @cached_property
    def _clear(self) -> Mask:
        """Where the row's interval lies wholly above the column's."""
        low, high = np.array([(row.elo_low, row.elo_high) for row in self.rows], dtype=float).T
        return np.asarray(low[:, np.newaxis] > high)

    @property
    def separates(self) -> bool:
        return bool(self._clear.any())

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
