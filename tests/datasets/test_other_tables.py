"""Tables as other tools write them, and as notebooks hold them."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from draftjury import demo, rank, rank_arena
from draftjury.datasets import tables
from draftjury.datasets.folders import read_drafts, read_tasks
from draftjury.datasets.rows import write_rows
from draftjury.datasets.scores import read_scores
from draftjury.errors import InputError

SAMPLES = Path(__file__).parent / "samples"
FORMS = ["csv", "jsonl", "xlsx", "parquet"]
RATINGS = [
    {"task": task, "writer": writer, "hook": score, "voice": score + 2}
    for task, writer, score in [(1, "ada", 80), (1, "bo", 60), (2, "ada", 78), (2, "bo", 62)]
]


def scores(board):
    return {row.writer: round(row.score, 1) for row in board.rows}


def with_column(heading, values):
    return [row | {heading: value} for row, value in zip(RATINGS, values, strict=True)]


def test_more_points_rank_higher_under_any_seed():
    first, second = (rank(SAMPLES / "scores-seed.csv", seed=seed).rows for seed in (0, 1))
    order = [row.writer for row in first]
    assert order == [row.writer for row in second]
    assert order.index("w12") < order.index("w15")
    assert [row.elo for row in first] == pytest.approx([row.elo for row in second], abs=1)


@pytest.mark.parametrize(
    "heading", ["minutes spent", "Time taken (min)", "cost ($)", "n_edits", "tokens out"]
)
def test_bookkeeping_is_not_a_metric(heading):
    assert scores(rank(with_column(heading, [12, 95, 14, 90]))) == {"ada": 80, "bo": 62}


def test_a_column_unlike_the_rest_is_asked_about():
    rows = with_column("Edits", [12, 95, 14, 90])
    with pytest.raises(InputError, match=r'is "edits" a rating\?.*--metrics hook,voice'):
        rank(rows)
    assert scores(rank(rows, metrics=["Hook", "voice"])) == {"ada": 80, "bo": 62}
    assert scores(rank(with_column("word choice", [95, 14, 90, 16])))["bo"] == 46.3


@pytest.mark.parametrize(("kind", "top"), [("judge", 10), ("judge", 20), ("task", 10), ("metric", 20)])
def test_two_scales_are_not_averaged(kind, top):
    rows = [
        {"task": "t", "writer": writer, kind: name, "score": share * out_of}
        for writer, share in [("ada", 0.9), ("bo", 0.7)]
        for name, out_of in [("kim", 100), ("lee", top)]
    ]
    with pytest.raises(InputError, match=f'the {kind} "lee" never passes {top}'):
        rank(rows)
    assert any('"lee" never passes' in note for note in rank(rows, scale=(0, 100)).notes) == (kind != "task")


def test_a_rater_who_saw_one_bad_draft_is_on_the_same_scale():
    rows = [
        {"task": n, "writer": "ada", "judge": f"j{n // 4}", "score": 5 if n == 8 else 70} for n in range(9)
    ]
    assert scores(rank(rows)) == {"ada": 62.8}


def test_the_samples():
    assert scores(rank(SAMPLES / "extra-column.csv")) == {"ada": 80, "bob": 60}
    assert scores(rank(SAMPLES / "merged.ods")) == {"ada": 75, "bo": 55.2}
    assert scores(rank(SAMPLES / "mt-bench-single.jsonl", scale=(1, 10))) == {"ada": 72.2, "bo": 38.9}
    best = rank_arena(SAMPLES / "mt-bench-pair.jsonl").rows[0]
    assert (best.writer, best.wins, best.losses, best.ties) == ("ada", 1, 0, 1)
    with pytest.raises(InputError, match='"lee" never passes 10'):
        rank(SAMPLES / "two-scales.csv")


def test_mt_bench_has_turns_and_failures(tmp_path):
    marks = {"ada": [10, 7], "bo": [4, 1], "cy": [10, -1]}
    rows = [
        {"question_id": 81, "model": model, "judge": ["gpt-4", f"v{turn}"], "score": score, "turn": turn}
        for model, own in marks.items()
        for turn, score in enumerate(own, start=1)
    ]
    write_rows(rows, tmp_path / "single.jsonl")
    board = rank(tmp_path / "single.jsonl", scale=(1, 10))
    assert (scores(board), board.unranked[0].writer) == ({"ada": 83.3, "bo": 16.7}, "cy")
    verdicts = [("model_2", "model_2"), ("model_2", "tie"), ("model_1", "error")]
    pair = {"question_id": 81, "model_1": "ada", "model_2": "bo", "judge": ["gpt-4", "pair-v2"]}
    arena = rank_arena(
        pair | {"g1_winner": a, "g2_winner": b, "turn": n} for n, (a, b) in enumerate(verdicts)
    )
    assert [(row.writer, row.wins, row.ties) for row in arena.rows] == [("bo", 1, 1), ("ada", 0, 1)]
    assert (arena.judges[0].judge, arena.judges[0].first_shown.count) == ("gpt-4", 1)


def test_frames_rows_and_files_rank_alike(tmp_path):
    rows = with_column("pace", [70.5, None, 70, None])
    frame = pd.DataFrame(rows)
    frame.iloc[[3, 1, 0, 2]].to_parquet(tmp_path / "s.parquet")
    write_rows(rows, tmp_path / "s.csv")
    others = [iter(rows), frame, frame.convert_dtypes(), frame.set_index(["task", "writer"])]
    for table in (*others, frame.to_dict("records"), pa.Table.from_pylist(rows), tmp_path / "s.parquet"):
        assert rank(table) == rank(tmp_path / "s.csv")
    with pytest.raises(InputError, match="The table, row 2: the writer is missing"):
        rank(with_column("writer", ["ada", None, "ada", "bo"]))
    with pytest.raises(InputError, match="list with a dict for each row"):
        rank([(1, "ada", 80)])


@pytest.mark.parametrize(
    "odd",
    ["", "\n", ",,\n", "# a note,,\n", "task,writer,score\n", '"t\n", cy,7\n', "t,c\n"]
    + [f"t,cy,{score}\n" for score in ("", " 7", '"7,5"', "inf", "NaN", "1e1", "75%", "-1", "n/a")],
)
def test_a_large_file_is_read_as_a_small_one(tmp_path, monkeypatch, odd):
    (path := tmp_path / "s.csv").write_text(f'task,writer,score\nt,"a, b",70.5\n{odd}t,Zoë,60\n', "utf-8")

    def read():
        try:
            table = read_scores(path)
        except InputError as error:
            return str(error)
        return table.tasks, table.writers, table.score.tolist()

    small = read()
    monkeypatch.setattr(tables, "_ARROW_FROM_BYTES", 0)
    assert read() == small


@pytest.mark.parametrize("form", FORMS)
def test_one_table_holds_tasks_and_drafts_under_other_names(tmp_path, form):
    texts = ['- A list, "quoted"\n\n# and more', "=Second", ""]
    task = {"Prompt ID": "7.0", "prompt": "Explain.", "target_words": "1,300", "banned_text": ["a, b", "c"]}
    write_rows(
        [task | {"id": n, "model": "lab/ada", "output": text, "words": n} for n, text in enumerate(texts)],
        path := tmp_path / f"all.{form}",
    )
    (found,) = read_tasks(path).values()
    assert (found.id, found.brief, found.target_words, found.banned_text) == (
        "7",
        "Explain.",
        1300,
        ("a, b", "c"),
    )
    assert {str(each.id): each.text for each in read_drafts(path, ["7"])} == {
        f"7/lab/ada/{n}": text for n, text in enumerate(texts, start=1)
    }


@pytest.mark.parametrize("form", FORMS)
def test_a_mapping_settles_what_names_cannot(tmp_path, form):
    write_rows(
        [{"task": "t", "model": "m", "output": "Ours.", "answer": "Gold."}], path := tmp_path / f"d.{form}"
    )
    with pytest.raises(InputError, match='either "output" or "answer" could be the text'):
        list(read_drafts(path, ["t"]))
    with pytest.raises(InputError, match=r'no column "Reply"|among them task, writer, text'):
        list(read_drafts(path, ["t"], columns={"text": "Reply"}))
    assert [each.text for each in read_drafts(path, ["t"], columns={"text": "Answer"})] == ["Gold."]


def test_a_key_of_the_users_own_stays_unread_in_our_json_lines(tmp_path):
    (path := tmp_path / "tasks.jsonl").write_text(json.dumps({"id": "t", "brief": "B", "context": "Mine."}))
    assert read_tasks(path)["t"].research is None


def test_a_faulty_task_can_be_left_out(tmp_path):
    for name, brief in {"good": "Explain.", "blank": ""}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "brief.md").write_text(brief)
    (tmp_path / "empty").mkdir()
    faults = []
    assert list(read_tasks(tmp_path, on_fault=faults.append)) == ["good"]
    assert ["blank: this task's brief" in str(fault) for fault in faults] == [True]


def test_a_projects_exports_give_its_board_again(cli, tmp_path):
    board = demo(tmp_path).run().board
    (out := tmp_path / "out").mkdir()
    for what in ("drafts", "scores", "judgments"):
        cli("export", what, "-o", out / f"{what}.csv")
    assert [scores(rank(out / name)) for name in ("scores.csv", "judgments.csv")] == [scores(board)] * 2
    tasks = read_tasks(tmp_path / "tasks")
    exported, kept = (set(read_drafts(path, tasks)) for path in (out / "drafts.csv", tmp_path / "drafts"))
    assert exported == kept


def test_chat_messages_are_not_scored_as_a_draft(tmp_path):
    chat = [{"role": "user", "content": "Write."}, {"role": "assistant", "content": "Ships sink."}]
    write_rows([{"prompt_id": "tide", "model": "ada", "output": chat}], path := tmp_path / "drafts.parquet")
    with pytest.raises(InputError, match="list of chat messages"):
        list(read_drafts(path, ["tide"]))
