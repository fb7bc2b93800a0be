"""A project's tasks and drafts, from folders or from JSON Lines files."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from draftjury.datasets.documents import DOCUMENT_SUFFIXES, Reader, check_text, read_document
from draftjury.datasets.files import check_writers, entries, read_toml, subfolders
from draftjury.datasets.model import Draft, DraftId, Task, natural_order
from draftjury.datasets.names import check_spelling, clean_name, draft_label, name_from_folder
from draftjury.datasets.rows import read_records
from draftjury.errors import InputError
from draftjury.frozen import Json, validated

_TEXTS = ("brief", "research", "reference")
_SETTINGS = tuple(key for key in Task.model_fields if key not in ("id", *_TEXTS))
_MEANT_FOR_US = re.compile(
    r"brief|research|packet|\Aref(?:s|\Z|erence|_)|words|length|\Atarget\Z|\A(?:min|max)"
)

# Where word processors put a web page's pictures.
_ASSET_FOLDERS = ("images", "_files", ".fld", ".assets")


def read_tasks(
    path: Path, read: Reader = read_document, columns: Mapping[str, str] | None = None
) -> dict[str, Task]:
    """The tasks by id, in natural order."""
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    for place, fields in _tasks_in_folders(path, read) if path.is_dir() else _tasks_in_lines(path):
        task = _task(fields, place)
        if task.id in tasks:
            raise InputError(
                f'{place}: task "{task.id}" is a duplicate of {places[task.id]}. Rename or remove one.'
            )
        tasks[task.id], places[task.id] = task, place
    if not tasks:
        raise InputError(f"{path}: there are no tasks here. Add one, with a brief.")
    return {name: tasks[name] for name in sorted(tasks, key=natural_order)}


def _task(fields: Json, place: str) -> Task:
    given = {key: value for key, value in fields.items() if not _is_blank(value)}
    given["id"] = clean_name(fields.get("id"), 'task\'s "id"', place)
    if "category" in given:
        given["category"] = clean_name(given["category"], "category", place)
    for key in _TEXTS:
        if isinstance(given.get(key), str):
            given[key] = check_text(given[key], f"{place}, {key}")
    return validated(Task, given, place)


def _is_blank(value: object) -> bool:
    # pandas writes an absent value as NaN.
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _tasks_in_lines(path: Path) -> Iterator[tuple[str, Json]]:
    for line, record in read_records(path):
        yield f"{path}, line {line}", {key: value for key, value in record.items() if _looks_like_ours(key)}


@lru_cache(maxsize=256)
def _looks_like_ours(name: str) -> bool:
    """Users may keep their own keys and files with a task, but a misspelling of ours must not go unread."""
    ours = list(Task.model_fields)
    return name in ours or bool(_MEANT_FOR_US.search(name) or get_close_matches(name, ours, cutoff=0.75))


def _tasks_in_folders(path: Path, read: Reader) -> Iterator[tuple[str, Json]]:
    for folder in subfolders(path, f"{path}/<task>/brief.md"):
        found = _task_files(folder)
        fields = _settings(found["task"]) if "task" in found else {}
        fields |= {key: read(found[key]) for key in _TEXTS if key in found}
        if _is_blank(fields.get("brief")):
            raise InputError(
                f"{folder}: this task's brief is missing or empty. Write it in {folder / 'brief.md'}."
            )
        yield str(found.get("task", folder)), fields | {"id": name_from_folder(folder.name)}


def _task_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in entries(folder):
        # Notepad may add .txt to any name.
        name = file.name.lower().removesuffix(".txt")
        role = name.partition(".")[0]
        if file.is_file() and (role in _TEXTS or name == "task.toml"):
            if found.setdefault(role, file) != file:
                raise InputError(
                    f"{file}: {found[role].name} is already this task's {role}. Remove one of the two."
                )
        elif name.endswith(".toml") or (_looks_like_ours(role) and not role.endswith("_files")):
            raise InputError(
                f"{file}: this would not be read. A task's files are named brief, research and reference "
                "(with any document's extension) and task.toml. Rename it, or move it away."
            )
    return found


def _settings(path: Path) -> Json:
    settings = read_toml(path)
    for key in settings:
        if key not in _SETTINGS:
            raise InputError(
                f"{path}: unknown key {key!r}. Remove it or correct its "
                f"spelling; the keys are: {', '.join(_SETTINGS)}."
            )
    return settings


def read_drafts(
    path: Path, tasks: Collection[str], read: Reader = read_document, columns: Mapping[str, str] | None = None
) -> Iterator[Draft]:
    """Every draft, empty ones included. A fault in a later line or file is raised when it is reached."""
    seen = _Seen(frozenset(tasks))
    return _drafts_in_folders(path, seen, read) if path.is_dir() else _drafts_in_lines(path, seen)


class _Seen:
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


def _drafts_in_lines(path: Path, seen: _Seen) -> Iterator[Draft]:
    for line, record in read_records(path):
        place = f"{path}, line {line}"
        draft = seen.admit(record.get("task"), record.get("writer"), record.get("draft", 1), place)
        if "text" not in record or not isinstance(record["text"], str | None):
            raise InputError(f'{place}: "text" is missing or is not a string. Put the draft\'s words there.')
        yield Draft(draft, check_text(record["text"] or "", place))


def _drafts_in_folders(path: Path, seen: _Seen, read: Reader) -> Iterator[Draft]:
    layout = f"{path}/<task>/<writer>/<n>.md"
    found = {}
    for folder in (writer for task in subfolders(path, layout) for writer in subfolders(task, layout)):
        for file in _draft_files(folder, layout):
            task, writer, label = map(name_from_folder, (folder.parent.name, folder.name, file.stem))
            found[seen.admit(task, writer, label, str(file))] = file
    for draft, file in found.items():
        yield Draft(draft, read(file))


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
