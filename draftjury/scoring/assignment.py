"""What one version asks of the drafts for one task, and the keys under which the answers are kept."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.hashing import hash_json, hash_text
from draftjury.metrics.format_rules import TaskFormat
from draftjury.metrics.length import WordRange
from draftjury.metrics.rubric import Metric, Question
from draftjury.versions.version import Seat, Version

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

    def judgment_key(self, seat: Seat, text: str) -> str:
        return hash_text(f"judgment {seat.hash} {self.context} {text}")

    def judgment_keys(self, text: str, judges: Collection[str] | None = None) -> dict[str, str]:
        """By judge: for the whole panel, or for those named."""
        seats = [seat for seat in self.panel if judges is None or seat.name in judges]
        return {seat.name: self.judgment_key(seat, text) for seat in seats}

    def measurement_key(self, text: str) -> str:
        return hash_text(f"measurement {self.version.measures} {self.task.reference or '-'} {text}")


def assign(version: Version, task: StoredTask) -> Assignment:
    left_out = {metric.name: why for metric in version.rubric.metrics if (why := _lacking(metric, task))}
    metrics = tuple(metric for metric in version.rubric.metrics if metric.name not in left_out)
    if not any(metric.weight for metric in metrics):
        reasons = " ".join(f"{name}: {why}" for name, why in left_out.items())
        raise InputError(f'No weighted metric applies to the task "{task.id}". {reasons} Add what it lacks.')
    questions = tuple(metric.question for metric in metrics if metric.scored_by != "code")
    asked = [question.model_dump() for question in questions]
    context = hash_json([asked, version.style_guide, task.brief, task.research, task.reference])
    return Assignment(version, task, metrics, left_out, questions, context)


def assign_all(version: Version, tasks: Mapping[str, StoredTask]) -> dict[str, Assignment]:
    return {name: assign(version, task) for name, task in tasks.items()}


def _lacking(metric: Metric, task: StoredTask) -> str | None:
    if metric.name == "length" and metric.scored_by != "judges" and task.word_range is None:
        return "The task has no length target."
    absent = [_INPUT_NAMES[name] for name in metric.needs if getattr(task, name) is None]
    return f"The task has no {' or '.join(absent)}." if absent else None
