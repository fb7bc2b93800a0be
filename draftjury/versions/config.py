"""draftjury.toml, as its author wrote it."""

from collections import Counter
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from draftjury.datasets.model import DraftId
from draftjury.elo.settings import RatingSettings
from draftjury.frozen import Frozen, Json
from draftjury.judges.settings import JudgeSettings
from draftjury.providers.settings import RouteSettings
from draftjury.versions.arena import ArenaRules
from draftjury.versions.generation import Generation

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class DataPaths(Frozen):
    tasks: str | None = None
    drafts: str | None = None


class GivenUp(Frozen):
    """A draft that a maintainer records as failed, so that a board need not wait for it."""

    task: str
    writer: str
    draft: Annotated[str, BeforeValidator(str)]
    reason: Reason

    @property
    def id(self) -> DraftId:
        return DraftId(self.task, self.writer, self.draft)


class Config(Frozen):
    rubric: str = "offline"
    style_guide: str | None = None
    database: Annotated[str | None, Field(repr=False)] = None
    data: DataPaths = DataPaths()
    weights: dict[str, Annotated[float, Field(strict=True)]] = Field(default_factory=dict)
    format: Json = Field(default_factory=dict)
    judges: Annotated[tuple[JudgeSettings, ...], Field(min_length=1)]
    writers: tuple[RouteSettings, ...] = ()
    generation: Generation = Generation()
    rating: RatingSettings = RatingSettings()
    arena: ArenaRules = ArenaRules()
    labs: dict[str, str] = Field(default_factory=dict)
    retired: dict[str, Reason] = Field(default_factory=dict)
    failed: tuple[GivenUp, ...] = ()

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for role, members in (("judges", self.judges), ("writers", self.writers)):
            for name, count in Counter(member.name for member in members).items():
                if count > 1:
                    raise ValueError(f'{count} {role} are named "{name}". Give each its own name')
        if any(judge.name == "code" for judge in self.judges):
            raise ValueError('a judge is named "code", which exports keep for computed metrics. Rename it')
        return self
