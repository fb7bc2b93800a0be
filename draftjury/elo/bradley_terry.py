"""Bradley-Terry strengths, P(i beats j) = p_i / (p_i + p_j), with their intervals and head-to-head tests."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtr, expit, logit, ndtri

from draftjury.elo.arrays import HAS_COMPILER, Floats, Integers, Purpose, below, compiled, stream
from draftjury.elo.standings import ArenaSettings
from draftjury.elo.welch import t_quantile
from draftjury.errors import IncompleteError

Writers = NDArray[np.uint16]

MAX_STEPS = 500
_LONGEST_STEP = 1.0  # In log-odds. A full step can overshoot where the likelihood is flat.
_RESIDUAL = 1e-5  # Of each step's squared residual. The next step mends what is left.


@compiled
def _add_one(totals: Floats, at: int, value: float) -> None:
    totals[at] += value


@compiled
def _sum_one_run(values: Integers, picks: NDArray[np.uint16], start: int, stop: int) -> int:
    total = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        total += values[picks[at]]
    return total


def _sum_runs(values: Integers, picks: NDArray[np.uint16], starts: Integers, _: Integers) -> Integers:
    return np.add.reduceat(values[picks], starts)


# Compiled, a loop over `_each` takes one item at a time. Otherwise it takes them all as one array.
_each: Any = range if HAS_COMPILER else lambda count: [np.arange(count)]
_add: Any = _add_one if HAS_COMPILER else np.add.at
_sum_run: Any = _sum_one_run if HAS_COMPILER else _sum_runs


@compiled
def solve(
    first: Writers,
    second: Writers,
    won: Floats,
    lost: Floats,
    ridge: float,
    tolerance: float,
    strengths: Floats,
) -> bool:
    """Move `strengths` to the most likely ones, and say whether they got there."""
    size = len(strengths)
    curvature, gradient, diagonal = np.empty(len(won)), np.empty(size), np.empty(size)
    for _ in range(MAX_STEPS):
        for writer in _each(size):
            chance = 1 / (1 + strengths[writer])
            gradient[writer] = ridge * (2 * chance - 1)
            diagonal[writer] = 2 * ridge * chance * chance * strengths[writer]
        anchor = diagonal.copy()
        for pair in _each(len(won)):
            i, j = first[pair], second[pair]
            scale = 1 / (strengths[i] + strengths[j])
            ahead, behind = strengths[i] * scale, strengths[j] * scale
            surprise = won[pair] * behind - lost[pair] * ahead
            curvature[pair] = bend = (won[pair] + lost[pair]) * ahead * behind
            _add(gradient, i, surprise)
            _add(gradient, j, -surprise)
            _add(diagonal, i, bend)
            _add(diagonal, j, bend)
        step = _direction(first, second, curvature, anchor, diagonal, gradient, ridge == 0)
        longest = 0.0
        for writer in range(size):
            if not np.isfinite(step[writer]):
                return False
            longest = max(longest, abs(step[writer]))
        for writer in _each(size):
            move = step[writer] / max(1.0, longest / _LONGEST_STEP)
            even = 1 + move * move / 12
            strengths[writer] *= (even + move / 2) / (even - move / 2)  # Close to exp(move).
        if longest < tolerance:
            return True
    return False


@compiled
def _direction(
    first: Writers,
    second: Writers,
    curvature: Floats,
    anchor: Floats,
    diagonal: Floats,
    left: Floats,
    free: bool,
) -> Floats:
    """Newton's step. `left` starts as the gradient; `free` means that only differences are fixed."""
    size = len(left)
    step, search, image = np.zeros(size), np.zeros(size), np.empty(size)
    start = before = 0.0
    for turn in range(2 * size):
        # Rounding leaves a part of the gradient that no step can remove.
        drift = left.sum() / diagonal.sum() if free else 0.0
        residual = 0.0
        for writer in range(size):
            left[writer] -= drift * diagonal[writer]
            residual += left[writer] * left[writer] / diagonal[writer]
        if turn == 0:
            start = before = residual
        if residual <= _RESIDUAL * start or residual < 1e-40:
            break
        for writer in _each(size):
            search[writer] = left[writer] / diagonal[writer] + search[writer] * (residual / before)
            image[writer] = anchor[writer] * search[writer]
        for pair in _each(len(curvature)):
            i, j = first[pair], second[pair]
            pull = curvature[pair] * (search[i] - search[j])
            _add(image, i, pull)
            _add(image, j, -pull)
        bend = 0.0
        for writer in range(size):
            bend += search[writer] * image[writer]
        for writer in _each(size):
            step[writer] += residual / bend * search[writer]
            left[writer] -= residual / bend * image[writer]
        before = residual
    return step


@compiled
def tally(
    ends: Integers, kinds: NDArray[np.uint16], copies: Integers, prior: float, won: Floats, lost: Floats
) -> None:
    """Each pair's wins and losses with `copies` of each batch. A pair's games stop at its entry of `ends`.

    A game's kind is three times its batch, plus the first writer's score in half points.
    """
    # Both writers' half points share one number, so that a game costs one look-up and one addition.
    worth = np.empty(3 * len(copies), np.int64)
    for batch in _each(len(copies)):
        for halves in range(3):
            worth[3 * batch + halves] = copies[batch] * ((halves << 32) + 2 - halves)
    for pair in _each(len(ends)):
        total = _sum_run(worth, kinds, ends[pair - 1] * (pair > 0), ends[pair])
        won[pair], lost[pair] = prior + (total >> 32) / 2, prior + (total & 0xFFFFFFFF) / 2


