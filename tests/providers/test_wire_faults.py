"""Every fault, on every wire, through the real SDK: each ends in the right score or a recorded failure."""

import pytest

from draftjury.runner.run import run_lanes
from tests.providers.kit import CHAT_WIRES, RIGHT, WIRES, lane_to
from tests.providers.loopback import KEY

every_wire = pytest.mark.parametrize("wire", WIRES)
UNUSABLE = ("prose", "empty", "cut_off", "refusal", "nan", "950", "missing_metric")
PASSING = ("error_in_200", "html", "rate_limit", "overloaded", "server_error", "dropped")


@every_wire
def test_an_answer_is_recorded_with_exactly_the_request_that_was_sent(server, wire):
    lane = lane_to(server, wire)
    report = run_lanes([lane])
    [(_, attempt)], [seen] = lane.ledger.attempts, server.calls
    assert lane.ledger.done == {"t0/0": [RIGHT]}
    assert attempt.request == seen.body
    assert (attempt.model, attempt.failure, report.stopped) == (seen.model, None, None)
    assert (attempt.usage.input_tokens, attempt.usage.output_tokens) == (
        seen.input_tokens,
        seen.output_tokens,
    )
    assert len(lane.ledger.preflights) == 1
    assert report.cost == (None if wire == "chat" else pytest.approx(lane.ledger.cost))


@every_wire
def test_a_fault_that_passes_ends_in_the_right_score(server, wire):
    faults = [*UNUSABLE, *PASSING]
    lane = lane_to(server, wire, each=len(faults))
    for job, fault in zip(lane.jobs, faults, strict=True):
        server.fail(fault, when=lambda seen, key=job.key: f" {key}.0 " in seen.text)
    run_lanes([lane])
    for job, fault in zip(lane.jobs, faults, strict=True):
        failures = [bool(attempt.failure) for key, attempt in lane.ledger.attempts if key == job.key]
        assert (failures, lane.ledger.done[job.key]) == ([True, False], [RIGHT]), fault


@every_wire
def test_a_fault_that_lasts_is_a_recorded_failure_and_only_it_is_redone(server, wire):
    tries = dict.fromkeys(UNUSABLE, 3) | dict.fromkeys(PASSING, 2)
    tries |= {"swapped_model": 1, "bad_request": 1, "overflow": 1}
    tries |= {"invented_quote": 3} if wire in CHAT_WIRES else {}
    lane = lane_to(server, wire, each=len(tries) + 1, retries=1, concurrency=20)
    for job, fault in zip(lane.jobs, tries, strict=False):
        server.fail(fault, times=None, when=lambda seen, key=job.key: f" {key}.0 " in seen.text)
    report = run_lanes([lane])
    assert (report.lanes[0].done, report.lanes[0].failed) == (1, len(tries))
    assert len(lane.ledger.attempts) == len(server.calls)
    for fault in tries.keys() - {"rate_limit"}:
        assert sum(seen.fault == fault for seen in server.calls) == tries[fault], fault

    server.recover()
    server.requests.clear()
    run_lanes([lane_to(server, wire, lane.ledger, each=len(tries) + 1)])
    assert len(server.calls) == len(tries)
    assert list(lane.ledger.done.values()) == [[RIGHT]] * (len(tries) + 1)


@every_wire
def test_a_timeout_is_recorded_with_an_unknown_cost_and_tried_again(server, wire):
    run_lanes([lane_to(server, wire)])
    server.fail("timeout")
    lane = lane_to(server, wire, timeout=0.25)
    report = run_lanes([lane])
    first = lane.ledger.attempts[0][1]
    assert "timed out" in first.failure
    assert first.cost is None
    assert report.lanes[0].lost_calls >= 1
    assert lane.ledger.done == {"t0/0": [RIGHT]}


@pytest.mark.parametrize("wire", CHAT_WIRES)
def test_fences_thinking_dated_names_and_missing_usage_are_no_faults(server, wire):
    for fault in ("fenced", "thinking", "dated_model", "no_usage"):
        server.fail(fault)
    lane = lane_to(server, wire, each=4, context=3000)
    report = run_lanes([lane])
    assert list(lane.ledger.done.values()) == [[RIGHT]] * 4
    assert len(server.calls) == 4
    assert report.cost is None


