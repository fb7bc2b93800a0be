import subprocess
import sys
from dataclasses import replace

import pytest

from draftjury.errors import InputError
from draftjury.frozen import validated
from draftjury.hashing import hash_json
from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.judges.prompts import ROLES
from draftjury.judges.protocol import JudgeSettings
from draftjury.judges.registry import make_judge, stored_reader
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import UnusableReplyError
from draftjury.versions.keys import judge_identity
from tests.judges.harness import CASE, LEVELS, judge_once

LOCAL = {"provider": "compatible", "model": "judge-a", "base_url": "http://127.0.0.1:8080/v1"}
TABLES = {
    "anthropic": {"provider": "anthropic", "model": "claude-opus-5-5"},
    "openai": {"provider": "openai", "model": "gpt-6-luna"},
    "decisions": {"provider": "openai", "model": "gpt-6-luna", "kind": "typed"},
    "compatible": LOCAL,
    "logprobs": {**LOCAL, "kind": "typed"},
    "jev": {"provider": "typesafe", "model": "jev-1.14.0"},
}


def make(table, questions=CASE.questions):
    return make_judge(validated(JudgeSettings, {"name": "ada", **table}, "draftjury.toml"), questions, {})


def test_each_judge_has_its_usual_kind_and_an_identity_of_its_own():
    judges = {name: make(table) for name, table in TABLES.items()}
    assert [name for name, judge in judges.items() if judge.kind == "typed"] == [
        "decisions",
        "logprobs",
        "jev",
    ]
    assert len({hash_json(judge_identity(judge)) for judge in judges.values()}) == len(TABLES)


def test_stating_the_usual_kind_in_any_case_changes_nothing():
    typed = JudgeSettings(name="a", provider="TypeSafe", kind=" Typed")
    assert typed == JudgeSettings(name="a", provider="typesafe")


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_identity_ignores_what_cannot_change_an_answer(table):
    changes = {"name": "bob", "lab": "x", "timeout": 5, "concurrency": 3, "api_key_env": "OTHER"}
    assert judge_identity(make(table | changes)) == judge_identity(make(table))


@pytest.mark.parametrize(
    ("judge", "constant", "value"),
    [
        ("anthropic", "evidence._SYSTEM", "Be kind."),
        ("logprobs", "typed._REQUEST", "A digit."),
        ("jev", "typed._DRAFT_RULE", "Be kind."),
        ("jev", "typed.ROLES", ROLES | {"brief": "is the brief"}),
    ],
)
def test_our_own_wording_is_part_of_the_identity(monkeypatch, judge, constant, value):
    before = judge_identity(make(TABLES[judge]))
    monkeypatch.setattr(f"draftjury.judges.{constant}", value)
    assert judge_identity(make(TABLES[judge])) != before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"provider": "claude"}, "unknown.*anthropic, openai"),
        ({"provider": "anthropic"}, "no model"),
        (TABLES["anthropic"] | {"kind": "typed"}, "offers only: evidence"),
        (TABLES["jev"] | {"kind": "evidence"}, "offers only: typed"),
        (TABLES["jev"] | {"kind": "oracle"}, "'evidence' or 'typed'"),
        (TABLES["jev"] | {"options": {"limit": 3}}, "only plugins"),
        ({"provider": "plugin", "options": {"service": {"api_key": "x"}}}, "no key"),
        ({"provider": "embedded", "kind": "evidence"}, "offers only: typed"),
        ({"provider": "embedded"}, "cannot score rhyme; it scores only: "),
    ],
)
def test_impossible_settings_are_refused_with_the_choices(table, message):
    with pytest.raises(InputError, match=message):
        make(table, [Question(name="rhyme", rewards="Rhyming.", levels=LEVELS)])


def test_making_judges_imports_nothing_heavy():
    script = f"""
import sys
from draftjury.judges.protocol import JudgeSettings
from draftjury.judges.registry import make_judge
for table in {[*TABLES.values(), {"provider": "embedded"}]}:
    make_judge(JudgeSettings(name="a", **table), [], {{}}).sample
print(*{{"anthropic", "openai", "typesafe_sdk", "numba", "aiohttp"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_embedded_judge_answers_through_the_runner():
    questions = tuple(Question(name=name, rewards="", levels=LEVELS) for name in EmbeddedJudge().metrics)
    case = replace(
        CASE, questions=questions, draft=f"{CASE.draft} The deck moved with them, and so they moved."
    )
    direct = {name: answer.raw for name, answer in EmbeddedJudge().answer(case).items()}
    assert judge_once({"name": "embedded", "provider": "embedded"}, case).scores == pytest.approx(direct)


def test_a_stored_judgment_needs_a_reply_for_each_call():
    with pytest.raises(UnusableReplyError, match="1 replies for 2 calls"):
        stored_reader(JudgeSettings(name="a", **TABLES["logprobs"]))(CASE, ["{}"])
