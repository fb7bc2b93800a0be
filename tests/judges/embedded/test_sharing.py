"""The judge's route, which shares a large job among processes."""

import asyncio
import json
import multiprocessing
import os
from dataclasses import replace

import pytest

from draftjury.judges.in_process import InProcessCall, InProcessJudge
from draftjury.judges.protocol import JudgeSettings
from draftjury.providers.calls import InapplicableError
from tests.judges.embedded.demo_cases import demo_case


def replies(provider, drafts):
    class Echo:
        def answer(self, case):
            if case.draft == "7":
                raise InapplicableError("Not this one.")
            return [case.draft, case.brief, os.getpid()]

    async def send_all():
        case = demo_case(brief="Sky<!-- by Ada -->")
        route = InProcessJudge(JudgeSettings(name="judge", provider=provider), Echo()).route
        bodies = [InProcessCall("typed", replace(case, draft=draft)).request([]) for draft in drafts]
        return await asyncio.gather(*map(route.send, bodies), return_exceptions=True)

    return [each if isinstance(each, Exception) else json.loads(each) for each in asyncio.run(send_all())]


@pytest.mark.parametrize(("count", "processes"), [(40, 1), (600, 2)])
def test_each_draft_gets_its_own_reply_and_only_a_large_job_starts_processes(monkeypatch, count, processes):
    monkeypatch.setattr("draftjury.processes.cores", lambda: 2)
    found = replies("embedded", map(str, range(count)))
    assert isinstance(found.pop(7), InapplicableError)
    assert [draft for draft, *_ in found] == [str(number) for number in range(count) if number != 7]
    assert len({process for *_, process in found} | {os.getpid()}) == processes


def test_other_judges_get_their_turn_between_shares(monkeypatch):
    monkeypatch.setattr("draftjury.processes.cores", lambda: 1)
    answered, seen = [], set()

    class Counting:
        def answer(self, case):
            answered.append(case)

    async def send_and_watch():
        route = InProcessJudge(JudgeSettings(name="judge", provider="embedded"), Counting()).route
        body = InProcessCall("typed", demo_case()).request([])
        sending = asyncio.gather(*map(route.send, [body] * 640))
        while not sending.done():
            seen.add(len(answered))
            await asyncio.sleep(0)

    asyncio.run(send_and_watch())
    assert seen == set(range(0, 641, 32))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_plugin_answers_in_a_fork_of_a_process_that_has_used_one():
    replies("plugin", ["Blue."] * 3)
    child = multiprocessing.get_context("fork").Process(
        target=replies, args=("plugin", ["Red."]), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_a_plugin_sees_no_comment_and_the_draft_keeps_its_offsets():
    ((draft, brief, _),) = replies("plugin", ["<!-- Ada -->Blue."])
    assert (draft, brief) == ("            Blue.", "Sky")
