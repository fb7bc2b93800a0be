"""Tasks, from a folder for each or from one JSON Lines file."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from draftjury.datasets.documents import check_text, read_document
from draftjury.datasets.files import entries, subfolders
from draftjury.datasets.jsonl import read_records
from draftjury.datasets.model import Task, natural_order
from draftjury.datasets.names import clean_name, name_from_folder
from draftjury.datasets.toml import read_toml
from draftjury.errors import InputError
from draftjury.frozen import Json, validated

_TEXTS = ("brief", "research", "reference")
_SETTINGS = tuple(key for key in Task.model_fields if key not in ("id", *_TEXTS))
_MEANT_FOR_US = re.compile(
    r"brief|research|packet|\Aref(?:s|\Z|erence|_)|words|length|\Atarget\Z|\A(?:min|max)"
)


def read_tasks(path: Path) -> dict[str, Task]:
    """The tasks by id, in natural order."""
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    for place, fields in _from_folders(path) if path.is_dir() else _from_lines(path):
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


def _from_lines(path: Path) -> Iterator[tuple[str, Json]]:
    for line, record in read_records(path):
        yield f"{path}, line {line}", {key: value for key, value in record.items() if _looks_like_ours(key)}


@lru_cache(maxsize=256)
def _looks_like_ours(name: str) -> bool:
    """Users may keep their own keys and files with a task, but a misspelling of ours must not go unread."""
    ours = list(Task.model_fields)
    return name in ours or bool(_MEANT_FOR_US.search(name) or get_close_matches(name, ours, cutoff=0.75))


def _from_folders(path: Path) -> Iterator[tuple[str, Json]]:
    for folder in subfolders(path, f"{path}/<task>/brief.md"):
        found = _task_files(folder)
        fields = _settings(found["task"]) if "task" in found else {}
        fields |= {key: read_document(found[key]) for key in _TEXTS if key in found}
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
