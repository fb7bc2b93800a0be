"""One verdict on one pair of drafts."""

from typing import Literal

from draftjury.frozen import Frozen

Winner = Literal["a", "b", "tie", "neither"]


class Side(Frozen):
    writer: str
    draft: str | None = None
    lab: str | None = None
    words: int | None = None
    passed: bool | None = None
    """Whether the draft passed every gate."""


class Vote(Frozen):
    """`a` was shown first. Whatever is not known is None."""

    a: Side
    b: Side
    winner: Winner
    task: str | None = None
    category: str | None = None
    judge: str | None = None
    judge_lab: str | None = None
    person: bool | None = None
    reasons: tuple[str, ...] = ()


def gate_winner(a_passed: bool | None, b_passed: bool | None) -> Winner | None:
    """The verdict that the gates force, or None if neither draft failed."""
    if a_passed is False:
        return "neither" if b_passed is False else "b"
    return "a" if b_passed is False else None
