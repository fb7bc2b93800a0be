"""The schema. Rows are only ever added, except in `batches` and `documents`.

A `text`, `request` or `reply` column holds the hash of a row in `texts`. A `content` column holds JSON.
"""

from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar, dataclass_transform, get_args, get_origin

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, String, Table

# The newest migration. Knowing it here saves importing Alembic to open an up-to-date database.
REVISION = "0002"
SCHEMA = MetaData()

Value = TypeVar("Value")
Key = Annotated[Value, "primary_key"]
Unique = Annotated[Value, "unique"]
Indexed = Annotated[Value, "index"]
_SQL_TYPES = {str: String, int: Integer, float: Double, bool: Boolean}
_TABLES: dict[type, Table] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Row:
    """A frozen dataclass whose fields are a table's columns. An ORM would add a sixth to every start-up."""

    def __init_subclass__(cls, table: str | None = None) -> None:
        stated = fields(dataclass(frozen=True, kw_only=True)(cls))  # type: ignore[arg-type]
        if table:
            _TABLES[cls] = Table(table, SCHEMA, *(_column(each.name, each.type) for each in stated))


def _column(name: str, hint: Any) -> Column[Any]:
    hint, *options = get_args(hint) if get_origin(hint) is Annotated else [hint]
    kind, *or_none = get_args(hint) or [hint]
    chosen: dict[str, Any] = dict.fromkeys(options, True)
    return Column(name, _SQL_TYPES[kind], nullable=bool(or_none), autoincrement=False, **chosen)


def table_of(row: type[Row]) -> Table:
    return _TABLES[row]


def columns_of(kind: type[Row], row: Row) -> dict[str, Any]:
    """Also of a row that a query gave, which only looks like a `kind`."""
    return {column.name: getattr(row, column.name) for column in table_of(kind).c}


class TextRow(Row, table="texts"):
    """Each long text, once. A bundle withholds a private text by leaving out its body."""

    hash: Key[str]
    body: str | None


class PrivateRow(Row, table="private_texts"):
    """The hash of a packet or a reference."""

    hash: Key[str]


class DocumentRow(Row, table="documents"):
    """The text that a converted file gave when it was first read."""

    key: Key[str]
    """Of the file's bytes, of a conversion of them, or of the words of a text that format 0001 stored."""
    text: str


class WordsRow(Row, table="words"):
    """A text that a model was asked about, under a key that the same words have in any format."""

    text: Key[str]
    key: Indexed[str]


class SourcesRow(Row, table="sources"):
    """A state of a project's files, by their sizes and times, that is known to match a board."""

    key: Key[str]


class RedactionRow(Row, table="redactions"):
    """In a public bundle: a record or a text that is withheld, in whole or in part."""

    name: Key[str]
    """A record's `seq`, or a text's hash."""
    seal: str
    """A hash of what is left of it."""


class ChainRow(Row, table="chain"):
    """One link for each record: a hash of the record and of the link before it."""

    seq: Key[int]
    kind: str
    label: str
    link: str


class BatchRow(Row, table="batches"):
    """A provider's batch that has not been collected yet."""

    lane: Key[str]
    name: Key[str]
    content: str


class Record(Row):
    """A row that the chain vouches for. `seq` is its place in the chain."""

    seq: Key[int] = 0


class VersionRow(Record, table="versions"):
    number: Unique[int]
    hash: str
    note: str
    created: str
    content: str


class AttemptRow(Record, table="attempts"):
    job: Indexed[str]
    part: int
    request: str
    reply: str | None
    failure: str | None
    model: str | None
    usage: str | None
    cost: float | None
    started: str
    seconds: float
    batched: bool


class JudgmentRow(Record, table="judgments"):
    """One reading of a judge's replies. Its `job` is a reading's key, where an attempt's is a paid key."""

    job: Unique[str]
    attempts: str
    """The `seq` of the accepted attempt of each call, as a JSON list."""
    scores: str
    """The raw score of each metric, apart from the answers so that a board need not parse quotes."""
    answers: str


class GeneratedRow(Record, table="generated"):
    job: Unique[str]
    attempts: str
    text: str


class FailureRow(Record, table="failures"):
    """A job that was given up on. A later run tries it again unless it is `final`."""

    job: Indexed[str]
    reason: str
    final: bool


class MeasurementRow(Record, table="measurements"):
    key: Unique[str]
    content: str


class CalibrationRow(Record, table="calibrations"):
    """One frozen map, fitted on the drafts of `board`. Versions that share a panel share its maps."""

    panel: str
    board: int
    content: str


class EntryRow(Record, table="entries"):
    """One draft as a board saw it: scored, or failed with a reason."""

    board: int
    task: str
    writer: str
    draft: str
    text: str | None
    generated_by: str | None
    failure: str | None
    score: float | None
    metrics: str | None


class BoardRow(Record, table="boards"):
    number: Unique[int]
    version: int
    data_hash: str
    inputs: str
    checks: str | None
    content: str


class ScoreRow(Record, table="scores"):
    """One draft scored by itself, outside any board."""

    number: Unique[int]
    version: int
    content: str


class VerdictRow(Record, table="verdicts"):
    """A judge's answer in an arena: on one draft's gates, or on a pair in one order."""

    job: Unique[str]
    attempts: str
    content: str


class SnapshotRow(Record, table="snapshots"):
    """An arena's board, from the votes of either "models" or "people"."""

    number: Unique[int]
    version: int
    voters: str
    data_hash: str
    inputs: str
    content: str


class ProposalRow(Record, table="proposals"):
    """Briefs that a model proposed. They are as private as the tasks that they may become."""

    job: Unique[str]
    attempts: str
    text: str


class ReviewerRow(Record, table="reviewers"):
    """A reviewer's standing from now on. `name` and `reason` are texts, so that a bundle withholds them."""

    number: Indexed[int]
    name: str
    token_hash: Indexed[str | None]
    """None once the invitation is revoked."""
    quarantined: bool
    reason: str | None
    created: str


class BallotRow(Record, table="ballots"):
    """Two or four drafts, dealt to one reviewer."""

    id: Unique[str]
    reviewer: Indexed[int]
    created: str
    content: str


class ShowingRow(Record, table="showings"):
    """When one of a ballot's matches was first shown."""

    id: Unique[str]
    ballot: Indexed[str]
    match: int
    created: str


class ChoiceRow(Record, table="choices"):
    showing: Unique[str]
    ballot: Indexed[str]
    choice: str
    both_need_work: bool
    created: str


class RevisionRow(Record, table="revisions"):
    """A kept score, as the next revision of a named piece."""

    piece: Indexed[str]
    score: Indexed[int]
    created: str
    content: str


class EditsRow(Record, table="edits"):
    """The edits that a model proposed for a draft. They quote its packet, so they are a text."""

    job: Unique[str]
    attempts: str
    text: str


class RatingRow(Record, table="ratings"):
    """A person's blind rating of a draft. Its marks and notes are a text, so that a bundle withholds them."""

    reviewer: Indexed[int]
    draft: Indexed[str]
    created: str
    text: str


Index("ix_entries_board_writer", *table_of(EntryRow).c["board", "writer"])
RECORDS: dict[str, type[Record]] = {table_of(each).name: each for each in Record.__subclasses__()}
TABLES = list(SCHEMA.tables.values())
