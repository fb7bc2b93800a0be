"""People's votes: who may vote, and the voting itself. None of it needs a key or a model judge."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from draftjury.arena import reviewers
from draftjury.arena.lineup import writer_labs
from draftjury.arena.reviewers import Invitation as Invitation
from draftjury.arena.reviewers import InvitationError as InvitationError
from draftjury.arena.reviewers import Reviewer as Reviewer
from draftjury.arena.voting import BlindMatch as BlindMatch
from draftjury.arena.voting import Receipt as Receipt
from draftjury.arena.voting import Reveal as Reveal
from draftjury.arena.voting import choose, deal_ballot, open_ballot, reveal, show
from draftjury.errors import InputError
from draftjury.scoring.cohort import Cohort, gather, opened
from draftjury.store.database import Database, connect
from draftjury.store.texts import load_text

if TYPE_CHECKING:
    from draftjury.api.project import Project
    from draftjury.api.records import Records
    from draftjury.arena.ballots import Choice

_POOL_SECONDS = 60
_CHOICES: dict[str, "Choice"] = {"a": "a", "b": "b", "tie": "tie", "neither": "tie"}


def invite(project: "Project", name: str) -> Invitation:
    """A personal token, which is not stored and cannot be shown again."""
    with connect(project.location) as database:
        return reviewers.invite(database, name)


def revoke(project: "Project", name: str) -> Reviewer:
    """Stop a reviewer's token from working. Their votes so far still count."""
    with connect(project.location) as database:
        return reviewers.revoke(database, name)


def quarantine(project: "Project", name: str, reason: str) -> Reviewer:
    """Keep all of a reviewer's votes, past and future, out of new boards."""
    with connect(project.location) as database:
        return reviewers.quarantine(database, name, reason)


def release(project: "Project", name: str) -> Reviewer:
    """End a quarantine."""
    with connect(project.location) as database:
        return reviewers.quarantine(database, name, None)


def list_reviewers(records: "Records") -> list[Reviewer]:
    """Everyone who was invited, with their standing."""
    with records.reading() as database:
        return [reviewers.describe(database, row) for row in reviewers.standings(database).values()]


@dataclass(frozen=True)
class _Pool:
    read_at: float
    cohort: Cohort
    labs: dict[str, str]


@dataclass
class Voting:
    """Keep one for as long as a server runs: it reads the project's drafts at most once a minute.

    Threads may share it. Each method raises `InvitationError` for a token that is unknown or revoked.
    """

    project: "Project"
    _pool: _Pool | None = field(default=None, init=False, repr=False)

    def reviewer(self, token: str) -> Reviewer:
        """The holder of a token."""
        with self.project.reading() as database:
            return reviewers.describe(database, reviewers.holder_of(database, token))

    def next_match(self, token: str, *, bracket: bool = False) -> BlindMatch | None:
        """The next match of the reviewer's open ballot, or else of a new pair or bracket of four.

        None where no pair, or no bracket, is left for them. The first call for a match starts its clock.
        """
        with self._as_reviewer(token) as (database, number):
            if ballot := open_ballot(database, number):
                return show(database, ballot)
        pool = self._fresh_pool()
        inputs = pool.cohort.inputs
        with self._as_reviewer(token) as (database, number):
            name = load_text(database, reviewers.holder_of(database, token).name).casefold()
            drafts = [
                entry
                for entry in pool.cohort.entries
                if not entry.failure
                and entry.id.writer not in inputs.barred
                and entry.id.writer.casefold() != name
            ]
            ballot = open_ballot(database, number) or deal_ballot(
                database, number, 4 if bracket else 2, drafts, inputs.tasks, pool.labs
            )
            return show(database, ballot) if ballot else None

    def choose(self, token: str, match: str, choice: str, *, both_need_work: bool = False) -> Receipt:
        """Record "a", "b" or "tie", once. "neither" is a tie in which both need work, and wins for nobody."""
        choice = choice.strip().lower()
        if choice not in _CHOICES:
            raise InputError(f"A choice is one of: {', '.join(_CHOICES)}.")
        with self._as_reviewer(token) as (database, number):
            return choose(database, number, match, _CHOICES[choice], both_need_work or choice == "neither")

    def reveal(self, token: str, ballot: str) -> Reveal:
        """The writers on a finished ballot. Its drafts are then never dealt to this reviewer again."""
        with self._as_reviewer(token) as (database, number):
            return reveal(database, number, ballot)

    @contextmanager
    def _as_reviewer(self, token: str) -> Iterator[tuple[Database, int]]:
        with connect(self.project.location) as database, database.writing():
            yield database, reviewers.holder_of(database, token).number

    def _fresh_pool(self) -> _Pool:
        if self._pool is None or time.monotonic() - self._pool.read_at > _POOL_SECONDS:
            with opened(self.project.folder, self.project.location) as (database, setup):
                cohort = gather(database, setup)
            self._pool = _Pool(time.monotonic(), cohort, writer_labs(setup.config))
        return self._pool
