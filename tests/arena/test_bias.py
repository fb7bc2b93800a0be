from itertools import combinations

import pytest

from draftjury.datasets.model import Side
from tests.arena.votes import both_orders, rank, vote


def judged(judge, first, second, tasks="123"):
    pairs = [(a, b, task) for a, b in combinations("xyz", 2) for task in tasks]
    return [each for a, b, task in pairs for each in both_orders(a, b, first, second, task, judge)]


def test_a_judge_that_always_picks_the_first_yields_only_ties_and_is_reported():
    board = rank(judged("lazy", "a", "a"))
    assert {(row.wins, row.losses, row.ties, row.rating, row.rank) for row in board.rows} == {
        (0, 0, 6, 1000, 1)
    }
    (lazy,) = board.judges
    assert (lazy.position_biased, lazy.first_shown.share) == (True, 1)
    assert (lazy.consistency.count, lazy.consistency.of) == (0, 9)
    assert any("lazy is position-biased" in note for note in board.notes)


def test_six_first_picks_in_six_are_enough():
    assert rank(judged("lazy", "a", "a", tasks="1")).judges[0].position_biased


def test_a_fair_judge_is_not_reported():
    board = rank(judged("fair", "a", "b") + judged("last", "b", "b"))
    assert [(each.judge, each.position_biased) for each in board.judges] == [("fair", False), ("last", True)]


def test_listing_the_better_writer_first_is_not_a_bias():
    votes = [vote("x", "y", winner, judge="j") for winner in "a" * 90 + "b" * 10]
    assert not rank(votes).judges[0].position_biased
    mirrored = [vote("y", "x", each.winner, judge="j") for each in votes]
    assert rank(votes + mirrored).judges[0].position_biased


def test_length_counts_picks_between_unequal_drafts():
    long, short, also_short = (
        Side(writer=name, words=words) for name, words in zip("xyz", (9, 2, 2), strict=True)
    )
    votes = [vote(long, short, "a"), vote(short, long, "b"), vote(short, long, "a"), vote(long, short, "tie")]
    longer = rank([*votes, vote(short, also_short, "a"), vote(long, "w", "a")]).all_judges.longer
    assert (longer.count, longer.of) == (2, 3)


def test_a_judge_is_set_against_the_others_on_its_own_lab():
    own, other = Side(writer="x", lab="Acme"), Side(writer="y", lab="Other")
    votes = [vote(other, own, "b", judge="partial", judge_lab="acme")] * 8
    votes += [vote(own, other, winner, judge="fair") for winner in "abbb"]
    partial, fair = rank(votes, prior=0).judges
    assert (partial.own_lab.share, partial.own_lab.of, partial.own_lab_expected) == (1, 8, 0.25)
    assert (partial.tau_without, fair.own_lab, fair.tau_without) == (-1, None, None)


def test_tau_without_each_judge():
    votes = judged("steady", "a", "b") + [vote("y", "z", "b", judge="loud")] * 12
    taus = {each.judge: each.tau_without for each in rank(votes).judges}
    assert taus == pytest.approx({"loud": 1 / 3, "steady": 1}, abs=1e-6)
