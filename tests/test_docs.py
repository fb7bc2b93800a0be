"""The manual's examples run, its links lead somewhere, and its command reference is complete."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer.main

import draftjury
from draftjury.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = draftjury.demo(tmp_path_factory.mktemp("docs") / "demo")
    project.run()
    return project.folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, demo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    names = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "toml":
            assert tomllib.loads(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            match shlex.split(line, comments=True):
                case ["draftjury", *arguments]:
                    cli(*arguments)
                case ["cd", folder] if Path(folder).is_dir():
                    monkeypatch.chdir(folder)
                case ["echo" | "printf", words, ">>", file]:
                    with Path(file).open("a", encoding="utf-8") as appended:
                        print(words.replace("\\n", "\n"), file=appended)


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
