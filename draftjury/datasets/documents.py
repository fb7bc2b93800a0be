"""The text of a draft, brief or reference, from whichever kind of file holds it."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from draftjury.datasets import files
from draftjury.datasets.files import (
    MAX_DOCUMENT_BYTES,
    MAX_TEXT_BYTES,
    ZIP_SIGNATURE,
    check_size,
    decode,
    read_bytes,
    source_name,
)
from draftjury.errors import InputError

_HTML_SUFFIXES = (".html", ".htm")
_TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".fountain")
DOCUMENT_SUFFIXES = (*_TEXT_SUFFIXES, *_HTML_SUFFIXES, ".docx", ".pdf", ".srt", ".vtt")

_SAVE_AS = "Save it as Word (.docx), Markdown, plain text, HTML or PDF."
_UNREADABLE = {
    files.OLD_OFFICE_SIGNATURE: "an old Word file (.doc), or one locked with a password",
    b"{\\rtf": "a Rich Text file",
    b"\x89PNG": "an image, a binary file",
    b"\xff\xd8\xff": "an image, a binary file",
    b"GIF8": "an image, a binary file",
    b"\x1f\x8b": "a compressed binary file",
}
_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|meta)\b", re.IGNORECASE)
_SUBRIP = re.compile(r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->")
# Colour codes come with text that was copied from a terminal.
_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1B), *range(0x1C, 0x20)])


class Converted(str):
    """A file's text. `unabridged` also has the words that were left out, by which a store may know it."""

    unabridged: str


Reader = Callable[[Path], str]
Converter = Callable[[], Converted]


def read_document(
    path: Path, remember: Callable[[bytes, Converter], str] = lambda _, convert: convert()
) -> str:
    """A file's text, or standard input's for `-`. Word and HTML come out as Markdown.

    A file that needs converting goes through `remember`, which may give the text that it had before.
    """
    source = source_name(path)
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    found = _text_or_converter(data, path.suffix.lower(), source)
    if isinstance(found, str):
        return check_text(found, source)
    return remember(data, lambda: _converted(found(), source))


def _converted(text: str, source: str) -> Converted:
    converted = Converted(check_text(text, source))
    converted.unabridged = converted
    return converted


def check_text(text: str, source: str) -> str:
    """Refuse a text that is too long or is binary; make any other safe to store, with `\\n` line ends."""
    plain = _COLOUR.sub("", _with_plain_line_ends(text))
    if not plain.isascii():
        # Half a surrogate pair, which JSON allows, cannot be stored.
        plain = plain.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    data = unicodedata.normalize("NFC", plain).encode()
    cleaned = data.translate(None, _CONTROLS)
    if len(data) - len(cleaned) > max(1, len(text) // 100):
        raise InputError(f"{source}: this is a binary file or damaged text. {_SAVE_AS}")
    check_size(len(cleaned), MAX_TEXT_BYTES, source, "the text")
    return cleaned.decode()


def _with_plain_line_ends(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    for line_end in "\r\v\f\u2028\u2029":
        text = text.replace(line_end, "\n")
    return text


def _text_or_converter(data: bytes, suffix: str, source: str) -> str | Callable[[], str]:
    """Go by a file's content before its name, which may be wrong or absent."""
    if data.startswith(ZIP_SIGNATURE):
        return lambda: _converters().from_word(data, source)
    if data[:1024].lstrip().startswith(b"%PDF-"):
        return lambda: _converters().from_pdf(data, source)
    for signature, kind in _UNREADABLE.items():
        if data.startswith(signature):
            raise InputError(f"{source}: this is {kind}. {_SAVE_AS}")
    if suffix in (".docx", ".pdf", ".gdoc"):
        raise InputError(
            f"{source}: this is a shortcut, or is empty or damaged, and holds no document. {_SAVE_AS}"
        )
    if suffix in _TEXT_SUFFIXES:
        # No encoding takes more than four bytes for a character.
        check_size(len(data) // 4, MAX_TEXT_BYTES, source, "the text")
    text = decode(data)
    if suffix in _HTML_SUFFIXES or _WEB_PAGE.match(text):
        return lambda: _converters().from_html(text, source)
    if suffix in (".srt", ".vtt") or text.startswith("WEBVTT") or _SUBRIP.match(text):
        return lambda: _converters().from_captions(check_text(text, source), source)
    return text


def _converters() -> ModuleType:
    """Their libraries take a third of a second to load."""
    from draftjury.datasets import converters

    return converters
