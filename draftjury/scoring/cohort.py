"""Reading a project's tasks and drafts into the store, so that a run holds hashes and not texts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from draftjury.datasets.documents import read_document
from draftjury.datasets.folders import read_drafts
from draftjury.datasets.model import Task
from draftjury.errors import IncompleteError, InputError
from draftjury.scoring.generation import NOT_GENERATED, generated_entries
from draftjury.scoring.inputs import Entry, Inputs, StoredTask, entry_order, store_task
from draftjury.scoring.tasks import project_tasks
from draftjury.store import queries
from draftjury.store.database import Database, connect
from draftjury.store.texts import Texts, keep_inputs, remembered_text
from draftjury.versions.config import CONFIG_FILE
from draftjury.versions.setup import Setup, read_setup

MODEL_FAILED = "is missing or has failed."
EMPTY = "The draft is empty."
_DRAFTS_PER_COMMIT = 50


@dataclass(frozen=True)
class Cohort:
    inputs: Inputs
    entries: Sequence[Entry]


@contextmanager
def opened(folder: Path, location: Path | str) -> Iterator[tuple[Database, Setup]]:
    with connect(location) as database:
        yield database, project_setup(database, folder)


def project_setup(database: Database, folder: Path) -> Setup:
    return read_setup(folder, partial(read_document, remember=partial(remembered_text, database)))


def save_tasks(database: Database, tasks: Mapping[str, Task]) -> dict[str, StoredTask]:
    texts = Texts()
    stored = {name: store_task(tasks[name], texts) for name in sorted(tasks)}
    private = [name for task in stored.values() for name in (task.research, task.reference) if name]
    keep_inputs(database, texts, private)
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
    entries = [
        replace(entry, failure=given_up[entry.id]) if entry.id in given_up else entry
        for entry in sorted(from_files + generated, key=entry_order)
    ]
    retired = {writer: f"Retired: {reason}" for writer, reason in config.retired.items()}
    inputs = Inputs(
        tasks=tasks,
        barred=_short_of_drafts([entry for entry in generated if entry.failure]) | retired,
        retired=tuple(sorted(retired)),
        writer_labs={writer.name: writer.lab for writer in config.writers if writer.lab} | config.labs,
        judge_labs={judge.name: judge.lab for judge in config.judges if judge.lab},
    )
    return Cohort(inputs, entries)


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
    drafts = read_drafts(path, tasks, setup.read, setup.config.data.columns)
    while chunk := list(islice(drafts, _DRAFTS_PER_COMMIT)):
        texts = Texts()
        for draft in chunk:
            yield Entry(draft.id, texts.add(draft.text), failure=None if draft.text.strip() else EMPTY)
        keep_inputs(database, texts)


def barring_failed_models(setup: Setup, inputs: Inputs, entries: Sequence[Entry]) -> Inputs:
    """Some drafts fail only once they are read, such as those with no speech. [[failed]] excuses one."""
    excused = {draft.id for draft in setup.config.failed}
    failed = [entry for entry in entries if entry.generated_by and entry.failure and entry.id not in excused]
    return inputs.model_copy(update={"barred": _short_of_drafts(failed) | inputs.barred})


def _short_of_drafts(failed: Sequence[Entry]) -> dict[str, str]:
    """A model is not ranked on only the drafts that it managed to finish."""
    reasons: dict[str, str] = {}
    for entry in sorted(failed, key=lambda entry: entry.failure == NOT_GENERATED):
        reasons.setdefault(
            entry.id.writer, f"Draft {entry.id.draft} of {entry.id.task} {MODEL_FAILED} {entry.failure}"
        )
    return reasons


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
