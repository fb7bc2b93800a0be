"""People's votes, in a project that has only the embedded judge."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

import draftjury
from draftjury import IncompleteError, InputError
from draftjury.api import arena_voting as people
from draftjury.api.arena import arena_board, arena_voters, arena_votes, run_arena, trace_arena
from draftjury.arena import voting as booth
from draftjury.hashing import hash_text
from tests.arena import kit

WRITERS = {"zephyr": 80, "quincy": 60, "xavier": 40, "yvonne": 20}


@pytest.fixture(autouse=True)
def pace(monkeypatch):
    """The seconds that pass between any two readings of the server's clock."""
    pace = {"seconds": 10, "now": datetime(2027, 1, 5, tzinfo=UTC)}

    def clock():
        pace["now"] += timedelta(seconds=pace["seconds"])
        return pace["now"].isoformat()

    monkeypatch.setattr(booth, "clock", clock)
    return pace


def embedded(desk):
    kit.fill(desk, writers=WRITERS, tasks=["tide"])
    database = f'database = "{desk.database}"\n' if desk.database else ""
    desk.put(
        "draftjury.toml", f'{database}arena.rating.refits = 20\n[[judges]]\nname = "e"\nprovider = "embedded"'
    )
    return desk.project


@pytest.fixture
def project(empty_desk):
    return embedded(empty_desk)


def vote(project, token, times=1, **options):
    voting, seen = people.Voting(project), []
    for _ in range(times):
        seen.append(match := voting.next_match(token, **options))
        voting.choose(token, match.id, "a" if kit.quality(match.a) > kit.quality(match.b) else "b")
    return seen


def test_a_bracket_is_blind_until_its_end(desk_in_each_store):
    desk = desk_in_each_store
    for writer in ("ada", "bo", "cy"):
        for path in desk.folder.glob(f"drafts/*/{writer}/*.md"):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
    project = embedded(desk)
    token, voting = people.invite(project, "Pat").token, people.Voting(project)
    seen = vote(project, token, 3, bracket=True)
    with pytest.raises(InputError, match="names stay hidden"):
        voting.reveal(token, seen[0].ballot)
    seen += vote(project, token)
    assert [match.stage for match in seen] == ["first semifinal", "second semifinal", "third place", "final"]
    assert not [name for match in seen for name in WRITERS if name in match.model_dump_json()]
    revealed = voting.reveal(token, seen[0].ballot)
    assert (revealed.placings[0].writer, revealed.placings[-1].writer) == ("zephyr", "yvonne")
    assert hash_text(revealed.seed) == seen[0].commitment
    assert voting.next_match(token) is None
    board = draftjury.publish_votes(project)
    assert (board.voters, board.games, kit.records(board)["zephyr"]) == ("people", 4, (2, 0, 0, 0))
    assert project.verify().arenas == {1: board.published.root_hash}


def test_each_pair_is_dealt_once_and_never_to_its_writer(project):
    pat, writer = (people.invite(project, name).token for name in ("Pat", "Zephyr"))
    for token, qualities in ((pat, [21, 41, 61, 81]), (writer, [21, 41, 61])):
        pairs = list(itertools.combinations(qualities, 2))
        seen = vote(project, token, len(pairs))
        assert sorted(tuple(sorted(map(kit.quality, (match.a, match.b)))) for match in seen) == pairs
        assert people.Voting(project).next_match(token) is None
    assert [row.writer for row in arena_board(project).rows] == list(WRITERS)


def test_a_choice_is_recorded_once_and_only_by_its_reviewer(project):
    pat, sam = (people.invite(project, name).token for name in ("Pat", "Sam"))
    voting = people.Voting(project)
    with ThreadPoolExecutor(3) as tabs:
        (match,) = set(tabs.map(voting.next_match, [pat] * 3))
        assert all(
            each.complete for each in tabs.map(lambda _: voting.choose(pat, match.id, "neither"), range(3))
        )
    for token, name, choice, words in [
        (pat, match.id, "a", "vote is final"),
        (pat, match.id, "c", "one of: a, b, tie"),
        (sam, match.id, "a", "not one of your ballots"),
        (pat, "\0", "a", "not one of your ballots"),
    ]:
        with pytest.raises(InputError, match=words):
            voting.choose(token, name, choice)
    assert [each.votes for each in people.list_reviewers(project)] == [1, 0]
    vote(project, pat)
    board = draftjury.publish_votes(project)
    assert (board.votes, board.both_need_work) == (2, 1)


def test_votes_that_do_not_count_are_kept_with_the_reason(project, pace):
    fast, slow, gone, idle = (people.invite(project, name).token for name in ("Fast", "Slow", "Gone", "Idle"))
    pace["seconds"] = 1
    vote(project, fast)
    with pytest.raises(IncompleteError, match="too fast: 1"):
        draftjury.publish_votes(project)
    pace["seconds"] = 10
    vote(project, slow, 2)
    vote(project, gone)
    vote(project, idle, bracket=True)
    people.revoke(project, "slow")
    first = draftjury.publish_votes(project)
    people.invite(project, "Late")
    assert arena_board(project) == first
    people.quarantine(project, "Gone", "Shared the link.")
    board = draftjury.publish_votes(project)
    assert (first.votes, board.votes, board.published.number) == (3, 2, 2)
    assert [(each.reviewer, each.reason) for each in board.excluded] == [
        (1, "too fast"),
        (3, "quarantined"),
        (4, "incomplete"),
    ]
    assert (
        sum(
            game.excluded is not None for row in board.rows for game in trace_arena(project, row.writer).games
        )
        > 0
    )
    assert [row["judge"] for row in arena_votes(project)] == ["reviewer 2"] * 2
    assert people.release(project, "Gone").not_counted == {}
    assert draftjury.publish_votes(project).rows == first.rows
    assert arena_board(project, board=2) == board
    assert len(project.verify().arenas) == 3


