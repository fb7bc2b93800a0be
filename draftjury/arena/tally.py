"""From people's ballots to votes, and from those that count to a board."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from draftjury.arena.ballots import DealtDraft, StoredBallot, load_ballots
from draftjury.arena.eligibility import Ballot, Decision, Lapse, exclusions
from draftjury.arena.poll import Poll
from draftjury.arena.ratings.board import UnrankedWriter
from draftjury.arena.reviewers import standings
from draftjury.arena.snapshots import Count, ExcludedVote, rated
from draftjury.datasets.vote import Side, Vote
from draftjury.store.database import Database
from draftjury.versions.version import Version

_AS_CAST = "Gates and format rules play no part in people's votes, so a draft that breaks one can still win."
_LAPSES = get_args(Lapse)


@dataclass(frozen=True)
class CastVote:
    vote: Vote
    both_need_work: bool
    excluded: ExcludedVote | None


def cast_votes(database: Database, version: Version, poll: Poll) -> list[CastVote]:
    ballots = load_ballots(database, through=poll.through)
    reviewers = standings(database, through=poll.through)
    reasons = exclusions(
        (_timed(ballot, poll) for ballot in ballots),
        version.arena.people,
        invited=set(map(str, reviewers)),
        quarantined={str(number) for number, row in reviewers.items() if row.quarantined},
    )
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


def _timed(ballot: StoredBallot, poll: Poll) -> Ballot:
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
    return Ballot(
        id=ballot.row.id, reviewer=reviewer, complete=ballot.is_complete, decisions=tuple(decisions)
    )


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
