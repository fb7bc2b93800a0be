"""The text of a draft, brief or reference, from whichever kind of file holds it."""

import re
import unicodedata
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import AnyStr

from draftjury.datasets import files
from draftjury.datasets.files import MAX_TEXT_BYTES, check_size, not_a_draft

_TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text")
_PACKED_SUFFIXES = (".docx", ".odt", ".pdf", ".rtf", ".fdx")
_READERS = {".html": "html", ".htm": "html", ".fountain": "fountain"} | dict.fromkeys(
    (".srt", ".vtt", ".sbv"), "captions"
)
DOCUMENT_SUFFIXES = (*_TEXT_SUFFIXES, *_PACKED_SUFFIXES, *_READERS)
_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".parquet", ".jsonl", ".ndjson")

# Each kind of file has its converter, `from_<kind>`, in converters.py or pdf.py.
_SIGNATURES = {
    "archive": re.escape(files.ZIP_SIGNATURE),
    "pdf": rb"\s*+%PDF-",
    "rich_text": rb"\{\\rtf",
    "final_draft": rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<FinalDraft",
}
_UNREADABLE = {
    "an old Word file (.doc), or one locked with a password": re.escape(files.OLD_OFFICE_SIGNATURE),
    "an image, a binary file": rb"\x89PNG|\xff\xd8\xff|GIF8",
    "a compressed binary file": rb"\x1f\x8b",
}
_TEXT_SIGNATURES = {
    "html": r"(?i)\s*+(?:<\?xml[^>]*+>\s*+)?<(?:!doctype html|html|head|meta)\b",
    "captions": r"WEBVTT|\s*+\d++\s++\d++:\d\d:\d\d[,.]\d++ *-->",
}
_NOT_PROSE = {
    "XML": r"\s*+<(?:\?xml|[\w:]++ [^<>]*xmlns)",
    "a table": r"(?:\"?[^\W\d]\w*+\"?[,;]){2,}\"?\w++\"?\r?\n(?:[^,;\n]*+[,;]){2}",
    "JSON": r'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:',
}
_PICTURE_DATA = rb"(?<=;base64,)[\w+/=]++"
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
    """A file's text, or standard input's for `-`. Documents come out as Markdown or Fountain.

    A file that needs converting goes through `remember`, which may give the text that it had before.
    """
    source = files.source_name(path)
    data = files.read_bytes(path, files.MAX_DOCUMENT_BYTES)
    kind, content = _identified(data, path.suffix.lower(), source)
    if kind is None:
        return str(content)

    def convert() -> Converted:
        # Their libraries take a third of a second to load.
        module = import_module("draftjury.datasets." + ("pdf" if kind == "pdf" else "converters"))
        found = getattr(module, f"from_{kind}")(content, source)
        text, unabridged = (found, found) if isinstance(found, str) else found
        converted = Converted(check_text(text, source))
        converted.unabridged = _cleaned(unabridged)[0].decode()
        return converted

    return str(remember(data, convert))


def _identified(data: bytes, suffix: str, source: str) -> tuple[str | None, bytes | str]:
    """The converter, if one is needed, and what to give it. Content goes before a name."""
    if suffix in _TABLE_SUFFIXES:
        raise not_a_draft(source, "a table")
    if kind := _first(_SIGNATURES, data):
        return kind, data
    if kind := _first(_UNREADABLE, data):
        raise not_a_draft(source, kind)
    if suffix in (*_PACKED_SUFFIXES, ".gdoc"):
        raise not_a_draft(source, "a shortcut, or an empty or damaged file that holds no document")
    if suffix in _TEXT_SUFFIXES and b";base64," not in data:
        # No encoding takes more than four bytes for a character.
        check_size(len(data) // 4, MAX_TEXT_BYTES, source, "the text")
    text = files.decode(data)
    kind = _first(_TEXT_SIGNATURES, text) or _READERS.get(suffix)
    other = "XML" if suffix == ".xml" else _first(_NOT_PROSE, text)
    # A writer's answer in JSON is still its draft, if it is saved as text.
    if other and not kind and not (other == "JSON" and suffix in _TEXT_SUFFIXES):
        raise not_a_draft(source, other)
    return kind, text if kind == "html" else check_text(text, source)


def _first(patterns: dict[str, AnyStr], content: AnyStr) -> str | None:
    return next((name for name, pattern in patterns.items() if re.match(pattern, content[:2000])), None)


def check_text(text: str, source: str) -> str:
    """Refuse a text that is too long or is binary; make any other safe to store, with `\\n` line ends."""
    data, controls = _cleaned(text)
    if controls > max(1, len(text) // 100):
        raise not_a_draft(source, "a binary file or damaged text")
    if len(data) > MAX_TEXT_BYTES:
        data = re.sub(_PICTURE_DATA, b"A", data)
    check_size(len(data), MAX_TEXT_BYTES, source, "the text")
    return data.decode()


def _cleaned(text: str) -> tuple[bytes, int]:
    """As UTF-8, with the number of control characters that were removed."""
    text = _COLOUR.sub("", text).removeprefix("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    for line_end in "\r\v\f\u2028\u2029":
        text = text.replace(line_end, "\n")
    if not text.isascii():
        # Half a surrogate pair, which JSON allows, cannot be stored.
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    data = unicodedata.normalize("NFC", text).encode()
    cleaned = data.translate(None, _CONTROLS)
    return cleaned, len(data) - len(cleaned)
