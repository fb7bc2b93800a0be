"""Both batch APIs: whatever happens between submitting and recording, each job is paid for once."""

import pytest

from draftjury.runner.run import estimate_lanes, run_lanes
from tests.providers.batch_apis import Batch
from tests.providers.kit import BATCH_WIRES, RIGHT, MemoryLedger, lane_to

both_apis = pytest.mark.parametrize("wire", BATCH_WIRES)


class Killed(BaseException):
    pass


class MortalLedger(MemoryLedger):
    """Dies just before its n-th write, as if the process had been killed there."""

    writes_left = None

    def _write(self):
        if self.writes_left is not None:
            self.writes_left -= 1
            if self.writes_left < 0:
                raise Killed

    def record(self, *arguments):
        self._write()
        super().record(*arguments)

    def save_batch(self, *arguments):
        self._write()
        super().save_batch(*arguments)


def killed_after(writes, server, wire, **shape):
    ledger = MortalLedger()
    ledger.writes_left = writes
    with pytest.raises(BaseExceptionGroup):
        run_lanes([lane_to(server, wire, ledger, **shape)], batch=True)
    ledger.writes_left = None
    return ledger


def sizes(server):
    return [len(batch.requests) for batch in server.batch_apis.batches.values()]


@both_apis
def test_a_batch_gives_the_same_answers_at_half_the_price(server, wire):
    live, batched = lane_to(server, wire, each=4), lane_to(server, wire, each=4)
    run_lanes([live])
    report = run_lanes([batched], batch=True)
    assert batched.ledger.done == live.ledger.done
    costs = [sum(attempt.cost for _, attempt in lane.ledger.attempts) for lane in (live, batched)]
    assert costs[1] == pytest.approx(costs[0] / 2)
    assert report.cost == pytest.approx(batched.ledger.cost)
    assert [each.request for _, each in batched.ledger.attempts] == [seen.body for seen in server.calls[4:]]


@both_apis
def test_a_collected_batch_leaves_no_text_at_the_provider(server, wire):
    lane = lane_to(server, wire, each=2)
    run_lanes([lane], batch=True)
    (batch,) = server.batch_apis.batches.values()
    assert (lane.ledger.batches, server.batch_apis.files, batch.deleted) == ({}, {}, wire == "messages")


@both_apis
def test_a_first_batch_fills_the_cache_for_the_second(server, wire):
    run_lanes([lane_to(server, wire, groups=2, each=5, context=1200)], batch=True)
    assert sizes(server) == [2, 8]
    assert [bool(seen.cache_read) for seen in server.calls] == [False] * 2 + [True] * 8


@both_apis
@pytest.mark.parametrize("writes", range(7))
def test_a_kill_at_any_write_pays_for_nothing_twice(server, wire, writes):
    """The writes: about to submit, submitted, three results, collected, forgotten."""
    ledger = killed_after(writes, server, wire, each=3)
    report = run_lanes([lane_to(server, wire, ledger, each=3)], batch=True)
    assert (report.stopped, list(ledger.done.values())) == (None, [[RIGHT]] * 3)
    assert (sizes(server), len(ledger.attempts)) == ([3], 3)


@both_apis
def test_a_kill_before_the_batch_left_sends_it_anew(server, wire):
    ledger = killed_after(1, server, wire, each=3)
    server.batch_apis.batches.clear()
    run_lanes([lane_to(server, wire, ledger, each=3)], batch=True)
    assert (sizes(server), len(ledger.done), ledger.batches) == ([3], 3, {})


@both_apis
def test_a_lost_confirmation_is_not_submitted_again(server, wire):
    server.batch_apis.lose_confirmations = 1
    lane = lane_to(server, wire, each=3)
    run_lanes([lane], batch=True)
    assert (sizes(server), len(lane.ledger.done)) == ([3], 3)


