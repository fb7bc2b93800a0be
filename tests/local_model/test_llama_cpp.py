"""Judges on a real server. A model this small proves the protocol, and nothing about quality."""

import json
import math
import os
from dataclasses import replace

import pytest

from draftjury.runner.jobs import Done, Failed
from tests.judges.harness import CASE, judge_once

URL = os.environ.get("DRAFTJURY_LOCAL_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="needs a llama.cpp server: make test-local-model")

SMALL = replace(CASE, style_guide=None, research=None, reference=None)


def ask(case, **changes):
    table = {"name": "local", "provider": "compatible", "model": "smollm2", "base_url": URL}
    return judge_once({**table, "temperature": 0, **changes}, case)


def choice(reply):
    return json.loads(reply)["choices"][0]


def test_an_evidence_judge_gives_the_models_own_score_and_a_located_quote():
    case = replace(SMALL, questions=CASE.questions[:1], draft="The bridge swayed.")
    # This model repeats itself for ever, unless a full stop can only come with a closing quotation mark.
    judgment = ask(case, max_output_tokens=100, extra_body={"logit_bias": {".": -100}})
    said = json.loads(choice(judgment.replies[0])["message"]["content"])["hook"]
    answer = judgment.answers["hook"]
    assert answer.score == said["score"]
    assert case.draft[answer.quotes[0].start : answer.quotes[0].end].strip(".") in said["quotes"][0]
    assert judgment.attempts[-1].usage.output_tokens > 0


def test_a_typed_judge_gives_the_servers_own_probabilities():
    # Left to itself this model does not begin with a digit, so its answer is begun for it.
    begun = {"chat_template_kwargs": {"opening": "The level is "}}
    judgment = ask(SMALL, kind="typed", max_output_tokens=1, extra_body=begun)
    assert isinstance(judgment.outcome, Done), judgment.outcome
    for question, reply in zip(SMALL.questions, judgment.replies, strict=True):
        likeliest = choice(reply)["logprobs"]["content"][0]["top_logprobs"]
        chances = {each["token"]: math.exp(each["logprob"]) for each in likeliest}
        digits = [chances.get(digit, 0) for digit in "01234"]
        expected = [chance / sum(digits) for chance in digits]
        assert judgment.answers[question.name].probabilities == pytest.approx(expected)


def test_a_reply_that_the_server_cuts_off_is_a_failure():
    assert "cut off" in ask(SMALL, max_output_tokens=5).outcome.reason


def test_a_draft_beyond_the_servers_context_is_a_failure():
    outcome = ask(replace(SMALL, draft=CASE.draft * 200), kind="typed").outcome
    assert isinstance(outcome, Failed)
    assert "context" in outcome.reason


def test_a_server_with_another_model_stops_the_run():
    judgment = ask(SMALL, kind="typed", model="qwen3-8b")
    assert "smollm2" in judgment.report.stopped
    assert judgment.outcome is None
