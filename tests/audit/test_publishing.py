"""What is public by default is safe to publish, and can still be checked."""

import json
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

import draftjury
from draftjury.audit.privacy import TaskNames
from draftjury.versions.config import PublishSettings
from tests.arena import kit
from tests.projects import BRIEF, WORDING, text

SECRETS = ["$349", "saffron", "deletedword", "unboarded", "by bo", "my-secret-folder", "zinnwald", "quillon"]
HIDDEN = "[publish]\nrubric = false\nbriefs = false\ndrafts = false\n"


@pytest.fixture
def desk(empty_desk):
    def answer(seen):
        said = kit.answer(seen)
        return json.loads(
            json.dumps(said).replace("It does the job", "It costs $349").replace("surer", "$349")
        )

    desk = kit.fill(empty_desk, gates=True, judges=kit.JUDGES[:2], arena="judges = 1", drafts=2)
    desk.server.answer = answer
    desk.put("style.md", "Say saffron often.")
    desk.configure(top='style_guide = "style.md"')
    desk.put("drafts/tide/bo/1.md", f"<!-- by bo -->\n{text(61)}")
    desk.project.score(desk.put("my-secret-folder/a.md", text(81, "adtide")), task="tide")
    desk.project.score(text(50, "unboarded"), task="tide")
    gone = desk.put("drafts/tide/bo/3.md", text(63, "deletedword"))
    desk.project.run()
    gone.unlink()
    desk.project.run()
    draftjury.run_arena(desk.project)
    return desk


def bundled(desk, tmp_path, **options):
    desk.project.export_bundle(tmp_path / "a.bundle", **options)
    return draftjury.open_bundle(tmp_path / "a.bundle")


def tamper(bundle, statement):
    with closing(sqlite3.connect(bundle.location)) as connection, connection:
        assert connection.execute(statement).rowcount


def report_of(project, folder):
    draftjury.write_report(project, folder)
    files = [each for each in folder.rglob("*.*") if each.suffix in (".html", ".json")]
    return {str(each.relative_to(folder)): each.read_text("utf-8") for each in files}


def test_nothing_private_leaves_by_default(desk, tmp_path, cli):
    bundle = bundled(desk, tmp_path)
    exports = [cli("export", what, "--project", desk.folder).out for what in ("evidence", "drafts", "board")]
    public = [
        bundle.location.read_bytes().decode("latin-1"),
        *exports,
        *report_of(desk.project, tmp_path / "r").values(),
    ]
    assert [word for word in (*SECRETS, desk.server.url) if any(word in each for each in public)] == []
    assert "$349" in cli("export", "evidence", "--with-private", "--project", desk.folder).out
    found = bundle.verify(root=desk.project.board().published.root_hash)
    assert (found.problem, len(found.boards), len(found.arenas), found.reread) == (None, 2, 1, 0)
    assert found.quotes > found.judgments == 26
    assert list(bundle.rows("evidence")) == list(desk.project.rows("evidence"))
    assert "Verified in part" in cli("verify", bundle.location).out


@pytest.mark.parametrize(
    ("private", "statement"),
    [
        (True, "UPDATE texts SET body = NULL WHERE hash IN (SELECT reply FROM attempts)"),
        (False, "UPDATE texts SET body = NULL"),
        (False, """UPDATE judgments SET answers = replace(answers, '"start":0', '"start":1')"""),
        (False, "UPDATE entries SET score = score + 1"),
        (False, "DELETE FROM verdicts"),
    ],
)
def test_missing_or_changed_evidence_fails(desk, tmp_path, cli, private, statement):
    tamper(bundle := bundled(desk, tmp_path, with_private=private), statement)
    cli("verify", bundle.location, code=1)


def test_a_benchmark_can_be_published_without_giving_it_away(desk, tmp_path):
    desk.put("tasks/tide/task.toml", 'target_words = 20\ncategory = "nature"')
    desk.project.run()
    kit.configure(desk, arena="judges = 1", tail=f"{HIDDEN}task_names = false")
    report = report_of(desk.project, tmp_path / "r")
    everything = " ".join([*report, *report.values()]).replace('"tides"', "").replace(">tides<", "")
    assert [
        word for word in (WORDING, BRIEF[:20], "moon pulls", "miracle", "tide", "wave") if word in everything
    ] == []
    assert "(nature)" in report["tasks.html"]
    assert all(desk.project.leaderboard().canary in page for page in report.values())
    with pytest.raises(draftjury.InputError, match="names its tasks"):
        bundled(desk, tmp_path)
    kit.configure(desk, arena="judges = 1", tail=HIDDEN)
    bundle = bundled(desk, tmp_path)
    assert not [
        word for word in (WORDING, "moon pulls", "miracle") if word.encode() in bundle.location.read_bytes()
    ]
    assert bundle.verify(leaderboard=tmp_path / "r/leaderboard.json").problem is None
    assert bundle.trace("bo", "tide", 1).scorecard.text == ""
    assert len(report_of(bundle, tmp_path / "from-bundle")) > 10


