"""Input past a limit is refused, and awkward input below it is read, under a cap on memory and time."""

import os
import subprocess
import sys
import zipfile

import pytest

from draftjury.datasets.files import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, MAX_TABLE_ROWS, MAX_TEXT_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
"""
READ_EACH = """
from pathlib import Path
from draftjury.datasets.documents import read_document
from draftjury.datasets.folders import read_drafts
from draftjury.datasets.scores import read_scores
from draftjury.errors import InputError

readers = {"scores": read_scores, "drafts": lambda path: list(read_drafts(path, ["t"]))}
for path in map(Path, sys.argv[1:]):
    try:
        print("read", len(readers.get(path.stem, read_document)(path)))
    except InputError as error:
        print(error)
"""
MEASURE_EACH = """
from draftjury.metrics.measure import measure

for unit in sys.argv[1:]:
    print(measure("HOST: a\\nHOST: b " + unit * (2**18 // len(unit)), "a").spoken_words)
"""


def capped(program, arguments):
    ended = subprocess.run(
        [sys.executable, "-c", CAPS + program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.splitlines()


def written(path, data):
    path.write_bytes(data)
    return path


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def zipped(path, data):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", data)
    return path


def test_input_past_a_limit_is_refused(tmp_path):
    bomb = zipped(tmp_path / "bomb.docx", bytes(MAX_DOCUMENT_BYTES + 1))
    writers = b"".join(b"t,w%d,50\n" % number for number in range(2001))
    expected = {
        written(tmp_path / "full.md", b"a" * MAX_TEXT_BYTES): f"read {MAX_TEXT_BYTES}",
        written(tmp_path / "long.md", b"a" * (MAX_TEXT_BYTES + 1)): "limit of 2 MB",
        written(tmp_path / "long.html", b"<p>word</p>" * 2**18 + b"a" * 2**21): "limit of 2 MB",
        written(tmp_path / "tags.html", b"<b>" * 2_000_000): "limit of 1,000,000 tags",
        sparse(tmp_path / "huge.pdf", 2**32): "limit of 100 MB",
        "/dev/zero": "limit of 100 MB",
        bomb: "limit of 100 MB",
        written(tmp_path / "scores.xlsx", bomb.read_bytes()): "limit of 100 MB",
        zipped(tmp_path / "long.docx", "<w:t>word</w:t>" * 600_000): "limit of 2 MB",
        zipped(tmp_path / "tags.docx", "<w:p/>" * 2_000_000): "limit of 1,000,000 tags",
        sparse(tmp_path / "drafts.jsonl", 2**32): "limit of 24 MB",
        sparse(tmp_path / "scores.txt", MAX_TABLE_BYTES + 1): "limit of 1024 MB",
        written(tmp_path / "scores.csv", b"task,writer,score\n" + b"t,w,5\n" * 5_100_000): "5,000,000 rows",
        written(tmp_path / "scores.jsonl", b"{}\n" * (MAX_TABLE_ROWS + 1)): "5,000,000 rows",
        written(tmp_path / "scores.tsv", b"task,writer,score\n" + writers): "limit of 2,000",
    }
    for said, (path, message) in zip(capped(READ_EACH, expected), expected.items(), strict=True):
        assert message in said, path


def test_unclosed_marks_are_not_searched_again_and_again():
    """Work that grew with the square of these texts would pass the cap many times over."""
    units = ["[", "(", "*", "<!--", "![", "[[", "](", "{", " ", "`", "|", ".", ":"]
    assert capped(MEASURE_EACH, units) == ["2"] * len(units)
