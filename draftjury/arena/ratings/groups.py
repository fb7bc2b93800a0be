"""Fitting each group of writers that games link."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from draftjury.arena.ratings.games import Flags, Games, Whole, joint, numbered
from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.bradley_terry import ConvergenceError, Meetings, centred_logs, strengths
from draftjury.elo.cells import Floats, Integers
from draftjury.elo.refits import Played

_HALVES = np.array([2, 0, 1], np.uint8)  # The first writer's score in half points, by outcome.
_NAMES_SHOWN = 5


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
            f"With a prior of 0 the Bradley-Terry fit cannot converge: {listed(unbeaten)} never lost to "
            "or tied with the rest, so no finite rating fits. Use a prior above 0, such as the default, 0.5."
        )


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
