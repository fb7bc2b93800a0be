import csv
import math
import random
from itertools import combinations

import numpy as np
import pytest

from benchmarks.arena_coverage import Design, coverage, simulate
from draftjury.api.votes import rank_arena
from draftjury.arena.board import WORDING, ArenaBoard
from draftjury.datasets.model import Side
from draftjury.elo import bradley_terry as refits
from draftjury.elo.bradley_terry import ConvergenceError
from draftjury.elo.standings import ArenaSettings
from draftjury.errors import InputError
from draftjury.hashing import hash_text
from tests.arena.votes import both_orders, rank, rows, vote


def mixed_votes():
    chance = random.Random(0).random

    def pick(options):
        return options[int(chance() * len(options))]

    def side():
        writer = pick("vwxyz")
        return Side(writer=writer, draft=pick("12"), lab=writer, words=pick([5, 9]), passed=chance() < 0.9)

    return [
        vote(
            *(side(), side(), pick(["a", "a", "b", "tie", "neither"])),
            task=pick("123"),
            category=pick("cd"),
            judge=pick("jklmn"),
            judge_lab=pick("xy"),
            reasons=(pick("rs"),),
        )
        for _ in range(900)
    ]


@pytest.mark.parametrize("cluster", ["auto", "pair", "game"])
def test_the_board_depends_on_neither_row_order_nor_threads(cluster, monkeypatch):
    votes = mixed_votes()
    board = rank(votes, cluster=cluster)
    random.Random(1).shuffle(votes)
    monkeypatch.setattr(refits, "_THREADED_GAMES", 0)
    assert rank(votes, cluster=cluster) == board == ArenaBoard.model_validate_json(board.model_dump_json())
    assert rank(votes, cluster=cluster, seed=1).rows != board.rows


def test_stored_boards_still_recompute():
    """If this changes on purpose, raise ARENA_RATING_VERSION."""
    stored = rank(mixed_votes()).model_dump_json(exclude=WORDING)
    as_released = stored.replace(',"provisional":false', "").replace(',"min_games":0', "")
    assert hash_text(as_released)[:16] == "57dff9e7688daae6"


def test_an_unbeaten_writer_has_a_finite_rating_and_real_doubt():
    x, y = rank([vote("x", "y", "a")] * 3).rows
    assert (x.rating, y.rating) == pytest.approx(1000 + 200 * math.log10(7) * np.array([1, -1]))
    assert x.rating_low < 1000 < y.rating_high
    chance = rank([vote("x", "y", "a")] * 3, top_k=1, refits=500).rows[0].top_k_chance
    assert chance == pytest.approx(0.967, abs=0.02)  # The Jeffreys posterior after three wins.


def test_an_unbeaten_writer_is_named_when_there_is_no_prior():
    votes = [vote("x", "y", "b"), vote("x", "z", "tie")]
    with pytest.raises(ConvergenceError, match=": y never lost"):
        rank(votes, prior=0)
    assert rank(votes, prior=0, ridge=0.5).rows[0].writer == "y"


def test_groups_that_never_met_are_ranked_apart():
    board = rank([vote("p", "q", "a"), vote("x", "y", "a"), vote("y", "z", "a")])
    assert board.groups == (("x", "y", "z"), ("p", "q"))
    places = [(row.writer, row.group, row.rank) for row in board.rows]
    assert places == [("x", 1, 1), ("y", 1, 2), ("z", 1, 3), ("p", 2, 1), ("q", 2, 2)]
    assert "(x, y, z), (p, q)" in board.notes[0]


def test_equal_writers_share_a_rank():
    assert [row.rank for row in rank([vote("x", "z", "a"), vote("y", "z", "a")]).rows] == [1, 1, 3]


def test_no_votes_make_an_empty_board():
    assert rank([]).rows == ()


def test_a_category_is_ranked_as_if_alone():
    votes = mixed_votes()
    alone = rank([each for each in votes if each.category == "d"])
    assert rank(votes).categories[1].rows == alone.rows


