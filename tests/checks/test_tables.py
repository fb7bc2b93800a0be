"""`check` on outside tables, as people have them."""

import csv
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from benchmarks.checks import World, checks_of
from draftjury.api.checks import check_table
from draftjury.checks.maths import spearman, two_way_residuals
from draftjury.checks.panel import table_panel
from draftjury.datasets.scores import read_scores
from draftjury.scoring.ranking import draft_scores

SMALL = World(writers=6, tasks=4, drafts=3, metrics=3)


def rows_of(world, seed=0):
    scores, words = world.marks(seed)
    return [
        {"task": f"t{t}", "writer": f"w{w:04}", "draft": d + 1, "judge": f"judge-{j}", "metric": f"m{m}"}
        | {"score": round(scores[w, t, d, m, j], 2), "words": int(words[w, t, d])}
        for w, t, d, m, j in np.ndindex(scores.shape)
    ]


def write(path, rows, drop=()):
    with path.open("w", newline="") as file:
        out = csv.DictWriter(file, [key for key in rows[0] if key not in drop], extrasaction="ignore")
        out.writeheader()
        out.writerows(rows)
    return path


def test_a_check_without_its_inputs_says_how_to_give_them(tmp_path, cli):
    table = write(tmp_path / "s.csv", rows_of(SMALL), drop=["words"])
    bare = cli("check", table, "--json").json
    assert (bare["length"]["status"], bare["own_lab"]["status"]) == ("skipped", "skipped")
    assert "--lengths" in bare["length"]["sentence"]
    assert "--labs" in bare["own_lab"]["sentence"]
    write(tmp_path / "l.csv", [{"Model": name.upper(), "Lab": lab} for name, lab in SMALL.labs.items()])
    write(tmp_path / "n.csv", rows_of(SMALL)[::12], drop=["judge", "metric", "score"])
    full = cli("check", table, "--labs", "l.csv", "--lengths", "n.csv", "--weight", "M1=3", "--json").json
    assert (full["length"]["per_doubling"] is None, len(full["own_lab"]["preferences"])) == (False, 3)
    assert "with equal weights" in [shift["label"] for shift in full["weights"]["shifts"]]
    own_column = check_table(write(table, rows_of(SMALL)), weights={"m1": 3})
    assert own_column.length.per_doubling.value == full["length"]["per_doubling"]["value"]


def test_only_a_failure_exits_with_1_unless_strict(tmp_path, cli):
    warned = write(tmp_path / "a.csv", rows_of(replace(SMALL, halo=15)))
    assert "warning  Halo" in cli("check", warned).out
    cli("check", warned, "--strict", code=1)
    rogue = write(tmp_path / "b.csv", rows_of(replace(SMALL, rogue="backwards")))
    assert "judge-3 runs against the other judges at -0." in cli("check", rogue, code=1).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weight", "m1"], "like voice=2"),
        (["--weight", "m9=1"], 'no metric "m9"'),
        (["--weight", "m1=nan"], "Give a number"),
        (["--lengths", "labs.csv"], "no header row"),
        (["--labs", "labs.csv"], "another lab"),
        (["--board", "1"], "either a score table"),
        (["--human", "five.csv"], "--human-scale"),
    ],
)
def test_mistakes_are_explained(tmp_path, cli, arguments, message):
    (tmp_path / "labs.csv").write_text("name,lab\nw0000,a\nW0000,b\n")
    (tmp_path / "five.csv").write_text("task,writer,score\nt0,w0000,4\n")
    assert message in cli("check", write(tmp_path / "s.csv", rows_of(SMALL)), *arguments, code=2).err


def test_row_order_changes_nothing(tmp_path):
    rows = rows_of(SMALL)
    first, second = (
        check_table(write(tmp_path / "s.csv", each), labs=SMALL.labs) for each in (rows, rows[::-1])
    )
    assert first == second


