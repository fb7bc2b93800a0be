"""Gets lanes of jobs done, or says what they would cost."""

from collections.abc import Callable, Sequence
from typing import Any

from draftjury.providers.lanes import Estimate, Lane, LaneProgress, RunReport

__all__ = ["Estimate", "Lane", "LaneProgress", "RunReport", "estimate_lanes", "run_lanes"]


def run_lanes(
    lanes: Sequence[Lane[Any]],
    *,
    budget: float | None = None,
    batch: bool = False,
    on_progress: Callable[[LaneProgress], None] | None = None,
) -> RunReport:
    """Do each lane's jobs, recording every attempt in its ledger as it arrives.

    A missing key, or a budget with an unknown price, is an `InputError` before any call. Any other reason
    to stop is in the report. Inside a running event loop the ledgers are called from another thread.
    """
    raise NotImplementedError


def estimate_lanes(lanes: Sequence[Lane[Any]], *, batch: bool = False) -> Estimate:
    """Needs no key and no network."""
    raise NotImplementedError
