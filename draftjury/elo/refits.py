"""Intervals for Bradley-Terry strengths, from refits on resampled clusters of games."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.bradley_terry import Meetings, centred_logs, improved, strengths
from draftjury.elo.cells import Floats, Integers
from draftjury.elo.newton import tally
from draftjury.elo.streams import Purpose, below, stream
from draftjury.elo.welch import t_quantile

# More clusters than this are dealt into this many batches. It adds less noise than the refits have anyway.
_BATCHES = 4096
_TOLERANCE = 3e-3  # Of the last step, whose error is about its square.
_THREADED_GAMES = 20_000
_MAX_THREADS = 8


@dataclass(frozen=True, eq=False)
class Played:
    """The games of one linked group, sorted by pair. `halves` is the first writer's score: 0, 1 or 2."""

    met: Meetings
    pair: Integers
    halves: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Spread:
    """Bounds on each centred log strength, and each writer's chance of a top place."""

    low: Floats
    high: Floats
    top_chance: Floats


@dataclass(frozen=True, eq=False)
class _Resampled:
    moves: Floats
    variance: Floats
    freedom: Floats


def spread(played: Played, clusterings: Sequence[Integers], settings: ArenaSettings) -> Spread:
    """`clusterings` numbers each game's cluster from 0: in one way, or in two that cross and then in both."""
    met = played.met
    # The board's prior pulls ratings inward, so an interval built on it would miss the strongest and weakest.
    # This one is just enough to keep every refit finite, and is the size of Firth's correction for bias.
    prior = 0.5 * (met.writers - 1) / len(met.won)
    centre = strengths(met, prior)
    parts = [_resample(played, each, centre, prior, settings, way) for way, each in enumerate(clusterings)]
    variance, freedom = _combined(parts)
    floor = _least_variance(met, centre, prior)
    reach = np.maximum(
        t_quantile(freedom, settings.confidence) * np.sqrt(variance),
        (normal := ndtri((1 + settings.confidence) / 2)) * np.sqrt(floor),
    )
    logs = centred_logs(centre)
    moves = max(parts[:2], key=lambda part: round(float(part.variance.sum()), 9)).moves
    return Spread(logs - reach, logs + reach, _top_chance(logs, moves, reach / normal, settings))


def _resample(
    played: Played, clusters: Integers, centre: Floats, prior: float, settings: ArenaSettings, way: int
) -> _Resampled:
    met, bits = played.met, stream(settings.seed, Purpose.TASKS, way)
    count = int(clusters.max()) + 1
    if count > _BATCHES:
        clusters, count = (np.argsort(bits.random_raw(count), kind="stable") % _BATCHES)[clusters], _BATCHES
    kinds, ends = (3 * clusters + played.halves).astype(np.uint16), np.cumsum(np.bincount(played.pair))

    def refit(drawn: Integers) -> Floats:
        won, lost = np.empty(len(ends)), np.empty(len(ends))
        tally(ends, kinds, np.bincount(drawn, minlength=count), prior, won, lost)
        return improved(met, won, lost, centre, 0.0, _TOLERANCE)

    draws = below(bits, count, (settings.refits, count))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        logs = centred_logs(np.array(list((pool.map if len(kinds) > _THREADED_GAMES else map)(refit, draws))))
    moves = logs - logs.mean(axis=0)
    # Resampling n clusters understates a variance by (n - 1) / n, and leaves it uncertain itself.
    effective = np.maximum(_effective_clusters(played, clusters, count), 2)
    return _Resampled(moves, moves.var(axis=0, ddof=1) * effective / (effective - 1), effective - 1)


def _effective_clusters(played: Played, clusters: Integers, count: int) -> Floats:
    """Kish's count for each writer: fewer than there are, where a few clusters hold most of its games."""
    met = played.met
    games = np.zeros((met.writers, count), np.int32)
    for side in (met.first, met.second):
        np.add.at(games.ravel(), (side.astype(np.int64) * count)[played.pair] + clusters, np.int32(1))
    effective: Floats = games.sum(axis=1) ** 2 / np.einsum("ij,ij->i", games, games, dtype=np.int64)
    return effective


def _combined(parts: Sequence[_Resampled]) -> tuple[Floats, Floats]:
    """Crossed clusters add their variances, less the part that both count (Cameron, Gelbach and Miller)."""
    if len(parts) == 1:
        return parts[0].variance, parts[0].freedom
    one, other, both = parts
    variance = np.maximum(one.variance + other.variance - both.variance, both.variance)
    doubt = one.variance**2 / one.freedom + other.variance**2 / other.freedom
    satterthwaite = variance**2 / np.maximum(doubt, 1e-300)
    return variance, np.clip(
        satterthwaite, np.minimum(one.freedom, other.freedom), one.freedom + other.freedom
    )


def _least_variance(met: Meetings, centre: Floats, prior: float) -> Floats:
    """What a few surprising games would add. Without it, three wins in three would look certain."""
    first, second = centre[met.first], centre[met.second]
    curvature = (met.won + met.lost + 2 * prior) * first * second / (first + second) ** 2
    information = met.totals(curvature, curvature)
    return np.minimum(information, 1) * ((1 - 1 / met.writers) / information) ** 2


def _top_chance(logs: Floats, moves: Floats, errors: Floats, settings: ArenaSettings) -> Floats:
    """Count top places over the refits, with noise added until they are as wide as the intervals."""
    uniform = (below(stream(settings.seed, Purpose.JITTER), 2**50, moves.shape) + 0.5) / 2**50
    boards = logs + moves + ndtri(uniform) * np.sqrt(np.maximum(errors**2 - moves.var(axis=0), 0))
    top = np.argsort(-boards, axis=1, kind="stable")[:, : settings.top_k]
    return np.bincount(top.ravel(), minlength=len(logs)) / len(boards)
