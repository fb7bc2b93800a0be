"""A version: everything that decides a score, frozen and named by its hash."""

from functools import cached_property

from draftjury.elo.settings import RatingSettings
from draftjury.frozen import Frozen, Json
from draftjury.hashing import hash_json
from draftjury.judges.protocol import Kind
from draftjury.metrics.rubric import Rubric
from draftjury.versions.arena import ArenaMethod, ArenaRules
from draftjury.versions.generation import Generation


class Seat(Frozen):
    """One judge's place on the panel."""

    name: str
    kind: Kind
    identity: Json
    """All that can change the judge's answers."""
    settings: Json
    """Enough to read the judge's stored replies again. Not hashed, as it also has timeouts and limits."""

    @cached_property
    def hash(self) -> str:
        return hash_json(self.identity)

    @cached_property
    def model_hash(self) -> str:
        """Without the scoring prompt, which an arena does not use."""
        return hash_json({name: value for name, value in self.identity.items() if name != "prompt"})


class Version(Frozen):
    rubric: Rubric
    style_guide: str | None
    panel: tuple[Seat, ...]
    """In order of name."""
    measures: str
    """Names the word counter, the slop list and the length rule."""
    length_zero: float
    """How many percent beyond its range a draft's length scores 0. `measures` covers it."""
    rating: RatingSettings
    rating_method: int
    generation: Generation
    prompt_layout: int
    format_method: int
    arena: ArenaRules
    arena_method: ArenaMethod

    @cached_property
    def layers(self) -> dict[str, str]:
        """A hash for each part that can change by itself, for comparing versions. None is ever stored."""
        metrics = self.rubric.metrics
        parts = {
            "weights": {metric.name: metric.weight for metric in metrics},
            "wording": [metric.model_dump(exclude={"weight"}) for metric in metrics],
            "style_guide": self.style_guide,
            "panel": {seat.name: seat.hash for seat in self.panel},
            "measures": self.measures,
            "rating": [self.rating.model_dump(), self.rating_method],
            "generation": [self.generation.model_dump(), self.prompt_layout],
            "format": [self.rubric.format.model_dump(), self.format_method],
            "gates": [gate.model_dump() for gate in self.rubric.gates],
            "arena": [self.arena.model_dump(), self.arena_method.model_dump()],
        }
        return {name: hash_json(part) for name, part in parts.items()}

    @cached_property
    def hash(self) -> str:
        """Of the fields that this version was made with, so those that later releases add cannot move it."""
        labels = {"rubric": {"name", "description"}, "panel": {"__all__": {"settings"}}}
        return hash_json(self.model_dump(mode="json", exclude_unset=True, exclude=labels))  # type: ignore[arg-type]

    def as_stored(self) -> "Version":
        """With every default stated, as it is when it comes back from the store."""
        return Version.model_validate_json(self.model_dump_json())

    @cached_property
    def calibration_key(self) -> str:
        """Shared by versions whose judges are asked the same things, so that they share a calibration."""
        asked = [metric.question.model_dump() for metric in self.rubric.metrics if metric.scored_by != "code"]
        return hash_json([{seat.name: seat.hash for seat in self.panel}, self.style_guide, asked])

    def judges_of(self, kind: Kind) -> list[str]:
        return [seat.name for seat in self.panel if seat.kind == kind]
