"""The names of tasks, writers and drafts, as they pass through files, folders and spreadsheets."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from draftjury.datasets.files import is_litter
from draftjury.errors import InputError

_MAX_LENGTH = 500
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0+")
_COUNT = re.compile(r"([0-9]{1,3}(?:[,.\s'][0-9]{3}){1,2}|[0-9]{1,9})(?:[.,]00?)?")
_UNSAFE_IN_FOLDERS = re.compile(r'[<>:"/\\|?*%\x00-\x1f]|[. ]\Z')
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(?:\.|\Z)", re.IGNORECASE)
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def clean_name(value: object, what: str, place: str) -> str:
    """One spelling for a name, however its accents and spaces were typed."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | None) or value != value:
        raise InputError(f"{place}: the {what} must be a name or a number. Correct it.")
    name = _INVISIBLE.sub("", cell_text(value)).replace("\xa0", " ").strip()
    if not name:
        raise InputError(
            f"{place}: the {what} is missing. Fill it in, or remove what is only a total or a note."
        )
    if len(name) > _MAX_LENGTH or _UNPRINTABLE.search(name):
        raise InputError(
            f"{place}: the {what} {name[:40]!r} must be one printable "
            f"line of at most {_MAX_LENGTH} characters. "
            "Rename it."
        )
    return unicodedata.normalize("NFC", name)


def draft_label(value: object, place: str) -> str:
    """A draft's name within its cell. 1, "1" and 1.0 are the same draft."""
    return without_point(clean_name(value, "draft", place))


def without_point(name: str) -> str:
    """pandas saves the number 7 as 7.0 in a column that has blanks."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name


def as_count(cell: str) -> int | None:
    """A whole number, with or without marks between its thousands."""
    found = _COUNT.fullmatch(cell.strip())
    return int(re.sub(r"\D", "", found[1])) if found else None


def field_name(heading: str) -> str:
    """A column's or key's name, whatever its case and spacing: "Target words" is `target_words`."""
    return re.sub(r"[\s_-]+", "_", _INVISIBLE.sub("", heading).strip().lower())


@dataclass(frozen=True)
class Header:
    """The columns that mark a table's header row, and other names that columns go by."""

    required: Sequence[str]
    aliases: Mapping[str, str]
    """The first that a table has takes the name."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The user's own heading for each name, which comes before any other."""
    remedy: str = ""

    def headings(self, row: Sequence[str]) -> list[str]:
        headings = [field_name(cell.lstrip("#")) for cell in row]
        ours = {field_name(heading): name for name, heading in self.chosen.items()}
        taken = {ours[heading] for heading in headings if heading in ours}
        headings = [ours.get(heading, "" if heading in taken else heading) for heading in headings]
        for alias, name in self.aliases.items():
            if alias in headings and name not in headings:
                headings[headings.index(alias)] = name
        return headings

    def missing(self, row: Sequence[str]) -> list[str]:
        headings = self.headings(row)
        return [name for name in self.required if name not in headings]


def check_spelling(name: str, known: dict[str, str], place: str, what: str = "writer") -> None:
    """Add a name to `known`, unless a slip in typing would split one writer, or one task, into two."""
    first = known.setdefault(unicodedata.normalize("NFKC", name).lower().rstrip("."), name)
    if first != name:
        slip = "letter case" if first.lower() == name.lower() else "a full stop or the form of their letters"
        raise InputError(
            f'{place}: the {what}s "{first}" and "{name}" differ only in {slip}. '
            f"Spell them alike if they are one {what}, or rename one."
        )


def folder_name(name: str) -> str:
    """A name that every file system accepts and no listing skips: `a/b:c` becomes `a%2Fb%3Ac`."""
    safe = _UNSAFE_IN_FOLDERS.sub(lambda unsafe: _escaped(unsafe[0]), name)
    if is_litter(safe):
        safe = re.sub(r"[.~]|\A\w", lambda mark: _escaped(mark[0]), safe)
    return _escaped(safe[0]) + safe[1:] if _WINDOWS_DEVICE.match(safe) else safe


def name_from_folder(folder: str) -> str:
    """The inverse of `folder_name`."""
    return unquote(folder)


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_spreadsheet(cell: str) -> str:
    """The inverse of `spreadsheet_safe`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def cell_text(value: object) -> str:
    """A workbook's or JSON's value as CSV would hold it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
