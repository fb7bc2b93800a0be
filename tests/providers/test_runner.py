"""The runner's limits, order, waits and reasons to stop."""

import asyncio
import threading
from dataclasses import replace
from itertools import pairwise

import pytest

from draftjury.errors import InputError
from draftjury.providers.calls import CallError, InapplicableError, Remedy
from draftjury.providers.route import LocalRoute
from draftjury.runner.bookkeeping import LaneWork, Run
from draftjury.runner.jobs import Job
from draftjury.runner.run import run_lanes
from tests.providers.kit import BATCH_WIRES, RIGHT, WIRES, Scoring, lane_to


def most_at_once(calls):
    return max(sum(other.started <= seen.started < other.finished for other in calls) for seen in calls)


def test_each_judge_has_its_own_concurrency(server):
    server.delay = 0.1
    limits = {"few": 2, "many": 6}
    run_lanes([lane_to(server, "chat", each=6, model=name, concurrency=n) for name, n in limits.items()])
    for name, limit in limits.items():
        assert 1 < most_at_once([seen for seen in server.calls if seen.model == name]) <= limit
    assert server.most_in_flight > 2


def test_requests_per_minute_spaces_one_judges_calls_and_not_anothers(server):
    paced = lane_to(server, "chat", each=4, model="paced", requests_per_minute=600)
    free = lane_to(server, "chat", each=4, model="free")
    run_lanes([paced, free])
    starts = [sorted(attempt.started for _, attempt in lane.ledger.attempts) for lane in (paced, free)]
    assert all((later - earlier).total_seconds() > 0.09 for earlier, later in pairwise(starts[0]))
    assert starts[1][-1] < starts[0][-1]


@pytest.mark.parametrize("wire", WIRES)
def test_no_call_of_a_judge_is_sent_before_its_retry_after(server, wire):
    server.retry_after = 0.1
    server.fail("rate_limit")
    lane = lane_to(server, wire, each=3, concurrency=1)
    run_lanes([lane])
    refused, *later = server.calls
    assert later[0].started - refused.finished >= 0.1
    assert len(later) == len(lane.ledger.done) == 3


def test_a_retry_after_of_an_hour_stops_the_run_and_says_so(server):
    server.retry_after = 3600
    server.fail("rate_limit")
    report = run_lanes([lane_to(server, "chat", each=5, concurrency=1)])
    assert "wait of 60 minutes" in report.stopped
    assert len(server.calls) == 1


def test_without_a_retry_after_the_usual_waits_outlast_a_minute(server):
    work = LaneWork(lane_to(server, "chat", retry_wait=0.5), Run(None, None))
    limited = CallError("rate limited", Remedy.WAIT)
    assert sum(work.backoff(limited, n + 1) for n in range(work.route.settings.retries)) > 60


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("fault", "words"), [("swapped_model", "in place of"), ("no_credit", "out of credit")]
)
def test_one_failed_preflight_stops_every_judge_before_any_work(server, wire, fault, words):
    server.fail(fault, preflight=True, when=lambda seen: seen.model != "healthy")
    report = run_lanes([lane_to(server, "chat", name="healthy", model="healthy"), lane_to(server, wire)])
    assert report.stopped.startswith(f'"{wire}" cannot go on')
    assert words in report.stopped
    assert server.calls == []


def test_a_preflight_outlasts_a_passing_fault(server):
    server.fail("overloaded", times=2, preflight=True)
    lane = lane_to(server, "messages")
    assert run_lanes([lane]).lanes[0].done == 1
    assert [bool(each.failure) for each in lane.ledger.preflights] == [True, True, False]


def test_a_server_that_refuses_to_cut_an_answer_short_passes_the_preflight(server):
    server.fail("unfinished", preflight=True)
    assert run_lanes([lane_to(server, "chat")]).lanes[0].done == 1


def test_a_judge_with_nothing_to_do_needs_no_key_and_no_preflight(server):
    report = run_lanes([lane_to(server, "messages", each=0, env={})])
    assert (report.cost, report.stopped, server.requests) == (0, None, [])


def test_every_missing_key_is_named_before_any_call(server):
    lanes = [lane_to(server, wire, env={}) for wire in ("chat", "messages", "systemone")]
    with pytest.raises(InputError, match=r"(?s)ANTHROPIC_API_KEY.*TYPESAFE_API_KEY"):
        run_lanes(lanes)
    assert server.requests == []


def test_a_model_swapped_during_a_run_gives_no_score_and_stops_it(server):
    server.fail("swapped_model", times=None, when=lambda seen: len(server.calls) > 3)
    lane = lane_to(server, "chat", each=60, concurrency=1)
    report = run_lanes([lane])
    assert (len(lane.ledger.done), len(server.calls)) == (3, 23)
    assert '"judge-a-mini" answered in place of "judge-a"' in report.stopped


def test_one_judges_lack_of_credit_stops_the_others_and_keeps_their_answers(server):
    server.delay = 0.02
    server.fail("no_credit", when=lambda seen: seen.wire == "messages")
    other = lane_to(server, "chat", each=200, concurrency=2)
    report = run_lanes([other, lane_to(server, "messages")])
    assert report.stopped.startswith('"messages" cannot go on: out of credit')
    assert 0 < len(other.ledger.done) == sum(seen.wire == "chat" for seen in server.calls) < 200


