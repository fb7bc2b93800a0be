import csv
import json

import openpyxl
import pytest
from pyarrow import parquet

from draftjury.datasets.rows import as_frame, write_rows
from draftjury.errors import InputError

ROWS = [
    {"writer": "=1+1", "score": None, "text": "http://example.org\nÉté"},
    {"writer": "{=A1}", "text": "007", "score": 7.5},
]


def test_the_ending_chooses_the_format_and_no_cell_is_a_formula(tmp_path):
    for ending in ("csv", "jsonl", "XLSX", "parquet"):
        write_rows(iter(ROWS), tmp_path / f"out.{ending}")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "", ROWS[0]["text"]], ["{=A1}", "7.5", "007"]]
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == ROWS
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == ROWS
    heading, *cells = openpyxl.load_workbook(tmp_path / "out.XLSX").active.iter_rows()
    assert [{h.value: cell.value for h, cell in zip(heading, row, strict=True)} for row in cells] == ROWS
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}


@pytest.mark.parametrize(
    ("name", "text", "message"), [("out.txt", "", ".parquet"), ("out.xlsx", "a" * 32_768, "row 2 is over")]
)
def test_what_cannot_be_written_whole_leaves_the_old_file(tmp_path, name, text, message):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        write_rows([{"text": text}], path)
    assert path.read_text() == "old"


def test_rows_become_a_frame():
    assert as_frame(ROWS)["score"].sum() == 7.5
    assert as_frame(ROWS, "pyarrow").to_pylist() == ROWS
