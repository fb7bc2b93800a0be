"""Each test plays a later release, which must cost no call and fail no honest `verify`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import draftjury
from draftjury.datasets import converters
from draftjury.judges import answers, evidence, pairwise
from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.judges.prompts import READER_VERSION
from draftjury.providers.calls import UnusableReplyError
from tests.arena import kit
from tests.projects import text
from tests.store.released.make import word_file

RELEASES = {
    "arena.verify": ["ARENA_RATING_VERSION"],
    "audit.replay": ["READER_VERSION", "FORMAT_VERSION"],
    "audit.verify": ["CALIBRATION_VERSION", "RATING_VERSION"],
}


@pytest.fixture
def release(monkeypatch):
    def raise_version(name):
        for module in ("versions.setup", *(module for module, names in RELEASES.items() if name in names)):
            monkeypatch.setattr(
                f"draftjury.{module}.{name}", 99 if name != "READER_VERSION" else READER_VERSION + 1
            )

    return raise_version


@pytest.fixture
def desk(empty_desk):
    kit.fill(empty_desk, gates=True, judges=kit.JUDGES[:2], arena="judges = 1", drafts=2).project.run()
    return empty_desk


def unread(project):
    found = project.verify()
    assert found.problem is None
    return [note for note in found.notes if "not read again" in note]


@pytest.mark.parametrize("name", ["READER", "SPEECH", "METRICS", "FORMAT", "RATING"])
def test_an_upgrade_that_costs_nothing_starts_its_own_version(desk, release, cli, name):
    first, scores = desk.project.board(), desk.scores()
    release(f"{name}_VERSION")
    calls = len(desk.server.requests)
    assert "This is version 2. Started by an upgrade" in cli("run", "--project", desk.folder).err
    assert len(desk.server.requests) == calls
    latest = desk.project.versions()[-1]
    assert all(change.what in latest.note for change in latest.changes)
    assert (desk.project.board(version=1), desk.scores()) == (first, scores)
    assert unread(desk.project) == []


def test_an_upgrade_does_not_carry_a_change_of_settings_with_it(desk, release):
    release("SPEECH_VERSION")
    kit.configure(desk, arena="judges = 1", tail="[weights]\nhook = 9")
    with pytest.raises(draftjury.IncompleteError, match="weight of hook"):
        desk.project.run()


def test_an_upgrade_that_would_cost_money_waits_for_a_bump(desk, monkeypatch):
    monkeypatch.setattr(evidence, "_SYSTEM", "Be kind.")
    with pytest.raises(draftjury.IncompleteError, match="version bump"):
        desk.project.run()
    assert desk.project.pending_changes().judging.calls == 24


def test_a_better_reader_keeps_its_reading_beside_the_old(desk, release, monkeypatch):
    draftjury.run_arena(desk.project)
    old, calls, score = desk.project.trace("bo", "tide", 1), len(desk.server.requests), answers._score
    release("READER_VERSION")
    monkeypatch.setattr(answers, "_score", lambda value: score(value) - 10)
    desk.project.run()
    assert draftjury.run_arena(desk.project).is_new
    assert len(desk.server.requests) == calls
    now = desk.project.trace("bo", "tide", 1, raw=True)
    assert now.scorecard.metrics["hook"].score == old.scorecard.metrics["hook"].score - 10
    assert len(now.exchanges) == 2
    assert desk.project.trace("bo", "tide", 1, version=1) == old
    assert ": 24." in unread(desk.project)[0]


def test_a_reply_that_a_stricter_reader_rejects_stays_as_it_was_paid_for(desk, release, monkeypatch):
    def reject(*_):
        raise UnusableReplyError("too short")

    rows, scores = draftjury.run_arena(desk.project).board.rows, desk.scores()
    release("READER_VERSION")
    monkeypatch.setattr(answers, "_quotes", reject)
    monkeypatch.setattr(pairwise, "_reasons", reject)
    assert desk.calls_of(lambda: (desk.project.run(), draftjury.run_arena(desk.project))) == []
    assert (desk.scores(), draftjury.arena_board(desk.project).rows) == (scores, rows)
    assert unread(desk.project)


@pytest.mark.parametrize(("fault", "calls"), [("950", []), ("swapped_model", ["judge-a", "judge-b"])])
def test_a_reply_that_only_the_reader_refused_is_not_paid_for_again(desk, monkeypatch, fault, calls):
    desk.put("drafts/tide/bo/1.md", text(33))
    desk.server.fail(fault, times=None)
    with pytest.raises(draftjury.IncompleteError):
        desk.project.run()
    desk.server.recover()
    monkeypatch.setattr(answers, "_score", lambda value: value % 100)
    assert desk.calls_of(desk.project.run) == calls
    assert desk.project.verify().ok


def test_a_new_arena_rating_matters_only_to_an_arena(desk, release):
    release("ARENA_RATING_VERSION")
    assert desk.project.pending_changes().changes == ()
    assert not desk.project.run().is_new
    assert "rates arenas differently" in draftjury.run_arena(desk.project).upgrade
    assert desk.project.verify().ok


def test_a_new_embedded_judge_needs_no_bump(tmp_path, monkeypatch):
    project = draftjury.demo(tmp_path / "demo")
    first = project.run().board
    monkeypatch.setattr(EmbeddedJudge, "version", "next")
    assert project.score(project.folder / "new-draft.md", task="onion-tears").version == 2
    assert (project.run().board.rows, project.board(version=1)) == (first.rows, first)
    assert project.verify().ok


def test_a_new_converter_makes_a_new_draft_only_of_a_changed_file(desk, monkeypatch):
    path = desk.folder / "drafts/tide/bo/3.docx"
    path.write_bytes(word_file(text(63)))
    desk.project.run()
    convert = converters.from_archive
    monkeypatch.setattr(
        converters, "from_archive", lambda *given: tuple(f"Page one.\n\n{each}" for each in convert(*given))
    )
    assert not desk.project.run().is_new
    path.write_bytes(word_file(text(64)))
    assert desk.calls_of(desk.project.run) == ["judge-a", "judge-b"]


EDITS = {
    "metrics/rubric.py": ["class Question(Frozen):"],
    "providers/route.py": ["class Prompt:"],
    "judges/protocol.py": ["class Quote(Frozen):"],
    "metrics/measurements.py": ["class Measurements(Frozen):"],
    "scoring/inputs.py": ["class StoredTask(Frozen):", "class Inputs(Frozen):"],
    "elo/standings.py": ["class RatingSettings(Frozen):"],
    "scoring/board.py": ["class BoardStanding(Standing):"],
    "checks/report.py": ["class Check(Frozen):"],
    "versions/version.py": ["class Version(Frozen):"],
}


def test_added_fields_and_a_reworded_retry_change_nothing(desk, tmp_path):
    draftjury.run_arena(desk.project)
    later = shutil.copytree(Path(draftjury.__file__).parent, tmp_path / "later" / "draftjury")
    for name, classes in EDITS.items():
        source = (later / name).read_text("utf-8")
        for opening in classes:
            default = (
                "__import__('dataclasses').field(default=7, kw_only=True)" if "Prompt" in opening else "7"
            )
            assert opening in source
            source = source.replace(opening, f"{opening}\n    novelty: int = {default}\n")
        (later / name).write_text(source, "utf-8")
    prompts = later / "judges/prompts.py"
    prompts.write_text(prompts.read_text("utf-8").replace("cannot be used", "will not do"), "utf-8")
    program = f"""
import draftjury
project = draftjury.open_project({str(desk.folder)!r})
print(project.board().rows[0].novelty, project.run().is_new, draftjury.run_arena(project).is_new)
print(project.verify().problem, project.verify().judgments)
"""
    calls = len(desk.server.requests)
    said = subprocess.check_output([sys.executable, "-c", program], cwd=later.parent, text=True)
    assert said.split() == ["7", "False", "False", "None", "24"]
    assert len(desk.server.requests) == calls


def test_weights_that_were_the_presets_follow_it(tmp_path):
    project = draftjury.demo(tmp_path / "demo")
    config = (path := project.folder / "draftjury.toml").read_text()
    path.write_text(f"{config}\n[weights]\ncoverage = 28\ncoherence = 25\nfluency = 13\nvoice = 6\n")
    project.score("The sky is blue.", task="blue-sky")
    path.write_text(f"{config}\n[weights]\nvoice = 6\nfluency = 40\n")
    with pytest.raises(draftjury.IncompleteError, match="version bump"):
        project.score("The sky is blue.", task="blue-sky")
    path.write_text(f"{config}\n[weights]\nvoice = 6\n")
    assert project.score("The sky is blue.", task="blue-sky").version == 2
