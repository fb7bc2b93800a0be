"""Places in a ranking, with ties."""

import numpy as np

from draftjury.elo.cells import ROUNDING, Floats, Integers


def places(values: Floats) -> tuple[Integers, Integers]:
    """The best and the worst place that each value could take among those it ties with. Highest is first."""
    ascending = np.sort(values)
    best = len(values) + 1 - np.searchsorted(ascending, values + ROUNDING, side="right")
    worst = len(values) - np.searchsorted(ascending, values - ROUNDING, side="left")
    return best, worst
