"""From judges' and code's marks, through a frozen calibration, to a draft's Writing Score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import fsum
from statistics import fmean

from draftjury.calibration.line import MIN_DRAFTS, FrozenLine, Line, ShownLine, drift, fit, within_reach
from draftjury.datasets.model import DraftId
from draftjury.errors import IncompleteError
from draftjury.metrics.measurements import Measurements, length_score
from draftjury.metrics.rubric import Metric
from draftjury.scoring.inputs import Assignment, DraftScore, Entry, Inputs, assign_all
from draftjury.versions import keys
from draftjury.versions.version import Version

Lines = Mapping[tuple[str, str], Line]
"""The calibration, by judge and metric. A judge without a line keeps its raw score."""
MOST_COPIED = 0.5


@dataclass(frozen=True, slots=True)
class Marks:
    """The numbers that one draft's score is made from."""

    assignment: Assignment
    words: int
    code: Mapping[str, float]
    """By metric. Slop is absent from a draft that is not in English."""
    raw: Mapping[str, Mapping[str, float]]
    """By judge, then by metric."""
    copied: float = 0
    """The share of its spoken words that are also the reference's."""

    @property
    def metrics(self) -> list[Metric]:
        """Those that apply to this draft."""
        return [
            each for each in self.assignment.metrics if each.scored_by != "code" or each.name in self.code
        ]

    def only(self, judges: Collection[str]) -> "Marks":
        return replace(self, raw={judge: scores for judge, scores in self.raw.items() if judge in judges})


def code_marks(assignment: Assignment, measurements: Measurements) -> dict[str, float]:
    computed = {}
    if (allowed := assignment.task.word_range) is not None:
        computed["length"] = length_score(measurements.spoken_words, allowed, assignment.version.length_zero)
    if measurements.slop is not None:
        computed["slop"] = measurements.slop.score
    wanted = {metric.name for metric in assignment.metrics if metric.scored_by != "judges"}
    return {name: score for name, score in computed.items() if name in wanted}


@dataclass(frozen=True, slots=True)
class Calibrated:
    marks: Marks
    judged: Mapping[str, Mapping[str, float]]
    """Scores on the panel's common scale, by metric and then by judge. Code's metrics have none."""


def calibrated(marks: Marks, lines: Lines) -> Calibrated:
    judged: dict[str, dict[str, float]] = {metric.name: {} for metric in marks.metrics}
    for judge, scores in marks.raw.items():
        for question in marks.assignment.questions:
            judged[question.name][judge] = scores[question.name]
    applied: dict[str, dict[str, Line]] = {}
    for (judge, name), line in lines.items():
        if judge in judged.get(name, ()):
            applied.setdefault(name, {})[judge] = line
    return Calibrated(
        marks, judged | {name: within_reach(judged[name], own) for name, own in applied.items()}
    )


def all_calibrated(cohort: Mapping[DraftId, Marks], lines: Lines) -> dict[DraftId, Calibrated]:
    return {draft: calibrated(marks, lines) for draft, marks in cohort.items()}


def blend(metric: Metric, judged: float, marks: Marks) -> float:
    """Half and half where code scores the metric too."""
    return (judged + marks.code[metric.name]) / 2 if metric.name in marks.code else judged


def combine(draft: Calibrated) -> DraftScore:
    marks, metrics, weights = draft.marks, {}, []
    for metric in marks.metrics:
        judged = draft.judged[metric.name]
        value = (
            blend(metric, fsum(judged.values()) / len(judged), marks) if judged else marks.code[metric.name]
        )
        metrics[metric.name] = min(100.0, max(0.0, value))
        weights.append(metric.weight)
    # Rounding could lift the mean of perfect scores a hair past 100.
    return DraftScore(min(100.0, fmean(list(metrics.values()), weights)), metrics)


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
            target = fsum([marks.raw[judge][question.name] for judge in evidence]) / len(evidence)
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
    cohort = keys.cohort_hash(sample.raw, sample.target)
    line = fit(sample.raw, sample.target)
    return FrozenLine(**line.model_dump(), judge=judge, metric=metric, drafts=len(sample.raw), cohort=cohort)


def writer_means(values: Iterable[tuple[DraftId, float]]) -> dict[str, dict[str, float]]:
    """Each cell's mean, by writer and then by task."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for draft, value in values:
        cells[draft.writer][draft.task].append(value)
    return {writer: {task: fmean(cell) for task, cell in tasks.items()} for writer, tasks in cells.items()}
