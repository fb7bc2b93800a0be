"""The whole of a board's arithmetic, with no store: `run` publishes it, and `verify` does it again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean, multimode

from draftjury.calibration.line import REACH, FrozenLine, ShownLine
from draftjury.datasets.model import DraftId
from draftjury.scoring.board import Board, FailedDraft, WriterCard
from draftjury.scoring.combine import (
    Calibrated,
    Lines,
    Marks,
    all_calibrated,
    as_lines,
    calibrate,
    combine,
    writer_means,
)
from draftjury.scoring.inputs import DraftScore, Entry, Inputs, spoiled_tasks
from draftjury.scoring.scorecard import version_notes
from draftjury.versions.version import Version
from draftjury.wording import some_of

_WORTH_NAMING = 0.1


@dataclass(frozen=True)
class Results:
    version: Version
    inputs: Inputs
    entries: Sequence[Entry]
    drafts: Mapping[DraftId, Calibrated]
    """The scored entries."""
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
    from draftjury.scoring.ranking import rank_drafts

    marks = {entry.id: marks[entry.id] for entry in entries if not entry.failure}
    calibration = calibrate(version, marks.values(), frozen)
    lines = as_lines(shown.line for shown in calibration)
    drafts = all_calibrated(marks, lines)
    scored = {draft: combine(each) for draft, each in drafts.items()}
    entries = [replace(entry, scored=scored.get(entry.id)) for entry in entries]
    failures, spoiled = (
        {entry.id: entry.failure for entry in entries if entry.failure},
        spoiled_tasks(entries),
    )
    board = rank_drafts(
        {draft: each.score for draft, each in scored.items()},
        {draft: why for draft, why in failures.items() if draft.task not in spoiled},
        version.rating,
        barred=inputs.barred,
        notes=[
            *version_notes(version),
            *_task_notes(inputs, entries, marks, spoiled),
            *_draft_notes(inputs, marks),
            *_calibration_notes(calibration, drafts, lines),
        ],
    )
    columns: dict[str, Mapping[str, object]] = {
        "format_pass_rate": _by_writer(format_passes or {}),
        "copied_share": {writer: share for writer, share in _copied_shares(marks).items() if share},
        "model": inputs.models,
    }
    details = {
        "rows": tuple(
            row.model_copy(update={name: column.get(row.writer) for name, column in columns.items()})
            for row in board.rows
        ),
        "failed": tuple(
            FailedDraft(**draft._asdict(), reason=why) for draft, why in sorted(failures.items())
        ),
        "writers": _cards(entries, inputs),
        "calibration": tuple(calibration),
    }
    return Results(version, inputs, entries, drafts, board.model_copy(update=details))


def _by_writer(values: Mapping[DraftId, float]) -> dict[str, float]:
    by_writer = defaultdict(list)
    for draft, value in values.items():
        by_writer[draft.writer].append(value)
    return {writer: fmean(each) for writer, each in by_writer.items()}


def _copied_shares(marks: Mapping[DraftId, Marks]) -> dict[str, float]:
    return _by_writer({draft: each.copied for draft, each in marks.items()})


def _draft_notes(inputs: Inputs, marks: Mapping[DraftId, Marks]) -> Iterator[str]:
    copied = sorted(
        (each.copied, str(draft)) for draft, each in marks.items() if each.copied >= _WORTH_NAMING
    )
    if copied:
        named = some_of([f"{draft} ({share:.0%})" for share, draft in reversed(copied)])
        yield f"Partly copied from the reference: {named}. A draft that is over half copied gets no score."
    counts = Counter(draft.writer for draft in marks if draft.writer not in inputs.barred)
    usual = max(multimode(counts.values()), default=0)
    if fewer := [f"{writer} ({count:,})" for writer, count in sorted(counts.items()) if count < usual]:
        yield f"Scored on fewer drafts than the usual {usual:,}: {some_of(fewer)}."


def _cards(entries: Sequence[Entry], inputs: Inputs) -> tuple[WriterCard, ...]:
    tasks = {entry.id.task for entry in entries if entry.id.writer not in inputs.barred} - spoiled_tasks(
        entries
    )
    by_writer: dict[str, dict[DraftId, DraftScore]] = {entry.id.writer: {} for entry in entries}
    for entry in entries:
        if entry.scored:
            by_writer[entry.id.writer][entry.id] = entry.scored
    return tuple(
        _card(writer, by_writer[writer], tasks, inputs.models.get(writer)) for writer in sorted(by_writer)
    )


def _card(
    writer: str, scored: Mapping[DraftId, DraftScore], tasks: set[str], model: str | None
) -> WriterCard:
    cells = writer_means((draft, each.score) for draft, each in scored.items()).get(writer, {})
    by_metric = defaultdict(list)
    for draft, each in scored.items():
        for name, value in each.metrics.items():
            by_metric[name].append((draft, value))
    metrics = {name: fmean(writer_means(values)[writer].values()) for name, values in by_metric.items()}
    score = fmean(cells[task] for task in tasks) if tasks and tasks <= cells.keys() else None
    return WriterCard(
        writer=writer, drafts=len(scored), score=score, tasks=cells, metrics=metrics, model=model
    )


def _task_notes(
    inputs: Inputs, entries: Sequence[Entry], marks: Mapping[DraftId, Marks], spoiled: Collection[str]
) -> Iterator[str]:
    if spoiled:
        yield f"Not on this board, as none of their drafts could be scored: {some_of(sorted(spoiled))}."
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


def _calibration_notes(
    calibration: Sequence[ShownLine], drafts: Mapping[DraftId, Calibrated], lines: Lines
) -> Iterator[str]:
    for judge, own in groupby((shown.line for shown in calibration), lambda line: line.judge):
        fitted = list(own)
        if metrics := some_of([line.metric for line in fitted if line.shifted_only]):
            yield f'With no spread to match, calibration only shifts the mean of "{judge}" on {metrics}.'
        if metrics := some_of([line.metric for line in fitted if line.flattened]):
            yield f'The scores of "{judge}" barely vary on {metrics}, so its calibration slope is bounded.'
    if held := [str(draft) for draft, each in drafts.items() if _is_held(each, lines)]:
        yield f"Calibration is held to within {REACH:g} points of the judges' raw scores on {some_of(held)}."


def _is_held(draft: Calibrated, lines: Lines) -> bool:
    return any(
        draft.judged[name][judge] != line.apply(draft.marks.raw[judge][name])
        for (judge, name), line in lines.items()
        if judge in draft.judged.get(name, ())
    )
