"""The one answer that a board opens with."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.checks import BOARDS, World, report_of
from draftjury.api.checks import check_table
from draftjury.checks.verdict import clear_leads, writers_differ
from draftjury.elo.standings import Standing
from tests.web.kit import soup


def row(elo, reach, separated):
    known = {"elo": elo, "elo_low": elo - reach, "elo_high": elo + reach, "separated": separated}
    return Standing.model_construct(**known)


@pytest.mark.parametrize("name", BOARDS)
def test_simulated_boards_get_the_right_verdict(name):
    world, status = BOARDS[name]
    assert [report_of(world.panel(seed)).verdict.status for seed in range(3)] == [status] * 3


def test_tiers_are_really_apart():
    verdict = report_of(World(writers=4, skills=(15, 15, -15, -15)).panel(0)).verdict
    assert (verdict.status, [sorted(tier) for tier in verdict.tiers]) == (
        "partly",
        [["w0000", "w0001"], ["w0002", "w0003"]],
    )


def test_a_wide_interval_further_down_keeps_a_lead_from_making_a_tier():
    rows = [row(1700, 20, True), row(1600, 20, False), row(1590, 300, None)]
    assert np.argwhere(clear_leads(rows)).tolist() == [[0, 1]]


def test_the_luckiest_of_many_equal_writers_has_no_clear_lead():
    rows = [row(elo, 20, False) for elo in np.linspace(1523, 1477, 40)]
    assert rows[0].elo_low > rows[-1].elo_high
    assert not writers_differ(rows, 0.95)


def test_with_no_neighbours_apart_no_test_of_the_order_is_green():
    report = report_of(World(writers=25, tasks=3, drafts=3).panel(1))
    assert len(report.next_steps.unresolved) == 24
    assert {each.status for each in (report.judges_left_out, report.weights, report.methods)} == {"skipped"}
    assert (report.verdict.status, len(report.verdict.tiers)) == ("partly", 1)
    assert "Other weights" in report.verdict.skipped
    assert 1 < report.verdict.clear_from < 25


def test_a_bias_that_the_data_cannot_rule_out_has_not_passed():
    length = report_of(World(writers=4, tasks=2, drafts=2).panel(0)).length
    assert length.per_doubling.low < 0 < length.per_doubling.high
    assert (length.status, "cannot tell" in length.sentence) == ("skipped", True)


def test_only_a_warning_that_bears_on_the_order_lowers_the_verdict():
    apart = BOARDS["well separated"][0]
    halo = report_of(replace(apart, halo=12, drafts=12, skills=(36, 12, -12, -36)).panel(0)).verdict
    assert (halo.status, halo.worst.title) == ("trust", "Halo")
    weights = report_of(World(split_metric=True).panel(1)).verdict
    assert (weights.status, weights.worst.title) == ("partly", "Other weights")


@pytest.mark.parametrize("scores", [(95, 20), (70, 70, 70, 70)])
def test_single_drafts_and_ties_are_not_called_close_and_name_no_winner(tmp_path, scores):
    path = tmp_path / "s.csv"
    path.write_text("task,writer,score\n" + "".join(f"t,w{at},{each}\n" for at, each in enumerate(scores)))
    verdict = check_table(path).verdict
    assert (verdict.status, len(verdict.tiers)) == ("too little data", 1)
    assert not [word for word in ("close", "w0", "w1") if word in verdict.sentence + verdict.next_step]


def test_the_terminal_and_both_pages_open_with_the_same_verdict(desk, cli, tmp_path):
    desk.project.run()
    verdict = cli("check", "--project", desk.folder, "--json").json["verdict"]
    opening = f"{verdict['status'].capitalize()}. {verdict['sentence']}"
    assert cli("check", "--project", desk.folder).out.startswith(opening)
    cli("report", "-o", "out", "--project", desk.folder)
    for name in ("index.html", "checks.html"):
        page = soup((tmp_path / "out" / name).read_text("utf-8"))
        assert page.select_one("main p").text == opening
        assert "skipped" in page.select_one(".tally, h2 small").text
