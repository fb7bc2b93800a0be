import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from draftjury.elo.ranking import rank_writers
from draftjury.elo.standings import RatingSettings, Standings
from draftjury.errors import InputError
from tests.elo.oracle import random_cells

DEFAULT = RatingSettings()
QUICK = RatingSettings(orders=4, replicates=40)


def board(tasks, settings=DEFAULT, **drafts):
    """Each writer hands in the same scores on every task."""
    cells = {(writer, f"t{task}"): scores for writer, scores in drafts.items() for task in range(tasks)}
    return rank_writers(cells, settings)


def test_a_clear_board():
    standings = board(4, ada=[90, 91, 92], bo=[70, 71, 72], cy=[50, 51, 52])
    assert [(r.writer, r.rank, r.score, r.wins, r.draws, r.losses, r.separated) for r in standings.rows] == [
        ("ada", 1, 91, 8, 0, 0, True),
        ("bo", 2, 71, 4, 0, 4, True),
        ("cy", 3, 51, 0, 0, 8, None),
    ]
    assert [(row.rank_low, row.rank_high) for row in standings.rows] == [(1, 1), (2, 2), (3, 3)]
    assert (standings.draw_rate, standings.primary_interval, standings.notes) == (0, "drafts", ())


def test_the_score_weighs_tasks_equally():
    (row,) = rank_writers({("ada", "x"): [90], ("ada", "y"): [50, 60, 70]}, DEFAULT).rows
    assert row.score == 75


def test_identical_results_share_a_rank():
    rows = board(3, ada=[80, 82, 84], twin=[84, 82, 80], cy=[50, 51, 52]).rows
    assert [(row.rank, row.score_rank, row.ranks_disagree) for row in rows[:2]] == [(1, 1, False)] * 2
    assert (rows[0].elo, rows[0].separated, rows[2].rank) == (rows[1].elo, False, 3)


def test_an_erratic_writer_is_flagged():
    standings = board(3, best=[90, 91, 92], good=[70, 71, 72], fair=[65, 66, 67], erratic=[20, 60, 99])
    erratic = next(row for row in standings.rows if row.writer == "erratic")
    assert (erratic.rank, erratic.score_rank, erratic.ranks_disagree, erratic.draw_rate) == (2, 4, True, 1)
    assert not standings.rows[0].ranks_disagree


@pytest.mark.parametrize(
    "drafts", [{"ada": [70, 80]}, {"ada": [70], "bo": [60]}, {"ada": [7, 7], "bo": [5, 5]}]
)
def test_no_interval_where_nothing_can_be_resampled(drafts):
    standings = board(1, **drafts)
    top = standings.rows[0]
    assert {top.elo_low, top.task_high, top.rank_low, top.top_k_chance, top.separated} == {None}
    assert standings.primary_interval is None
    assert "no interval" in standings.notes[-1]


def test_one_task_has_only_the_draft_interval():
    standings = rank_writers(random_cells(4, 1, 5), DEFAULT)
    assert all(row.elo_low < row.elo < row.elo_high and row.task_low is None for row in standings.rows)
    assert "no task interval" in standings.notes[-1]


def test_single_drafts_use_the_task_interval():
    standings = rank_writers(random_cells(4, 5, 1), DEFAULT)
    assert standings.primary_interval == "tasks"
    assert all((row.elo_low, row.elo_high) == (row.task_low, row.task_high) for row in standings.rows)
    assert "In 30 of 30 games a writer had a single draft" in standings.notes[0]


@pytest.mark.parametrize(("single_cells", "primary"), [(2, "drafts"), (3, "tasks")])
def test_a_writer_with_mostly_single_drafts_brings_the_task_interval(single_cells, primary):
    cells = random_cells(4, 4, 3) | {("w00", f"t{task}"): [70] for task in range(single_cells)}
    standings = rank_writers(cells, DEFAULT)
    assert standings.primary_interval == primary
    assert f"In {3 * single_cells} of 24 games" in standings.notes[0]


def test_rounding_is_not_variance():
    standings = board(2, ada=[70.1] * 3, bo=[0.1 + 0.2, 0.3, 0.3])
    assert "2 of 2 games neither writer's drafts varied" in standings.notes[0]
    assert standings.primary_interval == "tasks"


@pytest.mark.parametrize(("tasks", "separated"), [(2, False), (3, False), (8, True)])
def test_a_clean_sweep_of_few_tasks_settles_nothing(tasks, separated):
    top = board(tasks, ada=[80], bo=[60]).rows[0]
    assert top.separated is separated
    assert top.elo_high - top.elo_low > 20


def test_percentiles_without_width_are_left_out():
    standings = board(3, RatingSettings(interval="percentile"), ada=[80], bo=[60])
    top = standings.rows[0]
    assert {top.elo_low, top.separated, top.rank_low, top.top_k_chance} == {None}
    assert "no width" in standings.notes[-1]


def test_the_order_of_rows_and_drafts_changes_nothing():
    cells, rng = random_cells(7, 3, [2, 3, 6]), random.Random(0)
    shuffled = {key: rng.sample(cells[key], len(cells[key])) for key in rng.sample(list(cells), len(cells))}
    assert rank_writers(shuffled, QUICK) == rank_writers(cells, QUICK)


def test_the_seed_error_is_the_spread_over_seeds():
    cells = random_cells(12, 4, 1)
    boards = [rank_writers(cells, RatingSettings(seed=seed, replicates=20)) for seed in range(12)]
    ratings = [[row.elo for row in board.rows] for board in boards]
    spread = np.sqrt(np.var(ratings, axis=0, ddof=1).mean())
    assert rank_writers(cells, DEFAULT).seed_error == pytest.approx(spread, rel=0.25)


@given(st.integers(2, 5), st.integers(2, 4), st.sampled_from([1, 2, [1, 3], [2, 6]]), st.integers(0, 999))
def test_every_board_is_coherent(writers, tasks, drafts, seed):
    standings = rank_writers(random_cells(writers, tasks, drafts, seed), QUICK)
    assert Standings.model_validate_json(standings.model_dump_json()) == standings
    assert np.mean([row.elo for row in standings.rows]) == pytest.approx(1500)
    assert sum(row.top_k_chance for row in standings.rows) == pytest.approx(min(3, writers))
    for row in standings.rows:
        assert row.task_low <= row.elo_low < row.elo < row.elo_high <= row.task_high
        assert 1 <= row.rank_low <= row.rank <= row.rank_high <= writers
        assert row.wins + row.draws + row.losses == tasks * (writers - 1)
    for ahead, behind in zip(standings.rows, standings.rows[1:], strict=False):
        assert ahead.gap_low < ahead.elo - behind.elo < ahead.gap_high


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({}, "nothing to rank"),
        ({("ada", "x"): [1], ("bo", "y"): [1]}, '"ada" has no score for task "y"'),
        ({("ada", "x"): [float("nan")]}, "finite"),
        ({(str(writer), "x"): [1] for writer in range(2001)}, "at most 2,000 writers"),
        ({(str(writer), str(writer % 51)): [1] for writer in range(2000)}, "at most 100,000,000"),
    ],
)
def test_bad_cells_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        rank_writers(cells, DEFAULT)


@pytest.mark.parametrize(
    "chosen", [{"k": 41}, {"orders": 1}, {"seed": -1}, {"confidence": 95}, {"floor": -1}]
)
def test_settings_are_bounded(chosen):
    with pytest.raises(ValidationError):
        RatingSettings(**chosen)
