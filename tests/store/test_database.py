from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from draftjury import IncompleteError, InputError
from draftjury.store.database import Database, connect, migrate
from draftjury.store.tables import REVISION, SCHEMA
from draftjury.store.texts import TEXTS, keep_inputs
from tests.projects import text


def test_the_migrations_give_the_tables_that_the_code_expects(desk_in_each_store):
    desk = desk_in_each_store
    url = desk.database.replace("postgresql", "postgresql+psycopg", 1) if desk.database else "sqlite://"
    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        database = Database(connection, None)
        migrate(database)
        context = MigrationContext.configure(database.connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, SCHEMA) == []


def test_awkward_names_and_texts_come_back_as_they_were(desk_in_each_store):
    desk, writer = desk_in_each_store, "o'; DROP TABLE texts; -- 100% é"
    draft = text(55) + ' 😀 {"$draftjury:json": "00"} %s \\ שלום'
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/{writer}/1.md", draft)
    desk.project.run()
    assert desk.project.trace(writer, "tide", 1, raw=True).scorecard.text == draft
    assert desk.project.verify().ok


def test_generation_and_versions_work_in_each_store(desk_in_each_store):
    desk = desk_in_each_store
    desk.configure(writers=["model-x"], tail="[generation]\ndrafts = 1")
    desk.project.generate()
    desk.project.run()
    desk.configure(tail="[generation]\ndrafts = 1\n[weights]\nhook = 1")
    desk.project.bump("less hook")
    assert desk.calls_of(desk.project.run) == []
    assert len(desk.project.compare_versions(1, 2).moves) == 4
    assert list(desk.project.verify().boards) == [1, 2]


def test_a_change_is_named_in_each_store(desk_in_each_store):
    desk = desk_in_each_store
    desk.project.run()
    with connect(desk.project.location) as database:
        database.execute("UPDATE entries SET score = score + 1 WHERE writer = 'cy'")
    assert "tide/cy/1" in desk.project.verify().problem


def test_a_database_from_a_newer_release_is_left_alone(desk):
    desk.project.run()
    desk.sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer release"):
        desk.project.run()


def test_a_damaged_file_is_named_and_left_alone(desk):
    path = desk.put("draftjury.db", "not a database " * 100)
    with pytest.raises(InputError, match="damaged"):
        desk.project.run()
    assert path.read_text() == "not a database " * 100


def test_a_password_stays_out_of_messages(desk, tmp_path):
    desk.database = f"postgresql://jury:hunter2@/name?host={tmp_path}"
    desk.configure()
    with pytest.raises(IncompleteError, match="Cannot use the database") as raised:
        desk.project.board()
    assert "hunter2" not in f"{raised.value} {desk.project!r}"


def test_a_read_only_project_can_be_audited(empty_desk, monkeypatch):
    empty_desk.folder /= "100% #1?"
    desk = empty_desk.fill()
    desk.project.run()
    # Root may write anywhere, so the folder can only be said to be read-only.
    monkeypatch.setattr("os.access", lambda *_: False)
    with desk.project.reading():
        assert not (desk.folder / "draftjury.db-shm").exists()
    assert desk.project.verify().ok


def test_one_relative_name_opens_the_store_of_each_working_folder(tmp_path, monkeypatch):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        with connect(Path("draftjury.db")) as database:
            assert database.connection.scalar(TEXTS.select()) is None
            keep_inputs(database, {name: name})


@pytest.mark.parametrize(
    "damage", ["UPDATE texts SET body = 'other'", "UPDATE judgments SET attempts = ' ' || attempts"]
)
def test_damage_that_ends_a_scan_early_is_named_in_each_store(desk_in_each_store, damage):
    project = desk_in_each_store.project
    project.run()
    with connect(project.location) as database:
        database.execute(damage)
    assert "was changed" in project.verify().problem
