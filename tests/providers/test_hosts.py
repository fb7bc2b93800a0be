"""What each host is sent, how its errors are read, and the settings that are refused."""

import json

import pytest
from pydantic import ValidationError

from draftjury.errors import InputError
from draftjury.providers.calls import CallError, Remedy, Usage, http_error
from draftjury.providers.registry import chat_route
from draftjury.providers.remote import same_model
from draftjury.providers.route import Billing, Prompt
from draftjury.providers.settings import RouteSettings
from tests.providers.kit import SCHEMA, prose

ZAI, OPENROUTER = "https://api.z.ai/api/paas/v4", "https://openrouter.ai/api/v1"
PROMPT = Prompt("Score it.", ["The brief."], ["The draft."], SCHEMA)


def route(base_url=None, provider="compatible", model="judge", **settings):
    """Nothing here is sent: a route builds and reads without a network."""
    return chat_route(
        RouteSettings(name="j", provider=provider, model=model, base_url=base_url, **settings), {}
    )


def test_openai_stores_nothing_and_caches_up_to_the_draft():
    body = route(provider="openai", model="gpt-6.1-sol").body(PROMPT)
    assert (body["store"], body["prompt_cache_options"]) == (False, {"mode": "explicit"})
    assert ["prompt_cache_breakpoint" in part for part in body["input"][-1]["content"]] == [True, False]


def test_zai_gets_a_json_object_and_only_the_efforts_that_it_has():
    body = route(ZAI, effort="high").body(PROMPT)
    assert (body["response_format"], body["reasoning_effort"]) == ({"type": "json_object"}, "high")
    assert json.dumps(SCHEMA) in body["messages"][0]["content"]
    with pytest.raises(InputError, match="low, high, max"):
        route(ZAI, effort="medium")


def test_openrouter_needs_a_host_and_may_use_no_other():
    with pytest.raises(InputError, match='no "host"'):
        route(OPENROUTER)
    body = route(OPENROUTER, host="deepinfra", extra_body={"provider": {"allow_fallbacks": True}}).body(
        PROMPT
    )
    assert body["provider"] == {"only": ["deepinfra"], "allow_fallbacks": False, "require_parameters": True}


def test_thinking_left_out_of_the_completion_is_still_billed():
    reply = {"model": "judge", "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 400}}
    assert route(ZAI).receipt(json.dumps(reply), batched=False).usage.output_tokens == 300


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"cost": 0.2, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.2}}, 0.2),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.2),
        ({"cost": 0.01, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0.01, "is_byok": True}, None),
    ],
)
def test_with_ones_own_key_openrouters_cost_includes_the_hosts_bill(usage, dollars):
    reply = json.dumps({"model": "judge", "usage": {"prompt_tokens": 100, **usage}})
    assert route(OPENROUTER, host="h").receipt(reply, batched=False).cost == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("model", "tokens"),
    [
        ("claude-opus-4-7", 40_000),
        ("anthropic/claude-sonnet-5.5", 40_000),
        ("claude-haiku-4-5-20251001", 29_400),
        ("judge", 25_000),
    ],
)
def test_an_estimate_uses_the_models_own_bytes_to_a_token(model, tokens):
    asked = route(ZAI, model=model)
    forecast = asked.forecast(asked.body(Prompt("", [], ["word " * 20_000])))
    assert forecast.input_tokens == pytest.approx(tokens, rel=0.01)
    assert forecast.most.input_tokens > 1.9 * tokens


def test_a_prompt_that_ollama_cut_by_a_little_is_a_failure():
    ollama = route("http://127.0.0.1:11434/v1")
    body = ollama.body(Prompt("", [prose(3600, 1)], ["The draft."]))
    ollama.check(body, Billing("judge", Usage(input_tokens=4700), None))
    with pytest.raises(CallError, match="OLLAMA_CONTEXT_LENGTH"):
        ollama.check(body, Billing("judge", Usage(input_tokens=4096), None))


@pytest.mark.parametrize(
    ("status", "error", "remedy"),
    [
        (429, {"details": {"error_code": "contract_spend_limit_reached"}}, Remedy.STOP),
        (400, {"message": "Your credit balance is too low"}, Remedy.STOP),
        (429, {"code": "credit_balance_exhausted"}, Remedy.STOP),
        (429, {"code": "billing_not_active"}, Remedy.STOP),
        (429, {"code": "project_spend_limit_exceeded"}, Remedy.STOP),
        (429, {"code": "1113"}, Remedy.STOP),
        (402, {}, Remedy.STOP),
        (429, {"details": {"error_code": "ramp_limit_exceeded"}}, Remedy.WAIT),
        (429, {"details": {"error_code": "schema_compilation_rate_limit_exceeded"}}, Remedy.WAIT),
        (400, {"error_type": "max_tokens_exceeded"}, Remedy.SKIP),
        (503, {}, Remedy.RETRY),
    ],
)
def test_a_lack_of_money_is_told_apart_from_a_rate_limit(status, error, remedy):
    found = http_error(status, json.dumps({"error": error}), {})
    assert (found.remedy, "out of credit" in str(found)) == (remedy, remedy is Remedy.STOP)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Fri, 01 Jan 2021 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, wait):
    assert http_error(429, "", headers).wait == wait


@pytest.mark.parametrize(
    ("asked", "answered", "same"),
    [
        ("claude-haiku-4-5", "claude-haiku-4-5-20251001", True),
        ("z-ai/glm-5.3-flash", "z-ai/glm-5.3-flash-20260901", True),
        ("qwen3", "qwen3:latest", True),
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217", True),
        ("z-ai/glm-5.3:exacto", "z-ai/glm-5.3", True),
        ("claude-opus-4-5", "claude-opus-5-4", False),
        ("qwen3:8b", "qwen3:4b", False),
        ("claude-opus-5", "claude-opus-5-5", False),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5", False),
        ("jev-latest", "jev-1.14.0", False),
        ("one/judge", "other/judge", False),
    ],
)
def test_only_the_pinned_model_or_its_dated_name_may_answer(asked, answered, same):
    assert same_model(asked, answered) is same


@pytest.mark.parametrize(
    "setting",
    [
        {"api_key_env": "sk-private-0123456789"},
        {"base_url": "https://me:sk-private-0123456789@judges.example/v1"},
        {"base_url": "https://judges.example/v1?key=sk-private-0123456789"},
        {"extra_body": {"auth": {"api_key": "sk-private-0123456789"}}},
    ],
)
def test_a_key_typed_into_the_settings_is_refused_and_not_repeated(setting):
    with pytest.raises(ValidationError, match="api_key_env") as refusal:
        RouteSettings(name="j", provider="compatible", **setting)
    assert "private" not in str(refusal.value)
