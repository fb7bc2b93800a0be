from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from draftjury.elo.arrays import Grid
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import play
from tests.elo.oracle import random_cells, welch_result


def results(cells, **chosen):
    grid = Grid.of({(f"w{index:02}", "task"): cell for index, cell in enumerate(cells)})
    return (play(grid, grid.scores[np.newaxis], RatingSettings(**chosen)).ravel() / 2).tolist()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([64.4], [63.4], 0.5),  # In floating point this gap is just over 1.
        ([64.4] * 3, [63.4] * 7, 0.5),
        ([64.41], [63.4], 1),
        ([70.1] * 3, [71.2] * 3, 0),
        ([80], [40, 99, 70], 1),
        ([80, 80, 80], [40, 99, 70], 0.5),
        ([70.9, 70.91, 70.92], [70, 70.01, 70.02], 0.5),
    ],
)
def test_the_floor_and_cells_without_variance(a, b, expected):
    assert results([a, b]) == [expected]
    assert results([b, a]) == [1 - expected]


tenths = st.integers(600, 700).map(lambda tenth: tenth / 10)
cell = st.lists(tenths, min_size=1, max_size=8) | st.builds(lambda x, n: [x] * n, tenths, st.integers(2, 7))


@given(
    st.lists(cell, min_size=2, max_size=4), st.sampled_from([0, 1, 2.5]), st.sampled_from([0.5, 0.95, 0.999])
)
def test_outcomes_equal_scipy(cells, floor, confidence):
    expected = [welch_result(a, b, floor, confidence) for a, b in combinations(cells, 2)]
    assert results(cells, floor=floor, confidence=confidence) == expected


def test_a_field_of_unequal_cells_equals_scipy():
    cells = list(random_cells(40, 1, [1, 2, 3, 5, 10]).values())
    assert results(cells) == [welch_result(a, b) for a, b in combinations(cells, 2)]


@pytest.mark.parametrize(("nudge", "expected"), [(1e-8, 1), (-1e-8, 0.5)])
@pytest.mark.parametrize(
    ("a", "b"), [([-3, 3], [0, 0]), ([-4, 1, 3], [-2, -1, 0, 1, 2]), ([-9, 9], [-1, 0, 1])]
)
def test_the_threshold_is_exact(a, b, nudge, expected):
    errors = np.array([np.var(side, ddof=1) / len(side) for side in (a, b)])
    freedom = errors.sum() ** 2 / (errors**2 / [len(a) - 1, len(b) - 1]).sum()
    threshold = stats.t.ppf(0.975, freedom) * np.sqrt(errors.sum())
    assert results([np.add(a, threshold + nudge).tolist(), b]) == [expected]
