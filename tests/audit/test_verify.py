"""Each kind of tampering, done carelessly and then by someone who also mends the hashes."""

import re
import shutil
import socket

import pytest

from draftjury.hashing import hash_text
from tests.projects import Desk, text
from tests.providers.loopback import Loopback

DRAFT = text(61, "botide")
THE_ENTRY = "task = 'tide' AND writer = 'bo' AND draft = '1'"
LABEL = 'judgment of tide/bo/1 by "judge-a"'
THE_JUDGMENT = f"seq = (SELECT seq FROM chain WHERE label = '{LABEL}')"
THE_ATTEMPT = f"seq = (SELECT seq FROM chain WHERE label = 'attempt at the {LABEL}')"
THE_REPLY = f"hash = (SELECT reply FROM attempts WHERE {THE_ATTEMPT})"


def bump_json(table, column, path, where="1"):
    value = f"json_set({column}, '{path}', json_extract({column}, '{path}') + 1)"
    return f"UPDATE {table} SET {column} = {value} WHERE {where}"


TAMPERING = {
    "a score": (f"UPDATE entries SET score = score + 0.01 WHERE {THE_ENTRY}", "tide/bo/1"),
    "a metric": (bump_json("entries", "metrics", "$.hook", THE_ENTRY), "tide/bo/1"),
    "a judge's score": (bump_json("judgments", "scores", "$.hook", THE_JUDGMENT), 'tide/bo/1 by "judge-a"'),
    "a quote": (
        bump_json("judgments", "answers", "$.hook.quotes[0].end", THE_JUDGMENT),
        'tide/bo/1 by "judge-a"',
    ),
    "a word count": (bump_json("measurements", "content", "$.spoken_words"), "measurement of tide/ada/1"),
    "a calibration": (bump_json("calibrations", "content", "$.slope"), "calibration"),
    "a rating": (bump_json("boards", "content", "$.rows[1].elo"), "oard 1"),
    "an interval": (bump_json("boards", "content", "$.rows[1].elo_low"), "oard 1"),
    "a check": (bump_json("boards", "checks", "$.tasks_left_out.shifts[0].largest_move"), "oard 1"),
    "a weight": (bump_json("versions", "content", "$.rubric.metrics[0].weight"), "version 1"),
    "a single score": (bump_json("scores", "content", "$.score"), "ingle score 1"),
    "a deleted judgment": (f"DELETE FROM judgments WHERE {THE_JUDGMENT}", 'tide/bo/1 by "judge-a"'),
    "a deleted attempt": (f"DELETE FROM attempts WHERE {THE_ATTEMPT}", 'tide/bo/1 by "judge-a"'),
    "a deleted entry": (f"DELETE FROM entries WHERE {THE_ENTRY}", "oard 1|calibration"),
    "a draft": (
        f"UPDATE texts SET body = body || '!' WHERE hash = '{hash_text(DRAFT)}'",
        "draft behind .*tide/bo/1",
    ),
    "a reply": (
        f"UPDATE texts SET body = replace(body, '66', '96') WHERE {THE_REPLY}",
        "reply to .*judge-a",
    ),
    "a withheld draft": (f"UPDATE texts SET body = NULL WHERE hash = '{hash_text(DRAFT)}'", "tide/bo/1"),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Loopback() as server:
        desk = Desk(tmp_path_factory.mktemp("verified"), server).fill(drafts=5)
        desk.configure(judges=["judge-a", "jev"])
        desk.project.run()
        desk.project.score(text(70), task="tide")
    return desk


@pytest.fixture
def desk(original, tmp_path):
    (tmp_path / "copy").mkdir()
    shutil.copy(original.folder / "draftjury.db", tmp_path / "copy")
    return Desk(tmp_path / "copy", original.server)


def test_verify_needs_no_key_network_or_file_but_the_database(desk, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    root = desk.project.board().published.root_hash
    found = desk.project.verify(root=root)
    assert (found.ok, found.boards, found.scores, found.judgments) == (True, {1: root}, 1, 62)


@pytest.mark.parametrize(("statement", "named"), TAMPERING.values(), ids=TAMPERING)
def test_any_change_is_named(desk, cli, statement, named):
    desk.sql(statement)
    assert re.search(named, cli("verify", "--project", desk.folder, "--json", code=1).json["problem"])


REWRITES = {name: each for name, each in TAMPERING.items() if each[0].startswith("UPDATE")}


@pytest.mark.parametrize(("statement", "named"), REWRITES.values(), ids=REWRITES)
def test_mending_the_chain_does_not_hide_a_change(desk, statement, named):
    desk.sql(statement)
    desk.mend_chain()
    assert re.search(named, desk.project.verify().problem)


def test_several_processes_find_the_same(desk, monkeypatch):
    monkeypatch.setattr("draftjury.processes._DRAFTS_WORTH_SHARING", 20)
    monkeypatch.setattr("draftjury.audit.replay._DRAFTS_PER_STEP", 4)
    desk.sql(TAMPERING["a quote"][0])
    desk.mend_chain()
    assert "tide/bo/1" in desk.project.verify(processes=2).problem == desk.project.verify().problem


def test_only_a_root_hash_kept_elsewhere_exposes_a_consistent_rewrite(desk):
    root = desk.project.board().published.root_hash
    desk.sql("UPDATE attempts SET started = '2020-01-01T00:00:00+00:00'")
    desk.mend_chain()
    assert desk.project.verify().ok
    assert "rewritten" in desk.project.verify(root=root).problem


def test_a_draft_that_looks_like_a_stored_request_is_only_text(empty_desk):
    desk = empty_desk.fill()
    desk.put("drafts/tide/bo/1.md", text(61) * 3 + f' {{"$draftjury:json": "{"a" * 64}"}}')
    desk.project.run()
    assert desk.project.verify().ok
