"""A PDF's text as paragraphs and tables, told apart by where its words stand."""

import io
import logging
import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

import pypdfium2
from pypdf import PdfReader
from pypdfium2 import raw

from draftjury.datasets.files import MAX_PAGE_BYTES, MAX_TEXT_BYTES, check_size, converting
from draftjury.errors import InputError
from draftjury.text import cues
from draftjury.text.lines import SENTENCE_ENDS, labelled
from draftjury.text.speech import with_layout
from draftjury.text.words import count_words, tokenise

# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads

# PDFium writes a hyphen that ends a line as \x02.
_WORD = re.compile(r"[^\s\x02]++\x02?")
_SPLIT_WORD = re.compile(r"\b(\w++)\x02 ?(\w*+)")
_PAGE_NUMBER = re.compile(r"(?i)[- ]*(?:page |p\. ?)?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?[-. ]*")
_BULLET_OR_LABEL = re.compile(r"\W+|\w{1,2}[.)]|.*:")
_MARGIN, _INDENT, _SAME_PLACE = 0.09, 50, 3
# A scanner's stamp or a page number is not a text layer.
_STAMP_WORDS = 8


@dataclass(eq=False)
class Piece:
    """Words on one line with no wide gap between them. Lengths are in points, from the page's top left."""

    text: str
    page: int
    left: float
    right: float
    depth: float
    height: float
    in_margin: bool
    column: int = 0


def from_pdf(data: bytes, source: str) -> tuple[str, str]:
    pages: list[list[Piece]] = []
    size = scans = 0
    with converting(source, "a PDF"), _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
        # PDFium would unpack a page of any size.
        for content in filter(None, (page.get_contents() for page in PdfReader(io.BytesIO(data)).pages)):
            check_size(len(content.get_data()), MAX_PAGE_BYTES, source, "a page")
        for number, page in enumerate(document):
            pages.append(_pieces(page, number))
            text = " ".join(piece.text for piece in pages[-1])
            check_size(size := size + len(text), MAX_TEXT_BYTES, source, "the text")
            scans += count_words(text) <= _STAMP_WORDS and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
    if not size or 2 * scans >= len(pages):
        raise InputError(
            f"{source}: this is a scanned PDF, with pictures of pages and no text layer. "
            "Run text recognition (OCR) on it, or use the document that it was made from."
        )
    running = _running(pages)
    unabridged = " ".join(piece.text for piece in chain(*pages) if not running.get(piece))
    return _written([piece for piece in chain(*pages) if piece not in running]), unabridged


def _pieces(page: pypdfium2.PdfPage, number: int) -> list[Piece]:
    """In the order in which they are drawn, which is the order in which they were written."""
    layer, page_height, is_turned = page.get_textpage(), page.get_height(), page.get_rotation() == 90
    text = "".join(chr(raw.FPDFText_GetUnicode(layer, index) or 32) for index in range(layer.count_chars()))
    found: list[Piece] = []
    for word in _WORD.finditer(text):
        if 0.5 < raw.FPDFText_GetCharAngle(layer, word.start()) % (math.pi / 2) < 1.1:
            continue  # a watermark
        (x0, y0, x1, y1), end = (layer.get_charbox(at, loose=True) for at in (word.start(), word.end() - 1))
        left, right, height = (y0, end[3], x1 - x0) if is_turned else (x0, end[2], y1 - y0)
        depth = (x0 + x1) / 2 if is_turned else page_height - (y0 + y1) / 2
        if found and abs(depth - (last := found[-1]).depth) < height / 2 and left - last.right < 0.8 * height:
            last.text, last.right = f"{last.text} {word[0]}", right
        else:
            in_margin = not _MARGIN < depth / page_height < 1 - _MARGIN
            found.append(Piece(word[0], number, left, right, depth, height, in_margin))
    return found


def _running(pages: list[list[Piece]]) -> dict[Piece, bool]:
    """Headers and footers, each with whether it is a page number or is on most of three or more pages."""
    edges: list[tuple[list[Piece], str, bool]] = []
    for page in pages:
        by_depth = groupby(sorted(page, key=lambda piece: piece.depth), lambda piece: round(piece.depth / 4))
        lines = [list(line) for _, line in by_depth]
        for inward in (lines, lines[::-1]) if len(lines) > 1 else ():
            for count, (line, inner) in enumerate(pairwise(inward[:3])):
                text, gap = " ".join(piece.text for piece in line), abs(line[0].depth - inner[0].depth)
                heads_a_table = len(line) > 1 and cues.VISUAL.search(text) and not line[0].in_margin
                if (line[0].in_margin or not count) and not heads_a_table:
                    edges.append((line, text, gap > 2.2 * line[0].height))
    shapes = [(re.sub(r"\d+", "0", text), round(line[0].depth / 9)) for line, text, _ in edges]
    times, found = Counter(shapes), dict[Piece, bool]()
    for (line, text, is_apart), shape in zip(edges, shapes, strict=True):
        is_sure = bool(_PAGE_NUMBER.fullmatch(text)) or times[shape] > max(2, len(pages) / 2)
        signs = (
            (times[shape] > 1)
            + is_apart
            + line[0].in_margin * (times[shape] > 1 or text[-1] not in SENTENCE_ENDS)
        )
        if is_sure or signs > 1:
            found |= dict.fromkeys(line, is_sure)
    return found


