from collections import Counter
from itertools import permutations, product

import pytest

from draftjury.arena.ballots import deal, next_match, placings, results
from draftjury.errors import InputError

BRACKET = deal("key", "ballot", "wxyz")


def test_positions_depend_on_the_key_and_ballot_but_not_the_order_given():
    assert {deal("key", "ballot", order) for order in permutations("wxyz")} == {BRACKET}
    assert deal("other", "ballot", "wxyz").commitment != BRACKET.commitment
    draws = Counter(deal("key", str(ballot), "wxyz").drafts for ballot in range(1200))
    assert len(draws) == 24
    assert 25 < min(draws.values()) <= max(draws.values()) < 75


def test_every_way_through_a_bracket():
    for choices in product(("a", "b", "tie"), repeat=4):
        one, two, third, final = done = results(BRACKET, choices)
        assert {one.a, one.b, two.a, two.b} == set("wxyz")
        assert (third.stage, {third.a, third.b}) == ("third place", {one.behind, two.behind})
        assert (final.stage, {final.a, final.b}) == ("final", {one.ahead, two.ahead})
        for step, result in enumerate(done):
            shown = next_match(BRACKET, choices[:step])
            assert (shown.a, shown.b, result.choice) == (result.a, result.b, choices[step])
            assert result.choice == "tie" or result.ahead == getattr(shown, result.choice)
            assert placings(BRACKET, choices[:step]) == {}
        assert next_match(BRACKET, choices) is None


@pytest.mark.parametrize(
    ("drafts", "choices", "places"),
    [
        ("wxyz", "abab", [1, 2, 3, 4]),
        ("wxyz", ["tie"] * 4, [1, 1, 3, 3]),
        ("xy", "b", [1, 2]),
        ("xy", ["tie"], [1, 1]),
    ],
)
def test_a_tiebreak_wins_no_place(drafts, choices, places):
    bracket = deal("key", "ballot", drafts)
    placed = placings(bracket, choices)
    assert list(placed.values()) == places
    assert next(iter(placed)) == results(bracket, choices)[-1].ahead


def test_a_tiebreak_favours_neither_a_position_nor_a_name():
    ties = [results(deal("key", str(ballot), "xy"), ["tie"])[0] for ballot in range(400)]
    outcomes = Counter((tie.a, tie.ahead) for tie in ties)
    assert all(70 < outcomes[each] < 130 for each in product("xy", repeat=2))


@pytest.mark.parametrize("drafts", ["", "xyz", "xx", "wxyy"])
def test_a_ballot_needs_two_or_four_different_drafts(drafts):
    with pytest.raises(InputError, match="two or four"):
        deal("key", "ballot", drafts)


def test_a_fifth_choice_is_refused():
    with pytest.raises(InputError, match="already complete"):
        results(BRACKET, "aaaaa")
