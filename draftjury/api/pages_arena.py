"""An arena's newest board, for its pages."""

from contextlib import suppress

from draftjury.api.arena import Snapshot, arena_board, trace_arena
from draftjury.api.records import Records
from draftjury.arena.snapshots import Voters
from draftjury.audit.arena_trace import ArenaTrace
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.scoring.cohort import MODEL_FAILED

_NO_GAMES = "A draft is missing, or it has no games."


class ArenaReader:
    def __init__(self, records: Records, voters: Voters, *, with_private: bool) -> None:
        self.voters, self.with_private = voters, with_private
        # Unlike a project, its records alone never publish a newer count.
        self._stored = Records(records.location, records.is_bundle)
        self.board: Snapshot | None = None
        self.notice: str | None = None
        """Why there is no board, or why it lacks the newest votes."""
        try:
            self.board = arena_board(records, voters=voters)
        except DraftjuryError as error:
            self.notice = str(error)
            with suppress(IncompleteError):
                self.board = arena_board(self._stored, voters=voters)
        if self.board and not with_private:
            self.board = _without_refusals(self.board)

    def trace(self, writer: str, task: str | None = None) -> ArenaTrace:
        number = self.board.published.number if self.board and self.board.published else None
        return trace_arena(self._stored, writer, task, voters=self.voters, board=number)


def _without_refusals(board: Snapshot) -> Snapshot:
    """A model writer saw the packet, and its refusal is recorded in its own words."""
    unranked = tuple(
        each.model_copy(update={"reason": _NO_GAMES}) if MODEL_FAILED in each.reason else each
        for each in board.unranked
    )
    return board.model_copy(update={"unranked": unranked})
