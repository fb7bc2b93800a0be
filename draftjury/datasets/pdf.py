"""A PDF's text as paragraphs and tables, told apart by where its words stand."""

import io
import logging
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from statistics import median

import pypdfium2
from pypdf import PdfReader
from pypdfium2 import raw

from draftjury.datasets.files import MAX_PAGE_BYTES, MAX_TEXT_BYTES, check_size, converting
from draftjury.errors import InputError
from draftjury.text.lines import SENTENCE_ENDS, labelled
from draftjury.text.speech import with_layout
from draftjury.text.words import count_words, tokens_in

# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads

# PDFium writes a hyphen that ends a line as \x02.
_WORD = re.compile(r"[^\s\x02]++\x02?")
_SPLIT_WORD = re.compile(r"\b(\w++)\x02 ?(\w*+)")
_PAGE_NUMBER = re.compile(r"(?i)[- ]*(?:page |p\. ?)?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?[-. ]*")
_HEADING = re.compile(r"[^a-z][^.,]{0,24}\.?")
_BULLET_OR_LABEL = re.compile(r"\W+|\w{1,2}[.)]|.*:")
_MARGIN, _INDENT, _SAME_PLACE = 0.095, 50, 3
# A scanner's stamp or a page number is not a text layer.
_STAMP_WORDS = 8


@dataclass(eq=False)
class LinePart:
    """Words on one line with no wide gap between them. Lengths are in points, from the page's top left."""

    text: str
    page: int
    left: float
    right: float
    depth: float
    size: float
    in_margin: bool
    is_bold: bool
    column: int = 0


def from_pdf(data: bytes, source: str) -> tuple[str, str]:
    pages: list[list[LinePart]] = []
    size = scans = 0
    with converting(source, "a PDF"), _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
        # PDFium would unpack a page of any size.
        for content in filter(None, (page.get_contents() for page in PdfReader(io.BytesIO(data)).pages)):
            check_size(len(content.get_data()), MAX_PAGE_BYTES, source, "a page")
        for number, page in enumerate(document):
            pages.append(_line_parts(page, number))
            text = " ".join(part.text for part in pages[-1])
            check_size(size := size + len(text), MAX_TEXT_BYTES, source, "the text")
            scans += count_words(text) <= _STAMP_WORDS and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
    if not size or 2 * scans >= len(pages):
        raise InputError(
            f"{source}: this is a scanned PDF, with pictures of pages and no text layer. "
            "Run text recognition (OCR) on it, or use the document that it was made from."
        )
    running = _running(pages)
    unabridged = " ".join(part.text for part in chain(*pages) if not running.get(part))
    return _written([part for part in chain(*pages) if part not in running]), unabridged


