"""Teaching the judges: a rubric's examples, and the trial of a change on the drafts that people rated."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

import tomlkit

from draftjury.api.checks import Files, sources
from draftjury.api.project import Project
from draftjury.checks.panel import project_panel, table_panel
from draftjury.checks.rated import Scored, read_scored, used_as_examples
from draftjury.checks.reading import people_ratings
from draftjury.checks.report import Disagreement, Trial
from draftjury.checks.sheet import Ratings, read_ratings
from draftjury.checks.trial import compare_panels
from draftjury.datasets.files import MAX_TEXT_BYTES, decode, read_bytes
from draftjury.datasets.scores import Scale, read_scores
from draftjury.datasets.tables import TableLike, table_source
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import validated
from draftjury.metrics.rubric import Example
from draftjury.runner.jobs import Estimate, OnProgress
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.cohort import Cohort, opened, project_setup, save_tasks
from draftjury.scoring.combine import all_calibrated, as_lines, calibrate
from draftjury.scoring.history import frozen_lines
from draftjury.scoring.judging import judge_drafts, plan_judging
from draftjury.scoring.tasks import project_tasks
from draftjury.scoring.work import Spending
from draftjury.store.database import Database
from draftjury.versions.config import CONFIG_FILE
from draftjury.versions.setup import Setup

_OPENING = 300
_CONFIG_LOCK = Lock()
_UNREAD_EXAMPLES = "The embedded judge does not read examples, so they change none of its scores."
_OLD_CALIBRATION = (
    "Too few drafts are rated to calibrate the typed judges again, so the old calibration stands."
)


def trial(
    project: Project,
    *,
    human: Files = (),
    scale: Scale | None = None,
    budget: float | None = None,
    on_progress: OnProgress = None,
) -> Trial:
    """Judge the rated drafts under the settings on disk, and see whether they agree with people better.

    It starts no version. What it pays for is kept, and a later bump reuses it.
    """
    with opened(project.folder, project.location) as (database, setup), database.sole_run():
        before, ratings, cohort = _rated(database, setup, human, scale)
        live, spending = setup.version, Spending(budget, on_progress=on_progress)
        work, report = judge_drafts(database, setup, cohort, live.panel, spending, goal="finish the trial")
        marks = {entry.id: work.marks[entry.id] for entry in work.entries if not entry.failure}
        frozen, notes = frozen_lines(database, live), list(ratings.notes)
        try:
            lines = as_lines(shown.line for shown in calibrate(live, marks.values(), frozen))
        except IncompleteError:
            lines = {**before.lines, **as_lines(frozen)}
            notes.append(_OLD_CALIBRATION)
        has_embedded = any(judge.provider == "embedded" for judge in setup.config.judges)
        if has_embedded and any(metric.examples for metric in live.rubric.metrics):
            notes.append(_UNREAD_EXAMPLES)
        after = project_panel(live, cohort.inputs, all_calibrated(marks, lines))
        found = compare_panels(before.panel(database), after, ratings.each, notes)
        return found.model_copy(update={"cost": report.cost})


def estimate_trial(project: Project, *, human: Files = (), scale: Scale | None = None) -> Estimate:
    """The calls that `trial` would make. It makes none."""
    with opened(project.folder, project.location) as (database, setup):
        _, _, cohort = _rated(database, setup, human, scale)
        return estimate_lanes(plan_judging(database, setup, cohort, setup.version.panel).lanes, batch=False)


def _rated(
    database: Database, setup: Setup, human: Files, scale: Scale | None
) -> tuple[Scored, Ratings, Cohort]:
    """The rated drafts as they were scored, their ratings, and the same drafts for judging again."""
    scored = read_scored(database)
    ratings = people_ratings(database, scored, sources(human), scale, setup.version.rubric)
    if ratings is None:
        raise InputError(
            "Nobody has rated these drafts. Give a sheet from `draftjury sample` with --human, "
            "or have people rate in the app, by a link from `draftjury arena invite NAME`."
        )
    rated = {each.draft for each in ratings.each}
    entries = [entry for entry in scored.entries if entry.id in rated and entry.scored]
    if not entries:
        raise InputError(
            "No rating is of a draft that has a score and is not one of the rubric's examples. "
            "Match the task, writer and draft names, or rate more drafts."
        )
    # A board's tasks are read again, so that the next run asks for just what the trial has paid for.
    current = save_tasks(database, project_tasks(setup)) if scored.board else {}
    tasks = {
        name: current.get(name, scored.inputs.tasks[name]) for name in {each.id.task for each in entries}
    }
    inputs = scored.inputs.model_copy(update={"tasks": tasks, "retired": ()})
    cohort = Cohort(inputs, [replace(entry, scored=None) for entry in entries])
    return replace(scored, entries=entries), ratings, cohort


def trial_tables(
    before: TableLike,
    after: TableLike,
    *,
    human: Files,
    scale: Scale | None = None,
    human_scale: Scale | None = None,
    metrics: Sequence[str] | None = None,
) -> Trial:
    """Whether the second score table agrees with people better than the first."""
    if not (files := sources(human)):
        raise InputError("A trial of two tables needs people's ratings. Give them with --human.")
    old, new = (
        table_panel(read_scores(table_source(each), scale, metrics), {}, {}) for each in (before, after)
    )
    ratings = read_ratings(files, human_scale or scale, {})
    return compare_panels(old, new, ratings.each, ratings.notes)


@dataclass(frozen=True)
class Lessons:
    """The examples in draftjury.toml, by metric, and the one that each disagreement would make."""

    examples: dict[str, tuple[Example, ...]]
    proposed: list[tuple[Disagreement, Example | None]]
    """None where judges do not score the metric, or the draft has given its example already."""
    is_read: bool
    """Whether any judge reads examples."""


def lessons(project: Project, disagreements: Sequence[Disagreement]) -> Lessons:
    with project.reading() as database:
        setup = project_setup(database, project.folder)
        scored = read_scored(database) if disagreements else None
        metrics = {each.name: each for each in setup.version.rubric.metrics if each.scored_by != "code"}

        def proposal(each: Disagreement) -> Example | None:
            if scored is None or not (metric := metrics.get(each.metric)):
                return None
            if used_as_examples(database, scored, [each.id], metric.examples):
                return None
            quote = next((judge.quote for judge in each.judges if judge.quote), None)
            passage = quote or textwrap.shorten(scored.text(database, each.id), _OPENING, placeholder="")
            why = " ".join(note.text for note in each.notes) or metric.levels[each.level - 1]
            return Example(
                passage=passage or scored.text(database, each.id)[:_OPENING], level=each.level, why=why
            )

        is_read = any(judge.provider != "embedded" for judge in setup.config.judges)
        return Lessons(setup.config.examples, [(each, proposal(each)) for each in disagreements], is_read)


def add_example(project: Project, metric: str, *, passage: str, level: int, why: str) -> None:
    """Add an example to draftjury.toml, whose comments and layout stay. It counts from the next version."""
    given = {"passage": _as_typed(passage), "level": level, "why": _as_typed(why)}
    example = validated(Example, given, "The example")
    with project.reading() as database:
        rubric = project_setup(database, project.folder).version.rubric
    rubric.with_examples({metric: [example]}, "The example")
    if not any(example in each.examples for each in rubric.metrics if each.name == metric):
        with _editing_config(project) as config:
            examples = config.setdefault("examples", tomlkit.table(is_super_table=True))
            if metric in examples:
                examples[metric].append(given)
            else:
                examples[metric] = [given]


def remove_example(project: Project, metric: str, passage: str) -> None:
    """Take an example out of draftjury.toml."""
    with _editing_config(project) as config:
        listed = config.get("examples", {}).get(metric, [])
        for place in reversed(range(len(listed))):
            if _as_typed(listed[place]["passage"]) == _as_typed(passage):
                del listed[place]


def _as_typed(text: str) -> str:
    """A browser sends each line's end as two characters."""
    return "\n".join(text.strip().splitlines())


@contextmanager
def _editing_config(project: Project) -> Iterator[Any]:
    path = (project.folder / CONFIG_FILE).resolve()
    with _CONFIG_LOCK:
        text = decode(read_bytes(path, MAX_TEXT_BYTES))
        config = tomlkit.parse("\n".join(re.split(r"\r\n?", text)))
        yield config
        # Written in place, so that the file keeps its owner and permissions.
        path.write_text(tomlkit.dumps(config), "utf-8", newline="\r\n" if "\r\n" in text else "\n")
