"""Which games share their luck, and so must be resampled together."""

from dataclasses import dataclass

import numpy as np

from draftjury.arena.ratings.games import Games, joint, numbered
from draftjury.elo.arena_settings import ArenaSettings, Cluster
from draftjury.elo.cells import Integers
from draftjury.errors import InputError

_FEWEST = 3
# Fewer judges than this, not known to be people, are taken for a fixed panel rather than a sample of voters.
_FEWEST_UNKNOWN_JUDGES = 5
_FEWEST_PAIRS = 10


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
