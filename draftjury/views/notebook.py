"""Results in a notebook: as HTML made from their views, as one line, and as data frames."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from markupsafe import Markup

from draftjury.arena.board import ArenaBoard, Share
from draftjury.arena.snapshots import Snapshot
from draftjury.checks.report import CheckReport
from draftjury.datasets.rows import as_frame
from draftjury.frozen import Frozen, Json
from draftjury.scoring.board import Board
from draftjury.scoring.comparison import Comparison
from draftjury.scoring.scorecard import Scorecard
from draftjury.views.arena import arena_board_view, snapshot_view
from draftjury.views.blocks import Block, Heading, Paragraph, Styled, Table, Verbatim, View
from draftjury.views.board import board_view
from draftjury.views.checks import checks_view
from draftjury.views.scorecard import comparison_view, scorecard_view
from draftjury.wording import counted, some_of

_Result = Board | ArenaBoard | Scorecard | Comparison | CheckReport


def html(result: _Result) -> str:
    return Markup("<div>{}</div>").format(Markup().join(map(_block, _view(result))))


def _view(result: _Result) -> View:
    match result:
        case Board():
            return board_view(result)
        case Snapshot():
            return snapshot_view(result)
        case ArenaBoard():
            return arena_board_view(result)
        case Scorecard():
            return scorecard_view(result)
        case Comparison():
            return comparison_view(result)
        case CheckReport():
            return checks_view(result)


def _block(block: Block) -> Markup:
    match block:
        case Heading(text):
            return Markup("<h4>{}</h4>").format(text)
        case Verbatim(text):
            return Markup("<pre>{}</pre>").format(text) if text else Markup()
        case Paragraph(parts, indent):
            words = Markup().join(map(_styled, parts))
            return Markup('<p class="tex2jax_ignore" style="margin-left:{}ch">{}</p>').format(indent, words)
        case Table():
            headings = _row("th", (column.heading for column in block.columns))
            rows = (_row("td", (f"{cell.text} {cell.detail}" for cell in row)) for row in block.rows)
            return Markup('<table class="tex2jax_ignore">{}{}</table>').format(headings, Markup().join(rows))


def _styled(part: Styled) -> str:
    text, style = (part, "") if isinstance(part, str) else part
    return Markup("<b>{}</b>").format(text) if "bold" in style else text


def _row(tag: str, texts: Iterable[str]) -> Markup:
    cells = (Markup("<{0}>{1}</{0}>").format(tag, text.strip()) for text in texts)
    return Markup("<tr>{}</tr>").format(Markup().join(cells))


def summary(result: _Result) -> str:
    match result:
        case Board() | ArenaBoard():
            said = f"{counted(len(result.rows), 'writer')}: {some_of([row.writer for row in result.rows], 3)}"
        case Scorecard():
            said = f"{result.name}: {result.score:.1f}"
        case Comparison():
            said = f"{result.score.old:.1f} to {result.score.new:.1f}: {result.score.verdict}"
        case CheckReport():
            said = ", ".join(
                f"{count} {status}" for status, count in Counter(each.status for each in result.all).items()
            )
    return f"<{type(result).__name__} of {said}>"


def frame(result: _Result, library: Literal["pandas", "polars", "pyarrow"]) -> Any:
    match result:
        case Board() | ArenaBoard():
            rows = [_flat(row) for row in result.rows]
        case Scorecard() | Comparison():
            rows = [{"metric": name, **_flat(each)} for name, each in result.metrics.items()]
        case CheckReport():
            rows = [
                {"title": each.title, "status": each.status, "sentence": each.sentence} for each in result.all
            ]
    return as_frame(rows, library)


def _flat(row: Frozen) -> Json:
    """A share is given by its figure, and anything else that is nested is left out."""
    values = {name: value.share if isinstance(value, Share) else value for name, value in row}
    return {name: value for name, value in values.items() if not isinstance(value, dict | tuple | Frozen)}
