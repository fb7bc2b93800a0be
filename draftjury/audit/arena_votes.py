"""The votes behind an arena's board, as the rows that `arena rank` reads."""

from collections.abc import Iterator

from draftjury.arena.docket import Docket
from draftjury.arena.lanes import stored_verdicts
from draftjury.arena.lineup import Lineup
from draftjury.arena.poll import Poll
from draftjury.arena.tally import cast_votes
from draftjury.datasets.vote import Vote
from draftjury.frozen import Json
from draftjury.scoring.history import load_version
from draftjury.store.database import Database
from draftjury.store.tables import SnapshotRow


def vote_rows(database: Database, row: SnapshotRow) -> Iterator[Json]:
    """Only those that count."""
    version = load_version(database, row.version)
    if row.voters == "people":
        cast = cast_votes(database, version, Poll.model_validate_json(row.inputs))
        return (_row(each.vote) for each in cast if each.excluded is None)
    docket = Docket(version, Lineup.model_validate_json(row.inputs))
    verdicts = stored_verdicts(database, docket.gate_asks())
    verdicts |= stored_verdicts(database, docket.pair_asks(docket.passed(verdicts)))
    return (_row(vote) for vote, _ in docket.votes(verdicts))


def _row(vote: Vote) -> Json:
    details = {
        f"{field}_{name}": value
        for name, side in (("a", vote.a), ("b", vote.b))
        for field, value in side
        if field != "writer"
    }
    names = {"a": vote.a.writer, "b": vote.b.writer, "reasons": ";".join(vote.reasons)}
    return {"task": vote.task, **dict(vote), **names, **details}
