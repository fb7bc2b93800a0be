import csv
import io
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.projects import PACKET, text, writing_score

ROW_KEYS = {"writer", "rank", "score", "elo", "elo_low", "elo_high"}
HEAVY = ("numba", "numpy", "scipy", "sqlalchemy", "pydantic", "anthropic", "openai", "fastapi", "rich")


def test_the_demo_ranks_its_writers_and_can_be_run_again(cli):
    board = cli("demo", "--json").json
    assert [row["writer"] for row in board["rows"]][:2] == ["careful", "plain"]
    assert all(row.keys() >= ROW_KEYS for row in board["rows"])
    assert (board["version"], board["unranked"]) == (1, [])
    assert "not an editor's taste" in cli("demo").out
    assert cli("board", "--project", "draftjury-demo", "--json").json == board
    cli("verify", "--project", "draftjury-demo")


def test_the_demo_never_overwrites_a_folder(cli, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert "not empty" in cli("demo", ".", code=2).err


def test_score_needs_no_project_and_leaves_no_file(cli, tmp_path):
    (tmp_path / "draft.md").write_text(f"# Tides\n\n[Wide shot]\n\n{text(70)}")
    card = cli("score", "draft.md", "--json").json
    assert card["spoken_words"] == 20
    assert card["score"] == pytest.approx(
        sum(each["score"] * each["share"] for each in card["metrics"].values())
    )
    assert {"grounding", "voice", "length"} <= card["left_out"].keys()
    counted = cli("score", "draft.md", "--spoken").out.partition("Writing Score")[0]
    assert "The tide comes in" in counted
    assert "Wide shot" not in counted
    assert [path.name for path in tmp_path.iterdir()] == ["draft.md"]


@pytest.mark.parametrize(("margin", "code"), [(-0.01, 0), (0.01, 1)])
def test_fail_under_gates_on_the_exact_score(cli, desk, margin, code):
    draft = desk.put("new.md", text(70))
    bar = writing_score(70) + margin
    assert cli("score", draft, "--task", "tide", "--project", desk.folder, "--fail-under", bar, code=code).out


def test_html_never_replaces_a_draft(cli, tmp_path):
    (tmp_path / "draft.html").write_text(f"<p>{text(70)}</p>")
    assert "one of the files to read" in cli("score", "draft.html", "--html", "./draft.html", code=2).err
    cli("score", "draft.html", "--html", "card.html")
    assert "The tide comes in" in (tmp_path / "card.html").read_text()


def test_every_report_has_a_plain_and_a_json_form(cli, desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    desk.put("old.md", text(50)), desk.put("new.md", text(70))
    commands = {
        "run --dry-run": "24 calls",
        "run": "ada",
        "board": "ada",
        "trace bo": "wave",
        "trace bo tide": "cy",
        "trace bo tide 1 --raw": "The tide comes in",
        "score new.md --task tide": "What would gain most",
        "score old.md new.md --task tide": "old.md",
        "compare old.md new.md --task tide": "[-50-] {+70+}",
        "trace --score 1": "exact",
        "version list": "first version",
        "version diff": "version 1",
        "verify": "Verified",
    }
    for command, words in commands.items():
        assert words in cli(*command.split()).out, command
        assert cli(*command.split(), "--json").json, command
    desk.configure(tail="[weights]\nhook = 9")
    assert "version bump" in cli("run", code=1).err
    assert "from 4 to 9" in cli("version", "diff").out
    cli("version", "bump", "-m", "more hook")
    cli("run")
    assert "weights" in cli("version", "diff", 1, 2).out
    assert len(list(csv.DictReader(io.StringIO(cli("export", "scores").out)))) == 12


def test_markup_and_escape_codes_stay_text_in_the_terminal(cli, desk):
    writer = "[bold red]eve"
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/{writer}/1.md", f"\x1b]0;owned\x07 and [link=x]more {text(90)}")
    assert writer in cli("run", "--project", desk.folder).out
    shown = cli("trace", writer, "tide", 1, "--raw", "--project", desk.folder).out
    assert "[link=x]" in shown
    assert "\x1b" not in shown


BAD_PROJECTS = {
    "an unknown key": ("draftjury.toml", 'rubrik = "offline"', ["draftjury.toml", "rubrik", "rubric"]),
    "broken TOML": ("draftjury.toml", "rubric = offline", ["draftjury.toml", "line 1"]),
    "an unknown task": ("drafts/surf/ada/1.md", "Words.", ["surf/ada/1.md", "Add that task"]),
    "a duplicate draft": ("drafts/tide/ada/1.txt", "Words.", ["1.md", "1.txt"]),
    "two sources": ("drafts.jsonl", "", ["drafts.jsonl", "[data]"]),
}


@pytest.mark.parametrize(("name", "content", "words"), BAD_PROJECTS.values(), ids=BAD_PROJECTS)
def test_a_faulty_project_is_explained_before_anything_is_spent(cli, desk, name, content, words):
    desk.put(name, content)
    told = cli("run", "--project", desk.folder, code=2)
    assert all(word in told.err for word in words), told.err
    assert (told.out, desk.server.requests) == ("", [])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("score nowhere.md", "nowhere.md"),
        ("rank nowhere.csv", "nowhere.csv"),
        ("rank nan.csv", "nan.csv, line 3"),
        ("run", "draftjury init"),
        ("verify nan.csv", "nan.csv"),
        ("init --preset videoscript", "video-script"),
    ],
)
def test_a_mistake_gets_a_message_and_exit_2(cli, tmp_path, command, words):
    (tmp_path / "nan.csv").write_text("task,writer,draft,score\nt,a,1,50\nt,b,1,NaN\n")
    assert words in cli(*command.split(), code=2).err


