import pytest

from draftjury.elo.standings import ArenaSettings
from tests.arena.votes import both_orders, rank, rows, vote

RESULTS = {("ada", "bo"): 20, ("ada", "cy"): 22, ("bo", "cy"): 19, ("cy", "di"): 17}
FIELD = [
    each
    for (a, b), wins in RESULTS.items()
    for n in range(30)
    for each in both_orders(
        a, b, *("ab" if n < wins else "ba"), task=f"t{n}", judge=None, category=f"c{n % 2}"
    )
]
FIGURES = {"writer", "rank", "rating", "rating_low", "rating_high", "strength", "top_k_chance", "group"}


def figures(ranking):
    return [row.model_dump(include=FIGURES) for row in ranking.rows if not row.provisional]


@pytest.mark.parametrize("prior", [0.5, 0])
@pytest.mark.parametrize(
    "newcomers",
    [
        [vote("aaa", "ada", "a", task="t1", category="c1")],
        [vote("new", "cy", "a"), vote("new", "cy", "b"), vote("new", "newer", "a")],
        [vote(f"n{n}", "bo", "a", task=f"x{n}", judge=f"j{n}") for n in range(9)],
    ],
)
def test_newcomers_leave_the_others_as_they_were(newcomers, prior):
    before, after = (rank(votes, min_games=20, prior=prior) for votes in (FIELD, FIELD + newcomers))
    assert figures(after) == figures(before)
    assert list(map(figures, after.categories)) == list(map(figures, before.categories))
    assert after.rows[4:]
    for row in after.rows[4:]:
        assert (row.provisional, row.rank, row.top_k_chance) == (True, 5, None)
        assert 0 < row.rating_low < row.rating < row.rating_high < 2000


def test_a_provisional_rating_is_read_off_its_opponents():
    board = rank([*FIELD, vote("new", "cy", "a"), vote("new", "newer", "a")], min_games=20)
    new, cy = rows(board)["new"], rows(board)["cy"]
    # One win, and half a virtual win each way, are odds of 3 to 1.
    assert (new.rating - cy.rating, new.strength / cy.strength) == pytest.approx((190.85, 3), abs=0.01)
    assert [each.writer for each in board.unranked] == ["newer"]
    assert "Provisional, with fewer than 20 games: new." in board.notes[0]


def test_no_one_is_provisional_among_equals_or_for_meeting_only_an_anchor():
    small = [vote("x", "y", "a"), *(vote(f"w{n}", "anchor", "a") for n in range(9))]
    assert not any(row.provisional for row in rank(FIELD + small, min_games=20).rows)


def test_a_stored_board_has_no_such_rule_and_a_new_one_does():
    assert ArenaSettings.model_validate_json("{}").min_games == 0
    assert [each.for_new_boards().min_games for each in (ArenaSettings(), ArenaSettings(min_games=0))] == [
        20,
        0,
    ]
