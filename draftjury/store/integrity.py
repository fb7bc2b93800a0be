"""Whether every text is there and still matches its hash, and copying the chain into a bundle."""

from collections.abc import Container, Iterable, Iterator
from itertools import islice
from pathlib import Path

from sqlalchemy import Table, func, select

from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.store.chain import CHAIN, scan
from draftjury.store.database import Database, connect
from draftjury.store.queries import label_at
from draftjury.store.tables import (
    RECORDS,
    AttemptRow,
    BallotRow,
    BoardRow,
    EditsRow,
    EntryRow,
    GeneratedRow,
    ProposalRow,
    RatingRow,
    Record,
    ReviewerRow,
    ScoreRow,
    SnapshotRow,
    table_of,
)
from draftjury.store.texts import TEXTS, references

_USES: list[tuple[type[Record], str, str]] = [
    (EntryRow, "text", "The draft behind the"),
    (GeneratedRow, "text", "The draft from the"),
    (AttemptRow, "reply", "The reply to the"),
    (AttemptRow, "request", "The request of the"),
    (ProposalRow, "text", "The text of the"),
    (EditsRow, "text", "The text of the"),
    (RatingRow, "text", "The text of the"),
    (ReviewerRow, "name", "The name on the"),
    (ReviewerRow, "reason", "The reason for the"),
]
_MENTIONS: list[tuple[type[Record], str, str]] = [
    (BoardRow, "inputs", "A task's text behind the"),
    (ScoreRow, "content", "A text behind the"),
    (SnapshotRow, "inputs", "A text behind the"),
    (BallotRow, "content", "A text behind the"),
]

_ROWS_PER_INSERT = 1000


def first_damaged_text(database: Database, *, may_withhold: bool) -> str | None:
    present, parts = set(), {}
    for row in scan(database, TEXTS):
        name, body = row["hash"], row["body"]
        present.add(name)
        if body is None and may_withhold:
            continue
        if not isinstance(body, str) or hash_text(body) != name:
            return f"{_described(database, name)} was changed (text {name[:12]})."
        if found := references(body):
            parts[name] = found

    def needs(name: str) -> Iterator[str]:
        yield name
        # A user's text may look like packed JSON, and is not followed.
        for part, is_packed in parts.get(name, ()):
            yield from needs(part) if is_packed else [part]

    for record, column, words in _USES:
        table = table_of(record)
        for seq, name in database.connection.execute(
            select(table.c.seq, table.c[column]).order_by(table.c.seq)
        ):
            if name and not present.issuperset(needs(name) if column == "request" else [name]):
                return f"{words} {label_at(database, seq)} was deleted, in whole or in part."
    return None


def count_withheld(database: Database) -> int:
    return int(database.connection.scalar(select(func.count()).where(TEXTS.c.body.is_(None))) or 0)


def _described(database: Database, name: str) -> str:
    for record, column, words in [*_USES, *_MENTIONS]:
        table = table_of(record)
        query = (
            select(CHAIN.c.label)
            .join(table, table.c.seq == CHAIN.c.seq)
            .where(table.c[column].contains(name))
        )
        if label := database.connection.scalar(query.order_by(CHAIN.c.seq).limit(1)):
            return f"{words} {label}"
    return "A stored piece of a request"


def write_bundle(source: Database, path: Path, shown: Container[str] | None) -> None:
    """Texts outside `shown` keep their hash and lose their body; None shows them all."""
    with connect(path) as bundle, bundle.writing():
        for table in (CHAIN, *map(table_of, RECORDS.values())):
            _insert(bundle, table, scan(source, table))
        texts = (
            row if shown is None or row["hash"] in shown else row | {"body": None}
            for row in scan(source, TEXTS)
        )
        _insert(bundle, TEXTS, texts)


def _insert(bundle: Database, table: Table, rows: Iterable[Json]) -> None:
    rows = iter(rows)
    while page := list(islice(rows, _ROWS_PER_INSERT)):
        bundle.connection.execute(table.insert(), page)
