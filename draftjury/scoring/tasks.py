"""A project's tasks, with what the project as a whole adds to each."""

from collections.abc import Callable

from draftjury.datasets.folders import read_tasks
from draftjury.datasets.model import Task
from draftjury.errors import InputError
from draftjury.scoring.house import House, house_of
from draftjury.versions.setup import Setup


def written_tasks(setup: Setup, on_fault: Callable[[InputError], None] | None = None) -> dict[str, Task]:
    """As their files have them. Given `on_fault`, there need be none, and one that is faulty is left out."""
    data = setup.config.data
    path = setup.data_path("tasks", data.tasks)
    if on_fault and not path.exists():
        return {}
    return read_tasks(path, setup.read, data.columns, on_fault=on_fault)


def project_tasks(setup: Setup) -> dict[str, Task]:
    house = house_of(setup)
    return {name: with_project_rules(setup, task, house) for name, task in written_tasks(setup).items()}


def with_project_rules(setup: Setup, task: Task, house: House | None) -> Task:
    added: dict[str, object] = {"layout": task.layout or setup.config.layout}
    if house:
        added["allowed_text"] = (*task.allowed_text, *house.phrases.own)
        added["banned_text"] = (*task.banned_text, *house.phrases.banned)
        if task.reference is None:
            added |= {"reference": house.voice(), "reference_sets_length": False}
    return task.model_copy(update=added)
