"""A version: everything that decides a score, frozen and named by its hash."""

from functools import cached_property

from pydantic import Field

from draftjury.elo.standings import RatingSettings
from draftjury.frozen import Frozen, Json
from draftjury.judges.protocol import Kind
from draftjury.metrics.rubric import Question, Rubric
from draftjury.versions import keys
from draftjury.versions.config import ArenaMethod, ArenaRules, Generation


class Seat(Frozen):
    """One judge's place on the panel."""

    name: str
    kind: Kind
    identity: Json
    """All that can change the judge's answers."""
    settings: Json
    """Enough to read the judge's stored replies again. Not hashed, as it also has timeouts and limits."""

    reader: int = 1
    """The version of the code that reads its replies."""

    true_keys: tuple[str, str] | None = None
    """In a public bundle, which withholds some of the identity: `hash` and `arena_hash`."""

    @cached_property
    def hash(self) -> str:
        return self.true_keys[0] if self.true_keys else keys.judge_key(self.identity)

    @property
    def is_model(self) -> bool:
        """The others run in process, at no cost, and their replies need no interpreting."""
        return "prompt" in self.identity

    @cached_property
    def arena_hash(self) -> str:
        return self.true_keys[1] if self.true_keys else keys.arena_judge_key(self.identity)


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

    calibration_method: int = 1
    true_keys: dict[str, str] = Field(default_factory=dict)
    """In a public bundle, which withholds some wording: the real key for each that is made without it."""

    def true_key(self, key: str) -> str:
        return self.true_keys.get(key, key)

    @cached_property
    def hash(self) -> str:
        return self.true_key(keys.record_hash(self, keys.VERSION))

    @property
    def questions(self) -> list[Question]:
        return [metric.question for metric in self.rubric.metrics if metric.scored_by != "code"]

    def changed(self, **fields: object) -> "Version":
        """Unlike a copy, it carries over no cached hash."""
        return Version.model_validate({name: getattr(self, name) for name in Version.model_fields} | fields)

    def as_stored(self) -> "Version":
        """With every default stated, as it is when it comes back from the store."""
        return Version.model_validate_json(self.model_dump_json())

    @cached_property
    def calibration_key(self) -> str:
        judges = {seat.name: seat.hash for seat in self.panel}
        return self.true_key(
            keys.calibration_key(judges, self.style_guide, self.questions, self.calibration_method)
        )

    def judges_of(self, kind: Kind) -> list[str]:
        return [seat.name for seat in self.panel if seat.kind == kind]