def test_a_category_with_no_finite_fit_is_named():
    board = rank([vote("x", "y", "a", category="c"), vote("x", "y", "tie", category="d")], prior=0)
    assert [each.category for each in board.categories] == ["d"]
    assert any('"c" is not ranked' in note for note in board.notes)


def test_reasons_go_to_the_winner():
    board = rank([vote("x", "y", "b", reasons=("hook", "proof")), vote("y", "x", "a", reasons=("proof",))])
    assert list(rows(board)["y"].reasons.items()) == [("proof", 2), ("hook", 1)]
    assert rows(board)["x"].reasons == {}


@pytest.mark.parametrize(
    ("tasks", "judges", "person", "expected"),
    [
        (6, 3, None, {"task": 6}),
        (6, 8, False, {"task": 6}),
        (6, 8, None, {"task": 6, "voter": 8}),
        (6, 3, True, {"task": 6, "voter": 3}),
        (1, 4, True, {"voter": 4}),
        (0, 3, None, {"voter": 3}),
        (2, 3, False, {"pair": 20}),
        (0, 0, None, {"game": 10}),
    ],
)
def test_the_default_cluster_suits_the_votes(tasks, judges, person, expected):
    votes = [
        vote(a, b, "a", task=task, judge=judge, person=person)
        for a, b in combinations("vwxyz", 2)
        for task in "123456"[:tasks] or [None]
        for judge in "jklmnopq"[:judges] or [None]
    ]
    assert rank(votes).clusters == expected


def test_a_cluster_that_the_votes_lack_is_refused():
    with pytest.raises(InputError, match="by voter"):
        rank([vote("x", "y", "a")] * 5, cluster="voter")


def test_intervals_cover_with_correlated_votes_from_each_voter():
    design = Design(votes=1000, voters=20, taste=0.3)
    assert 0.93 <= coverage(design, ArenaSettings(refits=60), trials=100)[0] <= 0.97
    assert coverage(design, ArenaSettings(refits=60, cluster="game"), trials=20)[0] < 0.88


def test_batches_of_clusters_give_the_textbook_interval():
    table, _ = simulate(Design(writers=2, votes=10_000), seed=0)
    row = rank(table, refits=1000).rows[0]
    error = 400 / math.log(10) / 2 / math.sqrt(10_000 * row.win_rate * (1 - row.win_rate))
    assert row.rating_high - row.rating_low == pytest.approx(2 * 1.96 * error, rel=0.07)


def test_judges_who_agree_on_a_task_are_one_piece_of_evidence():
    votes = [
        each for task in "123" for judge in "jkl" for each in both_orders("x", "y", "b", "a", task, judge)
    ]
    (met,) = rank(votes).head_to_head
    assert (met.a, met.wins, met.leads, met.p, met.verdict) == ("y", 9, 3, 0.25, "no_clear_winner")


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_llmfao_published_strengths(public_data):
    published = read(public_data / "llmfao" / "published-bradley-terry.csv")
    expected = {
        row["writer"]: float(row["strength"]) for row in published if row["votes_file"] == "votes.csv"
    }
    board = rank_arena(public_data / "llmfao" / "votes.csv", prior=0, refits=20)
    powers = {row.writer: 10 ** (row.rating / 400) for row in board.rows}
    assert {name: p / sum(powers.values()) for name, p in powers.items()} == pytest.approx(expected, abs=1e-5)
    assert {row.writer: row.strength for row in board.rows} == pytest.approx(expected, abs=1e-5)


def test_published_sign_test_verdicts(public_data):
    pairs = read(public_data / "sign-test-pairs" / "pairs.csv")
    votes = [
        vote(pair["a"], pair["b"], winner, task=str(task))
        for pair in pairs
        for task, winner in enumerate(
            ["a"] * int(pair["wins_a"]) + ["b"] * int(pair["wins_b"]) + ["tie"] * int(pair["ties"])
        )
    ]
    found = {frozenset((each.a, each.b)): dict(each).get(each.verdict) for each in rank(votes).head_to_head}
    assert found == {frozenset((pair["a"], pair["b"])): pair.get(pair["published_verdict"]) for pair in pairs}
    assert len(found) == 52
