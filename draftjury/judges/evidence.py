"""A language model that quotes the draft and then scores it, on every metric, in one call."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from draftjury.frozen import Json
from draftjury.judges import wording
from draftjury.judges.protocol import POINTS_PER_LEVEL, Answers, Case, Kind
from draftjury.judges.verdict import read_verdict, verdict_schema
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import InapplicableError, Rejection
from draftjury.providers.route import ChatRoute, Prompt

_SYSTEM = f"""You are an exacting editor who scores one draft against a rubric.

{wording.FENCE_RULE}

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


@dataclass(frozen=True)
class EvidenceJudge:
    route: ChatRoute
    kind: Kind = "evidence"

    @property
    def identity(self) -> Json:
        sample = _EvidenceCall(self.route, wording.SAMPLE_CASE).prompt([wording.SAMPLE_REJECTION])
        return wording.model_identity(self.kind, self.route, asdict(sample))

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
            shared=[_rubric(case.questions), *wording.background_parts(case)],
            variable=wording.fenced(case.draft, _REQUEST),
            schema=verdict_schema(case.questions),
            rejected=wording.corrections(self.route, rejected, _REQUEST_AGAIN),
        )

    def request(self, rejected: Sequence[Rejection]) -> Json:
        from draftjury.judges.words import has_words

        if not has_words(self.case.draft):
            raise InapplicableError("the draft has no words to quote")
        return self.route.body(self.prompt(rejected))

    def read(self, reply: str) -> Answers:
        return read_verdict(self.route.json_text(reply), self.case)


def _rubric(questions: Sequence[Question]) -> str:
    metrics = "\n\n".join(map(_metric, questions))
    return f"<rubric>\n{metrics}\n</rubric>\n\n"


def _metric(question: Question) -> str:
    levels = (f"  {level * POINTS_PER_LEVEL}: {text}" for level, text in enumerate(question.levels))
    return "\n".join([f"{question.name}: {question.rewards}", *levels])
