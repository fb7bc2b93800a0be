"""The settings that an arena's ratings depend on."""

from typing import Literal

from pydantic import Field

from draftjury.frozen import Frozen

# Raise this with any change to the code that moves a figure on an arena's board.
ARENA_RATING_VERSION = 1

Cluster = Literal["task and voter", "task", "voter", "pair", "game"]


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


class EligibilityRules(Frozen):
    """Which of people's votes count. Each cap is on one reviewer."""

    min_seconds: float = Field(default=3.0, ge=0, le=3600, description="A faster decision does not count.")
    per_week: int = Field(default=200, ge=1, description="Votes from Monday to Sunday, in UTC.")
    per_person: int = Field(default=1000, ge=1, description="Votes in all.")
    per_pair: int = Field(default=1, ge=1, description="Votes on the same two drafts.")
