"""The settings that ratings depend on, and a finished ranking. Both are stored."""

from typing import Literal, Self

from pydantic import Field, field_validator

from draftjury.frozen import Frozen

# Raise this with any change to the code that moves a rating or an interval.
RATING_VERSION = 1

# Raise this with any change to the code that moves a figure on an arena's board.
ARENA_RATING_VERSION = 1

Cluster = Literal["task and voter", "task", "voter", "pair", "game"]

Resampled = Literal["drafts", "tasks"]


class RatingSettings(Frozen):
    floor: float = Field(
        default=1.0, ge=0, le=100, description="A gap of at most this many points is a draw."
    )
    confidence: float = Field(
        default=0.95, ge=0.5, le=0.999, description="For Welch's test and every interval."
    )
    # The compiled update's series for exp() is accurate to rounding only up to this K.
    k: float = Field(default=16.0, ge=0.1, le=40, description="The most that one game can move a rating.")
    start: float = Field(default=1500.0, ge=0, le=10_000, description="Every writer's first rating.")
    orders: Literal["auto"] | int = Field(default="auto", description="Shuffled game orders to average over.")
    passes: int = Field(default=4, ge=1, le=20, description="Times that each order is played through.")
    replicates: int = Field(default=200, ge=20, le=2000, description="Resamples behind each interval.")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Fixes the game orders and the resamples.")
    top_k: int = Field(default=3, ge=1, le=2000, description="The places that count as the top.")
    interval: Literal["corrected", "percentile"] = Field(
        default="corrected", description="Plain percentiles are too narrow when cells are small."
    )

    @field_validator("orders", mode="before")
    @classmethod
    def _auto_or_a_count(cls, orders: object) -> object:
        if orders != "auto" and orders not in range(2, 201):
            raise ValueError('must be "auto", or a whole number from 2 to 200')
        return orders


class ArenaSettings(Frozen):
    prior: float = Field(
        default=0.5, ge=0, le=1000, description="Virtual wins each way for each pair of writers that met."
    )
    ridge: float = Field(
        default=0.0, ge=0, le=1000, description="Virtual wins each way against a writer at the centre."
    )
    both_orders: Literal["one game", "two games"] = Field(
        default="one game", description="What a judge's verdicts on a pair in both orders count as."
    )
    cluster: Literal["auto"] | Cluster = Field(default="auto", description="What is resampled whole.")
    refits: int = Field(default=500, ge=20, le=5000, description="Resamples behind each interval.")
    confidence: float = Field(default=0.95, ge=0.5, le=0.999, description="For every interval and test.")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Fixes the resamples.")
    top_k: int = Field(default=3, ge=1, le=2000, description="The places that count as the top.")
    min_games: int = Field(default=0, ge=0, description="A writer with fewer may be provisional.")
    """A stored board that does not state it had no such rule. `for_new_boards` gives today's default."""

    def for_new_boards(self) -> Self:
        return self if "min_games" in self.model_fields_set else self.model_copy(update={"min_games": 20})


class EligibilityRules(Frozen):
    """Which of people's votes count. Each cap is on one reviewer."""

    min_seconds: float = Field(default=3.0, ge=0, le=3600, description="A faster decision does not count.")
    per_week: int = Field(default=200, ge=1, description="Votes from Monday to Sunday, in UTC.")
    per_person: int = Field(default=1000, ge=1, description="Votes in all.")
    per_pair: int = Field(default=1, ge=1, description="Votes on the same two drafts.")


class Standing(Frozen):
    """One writer's row. None means that the data support no such figure; the board's notes say why."""

    writer: str
    rank: int
    """By Elo. Writers with equal ratings share the better rank."""
    score: float
    """The mean over each cell's drafts, then over tasks."""
    elo: float
    elo_low: float | None
    elo_high: float | None
    """The primary interval: `Standings.primary_interval` says what it resamples."""
    task_low: float | None
    task_high: float | None
    """The interval over other tasks like these."""
    rank_low: int | None
    rank_high: int | None
    """The best and the worst plausible rank, so `rank_low <= rank <= rank_high`."""
    top_k_chance: float | None
    wins: int
    draws: int
    losses: int
    draw_rate: float | None
    score_rank: int
    ranks_disagree: bool
    """Elo and the score give different places, however their ties are broken."""
    separated: bool | None
    """Whether the interval of the lead over the next row lies above zero. None in the last row."""
    gap_low: float | None
    gap_high: float | None


class Standings(Frozen):
    rows: tuple[Standing, ...]
    """Best first."""
    draw_rate: float | None
    seed_error: float
    """The standard deviation of a rating over seeds, as a root mean square over writers."""
    primary_interval: Resampled | None
    """What is resampled for `elo_low`, `elo_high`, the rank ranges, the top-k chances and the gaps."""
    top_k: int
    notes: tuple[str, ...]
