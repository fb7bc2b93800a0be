"""Model judges, through the real SDKs, counted in calls."""

from collections import Counter

import pytest

from draftjury import IncompleteError, InputError
from draftjury.api.arena import arena_board, estimate_arena, run_arena, trace_arena
from tests.arena import kit
from tests.projects import text

ONE_TASK = {"tasks": ["tide"]}
TWO_WRITERS = {"writers": {"ada": 80, "bo": 60}, **ONE_TASK}
PRICE = {"price.input": 0, "price.output": 1000}


@pytest.fixture
def desk(empty_desk):
    return empty_desk


def test_each_pair_is_judged_blind_in_both_orders_on_every_protocol(desk):
    judges = [desk.server.settings(provider) for provider in ("anthropic", "openai", "compatible")]
    kit.fill(desk, judges=[*judges, "jev"], writers={"zephyr": 80, "quincy": 60, "xavier": 40}, **ONE_TASK)
    assert estimate_arena(desk.project).calls == 18
    assert not desk.server.requests
    board = run_arena(desk.project).board
    calls = desk.server.calls
    assert len({(seen.model, *kit.drafts_in(seen)) for seen in calls}) == len(calls) == 18
    assert not [seen for seen in calls for name in ("zephyr", "quincy", "xavier") if name in seen.text]
    assert kit.records(board) == {"zephyr": (6, 0, 0, 0), "quincy": (3, 3, 0, 0), "xavier": (0, 6, 0, 0)}
    assert len({seen.prefix for seen in calls if seen.wire == "messages"}) == 1
    assert [(each.judge, each.calls) for each in board.judging] == [
        ("anthropic", 6),
        ("compatible", 6),
        ("openai", 6),
    ]
    again = run_arena(desk.project)
    assert (again.is_new, again.board, len(desk.server.calls)) == (False, board, 18)
    assert desk.project.verify().verdicts == 18


def test_a_judge_that_always_picks_the_first_gives_only_ties(desk):
    kit.fill(desk, judges=["judge-a"], arena="judges = 1", drafts=2)
    desk.server.answer = lambda seen: kit.verdict(seen, "A")
    board = run_arena(desk.project).board
    assert set(kit.records(board).values()) == {(0, 0, 8, 0)}
    assert {row.rating for row in board.rows} == {1000}
    assert board.judges[0].position_biased
    assert any("judge-a is position-biased" in note for note in board.notes)
    assert all(game.inconsistent for game in trace_arena(desk.project, "bo").games)


def test_a_new_writer_adds_only_its_own_pairs_and_the_load_stays_even(desk):
    kit.fill(desk, judges=[f"judge-{name}" for name in "abcde"])
    run_arena(desk.project)
    first = len(desk.server.calls)
    before = trace_arena(desk.project, "bo").games
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/abe/1.md", text(99, task))
    run_arena(desk.project)
    added = desk.server.calls[first:]
    assert (first, len(added)) == (36, 36)
    assert all("at 99 for" in seen.text for seen in added)
    assert [game for game in trace_arena(desk.project, "bo").games if game.opponent != "abe"] == list(before)
    assert set(Counter(seen.model for seen in desk.server.calls).values()) == {14, 16}
    assert [row.writer for row in arena_board(desk.project, board=1).rows] == ["ada", "bo", "cy"]


def test_no_judge_sees_its_own_labs_drafts(desk):
    judges = [desk.route(f"judge-{name}", lab=f"Lab {name}") for name in "abcd"]
    labs = '[labs]\nada = "lab A"\nbo = "lab b"'
    kit.fill(desk, judges=judges, tail=labs, **TWO_WRITERS)
    with pytest.raises(InputError, match=r'needs 3 judges, but 2 can judge "ada" against "bo".*judges = 2'):
        run_arena(desk.project)
    assert not desk.server.requests
    kit.configure(desk, arena="judges = 2", tail=labs)
    assert desk.calls_of(lambda: run_arena(desk.project)) == ["judge-c"] * 2 + ["judge-d"] * 2


