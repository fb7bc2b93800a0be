"""From votes to games, the clusters that share their luck, and the groups of writers that they link."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets.model import gate_winner
from draftjury.datasets.votes import NEITHER, TIE, UNKNOWN, WINNERS, A, B, VoteTable
from draftjury.elo.arrays import Floats, Integers
from draftjury.elo.bradley_terry import ConvergenceError, Meetings, Played, centred_logs, strengths
from draftjury.elo.standings import ArenaSettings, Cluster
from draftjury.errors import InputError
from draftjury.wording import some_of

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

_FEWEST = 3
# Fewer judges than this, not known to be people, are taken for a fixed panel rather than a sample of voters.
_FEWEST_UNKNOWN_JUDGES = 5
_FEWEST_PAIRS = 10

_HALVES = np.array([2, 0, 1], np.uint8)  # The first writer's score in half points, by outcome.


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

    def avoiding(self, writers: Flags) -> Flags:
        """Which games have neither side among these writers."""
        return ~(writers[self.first] | writers[self.second])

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


def play(votes: VoteTable, counted: Integers, provisional: Flags) -> tuple[Games, Games]:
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
    return _joined(single, _runs(sitting[order]), swapped[order], provisional), single


def _runs(keys: Integers) -> Integers:
    return np.cumsum(np.diff(keys, prepend=keys[:1]) != 0)


def _joined(games: Games, sitting: Integers, swapped: Flags, provisional: Flags) -> Games:
    """Join the votes of each sitting, one judge on one pair of drafts, that has as many in each order.

    A sitting's votes are sorted by order and then by outcome, so where it has several, like meets like.
    """
    size = np.bincount(sitting)[sitting]
    even = (2 * np.bincount(sitting, swapped)[sitting] == size) & (games.task > 0)
    # Votes with no judge's name are taken as one judge's only if every one of them has a partner.
    unnamed = games.judge == 0
    even &= ~unnamed | even[unnamed & games.avoiding(provisional)].all()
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


@dataclass(frozen=True, eq=False)
class Clusters:
    name: Cluster
    units: dict[str, Integers]
    """Each game's cluster, numbered from 0, for each of the one or two kinds."""

    @property
    def counts(self) -> dict[str, int]:
        return {kind: _count(codes) for kind, codes in self.units.items()}

    @property
    def clusterings(self) -> list[Integers]:
        ways = list(self.units.values())
        return [*ways, numbered(joint(*ways))] if len(ways) > 1 else ways


def choose(games: Games, settings: ArenaSettings) -> Clusters:
    """The clusters that the settings name or, where these games have too few, the widest that work."""
    if settings.cluster != "auto":
        named = _clusters(games, settings.cluster)
        if min(named.counts.values()) > 1:
            return named
    known = numbered(games.judge[(games.judge > 0) & (games.person != 0)])
    enough = _FEWEST if (games.person == 1).any() else _FEWEST_UNKNOWN_JUDGES
    has_voters, has_tasks = _count(known) >= enough, _count(numbered(games.task[games.task > 0])) >= _FEWEST
    if has_tasks and has_voters:
        return _crossed(games)
    if has_tasks or has_voters:
        return _clusters(games, "task" if has_tasks else "voter")
    if _count(known) >= _FEWEST and not games.task.any():
        return _clusters(games, "voter")
    pairs = _clusters(games, "pair")
    return pairs if _FEWEST_PAIRS <= pairs.counts["pair"] < len(games) else _clusters(games, "game")


def check_cluster(games: Games, settings: ArenaSettings) -> None:
    """A cluster that was asked for by name must exist."""
    if settings.cluster == "auto":
        return
    named = {"task": games.task, "pair": games.task, "voter": games.judge}
    for kind, count in _clusters(games, settings.cluster).counts.items():
        if kind in named and (count < 2 or not named[kind].any()):
            raise InputError(
                f"The intervals cannot resample by {kind}, because the votes name fewer than two {kind}s. "
                'Name them, or set the cluster to "auto".'
            )


