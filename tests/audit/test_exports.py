import csv
import io
import json
from pathlib import Path

import jsonschema
import pytest

import draftjury
from tests.projects import PACKET, REFERENCE, WORDING, answer, text
from tests.providers import wire_replies
from tests.providers.loopback import KEY, fill

SCHEMA = Path(__file__).parents[2] / "docs" / "leaderboard.schema.json"


def test_the_public_board_fits_the_published_schema(desk, cli):
    board = desk.project.run().board
    schema = json.loads(SCHEMA.read_text())
    assert cli("export", "board", "--schema").json == schema
    exported = cli("export", "board", "--project", desk.folder).json
    jsonschema.validate(exported, schema)
    assert exported["root_hash"] == board.published.root_hash
    assert "canary" in exported["canary"]


@pytest.mark.parametrize("what", ["board", "scores", "judgments", "drafts"])
def test_public_exports_hold_nothing_private(desk, cli, what):
    desk.configure(tail=f'[retired]\ncy = "It copied: {REFERENCE}"')
    desk.project.run()
    exported = cli("export", what, "--project", desk.folder).out
    assert "ada" in exported
    assert not [secret for secret in (REFERENCE, PACKET, WORDING, KEY, desk.server.url) if secret in exported]


def test_a_key_reaches_neither_the_database_nor_a_bundle(desk, tmp_path):
    desk.configure(judges=[desk.server.settings("anthropic", model="judge-a")])
    desk.project.run()
    desk.project.export_bundle(tmp_path / "all.bundle", with_private=True)
    for path in (tmp_path / "all.bundle", *desk.folder.glob("draftjury.db*")):
        assert KEY.encode() not in path.read_bytes()


@pytest.mark.parametrize("name", ["judgments.csv", "judgments.jsonl", "scores.csv"])
def test_rank_reads_an_export_back_to_the_same_board(empty_desk, cli, name):
    desk = empty_desk.fill(writers={"ada": 80, "=cmd": 60, "é, -x": 40}, drafts=5)
    desk.configure(judges=["judge-a", "jev"])
    desk.project.run()
    # Against the frozen calibration, this writer's typed scores land far above 100.
    desk.server.levels = lambda seen, name: [0, 0, 0, 0, 1]
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/di/1.md", text(10))
        desk.put(f"drafts/{task}/di/2.md", text(12) + " And so it goes on.")
    (desk.folder / "tasks/wave/reference.md").unlink()
    board = desk.project.run().board
    cli("export", Path(name).stem, "-o", name, "--project", desk.folder)
    again = draftjury.rank(name, project=desk.folder)
    assert [row.writer for row in again.rows] == [row.writer for row in board.rows]
    for field in ("score", "elo", "elo_low"):
        assert [getattr(row, field) for row in again.rows] == pytest.approx(
            [getattr(row, field) for row in board.rows]
        )


def test_no_cell_is_a_formula(empty_desk, cli):
    desk = empty_desk.fill(writers={"=1+1": 80, "@sum": 60, "+x": 40})
    desk.project.run()
    rows = list(csv.reader(io.StringIO(cli("export", "scores", "--project", desk.folder).out)))
    assert rows[0] == ["task", "writer", "draft", "score"]
    assert {row[1] for row in rows[1:]} == {"'=1+1", "'@sum", "'+x"}


def test_an_export_never_replaces_the_database_or_leaves_half_a_file(desk, cli, tmp_path):
    desk.project.run()
    cli("export", "bundle", desk.folder / "draftjury.db", "--project", desk.folder, code=2)
    (tmp_path / "old.csv").write_text("kept")
    cli("export", "scores", "-o", "old.csv", "--board", 7, "--project", desk.folder, code=2)
    assert (tmp_path / "old.csv").read_text() == "kept"
    assert desk.project.verify().ok


def thinking_about(private):
    return lambda seen: (
        f"<think>It says “{private.upper()}”</think>{json.dumps(answer(seen)) if seen.schema else text(70)}"
    )


def explaining(private):
    return lambda seen: {
        name: given | {"explanation": f"See: {private}"} for name, given in answer(seen).items()
    }


@pytest.mark.parametrize("private", [PACKET, REFERENCE])
@pytest.mark.parametrize("route", ["a single score", "thinking", "an explanation", "a failure"])
def test_a_default_bundle_holds_no_private_words_and_still_verifies(
    desk, tmp_path, monkeypatch, route, private
):
    if route == "a single score":
        desk.server.answer = fill
        desk.project.score(private, task="tide")
    elif route == "thinking":
        desk.configure(writers=["model-x"], tail="[generation]\ndrafts = 1")
        desk.server.answer = thinking_about(private)
        desk.project.generate()
    elif route == "an explanation":
        desk.server.answer = explaining(private)
    else:
        desk.configure(writers=["model-x"], tail="[generation]\ndrafts = 1")
        monkeypatch.setattr(
            wire_replies, "error", lambda *_: (400, {"error": {"message": f"Bad: {private}"}})
        )
        desk.server.fail("overloaded")
        assert private in desk.project.generate().lanes[0].failures[0].reason
    desk.project.run()
    desk.project.export_bundle(tmp_path / "audit.bundle")
    carried = (tmp_path / "audit.bundle").read_bytes().lower()
    assert b"zinnwald" not in carried
    assert b"quillon" not in carried
    assert desk.project.verify().ok
    found = draftjury.open_bundle(tmp_path / "audit.bundle").verify()
    assert found.ok
    assert (found.reread, found.judgments > 0, found.quotes > 0) == (0, True, True)


def test_a_reply_that_quotes_what_a_draft_took_from_the_packet_is_carried(desk, tmp_path):
    desk.put("drafts/tide/bo/1.md", f"{PACKET} {text(61)}")
    desk.server.answer = lambda seen: explaining(PACKET)(seen) if PACKET in seen.draft else answer(seen)
    desk.project.run()
    desk.project.export_bundle(tmp_path / "audit.bundle")
    assert draftjury.open_bundle(tmp_path / "audit.bundle").verify().judgments == 24


def test_an_export_does_not_let_a_barred_writer_back_in(desk, cli):
    desk.project.run()
    desk.configure(tail='[retired]\nada = "Left."')
    desk.project.run()
    for what in ("scores", "judgments"):
        cli("export", what, "-o", "table.csv", "--project", desk.folder)
        assert [row.writer for row in draftjury.rank("table.csv").rows] == ["bo", "cy"]


@pytest.mark.parametrize(
    "name", ["draftjury.toml", ".env", "drafts/tide/bo/1.md", "drafts.jsonl", "new.md", "s.docx"]
)
def test_an_export_never_takes_the_place_of_a_users_file(desk, cli, name):
    desk.put("new.md", "Mine.")
    desk.project.run()
    path = desk.folder / name
    before = path.exists() and path.read_bytes()
    cli("export", "scores", "-o", path, "--project", desk.folder, code=2)
    assert (path.exists() and path.read_bytes()) == before
