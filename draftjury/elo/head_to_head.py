"""Exact tests and intervals for records of wins and losses."""

import numpy as np
from scipy.special import bdtr, ndtri

from draftjury.elo.cells import Floats, Integers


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
