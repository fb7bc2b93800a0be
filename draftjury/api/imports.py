"""Adding the prompts and outputs of other tools' logs to a project, as tasks and drafts."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

from draftjury.api.briefs import add_task
from draftjury.api.project import Project
from draftjury.datasets.folders import TABLE_SUFFIXES, read_drafts
from draftjury.datasets.logs import LoggedDraft, read_log
from draftjury.datasets.model import Draft, DraftId, Task
from draftjury.datasets.names import check_spelling, folder_name
from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.scoring.tasks import written_tasks
from draftjury.versions.setup import read_setup


class Imported(Frozen):
    """What was added, and how many drafts the project had already."""

    tasks: tuple[str, ...]
    writers: tuple[str, ...]
    drafts: int
    empty_drafts: int
    known_drafts: int


def import_logs(project: Project, *logs: Path | str, references: bool = False) -> Imported:
    """Add promptfoo's results or Inspect AI's logs. With `references`, a sample's target is its reference."""
    setup = read_setup(project.folder)
    data = setup.config.data
    target = setup.data_path("drafts", data.drafts)
    for path in (setup.data_path("tasks", data.tasks), target):
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(
                f"This project reads {path.name}, which is not ours to change. Import into another."
            )
    runs = [read_log(Path(log)) for log in logs]
    known = written_tasks(setup, on_fault=_stop)
    tasks = _new_tasks([each for run in runs for each in run], known, references)
    had = list(read_drafts(target, known, setup.read, data.columns)) if target.exists() else []
    drafts = _new_drafts(runs, had)
    if tasks:
        add_task(project, *tasks)
    _write_drafts(drafts, target)
    return Imported(
        tasks=tuple(task.id for task in tasks),
        writers=tuple(sorted({draft.id.writer for draft in drafts})),
        drafts=len(drafts),
        empty_drafts=sum(not draft.text.strip() for draft in drafts),
        known_drafts=sum(map(len, runs)) - len(drafts),
    )


def _stop(fault: InputError) -> None:
    raise fault


def _new_tasks(logged: Iterable[LoggedDraft], known: Mapping[str, Task], references: bool) -> list[Task]:
    tasks, spellings = dict(known), dict[str, str]()
    for name in known:
        check_spelling(name, spellings, "The project", "task")
    for each in logged:
        check_spelling(each.task, spellings, "The logs", "task")
        new = Task(id=each.task, brief=each.brief, reference=(references and each.target) or None)
        if not each.brief:
            raise InputError(
                f'The prompt of "{each.task}" has no words to serve as a brief. Nothing was added.'
            )
        if tasks.setdefault(each.task, new).brief.split() != each.brief.split():
            raise InputError(
                f'There is already a task "{each.task}", with another brief than the prompt in the log. '
                "Nothing was added. Rename one of the two, or import into another project."
            )
    return [task for name, task in tasks.items() if name not in known]


def _new_drafts(runs: Sequence[Sequence[LoggedDraft]], had: Collection[Draft]) -> list[Draft]:
    """A log that is imported again adds nothing, and another run's drafts take the next free numbers."""
    taken, added, spellings = {draft.id for draft in had}, [], dict[str, str]()
    held = Counter((draft.id.task, draft.id.writer, draft.text.strip()) for draft in had)
    numbers = defaultdict[tuple[str, str], "count[int]"](lambda: count(1))
    for draft in had:
        check_spelling(draft.id.writer, spellings, "The project")
    for run in runs:
        seen = Counter[tuple[str, str, str]]()
        for each in run:
            check_spelling(each.writer, spellings, "The logs")
            seen[key := (each.task, each.writer, each.text.strip())] += 1
            if seen[key] > held[key]:
                held[key] += 1
                names = (DraftId(each.task, each.writer, str(n)) for n in numbers[each.task, each.writer])
                added.append(Draft(next(name for name in names if name not in taken), each.text))
    return added


def _write_drafts(drafts: Iterable[Draft], target: Path) -> None:
    if target.is_file() or target.suffix == ".jsonl":
        lines = [json.dumps({**draft.id._asdict(), "text": draft.text}) for draft in drafts]
        with target.open("a", encoding="utf-8") as file:
            file.write("\n".join(["", *lines, ""]) if lines else "")
        return
    for draft in drafts:
        folder = target / folder_name(draft.id.task) / folder_name(draft.id.writer)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{draft.id.draft}.md").write_text(draft.text, encoding="utf-8")
