from datetime import datetime, timedelta

import pytest

from draftjury.arena.counting import Ballot, Decision, exclusions
from draftjury.elo.standings import EligibilityRules

MONDAY = datetime.fromisoformat("2026-03-02T00:00+00:00")


def ballot(name, *, reviewer="ann", hours=0, seconds=10, drafts=None, complete=True, start=MONDAY):
    answered = start + timedelta(hours=hours)
    shown = answered - timedelta(seconds=seconds)
    decision = Decision(drafts=drafts or (name, "other"), shown=shown, answered=answered)
    return Ballot(id=name, reviewer=reviewer, complete=complete, decisions=(decision,))


def excluded(*ballots, **rules):
    found, backward = (
        exclusions(order, EligibilityRules(**rules), invited={"ann", "bo", "cy"}, quarantined={"cy"})
        for order in (ballots, ballots[::-1])
    )
    assert found == backward
    return {name: reason for (name, _), reason in found.items()}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"reviewer": "stranger"}, "not invited"),
        ({"reviewer": "cy"}, "quarantined"),
        ({"complete": False}, "incomplete"),
        ({"seconds": 2.9}, "too fast"),
        ({"seconds": 3}, None),
    ],
)
def test_each_reason(fields, reason):
    assert excluded(ballot("1", **fields)).get("1") == reason


def test_a_fast_decision_spoils_only_itself():
    decisions = ballot("1").decisions + ballot("2", seconds=1).decisions
    bracket = Ballot(id="1", reviewer="ann", complete=True, decisions=decisions)
    assert exclusions([bracket], EligibilityRules(), invited={"ann"}, quarantined=()) == {
        ("1", 1): "too fast"
    }


def test_the_week_turns_on_monday_in_utc():
    still_sunday = datetime.fromisoformat("2026-03-09T01:00+02:00")
    votes = ballot("1"), ballot("2", start=still_sunday), ballot("3", hours=168), ballot("4", reviewer="bo")
    assert excluded(*votes, per_week=1) == {"2": "weekly cap"}


def test_excluded_votes_do_not_fill_a_cap():
    votes = ballot("1", seconds=0), ballot("2", hours=1), ballot("3", hours=999)
    assert excluded(*votes, per_person=1) == {"1": "too fast", "3": "person cap"}


@pytest.mark.parametrize(
    ("first", "again"), [({}, "pair cap"), ({"seconds": 0}, "pair cap"), ({"complete": False}, None)]
)
def test_a_pair_is_blind_only_until_its_names_are_shown(first, again):
    votes = [ballot("1", drafts=("x", "y"), **first), ballot("2", drafts=("y", "x"), hours=1)]
    found = excluded(*votes, ballot("3", drafts=("x", "y"), hours=2, reviewer="bo"))
    assert (found.get("2"), found.get("3")) == (again, None)
