"""Fetching what is known of each draft, measuring those that code has not seen yet."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial

from draftjury.datasets.model import DraftId
from draftjury.metrics.measurements import Measurements
from draftjury.scoring.assignment import Assignment
from draftjury.scoring.combine import Marks, code_marks
from draftjury.scoring.entries import Entry
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import MeasurementRow
from draftjury.store.texts import load_text

_PER_STEP = 500


def measure_new(
    database: Database,
    assignments: Mapping[str, Assignment],
    entries: Sequence[Entry],
    on_measured: Callable[[int, int], None] | None = None,
) -> None:
    from draftjury.metrics.measure import measure

    text_of = lru_cache(maxsize=8)(partial(load_text, database))
    wanted = {
        assignments[entry.id.task].measurement_key(entry.text): (entry.id, entry.text)
        for entry in entries
        if entry.text and not entry.failure
    }
    new = queries.absent(database, MeasurementRow, "key", wanted)
    for start in range(0, len(new), _PER_STEP):
        rows = {}
        for key in new[start : start + _PER_STEP]:
            draft, text = wanted[key]
            reference = assignments[draft.task].task.reference
            content = measure(text_of(text), reference and text_of(reference)).model_dump_json()
            rows[key] = (f"measurement of {draft}", MeasurementRow(key=key, content=content))
        with database.writing():
            append(database, [rows[key] for key in queries.absent(database, MeasurementRow, "key", rows)])
        if on_measured:
            on_measured(start + len(rows), len(new))


def load_marks(
    database: Database, assignments: Mapping[str, Assignment], entries: Sequence[Entry]
) -> dict[DraftId, Marks]:
    """For each entry that has not failed. `raw` holds only the judges who have answered."""
    texts = [(entry.id, entry.text) for entry in entries if entry.text and not entry.failure]
    marks = {}
    for start in range(0, len(texts), _PER_STEP):
        step = [(draft, text, assignments[draft.task]) for draft, text in texts[start : start + _PER_STEP]]
        keys = [work.measurement_key(text) for _, text, work in step]
        measured = {row.key: row.content for row in queries.rows_among(database, MeasurementRow, "key", keys)}
        jobs = [work.judgment_keys(text) for _, text, work in step]
        scores = queries.raw_scores(database, [job for by_judge in jobs for job in by_judge.values()])
        for (draft, _, work), key, by_judge in zip(step, keys, jobs, strict=True):
            if key in measured:
                measurements = Measurements.model_validate_json(measured[key])
                raw = {judge: json.loads(scores[job]) for judge, job in by_judge.items() if job in scores}
                marks[draft] = Marks(work, measurements.spoken_words, code_marks(work, measurements), raw)
    return marks
