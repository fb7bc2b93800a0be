"""Which of people's votes count, and their board. A vote that does not count is kept, with the reason."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args

from pydantic import AwareDatetime, Field

from draftjury.arena.ballots import Deal, DealtDraft, StoredBallot, draft_stamp, load_ballots, task_stamp
from draftjury.arena.board import UnrankedWriter
from draftjury.arena.reviewers import standings
from draftjury.arena.snapshots import Count, ExcludedVote, Exclusion, Lapse, Snapshot, is_published, rated
from draftjury.datasets.model import Side, Vote
from draftjury.elo.standings import EligibilityRules
from draftjury.errors import IncompleteError
from draftjury.frozen import Frozen
from draftjury.scoring.cohort import Cohort, gather
from draftjury.scoring.history import version_number
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import ChoiceRow, ReviewerRow, SnapshotRow
from draftjury.versions.setup import Setup
from draftjury.versions.version import Version

_AS_CAST = "Gates and format rules play no part in people's votes, so a draft that breaks one can still win."
_LAPSES = get_args(Lapse)


class Decision(Frozen):
    """One answered match, timed by the server. Each draft's id must be unique in the whole arena."""

    drafts: tuple[str, str]
    shown: AwareDatetime
    answered: AwareDatetime
    lapse: Lapse | None = None
    """What has happened since, if the vote no longer bears on the board."""


class Ballot(Frozen):
    """One reviewer's pair or bracket."""

    id: str
    reviewer: str
    complete: bool
    decisions: tuple[Decision, ...]


def exclusions(
    ballots: Iterable[Ballot],
    rules: EligibilityRules,
    *,
    invited: Container[str],
    quarantined: Container[str],
) -> dict[tuple[str, int], Exclusion]:
    """Why each vote that does not count is left out, by its ballot's id and its place there, from 0.

    The earliest votes fill the caps, whatever the order of `ballots`.
    """
    votes = [(ballot, place, each) for ballot in ballots for place, each in enumerate(ballot.decisions)]
    used: Counter[object] = Counter()
    excluded: dict[tuple[str, int], Exclusion] = {}
    for ballot, place, decision in sorted(votes, key=lambda vote: (vote[2].answered, vote[0].id, vote[1])):
        answered, person = decision.answered.astimezone(UTC), ballot.reviewer
        pair, week = (person, frozenset(decision.drafts)), (person, answered.isocalendar()[:2])
        faults: dict[Exclusion, bool] = {
            "not invited": person not in invited,
            "quarantined": person in quarantined,
            "incomplete": not ballot.complete,
            "too fast": (answered - decision.shown).total_seconds() < rules.min_seconds,
            **({decision.lapse: True} if decision.lapse else {}),
            "pair cap": used[pair] >= rules.per_pair,
            "weekly cap": used[week] >= rules.per_week,
            "person cap": used[person] >= rules.per_person,
        }
        # A complete ballot shows the names, so even a vote that does not count uses up a blind look.
        used[pair] += ballot.complete
        if reason := next((name for name, found in faults.items() if found), None):
            excluded[ballot.id, place] = reason
        else:
            used.update([week, person])
    return excluded


class Poll(Frozen):
    """All that a board of people's votes depends on, apart from its version and the ballots."""

    through: int
    """The place in the chain of the last vote or change of quarantine."""
    changed_tasks: dict[str, str] = Field(default_factory=dict)
    changed_drafts: dict[str, str] = Field(default_factory=dict)
    """Those voted on that have been edited or removed since: their names, by stamp."""
    categories: dict[str, str | None] = Field(default_factory=dict)
    """By task, where it has moved to another."""
    barred: dict[str, str] = Field(default_factory=dict)
    retired: tuple[str, ...] = ()

    def lapse(self, deal: Deal, *texts: str) -> Lapse | None:
        """Why a vote on these drafts no longer counts."""
        writers = {deal.drafts[text].id.writer for text in texts}
        if not writers.isdisjoint(self.retired):
            return "retired"
        if any(writer in self.barred for writer in writers):
            return "writer unranked"
        if task_stamp(deal.task) in self.changed_tasks:
            return "task changed"
        return "draft changed" if any(deal.stamp(text) in self.changed_drafts for text in texts) else None


def current_poll(database: Database, cohort: Cohort) -> Poll:
    last = queries.newest(database, ChoiceRow)
    through, quarantined = last.seq if last else 0, dict[int, bool]()
    for row in queries.rows(database, ReviewerRow):
        if quarantined.get(row.number, False) != row.quarantined:
            through, quarantined[row.number] = max(through, row.seq), row.quarantined
    deals = [ballot.deal for ballot in load_ballots(database, through=through) if ballot.choices]
    dealt, tasks = [deal.task for deal in deals], cohort.inputs.tasks
    current = set(map(task_stamp, tasks.values()))
    current |= {draft_stamp(tasks[each.id.task], each.id.writer, each.text) for each in cohort.entries}
    return Poll(
        through=through,
        changed_tasks={stamp: task.id for task in dealt if (stamp := task_stamp(task)) not in current},
        changed_drafts={
            stamp: str(draft.id)
            for deal in deals
            for text, draft in deal.drafts.items()
            if (stamp := deal.stamp(text)) not in current
        },
        categories={
            task.id: now.category
            for task in dealt
            if (now := tasks.get(task.id, task)).category != task.category
        },
        barred=cohort.inputs.barred,
        retired=cohort.inputs.retired,
    )


