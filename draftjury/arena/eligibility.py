"""Which of people's votes count. Every vote is kept; one that does not count carries the reason."""

from collections import Counter
from collections.abc import Container, Iterable
from datetime import UTC
from typing import Literal

from pydantic import AwareDatetime

from draftjury.elo.arena_settings import EligibilityRules
from draftjury.frozen import Frozen

Lapse = Literal["retired", "writer unranked", "task changed", "draft changed"]
Exclusion = Literal[
    "not invited", "quarantined", "incomplete", "too fast", Lapse, "pair cap", "weekly cap", "person cap"
]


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
