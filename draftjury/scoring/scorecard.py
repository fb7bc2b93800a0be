"""One draft's score with all of its arithmetic and evidence."""

from collections.abc import Mapping
from math import fsum
from typing import Literal

from pydantic import Field

from draftjury.calibration.line import Line
from draftjury.frozen import Displayed, Frozen, Json
from draftjury.judges.protocol import Answer, Answers, Claim, Kind
from draftjury.metrics.format_rules import FormatResult
from draftjury.metrics.measurements import Measurements, WordRange
from draftjury.metrics.rubric import Metric
from draftjury.scoring.combine import Lines, Marks, calibrated, code_marks
from draftjury.scoring.inputs import Assignment, DraftScore, format_results
from draftjury.versions.version import Version

SURFACE_ONLY = (
    "The embedded judge checks the surface of a text, such as coverage, support and repetition. "
    "It is not an editor's taste."
)
PROVISIONAL = (
    "Provisional: the typed judges have no calibration yet, so only the evidence judges scored this. "
    "It is fitted with the first board of 30 drafts or more."
)
NOT_ENGLISH = "The slop list is English, and this draft is not."
_CONTEXT = 60

HousePlace = Literal["below", "within", "above"]


class Passage(Frozen):
    """`text` is the draft's own `[start:end]`, counted in code points."""

    start: int
    end: int
    text: str
    before: str
    after: str
    match: str = "exact"
    note: str = ""


class JudgeScore(Frozen):
    """What one judge gave on one metric."""

    kind: Kind
    raw: float
    calibrated: float
    line: Line | None
    probabilities: tuple[float, ...] | None
    source: str | None
    explanation: str
    quotes: tuple[Passage, ...]


class MetricScore(Frozen):
    """One metric of a draft, from its judges and from code."""

    score: float
    weight: float
    share: float
    """This metric's part of the Writing Score, from 0 to 1."""
    judged: float | None
    """The mean of the judges' calibrated scores."""
    code: float | None
    judges: dict[str, JudgeScore]


class Advice(Frozen):
    """A change that would raise a draft's score."""

    metric: str
    """Or "format" for a broken format rule, or "gate" for a failed gate."""
    points: float
    """What the Writing Score would gain if this metric were 100. Rules and gates move no score."""
    change: str
    reason: str
    quote: Passage | None


class GateCheck(Frozen):
    """One of the rubric's gates, for a draft that was scored by itself."""

    gate: str
    rule: str
    passed: bool | None
    """None where it was not checked, and `explanation` says why."""
    explanation: str = ""
    quote: Passage | None = None


class Edit(Frozen):
    """A rewrite of the draft's `[start:end]`, which is `text`. An empty `suggestion` cuts the passage."""

    start: int
    end: int
    text: str
    metric: str
    problem: str
    suggestion: str


class Band(Frozen):
    """A draft's score beside the range of the published scripts."""

    score: float
    low: float
    high: float
    standing: HousePlace


class HouseStanding(Band):
    """Over the metrics that the published scripts have too, so `score` need not be the Writing Score."""

    scripts: int
    metrics: dict[str, Band]


class Place(Frozen):
    """Among the drafts of the same task on a board of the same version."""

    board: int
    drafts: int
    higher: int
    lower: int
    worst: float
    median: float
    best: float


class Scorecard(Displayed):
    """One draft's Writing Score, with its arithmetic, evidence and advice."""

    name: str
    task: str
    rubric: str
    version: int | None
    """None outside a project."""
    version_hash: str
    number: int | None = None
    """For `trace --score`. None for a draft on a board, and outside a project."""
    piece: str | None = None
    revision: int | None = None
    scored_at: str | None = None
    score: float
    provisional: bool
    spoken_words: int
    total_words: int | None = None
    layout: str | None = None
    """How the draft was read. With `total_words`, it is None in a score that release 0.1.0 kept."""
    stated_layout: str | None = None
    """None where the layout was guessed."""
    word_range: WordRange | None
    metrics: dict[str, MetricScore]
    left_out: dict[str, str]
    slop_rate: float | None
    """Hits per 1,000 spoken words."""
    slop: tuple[Passage, ...]
    copied_share: float | None
    copied: tuple[Passage, ...]
    format: tuple[FormatResult, ...]
    """Each format rule that applies. They move no score."""
    notes: tuple[str, ...]
    advice: tuple[Advice, ...] = ()
    """Given, like all from here to `text`, only for a draft that was scored by itself."""
    standing: Place | None = None
    house: HouseStanding | None = None
    gates: tuple[GateCheck, ...] = ()
    claims: tuple[Claim, ...] = ()
    edits: tuple[Edit, ...] = ()
    edits_failure: str | None = None
    """Why there are no edits, though they were asked for."""
    brief: str | None = None
    private_texts: tuple[str, ...] = Field((), exclude=True, repr=False)
    """The packet, reference and style guide, for keeping their words out of what is sent on."""
    text: str

    def spoken_text(self) -> str:
        """`text`, with all that is not spoken blanked to spaces."""
        from draftjury.text.speech import spoken

        return spoken(self.text, self.stated_layout).text