def test_trouble_with_one_task_does_not_stop_the_others(server):
    server.fail("bad_request", times=None, when=lambda seen: "Piece t0 " in seen.text)
    lane = lane_to(server, "chat", groups=2, each=21, concurrency=1)
    run_lanes([lane])
    assert sum(key.startswith("t1/") for key in lane.ledger.done) == 21


def test_prompts_that_overflow_stop_nothing(server):
    server.fail("overflow", times=30)
    report = run_lanes([lane_to(server, "chat", each=35, concurrency=1)])
    assert (report.stopped, report.lanes[0].failed, report.lanes[0].done) == (None, 30, 5)


class Writing(Scoring):
    def read(self, reply):
        raise InapplicableError("the writer refused")


@pytest.mark.parametrize(("wire", "batch"), [("chat", False), ("messages", True)])
def test_a_writers_failures_are_not_asked_again_and_stop_nothing(server, wire, batch):
    lane = lane_to(server, wire, concurrency=2)
    jobs = [Job(str(n), "draft", "t", lambda: [Writing(lane.route, "Brief.", "Write.")]) for n in range(45)]
    report = run_lanes([replace(lane, jobs=jobs)], batch=batch)
    assert (report.stopped, len(server.calls)) == (None, 45)
    assert [failure.inapplicable for failure in report.lanes[0].failures] == [True] * 45


@pytest.mark.parametrize("wire", BATCH_WIRES)
def test_one_draft_of_each_task_fills_the_cache_for_its_siblings(server, wire):
    server.delay = 0.01
    run_lanes([lane_to(server, wire, groups=3, each=6, context=1200, concurrency=12)])
    assert sum(bool(seen.cache_write) for seen in server.calls) == 3
    assert sum(bool(seen.cache_read) for seen in server.calls) == 15


def test_siblings_still_wait_while_the_first_draft_is_retried(server):
    server.fail("overloaded")
    run_lanes([lane_to(server, "messages", each=6, context=1200)])
    assert [bool(seen.cache_read) for seen in server.calls] == [False, False] + [True] * 5


def test_a_prefix_too_short_to_cache_holds_no_sibling_back(server):
    server.delay = 0.2
    run_lanes([lane_to(server, "messages", each=4)])
    assert most_at_once(server.calls) == 4


def test_a_job_of_several_calls_pays_only_for_those_that_it_lacks(server):
    server.fail("bad_request", when=lambda seen: " t0/0.2 " in seen.text)
    lane = lane_to(server, "chat", parts=3)
    run_lanes([lane])
    run_lanes([lane_to(server, "chat", lane.ledger, parts=3)])
    assert (lane.ledger.done, len(server.calls)) == ({"t0/0": [RIGHT] * 3}, 4)


def test_ctrl_c_loses_only_the_calls_in_flight(server, press_ctrl_c):
    def interrupt(lane):
        if lane.done == 5:
            press_ctrl_c()

    lane = lane_to(server, "chat", each=30, concurrency=3)
    with pytest.raises(KeyboardInterrupt):
        run_lanes([lane], on_progress=interrupt)
    assert 5 <= len(lane.ledger.done) < 30
    run_lanes([lane_to(server, "chat", lane.ledger, each=30)])
    assert len(lane.ledger.done) == 30
    assert len(server.calls) <= 30 + 3


def test_cancelling_drops_the_calls_in_flight_and_keeps_the_answers(server):
    cancel = threading.Event()
    server.fail("timeout", when=lambda seen: len(server.calls) > 2 and not cancel.set())
    lane = lane_to(server, "messages", each=9, concurrency=1)
    report = run_lanes([lane], cancel=cancel)
    assert (report.stopped, len(lane.ledger.done), len(server.calls)) == ("The work was cancelled.", 2, 3)
    assert report.lanes[0].lost_calls == 1
    server.requests.clear()
    assert run_lanes([lane], cancel=cancel).stopped
    assert server.requests == []


def test_cancelling_does_not_wait_for_a_plugin_that_hangs(server):
    cancel, freed = threading.Event(), threading.Event()
    lane = lane_to(server, "chat")
    hanging = LocalRoute(lane.route.settings, lambda body: cancel.set() or freed.wait())
    assert run_lanes([replace(lane, route=hanging)], cancel=cancel).stopped
    freed.set()


def test_progress_counts_answers_failures_and_cost(server):
    server.fail("bad_request")
    told = []
    lane = lane_to(server, "messages", each=4)
    run_lanes([lane], on_progress=told.append)
    assert {each.done + each.failed for each in told} == {0, 1, 2, 3, 4}
    assert (told[-1].total, told[-1].failed, told[-1].cost) == (4, 1, pytest.approx(lane.ledger.cost))


def test_a_run_works_inside_a_notebooks_event_loop(server):
    async def cell():
        return run_lanes([lane_to(server, "chat", each=2)])

    assert asyncio.run(cell()).lanes[0].done == 2
