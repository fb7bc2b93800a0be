"""What code measures in a draft, as it is stored, and its length against the target.

Offsets count code points: `draft[start:end]`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from draftjury.datasets.model import Task
from draftjury.frozen import Frozen

TOLERANCE_PERCENT = 10
ZERO_AT_PERCENT = 50


class Measurable(NamedTuple):
    """A draft, with all of its task that bears on measuring it."""

    text: str
    reference: str | None
    layout: str | None
    allowed_text: Sequence[str]
    packet: str | None


class Span(Frozen):
    start: int
    end: int


class SlopHit(Span):
    label: str


class Slop(Frozen):
    score: float
    rate: float
    """Hits per 1,000 spoken words."""
    hits: tuple[SlopHit, ...]


class Copied(Frozen):
    """Long runs of words that are also in the reference. Nothing here points into the reference."""

    spans: tuple[Span, ...]
    share: float
    """The part of the draft's spoken words that lie in the spans, from 0 to 1."""


class Measurements(Frozen):
    spoken_words: int
    slop: Slop | None
    """None when the draft has no spoken words or is not in English, the language of the slop list."""
    copied: Copied | None
    """None when the task has no reference."""
    layout: str | None = None
    total_words: int | None = None
    """Spoken or not. Like `layout`, None in what an earlier reader measured."""


class WordRange(Frozen):
    """Both ends are inside the range. None is an open end."""

    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        """The whole numbers of words that are inside."""
        low = math.ceil(self.low or 0)
        if self.high is None:
            return f"at least {low:,}"
        high = math.floor(self.high)
        return f"{low:,}-{high:,}" if low else f"at most {high:,}"


def word_range(task: Task) -> WordRange | None:
    """A stated bound stands, and the target gives the others. The reference counts only if none is stated."""
    from draftjury.text.speech import reference_speech

    low, high, target = task.min_words, task.max_words, task.target_words
    if not (low or high or target):
        reference = task.reference if task.reference_sets_length else None
        target = reference_speech(reference, task.layout).words if reference else None
    if not target:
        return WordRange(low=low, high=high) if low or high else None
    return WordRange(
        low=target * (100 - TOLERANCE_PERCENT) / 100 if low is None else low,
        high=high or target * (100 + TOLERANCE_PERCENT) / 100,
    )


def length_score(words: int, word_range: WordRange, zero_at_percent: float = ZERO_AT_PERCENT) -> float:
    """100 inside the range, falling in a straight line to 0 at half its low end or 1.5 times its high end."""
    if word_range.low and words < word_range.low:
        end = word_range.low
    elif word_range.high and words > word_range.high:
        end = word_range.high
    else:
        return 100.0
    percent_beyond = 100 * abs(words - end) / end
    return max(0.0, 100 - 100 * percent_beyond / zero_at_percent)
