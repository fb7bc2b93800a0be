"""A project's tasks and drafts, from folders, JSON Lines or tables."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache, partial
from pathlib import Path

from draftjury.datasets.documents import DOCUMENT_SUFFIXES, Reader, check_text, read_document
from draftjury.datasets.files import check_writers, entries, read_toml, subfolders
from draftjury.datasets.model import Draft, DraftId, Task, natural_order
from draftjury.datasets.names import (
    Header,
    as_count,
    check_spelling,
    clean_name,
    draft_label,
    field_name,
    name_from_folder,
    without_point,
)
from draftjury.datasets.rows import read_records
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Json, validated

_TEXTS = ("brief", "research", "reference")
_SETTINGS = tuple(key for key in Task.model_fields if key not in ("id", *_TEXTS))
_MEANT_FOR_US = re.compile(
    r"brief|research|packet|\Aref(?:s|\Z|erence|_)|words|length|\Atarget\Z|\A(?:min|max)"
)

_CHAT = re.compile(r"""(?s)\s*+\[\s*+\{(?=.*["']role["']: ?["']assistant["'])""")
# Where word processors put a web page's pictures.
_ASSET_FOLDERS = ("images", "_files", ".fld", ".assets")

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")

# Each of our names, then what other tools call it, likeliest first.
_TASK_IDS = "task_id task_name prompt_id question_id item_id id sample_id"
_TASK_COLUMNS = {
    "task": f"{_TASK_IDS} name",
    "brief": "prompt instruction instructions question input",
    "research": "packet research_packet context",
    "reference": "reference_text reference_script reference_answer",
    **dict.fromkeys(_SETTINGS, ""),
}
_DRAFT_COLUMNS = {
    "task": _TASK_IDS,
    "writer": "writer_name writer_id model model_name model_id author generator",
    "text": "output response completion generation answer draft_text script story content",
    "draft": "draft_number draft_id sample epoch run attempt repeat",
}


def read_tasks(
    path: Path,
    read: Reader = read_document,
    columns: Mapping[str, str] | None = None,
    *,
    on_fault: Callable[[InputError], None] | None = None,
) -> dict[str, Task]:
    """The tasks by id, in natural order. With `on_fault` there may be none, and faulty ones are left out."""
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    for read_task in _tasks_in_folders(path, read) if path.is_dir() else _tasks_in_rows(path, columns or {}):
        try:
            place, task = read_task()
            if task.id in tasks:
                raise InputError(
                    f'{place}: task "{task.id}" is a duplicate of {places[task.id]}. Rename or remove one.'
                )
            tasks[task.id], places[task.id] = task, place
        except InputError as fault:
            if not on_fault:
                raise
            on_fault(fault)
    if not tasks and not on_fault:
        raise InputError(f"{path}: there are no tasks here. Add one, with a brief.")
    return {name: tasks[name] for name in sorted(tasks, key=natural_order)}


def _records(
    path: Path, names: Mapping[str, str], required: tuple[str, ...], columns: Mapping[str, str]
) -> Iterator[tuple[str, Json, bool]]:
    """Each row's place, its cells under our names, and whether it is in the project's own JSON Lines."""
    known = {"id", *_TASK_COLUMNS, *_DRAFT_COLUMNS}
    if unknown := columns.keys() - known:
        raise unknown_name("column", min(unknown), "to map in [data] columns", known)
    chosen = {name: heading for name, heading in columns.items() if name in names}
    aliases = {alias: name for name, others in names.items() for alias in others.split()}
    remedy = f' Or give its heading under [data], as in columns = {{ {required[-1]} = "My heading" }}.'

    header = Header(tuple(aliases.get(name, name) for name in required), aliases, chosen, remedy)
    if path.suffix.lower() in TABLE_SUFFIXES:
        from draftjury.datasets.tables import open_table

        table = open_table(path, header)
        _check_columns(table.titles, table.headings, names, chosen, table.source)
        yield from ((place, record, False) for place, record in table.records())
        return
    for line, record in read_records(path):
        place = f"{path}, line {line}"
        # In our own lines, any other key is the user's own, whatever it is called.
        if not chosen and all(name in record for name in required):
            yield place, record, True
        else:
            headings = header.headings(list(record))
            _check_columns(list(record), headings, names, chosen, place)
            yield place, dict(zip(headings, record.values(), strict=True)), False


def _check_columns(
    titles: list[str], headings: list[str], names: Mapping[str, str], chosen: Mapping[str, str], source: str
) -> None:
    written = list(map(field_name, titles))
    for name, heading in chosen.items():
        if field_name(heading) not in written and name not in written and name != "task":
            raise unknown_name("column", heading, f"in {source}, though [data] columns names it", titles)
    for name in {"text", "brief"} & set(headings):
        taken = written[headings.index(name)]
        others = names.get(name, "").split()
        if (
            taken in others
            and name not in chosen
            and (rivals := [each for each in others if each in headings])
        ):
            raise InputError(
                f'{source}: either "{taken}" or "{rivals[0]}" could be the {name}. '
                f'Say which under [data], as in columns = {{ {name} = "{taken}" }}.'
            )


def _task(fields: Json, place: str) -> tuple[str, Task]:
    given = {key: value for key, value in fields.items() if not _is_blank(value)}
    given["id"] = clean_name(fields.get("id"), 'task\'s "id"', place)
    if "category" in given:
        given["category"] = clean_name(given["category"], "category", place)
    for key in _TEXTS:
        if isinstance(given.get(key), str):
            given[key] = check_text(given[key], f"{place}, {key}")
    return place, validated(Task, given, place)


def _is_blank(value: object) -> bool:
    # pandas writes an absent value as NaN.
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _tasks_in_rows(path: Path, columns: Mapping[str, str]) -> Iterator[Callable[[], tuple[str, Task]]]:
    seen: dict[str, Json] = {}
    writers = {"writer", *_DRAFT_COLUMNS["writer"].split(), field_name(columns.get("writer", "writer"))}
    columns = {**columns, "task": columns["id"]} if "id" in columns else columns
    for place, record, is_ours in _records(path, _TASK_COLUMNS, ("id", "brief"), columns):
        fields = {key: value for key, value in record.items() if _looks_like_ours(key)}
        if not is_ours:
            fields = {
                key: _from_cell(key, value) for key, value in (fields | {"id": record.get("task")}).items()
            }
        if not is_ours and record.keys() & writers:
            # The table holds the drafts too, so a task is repeated beside each, with that draft's figures.
            fields = {key: value for key, value in fields.items() if key in Task.model_fields}
            if seen.get(name := str(fields["id"])) == fields:
                continue
            seen[name] = fields
        yield partial(_task, fields, place)


def _from_cell(key: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if key.endswith(("_words", "_sentences")):
        return as_count(value) or value
    if key.endswith("_text"):
        return _phrases(value)
    return without_point(value) if key == "id" else value


def _phrases(cell: str) -> object:
    """A list in JSON, or a phrase on each line."""
    with suppress(ValueError):
        if isinstance(listed := json.loads(cell), list):
            return listed
    return [line for line in cell.splitlines() if line.strip()]


@lru_cache(maxsize=256)
def _looks_like_ours(name: str) -> bool:
    """Users may keep their own keys and files with a task, but a misspelling of ours must not go unread."""
    ours = list(Task.model_fields)
    return name in ours or bool(_MEANT_FOR_US.search(name) or get_close_matches(name, ours, cutoff=0.75))


def _tasks_in_folders(path: Path, read: Reader) -> Iterator[Callable[[], tuple[str, Task]]]:
    for folder in filter(entries, subfolders(path, f"{path}/<task>/brief.md")):
        yield partial(_task_in, folder, read)


def _task_in(folder: Path, read: Reader) -> tuple[str, Task]:
    found = _task_files(folder)
    fields = _settings(found["task"]) if "task" in found else {}
    fields |= {key: read(found[key]) for key in _TEXTS if key in found}
    if _is_blank(fields.get("brief")):
        raise InputError(
            f"{folder}: this task's brief is missing or empty. Write it in {folder / 'brief.md'}."
        )
    return _task(fields | {"id": name_from_folder(folder.name)}, str(found.get("task", folder)))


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
    return (
        _drafts_in_folders(path, seen, read) if path.is_dir() else _drafts_in_rows(path, seen, columns or {})
    )


class _Seen:
    """The drafts met so far, and where."""

    def __init__(self, tasks: frozenset[str]) -> None:
        self._tasks = tasks
        self._places: dict[DraftId, str] = {}
        self._writers: dict[str, str] = {}

    def admit(self, task: object, writer: object, label: object, place: str) -> DraftId:
        name = clean_name(task, "task", place)
        name = name if name in self._tasks else without_point(name)
        draft = DraftId(name, clean_name(writer, "writer", place), draft_label(label, place))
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


def _drafts_in_rows(path: Path, seen: _Seen, columns: Mapping[str, str]) -> Iterator[Draft]:
    numbers: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for place, record, is_ours in _records(path, _DRAFT_COLUMNS, ("task", "writer", "text"), columns):
        task, writer, label = record.get("task"), record.get("writer"), record.get("draft", 1)
        if not is_ours and _is_blank(record.get("draft")):
            # Numbered as they come. A row that is there twice gets one number, and so is a duplicate.
            cell = numbers[str(task).strip(), str(writer).strip()]
            label = cell.setdefault(hash(str(record)), len(cell) + 1)
        draft = seen.admit(task, writer, label, place)
        if "text" not in record or not isinstance(record["text"], str | None):
            raise InputError(f'{place}: "text" is missing or is not a string. Put the draft\'s words there.')
        if not is_ours and _CHAT.match(record["text"] or ""):
            raise InputError(
                f"{place}: the draft is a list of chat messages. Give a column of the reply's text alone."
            )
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