def test_a_judge_never_sees_its_own_drafts(desk):
    judges = [desk.route(name, lab="one") for name in kit.JUDGES]
    kit.fill(desk, writers={"ada": 80}, **ONE_TASK)
    writer = desk.route("judge-b", name="bee", lab="one")
    kit.configure(
        desk,
        judges=judges,
        writers=[writer],
        arena='judges = 2\nexclude = "writer"',
        tail="[generation]\ndrafts = 1",
    )
    with pytest.raises(InputError, match=r"(?s)needs two writers.*bee: Draft 1 of tide is missing"):
        run_arena(desk.project)
    desk.project.generate()
    assert desk.calls_of(lambda: run_arena(desk.project)) == ["judge-a"] * 2 + ["judge-c"] * 2
    assert arena_board(desk.project).writing["bee"].drafts == 1
    desk.put("drafts/tide/cy/1.md", text(5))
    desk.put("tasks/wave/brief.md", "Waves.")
    with pytest.raises(IncompleteError, match="bee must write new drafts first"):
        run_arena(desk.project)


@pytest.mark.parametrize(
    ("rules", "pairs"),
    [("", 6 * 2), ("drafts = 1", 6), ('anchors = ["bo"]', 3 * 2), ('anchors = ["bo", "cy"]', 5 * 2)],
)
def test_schedules(desk, rules, pairs):
    kit.fill(desk, arena=rules, writers={"ada": 80, "bo": 60, "cy": 40, "di": 20}, drafts=2, **ONE_TASK)
    assert estimate_arena(desk.project).calls == pairs * 6


def test_an_unknown_anchor_is_refused(desk):
    with pytest.raises(InputError, match='no writer "bob" to be an anchor'):
        run_arena(kit.fill(desk, arena='anchors = ["bob"]').project)


def test_a_failing_draft_loses_without_a_call(desk):
    kit.fill(
        desk,
        gates=True,
        writers={"ada": 80, "bo": 60},
        tail='[format]\nbanned_text = "guaranteed"',
        **ONE_TASK,
    )
    desk.put("drafts/tide/liar/1.md", text(99, "miracle"))
    desk.put("drafts/tide/loud/1.md", text(98, "GUARANTEED"))
    desk.put("drafts/tide/mute/1.md", "")
    board = run_arena(desk.project).board
    assert Counter(map(kit.is_pair, desk.server.calls)) == {False: 3, True: 6}
    failed = dict.fromkeys(("liar", "loud", "mute"), (0, 6, 0, 6))
    assert kit.records(board) == {"ada": (12, 0, 0, 0), "bo": (9, 3, 0, 0)} | failed
    assert {row.writer: row.pass_rate.share for row in board.rows} == {"ada": 1, "bo": 1} | dict.fromkeys(
        failed, 0
    )
    traced = trace_arena(desk.project, "liar", "tide")
    assert traced.drafts[0].gates[0].quote.text == "for you miracle"
    assert {game.decided_by for game in traced.games} == {"gates"}
    assert desk.project.verify().ok


def test_a_draft_with_no_speech_is_still_judged(desk):
    kit.fill(desk, **TWO_WRITERS).put("drafts/tide/bo/1.md", "[ON SCREEN: at 90 for you]")
    assert kit.records(run_arena(desk.project).board)["bo"] == (3, 0, 0, 0)


def test_the_same_text_ties_without_a_call(desk):
    kit.fill(desk, **TWO_WRITERS).put(
        "drafts/tide/bo/1.md", (desk.folder / "drafts/tide/ada/1.md").read_text()
    )
    board = run_arena(desk.project).board
    assert (kit.records(board)["bo"], desk.server.requests) == ((0, 0, 3, 0), [])


