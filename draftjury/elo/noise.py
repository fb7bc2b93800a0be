"""How much each writer's drafts vary around their cell means, and in what shape."""

from dataclasses import dataclass

import numpy as np

from draftjury.elo.cells import Floats, Grid

# The field counts for as much as five more drafts: it steadies a small sample and leaves a large one alone.
_FIELD_FREEDOM = 4


@dataclass(frozen=True)
class Noise:
    shape: Floats
    """The residuals of the whole field, each in units of its own writer's standard deviation."""
    scale: Floats
    """Each writer's standard deviation."""
    freedom: Floats
    """The degrees of freedom behind each scale."""

    @classmethod
    def of(cls, grid: Grid) -> "Noise":
        """Every writer needs a cell of several drafts, and one cell's drafts must vary."""
        means, variances = grid.moments(grid.scores)
        freedom = (grid.sizes - 1.0).sum(axis=1)
        own = (variances * (grid.sizes - 1)).sum(axis=1) / freedom
        borrowed = np.minimum(_FIELD_FREEDOM, freedom.sum() - freedom)
        # A few drafts often agree by luck. An erratic writer's spread is never talked down.
        steadied = np.maximum(own, (freedom * own + borrowed * np.median(own)) / (freedom + borrowed))
        sizes, unit = grid.per_draft(grid.sizes), grid.per_draft(own[:, np.newaxis])
        usable = (sizes > 1) & (unit > 0)
        residuals, sizes, unit = (grid.scores - grid.per_draft(means))[usable], sizes[usable], unit[usable]
        # Residuals are smaller than the noise behind them, because the cell mean follows its own drafts.
        return cls(residuals * np.sqrt(sizes / (sizes - 1) / unit), np.sqrt(steadied), freedom + borrowed)

    @property
    def skewness(self) -> float:
        return float(np.mean(self.shape**3))
