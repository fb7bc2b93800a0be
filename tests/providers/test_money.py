"""Prices, estimates and the budget, against a bill worked out from what the server saw."""

import math

import pytest

from draftjury.errors import InputError
from draftjury.providers.calls import Usage
from draftjury.providers.registry import chat_route
from draftjury.providers.settings import RouteSettings
from draftjury.runner.run import estimate_lanes, run_lanes
from tests.providers.bill import bill, list_price
from tests.providers.kit import BATCH_WIRES, lane_to

live_and_batched = pytest.mark.parametrize("batch", [False, True])
COHORT = {"groups": 2, "each": 5, "context": 1200, "draft": 300}
ZAI = {"provider": "compatible", "base_url": "https://api.z.ai/api/paas/v4", "model": "glm-5.3-flash"}
OPUS = {"provider": "anthropic", "model": "claude-opus-5-5"}
SOL = {"provider": "openai", "model": "gpt-6.1-sol"}


@pytest.mark.parametrize(
    ("settings", "cached", "batched", "dollars"),
    [
        (OPUS, 0, False, 0.1),
        (OPUS, 12_000, False, 0.0544),
        (OPUS, 0, True, 0.05),
        (SOL, 0, False, 0.05),
        (SOL, 0, True, 0.025),
        (SOL | {"extra_body": {"service_tier": "flex"}}, 0, False, 0.025),
        (ZAI, 0, False, 0.00325),
        (SOL | {"price": {"input": 1, "output": 3, "cache_read": 0.5}}, 12_000, False, 0.015),
        (SOL | {"price": "free"}, 0, False, 0),
        (SOL | {"model": "unheard-of"}, 0, False, None),
        (ZAI | {"base_url": "https://judges.example/v1"}, 0, False, None),
        (ZAI | {"base_url": "http://127.0.0.1:8080/v1"}, 0, False, None),
    ],
)
def test_a_price_is_the_published_or_declared_one_and_otherwise_unknown(settings, cached, batched, dollars):
    usage = Usage(input_tokens=15_000, cache_read_tokens=cached, output_tokens=2000)
    route = chat_route(RouteSettings(name="judge", **settings), {})
    assert route.price(usage, batched=batched) == pytest.approx(dollars)


@live_and_batched
@pytest.mark.parametrize("wire", BATCH_WIRES)
def test_the_estimate_and_the_recorded_cost_match_the_bill(server, wire, batch):
    estimate = estimate_lanes([lane_to(server, wire, env={}, **COHORT)], batch=batch)
    assert server.requests == []
    # Nobody can foresee how long a model thinks, so this one thinks for as long as was assumed.
    server.output_tokens = estimate.lanes[0].output_tokens // estimate.calls
    report = run_lanes([lane_to(server, wire, **COHORT)], batch=batch)
    assert estimate.calls == len(server.calls) == 10
    assert report.cost == pytest.approx(bill(server.requests))
    assert estimate.cost == pytest.approx(report.cost, rel=0.05)


@live_and_batched
def test_replies_at_their_cap_stay_under_the_estimates_ceiling(server, batch):
    server.output_tokens = 10**6
    lane = lane_to(server, "messages", **COHORT)
    ceiling = estimate_lanes([lane], batch=batch).max_cost
    run_lanes([lane], batch=batch)
    assert 0.8 * ceiling < bill(server.requests) <= ceiling


@live_and_batched
@pytest.mark.parametrize("price", [{"input": 4, "output": 20}, "free"])
def test_a_stated_price_without_cache_rates_changes_no_bill(server, batch, price):
    run_lanes([lane_to(server, "messages", **COHORT)], batch=batch)
    listed = bill(server.requests)
    server.requests.clear()
    server.clocks["messages"] += 10**6
    report = run_lanes([lane_to(server, "messages", **COHORT, price=price)], batch=batch)
    assert bill(server.requests) == pytest.approx(listed)
    assert report.cost == pytest.approx(0 if price == "free" else listed)


@pytest.mark.parametrize("wire", BATCH_WIRES)
@pytest.mark.parametrize("each", [1, 2, 3])
def test_caching_never_makes_a_batch_dearer(server, wire, each):
    run_lanes([lane_to(server, wire, each=each, context=1200)], batch=True)
    assert bill(server.calls) <= list_price(server.calls) / 2 + 1e-12


def test_an_estimate_counts_the_prompts_that_cannot_fit(server):
    (lane,) = estimate_lanes([lane_to(server, "chat", each=3, context=3000, context_tokens=2048)]).lanes
    assert (lane.calls, lane.too_long) == (0, 3)


def test_one_unknown_price_makes_the_total_unknown_and_refuses_a_budget(server):
    lanes = [lane_to(server, "chat"), lane_to(server, "messages")]
    estimate = estimate_lanes(lanes)
    assert (estimate.cost, estimate.max_cost, estimate.lanes[0].cost) == (None, None, None)
    with pytest.raises(InputError, match='price of "chat" is unknown'):
        run_lanes(lanes, budget=10)
    assert server.requests == []
    report = run_lanes(lanes)
    assert (report.cost, report.lanes[0].cost, lanes[0].ledger.attempts[0][1].cost) == (None, None, None)
    assert report.lanes[1].cost > 0


@pytest.mark.parametrize("budget", [-1, math.nan, math.inf])
def test_a_budget_must_be_an_amount(server, budget):
    with pytest.raises(InputError, match="US dollars"):
        run_lanes([lane_to(server, "messages")], budget=budget)


@live_and_batched
@pytest.mark.parametrize("output_tokens", [1500, 10**6])
@pytest.mark.parametrize("budget", [0, 0.02, 0.5])
def test_the_bill_never_passes_the_budget(server, batch, output_tokens, budget):
    server.output_tokens, server.delay, server.batch_polls = output_tokens, 0.002, 0
    lanes = [lane_to(server, wire, each=40, context=1200, concurrency=40) for wire in BATCH_WIRES]
    report = run_lanes(lanes, budget=budget, batch=batch)
    assert "budget" in report.stopped
    assert report.cost == pytest.approx(bill(server.requests))
    assert budget - 0.2 < report.cost <= budget


@pytest.mark.parametrize("fault", ["dropped", "no_usage"])
def test_a_call_of_unknown_cost_counts_in_full_against_the_budget(server, fault):
    server.output_tokens = 10**6
    server.fail(fault, times=None)
    report = run_lanes([lane_to(server, "messages", each=20)], budget=1)
    assert "budget" in report.stopped
    assert 0.6 < bill(server.requests) <= 1


@live_and_batched
def test_a_budget_a_little_over_the_cost_is_enough(server, batch):
    server.output_tokens, server.batch_polls = 1000, 0
    cost = run_lanes([lane_to(server, "messages", each=20)], batch=batch).cost
    report = run_lanes([lane_to(server, "messages", each=20)], budget=1.1 * cost, batch=batch)
    assert (report.stopped, report.lanes[0].done) == (None, 20)


def test_a_free_judge_runs_on_a_budget_of_nothing(server):
    report = run_lanes([lane_to(server, "chat", each=3, price="free")], budget=0)
    assert (report.cost, report.lanes[0].done) == (0, 3)
