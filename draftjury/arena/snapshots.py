"""An arena's published boards. One holds the votes of model judges or of people, never both."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from draftjury.arena.eligibility import Exclusion
from draftjury.arena.ratings.board import ArenaBoard
from draftjury.datasets.vote import Vote
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen
from draftjury.hashing import hash_json
from draftjury.scoring.board import FailedDraft, Provenance, Spend
from draftjury.scoring.history import load_version, now, settled_version
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import SnapshotRow
from draftjury.versions.version import Version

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


class Snapshot(Count):
    version: int
    published: Provenance


def rated(votes: Iterable[Vote], version: Version, voters: Voters) -> Count:
    from draftjury.arena.ratings.ranking import rank_votes

    return Count(**dict(rank_votes(votes, version.arena.rating)), voters=voters)


def data_hash(inputs: Frozen) -> str:
    return hash_json(inputs.model_dump(mode="json", exclude_defaults=True))


def result_hash(board: Count) -> str:
    return hash_json(board.model_dump(include={"rows", "unranked", "excluded"}, exclude_defaults=True))


def is_published(database: Database, voters: Voters, version: int | None, inputs: Frozen) -> bool:
    last = queries.newest(database, SnapshotRow, voters=voters)
    return last is not None and (last.version, last.data_hash) == (version, data_hash(inputs))


def publish(database: Database, live: Version, inputs: Frozen, board: Count) -> None:
    with database.writing():
        version = settled_version(database, live)
        # People's votes are counted without the run lock, so another reader may have been quicker.
        if is_published(database, board.voters, version, inputs):
            return
        published = Provenance(
            number=queries.next_number(database, SnapshotRow),
            created=now(),
            rubric=live.rubric.name,
            version_hash=load_version(database, version).hash,
            data_hash=data_hash(inputs),
            result_hash=result_hash(board),
        )
        row = SnapshotRow(
            number=published.number,
            version=version,
            voters=board.voters,
            data_hash=published.data_hash,
            inputs=inputs.model_dump_json(),
            content=Snapshot(**dict(board), version=version, published=published).model_dump_json(),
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


def read_snapshot(database: Database, row: SnapshotRow) -> Snapshot:
    snapshot = Snapshot.model_validate_json(row.content)
    published = snapshot.published.model_copy(update={"root_hash": queries.link_at(database, row.seq)})
    return snapshot.model_copy(update={"published": published})
