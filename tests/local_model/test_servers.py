"""Judges on real servers. A model this small proves the protocol, and nothing about quality."""

import json
import math
import os
from dataclasses import replace

import pytest

from draftjury.runner.jobs import Done, Failed
from tests.judges.harness import CASE, judge_once
from tests.local_model.run import OPENING

URLS = {name: os.environ.get(f"DRAFTJURY_{name.upper()}_URL") for name in ("llama_cpp", "ollama")}
pytestmark = pytest.mark.skipif(not all(URLS.values()), reason="needs real servers: make test-local-model")
each_server = pytest.mark.parametrize("server", URLS)

SMALL = replace(CASE, style_guide=None, research=None, reference=None)
# Left to itself this model does not begin with a digit, so its answer is begun for it.
BEGUN = {
    "llama_cpp": {"extra_body": {"chat_template_kwargs": {"opening": OPENING}}},
    "ollama": {"model": "begun"},
}


def ask(server, case, **changes):
    table = {"name": "local", "provider": "compatible", "model": "smollm2", "base_url": URLS[server]}
    return judge_once({**table, "temperature": 0, **changes}, case)


def ask_for_levels(server, case, **changes):
    return ask(server, case, **{"kind": "typed", "max_output_tokens": 1} | BEGUN[server] | changes)


def choice(reply):
    return json.loads(reply)["choices"][0]


@pytest.mark.parametrize("cap", [250, 30_000], ids=["whole", "streamed"])
def test_an_evidence_judge_gives_the_models_own_score_and_a_located_quote(cap):
    case = replace(SMALL, questions=CASE.questions[:1], draft="The bridge swayed.")
    # This model repeats itself for ever, unless a full stop can only come with a closing quotation mark.
    # It would also quote the rubric.
    banned = dict.fromkeys((".", "Poor", "Weak", "Fair"), -100)
    judgment = ask("llama_cpp", case, max_output_tokens=cap, extra_body={"logit_bias": banned})
    said = json.loads(choice(judgment.replies[0])["message"]["content"])["hook"]
    answer = judgment.answers["hook"]
    assert answer.score == said["score"]
    assert case.draft[answer.quotes[0].start : answer.quotes[0].end].strip(".") in said["quotes"][0]
    assert judgment.attempts[-1].usage.output_tokens > 0


@each_server
def test_the_server_holds_the_model_to_the_schema(server):
    judgment = ask(server, SMALL, max_output_tokens=12)
    begun = "".join(choice(judgment.attempts[0].reply)["message"]["content"].split())
    assert begun.startswith('{"hook":{"quotes"')
    assert "cut off" in judgment.outcome.reason


@each_server
def test_a_typed_judge_gives_the_servers_own_probabilities(server):
    judgment = ask_for_levels(server, SMALL)
    assert isinstance(judgment.outcome, Done), (judgment.outcome, judgment.report)
    for question, reply in zip(SMALL.questions, judgment.replies, strict=True):
        likeliest = choice(reply)["logprobs"]["content"][0]["top_logprobs"]
        chances = {each["token"]: math.exp(each["logprob"]) for each in likeliest}
        digits = [chances.get(digit, 0) for digit in "01234"]
        expected = [chance / sum(digits) for chance in digits]
        assert judgment.answers[question.name].probabilities == pytest.approx(expected)


@each_server
def test_a_streamed_reply_has_its_text_tokens_and_usage(server):
    judgment = ask_for_levels(server, SMALL, max_output_tokens=30_000, extra_body={"stop": ["e", "."]})
    attempt = judgment.attempts[0]
    said = choice(attempt.reply)
    assert said["message"]["content"].startswith(said["logprobs"]["content"][0]["token"])
    assert attempt.usage.input_tokens > 100


@each_server
def test_texts_that_fit_the_context_only_one_by_one_are_a_failure(server):
    case = replace(SMALL, research=CASE.research * 40, draft=CASE.draft * 18)
    outcome = ask_for_levels(server, case).outcome
    assert isinstance(outcome, Failed)
    assert "context" in outcome.reason


@each_server
def test_a_server_without_the_model_stops_the_run(server):
    judgment = ask_for_levels(server, SMALL, model="qwen3-8b")
    assert "qwen3-8b" in judgment.report.stopped
    assert judgment.outcome is None
