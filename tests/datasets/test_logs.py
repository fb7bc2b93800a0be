import json
from pathlib import Path

import pytest

import draftjury
from draftjury.api.imports import import_logs
from draftjury.datasets.folders import read_drafts, read_tasks
from draftjury.datasets.logs import read_log
from draftjury.errors import InputError

SAMPLES = Path(__file__).parent / "samples"
INSPECT = [SAMPLES / "inspect.eval", SAMPLES / "inspect.json"]


def held(tasks, drafts):
    found = read_tasks(tasks)
    return found, {str(each.id): each.text for each in read_drafts(drafts, found)}


def test_inspect_logs_become_a_board(cli, tmp_path):
    cli("init", tmp_path)
    added = cli("import", *INSPECT, "--json").json
    assert (added["tasks"], added["drafts"], added["empty_drafts"]) == (["explain-2", "tides"], 6, 1)
    tasks, drafts = held(tmp_path / "tasks", tmp_path / "drafts")
    assert tasks["explain-2"].brief == "Be brief.\n\nExplain why the sky is blue.\n"
    assert tasks["tides"].reference is None
    assert drafts["tides/openai-api/local/ada/2"].startswith("The moon pulls on the sea, says ada.")
    assert drafts["explain-2/openai-api/local/bo/1"] == ""
    assert "Added 0 tasks and 0 drafts." in cli("import", *INSPECT).out
    board = draftjury.open_project(tmp_path).run().board
    assert [each.writer[-3:] for each in (*board.rows, *board.unranked)] == ["ada", "/bo"]


def test_repeats_are_drafts_and_a_failed_assertion_keeps_its_output():
    logged = read_log(SAMPLES / "promptfoo.jsonl")
    assert [(each.task[:19], each.writer, each.text[-7:]) for each in logged] == [
        *(("tides", ["openai:chat:ada", "bo"][n % 2], f"Take {n + 1}.") for n in range(4)),
        *(
            ("why the sky is blue", *each)
            for n in (5, 7)
            for each in [("openai:chat:ada", f"Take {n}."), ("bo", "")]
        ),
    ]


def test_each_prompt_of_a_provider_is_a_writer_and_runs_share_their_tasks():
    logged = read_log(SAMPLES / "promptfoo.json")
    assert {each.writer for each in logged if "bo" in each.writer} == {"bo (brisk)", "bo (Explain {{topic}})"}
    other_run = read_log(SAMPLES / "promptfoo.jsonl")
    assert {(each.task, each.brief) for each in logged} == {(each.task, each.brief) for each in other_run}


def test_another_run_is_added_to_json_lines_under_new_numbers(tmp_path):
    task = {"id": "tides", "brief": "Explain the\ntides."}
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))
    (tmp_path / "drafts.jsonl").write_text(
        '{"task": "tides", "writer": "openai-api/local/bo", "text": "Mine."}'
    )
    import_logs(draftjury.init(tmp_path).project, INSPECT[1])
    drafts = held(tmp_path / "tasks.jsonl", tmp_path / "drafts.jsonl")[1]
    assert [drafts[f"tides/openai-api/local/bo/{n}"][:8] for n in (1, 2)] == ["Mine.", "The moon"]


def test_a_target_is_a_reference_only_on_request_and_a_clash_adds_nothing(tmp_path):
    project = draftjury.init(tmp_path).project
    import_logs(project, INSPECT[1], references=True)
    assert read_tasks(tmp_path / "tasks")["tides"].reference == "The moon's pull raises the sea.\n"
    (tmp_path / "tasks/tides/brief.md").write_text("Something else.")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match='already a task "tides", with another brief'):
        import_logs(project, SAMPLES / "promptfoo.json")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["merged.ods", "two-scales.csv", "mt-bench-pair.jsonl"])
def test_another_kind_of_file_is_named(name):
    with pytest.raises(InputError, match=f"{name}: this is not a whole log of promptfoo"):
        read_log(SAMPLES / name)
