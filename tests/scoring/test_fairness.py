"""A board cannot be gamed or mistaken, and one odd input spoils only itself."""

import os

import pytest

import draftjury
from tests.arena import kit
from tests.projects import REFERENCE, answer, quality_of, text
from tests.providers.loopback import fill

WRITER = "[generation]\ndrafts = 1\n"


def ranked(board):
    return [row.writer for row in board.rows]


def test_a_nearly_flat_typed_judge_is_no_lever(empty_desk):
    desk = empty_desk.fill(writers={"ada": 85, "bo": 70, "cy": 55}, drafts=6)
    desk.configure(judges=["judge-a", "jev"], tail="[weights]\nhook = 0\nlength = 0\nslop = 0")

    def levels(seen, name):
        top = 0.9 + (quality_of(seen) - 55) / 400 if "for you" in seen.text else 1
        return [0, 0, 0, 1, 0] if "newcomer" in seen.text else [0, 0, 0, 1 - top, top]

    desk.server.levels = levels
    board = desk.project.run().board
    assert max(each.line.slope for each in board.calibration) == pytest.approx(1)
    assert any("slope is bounded" in note for note in board.notes)
    assert desk.project.score(text(74, "newcomer"), task="tide").score == pytest.approx(64)
    desk.put("drafts/tide/bo/7.md", text(74, "newcomer"))
    assert any("within 10 points" in note and "tide/bo/7" in note for note in desk.project.run().board.notes)
    assert desk.project.verify().ok


def test_a_copy_fails_unpaid_and_a_lesser_share_is_shown(desk, cli):
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/thief/1.md", f"# Mine\n\n{REFERENCE.upper()}")
    desk.put("drafts/tide/bo/1.md", f"{REFERENCE} {text(61)}")
    assert len(desk.calls_of(desk.project.run)) == 24
    board = desk.project.board()
    assert ranked(board) == ["ada", "bo", "cy"]
    assert "copied: 100%" in board.unranked[0].reason
    assert [row.copied_share for row in board.rows] == [None, pytest.approx(14 / 34 / 4), None]
    assert "tide/bo/1 (41%)" in cli("board", "--project", desk.folder).out
    assert max(row["copied_share"] for row in desk.project.rows("scores")) == pytest.approx(14 / 34)
    assert desk.project.leaderboard().rows[1].copied_share


def test_a_copy_loses_in_an_arena(empty_desk):
    desk = kit.fill(empty_desk, arena="judges = 1", tasks=["tide"])
    desk.put("drafts/tide/ada/1.md", REFERENCE)
    assert kit.records(draftjury.run_arena(desk.project).board)["ada"] == (0, 2, 0, 0)
    assert desk.project.verify().ok


@pytest.mark.parametrize("draft", [b"", b"[A map of the sea]", b"PK\x03\x04broken"])
def test_a_failed_draft_unranks_only_its_writer_unless_it_is_excused(desk, draft):
    (desk.folder / "drafts/tide/ada/1.md").write_bytes(draft)
    assert ranked(desk.project.run().board) == ["bo", "cy"]
    desk.configure(tail='[[failed]]\ntask = "tide"\nwriter = "ada"\ndraft = 1\nreason = "Lost."')
    board = desk.project.run().board
    assert ranked(board) == ["ada", "bo", "cy"]
    assert any("fewer drafts" in note and "ada (3)" in note for note in board.notes)


def test_an_odd_task_spoils_only_itself(tmp_path):
    project = draftjury.demo(tmp_path / "demo")
    (project.folder / "tasks/blue-sky/reference.md").write_text("# Hashtag news")
    spanish = (
        "Explica por qué el año bisiesto tiene un día más que los otros, y lo que pasa con el calendario. "
    )
    for name in ("brief", "research"):
        (project.folder / f"tasks/leap-year/{name}.md").write_text(spanish * 3, "utf-8")
    board = project.run().board
    assert len(board.rows) == 4
    assert list(board.writers[0].tasks) == ["blue-sky", "onion-tears"]
    assert "voice" in project.trace("hype", "blue-sky", 1).scorecard.left_out
    assert project.verify().ok


