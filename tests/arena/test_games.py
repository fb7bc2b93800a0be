import pytest

from draftjury.datasets.model import Side
from tests.arena.votes import both_orders, rank, record, rows, vote

OTHER = [vote("x", "z", "tie"), vote("y", "z", "tie")]


@pytest.mark.parametrize(
    ("first", "second", "expected", "inconsistent"),
    [
        ("a", "b", (1, 0, 1, 0), 0),
        ("b", "a", (0, 1, 1, 0), 0),
        ("tie", "tie", (0, 0, 2, 0), 0),
        ("neither", "neither", (0, 0, 1, 1), 0),
        ("a", "a", (0, 0, 2, 0), 1),
        ("a", "tie", (0, 0, 2, 0), 1),
        ("neither", "b", (0, 0, 2, 0), 1),
    ],
)
def test_both_orders_make_one_game(first, second, expected, inconsistent):
    board = rank(both_orders("x", "y", first, second) + OTHER)
    assert record(rows(board)["x"]) == expected
    assert board.inconsistent_games == inconsistent


def test_each_order_can_be_a_game_and_consistency_is_still_measured():
    board = rank(both_orders("x", "y", "a", "a"), both_orders="two games")
    assert record(rows(board)["x"]) == (1, 1, 0, 0)
    assert (board.judges[0].consistency.count, board.judges[0].consistency.of) == (0, 1)


@pytest.mark.parametrize(
    "votes",
    [
        [vote("x", "y", "a", task="t", judge="j"), vote("y", "x", "b", task="t", judge="k")],
        [vote("x", "y", "a", task="t", judge="j"), vote("y", "x", "b", task="u", judge="j")],
        [vote("x", "y", "a", judge="j"), vote("y", "x", "b", judge="j")],
        [
            vote(Side(writer="x", draft="1"), "y", "a", task="t", judge="j"),
            vote("y", Side(writer="x", draft="2"), "b", task="t", judge="j"),
        ],
    ],
)
def test_only_one_judge_on_the_same_drafts_is_joined(votes):
    assert record(rows(rank(votes))["x"]) == (2, 0, 0, 0)


def test_votes_without_a_judge_are_joined_only_if_all_have_a_partner():
    pair = both_orders("x", "y", "a", "b", judge=None)
    assert rank(pair).games == 1
    assert rank([*pair, vote("x", "y", "a", task="u")]).games == 3


def test_repeats_on_unnamed_drafts_are_joined_but_say_nothing_of_consistency():
    board = rank(both_orders("x", "y", "a", "b") + both_orders("x", "y", "b", "a"))
    assert record(rows(board)["x"]) == (1, 1, 0, 0)
    assert board.judges[0].consistency is None


@pytest.mark.parametrize(
    ("a", "b", "valid"),
    [
        (True, False, {"a"}),
        (False, True, {"b"}),
        (False, False, {"neither"}),
        (False, None, {"b", "neither"}),
        (True, True, {"a", "b", "tie", "neither"}),
    ],
)
def test_a_verdict_against_its_gates_counts_nowhere(a, b, valid):
    for winner in ("a", "b", "tie", "neither"):
        board = rank([vote(Side(writer="x", passed=a), Side(writer="y", passed=b), winner), *OTHER])
        assert (board.invalid_votes, board.games) == ((0, 3) if winner in valid else (1, 2))
        if winner not in valid:
            assert board.rows == rank(OTHER).rows


def test_pass_rate_and_preference_are_apart():
    good, bad = Side(writer="x", passed=True), Side(writer="x", passed=False)
    rival = Side(writer="y", passed=True)
    votes = both_orders(good, rival, "a", "b", task="1")
    for judge in "jkl":
        votes += both_orders(bad, rival, "b", "a", task="2", judge=judge)
    board = rank(votes)
    x = rows(board)["x"]
    assert (x.win_rate, x.pass_rate.share, x.pass_rate.of) == (0.25, 0.5, 2)
    assert (x.passing_win_rate.share, x.passing_win_rate.of) == (1, 1)
    assert [(judge.judge, judge.votes) for judge in board.judges] == [("j", 2)]


def test_neither_lowers_the_win_rate_and_moves_no_rating():
    votes = [vote("x", "y", "a"), vote("x", "y", "tie")]
    board = rank([*votes, vote("x", "y", "neither"), vote("x", "z", "neither")])
    assert rows(board)["x"].win_rate == 1.5 / 4
    assert rows(board)["x"].rating == rows(rank(votes))["x"].rating
    assert [each.writer for each in board.unranked] == ["z"]


def test_a_writer_does_not_play_itself():
    board = rank([vote("w", "w", "a"), *OTHER])
    assert (board.games, [each.writer for each in board.unranked]) == (2, ["w"])
