"""Starting a project, and showing it as a report or an app."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli.boards import run
from draftjury.cli.options import (
    HERE,
    AsJson,
    BoardNumber,
    BudgetOption,
    Bundle,
    DryRun,
    Folder,
    VersionOption,
    head_start,
    records,
)
from draftjury.cli.terminal import print_view, progress, say, show, tell
from draftjury.errors import IncompleteError
from draftjury.views.blocks import paragraphs
from draftjury.views.editing import house_view
from draftjury.views.work import estimate_view
from draftjury.wording import counted, dollars

commands = Typer()
Target = Annotated[Path | None, Argument(metavar="[DIR]", show_default=False)]


@commands.command()
def demo(folder: Target = None, project: Folder = Path("draftjury-demo"), as_json: AsJson = False) -> None:
    """Copy the bundled example, run it with no key, and show its board."""
    run(project=draftjury.demo(folder or project).folder, as_json=as_json)
    tell(
        f"\nThe example is model-written, and is yours to edit. Next:\n"
        f"  cd {shlex.quote(str(folder or project))}\n"
        "  draftjury trace hype onion-tears 1\n  draftjury score new-draft.md --task onion-tears"
    )


@commands.command()
def init(
    folder: Target = None,
    preset: Annotated[
        str,
        Option(metavar="NAME", help="offline, video-script, ad-script or short-form, with a panel to suit."),
    ] = "offline",
    example: Annotated[bool, Option("--example", help="Add model-written tasks and drafts to try.")] = False,
    catalogue: Annotated[
        Path | None, Option("--from", metavar="FOLDER", help="Your published scripts, to set the standard.")
    ] = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start a project."""
    made = draftjury.init(folder or project, preset=preset, example=example, catalogue=catalogue)
    if as_json:
        facts = {name: getattr(made, name) for name in ("judges", "missing_keys", "scripts", "skipped")}
        print(json.dumps({"folder": str(made.project.folder), **facts}))
        return
    say(f"Started a project in {made.project.folder}, judged by: {', '.join(made.judges)}.")
    if made.missing_keys:
        say(f"Set {', '.join(made.missing_keys)} in .env, or remove those judges from draftjury.toml.")
    if catalogue:
        _introduce_house(made)
        return
    command = "draftjury arena run" if preset == "ad-script" else "draftjury run"
    if example:
        say(f"Its tasks and drafts are model-written; README.md describes them. Next: {command} --dry-run")
        return
    say("Write each brief as tasks/<task>/brief.md, with research.md and reference.md if you have them.")
    say(f"Put drafts in drafts/<task>/<writer>/1.md, 2.md and so on. Then: {command}")


def _introduce_house(made: "draftjury.NewProject") -> None:
    from draftjury.api.starters import unpaid_house

    say(f"Its catalogue has {counted(len(made.scripts), 'published script')}.")
    print_view(paragraphs(f"Left out {name}: {why}" for name, why in made.skipped.items()))
    say("Their recurring names and phrases are in house.toml. Correct them, and add any that you ban.")
    try:
        if owed := unpaid_house(made.project):
            print_view(estimate_view(owed))
            say("`draftjury house` makes those calls, to find what your own scripts score.")
        else:
            print_view(house_view(made.project.score_house()))
    except IncompleteError as error:
        say(str(error))
    say("Next, in that folder: `draftjury score FILE`, or `draftjury serve` for a browser.")


@commands.command()
def house(
    dry_run: DryRun = False, budget: BudgetOption = None, project: Folder = HERE, as_json: AsJson = False
) -> None:
    """Score your published scripts against each other, for the house range."""
    opened = draftjury.open_project(project)
    estimate = opened.estimate_house()
    if dry_run:
        show(estimate, as_json, estimate_view)
        return
    if estimate.calls and estimate.cost != 0:
        tell(f"This takes {counted(estimate.calls, 'call')}; likely cost {dollars(estimate.cost)}.")
    with progress() as on_progress:
        scores = opened.score_house(budget=budget, on_progress=on_progress)
    show(scores, as_json, house_view)


@commands.command()
def report(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PATH", help="A folder, or NAME.html. [default: report]"),
    ] = None,
    with_private: Annotated[
        bool, Option("--with-private", help="Include references, packets and the judges' explanations.")
    ] = False,
    version: VersionOption = None,
    board: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a board and its evidence as web pages that open from disk."""
    head_start("draftjury.web.report", project, bundle)
    source, path = records(project, bundle), output or project / "report"
    written = draftjury.write_report(source, path, version=version, board=board, with_private=with_private)
    show(written, as_json, lambda done: paragraphs([f"Wrote {done.files:,} files. Open {done.first_page}"]))
    if with_private:
        tell("This report holds references and packets. Do not publish it.")


@commands.command()
def serve(
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="[default: 8710, or a free one]")
    ] = None,
    host: Annotated[str, Option(metavar="IP", help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The address at which others reach it.")
    ] = None,
    browser: Annotated[bool, Option(help="Open it in a browser, when run from a terminal.")] = True,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Score, compare and vote in a browser."""
    import webbrowser
    from threading import Thread

    from draftjury.web.app import Server

    server = Server(project, host=host, port=port, url=url)
    access = server.access
    details = {"link": access.link, "url": access.origins[0], "token": access.token}
    print(json.dumps(details) if as_json else access.link, flush=True)
    tell("Open that link, and keep it to yourself: it can read and spend. Ctrl+C stops the server.")
    if not access.is_local and access.origins[0].startswith("http:"):
        tell("Other machines reach it without encryption. Outside a trusted network, put HTTPS in front.")
    if browser and sys.stdout.isatty():
        Thread(target=webbrowser.open, args=[access.link], daemon=True).start()
    server.run()
