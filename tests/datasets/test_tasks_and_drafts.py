import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from draftjury.datasets.files import is_litter
from draftjury.datasets.folders import read_drafts, read_tasks
from draftjury.datasets.model import Draft, DraftId, Task
from draftjury.datasets.names import folder_name, from_spreadsheet, name_from_folder, spreadsheet_safe
from draftjury.errors import InputError


def folder(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def jsonl(root, *records, encoding="utf-8"):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    (root / "a.jsonl").write_text("\n".join(lines), encoding=encoding)
    return root / "a.jsonl"


def draft(**fields):
    return {"task": "t", "writer": "ada", "draft": 1, "text": "Hi."} | fields


def test_a_task_reads_alike_from_a_folder_and_a_line(tmp_path):
    expected = {"7": Task(id="7", brief="Go.", reference="Gone.", target_words=90, category="ad")}
    files = {
        "7/Brief.txt": "Go.",
        "7/reference.html": "<p>Gone.</p>",
        "7/research.md": " \n",
        "7/task.toml": 'target_words = 90\ncategory = "ad"',
        "7/logo.png": "",
        "README.md": "",
    }
    assert read_tasks(folder(tmp_path / "tasks", files)) == expected
    line = {"ID": 7, "brief": "Go.", "reference": "Gone.", "Target words": "90", "category": "ad", "url": "x"}
    assert (
        read_tasks(jsonl(tmp_path, "// mine", "", line | {"min_words": float("nan")}, encoding="utf-16"))
        == expected
    )


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": "t", "brief": "B"}, "duplicate of .*line 1"),
        ({"id": "u", "brief": " "}, '"brief" is missing'),
        ({"brief": "B"}, '"id" is missing'),
        ({"id": "u", "brief": "B", "refrence": "R"}, 'unknown key "refrence"'),
        ({"id": "u", "brief": "B", "words": 90}, 'unknown key "words"'),
        ({"id": "u", "brief": "B", "min_words": 9, "max_words": 5}, r"min_words \(9\) is above max_words"),
        ({"id": "u", "brief": "B", "target_words": 9, "max_words": 5}, "target_words .* is above"),
        ({"id": "u", "brief": "B", "target_words": 0}, "above 0"),
        ({"id": "u", "brief": "B", "target_words": True}, "must be a number"),
        ({"id": "u", "brief": "B", "min_sentences": 3, "max_sentences": 2}, "min_sentences .* is above"),
        ({"id": "u", "brief": "B", "banned_text": ["free", " "]}, "banned_text #2"),
        ({"id": "u", "brief": "B", "video_seconds": 0}, "video_seconds"),
        ('{"id": "u", "brief": "B", "brief": "C"}', "given twice"),
        ('{"id": ', "not valid JSON"),
        ("[", "a JSON array"),
        ("1", "not a JSON object"),
        ('{"id": "u",}', "last comma"),
    ],
)
def test_a_bad_task_is_refused_with_its_line(tmp_path, second, message):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 2: .*{message}"):
        read_tasks(jsonl(tmp_path, {"id": "t", "brief": "B"}, second))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t/brief.txt", "already this task's brief"),
        ("t/refrence.md", "would not be read"),
        ("t/research/a.md", "would not be read"),
        ("t/task.toml", "unknown key 'length'"),
        ("u/research.md", "brief is missing"),
        ("u.md", "out of place"),
    ],
)
def test_a_task_file_is_never_lost_silently(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_tasks(folder(tmp_path, {"t/brief.md": "B", name: "length = 5"}))


def test_drafts_from_folders_skip_litter_and_keep_empty_ones(tmp_path):
    writer = "t/" + folder_name("lab/Zoe\u0308:v2")
    litter = [".DS_Store", "Thumbs.db", "~$1.docx", "2.md~", "images/a.png"]
    files = {f"{writer}/10.txt": "", f"{writer}/2.md": "Hi."} | {f"{writer}/{name}": "x" for name in litter}
    assert list(read_drafts(folder(tmp_path, files), ["t"])) == [
        Draft(DraftId("t", "lab/Zoë:v2", "2"), "Hi."),
        Draft(DraftId("t", "lab/Zoë:v2", "10"), ""),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t/ada/1.txt", "duplicate"),
        ("t/ben.md", "out of place"),
        ("ben.md", "out of place"),
        ("t/ada/old/1.md", "would not be read"),
        ("t/ada/2.png", "cannot be read as a draft"),
        ("u/ada/1.md", 'unknown task "u"'),
    ],
)
def test_a_draft_file_is_never_lost_silently(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        list(read_drafts(folder(tmp_path, {"t/ada/1.md": "Hi.", name: "Hi."}), ["t"]))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (draft(draft="1"), "duplicate of .*line 1"),
        (draft(draft=1.0), "duplicate"),
        (draft(draft="1.0", writer=" ada "), "duplicate"),
        (draft(task="tt"), 'unknown task "tt".*nearest is "t"'),
        (draft(writer="Ada"), "differ only in letter case"),
        (draft(writer="a\x1b[2J"), "one printable line"),
        (draft(writer=None), "writer is missing"),
        (draft(draft=2, text=["Hi."]), "not a string"),
    ],
)
def test_drafts_stream_until_a_bad_line(tmp_path, second, message):
    drafts = read_drafts(jsonl(tmp_path, draft(), second), ["t"])
    assert next(drafts) == Draft(DraftId("t", "ada", "1"), "Hi.")
    with pytest.raises(InputError, match=rf"a\.jsonl, line 2: .*{message}"):
        next(drafts)


def test_the_writer_limit(tmp_path):
    with pytest.raises(InputError, match=r"line 2001: .*limit of 2,000"):
        list(read_drafts(jsonl(tmp_path, *(draft(writer=f"w{n}") for n in range(2001))), ["t"]))


@given(st.text(min_size=1))
@example("..")
@example("CON.txt")
@example("~$a%41")
@example("Thumbs.db")
@example("__MACOSX")
@example("a.bak")
def test_folder_names_are_safe_and_reversible(name):
    safe = folder_name(name)
    assert name_from_folder(safe) == name
    assert not re.search(r'(?i)[<>:"/\\|?*\x00-\x1f]|[. ]\Z|\Acon(\.|\Z)', safe)
    assert not is_litter(safe)


@given(st.text("'=+-@ \tab"))
def test_spreadsheet_guard_is_safe_and_reversible(text):
    assert from_spreadsheet(spreadsheet_safe(text)) == text
    assert not spreadsheet_safe(text).lstrip(" ").startswith(tuple("=+-@"))
