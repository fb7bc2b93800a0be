"""An arena's settings belong to the version, and changing them redoes no scored judgment."""

import json
from pathlib import Path

import pytest

from draftjury import IncompleteError, InputError
from draftjury.api.arena import arena_board, estimate_arena, run_arena
from draftjury.elo.standings import RatingSettings
from draftjury.judges import evidence, pairwise
from draftjury.versions.changes import changes
from draftjury.versions.version import Version
from tests.arena import kit
from tests.projects import rubric

STORED = Path(__file__).with_name("first_version.json").read_text(encoding="utf-8")


def rules(lines):
    return lambda desk, _: kit.configure(desk, arena=f"judges = 1\n{lines}")


CHANGES = {
    "prior": (rules("rating.prior = 2"), "prior from 0.5 to 2.0", 0),
    "people": (rules("people.per_week = 9"), "people's votes change: per_week from 200 to 9", 0),
    "judges": (lambda desk, _: kit.configure(desk, arena="judges = 2"), "judges from 1 to 2", 2),
    "format": (rules("[format]\nmax_sentences = 9"), "max_sentences from unset to 9", 0),
    "gate": (
        lambda desk, _: desk.put("rubric.toml", rubric() + kit.GATE.replace("miracle", "marvel")),
        "gate honest changes its rule",
        2,
    ),
    "no gate": (lambda desk, _: desk.put("rubric.toml", rubric()), "gate honest is removed", 0),
    "pair prompt": (lambda _, patch: patch.setattr(pairwise, "_SYSTEM", "Choose."), "compare two drafts", 2),
    "gate prompt": (lambda _, patch: patch.setattr(pairwise, "_GATE_SYSTEM", "Check."), "check gates", 2),
}


@pytest.fixture
def desk(empty_desk):
    cohort = {"writers": {"ada": 80, "bo": 60}, "tasks": ["tide"]}
    kit.fill(empty_desk, gates=True, judges=kit.JUDGES[:2], arena="judges = 1", **cohort).project.run()
    run_arena(empty_desk.project)
    return empty_desk


@pytest.mark.parametrize(("change", "words", "calls"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_told_and_pays_only_for_itself(desk, monkeypatch, change, words, calls):
    first = arena_board(desk.project)
    change(desk, monkeypatch)
    with pytest.raises(IncompleteError, match=words):
        run_arena(desk.project)
    assert desk.project.pending_changes().judging.calls == 0
    assert estimate_arena(desk.project).calls == calls
    desk.project.bump("a change")
    assert len(desk.calls_of(lambda: run_arena(desk.project))) == calls
    assert (arena_board(desk.project).version, arena_board(desk.project, version=1)) == (2, first)
    assert desk.project.verify().ok


def test_a_new_scoring_prompt_redoes_no_verdict(desk, monkeypatch):
    monkeypatch.setattr(evidence, "_REQUEST", "Go:")
    desk.project.bump("a new release")
    assert desk.calls_of(lambda: run_arena(desk.project)) == []


def test_no_judge_may_be_named_code(empty_desk):
    empty_desk.fill().configure(judges=["code"])
    with pytest.raises(InputError, match='named "code"'):
        empty_desk.project.run()


def test_a_stored_version_keeps_its_hash_when_a_release_adds_fields():
    class LaterRating(RatingSettings):
        damping: float = 0.3

    class LaterVersion(Version):
        rating: LaterRating
        novelty: int = 7

    stored = LaterVersion.model_validate_json(STORED)
    assert stored.hash == "777f3f275ef639fd887b710a04135048eb32ba4598d4013dd1e38cd73b0802eb"
    live = LaterVersion.model_validate_json(stored.model_dump_json())
    assert changes(stored, live) == []
    assert Version.model_validate(json.loads(STORED) | {"style_guide": "Be brief."}).hash != stored.hash
