"""Tracing, verifying and bundling an arena."""

import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import draftjury
from draftjury.api.arena import arena_board, run_arena, trace_arena
from draftjury.arena import ranking
from tests.arena import kit
from tests.projects import BRIEF, PACKET, REFERENCE, Desk, text
from tests.providers.loopback import Loopback


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    with Loopback() as server:
        desk = kit.fill(Desk(tmp_path_factory.mktemp("arena"), server), gates=True)
        desk.put("drafts/tide/cy/1.md", text(99, "miracle"))
        server.answer = lambda seen: (
            kit.verdict(seen, "A") if seen.model == "judge-c" and kit.is_pair(seen) else kit.answer(seen)
        )
        run_arena(desk.project)
    return desk


@pytest.fixture
def desk(judged, tmp_path):
    return Desk(shutil.copytree(judged.folder, tmp_path / "project"), None)


def test_the_traced_games_add_up_to_the_row(desk):
    for writer, record in kit.records(arena_board(desk.project)).items():
        outcomes = Counter(game.outcome for game in trace_arena(desk.project, writer).games)
        assert tuple(outcomes[name] for name in ("win", "loss", "tie", "neither")) == record


def test_a_pair_traces_to_quotes_and_raw_replies(desk, cli):
    traced = trace_arena(desk.project, "bo", "tide", "ada", raw=True)
    assert [(game.judge, game.outcome) for game in traced.games] == [
        ("judge-a", "loss"),
        ("judge-b", "loss"),
        ("judge-c", "tie"),
    ]
    verdicts = [verdict for game in traced.games for verdict in game.verdicts]
    assert {(each.quote.text, each.opponent_quote.text) for each in verdicts} == {
        ("I rate this one at 61 for you botide.", "I rate this one at 81 for you adtide.")
    }
    assert len(traced.exchanges) == 2 + 6
    assert all(PACKET in json.dumps(each.request) and each.reply for each in traced.exchanges)
    out = cli("arena", "trace", "cy", "tide", "--project", desk.folder).out
    assert "“for you miracle”" in out
    assert "Shown second" in cli("arena", "trace", "bo", "tide", "ada", "--project", desk.folder).out
    assert "Against" in cli("arena", "trace", "bo", "--project", desk.folder).out
    assert (
        'no opponent "bo"' in cli("arena", "trace", "bo", "tide", "bo", "--project", desk.folder, code=2).err
    )


def test_the_board_has_the_promised_keys(desk, cli):
    rows = cli("arena", "board", "--json", "--project", desk.folder).json["rows"]
    assert [row["writer"] for row in rows] == ["ada", "bo", "cy"]
    assert rows[0].keys() >= {"writer", "rank", "rating", "rating_low", "rating_high", "win_rate"}
    assert "from the votes of model judges" in cli("arena", "board", "--project", desk.folder).out
    assert "No arena board" in cli("arena", "board", "--board", 9, "--project", desk.folder, code=2).err


def test_the_exported_votes_give_the_same_board(desk, cli):
    table = desk.put("votes.csv", cli("arena", "votes", "--project", desk.folder).out)
    again = cli("arena", "rank", table, "--json", "--project", desk.folder).json
    board = cli("arena", "board", "--json", "--project", desk.folder).json
    assert (again["rows"], again["judges"]) == (board["rows"], board["judges"])


