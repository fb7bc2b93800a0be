"""An arena's board. Shares run from 0 to 1."""

from typing import Any, Literal

from draftjury.elo.standings import ArenaSettings, Cluster
from draftjury.frozen import Displayed, Frozen

_REASONS = {"unranked": {"__all__": {"reason"}}}
WORDING: dict[str, Any] = {"notes": True, **_REASONS, "categories": {"__all__": _REASONS}}
"""The parts of a board that a later release may put in other words."""


class Share(Frozen):
    """`count` out of `of`, with its Wilson interval."""

    count: float
    of: int
    share: float
    low: float
    high: float


class ArenaRow(Frozen):
    """One writer's row in an arena."""

    writer: str
    rank: int
    rating: float
    rating_low: float
    rating_high: float
    win_rate: float
    """A tie is half a win, and "neither" is a loss."""
    strength: float
    """The Bradley-Terry strength. A group's sum to 1."""
    group: int
    """From 1, largest first. Ranks and ratings compare only within a group."""
    top_k_chance: float | None
    games: int
    wins: int
    losses: int
    ties: int
    neither: int
    pass_rate: Share | None
    """Of the writer's drafts, those that passed every gate."""
    passing_win_rate: Share | None
    """In games where neither draft failed a gate."""
    reasons: dict[str, int]
    """The reasons given in votes for this writer, commonest first."""
    provisional: bool = False
    """It has too few games to move the others. It is placed after them, with no top-k chance."""


class UnrankedWriter(Frozen):
    writer: str
    reason: str


class Ranking(Frozen):
    rows: tuple[ArenaRow, ...]
    unranked: tuple[UnrankedWriter, ...]
    groups: tuple[tuple[str, ...], ...]
    """Writers linked by games. More than one group means that some never met."""
    games: int
    cluster: Cluster
    """What the intervals resample."""
    clusters: dict[str, int]
    """How many there are of each kind, such as {"task": 13, "voter": 124}."""


class CategoryRanking(Ranking):
    category: str


class HeadToHead(Frozen):
    """The record of `a`, the higher on the board, against `b`."""

    a: str
    b: str
    wins: int
    losses: int
    ties: int
    neither: int
    win_rate: float
    low: float
    high: float
    leads: int
    """The clusters in which `a` won more games. The sign test sets these against `trails`."""
    trails: int
    p: float
    p_holm: float
    verdict: Literal["a", "b", "no_clear_winner"]
    verdict_holm: Literal["a", "b", "no_clear_winner"]


class JudgeFigures(Frozen):
    """Votes that a gate decided count in none of these."""

    judge: str
    votes: int
    consistency: Share | None
    """Of the pairs seen in both orders, those given the same verdict."""
    first_shown: Share | None
    """Of the votes for one draft, those for the first."""
    position_biased: bool
    longer: Share | None
    """Of the votes for one of two drafts of unequal length, those for the longer."""
    own_lab: Share | None
    """Its own lab's wins against other labs' writers, with a tie as half."""
    own_lab_expected: float | None
    """The share that the other judges' ratings predict for the same votes."""
    tau_without: float | None
    """Kendall's tau between the board and the board without this judge."""


class ArenaBoard(Ranking, Displayed):
    """Writers ranked by Bradley-Terry, with head-to-head records and the judges' habits."""

    settings: ArenaSettings
    votes: int
    invalid_votes: int
    """Verdicts that contradict their gates. They count nowhere else."""
    inconsistent_games: int
    """Ties that come of a judge changing its verdict with the order."""
    categories: tuple[CategoryRanking, ...]
    head_to_head: tuple[HeadToHead, ...]
    head_to_head_unit: str
    """What `leads` and `trails` count: task, voter, pair or game."""
    judges: tuple[JudgeFigures, ...]
    all_judges: JudgeFigures | None
    notes: tuple[str, ...]
