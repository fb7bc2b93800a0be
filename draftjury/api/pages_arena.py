"""An arena's newest board, for its page."""

from draftjury.api.arena import Snapshot, arena_board
from draftjury.api.records import Records
from draftjury.arena.snapshots import Voters
from draftjury.errors import IncompleteError

_NO_GAMES = "A draft is missing, or it has no games."


def newest_arena(records: Records, voters: Voters, *, with_private: bool) -> Snapshot:
    try:
        board = arena_board(records, voters=voters)
    except IncompleteError as error:
        # Settings that await a bump keep new votes from being counted. The last count still stands.
        try:
            board = arena_board(Records(records.location, records.is_bundle), voters=voters)
        except IncompleteError:
            raise error from None
        board = board.model_copy(update={"notes": (*board.notes, f"Newer votes are not counted. {error}")})
    if with_private:
        return board
    # A model writer saw the packet, and its refusal is recorded in its own words.
    unranked = [
        each.model_copy(update={"reason": _NO_GAMES})
        if each.writer in board.writing and not each.reason.startswith("Retired")
        else each
        for each in board.unranked
    ]
    return board.model_copy(update={"unranked": tuple(unranked)})
