"""An arena after its drafts, tasks and writers have changed."""

import pytest

import draftjury
from draftjury.api.arena import arena_board, arena_votes, run_arena, trace_arena
from draftjury.api.arena_voting import Voting
from tests.arena import kit
from tests.projects import text

AT_ONCE = "people.min_seconds = 0"


@pytest.fixture
def voted(empty_desk):
    """Pat has voted on each pair of ada, bo and cy, on two tasks."""
    desk = kit.fill(empty_desk, arena=AT_ONCE)
    token = draftjury.invite(desk.project, "Pat").token
    assert vote_on_all(desk, token) == 6
    return desk, token, draftjury.publish_votes(desk.project)


def vote_on_all(desk, token):
    voting, cast = Voting(desk.project), 0
    while match := voting.next_match(token):
        voting.choose(token, match.id, "a" if kit.quality(match.a) > kit.quality(match.b) else "b")
        cast += 1
    return cast


def reasons(board):
    return [each.reason for each in board.excluded]


@pytest.mark.parametrize(
    ("file", "reason", "lapsed"),
    [("drafts/tide/ada/1.md", "draft changed", 2), ("tasks/tide/brief.md", "task changed", 3)],
)
def test_votes_on_an_old_text_lapse_and_can_be_cast_again(voted, file, reason, lapsed):
    desk, token, first = voted
    desk.put(file, text(5, "anew"))
    board = draftjury.publish_votes(desk.project)
    assert (board.votes, reasons(board)) == (6 - lapsed, [reason] * lapsed)
    assert len(list(arena_votes(desk.project))) == board.votes
    assert vote_on_all(desk, token) == lapsed
    assert draftjury.publish_votes(desk.project).votes == 6
    assert arena_board(desk.project, board=1) == first
    assert len(desk.project.verify().arenas) == 3


def test_a_retired_writer_is_unranked_by_people(voted):
    desk, _, _ = voted
    kit.configure(desk, arena=AT_ONCE, tail='[retired]\nada = "left"')
    board = draftjury.publish_votes(desk.project)
    assert kit.records(board) == {"bo": (2, 0, 0, 0), "cy": (0, 2, 0, 0)}
    assert [(each.writer, each.reason) for each in board.unranked] == [("ada", "Retired: left")]
    assert [game.excluded for game in trace_arena(desk.project, "ada").games] == ["retired"] * 4
    assert len(desk.project.verify().arenas) == 2


def test_a_board_whose_votes_have_all_lapsed_is_replaced_by_an_empty_one(voted, cli):
    desk, _, _ = voted
    for task in ("tide", "wave"):
        desk.put(f"tasks/{task}/brief.md", "Another brief entirely.")
    board = draftjury.publish_votes(desk.project)
    assert (board.rows, len(board.unranked), reasons(board)) == ((), 3, ["task changed"] * 6)
    shown = cli("arena", "board", "--project", desk.folder).out
    assert "task changed" in shown
    assert "Gates and format rules play no part" in shown
    assert desk.project.verify().ok


def test_a_new_draft_a_new_file_name_or_a_new_category_loses_no_vote(voted):
    desk, _, first = voted
    desk.put("drafts/tide/bo/2.md", text(5, "more"))
    (desk.folder / "drafts/tide/ada/1.md").rename(desk.folder / "drafts/tide/ada/final.md")
    assert arena_board(desk.project) == first
    desk.put("tasks/tide/task.toml", 'category = "sea"')
    board = draftjury.publish_votes(desk.project)
    assert (board.rows, [(each.category, each.games) for each in board.categories]) == (
        first.rows,
        [("sea", 3)],
    )


@pytest.mark.parametrize("prefix", ["", "take-"])
def test_deleting_a_draft_leaves_the_other_pairs_alone(empty_desk, prefix):
    desk = kit.fill(empty_desk, tasks=["tide"], writers={"ada": 80, "bo": 60}, drafts=3)
    for path in list(desk.folder.glob("drafts/tide/bo/*.md")):
        path.rename(path.with_name(prefix + path.name))
    assert run_arena(desk.project).board.games == 9
    (desk.folder / "drafts/tide/ada/1.md").unlink()
    assert desk.calls_of(lambda: run_arena(desk.project)) == []
    again = run_arena(desk.project)
    assert (again.is_new, again.board.games) == (False, 6)
