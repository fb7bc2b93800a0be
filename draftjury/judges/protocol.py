"""What a judge is, what it is asked, and what it may answer."""

import json
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import mul
from typing import Annotated, Literal, Protocol

from pydantic import Field, JsonValue, field_validator, model_validator

from draftjury.frozen import Frozen, Json
from draftjury.metrics.measurements import Measurable
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import Call, UnusableReplyError
from draftjury.providers.route import DecisionPrompt, Prompt, Route
from draftjury.providers.settings import RouteSettings

Kind = Literal["evidence", "typed"]
QuoteMatch = Literal["exact", "normalised", "elided", "near"]
POINTS_PER_LEVEL = 25

LEVELS = 5
SUM_TOLERANCE = 0.03
"""Five probabilities that are each rounded to two decimals can miss 1 by 0.025."""

KINDS: dict[str, tuple[Kind, ...]] = {
    "anthropic": ("evidence",),
    "openai": ("evidence", "typed"),
    "compatible": ("evidence", "typed"),
    "typesafe": ("typed",),
    "embedded": ("typed",),
}
"""The kinds of judge that each built-in provider offers, the usual one first."""

_SECRET_OPTION = re.compile(r'["_-](api_?key|token|authorization|secret|password)":', re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    """All that a judge sees: never the writer, the word count or the weights."""

    questions: tuple[Question, ...]
    style_guide: str | None
    brief: str
    research: str | None
    reference: str | None
    draft: str
    layout: str | None = None
    allowed_text: tuple[str, ...] = ()
    """Like `layout`, it is for judges that run in process. No model is sent either."""

    @property
    def measurable(self) -> Measurable:
        return Measurable(self.draft, self.reference, self.layout, self.allowed_text, self.research)


class Quote(Frozen):
    """A passage of the draft: `draft[start:end]`, counted in code points."""

    start: int
    end: int
    match: QuoteMatch = "exact"
    note: str = ""
    """Why the passage matters, where the judge says so for each one."""


class Claim(Frozen):
    """A checkable sentence, `draft[start:end]`, against the research packet."""

    start: int
    end: int
    text: str
    verdict: Literal["supported", "contradicted", "unsupported"]
    source: str | None
    """The packet's passage that bears on it, which is as private as the packet."""
    note: str = ""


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
        return POINTS_PER_LEVEL * sum(map(mul, range(LEVELS), self.probabilities))


Answer = Annotated[EvidenceAnswer | TypedAnswer, Field(discriminator="kind")]
Answers = dict[str, Answer]


@dataclass(frozen=True)
class PluginRelease:
    version: str
    options: Json


class Judge(Protocol):
    """Making a judge needs no key, network or SDK import; only its route's calls do."""

    @property
    def kind(self) -> Kind: ...

    @property
    def sample(self) -> Prompt | DecisionPrompt | PluginRelease:
        """What tells this judge's way of asking from another: a request for a made-up case, or a version."""

    @property
    def route(self) -> Route: ...

    def calls(self, case: Case) -> Sequence[Call[Answers]]:
        """The calls whose answers, taken together, cover each of the case's questions once."""


def check_names(answered: Collection[str], questions: Sequence[Question]) -> None:
    if missing := [question.name for question in questions if question.name not in answered]:
        raise UnusableReplyError(f"there is no answer for {', '.join(missing)}")
    if len(answered) > len(questions):
        raise UnusableReplyError("there is an answer to a question that was not asked")


def renormalised(name: str, chances: Sequence[float]) -> tuple[float, ...]:
    """A question's probabilities, made to sum to 1 if rounding is all that kept them from it."""
    if len(chances) != LEVELS:
        raise UnusableReplyError(f'"{name}" has {len(chances)} probabilities, not {LEVELS}')
    if not all(0 <= chance <= 1 for chance in chances):
        raise UnusableReplyError(f'"{name}" has a probability that is not between 0 and 1')
    total = math.fsum(chances)
    if abs(total - 1) > SUM_TOLERANCE:
        raise UnusableReplyError(f'the probabilities of "{name}" sum to {total:.3f}, not 1')
    return tuple(chance / total for chance in chances)


class JudgeSettings(RouteSettings):
    kind: Kind | None = None
    """None only for a plugin, which states its own kind."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """A plugin's own settings."""
    meaning: bool = False
    """Has the embedded judge check claims with an entailment model."""

    @model_validator(mode="before")
    @classmethod
    def _usual_kind(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        usual = KINDS.get(str(values.get("provider")).strip().lower(), (None,))[0]
        kind = values.get("kind")
        if isinstance(kind, str):
            kind = kind.strip().lower()
        return {**values, "kind": usual if kind is None else kind}

    @field_validator("options")
    @classmethod
    def _no_key(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if _SECRET_OPTION.search(json.dumps(value)):
            raise ValueError("are stored, so they must hold no key. Put it in the environment or in .env")
        return value
