"""Tracing, verifying and exporting."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, BoardNumber, Bundle, Folder, VersionOption
from draftjury.cli.terminal import as_json_text, show, show_all, tell
from draftjury.errors import InputError
from draftjury.views.trace import trace_view, verification_view
from draftjury.views.work import history_view

if TYPE_CHECKING:
    pass

commands = Typer()
Narrowing = Annotated[str | None, Argument(show_default=False)]

export_commands = Typer(
    help="Write scores, judgments, evidence, drafts, a public board or an audit bundle.", no_args_is_help=True
)
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, and not to the screen.")
]
Format = Literal["csv", "jsonl", "xlsx", "parquet"]


@commands.command()
def trace(
    writer: Narrowing = None,
    task: Narrowing = None,
    draft: Narrowing = None,
    score: Annotated[
        int | None, Option(min=1, max=10**9, metavar="N", help="Trace a draft that `score` kept.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Also show each request and reply, private texts included.")
    ] = False,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Follow a writer's rank down to the quotes and raw replies."""
    records = options.records(project, bundle)
    if writer is not None and score is None:
        found = records.trace(writer, task, draft, version=version, board=number, raw=raw)
    elif writer is None and score is not None:
        found = records.trace_score(score, raw=raw)
    else:
        raise InputError("Give either a writer from `draftjury board`, or --score N from `draftjury score`.")
    show(found, as_json, trace_view)


@commands.command()
def verify(
    bundle: Annotated[Path | None, Argument(metavar="[BUNDLE]", show_default=False)] = None,
    root: Annotated[str | None, Option(metavar="HASH", help="A board's root hash, kept elsewhere.")] = None,
    leaderboard: Annotated[
        Path | None, Option(metavar="FILE", help="Also check this leaderboard.json.")
    ] = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Recompute everything from the stored replies, offline."""
    options.head_start("draftjury.audit.verify", project, bundle)
    result = options.records(project, bundle).verify(root=root, leaderboard=leaderboard)
    show(result, as_json, verification_view)
    if not result.ok:
        raise Exit(1)


@commands.command()
def restore(
    bundle: Annotated[Path, Argument(metavar="BUNDLE")], project: Folder = HERE, as_json: AsJson = False
) -> None:
    """Fill a project's empty store from a bundle that was made --with-private."""
    opened = draftjury.open_project(project)
    draftjury.restore(opened, bundle)
    show_all(opened.versions(), as_json, history_view)


def _add_table(
    what: Literal["scores", "judgments", "evidence", "drafts"], usual: Format, description: str
) -> None:
    @export_commands.command(what, help=description)
    def export(
        output: Output = None,
        form: Annotated[
            Format | None, Option("--format", help=f"By default {usual}, or as the file is named.")
        ] = None,
        as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
        pieces: Annotated[bool, Option("--pieces", help="Revisions of pieces, in place of a board.")] = False,
        with_private: Annotated[
            bool, Option("--with-private", help="Include what [publish] hides, and every explanation.")
        ] = False,
        version: VersionOption = None,
        number: BoardNumber = None,
        bundle: Bundle = None,
        project: Folder = HERE,
    ) -> None:
        from draftjury.datasets.rows import write_csv, write_jsonl, write_rows

        records, chosen = options.records(project, bundle), "jsonl" if as_json else form
        rows = records.rows(what, version=version, board=number, pieces=pieces, with_private=with_private)
        if output:
            with records.replacing(output) as partial:
                write_rows(rows, partial, chosen or (None if output.suffix else usual))
            tell(f"Wrote {output}.")
        elif (chosen := chosen or usual) in ("csv", "jsonl"):
            (write_csv if chosen == "csv" else write_jsonl)(rows, sys.stdout)
        else:
            raise InputError(f"A table in {chosen} cannot be printed. Name a file with -o.")


_add_table("scores", "csv", "Each draft's Writing Score: task, writer, draft, score.")
_add_table("judgments", "csv", "Each judge's score on each metric, in a table that `rank` reads back.")
_add_table("evidence", "csv", "Each quote, with its judge, metric and score.")
_add_table("drafts", "jsonl", "The drafts' texts, generated ones included.")


@export_commands.command()
def board(
    output: Output = None,
    schema: Annotated[bool, Option("--schema", help="Print the file's JSON Schema instead.")] = False,
    as_json: Annotated[bool, Option("--json", help="It is JSON in any case.")] = False,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
) -> None:
    """A leaderboard.json that is safe to publish."""
    if schema:
        from draftjury.audit.exports import leaderboard_schema

        print(json.dumps(leaderboard_schema(), indent=2))
        return
    records = options.records(project, bundle)
    text = as_json_text(records.leaderboard(version=version, board=number))
    if output is None:
        print(text)
        return
    if output.suffix.lower() not in ("", ".json"):
        raise InputError(
            f"A leaderboard is JSON, and {output} is named as something else. End it with .json."
        )
    with records.replacing(output) as partial:
        partial.write_text(f"{text}\n", encoding="utf-8")
    tell(f"Wrote {output}.")


@export_commands.command()
def bundle(
    file: Annotated[Path | None, Argument(metavar="[FILE]", show_default=False)] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write it.")] = Path(
        "draftjury.bundle"
    ),
    with_private: Annotated[
        bool, Option("--with-private", help="Carry everything, for an auditor or for `restore`.")
    ] = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """One file that `verify`, `trace` and `board` read on another machine."""
    draftjury.open_project(project).export_bundle(file or output, with_private=with_private)
    if as_json:
        print(json.dumps({"bundle": str(file or output), "with_private": with_private}))
    tell(f"Wrote {file or output}. Check it anywhere with: draftjury verify {file or output}")
