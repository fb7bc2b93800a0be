"""The hash chain: adding records to it, and finding where it breaks."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from sqlalchemy import Table, select

from draftjury.frozen import Json
from draftjury.store.database import Database
from draftjury.store.tables import RECORDS, ChainRow, Record, table_of
from draftjury.versions import keys

_PAGE = 200
# A root hash must vouch for these, so a public bundle holds each whole or not at all.
_NEVER_REDACTED = ("boards", "entries", "calibrations", "snapshots")


CHAIN = table_of(ChainRow)
PREFLIGHT = "preflight call"
_TAIL = select(CHAIN.c.seq, CHAIN.c.link).order_by(CHAIN.c.seq.desc()).limit(1)


def append(database: Database, labelled: Sequence[tuple[str, Record]]) -> int:
    """Add records inside `database.writing()`, and give the last one's `seq`."""
    seq, link = database.connection.execute(_TAIL).first() or (0, "")
    rows: dict[Table, list[Json]] = defaultdict(list)
    for label, record in labelled:
        seq += 1
        table = table_of(type(record))
        values = vars(record) | {"seq": seq}
        link = keys.chain_link(link, table.name, label, values)
        rows[table].append(values)
        rows[CHAIN].append({"seq": seq, "kind": table.name, "label": label, "link": link})
    for table, added in rows.items():
        database.connection.execute(table.insert(), added)
    return int(seq)


def scan(database: Database, table: Table) -> Iterator[Json]:
    """Every row, a page at a time, for which PostgreSQL needs a transaction. Records come in order."""
    query = table.select().order_by(table.c.get("seq")).execution_options(yield_per=_PAGE)
    names = [str(column.name) for column in table.c]
    with database.connection.execute(query) as rows:
        for page in rows.partitions():
            yield from [dict(zip(names, row, strict=True)) for row in page]


def first_break(database: Database, seals: Mapping[str, str]) -> str | None:
    """The first record that was changed, deleted or slipped in, in words."""
    previous, expected_seq = "", 1
    for seq, rows in rows_by_seq(database):
        entry = rows.pop(CHAIN.name, None)
        if entry is None:
            return f"Record {seq} in {next(iter(rows))} is not in the chain."
        if seq != expected_seq:
            return f"Record {expected_seq}, just before the {entry['label']}, was deleted with its link."
        values = rows.pop(entry["kind"], None)
        seal = seals.get(str(seq)) if values is None or entry["kind"] not in _NEVER_REDACTED else None
        if values is None and seal is None:
            return f"The {entry['label']} was deleted (record {seq} in {entry['kind']})."
        if rows:
            return f"Record {seq} in {next(iter(rows))} is not in the chain."
        covered = entry["link" if seal else "label"]
        if keys.chain_link(previous, entry["kind"], covered, values or {}) != (seal or entry["link"]):
            return f"The {entry['label']} was changed (record {seq} in {entry['kind']})."
        previous, expected_seq = entry["link"], seq + 1
    return None


def rows_by_seq(database: Database) -> Iterator[tuple[int, dict[str, Json]]]:
    def named(table: Table) -> Iterator[tuple[int, str, Json]]:
        return ((row["seq"], table.name, row) for row in scan(database, table))

    merged = heapq.merge(named(CHAIN), *(named(table_of(record)) for record in RECORDS.values()))
    for seq, rows in groupby(merged, key=lambda item: item[0]):
        yield seq, {name: row for _, name, row in rows}
