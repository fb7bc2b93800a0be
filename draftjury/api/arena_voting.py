"""People's votes and ratings: who may give them, and how. None of it needs a key or a model judge."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from draftjury.arena import reviewers
from draftjury.arena.ballots import StoredBallot, load_ballots
from draftjury.arena.counting import current_poll, excluded_votes
from draftjury.arena.lineup import writer_labs
from draftjury.arena.reviewers import Invitation as Invitation
from draftjury.arena.reviewers import InvitationError as InvitationError
from draftjury.arena.reviewers import Reviewer as Reviewer
from draftjury.arena.snapshots import Exclusion
from draftjury.arena.voting import BlindMatch as BlindMatch
from draftjury.arena.voting import Receipt as Receipt
from draftjury.arena.voting import Reveal as Reveal
from draftjury.arena.voting import (
    choose,
    deal_ballot,
    drop_ballot,
    is_outdated,
    named_texts,
    open_ballot,
    reveal,
    show,
)
from draftjury.datasets.model import DraftId
from draftjury.errors import DraftjuryError, InputError
from draftjury.frozen import Frozen
from draftjury.metrics.rubric import Question
from draftjury.scoring.cohort import Cohort, gather, opened, project_setup
from draftjury.scoring.judging import copies
from draftjury.store import queries
from draftjury.store.database import Database, connect
from draftjury.store.tables import BoardRow, GeneratedRow, RevisionRow
from draftjury.versions.config import CONFIG_FILE, Config, data_locations

if TYPE_CHECKING:
    from draftjury.api.project import Project
    from draftjury.api.records import Records
    from draftjury.arena.ballots import Choice

_CHOICES: dict[str, "Choice"] = {"a": "a", "b": "b", "tie": "tie", "neither": "tie"}


def invite(project: "Project", name: str, *, token: str | None = None) -> Invitation:
    """A personal token, which is not stored and cannot be shown again. By default it is drawn at random."""
    with connect(project.location) as database:
        return reviewers.invite(database, name, token)


def revoke(project: "Project", name: str) -> Reviewer:
    """Stop a reviewer's token from working. Their votes so far still count."""
    with connect(project.location) as database:
        number = reviewers.revoke(database, name).number
    return _listed(project, number)


def quarantine(project: "Project", name: str, reason: str) -> Reviewer:
    """Keep all of a reviewer's votes, past and future, out of new boards."""
    with connect(project.location) as database:
        number = reviewers.quarantine(database, name, reason).number
    return _listed(project, number)


def release(project: "Project", name: str) -> Reviewer:
    """End a quarantine."""
    with connect(project.location) as database:
        number = reviewers.quarantine(database, name, None).number
    return _listed(project, number)


def _listed(project: "Project", number: int) -> Reviewer:
    return next(each for each in list_reviewers(project) if each.number == number)


def list_reviewers(records: "Records") -> list[Reviewer]:
    """Everyone who was invited, with their standing and, in a project, the votes that do not count."""
    from draftjury.api.project import Project

    with records.reading() as database:
        listed = [reviewers.describe(database, row) for row in reviewers.standings(database).values()]
        if isinstance(records, Project) and any(each.votes for each in listed):
            # Who was invited must stay in view while a draft or the config cannot be read.
            with suppress(DraftjuryError):
                setup = project_setup(database, records.folder)
                poll, ballots = current_poll(database, gather(database, setup)), load_ballots(database)
                excluded = excluded_votes(database, setup.config.arena.people, poll, ballots)
                return [_with_exclusions(each, ballots, excluded) for each in listed]
        return listed


def _with_exclusions(
    reviewer: Reviewer, ballots: Sequence[StoredBallot], excluded: Mapping[tuple[str, int], Exclusion]
) -> Reviewer:
    own = {each.row.id for each in ballots if each.row.reviewer == reviewer.number}
    reasons = Counter(why for (ballot, _), why in excluded.items() if ballot in own)
    return reviewer.model_copy(update={"not_counted": dict(reasons.most_common())})


@dataclass(frozen=True)
class _Pool:
    state: object
    cohort: Cohort
    config: Config
    copies: Container[DraftId]
    """These would show a reviewer the reference."""