@pytest.mark.parametrize("wire", CHAT_WIRES)
@pytest.mark.parametrize(("fault", "words"), [("refusal", "refused"), ("cut_off", "max_output_tokens")])
def test_a_reask_carries_the_earlier_turns_and_the_failure_names_its_cause(server, wire, fault, words):
    server.fail(fault, times=None)
    lane = lane_to(server, wire)
    run_lanes([lane])
    assert [seen.reasks for seen in server.calls] == [0, 1, 2]
    assert words in lane.ledger.failed["t0/0"]


@every_wire
def test_no_credit_stops_the_run_without_a_retry(server, wire):
    server.fail("no_credit", times=None)
    lane = lane_to(server, wire, each=50, concurrency=2)
    report = run_lanes([lane])
    assert "out of credit" in report.stopped
    assert len(lane.ledger.attempts) == len(server.calls) <= 2


@every_wire
def test_a_bad_key_stops_at_the_preflight_and_is_never_repeated(server, wire):
    wrong = "sk-wrong/key-0123456789"
    lane = lane_to(server, wire, env={"JUDGE_KEY": wrong}, api_key_env="JUDGE_KEY")
    report = run_lanes([lane])
    assert "API key was refused" in report.stopped
    assert "[key]" in report.stopped
    assert wrong not in repr((report, lane.ledger))
    assert lane.ledger.attempts == []


def test_a_key_echoed_in_an_answer_is_not_recorded(server):
    server.answer = lambda seen: f"You sent {seen.headers['authorization']}"
    lane = lane_to(server, "messages")
    run_lanes([lane])
    assert "You sent Bearer [key]" in lane.ledger.attempts[0][1].reply
    assert KEY not in repr(lane.ledger)


@every_wire
def test_a_prompt_that_the_server_cut_is_a_failure(server, wire):
    server.fail("truncated")
    lane = lane_to(server, wire, context=3000)
    run_lanes([lane])
    assert "cut the prompt" in lane.ledger.failed["t0/0"]
    assert len(server.calls) == 1


@every_wire
def test_a_prompt_that_cannot_fit_is_never_sent(server, wire):
    lane = lane_to(server, wire, context=3000, context_tokens=2048)
    run_lanes([lane])
    assert "does not fit" in lane.ledger.failed["t0/0"]
    assert server.calls == []


@pytest.mark.parametrize(("long_context", "sent"), [(False, 0), (True, 1)])
def test_jevs_limit_is_known_and_can_be_lifted(server, long_context, sent):
    lane = lane_to(server, "systemone", context=40_000, long_context=long_context)
    run_lanes([lane])
    assert len(server.calls) == len(lane.ledger.done) == sent


def test_a_compatible_server_gets_nothing_from_the_environment(server, monkeypatch):
    ambient = {
        "OPENAI_API_KEY": "private-1",
        "OPENAI_ADMIN_KEY": "private-2",
        "OPENAI_ORG_ID": "private-3",
        "OPENAI_PROJECT_ID": "private-4",
        "OPENAI_CUSTOM_HEADERS": "X-Token: private-5\nAuthorization: Bearer private-6",
        "OPENAI_BASE_URL": f"{server.url}/elsewhere",
    }
    for name, value in ambient.items():
        monkeypatch.setenv(name, value)
    lane = lane_to(server, "chat", env=ambient)
    run_lanes([lane])
    assert len(lane.ledger.done) == 1
    for seen in server.requests:
        assert "private" not in repr(seen.headers)
        assert "authorization" not in seen.headers


@pytest.mark.parametrize(
    ("wire", "path"), [("messages", "/v1"), ("chat", ""), ("chat", "/v1/chat/completions/")]
)
def test_base_url_works_however_it_was_copied(server, wire, path):
    assert run_lanes([lane_to(server, wire, base_url=server.url + path)]).lanes[0].done == 1


@pytest.mark.parametrize("json_mode", ["object", "prompt"])
def test_a_server_without_schemas_gets_the_schema_in_its_prompt(server, json_mode):
    lane = lane_to(server, "chat", json_mode=json_mode)
    run_lanes([lane])
    assert lane.ledger.done == {"t0/0": [RIGHT]}
    assert server.calls[0].body.get("response_format") == {"object": {"type": "json_object"}}.get(json_mode)