def _crossed(games: Games) -> Clusters:
    crossed = _clusters(games, "task and voter")
    tasks, voters, both = map(_count, crossed.clusterings)
    if both == tasks:  # Each task has one voter.
        return _clusters(games, "voter")
    return _clusters(games, "task") if both == voters else crossed


def _clusters(games: Games, name: Cluster) -> Clusters:
    return Clusters(name, {kind: _units(games, kind) for kind in name.split(" and ")})


def _units(games: Games, kind: str) -> Integers:
    if kind == "game":
        return np.arange(len(games))
    if kind == "pair":
        return numbered(np.where(games.task > 0, numbered(games.drafts), len(games) + np.arange(len(games))))
    codes = games.task if kind == "task" else games.judge
    named = codes > 0
    if kind == "voter" and (games.person == 1).any():
        named &= games.person != 0
    if named.all():
        return numbered(codes)
    return numbered(np.where(named, codes, codes.max() + 1 + _units(games, "pair")))


def _count(codes: Integers) -> int:
    return int(codes.max(initial=-1)) + 1


def too_few_games(games: Games, writers: int, settings: ArenaSettings) -> Flags:
    """The provisional writers. In an arena where everyone has few games, no one is."""
    games = games.decided()
    counts = np.bincount(games.first, minlength=writers) + np.bincount(games.second, minlength=writers)
    few: Flags = (counts > 0) & (counts < settings.min_games)
    if few.any():
        # The less busy side of each game, so that a much-played anchor does not set the standard.
        lesser = np.minimum(counts[games.first], counts[games.second])
        labels = played(games, np.arange(writers)).met.groups()
        for rows in split(labels[games.first]):
            few &= (labels != labels[games.first[rows[0]]]) | (2 * counts < np.median(lesser[rows]))
    return few


@dataclass(frozen=True, eq=False)
class Group:
    writers: Integers
    logs: Floats


def played(games: Games, writers: Integers) -> Played:
    """The decided games among these writers, who are numbered by their place in `writers`."""
    pair, halves = numbered(joint(games.first, games.second)), _HALVES[games.outcome]
    starts = np.flatnonzero(np.diff(pair, prepend=-1))
    first, second = (
        np.searchsorted(writers, side[starts]).astype(np.uint16) for side in (games.first, games.second)
    )
    won = np.bincount(pair, halves) / 2
    return Played(Meetings(len(writers), first, second, won, np.bincount(pair) - won), pair, halves)


def without(whole: Played, dropped: Flags) -> Meetings:
    met, pair = whole.met, whole.pair[dropped]
    won = np.bincount(pair, whole.halves[dropped], len(met.won)) / 2
    lost = np.bincount(pair, minlength=len(met.won)) - won
    rest = replace(met, won=met.won - won, lost=met.lost - lost)
    return rest.where(np.flatnonzero(rest.won + rest.lost))


def fit_groups(met: Meetings, names: Sequence[str], settings: ArenaSettings) -> list[Group]:
    """Largest first."""
    labels, found = met.groups(), []
    for pairs in split(labels[met.first]):
        member, own = labels == labels[met.first[pairs[0]]], met.where(pairs)
        writers, local = np.flatnonzero(member), (np.cumsum(member) - 1).astype(np.uint16)
        own = replace(own, writers=len(writers), first=local[own.first], second=local[own.second])
        if settings.prior == settings.ridge == 0:
            _check_finite([names[writer] for writer in writers[own.unbeaten()]])
        found.append(Group(writers, centred_logs(strengths(own, settings.prior, settings.ridge))))
    return sorted(found, key=lambda group: (-len(group.writers), group.writers[0]))


def membership(groups: Sequence[Group], writers: int) -> Integers:
    """Each writer's group, or -1."""
    labels = np.full(writers, -1)
    for number, group in enumerate(groups):
        labels[group.writers] = number
    return labels


def split(labels: Whole) -> list[Integers]:
    """The rows that have each label, in order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def _check_finite(unbeaten: Sequence[str]) -> None:
    if unbeaten:
        raise ConvergenceError(
            f"With a prior of 0 the Bradley-Terry fit cannot converge: {some_of(unbeaten)} never lost to "
            "or tied with the rest, so no finite rating fits. Use a prior above 0, such as the default, 0.5."
        )
