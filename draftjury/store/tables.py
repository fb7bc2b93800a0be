"""The schema. Rows are only ever added, except in `batches` and `documents`.

A `text`, `request` or `reply` column holds the hash of a row in `texts`. A `content` column holds JSON.
"""

from sqlalchemy import Double, Index, Table
from sqlmodel import Field, SQLModel

# The newest migration. Knowing it here saves importing Alembic to open an up-to-date database.
REVISION = "0002"


class TextRow(SQLModel, table=True):
    """Each long text, once. A bundle withholds a private text by leaving out its body."""

    __tablename__ = "texts"
    hash: str = Field(primary_key=True)
    body: str | None


class PrivateRow(SQLModel, table=True):
    """The hash of a packet or a reference."""

    __tablename__ = "private_texts"
    hash: str = Field(primary_key=True)


class DocumentRow(SQLModel, table=True):
    """The text that a converted file gave when it was first read."""

    __tablename__ = "documents"
    key: str = Field(primary_key=True)
    """Of the file's bytes, of a conversion of them, or of the words of a text that format 0001 stored."""
    text: str


class WordsRow(SQLModel, table=True):
    """A text that a model was asked about, under a key that the same words have in any format."""

    __tablename__ = "words"
    text: str = Field(primary_key=True)
    key: str = Field(index=True)


class SourcesRow(SQLModel, table=True):
    """A state of a project's files, by their sizes and times, that is known to match a board."""

    __tablename__ = "sources"
    key: str = Field(primary_key=True)


class RedactionRow(SQLModel, table=True):
    """In a public bundle: a record or a text that is withheld, in whole or in part."""

    __tablename__ = "redactions"
    name: str = Field(primary_key=True)
    """A record's `seq`, or a text's hash."""
    seal: str
    """A hash of what is left of it."""


class ChainRow(SQLModel, table=True):
    """One link for each record: a hash of the record and of the link before it."""

    __tablename__ = "chain"
    seq: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    kind: str
    label: str
    link: str


class BatchRow(SQLModel, table=True):
    """A provider's batch that has not been collected yet."""

    __tablename__ = "batches"
    lane: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    content: str


class Record(SQLModel):
    """A row that the chain vouches for. `seq` is its place in the chain."""

    seq: int = Field(default=0, primary_key=True, sa_column_kwargs={"autoincrement": False})


class VersionRow(Record, table=True):
    __tablename__ = "versions"
    number: int = Field(unique=True)
    hash: str
    note: str
    created: str
    content: str


class AttemptRow(Record, table=True):
    __tablename__ = "attempts"
    job: str = Field(index=True)
    part: int
    request: str
    reply: str | None
    failure: str | None
    model: str | None
    usage: str | None
    cost: float | None = Field(sa_type=Double)
    started: str
    seconds: float = Field(sa_type=Double)
    batched: bool


class JudgmentRow(Record, table=True):
    """One reading of a judge's replies. Its `job` is a reading's key, where an attempt's is a paid key."""

    __tablename__ = "judgments"
    job: str = Field(unique=True)
    attempts: str
    """The `seq` of the accepted attempt of each call, as a JSON list."""
    scores: str
    """The raw score of each metric, apart from the answers so that a board need not parse quotes."""
    answers: str


class GeneratedRow(Record, table=True):
    __tablename__ = "generated"
    job: str = Field(unique=True)
    attempts: str
    text: str


class FailureRow(Record, table=True):
    """A job that was given up on. A later run tries it again unless it is `final`."""

    __tablename__ = "failures"
    job: str = Field(index=True)
    reason: str
    final: bool


class MeasurementRow(Record, table=True):
    __tablename__ = "measurements"
    key: str = Field(unique=True)
    content: str


class CalibrationRow(Record, table=True):
    """One frozen map, fitted on the drafts of `board`. Versions that share a panel share its maps."""

    __tablename__ = "calibrations"
    panel: str
    board: int
    content: str


class EntryRow(Record, table=True):
    """One draft as a board saw it: scored, or failed with a reason."""

    __tablename__ = "entries"
    __table_args__ = (Index("ix_entries_board_writer", "board", "writer"),)
    board: int
    task: str
    writer: str
    draft: str
    text: str | None
    generated_by: str | None
    failure: str | None
    score: float | None = Field(sa_type=Double)
    metrics: str | None


class BoardRow(Record, table=True):
    __tablename__ = "boards"
    number: int = Field(unique=True)
    version: int
    data_hash: str
    inputs: str
    checks: str | None
    content: str


class ScoreRow(Record, table=True):
    """One draft scored by itself, outside any board."""

    __tablename__ = "scores"
    number: int = Field(unique=True)
    version: int
    content: str


class VerdictRow(Record, table=True):
    """A judge's answer in an arena: on one draft's gates, or on a pair in one order."""

    __tablename__ = "verdicts"
    job: str = Field(unique=True)
    attempts: str
    content: str


class SnapshotRow(Record, table=True):
    """An arena's board, from the votes of either "models" or "people"."""

    __tablename__ = "snapshots"
    number: int = Field(unique=True)
    version: int
    voters: str
    data_hash: str
    inputs: str
    content: str


class ProposalRow(Record, table=True):
    """Briefs that a model proposed. They are as private as the tasks that they may become."""

    __tablename__ = "proposals"
    job: str = Field(unique=True)
    attempts: str
    text: str


class ReviewerRow(Record, table=True):
    """A reviewer's standing from now on. `name` and `reason` are texts, so that a bundle withholds them."""

    __tablename__ = "reviewers"
    number: int = Field(index=True)
    name: str
    token_hash: str | None = Field(index=True)
    """None once the invitation is revoked."""
    quarantined: bool
    reason: str | None
    created: str


class BallotRow(Record, table=True):
    """Two or four drafts, dealt to one reviewer."""

    __tablename__ = "ballots"
    id: str = Field(unique=True)
    reviewer: int = Field(index=True)
    created: str
    content: str


class ShowingRow(Record, table=True):
    """When one of a ballot's matches was first shown."""

    __tablename__ = "showings"
    id: str = Field(unique=True)
    ballot: str = Field(index=True)
    match: int
    created: str


class ChoiceRow(Record, table=True):
    __tablename__ = "choices"
    showing: str = Field(unique=True)
    ballot: str = Field(index=True)
    choice: str
    both_need_work: bool
    created: str


class RevisionRow(Record, table=True):
    """A kept score, as the next revision of a named piece."""

    __tablename__ = "revisions"
    piece: str = Field(index=True)
    score: int = Field(index=True)
    created: str
    content: str


class EditsRow(Record, table=True):
    """The edits that a model proposed for a draft. They quote its packet, so they are a text."""

    __tablename__ = "edits"
    job: str = Field(unique=True)
    attempts: str
    text: str


class RatingRow(Record, table=True):
    """A person's blind rating of a draft. Its marks and notes are a text, so that a bundle withholds them."""

    __tablename__ = "ratings"
    reviewer: int = Field(index=True)
    draft: str = Field(index=True)
    created: str
    text: str


RECORDS: dict[str, type[Record]] = {str(table.__tablename__): table for table in Record.__subclasses__()}


def table_of(model: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


# SQLModel's metadata also holds the tables of any program that imports this one.
_UNCHAINED: list[type[SQLModel]] = [
    TextRow,
    PrivateRow,
    DocumentRow,
    WordsRow,
    SourcesRow,
    RedactionRow,
    ChainRow,
    BatchRow,
]
TABLES = [table_of(row) for row in (*_UNCHAINED, *RECORDS.values())]
