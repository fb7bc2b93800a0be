"""The tasks and drafts that a board is made from, and what one version asks of them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pydantic import Field, TypeAdapter
from pydantic_core import from_json, to_json

from draftjury.datasets.model import DraftId, Task, natural_order
from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.judges.protocol import Answers, Case
from draftjury.metrics.format_rules import FormatResult, TaskFormat, check_format, has_rules, task_format
from draftjury.metrics.measurements import WordRange, word_range
from draftjury.metrics.rubric import Metric, Question
from draftjury.store.database import Database
from draftjury.store.tables import EntryRow
from draftjury.store.texts import Texts, load_text
from draftjury.versions import keys
from draftjury.versions.version import Seat, Version

_THEIR_WORDS = re.compile(r" \(.*\)", re.DOTALL)
# JSON escapes the quotation marks inside a string, so a judge's own words cannot look like these fields.
_JUDGES_WORDS = {
    f'"{name}":""': re.compile(rf'"{name}":"(?>(?:[^"\\]++|\\.)+)"') for name in ("explanation", "note")
}
_INPUT_NAMES = {"brief": "brief", "research": "research packet", "reference": "reference"}


class StoredTask(Frozen):
    """A task with its texts replaced by their hashes, so that it can be shown without them."""

    id: str
    brief: str | None
    research: str | None
    reference: str | None
    word_range: WordRange | None
    category: str | None
    format: TaskFormat | None = None
    layout: str | None = None
    allowed_text: str | None = None
    """Of the phrases, as a JSON list. A house's are words from its scripts."""

    @property
    def hashes(self) -> keys.TaskHashes:
        return self.brief, self.research, self.reference


@dataclass(frozen=True)
class Assignment:
    version: Version
    task: StoredTask
    metrics: tuple[Metric, ...]
    """Those that apply to this task."""
    left_out: Mapping[str, str]
    """The others, each with its reason."""
    questions: tuple[Question, ...]
    context: str
    """A hash of all that a judge sees, apart from the draft."""

    @property
    def panel(self) -> tuple[Seat, ...]:
        """Nobody, where code scores every metric."""
        return self.version.panel if self.questions else ()

    def paid_key(self, seat: Seat, text: str) -> str:
        return keys.judgment_key(seat.hash, self.context if seat.is_model else self._context_in_process, text)

    @cached_property
    def _context_in_process(self) -> str:
        return keys.with_reading_rules(self.context, self.task.layout, self.task.allowed_text)

    def reading_keys(self, text: str, judges: Collection[str] | None = None) -> dict[str, str]:
        """By judge: for the whole panel, or for those named."""
        seats = [seat for seat in self.panel if judges is None or seat.name in judges]
        return {seat.name: keys.reading_key(self.paid_key(seat, text), seat.reader) for seat in seats}

    def paid_keys(self, text: str, judges: Collection[str] | None = None) -> dict[str, str]:
        return {judge: keys.paid_key(key) for judge, key in self.reading_keys(text, judges).items()}

    def measurement_key(self, text: str) -> str:
        return keys.measurement_key(self._measures, self.task.reference, text, self.task.research)

    @cached_property
    def _measures(self) -> str:
        return keys.with_reading_rules(self.version.measures, self.task.layout, self.task.allowed_text)


def assign(version: Version, task: StoredTask) -> Assignment:
    assignment = _assigned(version, task)
    if not any(metric.weight for metric in assignment.metrics):
        reasons = " ".join(f"{name}: {why}" for name, why in assignment.left_out.items())
        raise InputError(f'No weighted metric applies to the task "{task.id}". {reasons} Add what it lacks.')
    return assignment


def _assigned(version: Version, task: StoredTask) -> Assignment:
    left_out = {metric.name: why for metric in version.rubric.metrics if (why := _lacking(metric, task))}
    metrics = tuple(metric for metric in version.rubric.metrics if metric.name not in left_out)
    questions = tuple(metric.question for metric in metrics if metric.scored_by != "code")
    context = version.true_key(keys.scoring_context(questions, version.style_guide, task.hashes))
    return Assignment(version, task, metrics, left_out, questions, context)


def assign_all(version: Version, tasks: Mapping[str, StoredTask]) -> dict[str, Assignment]:
    """A task to which no weighted metric applies spoils only its own drafts."""
    return {name: _assigned(version, task) for name, task in tasks.items()}


def _lacking(metric: Metric, task: StoredTask) -> str | None:
    if metric.name == "length" and metric.scored_by != "judges" and task.word_range is None:
        return "The task has no length target."
    absent = [_INPUT_NAMES[name] for name in metric.needs if getattr(task, name) is None]
    return f"The task has no {' or '.join(absent)}." if absent else None


