"""Fitting each group of writers that games link."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from draftjury.arena.ratings.games import Games, Whole, joint, numbered
from draftjury.datasets.vote_table import NEITHER
from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.bradley_terry import ConvergenceError, Meetings, centred_logs, strengths
from draftjury.elo.cells import Floats, Integers
from draftjury.elo.refits import Played

HALVES = np.array([2, 0, 1, 0], np.uint8)
"""The first writer's score in half points, by outcome."""
_NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Group:
    writers: Integers
    games: Integers
    """Where its games are among those given."""
    played: Played
    logs: Floats


def fit_groups(games: Games, names: Sequence[str], settings: ArenaSettings) -> list[Group]:
    """Largest first. A game that neither writer won says nothing of their order, and links no one."""
    decided = np.flatnonzero(games.outcome != NEITHER)
    whole = _played(games.first[decided], games.second[decided], games.outcome[decided], len(names))
    labels = whole.met.groups()
    found = []
    for rows in split(labels[games.first[decided]]):
        own = decided[rows]
        member = labels == labels[games.first[own[0]]]
        writers, local = np.flatnonzero(member), np.cumsum(member) - 1
        played = _played(local[games.first[own]], local[games.second[own]], games.outcome[own], len(writers))
        if settings.prior == settings.ridge == 0:
            _check_finite([names[writer] for writer in writers[played.met.unbeaten()]])
        logs = centred_logs(strengths(played.met, settings.prior, settings.ridge))
        found.append(Group(writers, own, played, logs))
    return sorted(found, key=lambda group: (-len(group.writers), group.writers[0]))


def split(labels: Whole) -> list[Integers]:
    """The rows that have each label, in order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def _played(first: Whole, second: Whole, outcome: Whole, writers: int) -> Played:
    pair = numbered(joint(first, second))
    starts = np.flatnonzero(np.diff(pair, prepend=-1))
    won = np.bincount(pair, HALVES[outcome]) / 2
    sides = first[starts].astype(np.uint16), second[starts].astype(np.uint16)
    return Played(Meetings(writers, *sides, won, np.bincount(pair) - won), pair, HALVES[outcome])


def _check_finite(unbeaten: Sequence[str]) -> None:
    if unbeaten:
        raise ConvergenceError(
            f"With a prior of 0 the Bradley-Terry fit cannot converge: {listed(unbeaten)} never lost to "
            "or tied with the rest, so no finite rating fits. Use a prior above 0, such as the default, 0.5."
        )


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
