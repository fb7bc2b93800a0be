"""The method written plainly, for the fast code to be compared with."""

import warnings
from itertools import combinations
from statistics import fmean, variance

import numpy as np
from scipy import stats

from draftjury.elo.arrays import game_order


def welch_result(a, b, floor=1.0, confidence=0.95):
    """The first side's score: 1, 0.5 or 0."""
    gap = round(fmean(a) - fmean(b), 9)
    decided = abs(gap) > floor
    if decided and min(len(a), len(b)) > 1 and variance(a) + variance(b) > 0:
        with warnings.catch_warnings(action="ignore"):  # SciPy warns about a side with no variance.
            decided = stats.ttest_ind(a, b, equal_var=False).pvalue < 1 - confidence
    return float(gap > 0) if decided else 0.5


def plain_elo(games, writers, settings):
    """Ratings from (first, second, first's score) games, in the product's shuffled orders."""
    by_order = []
    for order in range(settings.orders):
        rating = dict.fromkeys(writers, settings.start)
        shuffled = [games[index] for index in game_order(settings.seed, order, len(games))]
        for a, b, result in shuffled * settings.passes:
            change = settings.k * (result - 1 / (1 + 10 ** ((rating[b] - rating[a]) / 400)))
            rating[a] += change
            rating[b] -= change
        by_order.append(rating)
    points = dict.fromkeys(writers, 0.0)
    for a, b, result in games:
        points[a] += result
        points[b] += 1 - result
    return {
        writer: fmean(
            rating[peer] for rating in by_order for peer in writers if points[peer] == points[writer]
        )
        for writer in writers
    }


def plain_board(cells, settings):
    writers, tasks = (sorted(set(names)) for names in zip(*cells, strict=True))
    games = [
        (a, b, welch_result(cells[a, task], cells[b, task], settings.floor, settings.confidence))
        for task in tasks
        for a, b in combinations(writers, 2)
    ]
    return plain_elo(games, writers, settings)


def random_cells(writers, tasks, drafts, seed=0):
    """`drafts` is a cell size, or a list of sizes to choose from."""
    rng = np.random.default_rng(seed)
    return {
        (f"w{writer:02}", f"t{task}"): rng.normal(quality, 3, rng.choice(np.atleast_1d(drafts))).tolist()
        for writer, quality in enumerate(rng.normal(70, 6, writers))
        for task in range(tasks)
    }
