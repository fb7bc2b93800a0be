"""The drafts and tasks that one board is made from."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from draftjury.datasets.model import DraftId, Task, natural_order
from draftjury.frozen import Frozen
from draftjury.metrics.format_rules import task_format
from draftjury.metrics.length import word_range
from draftjury.scoring.assignment import StoredTask
from draftjury.scoring.combine import DraftScore
from draftjury.store.tables import EntryRow
from draftjury.store.texts import Texts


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
        scored = None if row.score is None else DraftScore(row.score, json.loads(row.metrics or "{}"))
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


def entry_order(entry: Entry) -> tuple[Any, ...]:
    return entry.id.task, entry.id.writer, natural_order(entry.id.draft)


def store_task(task: Task, texts: Texts) -> StoredTask:
    brief, research, reference = (
        texts.add(text) if text else None for text in (task.brief, task.research, task.reference)
    )
    return StoredTask(
        id=task.id,
        brief=brief,
        research=research,
        reference=reference,
        word_range=word_range(task),
        category=task.category,
        format=task_format(task),
    )
