import gzip
import json
from pathlib import Path

import pytest

import draftjury
from draftjury.store.tables import REVISION
from draftjury.web.report import write_report
from tests.store.released.make import figures

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("revision", [f"{number:04}" for number in range(1, int(REVISION) + 1)])
def test_a_database_of_each_released_format_opens_whole(tmp_path, revision):
    (tmp_path / "draftjury.db").write_bytes(gzip.decompress((RELEASED / f"{revision}.db.gz").read_bytes()))
    project, expected = (
        draftjury.open_project(tmp_path),
        json.loads((RELEASED / f"{revision}.json").read_text()),
    )
    assert figures(project) == expected
    found = project.verify(root=expected["root"])
    assert (found.problem, len(found.boards), len(found.arenas), found.scores) == (None, 2, 2, 1)
    assert draftjury.check_board(project).all
    assert [version.number for version in project.versions()] == [1, 2]
    assert write_report(project, tmp_path / "report").files > 30
