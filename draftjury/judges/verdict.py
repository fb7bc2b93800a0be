"""What an evidence judge must answer, and the check that it did.

A reason for rejecting an answer is shown to the judge and kept in reports. It never repeats the judge's
words, which may be those of the private reference.
"""

import json
from collections.abc import Sequence

from draftjury.frozen import Json
from draftjury.judges.protocol import Answers, Case, EvidenceAnswer, Quote
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.faults import storable

MOST_QUOTES = 20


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
    from draftjury.metrics.echoes import without_echoes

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
    return tuple({(quote.start, quote.end): quote for quote in quotes}.values())


def located(text: str, number: int, case: Case) -> Quote:
    from draftjury.judges.quotes import locate  # its patterns take a tenth of a second to load

    quote = locate(text, case.draft)
    if quote and quote.match != "near":
        return quote
    # Words that are the reference's exactly and the draft's only nearly were taken from the reference.
    borrowed = locate(text, case.reference) if case.reference else None
    if borrowed and not (quote and borrowed.match == "near"):
        raise UnusableReplyError(f"quote {number} is from the reference, not from the draft")
    if quote is None:
        raise UnusableReplyError(f"quote {number} is not in the draft")
    return quote