def test_a_writers_model_is_named_and_a_change_shows(desk, cli, tmp_path):
    for model in ("model-x", "model-y"):
        desk.configure(writers=[desk.route(model, name="bot", temperature=0.5)], tail=WRITER)
        desk.project.generate()
        desk.project.run()
    at = "--project", desk.folder
    for command in (["board"], ["trace", "bot"], ["export", "scores"], ["export", "board"]):
        assert "model-y, temperature 0.5" in cli(*command, *at).out
    change = "from model-x, temperature 0.5 to model-y"
    assert change in cli("version", "list", *at).out
    draftjury.write_report(desk.project, tmp_path / "out")
    assert change in (tmp_path / "out/history.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda desk: (desk.folder / "drafts/tide/bo/2.md").unlink(), "Drafts have been"),
        (lambda desk: desk.put("tasks/tide/brief.md", "Another brief."), "tasks have changed"),
        (lambda desk: desk.configure(tail="[weights]\nhook = 9"), "settings have changed"),
        (lambda desk: desk.configure(top="nonsense = 1"), "cannot be read"),
    ],
)
def test_a_board_says_when_the_project_has_moved_on(desk, cli, tmp_path, change, words):
    created = desk.project.run().board.published.created
    desk.put("drafts/tide/bo/1.md", (desk.folder / "drafts/tide/bo/1.md").read_text())
    assert desk.project.board().stale == ()
    change(desk)
    before = desk.project.location.read_bytes()
    draftjury.write_report(desk.project, tmp_path / "out")
    shown = [cli(*command, "--project", desk.folder).out for command in (["board"], ["export", "board"])]
    for each in (*shown, (tmp_path / "out/index.html").read_text("utf-8")):
        assert words in each
        assert created[:10] in each
    assert desk.project.location.read_bytes() == before


@pytest.mark.parametrize("respell", ["{}\n", "\n  {} ", "<!-- by bo -->\n{}"])
def test_the_same_words_are_paid_for_once(empty_desk, respell):
    desk = kit.fill(empty_desk, gates=True, judges=kit.JUDGES[:2], arena="judges = 1")
    desk.put("drafts/tide/ada/2.md", text(81, "adtide") + "\n")
    assert len(desk.calls_of(desk.project.run)) == 12
    draftjury.run_arena(desk.project)
    again = respell.format(text(61, "botide").replace("moon", "*moon*"))
    desk.put("drafts/tide/bo/1.md", again)
    desk.put("tasks/tide/brief.md", (desk.folder / "tasks/tide/brief.md").read_text() + "\n")
    assert desk.calls_of(lambda: (desk.project.run(), draftjury.run_arena(desk.project))) == []
    card = desk.project.trace("bo", "tide", 1).scorecard
    assert card.text == again
    assert "tide comes" in card.metrics["hook"].judges["judge-a"].quotes[0].text
    assert desk.project.verify().ok


def test_another_word_or_sign_is_paid_for(desk):
    desk.server.answer = lambda seen: fill(seen) if seen.schema else answer(seen)
    drafts = [f"{text(50)} It is {each} degrees." for each in ("5", "-5", "5!")]
    assert len(desk.calls_of(lambda: desk.project.score_all(drafts, task="tide"))) == 6


def test_a_dry_run_prices_the_drafts_that_are_yet_to_be_written(empty_desk):
    desk = kit.fill(empty_desk, judges=["judge-a"], arena="judges = 1", tail=WRITER)
    desk.project.run()
    desk.configure(writers=["model-x"])
    lanes = {lane.name: lane.calls for lane in desk.project.estimate_run().lanes}
    assert lanes == {"model-x, writing": 2, "judge-a": 2}
    assert draftjury.estimate_arena(desk.project).calls == 2 + 2 * 6 * 2


def test_the_wait_for_a_batch_is_not_a_writers_time(desk):
    desk.configure(writers=[desk.server.settings("anthropic", name="bot")], tail=WRITER)
    desk.project.generate(batch=True)
    spend = next(each.spend for each in desk.project.run().board.writers if each.writer == "bot")
    assert (spend.seconds, spend.cost > 0) == (None, True)


def test_a_cheap_try_publishes_nothing_and_is_reused(desk, cli):
    desk.configure(writers=["model-x", "model-y"], tail=WRITER)
    only = "--writer", "model-x", "--task", "tide", "--project", desk.folder
    assert desk.calls_of(lambda: cli("generate", *only)) == ["model-x"]
    assert cli("run", *only, "--dry-run", "--json").json["calls"] == 2
    assert [each["score"] > 0 for each in cli("run", *only, "--json").json["drafts"]] == [True]
    assert "model-x" in cli("run", "--writer", "modelx", "--project", desk.folder, code=2).err
    assert desk.project.versions() == []
    assert len(desk.calls_of(desk.project.run)) == 24


def test_an_edit_that_keeps_a_files_size_and_date_is_still_judged(empty_desk):
    desk = empty_desk.fill()
    path = desk.put("drafts/tide/bo/1.md", text(61))
    desk.project.run()
    assert not desk.project.run().is_new
    before = path.stat()
    path.write_text(text(16))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert desk.project.board().stale
    assert desk.calls_of(desk.project.run) == ["judge-a", "judge-b"]


def test_quoting_the_packet_as_the_reference_does_is_not_copying(empty_desk):
    desk = empty_desk.fill()
    quoted = " ".join(f"The harbour log records tide number {n} as a high one." for n in range(9))
    desk.put("tasks/tide/reference.md", quoted)
    desk.put("drafts/tide/bo/1.md", f"{text(61)}\n\n{quoted}")
    assert [each.writer for each in desk.project.run().board.unranked] == ["bo"]
    desk.put("tasks/tide/research.md", quoted)
    assert desk.project.run().board.unranked == ()
    assert desk.project.verify().ok
