"""A version: everything that decides a score, frozen and named by its hash."""

from functools import cached_property

from draftjury.elo.settings import RatingSettings
from draftjury.frozen import Frozen, Json
from draftjury.hashing import hash_json
from draftjury.judges.protocol import Kind
from draftjury.metrics.rubric import Rubric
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


class Version(Frozen):
    rubric: Rubric
    style_guide: str | None
    panel: tuple[Seat, ...]
    """In order of name."""
    measures: str
    """Names the word counter, the slop list and the length rule."""
    rating: RatingSettings
    rating_method: int
    generation: Generation
    prompt_layout: int

    @cached_property
    def layers(self) -> dict[str, str]:
        """A hash for each part that can change by itself."""
        metrics = self.rubric.metrics
        parts = {
            "weights": {metric.name: metric.weight for metric in metrics},
            "wording": [metric.model_dump(exclude={"weight"}) for metric in metrics],
            "style_guide": self.style_guide,
            "panel": {seat.name: seat.hash for seat in self.panel},
            "measures": self.measures,
            "rating": [self.rating.model_dump(), self.rating_method],
            "generation": [self.generation.model_dump(), self.prompt_layout],
        }
        return {name: hash_json(part) for name, part in parts.items()}

    @cached_property
    def hash(self) -> str:
        return hash_json(self.layers)

    @cached_property
    def calibration_key(self) -> str:
        """Shared by versions whose judges are asked the same things, so that they share a calibration."""
        asked = [metric.question.model_dump() for metric in self.rubric.metrics if metric.scored_by != "code"]
        return hash_json([self.layers["panel"], self.layers["style_guide"], asked])

    def judges_of(self, kind: Kind) -> list[str]:
        return [seat.name for seat in self.panel if seat.kind == kind]
