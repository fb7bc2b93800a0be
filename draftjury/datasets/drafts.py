"""Drafts, one at a time, from folders or from one JSON Lines file."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from draftjury.datasets.documents import DOCUMENT_SUFFIXES, check_text, read_document
from draftjury.datasets.files import entries, subfolders
from draftjury.datasets.jsonl import read_records
from draftjury.datasets.limits import check_writers
from draftjury.datasets.model import Draft, DraftId
from draftjury.datasets.names import check_spelling, clean_name, draft_label, name_from_folder
from draftjury.errors import InputError

# Where word processors put a web page's pictures.
_ASSET_FOLDERS = ("images", "_files", ".fld", ".assets")


def read_drafts(path: Path, tasks: Collection[str]) -> Iterator[Draft]:
    """Every draft, empty ones included. A fault in a later line or file is raised when it is reached."""
    roll = _Roll(frozenset(tasks))
    return _from_folders(path, roll) if path.is_dir() else _from_lines(path, roll)


class _Roll:
    """The drafts met so far, and where."""

    def __init__(self, tasks: frozenset[str]) -> None:
        self._tasks = tasks
        self._places: dict[DraftId, str] = {}
        self._writers: dict[str, str] = {}

    def admit(self, task: object, writer: object, label: object, place: str) -> DraftId:
        draft = DraftId(
            clean_name(task, "task", place), clean_name(writer, "writer", place), draft_label(label, place)
        )
        if draft.task not in self._tasks:
            nearest = get_close_matches(draft.task, sorted(self._tasks), n=1)
            hint = f' (the nearest is "{nearest[0]}")' if nearest else ""
            raise InputError(
                f'{place}: unknown task "{draft.task}". Add that task, or correct the name{hint}.'
            )
        if draft in self._places:
            raise InputError(
                f"{place}: draft {draft} is a duplicate of {self._places[draft]}. "
                "Remove one, or give it another draft number."
            )
        check_spelling(draft.writer, self._writers, place)
        check_writers(len(self._writers), place)
        self._places[draft] = place
        return draft


def _from_lines(path: Path, roll: _Roll) -> Iterator[Draft]:
    for line, record in read_records(path):
        place = f"{path}, line {line}"
        draft = roll.admit(record.get("task"), record.get("writer"), record.get("draft", 1), place)
        if "text" not in record or not isinstance(record["text"], str | None):
            raise InputError(f'{place}: "text" is missing or is not a string. Put the draft\'s words there.')
        yield Draft(draft, check_text(record["text"] or "", place))


def _from_folders(path: Path, roll: _Roll) -> Iterator[Draft]:
    layout = f"{path}/<task>/<writer>/<n>.md"
    found = {}
    for folder in (writer for task in subfolders(path, layout) for writer in subfolders(task, layout)):
        for file in _draft_files(folder, layout):
            task, writer, label = map(name_from_folder, (folder.parent.name, folder.name, file.stem))
            found[roll.admit(task, writer, label, str(file))] = file
    for draft, file in found.items():
        yield Draft(draft, read_document(file))


def _draft_files(folder: Path, layout: str) -> Iterator[Path]:
    for entry in entries(folder):
        if entry.is_dir():
            if not entry.name.endswith(_ASSET_FOLDERS) and entries(entry):
                raise InputError(f"{entry}: drafts in this folder would not be read. Move them to {layout}.")
        elif entry.suffix.lower() not in ("", *DOCUMENT_SUFFIXES):
            raise InputError(
                f"{entry}: this kind of file cannot be read as a draft. "
                f"Move it away, or save it as one of: {', '.join(DOCUMENT_SUFFIXES)}."
            )
        elif entry.stem.lower() != "readme":
            yield entry
