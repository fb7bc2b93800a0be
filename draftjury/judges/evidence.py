"""A language model that quotes the draft and then scores it, on every metric, in one call.

A reason for rejecting an answer is shown to the judge and kept in reports. It never repeats the judge's
words, which may be those of the private reference.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from draftjury.frozen import Json
from draftjury.judges.prompts import FENCE_RULE, SAMPLE_CASE, background_parts, corrections, examples, fenced
from draftjury.judges.protocol import LEVELS, POINTS_PER_LEVEL, Answers, Case, EvidenceAnswer, Kind, Quote
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import InapplicableError, Rejection, UnusableReplyError, storable
from draftjury.providers.route import ChatRoute, Prompt
from draftjury.text.markup import blank_hidden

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

MOST_QUOTES = 20

_quotable = lru_cache(maxsize=8)(blank_hidden)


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
        from draftjury.judges.folding import is_quotable

        if not is_quotable(_quotable(self.case.draft)):
            raise InapplicableError("the draft has no words to quote")
        return self.route.body(self.prompt(rejected))

    def read(self, reply: str) -> Answers:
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


def read_verdict(text: str, case: Case) -> Answers:
    """Every metric's answer, or an error that lists each metric at fault so that one re-ask can mend all."""
    verdict = parse_object(text)
    answers: Answers = {}
    problems = []
    for question in case.questions:
        try:
            answers[question.name] = _answer(verdict.get(question.name), case)
        except UnusableReplyError as error:
            problems.append(f'"{question.name}": {error}')
    if problems:
        raise UnusableReplyError("; ".join(problems))
    return answers


def parse_object(text: str) -> Json:
    try:
        verdict = json.loads(text, object_pairs_hook=_without_repeats, strict=False)
    except (ValueError, RecursionError):
        raise UnusableReplyError("the answer is not valid JSON") from None
    if not isinstance(verdict, dict):
        raise UnusableReplyError("the answer is not a JSON object")
    return verdict


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise UnusableReplyError("the answer gives the same key twice")
    return fields


def _answer(entry: object, case: Case) -> EvidenceAnswer:
    if not isinstance(entry, dict):
        raise UnusableReplyError("the metric is missing; it needs quotes, an explanation and a score")
    score, explanation = _score(entry.get("score")), entry.get("explanation")
    if not isinstance(explanation, str):
        raise UnusableReplyError("the explanation is missing")
    quotes = _quotes(entry.get("quotes"), case)
    return EvidenceAnswer(quotes=quotes, explanation=fit_to_keep(explanation, case, case.draft), score=score)


def fit_to_keep(explanation: str, case: Case, drafts: str) -> str:
    """Explanations travel in bundles, so the packet's and the reference's own words are taken out."""
    from draftjury.metrics.overlap import without_echoes

    return without_echoes(storable(explanation.strip()), (case.research, case.reference), public=drafts)


def _score(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise UnusableReplyError("the score is not a number")
    if not 0 <= value <= 100:
        raise UnusableReplyError(f"the score {value!s:.12} is not between 0 and 100")
    if 0 < value < 1:
        raise UnusableReplyError(f"the score {value} looks like a fraction of 1, but the scale is 0 to 100")
    return value


def _quotes(texts: object, case: Case) -> tuple[Quote, ...]:
    if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)):
        raise UnusableReplyError("there must be a list of quotes from the draft, with at least one")
    if len(texts) > MOST_QUOTES:
        raise UnusableReplyError("there are too many quotes; three are enough")
    quotes = [located(text, number, case) for number, text in enumerate(texts, 1)]
    return tuple({(quote.start, quote.end): quote for quote in long_enough(quotes, case)}.values())


def long_enough(quotes: Sequence[Quote], case: Case) -> list[Quote]:
    """A scrap beside a real quote is left out, which is cheaper than asking again."""
    from draftjury.judges.quotes import is_evidence

    if kept := [quote for quote in quotes if is_evidence(quote, _quotable(case.draft))]:
        return kept
    raise UnusableReplyError("the quote is too short to be evidence; give a whole phrase or sentence")


def located(text: str, number: int, case: Case) -> Quote:
    from draftjury.judges.quotes import locate

    quote = locate(text, _quotable(case.draft))
    if quote and quote.match != "near":
        return quote
    # Words that are the reference's exactly and the draft's only nearly were taken from the reference.
    borrowed = locate(text, case.reference) if case.reference else None
    if borrowed and not (quote and borrowed.match == "near"):
        raise UnusableReplyError(f"quote {number} is from the reference, not from the draft")
    if quote is None:
        raise UnusableReplyError(f"quote {number} is not in the draft")
    return quote
