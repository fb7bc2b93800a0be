import random
from collections import defaultdict
from statistics import mean

import openpyxl
import pytest

from draftjury.datasets import sheets
from draftjury.datasets.model import DraftId
from draftjury.datasets.scores import read_scores
from draftjury.errors import InputError
from draftjury.scoring.ranking import draft_scores

HEADER = "task,writer,draft,judge,metric,score\n"
CLEAN = "task,writer,draft,score\nt,Zoë,1,72.5\nt,=ben,1,40\n"
EXPECTED = {DraftId("t", "Zoë", "1"): 72.5, DraftId("t", "=ben", "1"): 40}


@pytest.fixture
def score(tmp_path):
    def score(text, scale=None, encoding="utf-8", name="s.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return draft_scores(read_scores(tmp_path / name, scale))

    return score


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"```csv\n{CLEAN.replace('72.5', '７２．５')}```",
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace("=ben", "'=ben").replace(",1,", ",1.0,").replace("ë", "e\u0308"),
        "sep=;\r\nTask;Writer;Draft;Score\r\nt;Zoë;1;72,5\r\nt;=ben;1;40\r\n",
        'Scores, May\n\n,Writer , TASK,Score,Notes,\n,,,,,\n0,Zoë,t,"72,5","a,\nb",\n1,=ben, t ,40%\n',
        "task,model,words,hook,clarity,total,comment\nt,Zoë,900,70,75,145,\nt,=ben,800,30,50,80,flat\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(score, text, encoding):
    assert score(text, encoding=encoding).scores == EXPECTED


def test_a_cell_may_hold_a_whole_draft(score):
    assert score(f"task,writer,score,text\nt,Zoë,72.5,{'word ' * 50_000}\nt,=ben,40,").scores == EXPECTED


def test_json_lines(score):
    lines = '{"task": "t", "writer": "Zoë", "score": 72.5}\n{"score": "40", "writer": "=ben", "task": "t"}'
    assert score(lines, name="s.jsonl").scores == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these scores"])
    sheet = book.create_sheet()
    for row in (
        ["May"],
        [],
        ["Task", "Writer", "Draft", "Score"],
        ["t", "Zoë", 1, 72.5],
        [None, "'=ben", 1, 40],
    ):
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    book.save(tmp_path / "s.xlsx")
    assert draft_scores(read_scores(tmp_path / "s.xlsx")).scores == EXPECTED
    sheet["D4"] = "#DIV/0!"
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match=r"line 4: .*'#DIV/0!'"):
        read_scores(tmp_path / "s.xlsx")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match="2 sheets"):
        read_scores(tmp_path / "s.xlsx")
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match="reaches to cell XFD1000000"):
        read_scores(tmp_path / "s.xlsx")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("t,cy,1,NaN", "'NaN', which is not a plain number"),
        ("t,cy,1,1e999", "not a plain number"),
        ("t,cy,1,", "blank"),
        ("t,cy,1,101", "outside the scale of 0 to 100"),
        ("t,cy,1,7,5", "more cells than the header"),
        ("t,Zoë,1.0,50", "duplicate of line 2"),
        ("t,zoë,2,50", "differ only in letter case"),
        ("t,,1,50", "writer is missing"),
        ('t,"cy,1,50\nt,di,1,50', "quotation marks"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(score, row, message):
    with pytest.raises(InputError, match=rf"s\.csv, line 5: .*{message}"):
        score(f"{CLEAN}\n{row}\n")


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("task,writer,score\nt,a,7\nt,b,10", None, "--scale"),
        (CLEAN, (5, 1), "not a range"),
        ("task;writer;score\nt;a;1,250", (0, 2000), "'1,250'"),
        ("task,name,score\nt,a,70", None, "column 'writer'"),
        ("", None, "file is empty"),
        ("task,writer,score\nsea,a,70\nSea,b,70", None, 'line 3: the tasks "sea" and "Sea"'),
        ("task,writer,score\nsea,a,70\nsea.,b,70", None, "line 3.*a full stop"),
        ("task,writer,metric,score\nt,a,hook,70\nt,b,ｈｏｏｋ,70", None, "line 3: the metrics"),
        ("task,writer,score\nt,a,70\nTotal,,70", None, "line 3: the writer is missing.*a total"),
        (HEADER, None, "no rows"),
        ("task,writer,score,Score\nt,a,70,80", None, "two columns"),
        ("task,writer,hook,voice\nt,a,70,8O\nt,b,70,80", None, "line 2.*'8O'"),
        ("task,writer,metric,score,weight\nt,a,m,70,1\nt,b,m,70,2", None, "line 3.*weight"),
        ("task,writer,metric,score,weight\nt,a,m,70,0", None, "weight above 0"),
        ("task,writer,score\n" + "".join(f"t,w{n},50\n" for n in range(2001)), None, "limit of 2,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubtful_table_is_refused(score, text, scale, message):
    with pytest.raises(InputError, match=message):
        score(text, scale)


def test_the_row_limit(score, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_TABLE_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        score(CLEAN)


def test_raters_are_averaged_before_metrics_are_weighed(score):
    rows = "t,a,x,hook,1,3\nt,a,y,hook,3,3\nt,a,x,voice,5,1"
    result = score("task,writer,judge,metric,score,weight\n" + rows, (1, 5))
    assert result.scores == {DraftId("t", "a", "1"): (3 * 25 + 100) / 4}
    assert result.notes == ()


EXPORT = "task,writer,draft,judge,metric,score,weight,raw,calibrated,code,words\n"


def test_a_calibrated_score_may_overstep_the_scale_until_its_metric_is_averaged(score):
    rows = [("x", "hook", 110, 100), ("y", "hook", 80, 80), ("x", "voice", -9, 0), ("y", "voice", 5, 5)]
    text = EXPORT + "".join(
        f"t,a,1,{judge},{metric},{value},1,{raw},,,9\n" for judge, metric, value, raw in rows
    )
    assert score(text).scores == {DraftId("t", "a", "1"): (95 + 0) / 2}
    with pytest.raises(InputError, match="line 3: the raw score 180"):
        score(text.replace("1,80", "1,180"))
    with pytest.raises(InputError, match="line 2: 110 for"):
        score(text.replace("1,100", "1,"))


@pytest.mark.parametrize("english", ["a", "ab"])
def test_a_draft_that_code_could_not_check_for_slop_is_scored_without_it(score, english):
    rows = [f"t,{writer},1,x,hook,60,3,60,60,,9\n" for writer in "abc"]
    result = score(
        EXPORT + "".join(rows + [f"t,{writer},1,code,slop,100,1,100,,100,9\n" for writer in english])
    )
    assert list(result.scores.values()) == [70 if writer in english else 60 for writer in "abc"]
    assert result.notes == ()


def test_json_has_no_spreadsheet_escapes(score):
    result = score("""{"task": "t", "writer": "'=a", "score": 50}""", name="s.jsonl")
    assert list(result.scores) == [DraftId("t", "'=a", "1")]


def test_a_comment_is_passed_over_and_a_task_that_looks_like_one_is_not(score):
    result = score("task,writer,score,note\n# checked, twice\n#,,,\n# 1,a,50,\n# 2,a,60")
    assert result.scores == {DraftId("# 1", "a", "1"): 50, DraftId("# 2", "a", "1"): 60}


def test_usual_ratings_are_judged_within_each_task(score):
    raters = {"t,a": "xy", "t,b": "yz", "t,c": "x", "u,a": "x", "u,b": "x"}
    result = score(HEADER + "".join(f"{cell},1,{judge},m,50\n" for cell in raters for judge in raters[cell]))
    assert result.incomplete == {
        DraftId("t", "c", "1"): "fewer ratings than is usual for its task (m has 1 of 2)"
    }
    assert len(result.scores) == 4
    assert result.notes[0].startswith("Raters rotate")


def test_a_draft_without_a_usual_metric_is_left_out_and_so_is_a_rare_metric(score):
    result = score("task,writer,hook,voice,wit\nt,a,20,40,99\nt,b,50,70,\nt,c,90,,")
    assert result.scores == {DraftId("t", "a", "1"): 30, DraftId("t", "b", "1"): 60}
    assert "voice has 0 of 1" in result.incomplete[DraftId("t", "c", "1")]
    assert result.notes[-1].endswith("wit.")


def test_scores_match_a_plain_loop_in_any_row_order(score):
    chance = random.Random(1)
    ratings = {
        (task, writer, draft): {metric: [chance.uniform(0, 100) for _ in range(3)] for metric in metrics}
        for task, metrics in (("t", "mn"), ("u", "nop"))
        for writer in "abc"
        for draft in ("1", "2", "10")
    }
    rows = [
        f"{','.join(draft)},j{judge},{metric},{value}\n"
        for draft, metrics in ratings.items()
        for metric, values in metrics.items()
        for judge, value in enumerate(values)
    ]
    result = score(HEADER + "".join(rows))
    assert result.scores == pytest.approx(
        {draft: mean(map(mean, by.values())) for draft, by in ratings.items()}
    )
    assert repr(score(HEADER + "".join(chance.sample(rows, len(rows))))) == repr(result)


def test_confederacy_gives_its_published_means(public_data):
    cells = defaultdict(list)
    for draft, value in draft_scores(
        read_scores(public_data / "confederacy" / "human.csv", (0, 10))
    ).scores.items():
        cells[draft.writer].append(value)
    published = [80.2, 74.4, 70.1, 69.5, 63.0, 60.0, 59.0, 54.7, 48.2, 46.8, 38.7, 37.9, 32.1]
    assert sorted(map(mean, cells.values()), reverse=True) == pytest.approx(published)
    assert mean(cells["gpt-4"]) == pytest.approx(80.2)


def test_criteria_may_differ_by_task(public_data):
    result = draft_scores(read_scores(public_data / "story-bench" / "scores-by-criterion.csv", (0, 1)))
    assert (len(result.scores), result.incomplete) == (525, {})
