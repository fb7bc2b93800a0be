"""The whole of a board's arithmetic, with no store: `run` publishes it, and `verify` does it again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from draftjury.calibration.line import FrozenLine, ShownLine
from draftjury.datasets.model import DraftId
from draftjury.scoring.board import Board, WriterCard
from draftjury.scoring.combine import Lines, Marks, as_lines, calibrate, combine
from draftjury.scoring.inputs import DraftScore, Entry, Inputs
from draftjury.scoring.ranking import rank_drafts
from draftjury.scoring.scorecard import version_notes
from draftjury.versions.version import Version
from draftjury.wording import some_of


@dataclass(frozen=True)
class Results:
    version: Version
    inputs: Inputs
    entries: Sequence[Entry]
    marks: Mapping[DraftId, Marks]
    """Of the scored entries."""
    lines: Lines
    board: Board


def compute(
    version: Version,
    inputs: Inputs,
    entries: Sequence[Entry],
    marks: Mapping[DraftId, Marks],
    frozen: Sequence[FrozenLine],
    format_passes: Mapping[DraftId, bool] | None = None,
) -> Results:
    """Each entry that has not failed must have the whole panel's marks."""
    marks = {entry.id: marks[entry.id] for entry in entries if not entry.failure}
    calibration = calibrate(version, marks.values(), frozen)
    lines = as_lines(shown.line for shown in calibration)
    scored = {draft: combine(known, lines) for draft, known in marks.items()}
    entries = [replace(entry, scored=scored.get(entry.id)) for entry in entries]
    board = rank_drafts(
        {draft: each.score for draft, each in scored.items()},
        {entry.id: entry.failure for entry in entries if entry.failure},
        version.rating,
        barred=inputs.barred,
        notes=[
            *version_notes(version),
            *_task_notes(inputs, entries, marks),
            *_calibration_notes(calibration),
        ],
    )
    rates = _pass_rates(format_passes or {})
    rows = tuple(row.model_copy(update={"format_pass_rate": rates.get(row.writer)}) for row in board.rows)
    details = {"rows": rows, "writers": _cards(entries, inputs), "calibration": tuple(calibration)}
    return Results(version, inputs, entries, marks, lines, board.model_copy(update=details))


def _pass_rates(passes: Mapping[DraftId, bool]) -> dict[str, float]:
    by_writer = defaultdict(list)
    for draft, passed in passes.items():
        by_writer[draft.writer].append(passed)
    return {writer: fmean(each) for writer, each in by_writer.items()}


def writer_means(values: Iterable[tuple[DraftId, float]]) -> dict[str, dict[str, float]]:
    """Each cell's mean, by writer and then by task."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for draft, value in values:
        cells[draft.writer][draft.task].append(value)
    return {writer: {task: fmean(cell) for task, cell in tasks.items()} for writer, tasks in cells.items()}


def _cards(entries: Sequence[Entry], inputs: Inputs) -> tuple[WriterCard, ...]:
    tasks = {entry.id.task for entry in entries if entry.id.writer not in inputs.barred}
    by_writer: dict[str, dict[DraftId, DraftScore]] = {entry.id.writer: {} for entry in entries}
    for entry in entries:
        if entry.scored:
            by_writer[entry.id.writer][entry.id] = entry.scored
    return tuple(_card(writer, by_writer[writer], tasks) for writer in sorted(by_writer))


def _card(writer: str, scored: Mapping[DraftId, DraftScore], tasks: set[str]) -> WriterCard:
    cells = writer_means((draft, each.score) for draft, each in scored.items()).get(writer, {})
    metrics = {}
    for name in dict.fromkeys(name for each in scored.values() for name in each.metrics):
        values = ((draft, each.metrics[name]) for draft, each in scored.items() if name in each.metrics)
        metrics[name] = fmean(writer_means(values)[writer].values())
    score = fmean(cells[task] for task in tasks) if tasks <= cells.keys() else None
    return WriterCard(writer=writer, drafts=len(scored), score=score, tasks=cells, metrics=metrics)


def _task_notes(inputs: Inputs, entries: Sequence[Entry], marks: Mapping[DraftId, Marks]) -> Iterator[str]:
    drafted = {entry.id.task for entry in entries if entry.id.writer not in inputs.barred}
    if idle := [task for task in inputs.tasks if task not in drafted]:
        yield f"Not on this board, for lack of drafts: {some_of(idle)}."
    lacking: dict[tuple[str, str], list[str]] = defaultdict(list)
    for task, assignment in {draft.task: each.assignment for draft, each in marks.items()}.items():
        for metric, why in assignment.left_out.items():
            lacking[metric, why].append(task)
    for (metric, why), tasks in lacking.items():
        named = some_of(tasks)
        yield f"The metric {metric} is left out of {named}, and the other weights are rescaled. {why}"
    if foreign := [str(draft) for draft, each in marks.items() if _lacks_slop(each)]:
        yield f"The slop list is English, so it does not count toward {some_of(foreign)}."


def _lacks_slop(marks: Marks) -> bool:
    listed = any(each.name == "slop" and each.scored_by != "judges" for each in marks.assignment.metrics)
    return listed and "slop" not in marks.code


def _calibration_notes(calibration: Sequence[ShownLine]) -> Iterator[str]:
    shifted: dict[str, list[str]] = defaultdict(list)
    for shown in calibration:
        if shown.line.shifted_only:
            shifted[shown.line.judge].append(shown.line.metric)
    for judge, metrics in shifted.items():
        yield f'With no spread to match, calibration only shifts the mean of "{judge}" on {some_of(metrics)}.'
