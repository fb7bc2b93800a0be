"""Freezing a panel's calibration on a cohort, and watching it drift."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean

from draftjury.calibration.line import MIN_DRAFTS, FrozenLine, ShownLine, drift, fit
from draftjury.errors import IncompleteError
from draftjury.hashing import hash_json
from draftjury.scoring.assignment import Assignment, assign_all
from draftjury.scoring.combine import Lines, Marks
from draftjury.scoring.entries import Entry, Inputs
from draftjury.versions.version import Version


@dataclass
class _Sample:
    raw: list[float] = field(default_factory=list)
    target: list[float] = field(default_factory=list)


def as_lines(frozen: Iterable[FrozenLine]) -> Lines:
    return {(line.judge, line.metric): line for line in frozen}


def is_calibrated(assignment: Assignment, lines: Lines) -> bool:
    return all(
        (judge, question.name) in lines
        for judge in _needing_lines(assignment.version)
        for question in assignment.questions
    )


def check_calibratable(
    version: Version, inputs: Inputs, entries: Sequence[Entry], frozen: Sequence[FrozenLine]
) -> None:
    """Before anything is paid for: whether there will be enough drafts for the lines that are missing."""
    assignments, lines = assign_all(version, inputs.tasks), as_lines(frozen)
    asked = Counter(
        question.name
        for entry in entries
        if not entry.failure
        for question in assignments[entry.id.task].questions
    )
    for judge, metric in product(_needing_lines(version), asked):
        if (judge, metric) not in lines:
            _require(asked[metric], judge, metric)


def calibrate(version: Version, cohort: Iterable[Marks], frozen: Sequence[FrozenLine]) -> list[ShownLine]:
    """Keep each frozen line, fit those that the cohort is the first to need, and measure their drift."""
    samples = _samples(version, cohort)
    known = {(line.judge, line.metric): line for line in frozen}
    known |= {key: _freeze(*key, sample) for key, sample in samples.items() if key not in known}
    return [
        ShownLine(line=line, drift=drift(line, seen.raw, seen.target) if (seen := samples.get(key)) else None)
        for key, line in sorted(known.items())
    ]


def _needing_lines(version: Version) -> list[str]:
    return version.judges_of("typed") if version.judges_of("evidence") else []


def _samples(version: Version, cohort: Iterable[Marks]) -> Mapping[tuple[str, str], _Sample]:
    samples: dict[tuple[str, str], _Sample] = defaultdict(_Sample)
    typed, evidence = _needing_lines(version), version.judges_of("evidence")
    for marks in cohort if typed else ():
        for question in marks.assignment.questions:
            target = fmean([marks.raw[judge][question.name] for judge in evidence])
            for judge in typed:
                samples[judge, question.name].raw.append(marks.raw[judge][question.name])
                samples[judge, question.name].target.append(target)
    return samples


def _require(drafts: int, judge: str, metric: str) -> None:
    if drafts < MIN_DRAFTS:
        raise IncompleteError(
            f'Cannot publish a board: calibrating the typed judge "{judge}" takes {MIN_DRAFTS} fully judged '
            f"drafts, and {drafts} have the metric {metric}.\n"
            "Add drafts, or take that judge off the panel. Any judgments made so far will be reused."
        )


def _freeze(judge: str, metric: str, sample: _Sample) -> FrozenLine:
    _require(len(sample.raw), judge, metric)
    cohort = hash_json(sorted(zip(sample.raw, sample.target, strict=True)))
    line = fit(sample.raw, sample.target)
    return FrozenLine(**line.model_dump(), judge=judge, metric=metric, drafts=len(sample.raw), cohort=cohort)
