"""Which neighbours the board leaves unresolved, and what it would take to settle them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from draftjury.checks.report import NextSteps, Unresolved
from draftjury.checks.sensitivity import Reranker
from draftjury.checks.verdict import settling
from draftjury.elo.arrays import ROUNDING, Floats
from draftjury.elo.welch import t_quantile

# Standard errors beyond the test's own, for four chances in five of passing it.
_MARGIN = 0.84
# A gap that needs more than this many times today's data is too uncertain to plan for.
_MOST_GROWTH = 10
_LEAST_GROWTH = 2
# But up to this many drafts from each writer are within reach of the smallest board.
_FEW_DRAFTS = 60


@dataclass(frozen=True)
class Prices:
    """US dollars for one draft, as this board's drafts cost. None is unknown."""

    judging: float | None = None
    writing: Mapping[str, float | None] = field(default_factory=dict)
    """For the writers that the project generates."""

    def of(self, drafts: Mapping[str, int]) -> float | None:
        total = 0.0
        for writer, count in drafts.items():
            writing = self.writing.get(writer, 0.0)
            if self.judging is None or writing is None:
                return None
            total += count * (self.judging + writing)
        return total


def next_steps(ranker: Reranker | None, prices: Prices) -> NextSteps:
    if ranker is None:
        return NextSteps(
            sentence="To get an order, have every judge score at least two writers on every task."
        )
    rows = ranker.board.rows
    if ranker.board.primary_interval is None:
        return NextSteps(
            sentence="Add tasks, or a second draft from each writer, so that luck can be measured."
        )
    place = {writer: index for index, writer in enumerate(ranker.grid.writers)}
    means, variances = ranker.grid.moments(ranker.grid.scores)
    unresolved = tuple(
        _plan(ranker, prices, [place[ahead.writer], place[behind.writer]], means, variances)
        for ahead, behind in pairwise(rows)
        if not ahead.separated
    )
    return NextSteps(
        sentence=settling(unresolved, len(rows) - 1, ranker.settings.floor), unresolved=unresolved
    )


def _plan(ranker: Reranker, prices: Prices, pair: list[int], means: Floats, variances: Floats) -> Unresolved:
    """Size the next round as if today's gap in score were the true one."""
    grid, settings = ranker.grid, ranker.settings
    ahead, behind = (grid.writers[index] for index in pair)
    gaps, sizes = means[pair[0]] - means[pair[1]], grid.sizes[pair]
    gap, tasks, size = float(gaps.mean()), len(gaps), float(sizes.mean())
    plan = Unresolved(
        ahead=ahead, behind=behind, score_gap=gap, remedy="neither", more=None, new_drafts=None, cost=None
    )
    if abs(gap) <= settings.floor + ROUNDING:
        return plan
    # The variance of a task's gap: from the luck of the drafts, and in all.
    luck = float((variances[pair] * (sizes - 1)).sum() / max(1, (sizes - 1).sum()) * 2 / size)
    total = max(luck, float(gaps.var(ddof=1))) if tasks > 1 else luck
    reach = float(t_quantile(math.inf, settings.confidence)) + _MARGIN
    row = ranker.rows[pair[0]]
    lead = row.elo - ranker.rows[pair[1]].elo
    # Games hold less than scores do, so the Elo gap's own interval may ask for up to twice as much.
    by_elo = ((lead - row.gap_low) / lead) ** 2 if row.gap_low is not None and lead > ROUNDING else 1.0
    # Where the gap changes from task to task, more drafts would settle it for these tasks alone.
    by_drafts = ranker.board.primary_interval == "drafts" and reach**2 * (total - luck) / tasks < gap**2
    by_score = reach**2 * total / tasks / gap**2
    growth = max(by_score, min(by_elo, 2 * by_score), _LEAST_GROWTH)
    if growth > max(_MOST_GROWTH, _FEW_DRAFTS / (tasks * size)):
        return plan
    if by_drafts:
        more = math.ceil(round(size * (growth - 1), 6))
        drafts = dict.fromkeys((ahead, behind), more * tasks)
    else:
        more = math.ceil(round(tasks * (growth - 1), 6))
        each = np.rint(grid.sizes.mean(axis=1)).astype(int) * more
        drafts = dict(zip(grid.writers, each.tolist(), strict=True))
    return Unresolved(
        ahead=ahead,
        behind=behind,
        score_gap=gap,
        remedy="drafts" if by_drafts else "tasks",
        more=more,
        new_drafts=sum(drafts.values()),
        cost=prices.of(drafts),
    )
