"""A bundle: the whole chain in one SQLite file, with only the texts that it is meant to carry."""

from collections.abc import Container, Iterable
from itertools import islice
from pathlib import Path

from sqlalchemy import Table

from draftjury.frozen import Json
from draftjury.store.chain import CHAIN, scan, table_of
from draftjury.store.database import Database, connect
from draftjury.store.tables import RECORDS
from draftjury.store.texts import TEXTS

_ROWS_PER_INSERT = 1000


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
