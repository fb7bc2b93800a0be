import json
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from draftjury.elo import engine
from draftjury.elo import engine as kernel
from draftjury.elo.arrays import Grid, Purpose, below, game_order, stream
from draftjury.elo.intervals import with_other_drafts
from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import DRAW, WIN
from tests.elo.oracle import plain_board, plain_elo, random_cells

QUICK = RatingSettings(orders=4, replicates=40)


@pytest.fixture(params=["numpy", "compiled"])
def each_engine(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(engine, "COMPILE_FROM_GAMES", 1)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "settings", [RatingSettings(orders=25), RatingSettings(k=40, start=0, passes=9, orders=2, seed=7)]
)
def test_ratings_equal_the_plain_loop(settings):
    cells = random_cells(9, 4, [1, 2, 5])
    ratings = {row.writer: row.elo for row in rank_writers(cells, settings).rows}
    assert ratings == pytest.approx(plain_board(cells, settings), abs=1e-9, rel=0)


@pytest.mark.usefixtures("each_engine")
def test_each_variant_equals_the_plain_loop():
    variants = [random_cells(5, 2 if seed % 9 else 3, 1, seed) for seed in range(45)]
    for cells, point in zip(variants, point_ratings(variants, QUICK), strict=True):
        expected = plain_board(cells, QUICK)
        assert dict(zip(point.writers, point.elo, strict=True)) == pytest.approx(expected, abs=1e-9, rel=0)


def test_a_board_large_enough_to_compile_equals_the_plain_loop():
    cells, settings = random_cells(40, 7, 1), RatingSettings(orders=2)
    (point,) = point_ratings([cells], settings)
    assert point.outcomes.size > engine.COMPILE_FROM_GAMES
    assert point.elo == pytest.approx(list(plain_board(cells, settings).values()), abs=1e-9, rel=0)


@pytest.mark.parametrize("settings", [QUICK, RatingSettings(replicates=40, k=8)])
def test_engine_threads_and_batches_change_nothing(monkeypatch, settings):
    cells = random_cells(6, 20, 4)
    in_numpy = rank_writers(cells, settings)
    monkeypatch.setattr(engine, "COMPILE_FROM_GAMES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 5)
    assert rank_writers(cells, settings) == in_numpy
    monkeypatch.setattr(engine, "WORKING_BYTES", 1)
    assert rank_writers(cells, settings) == in_numpy


@pytest.mark.parametrize("shape", [(2, 5, 1), (4, 3, 3), (12, 6, 3), (70, 1, 1), (30, 20, 1)])
def test_the_seed_moves_no_rating_by_a_point_and_no_rank(shape):
    cells = random_cells(*shape)
    boards = [rank_writers(cells, RatingSettings(seed=seed, replicates=20)).rows for seed in range(3)]
    assert len({tuple((row.writer, row.rank) for row in rows) for rows in boards}) == 1
    assert np.ptp([[row.elo for row in rows] for rows in boards], axis=0).max() < 1
    points = [2 * row.wins + row.draws for row in boards[0]]
    assert points == sorted(points, reverse=True)


@pytest.mark.parametrize("passes", [1, 4])
def test_the_default_is_the_mean_over_very_many_plain_orders(passes):
    cells, settings = random_cells(6, 24, 1), RatingSettings(passes=passes, replicates=20)
    (point,) = point_ratings([cells], settings)
    results, sides = point.outcomes.ravel() / 2, np.tile(list(combinations(range(6), 2)), (24, 1))
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(results)), (8000, 1)), axis=1)
    ratings, each = np.full((len(orders), 6), 1500.0), np.arange(len(orders))
    for games in np.tile(orders, passes).T:
        a, b = sides[games].T
        change = 16 * (results[games] - 1 / (1 + 10 ** ((ratings[each, b] - ratings[each, a]) / 400)))
        ratings[each, a] += change
        ratings[each, b] -= change
    rows = sorted(rank_writers(cells, settings).rows, key=lambda row: row.writer)
    assert [row.elo for row in rows] == pytest.approx(ratings.mean(axis=0), abs=1)
    assert [row.rank for row in rows] == point.ranks.tolist()


