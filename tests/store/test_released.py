"""What each released format stored opens whole, and is never paid for again."""

import gzip
import json
import sqlite3
import tarfile
from contextlib import closing
from functools import partial

import pytest

import draftjury
from draftjury.datasets import documents
from draftjury.store.tables import REVISION
from tests.store.released.make import RELEASED, figures

FORMATS = [f"{number:04}" for number in range(1, int(REVISION) + 1)]


@pytest.fixture(params=FORMATS)
def kept(request, tmp_path):
    with tarfile.open(RELEASED / f"{request.param}.tar.xz") as archive:
        for member in archive:
            path = tmp_path / "project" / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return draftjury.open_project(tmp_path / "project")


def expected(project):
    return json.loads((project.folder / "expected.json").read_text())


def attempts(project):
    with closing(sqlite3.connect(project.location)) as connection:
        return connection.execute("SELECT count(*) FROM attempts").fetchone()


def assert_every_reply_is_read_again(project):
    found = project.verify(root=expected(project)["root"])
    assert found.problem is None
    assert found.judgments >= 33 * 7
    assert found.verdicts
    assert not [note for note in found.notes if "not read again" in note]


def test_reading_shows_the_same_boards_and_writes_nothing(kept, tmp_path):
    before = kept.location.read_bytes()
    assert figures(kept) == expected(kept)
    assert_every_reply_is_read_again(kept)
    assert draftjury.check_board(kept).all
    assert draftjury.arena_board(kept, voters="people").votes == 1
    assert draftjury.write_report(kept, tmp_path / "report").files > 30
    assert kept.location.read_bytes() == before


def test_no_call_is_owed(kept):
    before, ranked = attempts(kept), [row.writer for row in kept.board().rows]
    assert kept.estimate_generation().calls == kept.estimate_run().calls == 0
    assert draftjury.estimate_arena(kept).calls == 0
    assert [row.writer for row in kept.run().board.rows] == ranked
    assert draftjury.run_arena(kept).board.votes == draftjury.arena_board(kept, board=1).votes
    assert not kept.score(kept.folder / "new.md", task="tide").provisional
    assert attempts(kept) == before
    assert figures(kept) == expected(kept)
    assert_every_reply_is_read_again(kept)


def test_a_converter_that_spells_the_same_words_otherwise_costs_no_call(kept, monkeypatch):
    def respell(convert):
        text = documents.Converted(f"**{convert()}**  \n")
        text.unabridged = f"**{convert().unabridged}**  \n"
        return text

    def respelled(path, remember):
        return documents.read_document(
            path,
            lambda data, convert: remember(data, partial(respell, convert)),
        )

    monkeypatch.setattr("draftjury.scoring.cohort.read_document", respelled)
    assert kept.estimate_run().calls == 0


def test_a_database_with_no_project_around_it_opens_whole(tmp_path):
    (tmp_path / "draftjury.db").write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    project, known = draftjury.open_project(tmp_path), json.loads((RELEASED / "0001.json").read_text())
    assert figures(project) == known
    found = project.verify(root=known["root"])
    assert (found.problem, len(found.boards), len(found.arenas), found.scores) == (None, 2, 2, 1)
    assert [version.number for version in project.versions()] == [1, 2]
