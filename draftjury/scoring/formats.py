"""A version's format rules, applied to drafts."""

from collections.abc import Sequence

from draftjury.datasets.model import DraftId
from draftjury.metrics.format_rules import FormatResult, check_format, has_rules
from draftjury.scoring.assignment import StoredTask
from draftjury.scoring.entries import Entry, Inputs
from draftjury.store.database import Database
from draftjury.store.texts import load_text
from draftjury.versions.version import Version


def format_results(version: Version, task: StoredTask, draft: str) -> tuple[FormatResult, ...]:
    return check_format(draft, version.rubric.format, task.format, task.word_range)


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