def test_exports_history_and_a_private_bundles_report_follow_publish(desk, tmp_path, monkeypatch):
    hidden = f'{HIDDEN}task_names = false\n[format]\nbanned_text = ["launchword"]'
    kit.configure(desk, arena="judges = 1", tail=hidden)
    desk.project.bump("Ban a word")
    desk.project.run()
    monkeypatch.chdir(desk.folder)
    tables = [list(desk.project.rows(what)) for what in ("scores", "judgments", "evidence")]
    report = report_of(bundled(desk, tmp_path, with_private=True), tmp_path / "r")
    everything = " ".join([json.dumps(tables), *report.values()]).replace("tides", "")
    assert [word for word in ("moon pulls", "tide", "launchword", WORDING) if word in everything] == []
    with pytest.raises(draftjury.InputError, match="--with-private"):
        list(desk.project.rows("drafts"))
    assert {row["task"] for row in desk.project.rows("drafts", with_private=True)} == {"tide", "wave"}


def test_a_changed_leaderboard_is_caught(desk, tmp_path, cli):
    cli("export", "board", "-o", "board.json", "--project", desk.folder)
    bundle, board = bundled(desk, tmp_path), json.loads((tmp_path / "board.json").read_text())
    assert "matches" in cli("verify", bundle.location, "--leaderboard", "board.json").out
    board["rows"][0]["elo"] += 5
    (tmp_path / "board.json").write_text(json.dumps(board))
    assert "ada, elo" in cli("verify", bundle.location, "--leaderboard", "board.json", code=1).out


def test_a_reworded_or_emptied_leaderboard_is_caught(desk, tmp_path):
    path, true = tmp_path / "board.json", desk.project.leaderboard().model_dump(mode="json")
    praise = {"sentence": "Rely on this board."}
    for forged in (
        {"verdict": true["verdict"] | praise},
        {"checks": [each | praise for each in true["checks"]]},
    ):
        path.write_text(json.dumps(true | forged))
        assert "Rely on this board" in desk.project.verify(leaderboard=path).problem
    path.write_text(json.dumps(true | {"rows": [{} for _ in true["rows"]]}))
    with pytest.raises(draftjury.InputError, match="not a leaderboard"):
        desk.project.verify(leaderboard=path)


def test_hiding_the_names_of_numbered_tasks_changes_no_figure():
    tasks = dict.fromkeys(["2", "7", "tide", "2026-11-05"], SimpleNamespace(category=None))
    names = TaskNames.of(tasks, PublishSettings(task_names=False))
    assert sorted(names.public.values()) == ["task 1", "task 2", "task 3", "task 7"]
    said = names.in_prose("Without 7 or tide, it moves 2 places, by -5.2.")
    assert said == f"Without 7 or {names['tide']}, it moves 2 places, by -5.2."


def test_an_export_that_fails_names_the_file_that_was_asked_for(desk, cli):
    assert cli("export", "scores", "-o", "x.tsv", "--project", desk.folder, code=2).err.startswith("x.tsv")


def test_each_project_has_its_own_canary(desk, tmp_path):
    other = draftjury.demo(tmp_path / "demo")
    other.run()
    own = desk.project.leaderboard().canary
    assert {row["canary"] for row in desk.project.rows("drafts")} == {own}
    assert bundled(desk, tmp_path).leaderboard().canary == own != other.leaderboard().canary


def test_a_clone_with_no_store_stops_until_it_is_restored(desk_in_each_store, tmp_path, cli):
    desk = desk_in_each_store
    url, desk.database = desk.database, None
    desk.configure(writers=["model-x"], tail="[generation]\ndrafts = 1")
    desk.project.generate()
    board = desk.project.run().board
    public = shutil.copy(bundled(desk, tmp_path).location, tmp_path / "public.bundle")
    private = bundled(desk, tmp_path, with_private=True).location
    desk.project.location.unlink()
    desk.database, at, calls = url, ("--project", desk.folder), len(desk.server.requests)
    desk.configure()
    for command in (["generate"], ["run"], ["arena", "run"]):
        assert "draftjury restore" in cli(*command, *at, code=1).err
    assert "--with-private" in cli("restore", public, *at, code=2).err
    cli("restore", private, *at)
    assert "in use" in cli("restore", private, *at, code=2).err
    desk.project.generate()
    assert desk.project.run().board == board
    assert len(desk.server.requests) == calls


