import numpy as np
import pytest

from draftjury.judges.embedded.judge import CHECKS, Coefficients, EmbeddedJudge, read_case, shipped
from tests.judges.embedded.demo_cases import demo_case
from training import corpus, fit, norms, trials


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
    assert np.mean(trials.per_task(drafts, scores, [draft.overall for draft in drafts])) > 0.45


def test_it_agrees_with_ratings_of_stories_that_it_was_not_fitted_on(public_data):
    drafts = corpus.rated(public_data / "confederacy")
    theirs = [draft.overall for draft in drafts]
    ours = trials.per_task(drafts, [trials.score(draft.case) for draft in drafts], theirs)
    assert ours[0] > 0.3


def test_it_prefers_edits_that_its_phrases_were_not_learned_from(public_data):
    held_out, others = next(norms.held_out_phrases(corpus.edits(public_data), shipped().norms))
    judge = EmbeddedJudge(Coefficients(scales=shipped().scales, norms=others))
    cases = [corpus.case_of(text, "") for edit in held_out for text in (edit.better, edit.worse)]
    scores = np.array([trials.writing_score(case, judge.answer(case)) for case in cases])
    assert np.mean(scores[::2] > scores[1::2]) > 0.87


def test_a_channel_s_published_scripts_are_fluent(public_data):
    cases = [corpus.case_of(text, "") for text in list(corpus.catalogue(public_data).values())[::3]]
    assert min(EmbeddedJudge().answer(case)["fluency"].raw for case in cases) > 75