CENTRE = 1000.0
POINTS_PER_LOG = 173.71779276130073  # 400 / ln(10)
_TOLERANCE = 1e-9

# More clusters than this are dealt into this many batches. It adds less noise than the refits have anyway.
_BATCHES = 4096
_REFIT_TOLERANCE = 3e-3  # Of the last step, whose error is about its square.
_THREADED_GAMES = 20_000
_MAX_THREADS = 8


class ConvergenceError(IncompleteError):
    """The results do not fix finite strengths."""


@dataclass(frozen=True, eq=False)
class Meetings:
    """Each pair that met, once, with the wins and losses of its first writer. A tie is half of each."""

    writers: int
    first: Writers
    second: Writers
    won: Floats
    lost: Floats

    def where(self, pairs: Integers) -> "Meetings":
        return Meetings(
            self.writers, self.first[pairs], self.second[pairs], self.won[pairs], self.lost[pairs]
        )

    def totals(self, of_first: Floats, of_second: Floats) -> Floats:
        """Add up a figure for each writer, given its value for each side of each pair."""
        return np.add(
            np.bincount(self.first, of_first, self.writers), np.bincount(self.second, of_second, self.writers)
        ).astype(float)

    def groups(self) -> Integers:
        """A label for each writer, shared by those whom a chain of games links."""
        return self._components(self.first, self.second, "weak")

    def unbeaten(self) -> Integers:
        """Writers who never lost or tied against the rest. With no prior, their lead is infinite."""
        winners = np.concatenate([self.first[self.won > 0], self.second[self.lost > 0]])
        losers = np.concatenate([self.second[self.won > 0], self.first[self.lost > 0]])
        labels = self._components(winners, losers, "strong")
        beaten = labels[losers][labels[winners] != labels[losers]]
        return np.flatnonzero(~np.isin(labels, beaten) & (len(beaten) > 0))

    def _components(self, tails: Writers, heads: Writers, connection: Literal["weak", "strong"]) -> Integers:
        links = coo_array((np.ones(len(tails)), (tails, heads)), shape=(self.writers, self.writers))
        return connected_components(links.tocsr(), connection=connection)[1].astype(np.int64)


def strengths(met: Meetings, prior: float, ridge: float = 0.0) -> Floats:
    """The most likely strengths of one linked group, on no fixed scale.

    Each pair gets `prior` virtual wins each way, and each writer `ridge` against one at the centre.
    """
    return improved(met, met.won + prior, met.lost + prior, np.ones(met.writers), ridge, _TOLERANCE)


def improved(
    met: Meetings, won: Floats, lost: Floats, start: Floats, ridge: float, tolerance: float
) -> Floats:
    found = start.copy()
    if not solve(met.first, met.second, won, lost, float(ridge), tolerance, found):
        raise ConvergenceError(
            f"The Bradley-Terry fit did not converge in {MAX_STEPS} steps. Use a larger prior."
        )
    return found


def centred_logs(found: Floats) -> Floats:
    logs = np.log(found)
    centred: Floats = logs - logs.mean(axis=-1, keepdims=True)
    return centred


def as_rating(logs: Floats) -> Floats:
    """Rounded, because logarithms differ in their last bit from one machine to another."""
    return np.round(CENTRE + POINTS_PER_LOG * logs, 4)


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
        return improved(met, won, lost, centre, 0.0, _REFIT_TOLERANCE)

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


def against(opponents: Floats, points: float, evidence: int, confidence: float) -> Floats:
    """A log strength and its bounds, from `points` in games against these fixed log strengths.

    Half a virtual win each way keeps it finite. `evidence` is how many of the games are independent.
    """
    from scipy.optimize import brentq

    share = (points + 0.5) / (len(opponents) + 1)
    even = logit(share)
    log = brentq(
        lambda own: expit(own - opponents).mean() - share,
        even + opponents.min() - 1,
        even + opponents.max() + 1,
    )
    chances = expit(log - opponents)
    reach = ndtri((1 + confidence) / 2) / np.sqrt((evidence + 1) * np.mean(chances * (1 - chances)))
    return np.array([log, log - reach, log + reach])


def sign_test(wins: Integers, losses: Integers) -> Floats:
    """The exact two-sided p-value of an even match. Ties are left out."""
    return np.minimum(1.0, 2 * bdtr(np.minimum(wins, losses), wins + losses, 0.5))


def holm(p_values: Floats) -> Floats:
    """The p-values adjusted for making all of these tests."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def wilson(share: Floats, trials: Integers, confidence: float) -> tuple[Floats, Floats]:
    weight = ndtri((1 + confidence) / 2) ** 2 / trials
    centre = (share + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return np.maximum(centre - reach, 0.0), np.minimum(centre + reach, 1.0)


def kendall_tau(one: Floats, other: Floats) -> float | None:
    """Tau-b, or None if either order is all ties."""
    first, second = (np.sign(each[:, np.newaxis] - each).astype(np.int8) for each in (one, other))
    untied = int(np.count_nonzero(first)) * int(np.count_nonzero(second))
    return int((first * second).sum()) / untied**0.5 if untied else None