def test_tokens_and_names_stay_private(project, tmp_path):
    token = people.invite(project, "Patience Quill").token
    vote(project, token)
    people.invite(project, "Sam")
    people.quarantine(project, "Sam", "Votes for his cousin.")
    board = draftjury.publish_votes(project)
    assert token.encode() not in project.location.read_bytes()
    project.export_bundle(tmp_path / "b.db")
    assert not [
        word for word in (b"Patience", b"cousin", b"to a child") if word in (tmp_path / "b.db").read_bytes()
    ]
    bundle = draftjury.open_bundle(tmp_path / "b.db")
    assert (arena_board(bundle), bundle.verify().ok) == (board, True)


def test_a_forged_vote_is_caught(project, empty_desk):
    vote(project, people.invite(project, "Pat").token)
    draftjury.publish_votes(project)
    empty_desk.sql("UPDATE choices SET choice = 'tie'")
    assert "vote 1 on ballot" in project.verify().problem
    empty_desk.mend_chain()
    assert "Arena board 1, rows" in project.verify().problem


def test_the_commands(project, cli):
    def arena(*words, **expected):
        return cli("arena", *words, "--project", project.folder, **expected)

    assert "Nobody has been invited" in arena("revoke", "Pat", code=2).err
    token = arena("invite", "Pat", "--json").json["token"]
    assert "invited already" in arena("invite", "pat", code=2).err
    assert "Too quick" in arena("quarantine", "Pat", "-m", "Too quick").out
    assert arena("release", "Pat", "--json").json["quarantined"] is False
    arena("revoke", "Pat")
    assert "revoked" in arena("reviewers").out
    fresh = arena("invite", "Pat", "--json").json["token"]
    for stale in (token, "", "é"):
        with pytest.raises(people.InvitationError):
            people.Voting(project).next_match(stale)
    assert people.Voting(project).reviewer(fresh).number == 1
    assert "have people vote" in arena("run", code=2).err


def test_models_and_people_have_separate_boards(empty_desk, cli):
    project = kit.fill(empty_desk, tasks=["tide"]).project
    assert arena_voters(project) == ()
    judged = run_arena(project).board
    vote(project, people.invite(project, "Pat").token)
    assert arena_voters(project) == ("models", "people")
    assert (arena_board(project, voters="people").votes, arena_board(project)) == (1, judged)
    assert "Add --people" in cli("arena", "board", "--project", project.folder).err
    assert "votes of people" in cli("arena", "board", "--people", "--project", project.folder).out


def test_reading_counts_the_newest_votes_and_writes_nothing(project, cli, tmp_path):
    vote(project, people.invite(project, "Pat").token)
    before = project.location.read_bytes()
    board = arena_board(project)
    assert (board.votes, board.published) == (1, None)
    assert trace_arena(project, board.rows[0].writer).games
    assert "not published yet" in cli("arena", "board", "--project", project.folder).out
    draftjury.write_report(project, tmp_path / "report")
    assert project.verify().ok
    assert project.location.read_bytes() == before
    assert cli("arena", "publish", "--project", project.folder, "--json").json["published"]["number"] == 1
    assert arena_board(project).rows == board.rows


@pytest.mark.parametrize("changed", ["drafts/tide/*/1.md", "tasks/tide/brief.md"])
def test_an_open_ballot_gives_way_when_its_drafts_or_brief_change(project, changed):
    token, voting = people.invite(project, "Pat").token, people.Voting(project)
    old = voting.next_match(token)
    for path in project.folder.glob(changed):
        path.write_text(f"{path.read_text()} Anew.")
    new = voting.next_match(token)
    assert ("Anew." in new.a + new.brief, new.is_replacement) == (True, True)
    with pytest.raises(InputError, match="have changed"):
        voting.choose(token, old.id, "a")
    voting.choose(token, new.id, "a")
    assert (voting.not_counted(token), arena_board(project).votes) == ({}, 1)


def test_a_skipped_pair_is_not_dealt_again_and_stays_blind(project):
    token, voting, seen = people.invite(project, "Pat").token, people.Voting(project), []
    while match := voting.next_match(token):
        seen.append(frozenset((match.a, match.b)))
        voting.skip(token, match.ballot)
        with pytest.raises(InputError, match="stay hidden"):
            voting.reveal(token, match.ballot)
    assert len(seen) == len(set(seen)) == 6


def test_a_vote_over_a_cap_is_told_apart_from_one_that_counts(project):
    config = project.folder / "draftjury.toml"
    config.write_text(f"arena.people.per_week = 1\n{config.read_text()}")
    token = people.invite(project, "Pat").token
    told = [people.Voting(project).not_counted(token, each.ballot) for each in vote(project, token, 2)]
    assert told == [{}, {"weekly cap": 1}]
    assert people.list_reviewers(project)[0].not_counted == {"weekly cap": 1}
