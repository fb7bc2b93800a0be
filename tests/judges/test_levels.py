import math

import pytest

from draftjury.judges.protocol import renormalised
from draftjury.judges.typed import level_chances
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.route import Token


def token(chances):
    return Token(next(iter(chances)), [(text, math.log(chance)) for text, chance in chances.items()])


def sure(*texts):
    return [token({text: 1}) for text in texts]


def test_rounded_probabilities_are_renormalised():
    assert renormalised("hook", [0, 0, 0.33, 0.33, 0.33]) == pytest.approx([0, 0, 1 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize(
    "chances",
    [
        [0.25] * 4,
        [0.2] * 5 + [0],
        [0] * 5,
        [0.18] * 5,
        [0.3] * 5,
        [-0.1, 0.1, 0, 0, 1],
        [math.nan, 1, 0, 0, 0],
    ],
)
def test_other_probabilities_are_rejected(chances):
    with pytest.raises(UnusableReplyError, match="hook"):
        renormalised("hook", chances)


def test_spellings_of_a_level_are_summed_and_other_tokens_left_out():
    first = token({"3": 0.3, " 3": 0.1, "▁3": 0.1, "３": 0.1, "4.": 0.2, "The": 0.1, "-1": 0.05, "10": 0.05})
    assert level_chances([first]) == pytest.approx([0, 0, 0, 0.75, 0.25])


@pytest.mark.parametrize("ending", [[], ["."], ["/", "4"], ["**", "\n"]])
def test_spacing_and_markup_around_the_digit_are_passed_over(ending):
    tokens = [*sure("\n", "**"), token({"2": 0.5, "1": 0.5}), *sure(*ending)]
    assert level_chances(tokens) == pytest.approx([0, 0.5, 0.5, 0, 0])


@pytest.mark.parametrize(
    ("tokens", "reason"),
    [
        (sure(" "), "empty"),
        ([token({"The": 0.9, "3": 0.1}), *sure(" 3")], "only 10%"),
        (sure("1", ".", " The", " draft", " is", " very", " clear"), "nothing else"),
        (sure("2", ":", " Good"), "nothing else"),
        (sure("2", " or", " 3"), "nothing else"),
        ([token({"The": 0.4, "3": 0.6})], "nothing else"),
        (sure("5"), "only 0%"),
        (sure("1", "0"), "another scale"),
        (sure("3", ".", "5"), "another scale"),
        (sure("4", "/", "5"), "another scale"),
        ([token({"3": 0.9, "2": 0.9})], "more than 1"),
        ([Token("3", [("3", 0.9)])], "positive"),
        ([Token("3", [("3", -0.1), ("2", math.nan)])], "not a number"),
    ],
)
def test_an_answer_that_is_not_a_level_is_rejected(tokens, reason):
    with pytest.raises(UnusableReplyError, match=reason):
        level_chances(tokens)
