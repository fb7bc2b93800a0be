"""A board's scores, judgments and drafts as rows."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from draftjury.datasets.names import spreadsheet_safe
from draftjury.frozen import Json
from draftjury.scoring.assignment import assign_all
from draftjury.scoring.calibrate import as_lines
from draftjury.scoring.combine import Lines, Marks, blend, calibrated
from draftjury.scoring.entries import Entry
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.scoring.marks import load_marks
from draftjury.store.database import Database
from draftjury.store.texts import load_text


def score_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    for entry in _rankable(database, stored):
        if entry.scored:
            yield {**entry.id._asdict(), "score": entry.scored.score}


def judgment_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    """Numbers only: a judge's explanation can quote the reference."""
    entries = _rankable(database, stored)
    lines = as_lines(shown.line for shown in stored.board.calibration)
    for draft, marks in load_marks(
        database, assign_all(stored.version, stored.inputs.tasks), entries
    ).items():
        for row in _marks_rows(marks, lines):
            yield draft._asdict() | row


def _rankable(database: Database, stored: StoredBoard) -> list[Entry]:
    """Nothing in a table would tell `rank` that a writer is retired, or was scored on its better drafts."""
    entries = board_entries(database, stored.number)
    return [entry for entry in entries if entry.id.writer not in stored.inputs.barred]


def _marks_rows(marks: Marks, lines: Lines) -> Iterator[Json]:
    """The mean of `score` over a metric's rows is the metric, before it is held to 0-100."""
    for metric in marks.metrics:
        name, code = metric.name, marks.code.get(metric.name)
        judged = calibrated(metric, marks, lines)
        rows: list[tuple[str, float | None, float | None, float | None]] = [
            (judge, blend(metric, value, marks), marks.raw[judge][name], value)
            for judge, value in judged.items()
        ]
        for judge, score, raw, aligned in rows or [("code", code, code, None)]:
            yield {
                "judge": judge,
                "metric": name,
                "score": score,
                "weight": metric.weight,
                "raw": raw,
                "calibrated": aligned,
                "code": code,
                "words": marks.words,
            }


def draft_rows(database: Database, stored: StoredBoard) -> Iterator[Json]:
    return text_rows(database, board_entries(database, stored.number))


def text_rows(database: Database, entries: Iterable[Entry]) -> Iterator[Json]:
    for entry in entries:
        if entry.text:
            yield {**entry.id._asdict(), "text": load_text(database, entry.text)}


def write_csv(rows: Iterable[Json], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for place, row in enumerate(rows):
        if not place:
            writer.writerow(row)
        writer.writerow([spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row.values()])


def write_jsonl(rows: Iterable[Json], out: TextIO) -> None:
    out.writelines(json.dumps(row) + "\n" for row in rows)
