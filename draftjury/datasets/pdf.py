"""The text layer of a PDF."""

import io
import logging
import re
import unicodedata
from collections import Counter
from itertools import compress

from pypdf import PageObject, PdfReader

from draftjury.datasets.files import converting
from draftjury.datasets.limits import MAX_PAGE_BYTES, MAX_TEXT_BYTES, check_size
from draftjury.datasets.words import count_words
from draftjury.errors import InputError

# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_PAGE_NUMBER = r"(?i:page )?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?"
_PAGE_EDGES = re.compile(rf"\A{_PAGE_NUMBER} *\n|\n *{_PAGE_NUMBER}\Z")
_SEEN, _HEARD = "(?:visuals?|video)", "(?:audio|narration|voice[ -]?over)"
_COLUMN_HEADINGS = re.compile(
    rf"(?im)^(?:(?:#|time|timing|scene|shot)\s++){{0,2}}(?:{_SEEN}\s++{_HEARD}|"
    rf"{_HEARD}\s++{_SEEN})(?: notes)? *+$"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# A scanner's stamp or a page number is not a text layer.
_STAMP_WORDS = 8


def from_pdf(data: bytes, source: str) -> str:
    texts, size, scans = [], 0, 0
    with converting(source, "a PDF"):
        for page in PdfReader(io.BytesIO(data)).pages:
            if (content := page.get_contents()) is not None:
                check_size(len(content.get_data()), MAX_PAGE_BYTES, source, "a page")
            text = _PAGE_EDGES.sub("", page.extract_text().strip())
            texts.append(text)
            size += len(text)
            check_size(size, MAX_TEXT_BYTES, source, "the text")
            scans += _is_scan(page, text)
    if not any(map(count_words, texts)) or 2 * scans >= len(texts):
        raise InputError(
            f"{source}: this is a scanned PDF, with pictures of pages and no text layer. "
            "Run text recognition (OCR) on it, or use the document that it was made from."
        )
    text = "\n".join(_without_running_lines(texts))
    if _COLUMN_HEADINGS.search(text):
        raise InputError(
            f"{source}: this script is an audio/visual table, whose columns a PDF does not keep apart. "
            "Use the document that it was made from, saved as Word (.docx) or HTML."
        )
    return _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)


def _without_running_lines(texts: list[str]) -> list[str]:
    """Drop a line that, but for its digits, opens or ends most pages, and at least three."""
    pages = [text.split("\n") for text in texts]
    for edge in (0, -1):
        shapes = [re.sub(r"\d+", "0", page[edge]) if len(page) > 1 else "" for page in pages]
        shape, times = Counter(shapes).most_common(1)[0]
        if shape and times > max(2, len(pages) / 2):
            for page in compress(pages, map(shape.__eq__, shapes)):
                del page[edge]
    return ["\n".join(page) for page in pages]


def _is_scan(page: PageObject, text: str) -> bool:
    return count_words(text) <= _STAMP_WORDS and len(page.images) > 0
