"""Tasks, drafts and votes."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from draftjury.frozen import Frozen

_DIGITS = re.compile("([0-9]+)")
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Winner = Literal["a", "b", "tie", "neither"]


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Words = Annotated[int, Field(ge=0, le=10_000_000), BeforeValidator(_not_a_switch)]
_Sentences = Annotated[int, Field(ge=1, le=10_000_000), BeforeValidator(_not_a_switch)]
Phrases = Annotated[tuple[_Phrase, ...], BeforeValidator(_listed)]


class Task(Frozen):
    """A brief, with what it may come with. An absent or blank text is None."""

    id: str
    brief: str
    research: str | None = None
    reference: str | None = None
    target_words: _Words | None = None
    min_words: _Words | None = None
    max_words: _Words | None = None
    category: str | None = None
    video_seconds: Annotated[float, Field(gt=0), BeforeValidator(_not_a_switch)] | None = None
    min_sentences: _Sentences | None = None
    max_sentences: _Sentences | None = None
    required_text: Phrases = ()
    banned_text: Phrases = ()
    allowed_text: Phrases = ()
    """The team's own names and phrases, which are never slop, copying or unsupported."""
    layout: str | None = None
    """How its drafts are laid out, where that is not to be guessed."""
    reference_sets_length: bool = True

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if 0 in (self.target_words, self.max_words):
            raise ValueError("target_words and max_words must be above 0. For no limit, leave them out")
        lengths = {
            "min_words": self.min_words,
            "target_words": self.target_words,
            "max_words": self.max_words,
        }
        given = [(name, words) for name, words in lengths.items() if words is not None]
        for (lower, low), (upper, high) in pairwise(given):
            if low > high:
                raise ValueError(f"{lower} ({low}) is above {upper} ({high}). Correct one of them")
        if self.min_sentences and self.max_sentences and self.min_sentences > self.max_sentences:
            raise ValueError(
                f"min_sentences ({self.min_sentences}) is above max_sentences ({self.max_sentences}). "
                "Correct one of them"
            )
        return self


class DraftId(NamedTuple):
    task: str
    writer: str
    draft: str

    def __str__(self) -> str:
        return "/".join(self)


@dataclass(frozen=True)
class Draft:
    id: DraftId
    text: str


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts draft 2 before draft 10."""
    parts = _DIGITS.split(name)
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)], name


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
