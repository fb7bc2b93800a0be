"""Reading a project's tasks and drafts into the store, so that a run holds hashes and not texts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from draftjury.datasets.documents import read_document
from draftjury.datasets.folders import read_drafts
from draftjury.datasets.model import Task
from draftjury.errors import IncompleteError, InputError
from draftjury.hashing import hash_json
from draftjury.providers.settings import RouteSettings
from draftjury.scoring.generation import NOT_GENERATED, generated_entries
from draftjury.scoring.inputs import (
    Entry,
    Inputs,
    StoredTask,
    entry_order,
    failed_draft,
    own_words,
    spoiled_tasks,
    store_task,
)
from draftjury.scoring.tasks import project_tasks
from draftjury.store import queries
from draftjury.store.database import Database, connect
from draftjury.store.texts import Texts, keep_inputs, remembered_text
from draftjury.store.twins import first_spelling, index_wordings
from draftjury.versions.config import CONFIG_FILE, Config
from draftjury.versions.setup import Setup, read_setup

EMPTY = "The draft is empty."
_DRAFTS_PER_COMMIT = 250


@dataclass(frozen=True)
class Cohort:
    inputs: Inputs
    entries: Sequence[Entry]
    competes: bool = False
    """On a board a copy of the reference fails. Scored by itself, it is only marked."""


@contextmanager
def opened(folder: Path, location: Path | str) -> Iterator[tuple[Database, Setup]]:
    with connect(location) as database:
        yield database, project_setup(database, folder)


def project_setup(database: Database, folder: Path) -> Setup:
    return read_setup(folder, partial(read_document, remember=partial(remembered_text, database)))


def save_tasks(database: Database, tasks: Mapping[str, Task]) -> dict[str, StoredTask]:
    texts = Texts()
    stored = {
        name: store_task(tasks[name], texts, partial(first_spelling, database)) for name in sorted(tasks)
    }
    private = [name for task in stored.values() for name in (task.research, task.reference) if name]
    keep_inputs(database, texts, private)
    index_wordings(database, texts)
    return stored


def gather(database: Database, setup: Setup) -> Cohort:
    config = setup.config
    tasks = save_tasks(database, project_tasks(setup))
    from_files = list(_file_entries(database, setup, tasks))
    generated = generated_entries(database, setup, tasks)
    if not from_files and not generated:
        raise InputError(f"{setup.data_path('drafts', config.data.drafts)} holds no drafts. Add some first.")
    _check_names(database, setup, from_files, generated)
    given_up = {draft.id: draft.reason for draft in config.failed}
    generated = [replace(entry, failure=entry.failure and own_words(entry.failure)) for entry in generated]
    entries = [
        replace(entry, failure=given_up[entry.id]) if entry.id in given_up else entry
        for entry in sorted(from_files + generated, key=entry_order)
    ]
    retired = {writer: f"Retired: {reason}" for writer, reason in config.retired.items()}
    inputs = Inputs(
        tasks=tasks,
        barred=_short_of_drafts(config, [entry for entry in entries if entry.text is None]) | retired,
        retired=tuple(sorted(retired)),
        writer_labs={writer.name: writer.lab for writer in config.writers if writer.lab} | config.labs,
        judge_labs={judge.name: judge.lab for judge in config.judges if judge.lab},
        models={writer.name: _described(writer, config) for writer in config.writers},
    )
    return Cohort(inputs, entries, competes=True)


def _described(writer: RouteSettings, config: Config) -> str:
    """Never the server's address, or what `extra_body` holds: both may be private."""
    shared = config.generation
    settings = {
        "host": writer.host,
        "effort": writer.effort or shared.effort,
        "temperature": shared.temperature if writer.temperature is None else writer.temperature,
        "options": hash_json(writer.extra_body)[:6] if writer.extra_body else None,
    }
    stated = (f"{name} {value}" for name, value in settings.items() if value is not None)
    return ", ".join([str(writer.model), *stated])


def barring_failures(setup: Setup, inputs: Inputs, entries: Sequence[Entry]) -> Inputs:
    """Some drafts fail only once they are read, such as copies and those with no speech."""
    spoiled = spoiled_tasks(entries)
    barred = _short_of_drafts(setup.config, [entry for entry in entries if entry.id.task not in spoiled])
    return inputs.model_copy(update={"barred": barred | inputs.barred})


def _short_of_drafts(config: Config, entries: Sequence[Entry]) -> dict[str, str]:
    """Nobody is ranked on only the drafts that turned out well, unless [[failed]] excuses the rest."""
    excused = {draft.id for draft in config.failed}
    failed = [entry for entry in entries if entry.failure and entry.id not in excused]
    reasons: dict[str, str] = {}
    for entry in sorted(failed, key=lambda entry: entry.failure == NOT_GENERATED):
        reasons.setdefault(entry.id.writer, failed_draft(entry.id, str(entry.failure)))
    return reasons


def gather_for_board(database: Database, setup: Setup, ranked: Collection[str]) -> Cohort:
    """A whole board is not replaced by one from which `ranked` writers drop only for want of `generate`."""
    cohort = gather(database, setup)
    unwritten = {entry.id.writer for entry in cohort.entries if entry.failure == NOT_GENERATED}
    if dropping := sorted(unwritten.intersection(ranked).difference(cohort.inputs.retired)):
        raise IncompleteError(
            f"Cannot publish a board: {', '.join(dropping)} must write new drafts first. "
            "Run `draftjury generate`, then try again."
        )
    return cohort


def _file_entries(database: Database, setup: Setup, tasks: Collection[str]) -> Iterator[Entry]:
    path = setup.data_path("drafts", setup.config.data.drafts)
    if setup.config.writers and setup.config.data.drafts is None and not path.exists():
        return
    faults = []

    def read(file: Path) -> str:
        """A file that cannot be read fails as a draft, and the others go on."""
        try:
            return setup.read(file)
        except InputError as error:
            faults.append(str(error).replace(str(file), file.name))
            return ""

    texts = Texts()
    for draft in read_drafts(path, tasks, read, setup.config.data.columns):
        yield Entry(
            draft.id,
            texts.add(draft.text),
            failure=faults.pop() if faults else None if draft.text.strip() else EMPTY,
        )
        if len(texts) >= _DRAFTS_PER_COMMIT:
            keep_inputs(database, texts)
            texts.clear()
    keep_inputs(database, texts)


def _check_names(
    database: Database, setup: Setup, from_files: Sequence[Entry], generated: Sequence[Entry]
) -> None:
    source, config = setup.folder / CONFIG_FILE, setup.config
    filed = {entry.id.writer for entry in from_files}
    models = {writer.name for writer in config.writers}
    if both := sorted(filed & models):
        raise InputError(
            f'{source}: "{both[0]}" is under [[writers]] and also has drafts in files. Rename one.'
        )
    for section, named in (("retired", config.retired), ("labs", config.labs)):
        for writer in sorted(named.keys() - filed - models):
            if queries.last_board_scoring(database, writer) is None:
                raise InputError(
                    f'{source}: [{section}] names "{writer}", who is not a writer. Correct or remove it.'
                )
    known = {entry.id for entry in (*from_files, *generated)}
    for draft in config.failed:
        if draft.id not in known:
            raise InputError(
                f"{source}: [[failed]] names {draft.id}, which is not a draft. Correct or remove it."
            )