def test_an_earlier_private_report_leaves_nothing_behind(desk, tmp_path, cli):
    out, at = tmp_path / "same", ("--project", desk.folder)
    cli("report", "--with-private", "-o", out, *at)
    (out / ".draftjury-killed").mkdir()
    (out / ".draftjury-killed/7").write_text("quillon")
    cli("report", "-o", out / "index.html", *at)
    assert not [each for each in out.rglob("*") if each.is_file() and b"quillon" in each.read_bytes()]
    cli("report", "--with-private", "-o", out / "more.html", *at, code=2)
    cli("score", desk.folder / "drafts/tide/ada/1.md", "--task", "tide", "--html", "card.html", *at)
    cli("report", "-o", "card.html", *at, code=2)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx", "parquet"])
def test_an_export_follows_its_files_ending(empty_desk, cli, tmp_path, ending):
    desk = empty_desk.fill()
    desk.configure(judges=[desk.server.settings("anthropic")])
    result = desk.project.run()
    cli("export", "judgments", "-o", f"j.{ending}", "--project", desk.folder)
    start = {"csv": b"task,", "jsonl": b'{"task', "xlsx": b"PK", "parquet": b"PAR1"}[ending]
    assert (tmp_path / f"j.{ending}").read_bytes().startswith(start)
    paid = desk.sql("SELECT sum(cost) FROM attempts WHERE job IN (SELECT substr(job, 1, 64) FROM judgments)")[
        0
    ][0]
    assert 0 < sum(row["cost"] or 0 for row in desk.project.rows("judgments")) == pytest.approx(paid)
    assert paid <= result.report.cost


def test_a_store_on_a_network_folder_keeps_no_write_ahead_log(empty_desk, monkeypatch):
    desk, modes = empty_desk.fill(), set()
    share = type("Mount", (), {"mountpoint": str(desk.folder), "fstype": "nfs4", "opts": "rw"})

    def run():
        desk.project.run(on_progress=lambda _: modes.add((desk.folder / "draftjury.db-wal").exists()))
        return desk.sql("PRAGMA journal_mode"), modes.pop(), modes

    assert run() == ([("delete",)], True, set())
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [share])
    desk.put("drafts/tide/bo/1.md", text(55))
    assert run() == ([("delete",)], False, set())


def test_a_table_is_found_by_its_name_unless_it_is_an_export(empty_desk, cli):
    desk = empty_desk.fill()
    board = desk.project.run().board
    cli("export", "drafts", "-o", desk.folder / "drafts.csv", "--project", desk.folder)
    assert not desk.project.run().is_new
    shutil.rmtree(desk.folder / "drafts")
    assert desk.project.run().board.rows == board.rows
    cli("export", "drafts", "-o", desk.folder / "drafts.csv", "--project", desk.folder, code=2)


def test_pieces_are_exported_where_there_is_no_board(empty_desk, cli):
    desk = empty_desk.fill()
    shutil.rmtree(desk.folder / "drafts")
    first, second = (desk.project.score(text(each), task="tide", piece="moon") for each in (50, 70))
    scores = [(row["writer"], row["draft"], row["score"]) for row in desk.project.rows("scores")]
    assert scores == [("moon", "1", first.score), ("moon", "2", second.score)]
    assert [row["text"] for row in desk.project.rows("drafts")] == [text(50), text(70)]
    assert {row["draft"] for row in desk.project.rows("judgments")} == {"1", "2"}
    assert all(row["quote"] in text(50) + text(70) for row in desk.project.rows("evidence"))
    desk.fill().project.run()
    assert "moon" not in {row["writer"] for row in desk.project.rows("scores")}
    assert [row["score"] for row in desk.project.rows("scores", pieces=True)] == [first.score, second.score]


def test_an_empty_draft_verifies_and_a_copy_of_the_reference_stays_private(empty_desk, tmp_path):
    desk = empty_desk.fill()
    reference = " ".join(f"Secret sentence number {n} of the house is never shown." for n in range(9))
    desk.put("tasks/tide/reference.md", reference)
    desk.put("drafts/tide/bo/1.md", "")
    desk.put("drafts/tide/bo/2.md", reference)
    assert "Secret" not in json.dumps(list(desk.project.rows("drafts")))
    desk.project.run()
    assert "Secret" not in json.dumps(list(desk.project.rows("drafts", board=1)))
    assert reference in [row["text"] for row in desk.project.rows("drafts", with_private=True)]
    assert bundled(desk, tmp_path).verify().problem is None


def test_a_new_comment_seats_no_new_judge_in_an_arena(empty_desk):
    desk = kit.fill(empty_desk, arena="judges = 2")
    draftjury.run_arena(desk.project)
    for draft in desk.folder.glob("drafts/*/*/*.md"):
        draft.write_text(f"{draft.read_text()}\n<!-- read on Monday -->\n")
    assert desk.calls_of(lambda: draftjury.run_arena(desk.project)) == []


def test_a_clone_without_its_store_scores_nothing(empty_desk):
    desk = empty_desk.fill()
    desk.project.run()
    (desk.folder / "draftjury.db").unlink()
    with pytest.raises(draftjury.IncompleteError, match="draftjury restore"):
        desk.project.score(text(70), task="tide")
