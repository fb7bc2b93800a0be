import json

import pytest

from draftjury import IncompleteError, InputError
from draftjury.api import briefs
from draftjury.api.arena import run_arena
from draftjury.scoring.tasks import project_tasks
from draftjury.versions.setup import read_setup
from tests.arena import kit

DOSSIER = "The kettle boils in ninety seconds."
PROPOSED = [
    {"title": "../Morning Rush!", "brief": "Sell the ptarmigan kettle to commuters.", "video_seconds": 15},
    {"title": "Tide", "brief": "Sell the kettle to sailors.", "video_seconds": 0},
]


@pytest.fixture
def desk(empty_desk):
    kit.fill(empty_desk, tasks=["tide"], writers={"ada": 80, "bo": 60}).put("dossier.md", DOSSIER)
    empty_desk.server.answer = lambda seen: {"briefs": PROPOSED} if DOSSIER in seen.text else kit.answer(seen)
    return empty_desk


def tasks(desk):
    return project_tasks(read_setup(desk.folder))


def test_a_brief_counts_only_once_it_is_approved(desk, cli):
    assert cli("generate", "--briefs", 2, "--dry-run", "--json", "--project", desk.folder).json["calls"] == 1
    assert "draftjury approve morning-rush" in cli("generate", "--briefs", 2, "--project", desk.folder).out
    assert (len(desk.server.calls), list(tasks(desk))) == (1, ["tide"])
    desk.put("proposed/morning-rush/brief.md", "Edited by a person.")
    assert 'no brief "morning"' in cli("approve", "tide-2", "morning", "--project", desk.folder, code=2).err
    cli("approve", "proposed/morning-rush/", "--project", desk.folder)
    approved = tasks(desk)["morning-rush"]
    assert (approved.brief, approved.research.strip(), approved.video_seconds) == (
        "Edited by a person.",
        DOSSIER,
        15,
    )
    assert list(briefs.waiting_briefs(desk.project)) == ["tide-2"]


def test_approving_into_a_file_of_tasks(desk):
    desk.put("all.jsonl", json.dumps({"id": "first", "brief": "Say hello."}))
    kit.configure(desk, top='data.tasks = "all.jsonl"')
    briefs.propose_briefs(desk.project, 2)
    briefs.approve_briefs(desk.project, ["tide", "morning-rush"])
    assert list(tasks(desk)) == ["first", "morning-rush", "tide"]
    assert briefs.waiting_briefs(desk.project) == {}


def test_a_file_that_cannot_take_a_line_is_left_as_it_was(desk):
    saved = json.dumps({"id": "first", "brief": "Say hello."}).encode("utf-16")
    (desk.folder / "all.jsonl").write_bytes(saved)
    kit.configure(desk, top='data.tasks = "all.jsonl"')
    briefs.propose_briefs(desk.project, 2)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        briefs.approve_briefs(desk.project, ["tide"])
    assert (desk.folder / "all.jsonl").read_bytes() == saved
    assert "tide" in briefs.waiting_briefs(desk.project)


def test_a_bundle_holds_no_proposal(desk, tmp_path):
    briefs.propose_briefs(desk.project, 2)
    run_arena(desk.project)
    desk.project.export_bundle(tmp_path / "b.db")
    assert not [word for word in (b"ptarmigan", b"ninety") if word in (tmp_path / "b.db").read_bytes()]


def test_faults(desk):
    with pytest.raises(IncompleteError, match="exactly 3"):
        briefs.propose_briefs(desk.project, 3)
    with pytest.raises(InputError, match="1 to 30"):
        briefs.propose_briefs(desk.project, 0)
    with pytest.raises(InputError, match="--dossier"):
        briefs.propose_briefs(desk.project, 1, dossier=desk.folder / "absent.md")
    assert not (desk.folder / "proposed").exists()
