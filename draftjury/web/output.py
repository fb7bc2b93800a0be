"""Writing a report's files. Only files that an earlier report wrote are ever replaced or removed."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from draftjury.errors import InputError
from draftjury.web.rendering import GENERATOR

_LIST = ".draftjury-report"
_OWN_PATH = re.compile(r"(?:[a-z]+/)*\w[\w.-]*")


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder, or a name that ends in .html.")
    # A folder with only .git or the like in it is ready to publish from.
    if not (folder / _LIST).is_file() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files, and is not a report. Give -o a new or empty folder.")


def check_first_page(page: Path) -> None:
    if page.exists() and not (page.is_file() and GENERATOR.encode() in page.read_bytes()):
        raise InputError(f"{page} exists, and draftjury did not write it. Give -o another name.")


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> int:
    """The earlier report stays whole until the new one is. Gives the number of files."""
    folder.mkdir(parents=True, exist_ok=True)
    listed = (folder / _LIST).read_text("utf-8").splitlines() if (folder / _LIST).is_file() else []
    old = set(filter(_OWN_PATH.fullmatch, listed))
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draftjury-") as staging:
        new = []
        for place, (path, content) in enumerate(files):
            if path not in old and (folder / path).exists():
                raise InputError(
                    f"{folder / path} is not part of the report. Move it, or give -o another folder."
                )
            Path(staging, str(place)).write_bytes(content)
            new.append(path)
        _list(folder, {*old, *new})
        for parent in {Path(path).parent for path in new}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for place, path in enumerate(new):
            Path(staging, str(place)).replace(folder / path)
    for path in old.difference(new):
        with suppress(FileNotFoundError):
            (folder / path).unlink()
    _list(folder, new)
    return len(new)


def _list(folder: Path, paths: Iterable[str]) -> None:
    (folder / _LIST).write_text("\n".join(sorted(paths)), "utf-8")
