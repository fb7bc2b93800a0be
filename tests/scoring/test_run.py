import shutil
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from threading import Event

import pytest

from draftjury import IncompleteError, InputError
from tests.projects import QUALITY, WEIGHTS, answer, text, writing_score


def unranked(board):
    return {each.writer: each.reason for each in board.unranked}


def test_scores_follow_the_method(desk_in_each_store):
    desk = desk_in_each_store
    board = desk.project.run().board
    assert [row.writer for row in board.rows] == ["ada", "bo", "cy"]
    assert len(desk.scores()) == 12
    for (_, writer, draft), score in desk.scores().items():
        assert score == pytest.approx(writing_score(QUALITY[writer] + int(draft)))
    assert board.rows[0].score == pytest.approx(fmean([writing_score(81), writing_score(82)]))
    assert board.version == 1
    assert desk.project.verify().ok


def test_a_second_run_does_nothing(desk_in_each_store):
    desk = desk_in_each_store
    first = desk.project.run()
    requests = len(desk.server.requests)
    second = desk.project.run()
    assert (second.is_new, second.board, len(desk.server.requests)) == (False, first.board, requests)


def test_tasks_count_equally_whatever_their_number_of_drafts(desk):
    for number in (3, 4, 5):
        desk.put(f"drafts/tide/ada/{number}.md", text(20, f"extra{number}"))
    tide = fmean(map(writing_score, (81, 82, 20, 20, 20)))
    wave = fmean(map(writing_score, (81, 82)))
    row = next(row for row in desk.project.run().board.rows if row.writer == "ada")
    assert row.score == pytest.approx((tide + wave) / 2)


def test_a_metric_without_its_input_is_left_out_and_the_weights_rescaled(desk):
    (desk.folder / "tasks/wave/reference.md").unlink()
    board = desk.project.run().board
    without_voice = {name: weight for name, weight in WEIGHTS.items() if name != "voice"}
    assert desk.scores()["wave", "ada", "1"] == pytest.approx(writing_score(81, weights=without_voice))
    assert desk.scores()["tide", "ada", "1"] == pytest.approx(writing_score(81))
    assert any("voice is left out of wave" in note for note in board.notes)


def test_a_writer_who_lacks_a_task_is_unranked_and_keeps_a_scorecard(desk):
    shutil.rmtree(desk.folder / "drafts/wave/bo")
    board = desk.project.run().board
    assert [row.writer for row in board.rows] == ["ada", "cy"]
    assert "wave" in unranked(board)["bo"]
    assert desk.project.trace("bo", "tide", 1).scorecard.score == pytest.approx(writing_score(61))


@pytest.mark.parametrize(
    ("draft", "reason"), [(" \n", "empty"), ("[Wide shot of the sea]", "no spoken words")]
)
def test_a_draft_with_nothing_to_judge_is_recorded_as_failed(desk, draft, reason):
    desk.put("drafts/tide/bo/2.md", draft)
    [failed] = desk.project.run().board.failed
    assert (failed.task, failed.writer, failed.draft) == ("tide", "bo", "2")
    assert reason in failed.reason
    assert ("tide", "bo", "2") not in desk.scores()


def test_drafts_with_the_same_text_are_paid_for_once(desk):
    desk.put("drafts/tide/bo/2.md", (desk.folder / "drafts/tide/bo/1.md").read_text())
    assert len(desk.calls_of(desk.project.run)) == 22
    assert len(desk.scores()) == 12


@pytest.mark.parametrize("fault", ["refusal", "nan", "950", "invented_quote", "overloaded", "dropped"])
def test_no_board_comes_from_a_partial_panel_and_only_failures_are_redone(desk, fault):
    desk.server.fail(
        fault, times=None, when=lambda seen: seen.model == "judge-b" and "62 for you botide" in seen.text
    )
    with pytest.raises(IncompleteError, match='"judge-b" has not scored 1 of 12 drafts'):
        desk.project.run()
    with pytest.raises(IncompleteError, match="No board"):
        desk.project.board()
    desk.server.recover()
    assert desk.calls_of(desk.project.run) == ["judge-b"]
    assert desk.scores()["tide", "bo", "2"] == pytest.approx(writing_score(62))


def test_a_maintainer_can_give_up_on_a_draft(desk):
    desk.server.fail("refusal", times=None, when=lambda seen: "62 for you botide" in seen.text)
    desk.configure(tail='[[failed]]\ntask = "tide"\nwriter = "bo"\ndraft = 2\nreason = "It is refused."')
    assert [each.reason for each in desk.project.run().board.failed] == ["It is refused."]


def test_a_retired_writer_is_unranked_unpaid_for_and_traceable(desk):
    desk.project.run()
    desk.configure(tail='[retired]\nbo = "Left the team."', judges=["judge-a", "judge-b", "judge-c"])
    desk.project.bump("a third judge")
    assert desk.calls_of(desk.project.run) == ["judge-c"] * 8
    assert unranked(desk.project.board()) == {"bo": "Retired: Left the team."}
    assert desk.project.trace("bo", "tide", 1).scorecard.score == pytest.approx(writing_score(61))


def test_two_runs_at_once_do_not_pay_twice(desk_in_each_store):
    desk, started, refused = desk_in_each_store, Event(), Event()

    def slowly(seen):
        started.set()
        refused.wait(30)
        return answer(seen)

    desk.server.answer = slowly
    with ThreadPoolExecutor() as pool:
        first = pool.submit(desk.project.run)
        assert started.wait(30)
        with pytest.raises(IncompleteError, match="Another run"):
            desk.project.run()
        refused.set()
        assert first.result().is_new
    assert len(desk.server.calls) == 24


def test_a_project_with_no_drafts_says_so(desk):
    shutil.rmtree(desk.folder / "drafts")
    desk.put("drafts.jsonl", "")
    with pytest.raises(InputError, match="holds no drafts"):
        desk.project.run()


def test_the_board_says_where_the_slop_list_does_not_apply(desk):
    spanish = "La marea sube porque la luna tira del mar, y lo hace dos veces cada día en todas las playas. "
    desk.put("drafts/tide/bo/1.md", spanish * 5 + "at 61 for you")
    assert any("does not count toward tide/bo/1" in note for note in desk.project.run().board.notes)


def test_a_dry_run_counts_the_calls_and_makes_none(desk):
    assert desk.project.estimate_run().calls == 24
    assert desk.server.requests == []


def test_long_texts_are_stored_once(desk):
    packet = "The almanac gives one more reading of the sea. " * 400
    for task in ("tide", "wave"):
        desk.put(f"tasks/{task}/research.md", packet)
    desk.project.run()
    [(copies,)] = desk.sql("SELECT count(*) FROM texts WHERE instr(body, ?)", packet.strip())
    assert 1 <= copies <= 3


@pytest.mark.parametrize(
    ("tail", "words"),
    [
        ('[retired]\nzed = "Gone."', '"zed", who is not a writer'),
        (
            '[[failed]]\ntask = "tide"\nwriter = "bo"\ndraft = 9\nreason = "x"',
            "tide/bo/9, which is not a draft",
        ),
        ('[labs]\nadda = "openai"', '"adda", who is not a writer'),
        ("[weights]\nhoook = 3", 'unknown metric "hoook"'),
        ('[weights]\nhook = "3"', "without quotation marks"),
    ],
)
def test_a_misspelt_name_in_the_config_is_refused(desk, tail, words):
    desk.configure(tail=tail)
    with pytest.raises(InputError, match=words):
        desk.project.run()
