import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from draftjury.elo.bradley_terry import ConvergenceError, Meetings, strengths
from tests.arena.votes import fit


@pytest.mark.parametrize(("prior", "odds"), [(0, 3), (0.5, 3.5 / 1.5)])
def test_two_writers_have_the_odds_of_their_record(prior, odds):
    assert fit(np.array([[0, 3.0], [1, 0]]), prior) == pytest.approx([odds**0.5, odds**-0.5])


def test_the_prior_skips_pairs_that_never_met():
    a, b, c = fit(np.array([[0, 1.0, 0], [0, 0, 1], [0, 0, 0]]))
    assert (a / b, b / c) == pytest.approx((3, 3))


@given(arrays(float, (5, 5), elements=st.sampled_from([0.5, 1, 7, 100_000])))
def test_expected_wins_equal_actual_wins(wins):
    np.fill_diagonal(wins, 0)
    found = fit(wins, prior=0)
    chance = found[:, None] / (found[:, None] + found)
    assert ((wins + wins.T) * chance).sum(axis=1) == pytest.approx(wins.sum(axis=1))


def test_a_long_field_in_strict_order():
    assert (np.diff(fit(np.triu(np.full((132, 132), 100.0), 1))) < 0).all()


@pytest.mark.parametrize("wins", [[[0, 2], [0, 0]], [[0, 0], [2, 0]]])
def test_strengths_that_are_not_finite_are_refused(wins):
    with pytest.raises(ConvergenceError, match="never"):
        fit(np.array(wins, dtype=float), prior=0)


def test_a_chain_of_writers_converges():
    wins = np.diag(np.full(299, 3.0), 1) + np.diag(np.full(299, 2.0), -1)
    assert -np.diff(np.log(fit(wins, prior=0))) == pytest.approx(np.log(1.5))


def test_the_ridge_is_a_match_with_a_writer_at_the_centre():
    met = Meetings(3, *np.array([[0, 1], [1, 2]], np.uint16), np.array([4.0, 1]), np.array([0.0, 2]))
    with_centre = fit(np.array([[0, 4, 0, 2], [0, 0, 1, 2], [0, 2, 0, 2], [2, 2, 2, 0]]), prior=0)
    assert strengths(met, prior=0, ridge=2) == pytest.approx(with_centre[:3] / with_centre[3])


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
    found = fit(wins, prior=0)
    assert found / found.sum() == pytest.approx(list(published.values()), abs=1e-5)