@pytest.mark.parametrize("batch", [True, False])
@pytest.mark.parametrize("results", [{}, {"theirs": None}])
def test_someone_elses_batch_of_the_same_size_is_left_alone(server, batch, results):
    ledger = killed_after(1, server, "messages")
    theirs = Batch("theirs", "messages", {"theirs": {}}, {}, {}, results=results)
    server.batch_apis.batches = {"theirs": theirs}
    run_lanes([lane_to(server, "messages", ledger)], batch=batch)
    assert (len(ledger.done), len(ledger.attempts), theirs.deleted) == (1, 1, False)


@both_apis
def test_a_plain_run_leaves_an_open_batch_its_jobs_and_collects_it_later(server, wire):
    server.batch_polls = 10**6
    ledger = killed_after(1, server, wire, each=3)
    assert estimate_lanes([lane_to(server, wire, ledger, each=4)]).calls == 1
    report = run_lanes([lane_to(server, wire, ledger, each=4)])
    assert f'3 of "{wire}"' in report.stopped
    assert len(server.calls) == len(ledger.done) == 1

    server.batch_polls = 0
    assert run_lanes([lane_to(server, wire, ledger, each=4)]).stopped is None
    assert len(server.calls) == len(ledger.done) == 4


@both_apis
def test_only_what_a_batch_failed_or_let_expire_is_sent_again(server, wire):
    faults = ("expired", "overloaded", "invented_quote", "bad_request", "swapped_model")
    for n, fault in enumerate(faults):
        server.fail(fault, when=lambda seen, n=n: f" t0/{n}.0 " in seen.text)
    lane = lane_to(server, wire, each=7)
    run_lanes([lane], batch=True)
    assert (sizes(server), set(lane.ledger.failed)) == ([7, 3], {"t0/3", "t0/4"})
    assert [seen.reasks for seen in server.calls[7:]] == [0, 0, 1]
    assert [each.cost for _, each in lane.ledger.attempts[:2]] == [0, 0]


@both_apis
def test_a_batch_that_always_expires_ends_in_a_recorded_failure(server, wire):
    server.fail("expired", times=None)
    lane = lane_to(server, wire, retries=1)
    run_lanes([lane], batch=True)
    assert "without an answer" in lane.ledger.failed["t0/0"]
    assert sizes(server) == [1, 1]


@both_apis
def test_no_credit_inside_a_batch_stops_the_run_and_keeps_the_rest(server, wire):
    server.fail("no_credit")
    lane = lane_to(server, wire, each=3)
    assert "out of credit" in run_lanes([lane], batch=True).stopped
    assert len(lane.ledger.done) == 2


@both_apis
def test_a_batch_that_the_provider_lost_is_sent_again_only_when_asked(server, wire):
    ledger = killed_after(2, server, wire)
    server.batch_apis.batches.clear()
    assert "no longer has" in run_lanes([lane_to(server, wire, ledger)], batch=True).stopped
    assert sizes(server) == []
    assert run_lanes([lane_to(server, wire, ledger)], batch=True).lanes[0].done == 1


@pytest.mark.parametrize(("code", "tried"), [("invalid_request", [4]), ("token_limit_exceeded", [4, 2, 1])])
def test_a_batch_turned_down_stops_the_run_once_a_smaller_one_cannot_help(server, code, tried):
    server.batch_apis.failure = code
    lane = lane_to(server, "responses", each=4)
    assert "its batch failed" in run_lanes([lane], batch=True).stopped
    assert (sizes(server), lane.ledger.batches) == (tried, {})


def test_a_large_round_is_split_into_batches(server, monkeypatch):
    monkeypatch.setattr("draftjury.runner.batches.MAX_REQUESTS", 2)
    assert run_lanes([lane_to(server, "messages", each=5)], batch=True).lanes[0].done == 5
    assert sizes(server) == [2, 2, 1]


def test_a_judge_without_a_batch_api_is_called_as_usual(server):
    report = run_lanes([lane_to(server, "chat"), lane_to(server, "responses")], batch=True)
    assert [lane.done for lane in report.lanes] == [1, 1]
    assert {seen.wire: seen.batched for seen in server.calls} == {"chat": False, "responses": True}
