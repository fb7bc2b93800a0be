"""What a judge is asked, and what it may answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol

from pydantic import Field

from draftjury.frozen import Frozen, Json
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import Call
from draftjury.providers.route import Route

Kind = Literal["evidence", "typed"]
Match = Literal["exact", "normalised", "elided", "near"]
POINTS_PER_LEVEL = 25


@dataclass(frozen=True)
class Case:
    """All that a judge sees: never the writer, the word count or the weights."""

    questions: tuple[Question, ...]
    style_guide: str | None
    brief: str
    research: str | None
    reference: str | None
    draft: str


class Quote(Frozen):
    """A passage of the draft: `draft[start:end]`, counted in code points."""

    start: int
    end: int
    match: Match = "exact"
    note: str = ""
    """Why the passage matters, where the judge says so for each one."""


class EvidenceAnswer(Frozen):
    kind: Literal["evidence"] = "evidence"
    quotes: tuple[Quote, ...]
    explanation: str
    score: Annotated[float, Field(ge=0, le=100)]

    @property
    def raw(self) -> float:
        return self.score


class TypedAnswer(Frozen):
    kind: Literal["typed"] = "typed"
    probabilities: Annotated[
        tuple[Annotated[float, Field(ge=0, le=1)], ...], Field(min_length=5, max_length=5)
    ]
    """One for each level, from worst to best; they sum to 1."""
    source: str
    """Where the probabilities come from: "decision", "logprobs", "embedded" or a plugin's word."""
    quotes: tuple[Quote, ...] = ()
    explanation: str = ""

    @property
    def raw(self) -> float:
        return POINTS_PER_LEVEL * sum(level * chance for level, chance in enumerate(self.probabilities))


Answer = Annotated[EvidenceAnswer | TypedAnswer, Field(discriminator="kind")]
Answers = dict[str, Answer]


class Judge(Protocol):
    """Making a judge needs no key, network or SDK import; only its route's calls do."""

    @property
    def kind(self) -> Kind: ...

    @property
    def identity(self) -> Json:
        """All that can change this judge's answers, our own prompts included, and nothing else."""

    @property
    def route(self) -> Route: ...

    def calls(self, case: Case) -> Sequence[Call[Answers]]:
        """The calls whose answers, taken together, cover each of the case's questions once."""
