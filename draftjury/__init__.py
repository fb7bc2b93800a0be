"""A panel of judges scores drafts, and every score traces to its evidence.

Each name loads on first use, so that importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from draftjury.api.arena import arena_board as arena_board
    from draftjury.api.arena import arena_votes as arena_votes
    from draftjury.api.arena import estimate_arena as estimate_arena
    from draftjury.api.arena import run_arena as run_arena
    from draftjury.api.arena import trace_arena as trace_arena
    from draftjury.api.arena_voting import invite as invite
    from draftjury.api.arena_voting import list_reviewers as list_reviewers
    from draftjury.api.arena_voting import quarantine as quarantine
    from draftjury.api.arena_voting import release as release
    from draftjury.api.arena_voting import revoke as revoke
    from draftjury.api.briefs import approve_briefs as approve_briefs
    from draftjury.api.briefs import estimate_briefs as estimate_briefs
    from draftjury.api.briefs import propose_briefs as propose_briefs
    from draftjury.api.briefs import waiting_briefs as waiting_briefs
    from draftjury.api.checks import CheckReport as CheckReport
    from draftjury.api.checks import check_board as check_board
    from draftjury.api.checks import check_table as check_table
    from draftjury.api.checks import sample as sample
    from draftjury.api.project import Project as Project
    from draftjury.api.project import open_project as open_project
    from draftjury.api.records import Records as Records
    from draftjury.api.records import open_bundle as open_bundle
    from draftjury.api.scores import compare as compare
    from draftjury.api.scores import score as score
    from draftjury.api.starters import demo as demo
    from draftjury.api.starters import init as init
    from draftjury.api.tables import rank as rank
    from draftjury.api.votes import rank_arena as rank_arena
    from draftjury.arena.ratings.board import ArenaBoard as ArenaBoard
    from draftjury.audit.trace import Trace as Trace
    from draftjury.audit.verify import Verification as Verification
    from draftjury.errors import DraftjuryError as DraftjuryError
    from draftjury.errors import IncompleteError as IncompleteError
    from draftjury.errors import InputError as InputError
    from draftjury.scoring.board import Board as Board
    from draftjury.scoring.comparison import Comparison as Comparison
    from draftjury.scoring.scorecard import Scorecard as Scorecard

_MODULES = {
    "api.arena": ("arena_board", "arena_votes", "estimate_arena", "run_arena", "trace_arena"),
    "api.arena_voting": ("invite", "list_reviewers", "quarantine", "release", "revoke"),
    "api.briefs": ("approve_briefs", "estimate_briefs", "propose_briefs", "waiting_briefs"),
    "api.checks": ("CheckReport", "check_board", "check_table", "sample"),
    "api.project": ("Project", "open_project"),
    "api.records": ("Records", "open_bundle"),
    "api.scores": ("compare", "score"),
    "api.starters": ("demo", "init"),
    "api.tables": ("rank",),
    "api.votes": ("rank_arena",),
    "arena.ratings.board": ("ArenaBoard",),
    "audit.trace": ("Trace",),
    "audit.verify": ("Verification",),
    "errors": ("DraftjuryError", "IncompleteError", "InputError"),
    "scoring.board": ("Board",),
    "scoring.comparison": ("Comparison",),
    "scoring.scorecard": ("Scorecard",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
