"""What a view is made of: plain text and figures, which the terminal and the pages each show in their way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

NOTHING = "-"
Item = TypeVar("Item")
Styled = str | tuple[str, str]
"""Text, or text and its style."""


class Whisker(NamedTuple):
    """A figure with its interval, and perhaps a wider one, for a picture."""

    value: float
    low: float | None
    high: float | None
    wide_low: float | None = None
    wide_high: float | None = None


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """A lesser figure or remark that goes with it."""
    value: float | None = None
    """What it sorts by, where that is not its text."""
    writer: str | None = None
    """The writer whose page it leads to."""
    tone: Literal["", "better", "worse"] = ""
    whisker: Whisker | None = None


@dataclass(frozen=True)
class TableColumn:
    heading: str
    cells: Sequence[Cell]
    is_figure: bool
    is_minor: bool
    """A narrow screen does without it."""
    detail_heading: str


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[TableColumn]
    most: int | None = None
    """The rows that are worth printing, where a reader cannot scroll or sort."""

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)

    @property
    def whiskers(self) -> list[Whisker]:
        return [cell.whisker for column in self.columns for cell in column.cells if cell.whisker]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    parts: Sequence[Styled]
    indent: int = 0


@dataclass(frozen=True)
class Verbatim:
    text: str


Block = Table | Heading | Paragraph | Verbatim
View = Iterator[Block]
BLANK = Verbatim("")


def paragraph(*parts: Styled, indent: int = 0) -> Paragraph:
    return Paragraph(parts, indent)


def paragraphs(sentences: Iterable[str], indent: int = 0) -> View:
    return (paragraph(sentence, indent=indent) for sentence in sentences)


def table(
    title: str,
    items: Iterable[Item],
    columns: Mapping[str, Callable[[Item], str | Cell]],
    most: int | None = None,
) -> Table:
    """A row for each item. A column of figures with nothing in it is left out.

    A heading starts with ">" for figures, or ">>" for minor ones. After a "|" comes that of the details.
    """
    listed, made = list(items), []
    for name, cell_of in columns.items():
        cells = [Cell(cell) if isinstance(cell, str) else cell for cell in map(cell_of, listed)]
        heading, _, detail = name.lstrip(">").partition("|")
        if not name.startswith(">") or any(cell.text != NOTHING for cell in cells):
            detail = detail if any(cell.detail for cell in cells) else ""
            made.append(TableColumn(heading, cells, name.startswith(">"), name.startswith(">>"), detail))
    return Table(title, made, most)


def titled(*tables: Table) -> View:
    """Those that have rows, each under its title."""
    for each in filter(None, tables):
        yield Heading(each.title)
        yield each


def writer_cell(name: str) -> Cell:
    return Cell(name, writer=name)


def span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return NOTHING
    return f"{low:.0f}" if low == high else f"{low:.0f}{' to ' if low < 0 else '–'}{high:.0f}"