@dataclass(frozen=True)
class CastVote:
    vote: Vote
    both_need_work: bool
    excluded: ExcludedVote | None


def excluded_votes(
    database: Database,
    rules: EligibilityRules,
    poll: Poll,
    ballots: Sequence[StoredBallot],
    *,
    hopeful: bool = False,
) -> dict[tuple[str, int], Exclusion]:
    """`hopeful` takes it that each open ballot will be finished."""
    reviewers = standings(database, through=poll.through)
    return exclusions(
        (_timed(ballot, poll, ballot.is_complete or (hopeful and ballot.is_open)) for ballot in ballots),
        rules,
        invited=set(map(str, reviewers)),
        quarantined={str(number) for number, row in reviewers.items() if row.quarantined},
    )


def cast_votes(database: Database, version: Version, poll: Poll) -> list[CastVote]:
    ballots = load_ballots(database, through=poll.through)
    reasons = excluded_votes(database, version.arena.people, poll, ballots)
    cast = []
    for ballot in ballots:
        row = ballot.row
        for place, (vote, flagged) in enumerate(_votes(ballot, poll)):
            why = reasons.get((row.id, place))
            excluded = why and ExcludedVote(ballot=row.id, match=place + 1, reviewer=row.reviewer, reason=why)
            cast.append(CastVote(vote, flagged, excluded))
    return cast


def voted_board(version: Version, poll: Poll, cast: Sequence[CastVote]) -> Count:
    counted = [each for each in cast if each.excluded is None]
    board = rated((each.vote for each in counted), version, "people")
    lapsed = [each.vote for each in cast if each.excluded and each.excluded.reason in _LAPSES]
    unrated = {side.writer for vote in lapsed for side in (vote.a, vote.b)}
    unrated -= {*(row.writer for row in board.rows), *(each.writer for each in board.unranked)}
    reasons = dict.fromkeys(unrated, "None of the votes on its drafts counts any longer.") | poll.barred
    unranked = (UnrankedWriter(writer=writer, reason=why) for writer, why in sorted(reasons.items()))
    notes = [_AS_CAST]
    if lapsed:
        notes.append(
            f"Votes left out as a draft or task has changed, or a writer is unranked: {len(lapsed):,}."
        )
    return board.model_copy(
        update={
            "unranked": (*board.unranked, *unranked),
            "excluded": tuple(each.excluded for each in cast if each.excluded),
            "both_need_work": sum(each.both_need_work for each in counted),
            "notes": (*board.notes, *notes),
        }
    )


def _timed(ballot: StoredBallot, poll: Poll, complete: bool) -> Ballot:
    decisions = (
        Decision(
            drafts=(ballot.deal.stamp(result.a), ballot.deal.stamp(result.b)),
            shown=datetime.fromisoformat(ballot.showings[place].created),
            answered=datetime.fromisoformat(ballot.choices[place].created),
            lapse=poll.lapse(ballot.deal, result.a, result.b),
        )
        for place, result in enumerate(ballot.results)
    )
    reviewer = str(ballot.row.reviewer)
    return Ballot(id=ballot.row.id, reviewer=reviewer, complete=complete, decisions=tuple(decisions))


def _votes(ballot: StoredBallot, poll: Poll) -> Iterator[tuple[Vote, bool]]:
    deal = ballot.deal
    for result, row in zip(ballot.results, ballot.choices, strict=True):
        vote = Vote(
            a=_side(deal.drafts[result.a]),
            b=_side(deal.drafts[result.b]),
            winner="neither" if result.choice == "tie" and row.both_need_work else result.choice,
            task=deal.task.id,
            category=poll.categories.get(deal.task.id, deal.task.category),
            judge=f"reviewer {ballot.row.reviewer}",
            person=True,
        )
        yield vote, row.both_need_work


def _side(draft: DealtDraft) -> Side:
    return Side(writer=draft.id.writer, draft=draft.id.draft, lab=draft.lab, words=draft.words)


class NoVoteCountsError(IncompleteError):
    """Its message holds only counts and fixed reasons, so the public may read it."""


def count_votes(database: Database, setup: Setup) -> tuple[Poll, Snapshot] | None:
    """People's votes as they count now, or None if their last published board still shows that."""
    live = setup.version
    number, poll = (
        version_number(database, live, for_arena=True),
        current_poll(database, gather(database, setup)),
    )
    if is_published(database, "people", number, poll):
        return None
    board = voted_board(live, poll, cast_votes(database, live, poll))
    # An empty board is given only in place of one whose votes have ceased to count.
    if not board.votes and queries.newest(database, SnapshotRow, voters="people") is None:
        reasons = Counter(each.reason for each in board.excluded)
        found = ", ".join(f"{why}: {count:,}" for why, count in reasons.items()) or "nobody has voted"
        raise NoVoteCountsError(
            f"None of people's votes counts yet ({found}). Collect more, or see [arena.people]."
        )
    return poll, Snapshot(**dict(board), version=number, published=None)
