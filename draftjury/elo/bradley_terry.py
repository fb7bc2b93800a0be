"""Bradley-Terry strengths from a table of wins: P(i beats j) = p_i / (p_i + p_j)."""

import numpy as np

from draftjury.elo.cells import Floats
from draftjury.errors import IncompleteError

_MAX_STEPS = 200
_TOLERANCE = 1e-10
_LONGEST_STEP = 2.0  # In log-odds. A full Newton step can overshoot where the likelihood is flat.


class ConvergenceError(IncompleteError):
    """The results do not fix finite strengths."""


def fit(wins: Floats, prior: float = 0.5) -> Floats:
    """The most likely strengths, scaled to a geometric mean of 1, by Newton's method.

    `wins[i, j]` is how often i beat j, with a tie as half a win for each. Every pair that met also gets
    `prior` virtual wins each way.
    """
    wins = wins + prior * (wins + wins.T > 0)
    if not (_first_reaches_all(wins) and _first_reaches_all(wins.T)):
        raise ConvergenceError(
            "The Bradley-Terry fit cannot converge: some writers never met the others, or never lost to them. "
            "Add games between them; where they have met, a prior above 0 is enough."
        )
    log_strengths = np.zeros(len(wins))
    for _ in range(_MAX_STEPS):
        step = _newton_step(wins, log_strengths)
        longest = np.abs(step).max()
        log_strengths += step / max(1, longest / _LONGEST_STEP)
        if longest < _TOLERANCE:
            strengths: Floats = np.exp(log_strengths - log_strengths.mean())
            return strengths
    raise ConvergenceError(
        f"The Bradley-Terry fit did not converge in {_MAX_STEPS} steps. Use a larger prior."
    )


def _newton_step(wins: Floats, log_strengths: Floats) -> Floats:
    chance = 1 / (1 + np.exp(log_strengths - log_strengths[:, np.newaxis]))
    surprise = wins * chance.T
    curvature = (wins + wins.T) * chance * chance.T
    information = np.diag(curvature.sum(axis=1)) - curvature
    # Only differences matter, so the first writer is held still.
    gradient = (surprise - surprise.T).sum(axis=1)
    return np.append(0.0, np.linalg.solve(information[1:, 1:], gradient[1:]))


def _first_reaches_all(wins: Floats) -> bool:
    """Whether chains of wins lead from the first writer to every other."""
    reached = newest = np.arange(len(wins)) == 0
    while newest.any():
        newest = wins[newest].any(axis=0) & ~reached
        reached = reached | newest
    return bool(reached.all())