def _written(pieces: list[Piece]) -> str:
    margin = min((piece.left for piece in pieces if len(piece.text) > 4), default=0)
    # A screenplay sets a name far in, and the speech under it less far.
    is_screenplay = (
        sum(
            name.text.isupper()
            and name.left - 20 > speech.left > margin + _INDENT
            and speech.depth > name.depth + 5
            for name, speech in pairwise(pieces)
        )
        > 1
    )
    if not is_screenplay:
        _find_columns(pieces)
    rows: list[dict[int, list[str]]] = []
    for column, text in _paragraphs(pieces, margin):
        if not rows or column <= 0 or not 0 <= max(rows[-1]) <= column:
            rows.append({})
        rows[-1].setdefault(column, []).append(text)
    width = 1 + max((max(row) for row in rows), default=0)
    spread = [number for number, row in enumerate(rows) if max(row) > 0] or [0, -1]
    blocks = []
    for is_table, run in groupby(
        enumerate(rows), lambda row: spread[0] <= row[0] <= spread[-1] and -1 not in row[1]
    ):
        if is_table:
            cells = [
                ["\n".join(row.get(column, ())).replace("|", "\\|") for column in range(width)]
                for _, row in run
            ]
            cells.insert(1, ["---"] * width)
            blocks.append("\n".join(f"| {' | '.join(row)} |".replace("\n", "<br>") for row in cells))
        else:
            blocks += [text for _, row in run for text in chain(*row.values())]
    text = _with_whole_words("\n\n".join(blocks))
    return with_layout(text, "screenplay") if is_screenplay else text


def _find_columns(pieces: list[Piece]) -> None:
    """A column starts where the text keeps jumping to the right without going down. -1 is across columns."""
    jumps = Counter(
        round(piece.left)
        for last, piece in pairwise(pieces)
        if piece.page == last.page and piece.left > last.right and piece.depth < last.depth + last.height / 2
        if not _BULLET_OR_LABEL.fullmatch(last.text)
    )
    # Two columns of running text jump once a page, and a table on every row.
    edges = [left - _SAME_PLACE for left, count in jumps.items() if count > max(1, pieces[-1].page + 1)]
    edges = [
        edge for edge in edges if 2 * sum(piece.left < edge < piece.right for piece in pieces) < len(pieces)
    ]
    for piece in pieces:
        is_across = any(piece.left < edge < piece.right - _SAME_PLACE for edge in edges)
        piece.column = -1 if is_across else sum(edge < piece.left for edge in edges)


def _paragraphs(pieces: list[Piece], margin: float) -> Iterator[tuple[int, str]]:
    """Each with its column. Lines that were only wrapped are joined."""
    steps = Counter(
        round(below.depth - above.depth) for above, below in pairwise(pieces) if below.depth > above.depth + 5
    )
    common = [step for step, count in steps.items() if 5 * count >= max(steps.values())]
    widest = {piece.column: piece.right for piece in sorted(pieces, key=lambda piece: piece.right)}
    parts: list[str] = []
    for last, piece in zip(pieces[:1] + pieces, pieces, strict=False):
        step, was_indented = piece.depth - last.depth, last.left > margin + _INDENT and not last.column
        if piece.page != last.page:
            is_new = abs(piece.left - last.left) > _INDENT or (
                last.text.endswith(SENTENCE_ENDS) and not was_indented
            )
        else:
            is_new = step > min(1.25 * min(common, default=0), 2.6 * last.height) + 1 or step < -last.height
        is_new = is_new or (was_indented and piece.left < margin + _INDENT and not last.text.isupper())
        if is_new or piece.column != last.column:
            yield last.column, "".join(parts).strip()
            parts = []
        room = (widest[last.column] - last.right) / last.height
        is_full = (
            len(last.text) > 40 and room < 0.5 * (len(piece.text.split()[0]) + 1) and piece.text[0].isalnum()
        )
        wraps = abs(step) < 5 or (
            (piece.text[0].islower() or is_full) and not (last.text.isupper() or labelled(piece.text).start)
        )
        parts += " " if wraps or last.text[-1] == "\x02" else "\n", piece.text
    if parts:
        yield pieces[-1].column, "".join(parts).strip()


def _with_whole_words(text: str) -> str:
    """A word that was split at a line's end keeps its hyphen only if each half is a word of this text."""
    known = set(tokenise(_SPLIT_WORD.sub(" ", text)).words) if "\x02" in text else set()

    def joined(split: re.Match[str]) -> str:
        first, second = split[1].lower(), split[2].lower()
        is_compound = not split[2].islower() or ({first, second} <= known and first + second not in known)
        return ("-" if is_compound else "").join(split.groups())

    return _SPLIT_WORD.sub(joined, text).replace("\x02", "-")
