"""What an arena adds to the texts that a bundle carries, and what it takes away."""

from draftjury.arena.ballots import Deal
from draftjury.arena.briefs import JOB_PREFIX
from draftjury.arena.lineup import Lineup
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, BallotRow, SnapshotRow


def with_arena_texts(database: Database, shown: set[str]) -> set[str]:
    """The drafts that played are shown. Replies that propose briefs are not, as briefs are private."""
    lineups = map(
        Lineup.model_validate_json, queries.column(database, SnapshotRow, "inputs", voters="models")
    )
    deals = map(Deal.model_validate_json, queries.column(database, BallotRow, "content"))
    drafts = {each.text for lineup in lineups for each in lineup.contenders}
    drafts |= {text for deal in deals for text in deal.drafts}
    jobs, replies = (queries.column(database, AttemptRow, name) for name in ("job", "reply"))
    proposals = {reply for job, reply in zip(jobs, replies, strict=True) if job.startswith(JOB_PREFIX)}
    return (shown - proposals) | drafts