def test_a_strict_rater_matters_only_where_raters_rotate(tmp_path):
    rows = [
        row | {"score": row["score"] * 0.75} if row["judge"] == "judge-0" else row for row in rows_of(SMALL)
    ]
    assert check_table(write(tmp_path / "s.csv", rows)).agreement.status == "passed"
    turns = [row for at, row in enumerate(rows) if at % 4 != at // 12 % 4]
    report = check_table(write(tmp_path / "s.csv", turns), labs=SMALL.labs)
    assert (report.agreement.status, report.agreement.outlier) == ("warning", "judge-0")
    assert len(report.judges_left_out.shifts) == 4
    assert report.own_lab.status == "skipped"


def test_the_panel_scores_a_ragged_table_as_the_board_does(tmp_path):
    rng = np.random.default_rng(0)
    rare = [row | {"metric": "rare"} for row in rows_of(SMALL)[:4]]
    table = read_scores(
        write(tmp_path / "s.csv", rare + [row for row in rows_of(SMALL) if rng.random() > 0.03])
    )
    panel, expected = table_panel(table, {}, {}), draft_scores(table).scores
    assert {each: score for each, score in zip(panel.ids, panel.scores, strict=True) if each in expected} == (
        pytest.approx(expected)
    )


def test_judges_are_examined_even_where_no_writer_can_be_ranked(tmp_path):
    rows = [row for row in rows_of(SMALL) if int(row["writer"][1:]) % 4 != int(row["task"][1:])]
    report = check_table(write(tmp_path / "s.csv", rows))
    assert (report.tasks_left_out.status, report.agreement.status) == ("skipped", "passed")


def test_a_judge_with_one_score_for_everything_is_named(tmp_path):
    rows = [row | {"score": 70} if row["judge"] == "judge-1" else row for row in rows_of(SMALL)]
    assert check_table(write(tmp_path / "s.csv", rows)).agreement.outlier == "judge-1"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flat", [False, True])
def test_the_smallest_boards_give_reasons(flat):
    for shape in product((1, 2, 5), (1, 3), (1, 2), (1, 3), (1, 2)):
        panel = World(*shape).panel(0)
        checks = checks_of(replace(panel, score=np.full(len(panel.score), 70.1)) if flat else panel)
        assert all(each.status != "failed" and each.sentence.endswith(".") for each in checks.all)
        assert "nan" not in checks.model_dump_json().lower()


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.floats(0.15, 1), st.sampled_from([1, 40]))
def test_any_scrap_of_a_table_is_checked(tmp_path_factory, seed, share, step):
    rng = np.random.default_rng(seed)
    world = World(*rng.integers([2, 1, 1, 1, 1], [6, 4, 4, 4, 3]).tolist())
    rows = [row | {"score": 15 + row["score"] // step * step / 2} for row in rows_of(world, seed)]
    rows = [row for at, row in enumerate(rows) if not at or rng.random() < share]
    path = write(
        tmp_path_factory.mktemp("scrap") / "s.csv",
        [row | {"metric": "m0"} for row in rows if row["metric"] == "m0"],
    )
    report = check_table(path, labs=world.labs, human=write(path.with_name("h.csv"), rows))
    assert "nan" not in report.model_dump_json().lower()


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_spearman_is_scipys(points):
    x, y = np.array(points, float).T
    assert spearman(x, y) == (pytest.approx(spearmanr(x, y)[0]) if np.ptp(x) and np.ptp(y) else None)


def test_story_bench_shows_no_clear_own_lab_preference(public_data):
    folder = public_data / "story-bench"
    found = check_table(folder / "scores.csv", scale=(0, 1), labs=folder / "labs.csv").own_lab
    assert found.status == "passed"
    assert {each.lab: (each.writers, round(each.plain, 2)) for each in found.preferences} == {
        "anthropic": (4, 0.25),
        "google": (3, -0.23),
        "openai": (7, -0.61),
    }


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 6), st.floats(0, 1))
def test_two_way_residuals_are_those_of_least_squares(seed, rows, columns, share):
    rng = np.random.default_rng(seed)
    filled, values = rng.random((rows, columns)) < share, rng.normal(size=(rows, columns, 1))
    row, column = np.nonzero(filled)
    design = np.hstack([np.eye(rows)[row], np.eye(columns)[column]])
    effects, _, rank, _ = np.linalg.lstsq(design, values[filled])
    residuals, freedom = two_way_residuals(values, filled)
    assert freedom == len(row) - rank
    assert np.sort(residuals, None) == pytest.approx(
        np.sort(values[filled] - design @ effects, None), abs=1e-9
    )


def test_rows_are_checked_as_their_file_is(tmp_path):
    rows = rows_of(SMALL)
    path = write(tmp_path / "s.csv", rows)
    found, expected = (check_table(each, human=each) for each in (rows, path))
    assert found == expected


def test_a_note_in_a_table_of_ratings_stands_beside_its_disagreement(tmp_path):
    rows = rows_of(SMALL)
    rated = [row | {"judge": "Ann", "Comment": ""} for row in rows if row["judge"] == "judge-1"]
    rated[1] |= {"score": 2, "Comment": "It rambles."}
    first = check_table(rows, human=write(tmp_path / "h.csv", rated)).people.disagreements[0]
    assert (first.metric, [(each.rater, each.text) for each in first.notes]) == (
        "m1",
        [("Ann", "It rambles.")],
    )
