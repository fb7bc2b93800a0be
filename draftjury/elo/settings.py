"""The settings that a board's ratings depend on. They are part of a scoring version."""

from typing import Literal

from pydantic import Field

from draftjury.frozen import Frozen

# Raise this with any change to the code that moves a rating or an interval.
RATING_VERSION = 1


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
    orders: int = Field(default=25, ge=2, le=200, description="Shuffled game orders to average over.")
    passes: int = Field(default=4, ge=1, le=20, description="Times that each order is played through.")
    replicates: int = Field(default=200, ge=20, le=2000, description="Resamples behind each interval.")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Fixes the game orders and the resamples.")
    top_k: int = Field(default=3, ge=1, le=2000, description="The places that count as the top.")
    interval: Literal["corrected", "percentile"] = Field(
        default="corrected", description="Plain percentiles are too narrow when cells are small."
    )
