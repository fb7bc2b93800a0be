"""The checks that a project stores with each board."""

import json
from dataclasses import replace

import pytest

from draftjury.api.checks import check_board, check_table, checks_for
from draftjury.calibration.line import Drift, FrozenLine, ShownLine
from draftjury.checks.rated import read_scored
from draftjury.checks.suite import check_results, conduct
from draftjury.errors import IncompleteError
from draftjury.scoring.combine import all_calibrated
from draftjury.scoring.evidence import load_marks
from draftjury.scoring.history import board_row
from draftjury.scoring.inputs import assign_all
from draftjury.scoring.results import Results
from tests.projects import answer, text


def results_of(database, number):
    scored = read_scored(database, board=number)
    marks = load_marks(database, assign_all(scored.version, scored.inputs.tasks), scored.entries)
    return Results(
        scored.version, scored.inputs, scored.entries, all_calibrated(marks, scored.lines), scored.board.board
    )


def test_the_demo_passes_and_its_bundle_shows_the_same(cli):
    cli("demo", "demo")
    shown = cli("check", "--project", "demo", "--json").json
    assert shown["conduct"]["records"][0]["matches"]["exact"] == 1
    cli("export", "bundle", "demo.bundle", "--project", "demo")
    assert cli("check", "--bundle", "demo.bundle", "--json").json == shown
    assert "What to do next" in cli("check", "--project", "demo").out
    assert "has its own" in cli("check", "--project", "demo", "--seed", 1, code=2).err


def test_the_checks_see_the_scores_of_the_board_and_of_its_export(desk_in_each_store, cli):
    desk = desk_in_each_store
    desk.project.run()
    with desk.project.reading() as database:
        panel = read_scored(database).panel(database)
    assert dict(zip(panel.ids, panel.scores, strict=True)) == pytest.approx(desk.scores())
    stored = check_board(desk.project)
    assert [each.offset for each in stored.agreement.habits if each.metric == "hook"] == [10, -10]
    cli("export", "judgments", "-o", "j.csv", "--project", desk.folder)
    outside = check_table("j.csv", project=desk.folder)
    assert (outside.weights, outside.tasks_left_out) == (stored.weights, stored.tasks_left_out)
    assert [(each.first, each.second) for each in outside.agreement.pairs] == [("judge-a", "judge-b")]


def test_failures_are_counted_and_later_calls_change_no_old_check(desk):
    def refusing(seen):
        return (
            "No."
            if seen.model == "judge-b" and "at 81 " in seen.text and "adtide" in seen.text
            else answer(seen)
        )

    desk.server.answer = refusing
    with pytest.raises(IncompleteError, match="Cannot publish"):
        desk.project.run()
    desk.configure(tail='[[failed]]\ntask = "tide"\nwriter = "ada"\ndraft = 1\nreason = "refused"')
    desk.project.run()
    first, second = check_board(desk.project).conduct.records
    assert (first.failed_calls, first.given_up, second.given_up) == (0, 0, 1)
    assert second.calls - second.failed_calls == second.judgments == 11
    assert second.quotes >= 11 * 3
    desk.server.answer = answer
    desk.configure(tail="")
    desk.put("drafts/tide/bo/3.md", text(50, "later"))
    desk.project.run()
    with desk.project.reading() as database:
        stored, results = board_row(database, number=1).checks, results_of(database, 1)
        assert check_results(database, results, before_board=1).model_dump_json() == stored
        assert json.loads(checks_for(database, results))["conduct"]["records"][1]["given_up"] == 0


@pytest.mark.parametrize(
    ("gap", "ratio", "status"), [(1, 1.1, "passed"), (-6, 1, "warning"), (0, 2, "warning")]
)
def test_a_drifting_calibration_is_reported(desk, gap, ratio, status):
    desk.project.run()
    line = FrozenLine(judge="judge-b", metric="hook", drafts=30, cohort="")
    shown = ShownLine(line=line, drift=Drift(mean_gap=gap, spread_ratio=ratio))
    with desk.project.reading() as database:
        results = results_of(database, 1)
        board = results.board.model_copy(update={"calibration": (shown,)})
        found, _ = conduct(database, replace(results, board=board), None)
    assert (found.status, found.records[1].drift) == (status, gap)


def test_labs_come_from_the_config(empty_desk):
    desk = empty_desk.fill(writers={"ada": 80, "bo": 60, "cy": 40, "di": 70})
    judges = [desk.route("judge-a", lab="Acme"), desk.route("judge-b", lab="other")]
    desk.configure(judges=judges, tail='[labs]\nada = "acme"')
    desk.project.run()
    (found,) = check_board(desk.project).own_lab.preferences
    assert (found.judge, found.writers, found.flagged) == ("judge-a", 1, False)
    assert found.points.value == pytest.approx(0, abs=1e-6)
