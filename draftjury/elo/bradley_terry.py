"""Bradley-Terry strengths: P(i beats j) = p_i / (p_i + p_j)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.newton import MAX_STEPS, Writers, solve
from draftjury.errors import IncompleteError

CENTRE = 1000.0
POINTS_PER_LOG = 173.71779276130073  # 400 / ln(10)
_TOLERANCE = 1e-9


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
