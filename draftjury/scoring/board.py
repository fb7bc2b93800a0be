"""A board, as it is stored and shown."""

from pydantic import ConfigDict

from draftjury.calibration.line import ShownLine
from draftjury.elo.standings import Standing, Standings
from draftjury.frozen import Displayed, Frozen


class BoardStanding(Standing):
    """One writer's row on a board."""

    model_config = ConfigDict(from_attributes=True)

    format_pass_rate: float | None = None
    """Of the writer's scored drafts that have format rules, the share that meet them all."""
    copied_share: float | None = None
    """The mean share of its drafts' spoken words that are also the reference's, where there are any."""
    model: str | None = None
    """A model writer's model and settings."""


class Unranked(Frozen):
    """A writer who gets no rank, and why."""

    writer: str
    reason: str


class FailedDraft(Frozen):
    """A draft that has no score, and why."""

    task: str
    writer: str
    draft: str
    reason: str


class Spend(Frozen):
    """What a model writer's drafts took to write, failed attempts included. It affects no score."""

    cost: float | None
    """US dollars. None is unknown."""
    seconds: float | None
    """None where all were written in batches, whose wait says nothing of the model."""
    drafts: int


class WriterCard(Frozen):
    """Means are over each cell's drafts, then over tasks."""

    writer: str
    drafts: int
    score: float | None
    """None for a writer who lacks a task, whose mean would not compare with the others."""
    tasks: dict[str, float]
    metrics: dict[str, float]
    spend: Spend | None = None
    model: str | None = None


class Provenance(Frozen):
    """When a board was published, and the hashes that vouch for it."""

    number: int
    created: str
    rubric: str
    version_hash: str
    data_hash: str
    result_hash: str
    root_hash: str = ""
    """The chain's link at this board. It covers the board, so it is filled in on reading."""


class Dated(Displayed):
    stale: tuple[str, ...] = ()
    """How the project has moved on since. That is no part of the board, or of its equality."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and dict(self, stale=()) == dict(other, stale=())


class Board(Standings, Dated):
    """Writers ranked by Elo, with their intervals, and those who could not be ranked."""

    rows: tuple[BoardStanding, ...]
    version: int | None = None
    """None, like `published`, for a board made from an outside table."""
    published: Provenance | None = None
    unranked: tuple[Unranked, ...]
    failed: tuple[FailedDraft, ...]
    writers: tuple[WriterCard, ...] = ()
    calibration: tuple[ShownLine, ...] = ()
