"""The static report and the local app."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import draftjury
from draftjury.cli.options import HERE, AsJson, BoardNumber, Bundle, Folder, Version, records
from draftjury.cli.terminal import say, show, tell

commands = Typer()


@commands.command()
def report(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PATH", help="A folder, or NAME.html. [default: report]"),
    ] = None,
    with_private: Annotated[
        bool, Option("--with-private", help="Include references, packets and the judges' explanations.")
    ] = False,
    version: Version = None,
    board: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a board and its evidence as web pages that open from disk."""
    from draftjury.web.report import write_report

    source, path = records(project, bundle), output or project / "report"
    written = write_report(
        source, path, version=version, board=board, with_private=with_private, processes=os.cpu_count() or 1
    )
    show(written, as_json, lambda done: say(f"Wrote {done.files:,} files. Open {done.first_page}"))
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

    server = Server(draftjury.open_project(project), host=host, port=port, url=url)
    access = server.access
    details = {"link": access.link, "url": access.origins[0], "token": access.token}
    print(json.dumps(details) if as_json else access.link, flush=True)
    tell("Open that link, and keep it to yourself: it can read and spend. Ctrl+C stops the server.")
    if not access.is_local and access.origins[0].startswith("http:"):
        tell("Other machines reach it without encryption. Outside a trusted network, put HTTPS in front.")
    if browser and sys.stdout.isatty():
        Thread(target=webbrowser.open, args=[access.link], daemon=True).start()
    server.run()
