"""Krippendorff's alpha: agreement among raters who need not rate the same things."""

import numpy as np

from draftjury.audit.checks.maths import centred, midranks, varies
from draftjury.elo.cells import Floats, Integers


def alpha(values: Floats, units: Integers, *, ordinal: bool = False) -> float | None:
    """`units` says what each value is a rating of. None without two ratings of two units, or any spread."""
    sizes = np.bincount(units)[units]
    paired = sizes > 1
    values, units, sizes = values[paired], units[paired], sizes[paired]
    if len(np.unique(units)) < 2 or not varies(values):
        return None
    if ordinal:
        # The ordinal distance between two values is the gap between their mean ranks.
        values = midranks(values)
    observed = (centred(values, units) ** 2 * sizes / (sizes - 1)).mean()
    return float(1 - observed / values.var(ddof=1))