def _line_parts(page: pypdfium2.PdfPage, number: int) -> list[LinePart]:
    """In the order in which they are drawn, which is the order in which they were written."""
    layer, matrix, x, y = page.get_textpage(), raw.FS_MATRIX(), c_double(), c_double()
    text = "".join(chr(raw.FPDFText_GetUnicode(layer, index) or 32) for index in range(layer.count_chars()))
    # Points are complex numbers, so that one product turns a page upright.
    turn, corners = (-1j) ** (page.get_rotation() // 90), page.get_bbox()
    bottom, top = sorted((complex(*corner) * turn).imag for corner in (corners[:2], corners[2:]))

    def place(index: int) -> complex:
        raw.FPDFText_GetCharOrigin(layer, index, x, y)
        return complex(complex(x.value, y.value) * turn - 1j * top)

    def is_bold(index: int) -> bool:
        raw.FPDFText_GetFontInfo(layer, index, font := create_string_buffer(200), len(font), None)
        return b"bold" in font.value.lower()

    found: list[LinePart] = []
    for word in _WORD.finditer(text):
        raw.FPDFText_GetMatrix(layer, word.start(), matrix)
        if min(abs(matrix.a), abs(matrix.b)) > 0.3 * max(abs(matrix.a), abs(matrix.b)):
            continue  # a slanting watermark
        size = abs(raw.FPDFText_GetFontSize(layer, word.start()) * complex(matrix.c, matrix.d)) or 1
        start, right = place(word.start()), place(word.end() - 1).real + 0.55 * size
        if (
            found
            and abs(start.imag + (last := found[-1]).depth) < size / 2
            and start.real - last.right < size
        ):
            last.text, last.right, last.is_bold = (
                f"{last.text} {word[0]}",
                right,
                last.is_bold and is_bold(word.start()),
            )
        else:
            in_margin = not _MARGIN < start.imag / (bottom - top) < 1 - _MARGIN
            found.append(
                LinePart(
                    word[0], number, start.real, right, -start.imag, size, in_margin, is_bold(word.start())
                )
            )
    return found


def _running(pages: list[list[LinePart]]) -> dict[LinePart, bool]:
    """Headers and footers, each with whether it is a page number or is on most of three or more pages."""
    edges, found, headings = [], dict[LinePart, bool](), set[str]()
    for page in pages:
        by_depth = groupby(sorted(page, key=lambda part: part.depth), lambda part: round(part.depth))
        lines = [(line := list(group), " ".join(part.text for part in line)) for _, group in by_depth]
        # A table's headings stand again at the top of each page.
        found |= {part: False for line, text in lines[:3] if text in headings for part in line}
        headings.update(
            text
            for line, text in lines
            if len(line) > 1 and all(_HEADING.fullmatch(each.text) for each in line)
        )
        for inward in (lines, lines[::-1]):
            for count, ((line, text), (inner, _)) in enumerate(pairwise(inward[:3])):
                is_apart = abs(line[0].depth - inner[0].depth) > 2.2 * line[0].size
                if line[0].in_margin or not (count or (len(line) > 1 and not is_apart)):
                    edges.append(
                        (line, text, is_apart, (re.sub(r"\d+", "0", text), round(line[0].depth / 9)))
                    )
    times = Counter(shape for *_, shape in edges)
    for line, text, is_apart, shape in edges:
        is_sure = bool(_PAGE_NUMBER.fullmatch(text)) or times[shape] > max(2, len(pages) / 2)
        is_lone = is_apart and line[0].in_margin and not text.endswith(SENTENCE_ENDS)
        if is_sure or is_lone or (times[shape] > 1 and (is_apart or line[0].in_margin)):
            found |= dict.fromkeys(line, is_sure)
    return found


def _written(parts: list[LinePart]) -> str:
    indent = _INDENT + min((part.left for part in parts if len(part.text) > 4), default=0)
    # A screenplay sets a name far in, and the speech under it less far.
    names = [
        (name, below) for name, below in pairwise(parts) if name.text.isupper() and below.depth > name.depth
    ]
    is_screenplay = sum(name.left - 20 > below.left > indent for name, below in names) > max(
        1, len(parts) / 30
    )
    if not is_screenplay:
        _find_columns(parts)
    rows: list[dict[int, list[str]]] = []
    for column, text in _paragraphs(parts, indent):
        if not rows or column <= 0 or not 0 <= max(rows[-1]) <= column:
            rows.append({})
        rows[-1].setdefault(column, []).append(text)
    spread = [at for at, row in enumerate(rows) if max(row) > 0]
    columns, text, in_table = range(1 + max(map(max, rows), default=0)), "", False
    for at, row in enumerate(rows):
        was_in_table, in_table = in_table, bool(spread) and spread[0] <= at <= spread[-1] and -1 not in row
        cells = (
            "\n".join(row.get(column, ())).replace("|", "\\|").replace("\n", "<br>") for column in columns
        )
        line = f"| {' | '.join(cells)} |" if in_table else "".join(chain(*row.values()))
        text += (
            f"\n{line}"
            if in_table and was_in_table
            else f"\n\n{line}" + f"\n{'|-' * len(columns)}|" * in_table
        )
    text = _with_whole_words(text.strip())
    return with_layout(text, "screenplay") if is_screenplay else text


def _find_columns(parts: list[LinePart]) -> None:
    """A column starts where the text keeps jumping to the right without going down. -1 is across columns."""
    jumps = Counter(
        round(part.left) - _SAME_PLACE
        for last, part in pairwise(parts)
        if part.page == last.page and part.left > last.right and part.depth < last.depth + last.size / 2
        if not _BULLET_OR_LABEL.fullmatch(last.text)
    )
    # Two columns of running text jump once a page, and a table on every row.
    edges = [edge for edge, count in jumps.items() if count > parts[-1].page + 1]
    edges = [edge for edge in edges if sum(each.left < edge < each.right for each in parts) < 8 * jumps[edge]]
    for part in parts:
        is_across = any(part.left < edge < part.right - part.size for edge in edges)
        part.column = -1 if is_across else sum(edge < part.left for edge in edges)


def _paragraphs(parts: list[LinePart], indent: float) -> Iterator[tuple[int, str]]:
    """Each with its column. Lines that were only wrapped are joined, and one in large type is a heading."""
    steps = Counter(round(below.depth - above.depth) for above, below in pairwise(parts))
    steps = Counter({step: count for step, count in steps.items() if step > 5})
    spacing = min((step for step, count in steps.items() if 5 * count >= max(steps.values())), default=0)
    body = median(part.size for part in parts) if parts else 0
    widest = {part.column: part.right for part in sorted(parts, key=lambda part: part.right)}
    text = ""
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        text += part.text
        if following is None or _is_break(part, following, spacing, indent):
            is_heading = part.size > 1.1 * body and part.column <= 0 and not text.endswith(SENTENCE_ENDS)
            is_title = part.is_bold and text == part.text and part.column <= 0 and part.left < indent
            yield part.column, f"## {text}" if is_heading else f"**{text}**" if is_title else text
            text = ""
            continue
        room = (widest[part.column] - part.right) / part.size
        is_full = (
            len(part.text) > 25
            and room < 0.6 * (len(following.text.split()[0]) + 1)
            and following.text[0].isalnum()
        )
        is_new = (
            part.text.isupper()
            or labelled(following.text).start
            or not (is_full or following.text[0].islower())
        )
        text += "\n" if is_new and following.depth != part.depth and text[-1] != "\x02" else " "


def _is_break(above: LinePart, below: LinePart, spacing: float, indent: float) -> bool:
    is_indented = above.left > indent and not above.column
    if below.column != above.column or (is_indented and below.left < indent and not above.text.isupper()):
        return True
    if below.page != above.page:
        is_closed = above.text.endswith(SENTENCE_ENDS) and not is_indented
        return is_closed or below.left - above.left > _INDENT or abs(below.size - above.size) > 1
    step = below.depth - above.depth
    is_restyled = abs(below.size - above.size) > 1 or (below.is_bold != above.is_bold and not is_indented)
    return (is_restyled and step > above.size) or not -above.size < step < min(
        1.25 * spacing, 2.6 * above.size
    ) + 1


def _with_whole_words(text: str) -> str:
    """A word that was split at a line's end keeps its hyphen only if each half is a word of this text."""
    known = set(tokens_in(_SPLIT_WORD.sub(" ", text))) if "\x02" in text else set()

    def joined(split: re.Match[str]) -> str:
        first, second = split[1].lower(), split[2].lower()
        is_compound = not split[2].islower() or ({first, second} <= known and first + second not in known)
        return ("-" if is_compound else "").join(split.groups())

    return _SPLIT_WORD.sub(joined, text).replace("\x02", "-")
