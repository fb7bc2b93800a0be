"""Bytes, text, settings and folder listings from disk, within the stated limits."""

import io
import logging
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from draftjury.datasets.model import natural_order
from draftjury.errors import InputError
from draftjury.frozen import Json

if TYPE_CHECKING:
    from zipfile import ZipFile

MEGABYTE = 1024 * 1024
MAX_TEXT_BYTES = 2 * MEGABYTE
MAX_DOCUMENT_BYTES = 100 * MEGABYTE
MAX_PAGE_BYTES = 10 * MEGABYTE
MAX_TAGS = 1_000_000
MAX_TABLE_BYTES = 1024 * MEGABYTE
MAX_TABLE_ROWS = 5_000_000
MAX_WRITERS = 2_000

ZIP_SIGNATURE = b"PK\x03\x04"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_LITTER = re.compile(
    r"\.|~\$|.*(?:~|\.(?:bak|tmp|swp|wbk)|[:\uf03a]Zone\.Identifier)\Z|(?:thumbs\.db|desktop\.ini|__macosx|icon\r)\Z",
    re.IGNORECASE,
)

# Outside a text or a comment.
_ODD_SPACE = re.compile("(?m)^[^\"'#\n]*[\xa0\u202f]")


def check_size(size: int, limit: int, source: str, what: str) -> None:
    if size > limit:
        raise InputError(
            f"{source}: {what} is over the limit of {limit // MEGABYTE} MB. Shorten or split it."
        )


def check_tags(count: int, source: str) -> None:
    if count > MAX_TAGS:
        raise InputError(
            f"{source}: the document's formatting is over the limit "
            f"of {MAX_TAGS:,} tags. Save it as plain text."
        )


def not_a_draft(source: str, kind: str) -> InputError:
    advice = "Name it under [data] drafts to score its rows, or save" if kind == "a table" else "Save"
    return InputError(
        f"{source}: this is {kind}, not a draft. {advice} the text as Word (.docx), Markdown, HTML or PDF."
    )


def check_writers(count: int, source: str) -> None:
    if count > MAX_WRITERS:
        raise InputError(
            f"{source}: there are more writers than the limit of {MAX_WRITERS:,}. "
            "Check that each writer has one name, or rank them in smaller groups."
        )


# A binary file gets a message of our own.
logging.getLogger("bs4").addHandler(logging.NullHandler())


def source_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder. Check the name, or create it.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Name a file inside it.") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check its path and permissions, "
            "and close any program that has it open."
        ) from None


@contextmanager
def converting(source: str, kind: str) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{source}: cannot be read as {kind}; it is damaged, locked with a password or of another kind. "
            "Open it and save a fresh copy."
        ) from error


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's bytes, or standard input's for `-`."""
    source = source_name(path)
    if path.name.startswith(("~$", ".~lock.")):
        raise InputError(
            f"{source}: this is the lock file that Word or Excel keeps beside an open document. "
            "Name the document itself."
        )
    with opening(path):
        if str(path) == "-":
            return _read_stream(sys.stdin.buffer, limit, source)
        check_size(path.stat().st_size, limit, source, "the file")
        with path.open("rb") as file:
            return _read_stream(file, limit, source)


def _read_stream(stream: BinaryIO, limit: int, source: str) -> bytes:
    data = io.BytesIO()
    while block := stream.read(MEGABYTE // 16):
        data.write(block)
        check_size(data.tell(), limit, source, "the file")
    return data.getvalue()


def decode(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""


def open_archive(data: bytes, source: str) -> "ZipFile":
    """A Word or Excel file's parts, once their unpacked size is known to be within the limit."""
    from zipfile import ZipFile

    archive = ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in archive.infolist())
    check_size(unpacked, MAX_DOCUMENT_BYTES, source, "the unpacked document")
    return archive


def is_litter(name: str) -> bool:
    """Whether this is a hidden, backup or lock file, or one that the operating system left."""
    return _LITTER.match(name) is not None


def entries(folder: Path) -> list[Path]:
    with opening(folder):
        found = [entry for entry in folder.iterdir() if not is_litter(entry.name)]
    return sorted(found, key=lambda entry: natural_order(entry.name))


def subfolders(folder: Path, layout: str) -> list[Path]:
    """The folders here. A file beside them is refused, as it would otherwise be lost without a word."""
    found = entries(folder)
    for entry in found:
        if not entry.is_dir() and entry.stem.lower() not in ("readme", "license", "licence"):
            raise InputError(
                f"{entry}: this file is out of place and would not be read. Move it to {layout}."
            )
    return [entry for entry in found if entry.is_dir()]


def read_toml(path: Path) -> Json:
    text = decode(read_bytes(path, MAX_TEXT_BYTES))
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        # The line is not repeated: it may hold a key.
        raise InputError(f"{path}: this is not valid TOML: {error}. {_remedy(text, str(error))}") from None


def _remedy(text: str, problem: str) -> str:
    if text.lstrip().startswith("```"):
        return "Remove the code fence, the lines of ``` around the settings."
    if _ODD_SPACE.search(text):
        return "Replace the no-break space, which pasting from a web page leaves, with an ordinary one."
    if "overwrite" in problem or "twice" in problem:
        return "Give each setting and each [section] once."
    if "\\" in text and any(sign in problem for sign in ("\\", "hex value", "Escaped")):
        return "Write a Windows path with forward slashes, or between single quotes."
    return 'Write each setting as name = value, with text between straight quotes: name = "text".'