@pytest.mark.parametrize(
    ("keys", "judges"),
    [([], ["opus", "sol", "glm", "jev"]), (["OPENAI_API_KEY"], ["sol"])],
    ids=["no key", "one key"],
)
def test_init_seats_the_judges_that_have_keys(cli, tmp_path, monkeypatch, keys, judges):
    for key in keys:
        monkeypatch.setenv(key, "sk-not-a-real-key")
    cli("init", "new", "--preset", "video-script")
    config = (tmp_path / "new/draftjury.toml").read_text()
    assert [judge["name"] for judge in tomllib.loads(config)["judges"]] == judges
    assert "sk-not" not in config
    assert ".env" in (tmp_path / "new/.gitignore").read_text().split()
    assert "already" in cli("init", "new", code=2).err


def test_help_loads_nothing_heavy():
    script = (
        "import sys\nfrom draftjury.cli.app import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(HEAVY) & set(loaded.splitlines()[-1].split())


def test_a_command_in_a_subfolder_uses_the_project_above(cli, desk, monkeypatch):
    monkeypatch.chdir(desk.folder / "drafts/tide")
    assert cli("score", "bo/1.md", "--json").json["rubric"] == "tides"
    assert cli("run", "--json").json["version"] == 1


FRENCH = "La marée monte parce que la lune attire la mer, et elle descend quand la terre tourne sous elle."


def test_one_odd_file_spoils_only_itself(cli, tmp_path):
    for name, content in {"good.md": text(70), "french.md": FRENCH, "empty.md": ""}.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    ran = cli("score", "french.md", "good.md", "--json", code=1)
    assert [card["name"] for card in ran.json] == ["good.md"]
    assert "french.md gets no score" in ran.err
    ran = cli("score", "absent.md", "empty.md", "good.md", code=2)
    assert "good.md: Writing Score" in ran.out
    assert all(name in ran.err for name in ("absent.md", "empty.md"))


def test_one_odd_task_spoils_only_itself(cli, desk):
    from draftjury.api.scores import faulty_tasks, tasks_on_offer

    (desk.folder / "tasks/new").mkdir()
    desk.put("tasks/wave/task.toml", "target_words = -3")
    command = ("score", desk.put("a.md", text(70)), "--project", desk.folder, "--task")
    cli(*command, "tide")
    assert "target_words" in cli(*command, "wave", code=2).err
    assert list(tasks_on_offer(desk.folder)) == ["tide"]
    assert any("wave" in fault for fault in faulty_tasks(desk.folder))


def test_spoken_shows_any_language_with_or_without_a_score(cli, tmp_path):
    (tmp_path / "a.md").write_text(f"# Titre\n\n{FRENCH}", encoding="utf-8")
    for more in ((), ("--dry-run",)):
        said = cli("score", "a.md", "--spoken", *more).out
        assert (FRENCH in said, "Titre" in said) == (True, False)
    cli("score", "a.md", "--spoken", "--fail-under", 0, code=1)


def test_a_scorecard_says_what_was_read_and_the_layout_can_be_stated(cli, tmp_path):
    (tmp_path / "a.md").write_text(f"# Two tides\n\n{text(70)}")
    assert "20 of 22 words are spoken" in cli("score", "a.md").out
    assert "Read as prose: 22 of 22" in cli("score", "a.md", "--layout", "prose").out
    assert "screenplay" in cli("score", "a.md", "--layout", "film", code=2).err


def test_fail_under_fails_on_a_broken_format_rule(cli, desk):
    desk.configure(tail='[format]\nbanned_text = ["moon"]\nrequired_text = ["Subscribe"]')
    command = ("score", desk.put("a.md", text(70)), "--project", desk.folder)
    assert [each["metric"] for each in cli(*command, "--json").json["advice"]][:3] == [
        "format",
        "format",
        "hook",
    ]
    said = cli(*command, "--fail-under", 30, code=1).err
    assert all(phrase in said for phrase in ('"moon" is used', '"Subscribe" is missing'))


@pytest.mark.parametrize("option", ["--brief", "--research", "--reference"])
def test_a_second_file_never_replaces_the_first(cli, option):
    assert "takes one file" in cli("score", "a.md", option, "b.md", option, "c.md", code=2).err


def test_files_for_the_writer_quote_the_packet_only_when_asked(cli, tmp_path):
    from draftjury.datasets.documents import read_document

    (tmp_path / "a.md").write_text(f"{text(70)} The moon pulls the sea into sixty bulges.")
    (tmp_path / "packet.md").write_text(PACKET)
    command = ("score", "a.md", "--research", "packet.md", "--html", "a.html", "--docx", "a.docx")
    for more in ((), ("--with-private",)):
        assert PACKET in [claim["source"] for claim in cli(*command, *more, "--json").json["claims"]]
        with zipfile.ZipFile(tmp_path / "a.docx") as word:
            written = (tmp_path / "a.html").read_text(), word.read("word/comments.xml").decode()
        assert [PACKET in each for each in written] == [bool(more)] * 2
    assert "sixty bulges" in read_document(tmp_path / "a.docx")
    assert "files to read" in cli("score", "a.docx", "--docx", "a.docx", code=2).err