def _state_of(project: "Project") -> object:
    """It changes whenever the drafts or tasks may have, and costs far less than reading them."""
    places = [project.folder / CONFIG_FILE, *data_locations(project.folder)]
    files = [
        Path(root, name)
        for place in places
        for root, _, names in os.walk(place, followlinks=True)
        for name in names
    ]
    stats = {}
    for path in (*places, *files):
        with suppress(OSError):
            stats[path] = (found := path.stat()).st_mtime_ns, found.st_size
    with project.reading() as database:
        return stats, len(queries.column(database, GeneratedRow, "seq"))


class BlindDraft(Frozen):
    """A draft to rate, with nothing that tells who wrote it or what the judges gave."""

    code: str
    brief: str
    text: str
    questions: tuple[Question, ...]
    left: int
    """The drafts that this reviewer has yet to rate, with this one."""


@dataclass
class Voting:
    """Keep one for as long as a server runs: it reads the project's drafts again only when they change.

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
        An open ballot whose drafts or task have changed gives way to a new one.
        """
        name, pool = self.reviewer(token).name.casefold(), self._fresh_pool()
        inputs = pool.cohort.inputs
        drafts = [
            entry
            for entry in pool.cohort.entries
            if not entry.failure
            and entry.id not in pool.copies
            and entry.id.writer not in inputs.barred
            and entry.id.writer.casefold() != name
        ]
        with self._as_reviewer(token) as (database, number):
            ballot = open_ballot(database, number)
            outdated = bool(ballot and is_outdated(ballot, drafts, inputs.tasks))
            if ballot and outdated:
                drop_ballot(database, number, ballot.row.id)
            ballot = open_ballot(database, number) or deal_ballot(
                database, number, 4 if bracket else 2, drafts, inputs.tasks, writer_labs(pool.config)
            )
            match = show(database, ballot) if ballot else None
            return match and match.model_copy(update={"is_replacement": outdated})

    def skip(self, token: str, ballot: str) -> None:
        """Give up an open ballot. Its pair is not dealt to this reviewer again."""
        with self._as_reviewer(token) as (database, number):
            drop_ballot(database, number, ballot)

    def not_counted(self, token: str, ballot: str | None = None) -> dict[Exclusion, int]:
        """How many of this reviewer's votes, on one ballot or on all, do not count, by reason."""
        number, pool = self.reviewer(token).number, self._fresh_pool()
        with self.project.reading() as database:
            poll, own = current_poll(database, pool.cohort), load_ballots(database, reviewer=number)
            excluded = excluded_votes(database, pool.config.arena.people, poll, own, hopeful=bool(ballot))
        return dict(Counter(why for (name, _), why in excluded.items() if ballot in (None, name)))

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

    def next_draft(self, token: str) -> BlindDraft | None:
        """A scored draft for this reviewer to rate, or None where they have seen them all."""
        from draftjury.checks.rated import next_to_rate, read_scored

        reviewer = self.reviewer(token)
        with self.project.reading() as database:
            if not any(queries.newest(database, table) for table in (BoardRow, RevisionRow)):
                return None
            scored, named = (
                read_scored(database),
                named_texts(load_ballots(database, reviewer=reviewer.number)),
            )
            waiting = [
                draft
                for draft in next_to_rate(database, scored, reviewer.number)
                if draft.writer.casefold() != reviewer.name.casefold()
                and scored.by_id[draft].text not in named
            ]
            if not waiting:
                return None
            return BlindDraft(
                code=scored.codes[waiting[0]],
                brief=scored.brief(database, waiting[0].task),
                text=scored.text(database, waiting[0]),
                questions=scored.questions(waiting[0]),
                left=len(waiting),
            )

    def rate(self, token: str, code: str, levels: Mapping[str, int], *, note: str = "") -> None:
        """Store a level from 1 to 5 for any of a draft's metrics. With none, the draft is skipped."""
        from draftjury.checks.rated import keep_rating, read_scored

        with self._as_reviewer(token) as (database, number):
            keep_rating(database, read_scored(database), number, code, levels, note)

    @contextmanager
    def _as_reviewer(self, token: str) -> Iterator[tuple[Database, int]]:
        with connect(self.project.location) as database, database.writing():
            yield database, reviewers.holder_of(database, token).number

    def _fresh_pool(self) -> _Pool:
        state = _state_of(self.project)
        if self._pool is None or self._pool.state != state:
            with opened(self.project.folder, self.project.location) as (database, setup):
                cohort = gather(database, setup)
                self._pool = _Pool(state, cohort, setup.config, copies(database, setup, cohort))
        return self._pool
