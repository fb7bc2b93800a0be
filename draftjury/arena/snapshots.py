"""An arena's published boards. One holds the votes of model judges or of people, never both."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from draftjury.arena.board import ArenaBoard
from draftjury.datasets.model import Vote
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen
from draftjury.scoring.board import Dated, FailedDraft, Provenance, Spend
from draftjury.scoring.history import is_current, load_version, provenance, with_root
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import SnapshotRow
from draftjury.versions import keys
from draftjury.versions.version import Version

Lapse = Literal["retired", "writer unranked", "task changed", "draft changed"]
Exclusion = Literal[
    "not invited", "quarantined", "incomplete", "too fast", Lapse, "pair cap", "weekly cap", "person cap"
]

Voters = Literal["models", "people"]

_HOW = {
    "models": "`draftjury arena run` has models judge the pairs",
    "people": "`draftjury arena invite NAME` lets a person vote",
}


class JudgeSpend(Frozen):
    """On the verdicts behind a board, failed attempts included. A cost of None is unknown."""

    judge: str
    calls: int
    cost: float | None
    seconds: float


class ExcludedVote(Frozen):
    ballot: str
    match: int
    """From 1."""
    reviewer: int
    reason: Exclusion


class Count(ArenaBoard):
    """A board before it is published."""

    voters: Voters
    failed: tuple[FailedDraft, ...] = ()
    """Drafts that a maintainer has taken out of their pairs."""
    excluded: tuple[ExcludedVote, ...] = ()
    both_need_work: int = 0
    """The counted votes of people that flag both drafts."""
    judging: tuple[JudgeSpend, ...] = ()
    writing: dict[str, Spend] = Field(default_factory=dict)
    models: dict[str, str] = Field(default_factory=dict)
    """Each model writer's model and settings."""


class Snapshot(Count, Dated):
    """An arena's board, from the votes of model judges or of people."""

    version: int | None
    published: Provenance | None
    """None for a count of people's votes that is not published yet, which may also precede its version."""


@dataclass(frozen=True)
class ArenaState:
    """A board, with what it was made from."""

    board: Snapshot
    version: Version
    inputs: str
    """The lineup of model judges' pairs, or the poll of people's votes, as JSON."""


def rated(votes: Iterable[Vote], version: Version, voters: Voters) -> Count:
    from draftjury.arena.ranking import rank_votes

    return Count(**dict(rank_votes(votes, version.arena.rating)), voters=voters)


def arena_data_hash(voters: Voters, inputs: Frozen) -> str:
    return keys.record_hash(inputs, keys.LINEUP if voters == "models" else keys.POLL)


def is_published(database: Database, voters: Voters, version: int | None, inputs: Frozen) -> bool:
    last = queries.newest(database, SnapshotRow, voters=voters)
    return is_current(last, version, arena_data_hash(voters, inputs))


def publish_snapshot(database: Database, live: Version, inputs: Frozen, board: Count) -> None:
    hashes = arena_data_hash(board.voters, inputs), keys.record_hash(board, keys.ARENA_BOARD)
    with database.writing():
        version, published = provenance(database, SnapshotRow, live, *hashes)
        # People's votes are published without the run lock, so another process may have been quicker.
        if is_published(database, board.voters, version, inputs):
            return
        row = SnapshotRow(
            number=published.number,
            version=version,
            voters=board.voters,
            data_hash=published.data_hash,
            inputs=inputs.model_dump_json(),
            content=Snapshot(**dict(board, version=version, published=published)).model_dump_json(),
        )
        append(database, [(f"arena board {row.number}", row)])


def snapshot_row(
    database: Database, voters: Voters | None = None, version: int | None = None, number: int | None = None
) -> SnapshotRow:
    """The newest that matches. Where either kind would do, that of the model judges comes first."""
    wanted = {name: value for name, value in (("version", version), ("number", number)) if value is not None}
    kinds = [voters] if voters else list(_HOW)
    for kind in kinds:
        if row := queries.newest(database, SnapshotRow, voters=kind, **wanted):
            return row
    whose = f" from the votes of {voters}" if voters else ""
    if wanted:
        named = " and ".join(f"{name} {value}" for name, value in wanted.items())
        raise InputError(f"No arena board{whose} has {named}. Leave that out to see the newest.")
    raise IncompleteError(f"There is no arena board{whose} yet. {'; '.join(_HOW[kind] for kind in kinds)}.")


def read_snapshot(database: Database, row: SnapshotRow) -> ArenaState:
    stored = Snapshot.model_validate_json(row.content)
    board = stored.model_copy(update={"published": with_root(database, row, stored.published)})
    return ArenaState(board, load_version(database, row.version), row.inputs)
