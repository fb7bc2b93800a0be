import shutil

import pytest
from scipy.stats import ttest_ind

import draftjury
from draftjury import InputError
from tests.projects import REFERENCE, judged, text, writing_score


def test_a_row_leads_to_its_quotes_after_the_files_have_gone(desk_in_each_store):
    desk = desk_in_each_store
    desk.project.run()
    number = desk.project.score(text(70), task="wave").number
    for name in ("tasks", "drafts"):
        shutil.rmtree(desk.folder / name)
    (desk.folder / "rubric.toml").unlink()

    assert [cell.score for cell in desk.project.trace("bo").cells] == pytest.approx([writing_score(61.5)] * 2)
    found = desk.project.trace("bo", "tide", 2, raw=True)
    given = found.scorecard.metrics["hook"].judges["judge-b"]
    assert given.raw == judged(62, "judge-b", "hook")
    quote = given.quotes[0]
    assert quote.text == text(62, "botide")[quote.start : quote.end] != ""
    assert sum(each.score * each.share for each in found.scorecard.metrics.values()) == pytest.approx(
        writing_score(62)
    )
    bodies = [seen.body for seen in desk.server.calls if "62 for you botide" in seen.text]
    sent = [{name: body[name] for name in body if not name.startswith("stream")} for body in bodies]
    assert [each.request for each in found.exchanges] == sorted(sent, key=lambda body: body["model"])
    assert desk.project.trace_score(number).scorecard.score == pytest.approx(writing_score(70))


def test_a_tasks_games_are_those_of_welchs_test(desk):
    desk.put("drafts/tide/cy/2.md", text(70))
    desk.project.run()
    assert ttest_ind([61, 62], [41, 70], equal_var=False).pvalue > 0.05
    games = {game.opponent: game.outcome for game in desk.project.trace("bo", "tide").games}
    assert games == {"ada": "loss", "cy": "draw"}
    low, high = ttest_ind(
        *([writing_score(q) for q in cell] for cell in ([61, 62], [41, 70])), equal_var=False
    ).confidence_interval()
    assert desk.project.trace("bo", "tide").games[1].needed == pytest.approx((high - low) / 2)


def test_a_past_board_keeps_the_draft_as_it_was(desk):
    desk.project.run()
    desk.put("drafts/tide/bo/1.md", text(15))
    desk.project.run()
    assert desk.project.trace("bo", "tide", 1, board=1).scorecard.text == text(61, "botide")
    assert desk.project.trace("bo", "tide", 1).scorecard.text == text(15)


def test_an_unknown_name_is_answered_with_the_known_ones(desk):
    desk.project.run()
    with pytest.raises(InputError, match="ada"):
        desk.project.trace("adda")


@pytest.mark.parametrize("private", [False, True])
def test_a_bundle_verifies_and_traces_elsewhere(desk_in_each_store, tmp_path, private):
    desk, path = desk_in_each_store, tmp_path / "audit.bundle"
    board = desk.project.run().board
    desk.project.export_bundle(path, with_private=private)
    expected = desk.project.trace("bo", "tide", 1)
    shutil.rmtree(desk.folder)
    bundle = draftjury.open_bundle(path)
    assert bundle.verify(root=board.published.root_hash).ok
    found = bundle.trace("bo", "tide", 1).model_dump_json()
    assert found == expected.model_dump_json().replace("It does the job.", "It does the job." * private)
    assert (REFERENCE.encode() in path.read_bytes()) == private
