import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from draftjury.elo.bradley_terry import ConvergenceError, fit


@pytest.mark.parametrize(("prior", "odds"), [(0, 3), (0.5, 3.5 / 1.5)])
def test_two_writers_have_the_odds_of_their_record(prior, odds):
    assert fit(np.array([[0, 3.0], [1, 0]]), prior) == pytest.approx([odds**0.5, odds**-0.5])


def test_the_prior_skips_pairs_that_never_met():
    a, b, c = fit(np.array([[0, 1.0, 0], [0, 0, 1], [0, 0, 0]]))
    assert (a / b, b / c) == pytest.approx((3, 3))


@given(arrays(float, (5, 5), elements=st.sampled_from([0.5, 1, 7, 100_000])))
def test_expected_wins_equal_actual_wins(wins):
    np.fill_diagonal(wins, 0)
    strengths = fit(wins, prior=0)
    chance = strengths[:, None] / (strengths[:, None] + strengths)
    assert ((wins + wins.T) * chance).sum(axis=1) == pytest.approx(wins.sum(axis=1))


def test_a_long_field_in_strict_order():
    assert (np.diff(fit(np.triu(np.full((132, 132), 100.0), 1))) < 0).all()


@pytest.mark.parametrize(
    ("wins", "prior"),
    [([[0, 2], [0, 0]], 0), ([[0, 0], [2, 0]], 0), ([[0, 1, 0], [1, 0, 0], [0, 0, 0]], 0.5)],
)
def test_strengths_that_are_not_finite_are_refused(wins, prior):
    with pytest.raises(ConvergenceError, match="never"):
        fit(np.array(wins, dtype=float), prior)


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("votes", ["votes.csv", "votes-gpt35.csv"])
def test_llmfao_published_strengths(public_data, votes):
    rows = read(public_data / "llmfao" / "published-bradley-terry.csv")
    published = {row["writer"]: float(row["strength"]) for row in rows if row["votes_file"] == votes}
    index = {writer: at for at, writer in enumerate(published)}
    wins = np.zeros((len(index), len(index)))
    for vote in read(public_data / "llmfao" / votes):
        share = {"a": 1, "tie": 0.5, "b": 0}[vote["winner"]]
        wins[index[vote["a"]], index[vote["b"]]] += share
        wins[index[vote["b"]], index[vote["a"]]] += 1 - share
    strengths = fit(wins, prior=0)
    assert strengths / strengths.sum() == pytest.approx(list(published.values()), abs=1e-5)
