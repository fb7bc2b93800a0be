import pytest

from draftjury import IncompleteError
from tests.projects import BRIEF, PACKET, REFERENCE, text

PRICE = "price = {input = 1000, output = 2000}"


@pytest.fixture
def desk(desk):
    desk.configure(writers=["model-x", "model-y"], tail="[generation]\ndrafts = 2")
    return desk


def is_writing(seen):
    return seen.schema is None


def test_writers_get_one_closed_book_prompt(desk):
    assert desk.calls_of(desk.project.generate) == ["model-x"] * 4 + ["model-y"] * 4
    for seen in desk.server.calls:
        assert BRIEF in seen.text
        assert PACKET in seen.text
        assert REFERENCE not in seen.text
        assert "tools" not in seen.body
    assert len({seen.text for seen in desk.server.calls}) == 2
    assert desk.calls_of(desk.project.generate) == []


def test_generated_drafts_are_ranked_beside_filed_ones_with_their_cost(desk):
    config = desk.folder / "draftjury.toml"
    config.write_text(config.read_text().replace('name = "model-x"', f'name = "model-x"\n{PRICE}'))
    report = desk.project.generate()
    board = desk.project.run().board
    assert {row.writer for row in board.rows} == {"ada", "bo", "cy", "model-x", "model-y"}
    spend = {card.writer: card.spend for card in board.writers}
    assert spend["ada"] is None
    assert spend["model-x"].drafts == 4
    assert 0 < spend["model-x"].cost <= report.lanes[0].cost
    assert desk.project.verify().ok


@pytest.mark.parametrize("fault", ["cut_off", "refusal", "empty", "overloaded"])
def test_a_failed_cell_is_recorded_and_unranks_its_writer_until_it_is_written(desk, fault):
    desk.server.fail(fault, when=lambda seen: seen.model == "model-y")
    [failure] = desk.project.generate().lanes[1].failures
    [left_out] = desk.project.run().board.unranked
    assert left_out.writer == "model-y"
    assert failure.reason in left_out.reason
    assert desk.calls_of(desk.project.generate) == ["model-y"]
    assert not desk.project.run().board.unranked


def test_a_new_prompt_redoes_generated_drafts_and_their_judgments_only(desk):
    desk.project.generate()
    desk.project.run()
    desk.configure(tail='[generation]\ndrafts = 2\nprompt = "Write it well, and then stop."')
    desk.project.bump("a shorter prompt")
    with pytest.raises(IncompleteError, match="draftjury generate"):
        desk.project.run()
    usual, count = desk.server.answer, iter(range(100))
    desk.server.answer = lambda seen: text(50, f"new{next(count)}") if is_writing(seen) else usual(seen)
    assert len(desk.calls_of(desk.project.generate)) == 8
    assert desk.calls_of(desk.project.run) == ["judge-a"] * 8 + ["judge-b"] * 8


def test_a_model_is_not_ranked_on_only_the_drafts_that_have_speech(desk):
    usual, replies = desk.server.answer, iter(["[B-ROLL: waves]"])
    desk.server.answer = lambda seen: next(replies, usual(seen)) if seen.model == "model-y" else usual(seen)
    desk.project.generate()
    board = desk.project.run().board
    assert [each.writer for each in board.unranked] == ["model-y"]
    assert not desk.project.run().is_new
    assert desk.project.verify().ok


def test_generated_drafts_can_be_exported_before_they_are_judged(desk):
    desk.project.generate()
    assert sum(row["writer"] == "model-x" for row in desk.project.rows("drafts")) == 4


def test_writers_are_told_the_projects_format_rules(desk):
    desk.configure(tail='[generation]\ndrafts = 1\n[format]\nmax_sentences = 3\nbanned_text = ["miracle"]')
    desk.project.generate()
    assert all('Sentences: at most 3. Never use: "miracle".' in seen.text for seen in desk.server.calls)


def test_the_cost_of_a_change_includes_judging_drafts_not_yet_written(desk):
    pending = desk.project.pending_changes()
    assert (pending.generation.calls, pending.judging.calls) == (8, 2 * (12 + 8))
