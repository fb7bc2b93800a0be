"""Each check on simulated boards: it finds its flaw and the flaw's size, and is quiet otherwise."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.checks import CHECKS, PLANTED, QUICK, World, board_of, checks_of, fires
from draftjury.checks.agreement import agreement
from draftjury.checks.bias import length_bias, own_lab
from draftjury.checks.maths import spearman
from draftjury.checks.next_steps import Prices, next_steps
from draftjury.checks.sensitivity import Reranker
from draftjury.elo.arrays import places
from draftjury.elo.welch import pairs, play
from tests.arena.votes import fit


@pytest.mark.parametrize("shape", [(4, 3, 3), (12, 6, 4), (16, 12, 1)])
def test_a_clean_board_passes_every_check(shape):
    checks = checks_of(World(*shape).panel(0))
    assert {name: getattr(checks, name).status for name in CHECKS} == dict.fromkeys(CHECKS, "passed")


@pytest.mark.parametrize("flaw", PLANTED)
def test_a_planted_flaw_is_found_with_its_size(flaw):
    world, name, size, read = PLANTED[flaw]
    check = getattr(checks_of(world.panel(1)), name)
    assert fires(check)
    if read:
        assert read(check) == pytest.approx(size, rel=0.3)


def test_the_sentence_names_the_culprit():
    rogue = agreement(World(rogue="backwards", judges=3).panel(0))
    assert (rogue.status, rogue.outlier) == ("failed", "judge-2")
    assert checks_of(World(rogue="fan").panel(0)).judges_left_out.sentence.startswith("Without judge-3, ")
    assert checks_of(World(decisive_task=True).panel(1)).tasks_left_out.sentence.startswith("Without t000, ")


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize("shape", [(12, 6, 4), (16, 12, 1), (5, 6, 3)])
def test_the_intervals_of_length_and_lab_cover_the_truth_despite_the_decoys(shape, size):
    panels = [World(*shape, per_doubling=size, own_lab=size).panel(seed) for seed in range(40)]
    slopes = [length_bias(panel, None, 0.95).per_doubling for panel in panels]
    gifts = [own_lab(panel, None, 0.95).preferences[0].points for panel in panels]
    for found in (slopes, gifts):
        assert np.mean([each.value for each in found]) == pytest.approx(size, abs=0.5)
        assert sum(each.low <= size <= each.high for each in found) >= 33


def test_the_decoys_would_fool_the_plain_figures():
    panel = World().panel(0)
    length, lab = length_bias(panel, None, 0.95), own_lab(panel, None, 0.95)
    assert length.spearman > 0.5
    assert lab.preferences[0].plain > 2
    assert (length.status, lab.status) == ("passed", "passed")


def test_only_the_guilty_judge_is_blamed_and_its_share_reaches_the_score():
    guilty, *others = own_lab(World(own_lab=8).panel(0), None, 0.95).preferences
    assert [each.flagged for each in (guilty, *others)] == [True, False, False]
    assert guilty.reaches_score == pytest.approx(guilty.points.value / 4, abs=0.01)


def test_two_labs_with_no_outsider_cannot_be_told_apart():
    panel = World(judges=2, own_lab=8).panel(0)
    labs = {writer: "lab-0" if at < 3 else "LAB-1" for at, writer in enumerate(panel.writers)}
    found = own_lab(replace(panel, writer_labs=labs), None, 0.95)
    assert [each.points.value for each in found.preferences] == pytest.approx([4, 4], abs=1.5)
    assert "cannot say which" in found.sentence


def test_a_preference_that_overturns_a_clear_lead_fails():
    panel = World().panel(0)
    worst = dict.fromkeys(panel.writers[-3:], "lab-0")
    gift = 40 * ((panel.judge == 0) & (panel.writer[panel.draft[panel.mark]] >= 9))
    assert checks_of(replace(panel, score=panel.score + gift, writer_labs=worst)).own_lab.status == "failed"


def test_strictness_and_spread_are_recovered():
    habits = [each for each in agreement(World().panel(0)).habits if each.metric is None]
    scores = np.average(World().marks(0)[0], axis=3, weights=[1, 2, 1, 2, 1]).reshape(-1, 4)
    assert [each.spread for each in habits] == pytest.approx(scores.std(axis=0, ddof=1))
    assert habits[0].offset == pytest.approx((scores[:, 0] - scores[:, 1:].mean(axis=1)).mean())


def test_leaving_a_judge_out_is_ranking_without_that_judge():
    panel = World(writers=20, tasks=3, drafts=2).panel(0)
    kept = panel.judge != 1
    without = replace(panel, mark=panel.mark[kept], judge=panel.judge[kept], score=panel.score[kept])
    before, after = (
        places(Reranker.of(each, board_of(each), QUICK).won)[0].astype(float) for each in (panel, without)
    )
    (shift,) = (each for each in checks_of(panel).judges_left_out.shifts if each.label == "without judge-1")
    assert shift.largest_move == abs(before - after).max() > 0
    assert shift.spearman == pytest.approx(spearman(before, after))


def test_games_won_give_the_order_of_bradley_terry():
    panel = World(writers=15, erratic=True).panel(0)
    ranker = Reranker.of(panel, board_of(panel), QUICK)
    halves = play(ranker.grid, ranker.grid.scores[np.newaxis], QUICK)[0].sum(axis=0) / 2
    wins, (first, second) = np.zeros((15, 15)), pairs(15)
    wins[first, second], wins[second, first] = halves, len(panel.tasks) - halves
    assert list(places(np.log(fit(wins)).round(5))[0]) == list(places(ranker.won)[0])


@pytest.mark.parametrize(("shape", "remedy"), [((6, 4, 3), "drafts"), ((6, 8, 1), "tasks")])
def test_the_next_step_is_counted_and_priced(shape, remedy):
    panel = World(*shape).panel(1)
    board = board_of(panel)
    prices = Prices(0.5, dict.fromkeys(panel.writers, 0.25))
    steps = next_steps(Reranker.of(panel, board, QUICK), prices)
    assert [each.ahead for each in steps.unresolved] == [
        row.writer for row in board.rows if row.separated is False
    ]
    step = next(each for each in steps.unresolved if each.remedy == remedy)
    assert step.new_drafts == step.more * (2 * shape[1] if remedy == "drafts" else shape[0] * shape[2])
    assert step.cost == pytest.approx(0.75 * step.new_drafts)
    assert Prices(0.5, {"a": None}).of({"a": 1}) is None
