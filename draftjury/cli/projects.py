"""Starting a project."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli.boards import run
from draftjury.cli.options import HERE, AsJson, Folder
from draftjury.cli.terminal import say, tell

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
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start a project."""
    made = draftjury.init(folder or project, preset=preset, example=example)
    if as_json:
        print(
            json.dumps(
                {"folder": str(made.project.folder), "judges": made.judges, "missing_keys": made.missing_keys}
            )
        )
        return
    say(f"Started a project in {made.project.folder}, judged by: {', '.join(made.judges)}.")
    if made.missing_keys:
        say(f"Set {', '.join(made.missing_keys)} in .env, or remove those judges from draftjury.toml.")
    command = "draftjury arena run" if preset == "ad-script" else "draftjury run"
    if example:
        say(f"Its tasks and drafts are model-written; README.md describes them. Next: {command} --dry-run")
        return
    say("Write each brief as tasks/<task>/brief.md, with research.md and reference.md if you have them.")
    say(f"Put drafts in drafts/<task>/<writer>/1.md, 2.md and so on. Then: {command}")
