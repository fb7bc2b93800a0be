"""What the jobs that span several areas give back."""

from draftjury.audit.movement import Move
from draftjury.frozen import Frozen
from draftjury.providers.lanes import Estimate, RunReport
from draftjury.scoring.board import Board
from draftjury.versions.changes import Change


class RunResult(Frozen):
    board: Board
    is_new: bool
    """False where the last board already showed these drafts under this version."""
    report: RunReport


class VersionSummary(Frozen):
    number: int
    hash: str
    created: str
    note: str
    rubric: str
    judges: tuple[str, ...]
    boards: tuple[int, ...]
    changes: tuple[Change, ...]
    """From the version before."""


class PendingChanges(Frozen):
    """How the settings on disk differ from the newest version, and the work that stands before a board."""

    version: int | None
    changes: tuple[Change, ...]
    reused: int
    """Judgments that still apply."""
    judging: Estimate
    """Drafts that are yet to be generated count at their task's length."""
    generation: Estimate
    arena: Estimate | None
    """Gates and pairs. None where models have judged no arena, or drafts are yet to be generated."""


class VersionComparison(Frozen):
    old: int
    new: int
    changes: tuple[Change, ...]
    moves: tuple[Move, ...] | None
    """Between each version's last board. None where one of them has no board."""
