"""Agreement with people, as it is shown. Ratings and estimates are on the raters' own scale."""

from typing import Literal

from draftjury.audit.checks.report import Check, Estimate, Figure
from draftjury.frozen import Frozen

Kind = Literal["panel", "judge", "length", "person"]


class Match(Frozen):
    """How closely one source of scores follows the mean human rating."""

    name: str
    kind: Kind
    """A person is one rating against the mean of the same draft's other ratings."""
    drafts: int
    kendall: Figure | None
    """Tau-b over drafts."""
    spearman: Figure | None
    writers: int
    writer_kendall: Figure | None
    """Tau-b over the writers' means on those drafts."""


class HumanScore(Frozen):
    """The mean rating that people would give a writer."""

    writer: str
    rated: int
    drafts: int
    powered: Estimate | None
    """From the ratings, corrected by the panel's scores of all the writer's drafts."""
    ratings_alone: Estimate | None


class MetricAgreement(Frozen):
    metric: str
    on_board: bool
    """If not, its ratings are compared with whole drafts' scores."""
    drafts: int
    alpha: Figure | None
    """Krippendorff's, for interval data. None unless some drafts have two ratings."""
    ordinal_alpha: Figure | None
    panel_with_length: Figure | None
    """Kendall's tau-b, to set beside that of people with length."""
    matches: tuple[Match, ...]
    writers: tuple[HumanScore, ...]
    """Best first."""


class People(Check):
    scale: tuple[float, float]
    raters: int
    drafts: int
    overall: MetricAgreement
    """On the drafts that were rated on every metric."""
    metrics: tuple[MetricAgreement, ...]
    notes: tuple[str, ...]