def version_notes(version: Version) -> list[str]:
    return [SURFACE_ONLY] if any(seat.settings["provider"] == "embedded" for seat in version.panel) else []


def marks_from(assignment: Assignment, measurements: Measurements, answers: Mapping[str, Answers]) -> Marks:
    raw = {judge: {name: answer.raw for name, answer in given.items()} for judge, given in answers.items()}
    return measured_marks(assignment, measurements, raw)


def measured_marks(
    assignment: Assignment, measurements: Measurements, raw: Mapping[str, Mapping[str, float]]
) -> Marks:
    copied = measurements.copied.share if measurements.copied else 0
    return Marks(assignment, measurements.spoken_words, code_marks(assignment, measurements), raw, copied)


def build_scorecard(
    name: str,
    version_number: int | None,
    assignment: Assignment,
    text: str,
    measurements: Measurements,
    answers: Mapping[str, Answers],
    lines: Lines,
    scored: DraftScore,
) -> Scorecard:
    marks = marks_from(assignment, measurements, answers)
    metrics, task, judged = marks.metrics, assignment.task, calibrated(marks, lines).judged
    total_weight = sum(metric.weight for metric in metrics)

    def metric_score(metric: Metric) -> Json:
        name, values = metric.name, judged[metric.name]
        return {
            "score": scored.metrics[name],
            "weight": metric.weight,
            "share": metric.weight / total_weight,
            "judged": fsum(values.values()) / len(values) if values else None,
            "code": marks.code.get(name),
            "judges": {
                judge: _judge_score(
                    text, answers[judge][name], marks.raw[judge][name], value, lines.get((judge, name))
                )
                for judge, value in values.items()
            },
        }

    slop, copied = measurements.slop, measurements.copied
    provisional = len(answers) < len(assignment.panel)
    unscored = {
        metric.name: NOT_ENGLISH for metric in assignment.metrics if metric.name not in scored.metrics
    }
    half_scored = slop is None and any(each.name == "slop" and each.scored_by == "both" for each in metrics)
    # A report makes millions of parts, and pydantic builds them from dicts in a third of the time.
    fields = {
        "name": name,
        "task": task.id,
        "rubric": assignment.version.rubric.name,
        "version": version_number,
        "version_hash": assignment.version.hash,
        "score": scored.score,
        "provisional": provisional,
        "spoken_words": measurements.spoken_words,
        "total_words": measurements.total_words,
        "layout": measurements.layout,
        "stated_layout": task.layout,
        "word_range": task.word_range,
        "metrics": {metric.name: metric_score(metric) for metric in metrics},
        "left_out": {**assignment.left_out, **unscored},
        "slop_rate": slop.rate if slop else None,
        "slop": [_passage(text, hit.start, hit.end, note=hit.label) for hit in (slop.hits if slop else ())],
        "copied_share": copied.share if copied else None,
        "copied": [_passage(text, span.start, span.end) for span in (copied.spans if copied else ())],
        "format": format_results(assignment.version, task, text),
        "notes": (
            *([PROVISIONAL] if provisional else []),
            *([f"{NOT_ENGLISH} The judges alone score slop."] if half_scored else []),
            *version_notes(assignment.version),
        ),
        "text": text,
    }
    return Scorecard.model_validate(fields)


def _judge_score(text: str, answer: Answer, raw: float, value: float, line: Line | None) -> Json:
    return {
        "kind": answer.kind,
        "raw": raw,
        "calibrated": value,
        "line": line,
        "probabilities": answer.probabilities if answer.kind == "typed" else None,
        "source": answer.source if answer.kind == "typed" else None,
        "explanation": answer.explanation,
        "quotes": [_passage(text, each.start, each.end, each.match, each.note) for each in answer.quotes],
    }


def passage(text: str, start: int, end: int, match: str = "exact", note: str = "") -> Passage:
    return Passage.model_validate(_passage(text, start, end, match, note))


def _passage(text: str, start: int, end: int, match: str = "exact", note: str = "") -> Json:
    before, after = text[start - _CONTEXT if start > _CONTEXT else 0 : start], text[end : end + _CONTEXT]
    return {
        "start": start,
        "end": end,
        "text": text[start:end],
        "before": before,
        "after": after,
        "match": match,
        "note": note,
    }
