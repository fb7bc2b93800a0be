"""A maintainer's runs, through the command line and the real store."""

import logging

import pytest

from tests.providers.bill import bill
from tests.providers.loopback import KEY, fill


@pytest.fixture
def hosted(empty_desk):
    desk = empty_desk.fill(tasks=["tide"])
    desk.server.answer = lambda seen: fill(seen) if seen.schema else None
    desk.configure(judges=[desk.server.settings(name) for name in ("anthropic", "openai")])
    return desk


@pytest.fixture
def run(cli, hosted):
    return lambda *options, code=0: cli("run", "--project", hosted.folder, *options, code=code)


@pytest.mark.parametrize("options", [[], ["--batch"]])
def test_a_run_that_its_budget_stopped_publishes_nothing_and_the_next_finishes_it(hosted, run, options):
    server = hosted.server
    server.output_tokens = 2000
    estimate = run("--dry-run", "--json", *options).json
    assert server.requests == []
    assert "is used up" in run("--budget", 0.15, *options, code=1).err
    assert 0 < bill(server.calls) < bill(server.requests) <= 0.15
    assert hosted.sql("SELECT count(*) FROM boards") == [(0,)]

    assert len(run("--json", *options).json["rows"]) == 3
    assert len(server.calls) == estimate["calls"] == 12
    assert hosted.sql("SELECT sum(cost) FROM attempts") == [(pytest.approx(bill(server.requests)),)]


def test_a_batch_outlives_the_run_that_sent_it(cli, hosted, run, press_ctrl_c):
    pressed = []

    def interrupt(lane):
        if len(hosted.server.batch_apis.batches) == 2 and not pressed:
            pressed.append(lane)
            press_ctrl_c()

    hosted.server.batch_polls = 10**6
    with pytest.raises(KeyboardInterrupt):
        hosted.project.run(batch=True, on_progress=interrupt)
    assert "in a batch that the provider has not finished" in run(code=1).err
    hosted.server.batch_polls = 0
    run()
    ordered = sum(len(batch.requests) for batch in hosted.server.batch_apis.batches.values())
    assert (len(hosted.server.calls), sum(seen.batched for seen in hosted.server.calls)) == (12, ordered)
    cli("verify", "--project", hosted.folder)


def test_no_credit_is_the_message_and_no_board_comes_from_half_a_panel(hosted, run):
    hosted.server.fail("no_credit", times=None, when=lambda seen: seen.wire == "responses")
    assert '"openai" cannot go on: out of credit' in run(code=1).err
    assert hosted.sql("SELECT count(*) FROM boards") == [(0,)]
    hosted.server.recover()
    run()
    assert sum(not seen.fault for seen in hosted.server.calls) == 12


@pytest.mark.parametrize("options", [[], ["--batch"]])
def test_a_key_that_a_server_repeats_reaches_no_file_message_or_log(hosted, run, caplog, options):
    caplog.set_level(logging.DEBUG)
    hosted.server.answer = lambda seen: f"You sent {seen.headers['authorization']}"
    echoed = run(*options, code=1)
    hosted.server.fail("bad_key", times=None)
    refused = run(*options, code=1)
    stored = b"".join(path.read_bytes() for path in hosted.folder.glob("draftjury.db*"))
    assert "Bearer [key]" in refused.err
    assert b"You sent Bearer [key]" in stored
    assert KEY.encode() not in stored
    assert KEY not in repr((echoed, refused)) + caplog.text


@pytest.mark.parametrize("fault", ["refusal", "cut_off"])
def test_a_writer_that_always_fails_is_asked_once_for_each_draft(cli, hosted, fault):
    hosted.configure(writers=["scribe"], tail="[generation]\ndrafts = 25")
    hosted.server.fail(fault, times=None)
    report = cli("generate", "--project", hosted.folder, "--json", code=1).json
    assert (report["stopped"], report["lanes"][0]["failed"], len(hosted.server.calls)) == (None, 25, 25)
