"""What each change redoes, counted in calls."""

import pytest

from draftjury import IncompleteError, InputError
from tests.projects import WEIGHTS, rubric, text, writing_score

EVERY_JUDGMENT = ["judge-a"] * 12 + ["judge-b"] * 12


@pytest.fixture
def desk(desk):
    desk.project.run()
    return desk


def style_guide(desk, monkeypatch):
    desk.put("style.md", "Keep it short.")
    desk.configure(top='style_guide = "style.md"')


CHANGES = {
    "weights": (lambda desk, _: desk.configure(tail="[weights]\nhook = 9"), "weight of hook", []),
    "rating": (lambda desk, _: desk.configure(rating={"k": 20}), "k from 16.0 to 20.0", []),
    "a new judge": (
        lambda desk, _: desk.configure(judges=["judge-a", "judge-b", "judge-c"]),
        '"judge-c" joins',
        ["judge-c"] * 12,
    ),
    "a judge's setting": (
        lambda desk, _: desk.configure(judges=["judge-a", desk.route("judge-b", temperature=0.5)]),
        "temperature from unset to 0.5",
        ["judge-b"] * 12,
    ),
    "a judge's name": (
        lambda desk, _: desk.configure(judges=["judge-a", desk.route("judge-b", name="bea")]),
        '"bea" joins',
        [],
    ),
    "a judge leaves": (lambda desk, _: desk.configure(judges=["judge-a"]), '"judge-b" leaves', []),
    "wording": (lambda desk, _: desk.put("rubric.toml", rubric("better")), "its rewards", EVERY_JUDGMENT),
    "style guide": (style_guide, "style guide is added", EVERY_JUDGMENT),
}


@pytest.mark.parametrize(("change", "words", "calls"), CHANGES.values(), ids=CHANGES)
def test_a_new_version_pays_only_for_what_changed(desk, monkeypatch, change, words, calls):
    first = desk.project.board()
    change(desk, monkeypatch)
    with pytest.raises(IncompleteError, match=words):
        desk.project.run()
    pending = desk.project.pending_changes()
    assert any(words in each.what for each in pending.changes)
    assert pending.judging.calls == len(calls)
    assert desk.project.bump("a change").number == 2
    assert desk.project.board() == first
    assert desk.calls_of(desk.project.run) == calls
    assert desk.project.board().version == 2
    assert desk.project.board(version=1) == first
    assert desk.project.verify().ok


@pytest.mark.parametrize(
    ("files", "drafts"),
    [
        ({"drafts/tide/bo/1.md": text(33)}, 1),
        ({"tasks/wave/research.md": "New facts."}, 6),
        ({"drafts/tide/di/1.md": text(90), "drafts/wave/di/1.md": text(91)}, 2),
    ],
    ids=["a draft", "a task's text", "a new writer"],
)
def test_new_data_makes_a_new_board_of_the_same_version(desk, files, drafts):
    before = desk.scores()
    for name, content in files.items():
        desk.put(name, content)
    assert desk.calls_of(desk.project.run) == ["judge-a"] * drafts + ["judge-b"] * drafts
    board = desk.project.board()
    assert (board.version, board.published.number) == (1, 2)
    assert desk.scores()["tide", "ada", "1"] == before["tide", "ada", "1"]
    assert desk.scores(board=1) == before


def test_limits_and_keys_are_no_part_of_a_version(desk):
    changed = desk.route("judge-b", timeout=9, concurrency=2, api_key_env="OPENAI_API_KEY")
    desk.configure(judges=[changed, "judge-a"])
    assert not desk.project.run().is_new
    with pytest.raises(InputError, match="No setting"):
        desk.project.bump("nothing")


def test_the_last_board_stays_current_until_the_next_is_whole(desk):
    desk.configure(judges=["judge-a", "judge-b", "judge-c"])
    desk.project.bump("a third judge")
    desk.server.fail("refusal", times=None, when=lambda seen: "botide" in seen.text)
    with pytest.raises(IncompleteError):
        desk.project.run()
    assert desk.project.board().version == 1


def test_each_move_is_put_down_to_its_cause(desk):
    panel, weights = ("judge-a", "judge-b", "judge-c"), WEIGHTS | {"hook": 9}
    desk.configure(judges=panel, tail="[weights]\nhook = 9")
    desk.project.bump("two changes")
    desk.project.run()
    move = next(each for each in desk.project.compare_versions(1, 2).moves if each.writer == "bo")
    reweighted = writing_score(61.5, weights=weights)
    assert move.causes == pytest.approx(
        {
            "weights": reweighted - writing_score(61.5),
            "judges": writing_score(61.5, panel, weights) - reweighted,
        }
    )
    assert [(each.number, each.boards) for each in desk.project.versions()] == [(1, (1,)), (2, (2,))]


def test_the_order_of_two_seats_of_one_model_is_no_change(desk):
    seats = ["judge-a", desk.route("judge-a", name="again")]
    desk.configure(judges=seats)
    desk.project.bump("asked twice")
    desk.configure(judges=seats[::-1])
    assert desk.project.pending_changes().changes == ()
