"""From people's ballots to votes, and from those that count to a board."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from draftjury.arena.ballots import DealtDraft, StoredBallot, load_ballots
from draftjury.arena.eligibility import Ballot, Decision, exclusions
from draftjury.arena.reviewers import standings
from draftjury.arena.snapshots import Count, ExcludedVote, rated
from draftjury.datasets.vote import Side, Vote
from draftjury.errors import IncompleteError
from draftjury.frozen import Frozen
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import ChoiceRow, ReviewerRow
from draftjury.versions.version import Version


class Poll(Frozen):
    """All that a board of people's votes depends on, apart from its version and the ballots."""

    through: int
    """The place in the chain of the last vote or change of quarantine."""


@dataclass(frozen=True)
class CastVote:
    vote: Vote
    both_need_work: bool
    excluded: ExcludedVote | None


def current_poll(database: Database) -> Poll | None:
    last = queries.newest(database, ChoiceRow)
    if last is None:
        return None
    through, quarantined = last.seq, dict[int, bool]()
    for row in queries.rows(database, ReviewerRow):
        if quarantined.get(row.number, False) != row.quarantined:
            through, quarantined[row.number] = max(through, row.seq), row.quarantined
    return Poll(through=through)


def cast_votes(database: Database, version: Version, poll: Poll) -> list[CastVote]:
    ballots = load_ballots(database, through=poll.through)
    reviewers = standings(database, through=poll.through)
    reasons = exclusions(
        map(_timed, ballots),
        version.arena.people,
        invited=set(map(str, reviewers)),
        quarantined={str(number) for number, row in reviewers.items() if row.quarantined},
    )
    cast = []
    for ballot in ballots:
        row = ballot.row
        for place, (vote, flagged) in enumerate(_votes(ballot)):
            why = reasons.get((row.id, place))
            excluded = why and ExcludedVote(ballot=row.id, match=place + 1, reviewer=row.reviewer, reason=why)
            cast.append(CastVote(vote, flagged, excluded))
    return cast


def voted_board(version: Version, cast: Sequence[CastVote]) -> Count:
    counted = [each for each in cast if each.excluded is None]
    excluded = tuple(each.excluded for each in cast if each.excluded)
    if not counted:
        reasons = ", ".join(
            f"{why}: {count:,}" for why, count in Counter(each.reason for each in excluded).items()
        )
        raise IncompleteError(
            f"None of people's votes counts yet ({reasons}). Collect more, or see [arena.people]."
        )
    board = rated((each.vote for each in counted), version, "people")
    flagged = sum(each.both_need_work for each in counted)
    return board.model_copy(update={"excluded": excluded, "both_need_work": flagged})


def _timed(ballot: StoredBallot) -> Ballot:
    decisions = (
        Decision(
            drafts=(result.a, result.b),
            shown=datetime.fromisoformat(ballot.showings[place].created),
            answered=datetime.fromisoformat(ballot.choices[place].created),
        )
        for place, result in enumerate(ballot.results)
    )
    reviewer = str(ballot.row.reviewer)
    return Ballot(
        id=ballot.row.id, reviewer=reviewer, complete=ballot.is_complete, decisions=tuple(decisions)
    )


def _votes(ballot: StoredBallot) -> Iterator[tuple[Vote, bool]]:
    deal = ballot.deal
    for result, row in zip(ballot.results, ballot.choices, strict=True):
        vote = Vote(
            a=_side(deal.drafts[result.a]),
            b=_side(deal.drafts[result.b]),
            winner="neither" if result.choice == "tie" and row.both_need_work else result.choice,
            task=deal.task.id,
            category=deal.task.category,
            judge=f"reviewer {ballot.row.reviewer}",
            person=True,
        )
        yield vote, row.both_need_work


def _side(draft: DealtDraft) -> Side:
    return Side(writer=draft.id.writer, draft=draft.id.draft, lab=draft.lab, words=draft.words)