def test_a_board_too_long_to_unpack_at_once_equals_the_plain_loop():
    writers, settings = 520, RatingSettings(orders=2, passes=2)
    games = list(combinations(range(writers), 2))
    assert len(games) > kernel._GAMES_AT_ONCE
    outcomes = np.random.default_rng(0).integers(0, 3, (1, len(games)), dtype=np.uint8)
    results = [(a, b, points / 2) for (a, b), points in zip(games, outcomes[0].tolist(), strict=True)]
    expected = list(plain_elo(results, range(writers), settings).values())
    assert engine.rate([outcomes], 1, (writers, 1), settings)[0] == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("k", [16, 40])
def test_single_precision_moves_a_resample_by_little(k):
    settings = RatingSettings(orders=4, replicates=20, k=k)
    boards = list(with_other_drafts(Grid.of(random_cells(12, 5, 5)), settings))
    single, double = (engine.rate(boards, 20, (12, 5), settings, resampled=r) for r in (True, False))
    assert (np.abs(single - double) < 0.04 * double.std(axis=0)).all()


def test_a_board_too_wide_for_single_precision_is_played_in_double(monkeypatch):
    sweep, level = (np.full((3, 15), result, dtype=np.uint8) for result in (WIN, DRAW))
    level[0, 0] = WIN
    single, double = (engine.rate([sweep, level], 2, (6, 3), QUICK, resampled=r) for r in (True, False))
    monkeypatch.setattr(engine, "COMPILE_FROM_GAMES", 1)
    monkeypatch.setattr(kernel, "_SINGLE_RANGE", 0.5)
    mixed = engine.rate([sweep, level], 2, (6, 3), QUICK, resampled=True)
    assert mixed.tolist() == [double[0].tolist(), single[1].tolist()] != single.tolist()


def test_a_plain_processor_with_no_cache_gives_the_same_board():
    """No vector extensions or fused multiply-add, in numba or NumPy, and nowhere to keep compiled code."""
    script = """
import numba
from draftjury.elo.ranking import RatingSettings, rank_writers
from tests.elo.oracle import random_cells
numba.core.caching.CacheImpl._locator_classes = []
print(rank_writers(random_cells(40, 3, [2, 5]), RatingSettings(orders=4, replicates=40)).model_dump_json())
"""
    extensions = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NPY_DISABLE_CPU_FEATURES": extensions}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=plain, cwd=Path(__file__).parents[2]
    )
    here = rank_writers(random_cells(40, 3, [2, 5]), QUICK)
    for theirs, ours in zip(json.loads(printed)["rows"], here.rows, strict=True):
        assert theirs == pytest.approx(ours.model_dump(), abs=1e-9)


@pytest.mark.parametrize("games", [0, 1, 2, 255, 256, 257])
def test_an_order_plays_every_game_once(games):
    assert sorted(game_order(0, 0, games)) == list(range(games))


def test_the_random_streams_never_change():
    assert game_order(0, 1, 8).tolist() == [3, 4, 0, 6, 5, 2, 7, 1]
    assert below(stream(0, Purpose.DRAFTS), 10, (8,)).tolist() == [4, 3, 3, 8, 4, 7, 3, 6]


def test_imports_stay_light():
    script = """
import sys
import draftjury.elo.standings
assert "numpy" not in sys.modules
from draftjury.elo.ranking import RatingSettings, rank_writers
rank_writers({(w, t): [60, 70] for w in "abc" for t in "xy"}, RatingSettings())
print(sorted({"numba", "scipy.stats"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_without_numba_both_kinds_of_board_are_the_same():
    script = """
from draftjury.elo.ranking import RatingSettings, rank_writers
from tests.arena.votes import rank, vote
from tests.elo.oracle import random_cells
votes = [vote(f"w{n % 5}", f"w{n % 7}", "ab"[n % 3 > 1], task=f"t{n % 11}") for n in range(200)]
boards = rank_writers(random_cells(21, 10, 3), RatingSettings(replicates=20, k=4, passes=1)), rank(votes)
printed = "".join(board.model_dump_json() for board in boards)
"""
    hidden = f"import sys; sys.modules['numba'] = None{script}print(printed)"
    without = subprocess.check_output(
        [sys.executable, "-c", hidden], text=True, cwd=Path(__file__).parents[2]
    )
    exec(script, here := {})
    assert without.strip() == here["printed"]
