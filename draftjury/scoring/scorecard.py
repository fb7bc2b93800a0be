"""One draft's score with all of its arithmetic and evidence, and the changes that would raise it most."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from draftjury.calibration.line import Line
from draftjury.frozen import Frozen
from draftjury.judges.protocol import Answer, Answers, Kind, TypedAnswer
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


_CHANGES = 3
_SMALLEST_GAIN = 0.05
_WORDS_QUOTED = 8
_NEARLY_GOOD = 62.5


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
    points: float
    """What the Writing Score would gain if this metric were 100."""
    change: str
    reason: str
    quote: Passage | None
    """None only where no judge of this metric quotes."""


class Place(Frozen):
    """Among the drafts of the same task on a board of the same version."""

    board: int
    drafts: int
    higher: int
    lower: int
    worst: float
    median: float
    best: float


class Scorecard(Frozen):
    """One draft's Writing Score, with its arithmetic, evidence and advice."""

    name: str
    task: str
    rubric: str
    version: int | None
    """None outside a project."""
    version_hash: str
    number: int | None = None
    """For `trace --score`. None for a draft on a board, and outside a project."""
    score: float
    provisional: bool
    spoken_words: int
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
    """Given, like `standing`, for a draft that was scored by itself."""
    standing: Place | None = None
    text: str

    def spoken_text(self) -> str:
        """`text`, with all that is not spoken blanked to spaces."""
        from draftjury.text.speech import spoken

        return spoken(self.text).text


def version_notes(version: Version) -> list[str]:
    return [SURFACE_ONLY] if any(seat.settings["provider"] == "embedded" for seat in version.panel) else []


def marks_from(assignment: Assignment, measurements: Measurements, answers: Mapping[str, Answers]) -> Marks:
    raw = {judge: {name: answer.raw for name, answer in given.items()} for judge, given in answers.items()}
    return Marks(assignment, measurements.spoken_words, code_marks(assignment, measurements), raw)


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
    metrics, task = marks.metrics, assignment.task
    total_weight = sum(metric.weight for metric in metrics)

    def metric_score(metric: Metric) -> MetricScore:
        values = calibrated(metric, marks, lines)
        return MetricScore(
            score=scored.metrics[metric.name],
            weight=metric.weight,
            share=metric.weight / total_weight,
            judged=fmean(values.values()) if values else None,
            code=marks.code.get(metric.name),
            judges={
                judge: _judge_score(text, answers[judge][metric.name], value, lines.get((judge, metric.name)))
                for judge, value in values.items()
            },
        )

    slop, copied = measurements.slop, measurements.copied
    provisional = len(answers) < len(assignment.panel)
    unscored = {
        metric.name: NOT_ENGLISH for metric in assignment.metrics if metric.name not in scored.metrics
    }
    half_scored = slop is None and any(each.name == "slop" and each.scored_by == "both" for each in metrics)
    return Scorecard(
        name=name,
        task=task.id,
        rubric=assignment.version.rubric.name,
        version=version_number,
        version_hash=assignment.version.hash,
        score=scored.score,
        provisional=provisional,
        spoken_words=measurements.spoken_words,
        word_range=task.word_range,
        metrics={metric.name: metric_score(metric) for metric in metrics},
        left_out={**assignment.left_out, **unscored},
        slop_rate=slop.rate if slop else None,
        slop=tuple(passage(text, hit.start, hit.end, note=hit.label) for hit in (slop.hits if slop else ())),
        copied_share=copied.share if copied else None,
        copied=tuple(passage(text, span.start, span.end) for span in (copied.spans if copied else ())),
        format=format_results(assignment.version, task, text),
        notes=(
            *([PROVISIONAL] if provisional else []),
            *([f"{NOT_ENGLISH} The judges alone score slop."] if half_scored else []),
            *version_notes(assignment.version),
        ),
        text=text,
    )


def _judge_score(text: str, answer: Answer, value: float, line: Line | None) -> JudgeScore:
    typed = answer if isinstance(answer, TypedAnswer) else None
    return JudgeScore(
        kind=answer.kind,
        raw=answer.raw,
        calibrated=value,
        line=line and Line(slope=line.slope, intercept=line.intercept, shifted_only=line.shifted_only),
        probabilities=typed.probabilities if typed else None,
        source=typed.source if typed else None,
        explanation=answer.explanation,
        quotes=tuple(passage(text, each.start, each.end, each.match, each.note) for each in answer.quotes),
    )


def passage(text: str, start: int, end: int, match: str = "exact", note: str = "") -> Passage:
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return Passage(
        start=start, end=end, text=text[start:end], before=before, after=after, match=match, note=note
    )


_Step = tuple[str, str, Passage | None]
"""The change, its reason and its quote."""


def advise(card: Scorecard, metrics: Sequence[Metric]) -> tuple[Advice, ...]:
    gains = {name: each.share * (100 - each.score) for name, each in card.metrics.items()}
    worthwhile = [metric for metric in metrics if gains.get(metric.name, 0) >= _SMALLEST_GAIN]
    advice = []
    for metric in sorted(worthwhile, key=lambda metric: -gains[metric.name])[:_CHANGES]:
        change, reason, quote = _step(card, metric)
        advice.append(
            Advice(metric=metric.name, points=gains[metric.name], change=change, reason=reason, quote=quote)
        )
    return tuple(advice)


def _step(card: Scorecard, metric: Metric) -> _Step:
    scored = card.metrics[metric.name]
    if scored.code is not None and scored.code < min(100, 100 if scored.judged is None else scored.judged):
        return _length_step(card, card.word_range) if metric.name == "length" else _slop_step(card)
    return _judged_step(metric, scored)


def _judged_step(metric: Metric, scored: MetricScore) -> _Step:
    """In the words of the strictest judge who quotes, since that is the one with a complaint."""
    judge = min(scored.judges.values(), key=lambda given: (not given.quotes, given.calibrated))
    # The lower levels describe faults, which are nothing to aim for.
    aim = metric.levels[-2 if (scored.judged or 0) < _NEARLY_GOOD else -1]
    return f"Aim for: {aim}", judge.explanation, next(iter(judge.quotes), None)


def _slop_step(card: Scorecard) -> _Step:
    reason = f"Stock phrases and patterns found: {len(card.slop)}."
    return "Put each stock phrase in words of your own.", reason, next(iter(card.slop), None)


def _length_step(card: Scorecard, allowed: WordRange | None) -> _Step:
    from draftjury.text.words import words

    allowed, said = allowed or WordRange(), words(card.spoken_text())
    reason = f"It has {card.spoken_words:,} spoken words, and the target is {allowed}."
    if allowed.high and len(said) > allowed.high:
        limit = math.floor(allowed.high)
        change, quoted, note = f"Cut {len(said) - limit:,}", said[limit:][:_WORDS_QUOTED], "past the limit"
    else:
        missing = math.ceil(allowed.low or 0) - len(said)
        change, quoted, note = f"Add {missing:,}", said[-_WORDS_QUOTED:], "where it ends"
    quote = passage(card.text, quoted[0].start, quoted[-1].end, note=note)
    return f"{change} or more spoken words.", reason, quote
