"""Exports."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, BoardNumber, Bundle, Folder, Version
from draftjury.cli.terminal import as_json_text, tell

if TYPE_CHECKING:
    from draftjury import Records

commands = Typer(
    help="Write scores, judgments, drafts, a public board or an audit bundle.", no_args_is_help=True
)
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, and not to the screen.")
]
Format = Literal["csv", "jsonl"]


@contextmanager
def _opened(records: "Records", output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with records.replacing(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file
    tell(f"Wrote {output}.")


def _add_table(what: Literal["scores", "judgments", "drafts"], usual: Format, description: str) -> None:
    @commands.command(what, help=description)
    def export(
        output: Output = None,
        form: Annotated[
            Format | None, Option("--format", help=f"By default {usual}, or as the file is named.")
        ] = None,
        as_json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
        version: Version = None,
        number: BoardNumber = None,
        bundle: Bundle = None,
        project: Folder = HERE,
    ) -> None:
        from draftjury.audit.exports import write_csv, write_jsonl

        records = options.records(project, bundle)
        named = {".csv": "csv", ".jsonl": "jsonl"}.get(output.suffix.lower()) if output else None
        is_csv = not as_json and (form or named or usual) == "csv"
        with _opened(records, output) as out:
            (write_csv if is_csv else write_jsonl)(records.rows(what, version=version, board=number), out)


_add_table("scores", "csv", "Each draft's Writing Score: task, writer, draft, score.")
_add_table("judgments", "csv", "Each judge's score on each metric, in a table that `rank` reads back.")
_add_table("drafts", "jsonl", "The drafts' texts, generated ones included.")


@commands.command()
def board(
    output: Output = None,
    schema: Annotated[bool, Option("--schema", help="Print the file's JSON Schema instead.")] = False,
    as_json: Annotated[bool, Option("--json", help="It is JSON in any case.")] = False,
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
) -> None:
    """A leaderboard.json that is safe to publish."""
    if schema:
        from draftjury.audit.leaderboard import leaderboard_schema

        print(json.dumps(leaderboard_schema(), indent=2))
        return
    records = options.records(project, bundle)
    with _opened(records, output) as out:
        print(as_json_text(records.leaderboard(version=version, board=number)), file=out)


@commands.command()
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
