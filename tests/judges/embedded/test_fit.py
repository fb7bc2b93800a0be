import numpy as np
import pytest

from draftjury.judges.embedded.judge import CHECKS, EmbeddedJudge, read_case, shipped
from tests.judges.embedded.demo_cases import demo_case
from training import corpus, fit, trials


def test_the_fit_recovers_known_costs():
    sizes = np.random.default_rng(0).random((600, 3))
    rows = [fit.Row(dict(zip("abc", row, strict=True)), 4 - row @ [2.5, 1, 0], 1, "task") for row in sizes]
    scale = fit.fit_scale(rows)
    assert scale.costs == pytest.approx({"a": 2.5, "b": 1, "c": 0}, abs=0.03)
    assert np.dot(scale.probabilities({"a": 0.4, "b": 1, "c": 0}), range(5)) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("metric", EmbeddedJudge.metrics)
def test_every_fault_has_a_cost(metric):
    costs = shipped().scales[metric].costs
    assert list(CHECKS[metric](read_case(demo_case(), shipped().norms))) == list(costs)
    assert min(costs.values()) >= 0


def test_the_shipped_judge_agrees_with_summeval_s_experts(public_data):
    drafts = corpus.rated(public_data / "summeval")
    scores = [trials.score(draft.case) for draft in drafts]
    assert np.mean(trials.per_task(drafts, scores, [draft.overall for draft in drafts])) > 0.5


def test_it_beats_length_on_ratings_that_it_was_not_fitted_on(public_data):
    drafts = corpus.rated(public_data / "confederacy")
    theirs = [draft.overall for draft in drafts]
    ours = trials.per_task(drafts, [trials.score(draft.case) for draft in drafts], theirs)
    assert ours > trials.per_task(drafts, [len(draft.case.draft.split()) for draft in drafts], theirs)
