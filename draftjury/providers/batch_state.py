"""What is saved about a batch, so that a later run can collect it. Later releases must read this shape."""

from typing import Any

from draftjury.frozen import Frozen
from draftjury.providers.calls import Ledger


class Entry(Frozen):
    """Enough to build the request again exactly as it was sent."""

    job: str
    part: int
    output_cap: int
    rejected: tuple[tuple[str, str], ...] = ()
    retries: int = 0
    held: float = 0
    claimed: bool = False
    """Set before its result is recorded. If its job is no longer pending after that, it is done."""


class BatchState(Frozen):
    created: float
    size: int
    entries: dict[str, Entry]
    """By request id, which begins with the batch's name."""
    id: str | None = None
    """The provider's. It is None from just before submission until that is confirmed."""


def saved_batches(ledger: Ledger[Any]) -> dict[str, BatchState]:
    return {name: BatchState.model_validate(state) for name, state in ledger.open_batches().items()}
