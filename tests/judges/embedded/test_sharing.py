"""The judge's route, which shares a large job among processes."""

import asyncio
import json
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


def test_a_plugin_sees_no_comment_and_the_draft_keeps_its_offsets():
    ((draft, brief, _),) = replies("plugin", ["<!-- Ada -->Blue."])
    assert (draft, brief) == ("            Blue.", "Sky")
