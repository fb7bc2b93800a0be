"""A connection to SQLite or PostgreSQL, with its transactions and its one-run-at-a-time lock."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    MetaData,
    NullPool,
    Table,
    create_engine,
    inspect,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from draftjury.errors import DraftjuryError, IncompleteError, InputError
from draftjury.store.tables import REVISION, SCHEMA, TABLES

# PostgreSQL's advisory locks are named by number.
_WRITE_LOCK = 0x646A_0001
_RUN_LOCK = 0x646A_0002
_PATIENCE_SECONDS = 120
_CACHE_KILOBYTES = 16_000
_LOGGED_PAGES = 10_000
_NETWORK = re.compile(r"nfs|smb|cifs|afp|afs|9p|dav|ceph|gluster|lustre|sshfs|rclone|vboxsf|virtiofs")
_BUSY = "Another run is working on this project. Wait for it to finish; what it judges will be reused."


@dataclass(frozen=True)
class Database:
    connection: Connection
    file: Path | None
    is_read_only: bool = False

    @property
    def is_postgres(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    @property
    def revision(self) -> str | None:
        return _revision(self.connection)

    @cached_property
    def real_file(self) -> Path | None:
        return self.file and self.file.resolve()

    def execute(self, sql: str) -> None:
        self.connection.exec_driver_sql(sql)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and one writer at a time, so that the chain cannot fork."""
        with self._transaction("BEGIN" if self.is_postgres else "BEGIN IMMEDIATE"):
            if self.is_postgres:
                self.execute(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads that see one moment, while a run goes on elsewhere."""
        with self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ" if self.is_postgres else "BEGIN"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        try:
            self.execute(begin)
            yield
            self.execute("COMMIT")
        except BaseException:
            # The driver's rollback is silent where a full disk has already ended the transaction.
            if not self.connection.invalidated:
                self.connection.connection.rollback()
            raise

    @contextmanager
    def sole_run(self) -> Iterator[None]:
        """Keeps two runs from publishing at once. The lock dies with its process."""
        if self.file is None:
            if not self.connection.exec_driver_sql(f"SELECT pg_try_advisory_lock({_RUN_LOCK})").scalar():
                raise IncompleteError(_BUSY)
            try:
                yield
            finally:
                # A pooler keeps the session, and so the lock, after this connection has closed.
                with suppress(SQLAlchemyError):
                    self.execute(f"SELECT pg_advisory_unlock({_RUN_LOCK})")
            return
        with locked(self.file.with_name(f".{self.file.name}.lock")) as is_ours:
            if not is_ours:
                raise IncompleteError(_BUSY)
            with self._logging_ahead(self.file):
                yield

    @contextmanager
    def _logging_ahead(self, file: Path) -> Iterator[None]:
        """A write-ahead log makes a commit one write, and lets others read during a long run.

        It needs memory that a network folder cannot share, so it is used neither there nor at rest.
        """
        self._switch_journal("DELETE" if _is_on_a_network(file) else "WAL")
        # Each commit changes the same index pages, so a longer log has far less to copy back.
        self.execute(f"PRAGMA wal_autocheckpoint = {_LOGGED_PAGES}")
        try:
            yield
        finally:
            # While others have it open it stays as it is, until the next run ends.
            with suppress(SQLAlchemyError):
                self.execute("PRAGMA busy_timeout = 0")
                self.execute("PRAGMA journal_mode = DELETE")
            self.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")

    def _switch_journal(self, mode: str) -> None:
        """Unlike other statements, this one does not wait for a writer by itself."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return self.execute(f"PRAGMA journal_mode = {mode}")
            except DBAPIError as error:
                is_busy = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


@contextmanager
def connect(
    location: Path | str | None, *, read_only: bool = False, is_bundle: bool = False
) -> Iterator[Database]:
    """Open a SQLite file, a PostgreSQL URL or, for None, a database in memory.

    Its tables are made or migrated, unless it is only to be read.
    """
    url = _postgres_url(location) if isinstance(location, str) else _sqlite_url(location)
    name = location if isinstance(location, Path) else f'the database "{url.database}"'
    try:
        with _engine(url).connect() as connection:
            database = Database(connection, location if isinstance(location, Path) else None, read_only)
            if not database.is_postgres:
                # The usual 2 MB cannot hold the indexes of a large project.
                database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            revision = _revision(connection)
            if revision is None and is_bundle:
                raise InputError(
                    f"{name} is not a draftjury bundle. Make one with `draftjury export bundle`."
                )
            if revision is not None and revision > REVISION:
                raise InputError(f"A newer release made {name}. Upgrade draftjury to open it.")
            if read_only:
                _read_as_it_is(database, revision)
            elif revision is None:
                _create(database)
            elif revision != REVISION:
                migrate(database)
            yield database
    except DBAPIError as error:
        raise _explained(error, str(name)) from None


@lru_cache(maxsize=8)
def _engine(url: URL) -> Engine:
    """It keeps its compiled queries, and no connection."""
    options = {"timeout": _PATIENCE_SECONDS, "check_same_thread": False} if url.drivername == "sqlite" else {}
    try:
        return create_engine(
            url, poolclass=NullPool, isolation_level="AUTOCOMMIT", connect_args=options, hide_parameters=True
        )
    except ModuleNotFoundError:
        raise InputError('`database` needs a driver. Install draftjury with its "postgres" extra.') from None


@contextmanager
def locked(path: Path) -> Iterator[bool]:
    """Whether this file's lock was free. It dies with its process, and the file goes with it."""
    from portalocker import AlreadyLocked, LockException, LockFlags, lock

    is_left = False
    with path.open("ab", buffering=0) as file:
        try:
            lock(file, LockFlags.EXCLUSIVE | LockFlags.NON_BLOCKING)
            # Its last holder may have deleted it since it was opened.
            is_ours = os.fstat(file.fileno()).st_nlink > 0
        except AlreadyLocked:
            is_ours = False
        except LockException:
            raise InputError(
                f"Files in {path.parent} cannot be locked. Use a local disk, or PostgreSQL."
            ) from None
        try:
            yield is_ours
        finally:
            is_left = is_ours and not _deleted(path)
    if is_left:
        _deleted(path)


def _deleted(path: Path) -> bool:
    """Windows refuses while the file is open."""
    with suppress(OSError):
        path.unlink()
        return True
    return False


def _is_on_a_network(file: Path) -> bool:
    import psutil

    path = file.resolve()
    mounts = [each for each in psutil.disk_partitions(all=True) if path.is_relative_to(each.mountpoint)]
    # Windows lists no mount for a share that has no drive letter.
    nearest = max(mounts, key=lambda each: len(each.mountpoint), default=None)
    return nearest is None or bool(
        _NETWORK.search(nearest.fstype.lower()) or "remote" in nearest.opts.split(",")
    )


def _sqlite_url(file: Path | None) -> URL:
    if file and not os.access(file.parent, os.W_OK) and file.is_file() and not Path(f"{file}-wal").exists():
        # Even to read, SQLite would make its write-ahead log's files there.
        return URL.create("sqlite", database=file.resolve().as_uri(), query={"uri": "true", "immutable": "1"})
    return URL.create("sqlite", database=str(file.absolute()) if file else None)


def _postgres_url(location: str) -> URL:
    try:
        return make_url(location).set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        raise InputError("`database` is not a URL. Write it as postgresql://user@host/name.") from None


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _create(database: Database) -> None:
    """The tables as the migrations would leave them, without the 10 MB that loading Alembic takes."""
    with database.writing():
        # Another process may have made them while this one waited for its turn.
        if _revision(database.connection) is None:
            SCHEMA.create_all(database.connection, checkfirst=False)
            database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
            database.execute(f"INSERT INTO alembic_version VALUES ('{REVISION}')")


def _read_as_it_is(database: Database, revision: str | None) -> None:
    """Migrations only add tables, so an older database reads as one in which those are empty."""
    if revision != REVISION:
        present = inspect(database.connection).get_table_names()
        for table in (each for each in TABLES if each.name not in present):
            columns = (Column(column.name, column.type) for column in table.c)
            Table(table.name, MetaData(), *columns, prefixes=["TEMPORARY"]).create(database.connection)
    database.execute(
        "SET default_transaction_read_only = on" if database.is_postgres else "PRAGMA query_only = 1"
    )


def migrate(database: Database) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": database.connection})
    config.set_main_option("script_location", "draftjury.store:migrations")
    with database.writing():
        command.upgrade(config, "head")


def _explained(error: DBAPIError, name: str) -> DraftjuryError:
    cause = str(error.orig).partition("\n")[0]
    if getattr(error.orig, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return InputError(
            f"{name} is damaged or is not a draftjury database ({cause}). Restore a copy of it."
        )
    return IncompleteError(
        f"Cannot use {name}: {cause}. Nothing that was saved is lost. "
        "Check its free space, permissions and connection, then try again."
    )
