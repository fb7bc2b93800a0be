"""How an arena pairs drafts, draws judges and counts votes."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from draftjury.elo.arena_settings import ArenaSettings, EligibilityRules
from draftjury.frozen import Frozen


class ArenaRules(Frozen):
    """The [arena] table of draftjury.toml."""

    anchors: Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))] = ()
    """Every writer meets only these. With none, every writer meets every other."""
    drafts: Annotated[int, Field(ge=1, strict=True)] | None = None
    """How many of a cell's drafts play. None is all."""
    judges: Annotated[int, Field(ge=1, le=100, strict=True)] = 3
    """For each pair."""
    exclude: Literal["lab", "writer"] = "lab"
    """Who may not judge a draft: any model from its writer's lab, or only the writer itself."""
    rating: ArenaSettings = ArenaSettings()
    people: EligibilityRules = EligibilityRules()


class ArenaMethod(Frozen):
    """What this release brings to an arena."""

    pair_prompt: str | None
    gate_prompt: str | None
    """Hashes. None where the project can have no use for the prompt."""
    rating: int
