import csv
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury import IncompleteError
from draftjury.calibration.line import drift, fit
from tests.projects import judged, text

SCORES = st.lists(st.integers(0, 100).map(float), min_size=30, max_size=30)


def assert_matches_moments_and_keeps_order(raw, target):
    line = fit(raw, target)
    mapped = np.array([line.apply(value) for value in raw])
    assert mapped.mean() == pytest.approx(np.mean(target), abs=1e-9)
    assert line.shifted_only or mapped.std() == pytest.approx(np.std(target))
    order = np.argsort(raw)
    assert (np.sign(np.diff(mapped[order])) == np.sign(np.diff(np.array(raw)[order]))).all()


@given(SCORES, SCORES)
def test_a_line_matches_moments_and_keeps_order(raw, target):
    assert_matches_moments_and_keeps_order(raw, target)


def test_with_no_spread_only_the_mean_is_shifted():
    line = fit([50.0] * 30, [60.0, 80.0] * 15)
    assert (line.slope, line.intercept, line.shifted_only) == (1, 20, True)


def test_drift_is_the_gap_in_mean_and_the_ratio_of_spread():
    moved = drift(fit([0, 10], [20, 40]), [0, 20], [20, 40])
    assert (moved.mean_gap, moved.spread_ratio) == pytest.approx((10, 2))


@pytest.mark.parametrize("table", ["hanna/scores.csv", "story-bench/scores.csv"])
def test_each_public_judge_is_aligned_to_the_others(public_data, table):
    metrics = defaultdict(lambda: defaultdict(dict))
    with (public_data / table).open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            draft = row["task"], row["writer"], row["draft"]
            metrics[row["metric"]][draft][row["judge"]] = round(float(row["score"]), 6)
    fitted = 0
    for drafts in metrics.values():
        for judge in {name for row in drafts.values() for name in row}:
            shared = [row for row in drafts.values() if judge in row and len(row) > 1]
            target = [np.mean([score for name, score in row.items() if name != judge]) for row in shared]
            assert_matches_moments_and_keeps_order([row[judge] for row in shared], target)
            fitted += 1
    assert fitted >= 3


def test_a_calibration_is_fitted_once_and_a_new_writer_leaves_it_alone(empty_desk):
    desk = empty_desk.fill(drafts=5)
    desk.configure(judges=["judge-a", "jev"])
    first = desk.project.run().board
    # The typed judge's raw score is a line in quality, so calibration must turn it into judge-a's.
    jev = desk.project.trace("bo", "tide", 1).scorecard.metrics["hook"].judges["jev"]
    assert jev.raw == pytest.approx(50 + 25 * 0.61)
    assert jev.calibrated == pytest.approx(judged(61, "judge-a", "hook"))
    before = desk.scores()

    desk.server.levels = lambda seen, name: [0, 0, 0, 0, 1]
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/di/1.md", text(10))
    second = desk.project.run().board
    assert [each.line for each in second.calibration] == [each.line for each in first.calibration]
    assert all(each.drift.mean_gap > 1 for each in second.calibration)
    assert before.items() <= desk.scores().items()
    hook = desk.project.trace("di", "tide", 1).scorecard.metrics["hook"]
    assert hook.judges["jev"].calibrated == pytest.approx(205)
    assert hook.score == 100
    assert not desk.project.score(text(70), task="tide").provisional
    assert desk.project.verify().ok


def test_too_few_drafts_to_calibrate_give_no_board(desk):
    desk.configure(judges=["judge-a", "jev"])
    with pytest.raises(IncompleteError, match="takes 30 fully judged drafts, and 12"):
        desk.project.run()
    assert desk.server.requests == []