def test_a_bundle_verifies_and_holds_no_private_text(desk, tmp_path):
    desk.project.export_bundle(tmp_path / "b.db")
    held = (tmp_path / "b.db").read_bytes()
    assert not [secret for secret in (BRIEF, PACKET, REFERENCE) if secret.encode() in held]
    bundle = draftjury.open_bundle(tmp_path / "b.db")
    board = arena_board(desk.project)
    assert arena_board(bundle) == board
    assert bundle.verify().arenas == {1: board.published.root_hash}
    public, own = (trace_arena(each, "bo", "tide").model_dump_json() for each in (bundle, desk.project))
    assert public == re.sub('"explanation":"[^"]+"', '"explanation":""', own) != own
    with closing(sqlite3.connect(tmp_path / "b.db")) as connection, connection:
        connection.execute("UPDATE texts SET body = NULL WHERE body = ?", [text(61, "botide")])
    assert bundle.verify().problem.startswith("A text behind the arena board 1 was deleted")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE verdicts SET content = replace(content, 'surer', 'wiser')", "verdict on "),
        ("DELETE FROM verdicts WHERE content LIKE '%false%'", "gate check of tide/cy/1"),
        (
            "UPDATE snapshots SET content = replace(content, '\"ada\"', '\"eve\"')",
            "arena board 1 was changed",
        ),
        (
            "UPDATE texts SET body = 'x' WHERE body LIKE '%\"choices\"%surer%'",
            "reply to the attempt at the verdict",
        ),
    ],
)
def test_tampering_is_named(desk, statement, words):
    desk.sql(statement)
    assert words in desk.project.verify().problem


def test_a_forged_verdict_is_caught_by_its_reply(desk):
    desk.sql(
        "UPDATE verdicts SET content = json_set(content, '$.quote_a.start', 0) WHERE content LIKE '%quote_a%'"
    )
    desk.mend_chain()
    assert "quote_a, start: 0 is stored" in desk.project.verify().problem


def test_a_forged_rating_is_caught_by_the_verdicts(desk):
    desk.sql("UPDATE snapshots SET content = json_set(content, '$.rows[1].rating', 2000)")
    desk.mend_chain()
    assert "Arena board 1, rows, bo, rating: 2000" in desk.project.verify().problem


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("json_remove(inputs, '$.pairs[0].judges[2]')", "does not have the judges"),
        ("json_set(inputs, '$.contenders[2].gate_judge', null)", "gates of tide/cy/1 were not checked"),
        ("json_set(inputs, '$.contenders[0].words', 5)", "format of tide/ada/1, words"),
    ],
)
def test_a_forged_lineup_is_caught(desk, edit, words):
    desk.sql(f"UPDATE snapshots SET inputs = {edit}")
    desk.mend_chain()
    assert words in desk.project.verify().problem


def test_a_later_release_may_reword_a_note(desk, monkeypatch):
    assert arena_board(desk.project).notes
    monkeypatch.setattr(ranking, "_warnings", lambda board: ["In other words."])
    assert desk.project.verify().ok


def test_private_words_leave_explanations_and_their_replies_are_withheld(empty_desk, tmp_path):
    def answer(seen):
        said = kit.answer(seen)
        if seen.schema and seen.model == "judge-a":
            said.get("honest", said)["explanation"] = f"See: {PACKET}"
        return said

    desk = kit.fill(
        empty_desk,
        gates=True,
        judges=["judge-a"],
        arena="judges = 1",
        tasks=["tide"],
        writers={"a": 8, "b": 6},
    )
    desk.server.answer = answer
    run_arena(desk.project)
    traced = trace_arena(desk.project, "a", "tide")
    said = {each.explanation for each in (*traced.games[0].verdicts, *traced.drafts[0].gates)}
    assert said == {"See: [private text]."}
    desk.project.export_bundle(tmp_path / "b.db")
    assert b"zinnwald" not in (tmp_path / "b.db").read_bytes()
    assert (desk.project.verify().reread, draftjury.open_bundle(tmp_path / "b.db").verify().reread) == (4, 0)
    desk.project.export_bundle(tmp_path / "b.db", with_private=True)
    reply = "(SELECT reply FROM attempts WHERE job IN (SELECT substr(job, 1, 64) FROM verdicts) LIMIT 1)"
    desk.sql(f"UPDATE texts SET body = NULL WHERE hash = {reply}")
    with closing(sqlite3.connect(tmp_path / "b.db")) as connection, connection:
        connection.execute(f"DELETE FROM texts WHERE hash = {reply}")
    assert not desk.project.verify().ok
    assert not draftjury.open_bundle(tmp_path / "b.db").verify().ok
