import numpy as np
import pytest
from scipy import stats

from benchmarks.interval_coverage import Scenario, as_cells, coverage, false_separations
from draftjury.elo.arrays import Grid
from draftjury.elo.intervals import Corrected, Noise, Percentiles, rank_odds, spread
from draftjury.elo.ranking import rank_writers
from draftjury.elo.standings import RatingSettings

DEFAULT = RatingSettings()


@pytest.mark.parametrize("skewed", [False, True])
def test_the_default_interval_covers(skewed):
    everyone, top_three, ranks = coverage(Scenario(8, 3, 3, skewed), 40)
    assert 0.935 <= everyone <= 0.98
    assert min(top_three, ranks) >= 0.9


def test_plain_percentiles_cover_less():
    assert coverage(Scenario(8, 3, 3, skewed=True), 20, "percentile")[0] < 0.9


def test_the_task_interval_covers():
    assert 0.91 <= coverage(Scenario(8, 5, 1, skewed=False, over="tasks"), 30)[0] <= 0.99


@pytest.mark.parametrize("size", [(2, 3, 3), (2, 6, 1)])
def test_equal_writers_are_seldom_separated(size):
    assert false_separations(size, 60) <= 0.07


def test_the_task_interval_is_wide_for_a_writer_who_depends_on_the_task():
    scores = np.random.default_rng(0).normal([[[80]], [[70]], [[60]], [[70]]], 1, (4, 8, 4))
    scores[3] += np.tile([[25], [-25]], (4, 1))
    rows = {row.writer: row for row in rank_writers(as_cells(scores), DEFAULT).rows}
    uneven = rows["w003"]
    assert uneven.task_high - uneven.task_low > 5 * (uneven.elo_high - uneven.elo_low)


def corrected(elo, deviations, freedom=np.inf, lean=0.0):
    each = np.ones(len(elo))
    return Corrected(
        np.array(elo), deviations, 0 * each, 0.01 * each, freedom * each, lean * each, 0 * each, DEFAULT
    )


def test_a_gap_is_judged_by_its_own_resamples():
    shared, own = np.random.default_rng(0).normal(size=(2, 200, 1))
    spread = corrected([1510, 1500], 30 * shared + own * [1, -1], freedom=9)
    low, high = spread.bounds()
    assert low[0] < high[1]
    expected = stats.t.interval(0.95, 9, 10, 2 * own.std(ddof=1))
    assert [bound[0] for bound in spread.gap_bounds(np.array([1, 1]))] == pytest.approx(expected)
    assert expected[0] > 0


def test_a_long_tail_lengthens_only_its_own_side():
    deviations = np.random.default_rng(0).normal(size=(200, 1))
    low, high = corrected([0], deviations, lean=-0.5).bounds()
    assert np.array([low, high]).ravel() / deviations.std(ddof=1) == pytest.approx([-2.46, 1.96], abs=1e-3)


def test_top_chances_follow_the_normal_curve():
    spread = corrected([1510, 1500], np.random.default_rng(0).normal(0, 10, (4000, 2)))
    best, worst, chance = rank_odds(spread.plausible(), RatingSettings(top_k=1))
    assert chance == pytest.approx(stats.norm.cdf([0.5**0.5, -(0.5**0.5)]), abs=0.02)
    assert (best.tolist(), worst.tolist()) == ([1, 1], [2, 2])


def test_rank_ranges_drop_the_tails_and_ties_divide_a_place():
    samples = np.array([[3.0, 2, 2]] * 195 + [[1.0, 3, 2]] * 5)
    best, worst, chance = rank_odds(Percentiles(samples, DEFAULT).plausible(), RatingSettings(top_k=2))
    assert (best.tolist(), worst.tolist()) == ([1, 2, 2], [1, 3, 3])
    assert chance == pytest.approx([0.975, 0.5125, 0.5125])


def test_a_tight_writer_is_steadied_and_an_erratic_one_is_not():
    drafts = {"a": [70, 70, 70], "b": [67, 70, 73], "c": [40, 70, 100]}
    noise = Noise.of(Grid.of({(writer, task): cell for writer, cell in drafts.items() for task in "xy"}))
    assert noise.scale == pytest.approx([(4 * 9 / 8) ** 0.5, 3, 30])
    assert noise.freedom.tolist() == [8, 8, 8]
    assert (noise.shape.mean(), noise.shape.var(), noise.skewness) == pytest.approx((0, 1, 0))


def test_only_a_writer_near_the_ceiling_is_pulled_toward_the_resamples_mean():
    grid = Grid.of({(name, "t"): [50.0, 52.0, 57.0] for name in "abc"})
    elo, none = np.array([4000.0, 1500.0, -1000.0]), np.zeros(3)
    scatter = np.random.default_rng(0).normal(0, 10, (200, 3))
    level, lower = (
        spread(grid, elo, none, elo + scatter - scatter.mean(0) - drop, "drafts", DEFAULT) for drop in (0, 30)
    )
    assert lower.bounds()[0] - level.bounds()[0] == pytest.approx([-30 * 4 / 9, 0, -30 * 4 / 9], abs=0.01)
    assert lower.bounds()[1] == pytest.approx(level.bounds()[1])
