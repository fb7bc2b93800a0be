"""Writing to a terminal. All text passes through here, so that a draft or a name cannot drive it."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

Shown = TypeVar("Shown", bound="BaseModel")
Styled = str | tuple[str, str]
"""Text, or text and its style."""

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 240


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


def say(*parts: Styled, indent: int = 0) -> None:
    from rich.text import Text

    screen = console()
    text = Text.assemble(
        *(harmless(part) if isinstance(part, str) else (harmless(part[0]), part[1]) for part in parts)
    )
    for line in text.wrap(screen, max(20, screen.width - indent)) if screen.is_terminal else text.split():
        line.rstrip()
        screen.print(Text(" " * indent) + line, soft_wrap=True)


def heading(words: str) -> None:
    print()
    say((words, "bold"))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A heading that starts with ">" is of a column of numbers, which is set to the right and never wraps."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    grid = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[harmless(cell) for cell in row] for row in rows]
    for place, name in enumerate(headings):
        numeric = name.startswith(">")
        widest = max((len(row[place]) for row in cells), default=0) if numeric else None
        grid.add_column(
            harmless(name.removeprefix(">")),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=widest,
        )
    for row in cells:
        grid.add_row(*row)
    console().print(grid, crop=False)


def show(result: Shown, as_json: bool, view: Callable[[Shown], None]) -> None:
    if as_json:
        print(as_json_text(result))
    else:
        view(result)


def show_all(results: Sequence[Shown], as_json: bool, view: Callable[[Sequence[Shown]], None]) -> None:
    if as_json:
        print("[" + ",\n".join(map(as_json_text, results)) + "]")
    else:
        view(results)


def as_json_text(result: "BaseModel") -> str:
    return result.model_dump_json(indent=2, ensure_ascii=True)


def span(low: float | None, high: float | None) -> str:
    return "-" if low is None or high is None else f"{low:.0f}-{high:.0f}"
