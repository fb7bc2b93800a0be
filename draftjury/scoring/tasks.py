"""A project's tasks, with what the project as a whole adds to each."""

from draftjury.datasets.folders import read_tasks
from draftjury.datasets.model import Task
from draftjury.versions.setup import Setup


def project_tasks(setup: Setup) -> dict[str, Task]:
    found = read_tasks(
        setup.data_path("tasks", setup.config.data.tasks), setup.read, setup.config.data.columns
    )
    return {name: with_project_rules(setup, task) for name, task in found.items()}


def with_project_rules(setup: Setup, task: Task) -> Task:
    return task.model_copy(update={"layout": task.layout or setup.config.layout})
