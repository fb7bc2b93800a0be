"""Votes as columns, so that millions fit in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from draftjury.datasets.tables import Codes, Column
from draftjury.datasets.vote import Vote, Winner

A, B, TIE, NEITHER = range(4)
WINNERS: tuple[Winner, ...] = get_args(Winner)
UNKNOWN = -1
REASON_SEPARATOR = "\n"


@dataclass(frozen=True, eq=False)
class VoteTable:
    """The fields of `Vote`. Those of the two sides have two rows, the side shown first on top.

    A column's values are sorted and start with "", which stands for a name that is not known, so codes do not
    depend on the order of the votes. Numbers and truths that are not known are UNKNOWN.
    """

    writer: Column
    draft: Column
    lab: Column
    words: Codes
    passed: Codes
    winner: Codes
    task: Column
    category: Column
    judge: Column
    judge_lab: Column
    person: Codes
    reasons: Column
    notes: tuple[str, ...] = ()


def sorted_column(*sides: Column) -> Column:
    """One column, or two that share their values."""
    values = sorted({""}.union(*(side.values for side in sides)))
    place = {value: code for code, value in enumerate(values)}
    codes = [np.array([place[value] for value in side.values], np.int32)[side.codes] for side in sides]
    return Column(tuple(values), codes[0] if len(sides) == 1 else np.stack(codes))


def vote_table(votes: Iterable[Vote]) -> VoteTable:
    listed = list(votes)
    sides = [vote.a for vote in listed], [vote.b for vote in listed]
    return VoteTable(
        writer=_names(*([side.writer for side in each] for each in sides)),
        draft=_names(*([side.draft for side in each] for each in sides)),
        lab=_names(*([side.lab for side in each] for each in sides)),
        words=np.stack([_numbers([side.words for side in each]) for each in sides]),
        passed=np.stack([_numbers([side.passed for side in each]) for each in sides]),
        winner=_numbers([WINNERS.index(vote.winner) for vote in listed]),
        task=_names([vote.task for vote in listed]),
        category=_names([vote.category for vote in listed]),
        judge=_names([vote.judge for vote in listed]),
        judge_lab=_names([vote.judge_lab for vote in listed]),
        person=_numbers([vote.person for vote in listed]),
        reasons=_names([REASON_SEPARATOR.join(vote.reasons) for vote in listed]),
    )


def _names(*sides: Sequence[str | None]) -> Column:
    return sorted_column(
        *(Column(tuple(name or "" for name in side), np.arange(len(side), dtype=np.int32)) for side in sides)
    )


def _numbers(values: Sequence[int | None]) -> Codes:
    return np.array([UNKNOWN if value is None else value for value in values], np.int32)
