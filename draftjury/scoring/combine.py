"""From judges' and code's marks to a draft's Writing Score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from draftjury.calibration.line import Line
from draftjury.metrics.length import length_score
from draftjury.metrics.measurements import Measurements
from draftjury.metrics.rubric import Metric
from draftjury.scoring.assignment import Assignment

Lines = Mapping[tuple[str, str], Line]
"""The calibration, by judge and metric. A judge without a line keeps its raw score."""


@dataclass(frozen=True, slots=True)
class Marks:
    """The numbers that one draft's score is made from."""

    assignment: Assignment
    words: int
    code: Mapping[str, float]
    """By metric. Slop is absent from a draft that is not in English."""
    raw: Mapping[str, Mapping[str, float]]
    """By judge, then by metric."""

    @property
    def metrics(self) -> list[Metric]:
        """Those that apply to this draft."""
        return [
            each for each in self.assignment.metrics if each.scored_by != "code" or each.name in self.code
        ]

    def only(self, judges: Collection[str]) -> "Marks":
        return replace(self, raw={judge: scores for judge, scores in self.raw.items() if judge in judges})


@dataclass(frozen=True, slots=True)
class DraftScore:
    score: float
    metrics: Mapping[str, float]


def code_marks(assignment: Assignment, measurements: Measurements) -> dict[str, float]:
    computed = {}
    if (allowed := assignment.task.word_range) is not None:
        computed["length"] = length_score(measurements.spoken_words, allowed, assignment.version.length_zero)
    if measurements.slop is not None:
        computed["slop"] = measurements.slop.score
    wanted = {metric.name for metric in assignment.metrics if metric.scored_by != "judges"}
    return {name: score for name, score in computed.items() if name in wanted}


def calibrated(metric: Metric, marks: Marks, lines: Lines) -> dict[str, float]:
    """Each judge's score on the panel's common scale."""
    if metric.scored_by == "code":
        return {}
    name = metric.name
    return {
        judge: line.apply(raw[name]) if (line := lines.get((judge, name))) else raw[name]
        for judge, raw in marks.raw.items()
    }


def blend(metric: Metric, judged: float, marks: Marks) -> float:
    """Half and half where code scores the metric too."""
    return (judged + marks.code[metric.name]) / 2 if metric.name in marks.code else judged


def combine(marks: Marks, lines: Lines) -> DraftScore:
    metrics = {}
    for metric in marks.metrics:
        judged = calibrated(metric, marks, lines)
        value = blend(metric, fmean(judged.values()), marks) if judged else marks.code[metric.name]
        metrics[metric.name] = min(100.0, max(0.0, value))
    weights = [metric.weight for metric in marks.metrics]
    # Rounding could lift the mean of perfect scores a hair past 100.
    return DraftScore(min(100.0, fmean(list(metrics.values()), weights)), metrics)
