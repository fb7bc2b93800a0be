"""Drawing the blind sheet, filling it in as people do, and reading it back."""

import csv
import io
import re
from collections import Counter

import pytest
from openpyxl import Workbook

import draftjury
from draftjury.api.checks import check_board, sample
from draftjury.checks.sheet import _cells
from draftjury.errors import InputError
from tests.projects import PACKET, REFERENCE, Desk, text
from tests.providers.loopback import Loopback

WRITERS = {"adelaide": 85, "borromeo": 60, "cyprian": 35}
HOOK, VOICE = "hook (1 to 5)", "voice (1 to 5)"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with Loopback() as server:
        desk = Desk(tmp_path_factory.mktemp("people"), server).fill(writers=WRITERS, drafts=4)
        desk.put("drafts/tide/borromeo/1.md", "=SUM(1;2) " + text(61, '"é",'))
        desk.put("drafts/wave/cyprian/1.md", f"---\nby: cyprian\n---\n{text(36, 'x')} <!-- cyprian -->")
        desk.project.run()
    return draftjury.open_project(desk.folder)


def quality(row):
    return int(re.search(r"at (\d+) for", row["text"])[1])


def filled(project, rate=lambda row: quality(row) / 20, **options):
    rows = sample(project, metrics=["hook", "voice"], **options).rows
    return [row | {HOOK: rate(row), VOICE: rate(row)} for row in rows]


def save(path, rows, encoding="utf-8", title="", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        file.write(title)
        out = csv.DictWriter(file, list(rows[0]), **dialect)
        out.writeheader()
        out.writerows(rows)
    return path


def test_the_sheet_is_blind_and_safe(project, cli, tmp_path):
    cli("sample", "-o", "sheet.csv", "--size", 99, "--project", project.folder)
    content = (tmp_path / "sheet.csv").read_text("utf-8")
    rows = list(csv.DictReader(io.StringIO(content.removeprefix("\ufeff"))))
    assert content.startswith("\ufeffcode,rater,hook (1 to 5),voice (1 to 5),slop (1 to 5),brief,text")
    assert not any(secret in content for secret in (*WRITERS, PACKET, REFERENCE))
    assert sum(row["text"].startswith("'=SUM") for row in rows) == 1
    assert len({row["code"] for row in rows if row["code"].isalpha()}) == 24
    turns = [quality(row) // 25 for row in rows]
    assert turns not in (sorted(turns), sorted(turns, reverse=True), turns[:3] * 8)
    assert "may hold ratings" in cli("sample", "-o", "sheet.csv", "--project", project.folder, code=2).err


def test_writers_get_equal_shares_and_a_larger_sample_holds_the_smaller(project):
    small, large, other = (
        sample(project, size=size, seed=seed).rows for size, seed in [(6, 0), (9, 0), (6, 1)]
    )
    assert set(Counter(quality(row) // 25 for row in small).values()) == {2}
    assert all(row in large for row in small)
    assert small != other
    assert len(sample(project).rows) == 15


def test_a_long_draft_is_spread_over_cells_that_excel_can_hold():
    cells = _cells("text", "é" * 40_000, 40_000)
    assert list(cells) == ["text", "text 2", "text 3"]
    assert "".join(cells.values()) == "é" * 40_000


def test_a_filled_sheet_gives_agreement_and_each_writers_score(project, cli, tmp_path):
    sheet = save(tmp_path / "a.csv", filled(project))
    people = check_board(project, human=sheet).people
    assert (people.status, people.drafts, people.raters) == ("passed", 15, 1)
    panel = people.overall.matches[0]
    assert (panel.kind, panel.kendall, panel.writer_kendall) == ("panel", 1, 1)
    assert [each.writer for each in people.overall.writers] == list(WRITERS)
    # The panel predicts these ratings exactly, so it recovers the mean over the unrated drafts too.
    assert [each.powered.value for each in people.overall.writers] == pytest.approx(
        [(each + 2.5) / 20 for each in WRITERS.values()]
    )
    assert "With the panel's help" in cli("check", "--human", sheet, "--project", project.folder).out


def test_however_a_spreadsheet_saves_it(project, tmp_path):
    rows = filled(project)
    expected = check_board(project, human=save(tmp_path / "a.csv", rows)).people
    german = [{key.upper(): str(cell).replace(".", ",").upper() for key, cell in row.items()} for row in rows]
    book = Workbook()
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for path in (
        save(tmp_path / "b.csv", german, "cp1252", "My ratings\n\n", delimiter=";"),
        save(tmp_path / "c.txt", rows[::-1], "utf-16", delimiter="\t"),
        save(tmp_path / "d.csv", [{key: row[key] for key in (VOICE, "code", HOOK)} for row in rows]),
        tmp_path / "a.xlsx",
    ):
        assert check_board(project, human=path).people == expected


def test_blanks_count_for_nothing(project, tmp_path):
    rows = filled(project, size=24)
    half = [*rows[:12], rows[12] | {HOOK: ""}, *(row | {HOOK: " ", VOICE: ""} for row in rows[13:])]
    people = check_board(project, human=save(tmp_path / "a.csv", half)).people
    assert people.overall == check_board(project, human=save(tmp_path / "b.csv", rows[:12])).people.overall
    assert [each.drafts for each in people.metrics] == [12, 13]
    assert "11 of 24 rows are blank" in people.notes[0]


def test_each_copy_is_a_rater(project, tmp_path):
    first = save(tmp_path / "ann.csv", filled(project))
    second = save(tmp_path / "ben.csv", filled(project, lambda row: round(quality(row) / 20)))
    people = check_board(project, human=[first, second]).people
    assert people.raters == 2
    assert 0.9 < people.overall.alpha < 1
    with pytest.raises(InputError, match="rates the same draft"):
        check_board(project, human=[first, first])


def test_people_who_prefer_the_opposite_fail_the_check(project, cli, tmp_path):
    sheet = save(tmp_path / "a.csv", filled(project, lambda row: 5.5 - quality(row) / 20))
    assert "which end" in cli("check", "--human", sheet, "--project", project.folder, code=1).out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({HOOK: 44}, "outside the scale"),
        ({HOOK: "good"}, "not a plain number"),
        ({HOOK: "", VOICE: ""}, "no rating is filled in"),
        ({"code": "other"}, "no code is known"),
        ({"code": ""}, "no code"),
    ],
)
def test_a_faulty_sheet_is_explained(project, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        check_board(project, human=save(tmp_path / "a.csv", [row | change for row in filled(project)]))


def test_named_ratings_on_a_metric_of_their_own_meet_the_writing_score(project, tmp_path):
    rows = [row | {"metric": "Liking", "score": row["score"] / 10} for row in project.rows("scores")]
    path = save(tmp_path / "a.csv", [*rows, rows[0] | {"writer": "nobody"}])
    people = check_board(project, human=path, scale=(0, 10)).people
    assert (people.overall.on_board, people.overall.matches[0].kendall) == (False, 1)
    assert people.notes[0].endswith("as they were: 1.")


def test_a_revised_draft_loses_its_rating_and_the_others_keep_theirs(desk, tmp_path):
    desk.project.run()
    sheet = save(tmp_path / "a.csv", filled(desk.project))
    desk.put("drafts/tide/ada/1.md", text(20, "revised"))
    desk.project.run()
    assert [check_board(desk.project, human=sheet, board=board).people.drafts for board in (1, 2)] == [12, 11]
