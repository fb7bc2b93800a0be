"""The commands, and how their errors end."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from draftjury.cli import arena, audit, boards, checks, doctor, projects, scores, tables
from draftjury.errors import DraftjuryError, InputError

app = typer.Typer(
    help="A panel of judges scores drafts, and every score traces to its evidence.",
    epilog="New here? Try: draftjury demo",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help takes longer to import than all the rest of start-up; its tracebacks could print keys.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (projects, scores, boards, tables, audit, checks, doctor):
    app.add_typer(group.commands)
app.add_typer(arena.commands, name="arena")
app.add_typer(boards.version_commands, name="version")
app.add_typer(audit.export_commands, name="export")


def _show_release(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"draftjury {version('draftjury')}")
        raise typer.Exit


@app.callback()
def _options(
    release: Annotated[
        bool,
        typer.Option("--version", callback=_show_release, is_eager=True, help="Show this release's number."),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 whatever the locale, so that a redirected export keeps every name.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # Nothing here multiplies large matrices, and idle BLAS threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most of a command's objects are its libraries', and searching them for garbage slows start-up.
    gc.set_threshold(50_000)
    # At exit Python would otherwise search every loaded library for garbage, several times over.
    atexit.register(gc.freeze)
    # An ending that unwinds leaves no half-written file, private pages among them.
    for name in ("SIGHUP", "SIGTERM"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="draftjury")
    except (DraftjuryError, OSError) as error:
        from draftjury.cli.terminal import tell

        tell(_words(error))
        sys.exit(2 if isinstance(error, InputError | NotADirectoryError | FileExistsError) else 1)


def _words(error: DraftjuryError | OSError) -> str:
    if isinstance(error, OSError):
        return (
            f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. Check it, then try again."
        )
    return str(error)
