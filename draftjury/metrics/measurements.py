"""What code measures in a draft, as it is stored. Offsets count code points: `draft[start:end]`."""

from draftjury.frozen import Frozen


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
