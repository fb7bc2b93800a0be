"""Format rules: what a draft must do, where code can tell. They pass or fail, and move no score."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from draftjury.datasets.model import Task
from draftjury.frozen import Frozen
from draftjury.metrics.measurements import Span, WordRange

# Raise this with any change to the code, the sentence splitter included, that can turn a pass into a failure.
FORMAT_VERSION = 2

_Phrases = Annotated[
    tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
_Count = Annotated[int, Field(ge=1, strict=True)]
_Rate = Annotated[float, Field(ge=0, le=100, strict=True)]
_GAP = r"[\s*_-]+"
_IS_SPACED = re.compile(r"[^\W\u0e00-\u17ff\u3000-\U000323af]")


class _TextRules(Frozen):
    min_sentences: _Count | None = None
    max_sentences: _Count | None = None
    required_text: _Phrases = ()
    banned_text: _Phrases = ()


class FormatRules(_TextRules):
    """For every task."""

    word_tolerance_percent: _Rate | None = None
    """How far outside its task's word range a draft may be. None leaves the range unchecked."""
    min_words_per_second: _Rate = 1.5
    max_words_per_second: _Rate = 3.0
    """Both apply to the tasks that give `video_seconds`."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        for name in ("sentences", "words_per_second"):
            low, high = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if None not in (low, high) and low > high:
                raise ValueError(f"min_{name} ({low:g}) is above max_{name} ({high:g}). Correct one of them")
        return self


class TaskFormat(_TextRules):
    """One task's own. Its sentence counts replace the general ones, and its phrases add to them."""

    video_seconds: float | None = None


class FormatResult(Frozen):
    rule: str
    """words, pace, sentences, required_text or banned_text."""
    passed: bool
    finding: str
    spans: tuple[Span, ...] = ()
    """Where banned text stands in the draft."""


def task_format(task: Task) -> TaskFormat | None:
    stated = task.model_dump(include=set(TaskFormat.model_fields), exclude_defaults=True)
    return TaskFormat(**stated) if stated else None


def in_force(rules: FormatRules, task: TaskFormat | None) -> TaskFormat:
    """The task's own rules joined with the general ones."""
    task = task or TaskFormat()
    stated = task if task.min_sentences or task.max_sentences else rules
    return TaskFormat(
        min_sentences=stated.min_sentences,
        max_sentences=stated.max_sentences,
        required_text=rules.required_text + task.required_text,
        banned_text=rules.banned_text + task.banned_text,
        video_seconds=task.video_seconds,
    )


def check_format(
    draft: str,
    rules: FormatRules,
    task: TaskFormat | None,
    word_range: WordRange | None,
    layout: str | None = None,
) -> tuple[FormatResult, ...]:
    """A result for each rule that applies. Counts are of speech; phrases are also sought in the cues."""
    task = in_force(rules, task)
    return (*_counts(draft, rules, task, word_range, layout), *_phrases(draft, task))


def has_rules(rules: FormatRules, task: TaskFormat | None, word_range: WordRange | None) -> bool:
    return bool(check_format("", rules, task, word_range))


def _counts(
    draft: str, rules: FormatRules, task: TaskFormat, word_range: WordRange | None, layout: str | None
) -> Iterator[FormatResult]:
    from draftjury.text.speech import spoken
    from draftjury.text.words import sentences

    speech = cache(lambda: spoken(draft, layout))
    if word_range and rules.word_tolerance_percent is not None:
        slack = rules.word_tolerance_percent / 100
        low, high = (word_range.low or 0) * (1 - slack), word_range.high and word_range.high * (1 + slack)
        yield _within("words", speech().words, "Spoken words", low, high)
    if seconds := task.video_seconds:
        what = f"Spoken words for {seconds:g} seconds of video"
        low, high = rules.min_words_per_second * seconds, rules.max_words_per_second * seconds
        yield _within("pace", speech().words, what, low, high)
    if task.min_sentences or task.max_sentences:
        count = len(sentences(speech().text))
        yield _within("sentences", count, "Sentences", task.min_sentences or 0, task.max_sentences)


def _within(rule: str, count: int, what: str, low: float, high: float | None) -> FormatResult:
    # Rounding first keeps 100 * 1.15 from falling just short of 115.
    least, most = math.ceil(round(low, 6)), None if high is None else math.floor(round(high, 6))
    allowed = f"exactly {least:,}" if least == most else WordRange(low=least, high=most)
    passed = least <= count and (most is None or count <= most)
    return FormatResult(rule=rule, passed=passed, finding=f"{what}: {count:,}; the rule is {allowed}.")


def _phrases(draft: str, task: TaskFormat) -> Iterator[FormatResult]:
    for phrase in dict.fromkeys(task.required_text):
        found = bool(_find(phrase, draft))
        finding = f'The required text "{phrase}" is {"there" if found else "missing"}.'
        yield FormatResult(rule="required_text", passed=found, finding=finding)
    for phrase in dict.fromkeys(task.banned_text):
        spans = _find(phrase, draft)
        finding = f'The banned text "{phrase}" is {"used" if spans else "absent"}.'
        yield FormatResult(rule="banned_text", passed=not spans, finding=finding, spans=spans)


def _find(phrase: str, draft: str) -> tuple[Span, ...]:
    """Whole words, whatever their case, quotation marks, hyphens, emphasis and line wraps."""
    from draftjury.text.words import fold

    phrase, draft = fold(phrase), fold(draft)
    pattern = _GAP.join(map(re.escape, re.split(r"(?<=\w)-(?=\w)|\s+", phrase)))
    before = r"(?<![^\W_])" if _IS_SPACED.match(phrase[0]) else ""
    after = r"(?![^\W_])" if _IS_SPACED.match(phrase[-1]) else ""
    found = re.finditer(before + pattern + after, draft, re.IGNORECASE)
    return tuple(Span(start=match.start(), end=match.end()) for match in found)
