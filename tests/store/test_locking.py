import sqlite3
import threading
from contextlib import closing

from draftjury.store.database import connect


def test_a_run_waits_for_a_write_that_is_under_way(tmp_path):
    path = tmp_path / "draftjury.db"
    with connect(path) as database, closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, other.commit).start()
        with database.sole_run():
            assert database.connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
