"""Settings files."""

import re
import tomllib
from pathlib import Path

from draftjury.datasets.files import decode, read_bytes
from draftjury.datasets.limits import MAX_TEXT_BYTES
from draftjury.errors import InputError
from draftjury.frozen import Json

# Outside a text or a comment.
_ODD_SPACE = re.compile("(?m)^[^\"'#\n]*[\xa0\u202f]")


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
