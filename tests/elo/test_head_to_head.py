import numpy as np
import pytest
from scipy import stats

from draftjury.elo.bradley_terry import holm, kendall_tau, sign_test, wilson


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (2, 8), (11, 0), (7, 7), (5100, 4900)])
def test_sign_test_and_wilson_match_scipy(wins, losses):
    expected = stats.binomtest(wins, wins + losses)
    assert sign_test(np.array(wins), np.array(losses)) == pytest.approx(expected.pvalue)
    interval = wilson(np.array(expected.statistic), np.array(wins + losses), 0.9)
    assert interval == pytest.approx(tuple(expected.proportion_ci(0.9, "wilson")))


def test_only_ties_are_no_evidence():
    assert sign_test(np.array(0), np.array(0)) == 1


def test_holm_steps_down_and_never_falls():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_tau_allows_for_ties():
    one, other = np.random.default_rng(0).integers(6, size=(2, 300)).astype(float)
    assert kendall_tau(one, other) == pytest.approx(stats.kendalltau(one, other).statistic)
    assert kendall_tau(one, np.zeros(300)) is None
