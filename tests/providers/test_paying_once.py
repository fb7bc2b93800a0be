"""Across commands and processes, a job is paid for once, and every batch is booked."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from draftjury.errors import IncompleteError
from draftjury.store.database import connect
from draftjury.store.ledger import jobless_ledger
from draftjury.store.tables import JudgmentRow
from tests.projects import text
from tests.providers.bill import bill

DRAFT = text(77, "anew")


def score(desk, draft=DRAFT):
    return desk.project.score(draft, task="tide").score


@pytest.mark.parametrize("ending", ["", "\n"])
def test_scores_and_a_run_at_the_same_time_pay_once(desk_in_each_store, ending):
    desk = desk_in_each_store
    desk.configure(judges=["judge-a"])
    desk.project.run()
    desk.put("drafts/tide/ada/3.md", DRAFT)
    desk.server.requests.clear()
    desk.server.delay = 0.3
    with ThreadPoolExecutor() as threads:
        scores = [threads.submit(score, desk, DRAFT + each) for each in ("", ending)]
        desk.project.run()
    assert len(desk.server.calls) == 1
    assert {each.result() for each in scores} == {desk.scores()["tide", "ada", "3"]}
    assert list(desk.folder.glob(".draftjury.db.*.lock")) == []


def test_a_slow_job_blocks_no_other(desk):
    desk.configure(judges=[desk.route("judge-a", timeout=60)])
    arrived = threading.Event()
    desk.server.fail("timeout", when=lambda seen: "anew" in seen.text and not arrived.set())
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(score, desk)
        arrived.wait()
        assert score(desk, text(50, "other"))
        assert not slow.done()
        desk.server.hang_up()
        with pytest.raises(IncompleteError):
            slow.result()


def test_a_claim_dies_with_its_process(desk_in_each_store):
    location = desk_in_each_store.project.location
    program = f"""
from pathlib import Path, PosixPath
from draftjury.store import database, ledger, tables
with database.connect({location!r}) as store:
    held = ledger.jobless_ledger(store, "lane", tables.JudgmentRow)
    print(held.claim("job"), flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as other, connect(location) as store:
        ledger = jobless_ledger(store, "lane", JudgmentRow)
        assert other.stdout.readline().strip() == b"True"
        assert (ledger.claim("job"), ledger.claim("another")) == (False, True)
        other.kill()
        other.wait()
        # PostgreSQL takes a moment to notice.
        assert any(ledger.claim("job") for _ in range(10_000))
        ledger.release("job"), ledger.release("another")


@pytest.fixture(params=["anthropic", "openai"])
def left(request, empty_desk, press_ctrl_c):
    """A project whose `run --batch` was stopped while its one batch was open."""
    desk = empty_desk.fill(tasks=["tide"], writers={"ada": 80, "bo": 60}, drafts=1)
    desk.configure(judges=[desk.server.settings(request.param)])
    desk.server.batch_polls = 10**6

    def interrupt(lane):
        if desk.server.batch_apis.batches and lane.waiting:
            press_ctrl_c()

    with pytest.raises(KeyboardInterrupt):
        desk.project.run(batch=True, on_progress=interrupt)
    (desk.batch,) = desk.server.batch_apis.batches.values()
    return desk


def assert_settled(desk):
    assert desk.sql("SELECT count(*) FROM batches") == [(0,)]
    assert desk.server.batch_apis.files == {}
    assert desk.batch.deleted or desk.batch.wire == "responses"
    paid = [seen for seen in desk.server.requests if seen.wire != "chat"]
    assert desk.sql("SELECT sum(cost) FROM attempts") == [(pytest.approx(bill(paid)),)]
    assert desk.project.verify().ok


def test_a_batch_with_an_edited_draft_is_booked_whole_and_serves_if_the_edit_is_undone(left):
    before = (left.folder / "drafts/tide/ada/1.md").read_text()
    left.put("drafts/tide/ada/1.md", DRAFT)
    left.server.batch_polls = 0
    report = left.project.run().report
    assert_settled(left)
    assert (len(left.server.calls), report.cost) == (3, pytest.approx(bill(left.server.requests[1:])))
    left.put("drafts/tide/ada/1.md", before)
    assert left.calls_of(left.project.run) == []
    assert left.project.verify().ok


@pytest.mark.parametrize("edit", ["brief", "judge", "judge, after 0.1.0"])
def test_a_batch_that_nothing_wants_is_cancelled_and_booked(left, edit):
    if edit == "brief":
        left.put("tasks/tide/brief.md", "Explain the tide to a sailor.")
        left.batch.cancelling_polls = 12
    elif edit == "judge":
        left.configure(judges=["judge-a"])
    else:
        state = json.loads(left.sql("SELECT content FROM batches")[0][0])
        for entry in state["entries"].values():
            del entry["request"], entry["label"], entry["cached"]
        left.sql("UPDATE batches SET content = ?", json.dumps(state | {"settings": None, "table": ""}))
        left.project.bump("first")
        left.configure(judges=["judge-a"])
        left.project.bump("another judge")
    report = left.project.run().report
    assert left.batch.cancelled
    assert_settled(left)
    assert report.lanes[-1].cost == pytest.approx(bill(seen for seen in left.server.calls if seen.batched))


def test_another_command_books_a_batch_that_has_ended_and_cancels_none(left):
    score(left)
    assert not left.batch.cancelled
    left.server.batch_polls = 0
    score(left, text(50, "other"))
    assert_settled(left)
    assert left.calls_of(left.project.run) == []
    assert left.project.verify().ok


def test_a_text_in_an_open_batch_is_not_paid_for_again(left):
    with pytest.raises(IncompleteError, match="in a batch"):
        score(left, (left.folder / "drafts/tide/ada/1.md").read_text() + "\n")
    assert left.server.calls == []
