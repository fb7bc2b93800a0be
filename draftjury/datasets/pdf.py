"""The text layer of a PDF."""

import io
import logging
import re
import unicodedata

from pypdf import PageObject, PdfReader

from draftjury.datasets.files import converting
from draftjury.datasets.limits import MAX_TEXT_BYTES, check_size
from draftjury.datasets.words import count_words
from draftjury.errors import InputError

# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_PAGE_NUMBER = r"(?i:page )?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?"
_PAGE_EDGES = re.compile(rf"\A{_PAGE_NUMBER} *\n|\n *{_PAGE_NUMBER}\Z")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# A scanner's stamp or a page number is not a text layer.
_STAMP_WORDS = 8


def from_pdf(data: bytes, source: str) -> str:
    texts, size, scans = [], 0, 0
    with converting(source, "a PDF"):
        for page in PdfReader(io.BytesIO(data)).pages:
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
    return _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), "\n".join(texts))


def _is_scan(page: PageObject, text: str) -> bool:
    return count_words(text) <= _STAMP_WORDS and len(page.images) > 0
