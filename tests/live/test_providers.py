"""A judgment, a pair, a gate and a tiny batch at each provider whose key is set: `make test-live`.

Each test has a hard budget, and together those come to under a dollar. Without DRAFTJURY_LIVE the same tests
run against the loopback server.
"""

import os
from dataclasses import replace

import pytest

from draftjury.judges.pairwise import GateCall, PairCall
from draftjury.judges.protocol import JudgeSettings
from draftjury.judges.registry import make_judge
from draftjury.metrics.rubric import Gate
from draftjury.runner.jobs import Job, Lane
from draftjury.runner.run import run_lanes
from tests.judges.harness import CASE
from tests.providers.kit import MemoryLedger
from tests.providers.loopback import KEY, Loopback

# Read on import, since the suite takes every key out of the environment while a test runs.
ENV = dict(os.environ)
BUDGET = 0.025
"""US dollars for each test."""

FLASH = {"provider": "compatible", "effort": "low", "price": {"input": 0.5, "output": 3}}
CHAT = {
    "anthropic": {"provider": "anthropic", "model": "claude-haiku-5-5", "effort": "low"},
    "openai": {"provider": "openai", "model": "gpt-6-luna", "effort": "low"},
    "openrouter": FLASH
    | {"base_url": "https://openrouter.ai/api/v1", "model": "z-ai/glm-5.3-flash", "host": "z-ai"},
    "zai": FLASH | {"base_url": "https://api.z.ai/api/paas/v4", "model": "glm-5.3-flash"},
    "gemini": FLASH
    | {
        "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "model": "gemini-3.1-flash-lite",
    },
}
JUDGES = CHAT | {
    "openai-decisions": {"provider": "openai", "kind": "typed", "model": "gpt-6-luna"},
    "typesafe": {"provider": "typesafe", "model": "jev-1.14.0"},
}


@pytest.fixture
def judge_at():
    """Another model can be tried with, for instance, DRAFTJURY_LIVE_ANTHROPIC=claude-sonnet-5-5."""

    def judge_at(name, **changes):
        table = {"name": name, "max_output_tokens": 4000, **JUDGES[name], **changes}
        variable, env = f"{name.partition('-')[0].upper()}_API_KEY", ENV
        if not ENV.get("DRAFTJURY_LIVE"):
            table |= {"base_url": server.url, "api_key_env": variable, "retry_wait": 0.001}
            env = {variable: KEY}
        elif not ENV.get(variable):
            pytest.skip(f"{variable} is not set")
        table["model"] = env.get(f"DRAFTJURY_LIVE_{name.upper().replace('-', '_')}", table["model"])
        return make_judge(JudgeSettings(**table), CASE.questions, env)

    with Loopback() as server:
        yield judge_at


def answers(route, *calls, batch=False):
    jobs = [Job(str(n), "live test", "", lambda call=call: [call]) for n, call in enumerate(calls)]
    ledger = MemoryLedger()
    report = run_lanes([Lane(route.settings.name, route, jobs, ledger)], budget=BUDGET, batch=batch)
    assert (report.stopped, ledger.failed, ledger.batches) == (None, {}, {})
    assert 0 < report.cost <= BUDGET
    assert all(attempt.batched == batch for _, attempt in ledger.attempts)
    print(f"{route.settings.name}: ${report.cost:.4f}")
    return [ledger.done[job.key][0] for job in jobs]


@pytest.mark.parametrize("name", JUDGES)
def test_a_judgment(judge_at, name):
    judge = judge_at(name)
    (answer,) = answers(judge.route, *judge.calls(CASE))
    assert list(answer) == ["hook", "clarity"]


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_streamed_judgment(judge_at, name):
    judge = judge_at(name, max_output_tokens=22_000)
    (answer,) = answers(judge.route, *judge.calls(CASE))
    assert answer["hook"].quotes


@pytest.mark.parametrize("name", CHAT)
def test_a_pair(judge_at, name):
    route = judge_at(name).route
    (verdict,) = answers(route, PairCall(route, CASE, f"{CASE.draft} Bridges is good. Bridges is good."))
    assert verdict.winner == "a"


@pytest.mark.parametrize("name", CHAT)
def test_a_gate(judge_at, name):
    route = judge_at(name).route
    (verdict,) = answers(route, GateCall(route, CASE, [Gate(name="bridge", rule="It mentions a bridge.")]))
    assert verdict.passed


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_a_tiny_batch(judge_at, name):
    judge = judge_at(name)
    cases = (CASE, replace(CASE, draft="Two thousand people fell into step, and the deck followed them."))
    assert len(answers(judge.route, *(judge.calls(case)[0] for case in cases), batch=True)) == 2
