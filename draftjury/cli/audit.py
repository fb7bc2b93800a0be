"""Tracing, verifying and exporting."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, BoardNumber, Bundle, Folder, VersionOption
from draftjury.cli.terminal import as_json_text, show, tell
from draftjury.errors import InputError
from draftjury.views.trace import trace_view, verification_view

if TYPE_CHECKING:
    from draftjury import Records

commands = Typer()
Narrowing = Annotated[str | None, Argument(show_default=False)]

export_commands = Typer(
    help="Write scores, judgments, drafts, a public board or an audit bundle.", no_args_is_help=True
)
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, and not to the screen.")
]
Format = Literal["csv", "jsonl"]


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
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Recompute everything from the stored replies, offline."""
    result = options.records(project, bundle).verify(root=root, processes=os.cpu_count() or 1)
    show(result, as_json, verification_view)
    if not result.ok:
        raise Exit(1)


@contextmanager
def _opened(records: "Records", output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with records.replacing(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file
    tell(f"Wrote {output}.")


def _add_table(what: Literal["scores", "judgments", "drafts"], usual: Format, description: str) -> None:
    @export_commands.command(what, help=description)
    def export(
        output: Output = None,
        form: Annotated[
            Format | None, Option("--format", help=f"By default {usual}, or as the file is named.")
        ] = None,
        as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
        version: VersionOption = None,
        number: BoardNumber = None,
        bundle: Bundle = None,
        project: Folder = HERE,
    ) -> None:
        from draftjury.datasets.rows import write_csv, write_jsonl

        records = options.records(project, bundle)
        named = {".csv": "csv", ".jsonl": "jsonl"}.get(output.suffix.lower()) if output else None
        is_csv = not as_json and (form or named or usual) == "csv"
        with _opened(records, output) as out:
            (write_csv if is_csv else write_jsonl)(records.rows(what, version=version, board=number), out)


_add_table("scores", "csv", "Each draft's Writing Score: task, writer, draft, score.")
_add_table("judgments", "csv", "Each judge's score on each metric, in a table that `rank` reads back.")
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
    with _opened(records, output) as out:
        print(as_json_text(records.leaderboard(version=version, board=number)), file=out)


@export_commands.command()
def bundle(
    file: Annotated[Path | None, Argument(metavar="[FILE]", show_default=False)] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write it.")] = Path(
        "draftjury.bundle"
    ),
    with_private: Annotated[
        bool, Option("--with-private", help="Also carry briefs, packets, references and raw requests.")
    ] = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """One file that `verify`, `trace` and `board` read on another machine."""
    draftjury.open_project(project).export_bundle(file or output, with_private=with_private)
    if as_json:
        print(json.dumps({"bundle": str(file or output), "with_private": with_private}))
    tell(f"Wrote {file or output}. Check it anywhere with: draftjury verify {file or output}")
