import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from draftjury.elo import engine, kernel
from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.settings import RatingSettings
from draftjury.elo.streams import Purpose, below, game_order, stream
from tests.elo.oracle import plain_board, random_cells

QUICK = RatingSettings(orders=4, replicates=40)


@pytest.fixture(params=["numpy", "compiled"])
def each_engine(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(engine, "COMPILE_FROM_GAMES", 1)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "settings", [RatingSettings(), RatingSettings(k=40, start=0, passes=9, orders=2, seed=7)]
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


def test_engine_threads_and_batches_change_nothing(monkeypatch):
    cells = random_cells(12, 3, 4)
    in_numpy = rank_writers(cells, QUICK)
    monkeypatch.setattr(engine, "COMPILE_FROM_GAMES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 5)
    threaded = rank_writers(cells, QUICK)
    monkeypatch.setattr(engine, "WORKING_BYTES", 1)
    assert rank_writers(cells, QUICK) == threaded
    for ours, theirs in zip(threaded.rows, in_numpy.rows, strict=True):
        assert ours.model_dump() == pytest.approx(theirs.model_dump(), abs=1e-9)


def test_the_kernel_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])

    def double(values):
        values[0] *= 2

    values = np.ones(1)
    kernel._compiled(double)(values)
    assert values[0] == 2


@pytest.mark.parametrize("games", [0, 1, 2, 255, 256, 257])
def test_an_order_plays_every_game_once(games):
    assert sorted(game_order(0, 0, games)) == list(range(games))


def test_the_random_streams_never_change():
    assert game_order(0, 1, 8).tolist() == [3, 4, 0, 6, 5, 2, 7, 1]
    assert below(stream(0, Purpose.DRAFTS), 10, (8,)).tolist() == [4, 3, 3, 8, 4, 7, 3, 6]


def test_imports_stay_light():
    script = """
import sys
import draftjury.elo.settings, draftjury.elo.standings
assert "numpy" not in sys.modules
from draftjury.elo.ranking import RatingSettings, rank_writers
rank_writers({(w, t): [60, 70] for w in "abc" for t in "xy"}, RatingSettings())
print(sorted({"numba", "scipy.stats"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
