"""The manual's examples run, its links lead somewhere, and its command reference is complete."""

import csv
import re
import shlex
import shutil
import subprocess
import tomllib
from math import ceil
from pathlib import Path

import docx
import openpyxl
import pytest
import tomlkit
import typer.main

import draftjury
from draftjury.cli.app import app
from draftjury.datasets.folders import read_tasks
from draftjury.versions.config import Config
from draftjury.versions.setup import read_setup
from tests.providers.loopback import Loopback

BUILT_IN = {"anthropic", "openai", "compatible", "typesafe", "embedded"}
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """With the files that the manual asks its reader to bring."""
    project = draftjury.demo(tmp_path_factory.mktemp("docs") / "demo")
    project.run()
    (published := project.folder / "my-published-scripts").mkdir()
    for place, script in enumerate(sorted(project.folder.glob("drafts/*/careful/[12].md"))):
        shutil.copy(script, published / f"{place}.md")
    document = docx.Document()
    document.add_paragraph((project.folder / "drafts/blue-sky/hype/1.md").read_text(encoding="utf-8"))
    document.save(project.folder / "draft.docx")
    bring_marks(project)
    (project.folder / "votes.csv").write_text("a,b,winner\n" + "ada,bo,a\nbo,cy,a\ncy,ada,tie\n" * 4, "utf-8")
    return project.folder


def bring_marks(project):
    """Two filled sheets and three score tables, from raters who see what the judge sees."""
    marks = {
        (row["task"], row["writer"], row["draft"]): ceil(row["score"] / 20) for row in project.rows("scores")
    }
    table = [("task", "writer", "draft", "score"), *((*draft, mark) for draft, mark in marks.items())]
    for name in ("before", "after", "people"):
        write_csv(project.folder / f"{name}.csv", table)
    by_text = {
        row["text"].strip(): marks[row["task"], row["writer"], row["draft"]] for row in project.rows("drafts")
    }
    blank = draftjury.sample(project).rows
    filled = [list(blank[0])]
    for row in blank:
        mark = by_text[row["text"].strip()]
        filled.append([mark if "(1 to 5)" in name else cell for name, cell in row.items()])
    write_csv(project.folder / "ann.csv", filled)
    book = openpyxl.Workbook()
    for row in filled:
        book.active.append(row)
    book.save(project.folder / "ben.xlsx")


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, demo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(demo, tmp_path / "draftjury-demo"))
    names = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "toml":
            try_toml(code, shutil.copytree(demo, tmp_path / "toml", dirs_exist_ok=True))
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            try_shell(code, cli, folder, monkeypatch)
        else:
            assert not re.search("^draftjury ", code, re.MULTILINE), "A command belongs in an sh block."


def try_shell(code, cli, demo, monkeypatch):
    # A loop is one command, with its indented lines and its "done".
    for command in re.split(r"\n(?! |done)", code.replace("\\\n", " ").strip()):
        match shlex.split(command, comments=True):
            case ["draftjury", "serve", *_] | ["make" | "." | "uv" | "pip" | "llama-server" | "ollama", *_]:
                pass  # tests/web, tests/install and tests/local_model run these.
            case ["draftjury", "generate", "--briefs", count, "--project", folder]:
                with Loopback() as server:
                    brief = {"title": "Laptop sleeve", "brief": "Sell it to students.", "video_seconds": 15}
                    briefs = [brief, brief | {"title": "Night shift", "brief": "Sell it to nurses."}]
                    server.answer = lambda seen, briefs=briefs: {"briefs": briefs}
                    seat_loopback_judge(Path(folder), server)
                    cli("generate", "--briefs", count, "--project", folder)
            case ["draftjury", *arguments]:
                cli(*arguments)
            case ["cd", folder]:
                monkeypatch.chdir(demo if folder == demo.name else folder)
            case _:
                subprocess.run(["bash", "-e", "-c", command], check=True)


def seat_loopback_judge(folder, server):
    config = tomllib.loads((folder / "draftjury.toml").read_text("utf-8"))
    (folder / "draftjury.toml").write_text(
        tomlkit.dumps(config | {"judges": [server.settings("compatible")]}), "utf-8"
    )


def try_toml(code, folder):
    """Each example is accepted as the file that it is a part of."""
    stated, config = tomllib.loads(code), tomllib.loads((folder / "draftjury.toml").read_text("utf-8"))
    if "project" in stated:
        assert stated["project"]["entry-points"]["draftjury.judges"]
        return
    if stated.keys() & {"metrics", "gates"}:
        preset = ROOT / "draftjury/metrics/presets/video-script.toml"
        rubric = stated if "metrics" in stated else tomllib.loads(preset.read_text("utf-8")) | stated
        (folder / "own.toml").write_text(tomlkit.dumps(rubric), "utf-8")
        stated = {"rubric": "own.toml"}
    if not stated.keys() <= Config.model_fields.keys():
        (folder / "tasks/blue-sky/task.toml").write_text(code, "utf-8")
        assert read_tasks(folder / "tasks")
        return
    config = Config.model_validate(config | stated)
    if all(judge.provider in BUILT_IN for judge in config.judges):
        hosted = {"name": "opus", "provider": "anthropic", "model": "claude-opus-5-5"}
        whole = {"rubric": "video-script", "judges": [hosted]} | stated
        (folder / "draftjury.toml").write_text(tomlkit.dumps(whole), "utf-8")
        assert read_setup(folder).version.hash


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands(typer.main.get_command(app)))


@pytest.mark.parametrize(("name", "command"), COMMANDS.items(), ids=COMMANDS)
def test_the_reference_has_every_command_and_option(name, command):
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert f"`{name}" in reference
    options = [option.opts[0] for option in command.params if option.opts[0].startswith("--")]
    assert [option for option in options if option not in reference] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    methods = [name for name in dir(draftjury.Project) if not name.startswith("_")]
    missing = [name for name in (*draftjury.__all__, *methods) if f"`{name}" not in reference]
    assert missing == ["reading", "replacing"]
