"""Whether every text is there and still matches its hash, and copying a store to a bundle and back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from sqlalchemy import Table, func, select

from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.store.chain import CHAIN, PREFLIGHT, rows_by_seq, scan
from draftjury.store.database import Database
from draftjury.store.queries import label_at
from draftjury.store.tables import (
    RECORDS,
    TABLES,
    AttemptRow,
    BallotRow,
    BoardRow,
    EditsRow,
    EntryRow,
    GeneratedRow,
    ProposalRow,
    RatingRow,
    Record,
    RedactionRow,
    ReviewerRow,
    ScoreRow,
    SnapshotRow,
    VersionRow,
    table_of,
)
from draftjury.store.texts import TEXTS, references
from draftjury.versions import keys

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


def first_damaged_text(database: Database, seals: Mapping[str, str], *, may_withhold: bool) -> str | None:
    present, parts = set(), {}
    for row in scan(database, TEXTS):
        name, body = row["hash"], row["body"]
        present.add(name)
        if body is None and (may_withhold or name in seals):
            continue
        if not isinstance(body, str) or hash_text(body) != seals.get(name, name):
            fate = "deleted" if body is None else "changed"
            return f"{_described(database, name)} was {fate} (text {name[:12]})."
        if "$" in body:
            parts[name] = references(body)

    def is_whole(request: str) -> bool:
        # A user's text may look like packed JSON, and is not followed.
        pieces, packed = parts.get(request, ((), ()))
        return request in present and present.issuperset(pieces) and all(map(is_whole, packed))

    for record, column, words in _USES:
        table = table_of(record)
        for seq, name in database.connection.execute(
            select(table.c.seq, table.c[column]).order_by(table.c.seq)
        ):
            if name and not (is_whole(name) if column == "request" else name in present):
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


def is_withholding_0001(database: Database) -> bool:
    """A default bundle of format 0001 left out bodies without listing them. It never held a request."""
    attempts = table_of(AttemptRow)
    asked = (
        select(TEXTS.c.hash)
        .join(attempts, attempts.c.request == TEXTS.c.hash)
        .where(TEXTS.c.body.is_not(None))
    )
    return database.revision == "0001" and database.connection.execute(asked.limit(1)).first() is None


def is_empty(database: Database) -> bool:
    """Of all that was paid for or published, but for the trial requests that `doctor` makes."""
    kinds = CHAIN.c.kind.in_([table_of(record).name for record in (AttemptRow, VersionRow, ReviewerRow)])
    return (
        database.connection.execute(CHAIN.select().where(kinds, CHAIN.c.label != PREFLIGHT).limit(1)).first()
        is None
    )


def copy_store(source: Database, target: Database) -> None:
    """Whatever the target held gives way."""
    with target.writing():
        for table in TABLES:
            target.connection.execute(table.delete())
            _insert(target, table, scan(source, table))


def write_redacted(
    source: Database,
    bundle: Database,
    redact: Callable[[str, Json], Json | None],
    texts: Iterable[tuple[str, str | None]],
) -> None:
    """`redact` gives a record's row itself to keep it whole, other columns to replace it, or None."""
    waiting: dict[Table, list[Json]] = defaultdict(list)
    redactions, previous = table_of(RedactionRow), ""

    def add(table: Table, row: Json) -> None:
        waiting[table].append(row)
        if len(waiting[table]) >= _ROWS_PER_INSERT:
            _insert(bundle, table, waiting.pop(table))

    with bundle.writing():
        for seq, rows in rows_by_seq(source):
            entry = rows[CHAIN.name]
            kind, link = entry["kind"], entry["link"]
            if (kept := redact(kind, rows[kind])) is not rows[kind]:
                entry = entry | {"label": "redacted record"}
                add(redactions, {"name": str(seq), "seal": keys.chain_link(previous, kind, link, kept or {})})
            if kept is not None:
                add(table_of(RECORDS[kind]), kept)
            add(CHAIN, entry)
            previous = link
        for name, body in texts:
            add(TEXTS, {"hash": name, "body": body})
            if (seal := hash_text(body or "")) != name or body is None:
                add(redactions, {"name": name, "seal": seal})
        for table, left in waiting.items():
            _insert(bundle, table, left)


def _insert(bundle: Database, table: Table, rows: Iterable[Json]) -> None:
    rows = iter(rows)
    while page := list(islice(rows, _ROWS_PER_INSERT)):
        bundle.connection.execute(table.insert(), page)
