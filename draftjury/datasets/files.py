"""Bytes, text and folder listings from disk, with every failure explained."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from draftjury.datasets.limits import MAX_DOCUMENT_BYTES, MEGABYTE, check_size
from draftjury.datasets.model import natural_order
from draftjury.errors import InputError

if TYPE_CHECKING:
    from zipfile import ZipFile

# A binary file gets a message of our own.
logging.getLogger("bs4").addHandler(logging.NullHandler())

ZIP_SIGNATURE = b"PK\x03\x04"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_LITTER = re.compile(
    r"\.|~\$|.*(?:~|\.(?:bak|tmp|swp|wbk)|[:\uf03a]Zone\.Identifier)\Z|(?:thumbs\.db|desktop\.ini|__macosx|icon\r)\Z",
    re.IGNORECASE,
)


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
