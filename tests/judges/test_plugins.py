import re
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from draftjury.errors import InputError
from draftjury.judges.protocol import EvidenceAnswer, JudgeSettings, Quote, TypedAnswer
from draftjury.judges.registry import make_judge, stored_reader
from draftjury.runner.jobs import Failed
from draftjury.versions.keys import judge_identity
from tests.judges.harness import CASE, judge_once, with_draft

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
CODE, PACKAGE, PROJECT = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
(TABLE,) = tomllib.loads(PROJECT)["judges"]
TYPED = TypedAnswer(probabilities=(0, 0, 0, 0.5, 0.5), source="test")
EVIDENCE = EvidenceAnswer(quotes=[Quote(start=0, end=3)], explanation="", score=40)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out the page's package as pip would."""

    def install(code=CODE, package="draftjury_brevity"):
        ((group, points),) = tomllib.loads(PACKAGE)["project"]["entry-points"].items()
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        lines = [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        (tmp_path / "brevity.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    sys.modules.pop("brevity", None)


@pytest.fixture
def judge_with(install, monkeypatch):
    def judge_with(kind, answer):
        install()
        scorer = SimpleNamespace(kind=kind, version="1", answer=answer)
        monkeypatch.setattr("brevity.Brevity", lambda settings, env: scorer)
        return judge_once(TABLE)

    return judge_with


def make(**changes):
    return make_judge(JudgeSettings(**TABLE | changes), CASE.questions, {})


def test_the_documented_plugin_runs_and_its_replies_outlive_it(install, monkeypatch):
    assert len(CODE.splitlines()) <= 30
    install()
    judgment = judge_once(TABLE)
    (quote,) = judgment.answers["hook"].quotes
    assert judgment.scores == {"hook": 50, "clarity": 50}
    assert CASE.draft[quote.start : quote.end] == "Nobody had planned for 2,000 pairs of feet."
    assert isinstance(judgment.attempts[0].request["questions"], str)

    monkeypatch.undo()
    with pytest.raises(InputError, match="unknown"):
        make()
    assert stored_reader(JudgeSettings(**TABLE))(CASE, judgment.replies) == judgment.answers


def test_a_plugin_may_decline_a_draft(install):
    install()
    outcome = judge_once(TABLE, with_draft("?!")).outcome
    assert outcome.inapplicable
    assert "no sentences" in outcome.reason


def test_version_and_options_identify_a_plugin(install, monkeypatch):
    install()
    before = judge_identity(make())
    assert judge_identity(make(name="other", concurrency=4)) == before
    assert judge_identity(make(options={"limit": 9})) != before
    monkeypatch.setattr("brevity.Brevity.version", "2")
    assert judge_identity(make()) != before


def test_a_plugin_gets_the_whole_case_and_may_be_async(judge_with):
    async def answer(case):
        assert case == CASE
        return {"hook": TYPED, "clarity": TYPED}

    assert judge_with("typed", answer).scores == {"hook": 87.5, "clarity": 87.5}


@pytest.mark.parametrize(
    ("kind", "hook", "reason"),
    [
        ("typed", EVIDENCE, "is evidence, but the judge is typed"),
        ("typed", TYPED.model_copy(update={"probabilities": (0.1,) * 5}), "sum to 0.500"),
        ("evidence", EVIDENCE.model_copy(update={"quotes": ()}), "no quote"),
        ("evidence", EVIDENCE.model_copy(update={"quotes": (Quote(start=0, end=999),)}), "outside the draft"),
        ("evidence", EVIDENCE.model_copy(update={"quotes": (Quote(start=-3, end=2),)}), "outside the draft"),
        *[("evidence", EVIDENCE.model_dump() | {"score": bad}, "score") for bad in (950, float("nan"), True)],
        ("evidence", 80, "hook"),
    ],
)
def test_a_plugins_bad_answer_is_a_failure(judge_with, kind, hook, reason):
    good = TYPED if kind == "typed" else EVIDENCE
    assert reason in judge_with(kind, lambda case: {"hook": hook, "clarity": good}).outcome.reason


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda case: {"hook": TYPED}, "no answer for clarity"),
        (lambda case: dict.fromkeys(["hook", "clarity", "pace"], TYPED), "not asked"),
        (lambda case: None, "the answers"),
        (lambda case: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_plugin_must_answer_what_was_asked(judge_with, answer, reason):
    outcome = judge_with("typed", answer).outcome
    assert outcome == Failed(outcome.reason, inapplicable=False)
    assert reason in outcome.reason


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import a_package_that_is_absent", "broken.*a_package_that_is_absent"),
        ("raise SystemExit(3)", "broken.*SystemExit"),
        (CODE.replace('kind = "evidence"', 'kind = "oracle"'), "kind must be"),
        (CODE.replace('version = "1"', "version = 1"), "version must be a string"),
        (CODE.replace("def answer", "def score"), "broken.*answer"),
        (
            CODE.replace('version = "1"', 'version = "1"; metrics = ["hook"]'),
            "cannot score clarity.*only: hook",
        ),
    ],
    ids=range(6),
)
def test_a_plugin_that_cannot_work_is_an_error(install, code, message):
    install(code)
    with pytest.raises(InputError, match=message):
        make()


def test_a_plugin_cannot_be_given_another_kind(install):
    install()
    with pytest.raises(InputError, match="offers only: evidence"):
        make(kind="typed")


def test_two_plugins_cannot_share_a_name(install):
    install()
    install(package="rival")
    with pytest.raises(InputError, match="Uninstall all but one"):
        make()


def test_an_unknown_provider_is_answered_with_the_installed_ones(install):
    install()
    with pytest.raises(InputError, match=r"anthropic, openai, compatible, typesafe, embedded, .*brevity"):
        make(provider="antropic")
