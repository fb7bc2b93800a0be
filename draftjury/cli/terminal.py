"""Writing to a terminal. All text passes through here, so that a draft or a name cannot drive it."""

import gc
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from draftjury.views.blocks import Heading, Paragraph, Table, TableColumn, Verbatim, View, paragraph
from draftjury.wording import dollars

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

    from draftjury.runner.jobs import LaneProgress

Shown = TypeVar("Shown", bound="BaseModel")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 240

_SECONDS_BETWEEN_LINES = 30
_OBJECTS_BETWEEN_COLLECTIONS = 5000


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=_PIPED_WIDTH if piped else None
    )


def tell(message: str) -> None:
    """Progress, warnings and errors, which stay out of the results."""
    print(harmless(message), file=sys.stderr, flush=True)


def say(sentence: str) -> None:
    _print_paragraph(paragraph(sentence))


def print_view(view: View) -> None:
    for block in view:
        match block:
            case Heading(text):
                print()
                _print_paragraph(paragraph((text, "bold")))
            case Paragraph():
                _print_paragraph(block)
            case Table():
                _print_table(block)
            case Verbatim(text):
                print(harmless(text))


def _print_paragraph(block: Paragraph) -> None:
    from rich.text import Text

    screen, indent = console(), block.indent
    text = Text.assemble(
        *(harmless(part) if isinstance(part, str) else (harmless(part[0]), part[1]) for part in block.parts)
    )
    for line in text.wrap(screen, max(20, screen.width - indent)) if screen.is_terminal else text.split():
        line.rstrip()
        screen.print(Text(" " * indent) + line, soft_wrap=True)


def _print_table(table: Table) -> None:
    """Figures are set to the right, and never wrap."""
    import rich.box
    import rich.table

    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = []
    for column in table.columns:
        for heading, texts in _as_texts(column, table.most):
            columns.append(cells := list(map(harmless, texts)))
            grid.add_column(
                harmless(heading),
                justify="right" if column.is_figure else "left",
                overflow="fold",
                min_width=max(map(len, cells), default=0) if column.is_figure else None,
            )
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    console().print(grid, crop=False)
    if table.most and len(table) > table.most:
        say(f"--json lists all {len(table):,}.")


def _as_texts(column: TableColumn, most: int | None) -> list[tuple[str, list[str]]]:
    cells = column.cells[:most]
    if not column.detail_heading:
        return [(column.heading, [f"{cell.text} {cell.detail}".rstrip() for cell in cells])]
    return [
        (column.heading, [cell.text for cell in cells]),
        (column.detail_heading, [cell.detail for cell in cells]),
    ]


def show(result: Shown, as_json: bool, view: Callable[[Shown], View]) -> None:
    if as_json:
        print(as_json_text(result))
    else:
        print_view(view(result))


def show_all(results: Sequence[Shown], as_json: bool, view: Callable[[Sequence[Shown]], View]) -> None:
    if as_json:
        print("[" + ",\n".join(map(as_json_text, results)) + "]")
    else:
        print_view(view(results))


def as_json_text(result: "BaseModel") -> str:
    return result.model_dump_json(indent=2, ensure_ascii=True)


@contextmanager
def progress() -> Iterator[Callable[["LaneProgress"], None]]:
    try:
        with _bars() if sys.stderr.isatty() else _lines() as show_lane, _collecting() as on_answer:

            def update(lane: "LaneProgress") -> None:
                if lane.done:
                    on_answer()
                show_lane(lane)

            yield update
    except KeyboardInterrupt:
        tell("Stopped. Every answer that had arrived is kept; run the same command to go on.")
        raise


@contextmanager
def _collecting() -> Iterator[Callable[[], None]]:
    """A finished request is held by a cycle, prompt and all, until a full collection of garbage.

    Python spaces those by the number of objects that it must visit. So once the first answer shows that the
    SDKs are loaded, their objects are set aside. Only a command may do this, since it owns its process.
    """
    thresholds = gc.get_threshold()

    @cache
    def start() -> None:
        gc.freeze()
        gc.collect()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    try:
        yield start
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


def _status(lane: "LaneProgress") -> str:
    waiting = f", {lane.waiting:,} in a batch" if lane.waiting else ""
    return f"{lane.done:,} of {lane.total:,} done, {lane.failed:,} failed{waiting}, cost {dollars(lane.cost)}"


@contextmanager
def _bars() -> Iterator[Callable[["LaneProgress"], None]]:
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    name, status = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[status]}")
    )
    columns = (name, BarColumn(), status, TimeRemainingColumn())
    with Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=4) as bars:
        rows: dict[str, TaskID] = {}

        def update(lane: "LaneProgress") -> None:
            if lane.total and lane.name not in rows:
                rows[lane.name] = bars.add_task(harmless(lane.name), total=lane.total, status="")
            if lane.total:
                bars.update(rows[lane.name], completed=lane.done + lane.failed, status=_status(lane))

        yield update


@contextmanager
def _lines() -> Iterator[Callable[["LaneProgress"], None]]:
    """For logs: a line now and then."""
    started: dict[str, float] = {}
    told: dict[str, float] = {}

    def update(lane: "LaneProgress") -> None:
        now, ended = time.monotonic(), lane.done + lane.failed
        start = started.setdefault(lane.name, now)
        if now - told.get(lane.name, start) >= _SECONDS_BETWEEN_LINES or (
            lane.waiting and lane.name not in told
        ):
            told[lane.name] = now
            left = f", about {(now - start) / ended * (lane.total - ended):,.0f} s left" if ended else ""
            tell(f"{lane.name}: {_status(lane)}{'' if lane.waiting else left}")

    yield update
