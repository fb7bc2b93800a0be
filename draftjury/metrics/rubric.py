"""The rubric: what is scored, by whom, and how much it counts."""

from typing import Annotated, Literal

from pydantic import Field

from draftjury.frozen import Frozen

Levels = Annotated[tuple[str, ...], Field(min_length=5, max_length=5)]


class Question(Frozen):
    """All that a judge sees of a metric. `levels` run from worst to best."""

    name: str
    rewards: str
    levels: Levels


class Metric(Frozen):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
    weight: Annotated[float, Field(ge=0)]
    rewards: str
    levels: Levels
    scored_by: Literal["judges", "code", "both"] = "judges"
    """Code scores the metrics named `length` and `slop`; "both" is half judges and half code."""
    needs: tuple[Literal["research", "reference"], ...] = ()

    @property
    def question(self) -> Question:
        return Question(name=self.name, rewards=self.rewards, levels=self.levels)


class Rubric(Frozen):
    name: str
    description: str = ""
    metrics: tuple[Metric, ...]
