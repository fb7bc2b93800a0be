"""The fitted part: what each fault costs, and how a total becomes five probabilities."""

import math
from collections.abc import Mapping
from importlib.resources import files
from itertools import pairwise

from draftjury.frozen import Frozen

COEFFICIENTS_FILE = "coefficients.json"

# The last bits of a float differ between machines and between versions of Python.
_DIGITS = 6


class Scale(Frozen):
    """An ordinal logistic model of one metric."""

    costs: dict[str, float]
    """The levels lost for a fault of size 1. None is negative, so no fault can raise a score."""
    slope: float
    thresholds: tuple[float, float, float, float]
    """The log-odds that a draft with no fault is above each of the four lower levels."""

    def probabilities(self, sizes: Mapping[str, float]) -> tuple[float, ...]:
        lost = self.slope * sum(cost * sizes[name] for name, cost in self.costs.items())
        above = [round(1 / (1 + math.exp(lost - threshold)), _DIGITS) for threshold in self.thresholds]
        return tuple(round(higher - lower, _DIGITS) for higher, lower in pairwise([1.0, *above, 0.0]))


class Coefficients(Frozen):
    order: dict[str, float]
    scales: dict[str, Scale]


def shipped() -> Coefficients:
    return Coefficients.model_validate_json((files(__package__) / COEFFICIENTS_FILE).read_bytes())
