"""What sways each judge besides the writing, and how much the board leans on any one of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from draftjury.arena.board import JudgeFigures, Share
from draftjury.arena.games import Games, Group, fit_groups, gate_outcomes, membership, played, without
from draftjury.datasets.votes import NEITHER, TIE, UNKNOWN, A, B, VoteTable
from draftjury.elo.arrays import Floats, Integers
from draftjury.elo.bradley_terry import (
    ConvergenceError,
    Meetings,
    as_rating,
    holm,
    kendall_tau,
    sign_test,
    wilson,
)
from draftjury.elo.standings import ArenaSettings

JUDGES_REPORTED = 20
_LEAST_LEAN = 0.05  # With enough votes any lean is significant. One smaller than this is not worth a warning.


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each writer's log strength and group, which is UNKNOWN if it has none."""

    logs: Floats
    group: Integers

    @classmethod
    def of(cls, groups: Sequence[Group], writers: int) -> "_Fit":
        logs = np.zeros(writers)
        for group in groups:
            logs[group.writers] = group.logs
        return cls(logs, membership(groups, writers))

    def chances(self, votes: VoteTable, rows: Integers) -> Floats:
        """The chance that the first shown wins, or NaN where the fit does not link the two."""
        a, b = (side.take(rows).astype(np.intp) for side in votes.writer.codes)
        group = self.group[a]
        linked = (group == self.group[b]) & (group != UNKNOWN)
        return np.where(linked, (1 + np.tanh((self.logs[a] - self.logs[b]) / 2)) / 2, np.nan)


def judge_figures(
    votes: VoteTable,
    counted: Integers,
    joined: Games,
    games: Games,
    groups: Sequence[Group],
    settings: ArenaSettings,
) -> tuple[tuple[JudgeFigures, ...], JudgeFigures | None]:
    """The busiest judges, and all together. `joined` has both orders as one game, whatever `games` has."""
    judged = counted[gate_outcomes(votes)[counted] == UNKNOWN]
    if not len(judged):
        return (), None
    whole = _Fit.of(groups, len(votes.writer.values))
    twice = joined.where(joined.both_orders & ~joined.gated)
    judge = votes.judge.codes[judged]
    load = np.bincount(judge)
    busiest = [code for code in np.argsort(-load, kind="stable") if code and load[code]][:JUDGES_REPORTED]
    decided, nobody = games.decided(), _Fit.of([], len(whole.logs))
    everything = played(decided, np.arange(len(whole.logs)))
    figures, p_values = [], []
    for code in busiest:
        rows, own = judged[judge == code], twice.where(twice.judge == code)
        rest = without(everything, (decided.judge == code) & ~decided.gated)
        others = _refit(rest, votes, settings) if len(rows) < len(judged) else nobody
        figures.append(_figures(votes.judge.values[code], votes, rows, own, whole, others, settings))
        p_values.append(_position_p(votes, rows, own, whole))
    figures.append(_figures("all judges", votes, judged, twice, whole, nobody, settings))
    adjusted = [*holm(np.array(p_values)), _position_p(votes, judged, twice, whole)]
    *each, together = (
        own.model_copy(
            update={"position_biased": bool(p < 1 - settings.confidence and _leans(own.first_shown))}
        )
        for own, p in zip(figures, adjusted, strict=True)
    )
    return tuple(each), together


def _leans(first_shown: Share | None) -> bool:
    return first_shown is not None and abs(first_shown.share - 0.5) >= _LEAST_LEAN


def _refit(met: Meetings, votes: VoteTable, settings: ArenaSettings) -> _Fit:
    try:
        groups = fit_groups(met, votes.writer.values, settings)
    except ConvergenceError:  # The other judges leave someone unbeaten, and there is no prior.
        groups = []
    return _Fit.of(groups, len(votes.writer.values))


def _figures(
    name: str,
    votes: VoteTable,
    rows: Integers,
    twice: Games,
    whole: _Fit,
    others: _Fit,
    settings: ArenaSettings,
) -> JudgeFigures:
    picks = rows[votes.winner[rows] <= B]
    for_first, (first_words, second_words) = votes.winner[picks] == A, votes.words.take(picks, axis=1)
    unequal = (first_words != second_words) & (first_words != UNKNOWN) & (second_words != UNKNOWN)
    for_longer = (for_first == (first_words > second_words))[unequal]
    points, expected = _own_lab(votes, rows, others)
    return JudgeFigures(
        judge=name,
        votes=len(rows),
        consistency=share(int((~twice.inconsistent).sum()), len(twice), settings.confidence),
        first_shown=share(int(for_first.sum()), len(picks), settings.confidence),
        position_biased=False,
        longer=share(int(for_longer.sum()), len(for_longer), settings.confidence),
        own_lab=share(float(points.sum()), len(points), settings.confidence),
        own_lab_expected=round(math.fsum(expected) / len(expected), 6) if len(expected) else None,
        tau_without=_tau(whole, others),
    )


def _own_lab(votes: VoteTable, rows: Integers, others: _Fit) -> tuple[Floats, Floats]:
    """The score of the judge's lab in each vote between it and another, and what the other judges expect."""
    labs = {lab.casefold(): code for code, lab in enumerate(votes.lab.values) if lab}
    of_writer = np.array([labs.get(lab.casefold(), -2) for lab in votes.lab.values])
    of_judge = np.array([labs.get(lab.casefold(), UNKNOWN) for lab in votes.judge_lab.values])
    first, second = of_writer[votes.lab.codes.take(rows, axis=1)] == of_judge[votes.judge_lab.codes[rows]]
    mixed = (first != second) & (votes.winner[rows] != NEITHER)
    winner, first, chance = votes.winner[rows[mixed]], first[mixed], others.chances(votes, rows[mixed])
    points = np.where(winner == TIE, 0.5, (winner == A) == first)
    return points, np.empty(0) if np.isnan(chance).any() else np.where(first, chance, 1 - chance)


def _position_p(votes: VoteTable, rows: Integers, twice: Games, whole: _Fit) -> float:
    """Pairs seen in both orders show a lean directly. Otherwise allow for which writer was put first."""
    picks = rows[votes.winner[rows] <= B]
    for_first = (votes.winner[picks] == A).sum()
    if 4 * len(twice) >= len(rows):
        by_pair = sign_test((twice.lean > 0).sum(), (twice.lean < 0).sum())
        # With only a few pairs, single votes say more, provided that every one has its mirror.
        by_vote = sign_test(for_first, len(picks) - for_first) if 2 * len(twice) == len(rows) else by_pair
        return float(np.minimum(by_pair, by_vote))
    chance = whole.chances(votes, picks)
    excess, variance = for_first - chance.sum(), (chance * (1 - chance)).sum()
    return float(2 * ndtr(-(abs(excess) - 0.5) / np.sqrt(variance))) if variance > 0 else 1.0


def _tau(whole: _Fit, others: _Fit) -> float | None:
    """Over the writers who are in the largest group of both."""
    both = (whole.group == 0) & (others.group == 0)
    tau = kendall_tau(as_rating(whole.logs[both]), as_rating(others.logs[both]))
    return None if tau is None else round(tau, 6)


def share(count: float, of: int, confidence: float) -> Share | None:
    if not of:
        return None
    low, high = (round(float(end), 6) for end in wilson(np.array(count / of), np.array(of), confidence))
    return Share(count=float(count), of=int(of), share=float(count / of), low=low, high=high)