def test_no_board_comes_of_partial_judging_and_no_judge_is_replaced(desk):
    kit.fill(desk, judges=[*kit.JUDGES, "judge-d"], **ONE_TASK)
    desk.server.fail("refusal", times=None, when=lambda seen: seen.model == "judge-b")
    with pytest.raises(IncompleteError, match=r'"judge-b" owes [46] verdicts'):
        run_arena(desk.project)
    with pytest.raises(IncompleteError, match="no arena board"):
        arena_board(desk.project)
    refused = kit.seatings(seen for seen in desk.server.calls if seen.model == "judge-b")
    desk.server.recover()
    assert desk.calls_of(lambda: run_arena(desk.project)) == ["judge-b"] * 2 * len(refused)


def test_a_draft_that_is_given_up_leaves_its_pairs(desk):
    given_up = '[[failed]]\ntask = "tide"\nwriter = "cy"\ndraft = 1\nreason = "Refused."'
    board = run_arena(kit.fill(desk, tail=given_up, **ONE_TASK).project).board
    assert ([row.writer for row in board.rows], board.unranked[0].writer) == (["ada", "bo"], "cy")
    assert board.failed[0].reason == "Refused."


@pytest.mark.parametrize(
    "fault",
    [
        lambda seen: {"quote_a": kit.verdict(seen)["quote_b"]},
        lambda seen: {"quote_b": "Stand on the quillon beach"},
        lambda seen: {"reasons": ["charm"]},
        lambda seen: {"reasons": ["hook", "voice", "slop"]},
        lambda seen: {"winner": "both"},
    ],
)
def test_a_faulty_verdict_is_asked_for_again(desk, fault):
    kit.fill(desk, judges=["judge-a"], arena="judges = 1", **TWO_WRITERS)
    desk.server.answer = lambda seen: kit.verdict(seen, **{} if seen.reasks else fault(seen))
    assert kit.records(run_arena(desk.project).board)["ada"] == (1, 0, 0, 0)
    assert sorted(seen.reasks for seen in desk.server.calls) == [0, 0, 1, 1]


def test_a_gate_fails_only_with_a_quote(desk):
    kit.fill(desk, gates=True, **TWO_WRITERS)
    desk.server.answer = lambda seen: {"honest": {"quote": "", "explanation": "No.", "passed": False}}
    with pytest.raises(IncompleteError, match="not a passage of the draft"):
        run_arena(desk.project)


def test_one_budget_covers_gates_and_pairs(desk):
    judge = desk.route("judge-a", max_output_tokens=1000, **PRICE)
    kit.fill(desk, gates=True, judges=[judge], arena="judges = 1", **ONE_TASK)
    desk.server.output_tokens = 1000
    with pytest.raises(IncompleteError, match=r"(?s)budget.*earlier steps took \$3"):
        run_arena(desk.project, budget=5.5)
    assert 3 < desk.sql("SELECT sum(cost) FROM attempts")[0][0] <= 5.5
    run_arena(desk.project, budget=10)
    assert len(desk.server.calls) == 9


def test_batches(desk):
    judges = [desk.server.settings(provider) for provider in ("anthropic", "openai")]
    kit.fill(desk, gates=True, judges=judges, arena="judges = 2", **TWO_WRITERS)
    assert kit.records(run_arena(desk.project, batch=True).board)["ada"] == (2, 0, 0, 0)
    assert [seen.batched for seen in desk.server.calls] == [True] * 6


def test_a_writer_who_joins_while_a_batch_is_out_wastes_none_of_it(desk):
    def interrupt(lane):
        if lane.waiting and len(desk.server.calls) == 3 * 2:
            raise TimeoutError

    judges = [desk.server.settings("anthropic", name=name) for name in "wxyz"]
    kit.fill(desk, judges=judges, arena="judges = 1", **ONE_TASK)
    with pytest.raises(TimeoutError):
        run_arena(desk.project, batch=True, on_progress=interrupt)
    desk.put("drafts/tide/abe/1.md", text(99))
    run_arena(desk.project, batch=True)
    assert len(desk.server.calls) == 6 * 2
