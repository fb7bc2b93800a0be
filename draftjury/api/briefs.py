"""New tasks: a person's own, and briefs that a model proposes for a person to approve."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from draftjury.api.project import Project
from draftjury.arena.briefs import MOST_BRIEFS, Commission, Proposal
from draftjury.datasets.folders import TABLE_SUFFIXES, read_tasks
from draftjury.datasets.model import Task
from draftjury.datasets.names import folder_name, name_from_folder
from draftjury.errors import IncompleteError, InputError, unknown_name
from draftjury.frozen import Frozen
from draftjury.runner.jobs import Estimate, OnProgress, RunReport
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.cohort import opened
from draftjury.scoring.work import Spending
from draftjury.store.tables import ProposalRow
from draftjury.versions.config import CONFIG_FILE, is_filled
from draftjury.versions.setup import Setup, read_setup

PROPOSED = "proposed"
DOSSIER = "dossier.md"


class ProposedBriefs(Frozen):
    """Briefs that wait in `folder` for a person to approve them."""

    folder: Path
    briefs: tuple[Proposal, ...]
    report: RunReport


def propose_briefs(
    project: Project,
    count: int,
    *,
    dossier: Path | None = None,
    budget: float | None = None,
    batch: bool = False,
    on_progress: OnProgress = None,
) -> ProposedBriefs:
    """Write each as a task's folder under proposed/, with the dossier as its packet."""
    with opened(project.folder, project.location) as (database, setup), database.sole_run():
        commission = _commission(setup, count, dossier)
        lanes, spending = [commission.lane(database)], Spending(budget, batch, on_progress)
        report = spending.settling(database, setup, ProposalRow, lambda: lanes).run(lanes)
        proposals = commission.stored(database)
    if proposals is None:
        reasons = [report.stopped, *(failure.reason for failure in report.lanes[0].failures), "Try again."]
        raise IncompleteError("\n".join(["No briefs were proposed.", *filter(None, reasons)]))
    taken = {name.lower() for name in _current_tasks(setup)}
    briefs = tuple(
        _write(project.folder / PROPOSED, each, commission.dossier, taken) for each in proposals.briefs
    )
    return ProposedBriefs(folder=project.folder / PROPOSED, briefs=briefs, report=report)


def estimate_briefs(
    project: Project, count: int, *, dossier: Path | None = None, batch: bool = False
) -> Estimate:
    """The call that `propose_briefs` would make, and its cost. It makes none."""
    with opened(project.folder, project.location) as (database, setup):
        return estimate_lanes([_commission(setup, count, dossier).lane(database)], batch=batch)


def waiting_briefs(project: Project) -> dict[str, Task]:
    """The proposed briefs that nobody has approved yet, by name."""
    return _tasks_in(project.folder / PROPOSED)


def approve_briefs(project: Project, names: Sequence[str]) -> list[str]:
    """Make proposed briefs tasks, with any edits that they have been given."""
    target, waiting = _open_to_new_tasks(read_setup(project.folder)), waiting_briefs(project)
    names, taken = list(dict.fromkeys(names)), {name.lower() for name in _tasks_in(target)}
    if not waiting:
        raise InputError("No brief is waiting. `draftjury generate --briefs N` proposes some.")
    for name in names:
        if name not in waiting:
            raise unknown_name("brief", name, f"in {project.folder / PROPOSED}", waiting)
        if name.lower() in taken:
            raise InputError(f'{target} has a task "{name}" already. Rename the folder in {PROPOSED}/ first.')
    folders = {name_from_folder(each.name): each for each in (project.folder / PROPOSED).iterdir()}
    for name in names:
        _admit(folders[name], waiting[name], target)
    return names


def _admit(source: Path, task: Task, target: Path) -> None:
    if target.is_file():
        _append([task], target)
        # The folder may hold a person's own notes, so it is put aside and not deleted.
        target = source.parent.with_name("approved")
    target.mkdir(parents=True, exist_ok=True)
    source.rename(target / source.name)


def _append(tasks: Sequence[Task], path: Path) -> None:
    lines = (task.model_dump_json(exclude_defaults=True, ensure_ascii=True) for task in tasks)
    with path.open("ab") as file:
        size = file.tell()
        file.write("\n".join(["", *lines, ""]).encode())
    try:
        read_tasks(path)
    except InputError:
        os.truncate(path, size)
        raise InputError(
            f"Cannot add a task to {path}. Save it as UTF-8, with one task on each line."
        ) from None


def _commission(setup: Setup, count: int, dossier: Path | None) -> Commission:
    if not 1 <= count <= MOST_BRIEFS:
        raise InputError(f"Ask for 1 to {MOST_BRIEFS} briefs at a time, not {count}.")
    path = dossier or setup.folder / DOSSIER
    if not path.exists() or not (text := setup.read(path).strip()):
        raise InputError(f"{path} is missing or empty. Write the facts there, or name a file with --dossier.")
    if (route := setup.first_language_model()) is None:
        raise InputError(
            f"{setup.folder / CONFIG_FILE} has no language model to ask. Add an evidence judge or a writer."
        )
    tasks = (*_current_tasks(setup).values(), *_tasks_in(setup.folder / PROPOSED).values())
    in_use = [task.brief.strip() for task in tasks]
    return Commission(route, setup.version.rubric.description, text, in_use, count)


def _tasks_path(setup: Setup) -> Path:
    return setup.data_path("tasks", setup.config.data.tasks)


def _current_tasks(setup: Setup) -> dict[str, Task]:
    return _tasks_in(_tasks_path(setup), setup.config.data.columns)


def _open_to_new_tasks(setup: Setup) -> Path:
    if (target := _tasks_path(setup)).suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"This project keeps its tasks in {target.name}. Add a row there.")
    return target


def _tasks_in(path: Path, columns: Mapping[str, str] | None = None) -> dict[str, Task]:
    return read_tasks(path, columns=columns) if is_filled(path) else {}


def _write(folder: Path, proposal: Proposal, dossier: str, taken: set[str]) -> Proposal:
    names = itertools.chain([proposal.name], (f"{proposal.name}-{number}" for number in itertools.count(2)))
    name = next(name for name in names if name not in taken and not (folder / folder_name(name)).exists())
    _write_task(
        folder, Task(id=name, brief=proposal.brief, research=dossier, video_seconds=proposal.video_seconds)
    )
    return proposal.model_copy(update={"name": name})


def add_task(project: Project, *tasks: Task) -> None:
    """Write each as a folder of plain files, or as a line of tasks.jsonl."""
    target = _open_to_new_tasks(read_setup(project.folder))
    names = (
        _tasks_in(target) if target.is_file() else [name_from_folder(each.name) for each in target.glob("*")]
    )
    taken = set(map(str.lower, names))
    for task in tasks:
        if task.id.lower() in taken:
            raise InputError(f'There is a task "{task.id}" already. Choose another name.')
        taken.add(task.id.lower())
    if target.is_file():
        _append(tasks, target)
    else:
        for task in tasks:
            _write_task(target, task)


def _write_task(tasks: Path, task: Task) -> None:
    files = {
        f"{name}.md": text for name in ("brief", "research", "reference") if (text := getattr(task, name))
    }
    numbers = {name: value for name in ("target_words", "video_seconds") if (value := getattr(task, name))}
    if numbers:
        files["task.toml"] = "\n".join(f"{name} = {value:.10g}" for name, value in numbers.items())
    (folder := tasks / folder_name(task.id)).mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text.rstrip()}\n", encoding="utf-8")
