import json

import pytest

import draftjury

CONFEDERACY_MEANS = {
    "gpt-4": 80.2,
    "claude-1.2": 74.4,
    "human": 70.1,
    "bing": 69.5,
    "gpt-3.5": 63.0,
    "koala": 60.0,
    "vicuna": 59.0,
    "open-assistant": 54.7,
    "bard": 48.2,
    "gpt4all-j": 46.8,
    "stablelm": 38.7,
    "dolly": 37.9,
    "alpaca": 32.1,
}


@pytest.mark.parametrize("name", ["summeval", "story-bench", "confederacy"])
def test_run_ranks_a_public_set_from_its_own_files(public_data, tmp_path, name):
    tasks, drafts = (public_data / name / f"{part}.jsonl" for part in ("tasks", "drafts"))
    (tmp_path / "draftjury.toml").write_text(
        f"[data]\ntasks = {json.dumps(str(tasks))}\ndrafts = {json.dumps(str(drafts))}\n"
        '[[judges]]\nname = "embedded"\nprovider = "embedded"\n'
    )
    board = draftjury.open_project(tmp_path).run().board
    writers = {json.loads(line)["writer"] for line in drafts.read_bytes().splitlines()}
    assert {each.writer for each in (*board.rows, *board.unranked)} == writers
    assert len(board.rows) >= 0.9 * len(writers)
    assert all(row.elo_low <= row.elo <= row.elo_high for row in board.rows)


def test_rank_gives_the_published_means(public_data):
    board = draftjury.rank(public_data / "confederacy/human.csv", scale=(0, 10))
    assert {row.writer: row.score for row in board.rows} == pytest.approx(CONFEDERACY_MEANS, abs=0.05)
