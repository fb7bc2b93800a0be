"""The schema. Rows are only ever added, except in `batches`.

A `text`, `request` or `reply` column holds the hash of a row in `texts`. A `content` column holds JSON.
"""

from sqlalchemy import Double, Index
from sqlmodel import Field, SQLModel

# The newest migration. Knowing it here saves importing Alembic to open an up-to-date database.
REVISION = "0001"


class TextRow(SQLModel, table=True):
    """Each long text, once. A bundle withholds a private text by leaving out its body."""

    __tablename__ = "texts"
    hash: str = Field(primary_key=True)
    body: str | None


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


RECORDS: dict[str, type[Record]] = {str(table.__tablename__): table for table in Record.__subclasses__()}
