"""People's ballots as they are stored: what was dealt, when each match was shown, and what was chosen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from draftjury.arena.brackets import Bracket, Choice, Match, Result, next_match, results
from draftjury.datasets.model import DraftId
from draftjury.frozen import Frozen
from draftjury.hashing import hash_json
from draftjury.scoring.assignment import StoredTask
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BallotRow, ChoiceRow, ShowingRow

NAMES = -1
"""The `match` of a showing that revealed the writers."""


class DealtDraft(Frozen):
    id: DraftId
    text: str
    words: int
    lab: str | None


class Deal(Frozen):
    task: StoredTask
    bracket: Bracket
    drafts: dict[str, DealtDraft]
    """By the hash of the text, which is how the bracket knows them."""

    def stamp(self, text: str) -> str:
        return draft_stamp(self.task, self.drafts[text].id.writer, text)


def task_stamp(task: StoredTask) -> str:
    """Changes with any of the task's texts."""
    return hash_json([task.id, task.brief, task.research, task.reference])


def draft_stamp(task: StoredTask, writer: str, text: str | None) -> str:
    """What a vote is about. Renaming the draft's file leaves it the same."""
    return f"{task_stamp(task)} {text} {writer}"


@dataclass(frozen=True)
class StoredBallot:
    row: BallotRow
    deal: Deal
    showings: dict[int, ShowingRow]
    """By match, from 0."""
    choices: Sequence[ChoiceRow]

    @property
    def picks(self) -> list[Choice]:
        return [cast(Choice, row.choice) for row in self.choices]

    @property
    def results(self) -> tuple[Result, ...]:
        return results(self.deal.bracket, self.picks)

    @property
    def is_complete(self) -> bool:
        return len(self.choices) == self.deal.bracket.length

    @property
    def pending(self) -> Match | None:
        return next_match(self.deal.bracket, self.picks)


def load_ballots(database: Database, *, through: int | None = None, **equal: object) -> list[StoredBallot]:
    """Oldest first, as they stood at the record numbered `through`."""
    last = through or float("inf")
    rows = [row for row in queries.rows(database, BallotRow, **equal) if row.seq <= last]
    ids = [row.id for row in rows]
    showings: dict[str, dict[int, ShowingRow]] = defaultdict(dict)
    choices = defaultdict(list)
    for showing in queries.rows_among(database, ShowingRow, "ballot", ids):
        if showing.seq <= last:
            showings[showing.ballot][showing.match] = showing
    for choice in queries.rows_among(database, ChoiceRow, "ballot", ids):
        if choice.seq <= last:
            choices[choice.ballot].append(choice)
    return [
        StoredBallot(row, Deal.model_validate_json(row.content), showings[row.id], choices[row.id])
        for row in rows
    ]
