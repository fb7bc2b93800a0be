"""From votes to games: the gates, and joining the two orders of a pair."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets.vote import gate_winner
from draftjury.datasets.vote_table import NEITHER, TIE, UNKNOWN, WINNERS, A, B, VoteTable
from draftjury.elo.cells import Integers

Flags = NDArray[np.bool_]
Whole = NDArray[np.integer]

_SWAPPED = np.array([B, A, TIE, NEITHER], np.int8)
# Indexed by each side's `passed`, where UNKNOWN is the last entry.
_FORCED = np.array(
    [
        [WINNERS.index(forced) if (forced := gate_winner(a, b)) else UNKNOWN for b in (False, True, None)]
        for a in (False, True, None)
    ],
    np.int8,
)


@dataclass(frozen=True, eq=False)
class Games:
    """Sorted by pair of writers, in an order that does not depend on that of the votes.

    `first` is the writer whose name sorts first, and `outcome` is A if it won.
    """

    first: Whole
    second: Whole
    outcome: Whole
    task: Whole
    category: Whole
    judge: Whole
    person: Whole
    drafts: Whole
    """Shared by the games that are known to be on the same two drafts."""
    gated: Flags
    """Whether a failed gate decided it."""
    inconsistent: Flags
    both_orders: Flags
    """Whether it is one judge's only two votes on a pair, one in each order."""
    lean: Whole
    """In both orders: the votes for the first shown, less those for the second."""

    def __len__(self) -> int:
        return len(self.outcome)

    def where(self, chosen: Flags | Whole) -> "Games":
        return Games(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def decided(self) -> "Games":
        """A game that neither writer won says nothing of their order, and links no one."""
        return self.where(self.outcome != NEITHER) if (self.outcome == NEITHER).any() else self


def joint(*columns: Whole) -> Integers:
    """One number for each row, which sorts as the columns do. They hold codes of 0 or more."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if size * width >= 2**63:
            key, size = numbered(key), len(key)
        if width > 1:
            key *= width
            key += column
            size *= width
    return key


def numbered(keys: Whole) -> Integers:
    """The keys renumbered from 0 with no gaps, in the same order."""
    if keys.max(initial=0) <= 4 * len(keys):
        return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    return np.unique(keys, return_inverse=True)[1]


def gate_outcomes(votes: VoteTable) -> Whole:
    """The verdict that each vote's gates force, or UNKNOWN."""
    forced: Whole = _FORCED[votes.passed[0], votes.passed[1]]
    return forced


def contradicts_gates(votes: VoteTable) -> Flags:
    forced = gate_outcomes(votes)
    # Where the other draft's gates are not known, it may have failed too.
    both_may_fail = (votes.passed == UNKNOWN).any(axis=0) & (votes.winner == NEITHER)
    wrong: Flags = (forced != UNKNOWN) & (forced != votes.winner) & ~both_may_fail
    return wrong


def play(votes: VoteTable, counted: Integers) -> tuple[Games, Games]:
    """The counted votes as games: with each pair's two orders joined, and with every vote by itself."""
    swapped = votes.writer.codes[0] > votes.writer.codes[1]
    first, second = np.where(swapped, votes.writer.codes[::-1], votes.writer.codes)
    labels = np.where(swapped, votes.draft.codes[::-1], votes.draft.codes)
    outcome = np.where(swapped, _SWAPPED[votes.winner], votes.winner).astype(np.int8)
    task, category, judge = votes.task.codes, votes.category.codes, votes.judge.codes
    gated, person = gate_outcomes(votes) != UNKNOWN, votes.person.astype(np.int8)
    drafts = joint(first, second, task, category, *labels)
    sitting = joint(drafts, judge, person + 1, gated)
    order = counted[np.argsort(joint(sitting, swapped, outcome)[counted])]
    unmarked, level = np.zeros(len(order), bool), np.zeros(len(order), np.int8)
    columns = (first, second, outcome, task, category, judge, person, drafts, gated)
    single = Games(*(each[order] for each in columns), unmarked, unmarked, level)  # type: ignore[call-arg, arg-type]
    return _joined(single, _runs(sitting[order]), swapped[order]), single


def _runs(keys: Integers) -> Integers:
    return np.cumsum(np.diff(keys, prepend=keys[:1]) != 0)


def _joined(games: Games, sitting: Integers, swapped: Flags) -> Games:
    """Join the votes of each sitting, one judge on one pair of drafts, that has as many in each order.

    A sitting's votes are sorted by order and then by outcome, so where it has several, like meets like.
    """
    size = np.bincount(sitting)[sitting]
    even = (2 * np.bincount(sitting, swapped)[sitting] == size) & (games.task > 0)
    # Votes with no judge's name are taken as one judge's only if every one of them has a partner.
    unnamed = games.judge == 0
    even &= ~unnamed | even[unnamed].all()
    kept = np.flatnonzero(~(even & swapped))
    partner = np.where(even, np.arange(len(games)) + size // 2, np.arange(len(games)))[kept]
    one, other = games.outcome[kept], games.outcome[partner]
    for_first_shown = (one == A).astype(np.int8) - (one == B) + (other == B) - (other == A)
    return replace(
        games.where(kept),
        outcome=np.where(one == other, one, np.int8(TIE)),
        inconsistent=one != other,
        both_orders=(even & (size == 2))[kept],
        lean=for_first_shown,
    )
