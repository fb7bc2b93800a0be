"""A language model that quotes the draft and then scores it, on every metric, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass

from draftjury.frozen import Json
from draftjury.judges.prompts import FENCE_RULE, SAMPLE_CASE, background_parts, corrections, examples, fenced
from draftjury.judges.protocol import LEVELS, POINTS_PER_LEVEL, Answers, Case, Kind
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import InapplicableError, Rejection
from draftjury.providers.route import ChatRoute, Prompt

_SYSTEM = f"""You are an exacting editor who scores one draft against a rubric.

{FENCE_RULE}

For each metric of the rubric give, in this order:
- "quotes": one to three short passages that decide the score, copied character for character from the \
draft and from no other text. Where the fault is something missing, quote the place where it belongs.
- "explanation": one or two sentences on what those passages show. Do not repeat the reference's words.
- "score": a whole number from 0 to 100. The rubric describes five points of that scale; use the numbers \
between them too.

Score each metric by its own description alone. Length earns nothing by itself.
Answer with one JSON object that has a key for each metric, and nothing else."""
_REQUEST = "JSON:"
_REQUEST_AGAIN = "Give the whole JSON object again, corrected. Copy each quote exactly from the draft."

_MARKS = [f"a score of {level * POINTS_PER_LEVEL}" for level in range(LEVELS)]


@dataclass(frozen=True)
class EvidenceJudge:
    route: ChatRoute
    kind: Kind = "evidence"

    @property
    def sample(self) -> Prompt:
        return _EvidenceCall(self.route, SAMPLE_CASE).prompt(())

    def calls(self, case: Case) -> Sequence["_EvidenceCall"]:
        return [_EvidenceCall(self.route, case)]


@dataclass(frozen=True)
class _EvidenceCall:
    route: ChatRoute
    case: Case

    def prompt(self, rejected: Sequence[Rejection]) -> Prompt:
        case = self.case
        return Prompt(
            system=_SYSTEM,
            shared=[_rubric(case.questions), *background_parts(case)],
            variable=fenced(case.draft, _REQUEST),
            schema=verdict_schema(case.questions),
            rejected=corrections(self.route, rejected, _REQUEST_AGAIN),
        )

    def request(self, rejected: Sequence[Rejection]) -> Json:
        from draftjury.judges.answers import quotable
        from draftjury.judges.folding import is_quotable

        if not is_quotable(quotable(self.case.draft)):
            raise InapplicableError("the draft has no words to quote")
        return self.route.body(self.prompt(rejected))

    def read(self, reply: str) -> Answers:
        from draftjury.judges.answers import read_verdict

        return read_verdict(self.route.json_text(reply), self.case)


def _rubric(questions: Sequence[Question]) -> str:
    metrics = "\n\n".join(map(_metric, questions))
    return f"<rubric>\n{metrics}\n</rubric>\n\n"


def _metric(question: Question) -> str:
    levels = (f"  {level * POINTS_PER_LEVEL}: {text}" for level, text in enumerate(question.levels))
    return "\n".join([f"{question.name}: {question.rewards}", *levels]) + examples(question, _MARKS)


def verdict_schema(questions: Sequence[Question]) -> Json:
    """Only the reader enforces the score's range: a server that did would turn 950 into a plausible 95."""
    answer = {
        "quotes": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 3},
        "explanation": {"type": "string"},
        "score": {"type": "integer", "description": "From 0 to 100."},
    }
    return closed_object({question.name: closed_object(answer) for question in questions})


def closed_object(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
