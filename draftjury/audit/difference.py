"""Where a stored value and a recomputed one first differ."""

import math
from typing import Any

from draftjury.errors import DraftjuryError

# Processors round differently in the last digits; a tampered figure that matters is far beyond this.
_TOLERANCE = 1e-6


class MismatchError(DraftjuryError):
    """The first thing that `verify` found wrong."""


def expect_same(what: str, stored: Any, recomputed: Any) -> None:
    if stored == recomputed:
        return
    if isinstance(stored, dict) and isinstance(recomputed, dict):
        for key in stored | recomputed:
            expect_same(f"{what}, {key}", stored.get(key), recomputed.get(key))
    elif isinstance(stored, list | tuple) and isinstance(recomputed, list | tuple):
        expect_same(f"{what}, count", len(stored), len(recomputed))
        for place, (was, now) in enumerate(zip(stored, recomputed, strict=True), 1):
            name = was.get("writer", place) if isinstance(was, dict) else place
            expect_same(f"{what}, {name}", was, now)
    elif not _close(stored, recomputed):
        raise MismatchError(f"{what}: {stored!r:.80} is stored, but the evidence gives {recomputed!r:.80}.")


def _close(stored: object, recomputed: object) -> bool:
    return (
        isinstance(stored, int | float)
        and isinstance(recomputed, int | float)
        and math.isclose(stored, recomputed, rel_tol=0, abs_tol=_TOLERANCE)
    )