@dataclass(frozen=True, slots=True)
class DraftScore:
    score: float
    metrics: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Entry:
    """A draft on its way to a board. When it gets there it has a score or a failure."""

    id: DraftId
    text: str | None
    """A hash. None for a draft that was never written."""
    generated_by: str | None = None
    """The key of the job that was to write it."""
    failure: str | None = None
    scored: DraftScore | None = None

    @classmethod
    def from_row(cls, row: EntryRow) -> "Entry":
        scored = None if row.score is None else DraftScore(row.score, from_json(row.metrics or "{}"))
        return cls(DraftId(row.task, row.writer, row.draft), row.text, row.generated_by, row.failure, scored)

    def to_row(self, board: int) -> EntryRow:
        return EntryRow(
            board=board,
            **self.id._asdict(),
            text=self.text,
            generated_by=self.generated_by,
            failure=self.failure,
            score=self.scored.score if self.scored else None,
            metrics=json.dumps(self.scored.metrics) if self.scored else None,
        )


class Inputs(Frozen):
    """All that a board depends on, apart from its version and its entries."""

    tasks: dict[str, StoredTask]
    barred: dict[str, str] = Field(default_factory=dict)
    """Writers who get no rank whatever their scores, with the reason."""
    retired: tuple[str, ...] = ()
    """Barred writers for whom nothing more is paid."""
    writer_labs: dict[str, str] = Field(default_factory=dict)
    judge_labs: dict[str, str] = Field(default_factory=dict)
    models: dict[str, str] = Field(default_factory=dict)
    """Each model writer's model and settings."""


def entry_order(entry: Entry) -> tuple[Any, ...]:
    return entry.id.task, entry.id.writer, natural_order(entry.id.draft)


def store_task(task: Task, texts: Texts, spelling: Callable[[str], str] = str) -> StoredTask:
    from draftjury.text.speech import spoken

    # A reference in which nothing is spoken is no standard for anything.
    said = task.reference if task.reference and spoken(task.reference).words else None
    brief, research, reference = (
        texts.add(spelling(text)) if text else None for text in (task.brief, task.research, said)
    )
    return StoredTask(
        id=task.id,
        brief=brief,
        research=research,
        reference=reference,
        word_range=word_range(task),
        category=task.category,
        format=task_format(task),
        layout=task.layout,
        allowed_text=texts.add(json.dumps(sorted(task.allowed_text))) if task.allowed_text else None,
    )


def allowed_phrases(task: StoredTask, text_of: Callable[[str], str | None]) -> tuple[str, ...]:
    return tuple(json.loads((task.allowed_text and text_of(task.allowed_text)) or "[]"))


@cache
def _adapter() -> TypeAdapter[Answers]:
    return TypeAdapter(Answers)


def merged(parts: Iterable[Answers]) -> Answers:
    return {metric: answer for part in parts for metric, answer in part.items()}


def dump_answers(answers: Answers) -> str:
    return to_json(answers).decode()


def load_answers(stored: str) -> Answers:
    return _adapter().validate_json(stored)


def unexplained(stored: str) -> str:
    """Stored answers without the judge's own words. Quotes stay, being places in the draft."""
    for emptied, field in _JUDGES_WORDS.items():
        stored = field.sub(emptied, stored)
    return stored


def dump_scores(answers: Answers) -> str:
    return json.dumps({metric: answer.raw for metric, answer in answers.items()})


def case_for(assignment: Assignment, draft: str, text_of: Callable[[str], str | None]) -> Case:
    task = assignment.task
    brief, research, reference = (
        text_of(name) if name else None for name in (task.brief, task.research, task.reference)
    )
    return Case(
        assignment.questions,
        assignment.version.style_guide,
        brief or "",
        research,
        reference,
        draft,
        task.layout,
        allowed_phrases(task, text_of),
    )


def format_results(version: Version, task: StoredTask, draft: str) -> tuple[FormatResult, ...]:
    return check_format(draft, version.rubric.format, task.format, task.word_range, task.layout)


def format_passes(
    database: Database, version: Version, inputs: Inputs, entries: Sequence[Entry]
) -> dict[DraftId, bool]:
    """For each entry that has rules to meet and has not failed."""
    rules = version.rubric.format
    ruled = {
        name: task for name, task in inputs.tasks.items() if has_rules(rules, task.format, task.word_range)
    }
    return {
        entry.id: all(
            result.passed
            for result in format_results(version, ruled[entry.id.task], load_text(database, entry.text))
        )
        for entry in entries
        if entry.id.task in ruled and entry.text and not entry.failure
    }


def data_hash(inputs: Inputs, entries: Sequence[Entry]) -> str:
    return keys.data_hash(inputs, ((entry.id, entry.text, entry.failure) for entry in entries))


def spoiled_tasks(entries: Sequence[Entry]) -> set[str]:
    """Where every draft of several writers has failed, the fault is the task's, and no writer's."""
    writers = defaultdict(set)
    for entry in entries:
        writers[entry.id.task].add(entry.id.writer)
    scorable = {entry.id.task for entry in entries if not entry.failure}
    return {task for task in writers if scorable and task not in scorable and len(writers[task]) > 1}


def own_words(reason: str) -> str:
    """Without what a model or its server said, in brackets. It saw the packet, and a board is public."""
    return _THEIR_WORDS.sub("", reason)


def failed_draft(draft: DraftId, reason: str) -> str:
    return f"Draft {draft.draft} of {draft.task} is missing or has failed. {reason}"
