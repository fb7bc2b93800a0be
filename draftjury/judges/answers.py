"""Reading an evidence judge's reply: each metric's score, its explanation and its quotes.

A reason for rejecting an answer is shown to the judge and kept in reports. It never repeats the judge's
words, which may be those of the private reference.
"""

from collections.abc import Sequence
from functools import lru_cache

from draftjury.judges.protocol import Answers, Case, EvidenceAnswer, Quote
from draftjury.judges.quotes import is_evidence, locate
from draftjury.metrics.overlap import without_echoes
from draftjury.providers.calls import UnusableReplyError, storable
from draftjury.providers.replies import parse_object
from draftjury.text.markup import blank_hidden

MOST_QUOTES = 20

quotable = lru_cache(maxsize=8)(blank_hidden)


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
    if kept := [quote for quote in quotes if is_evidence(quote, quotable(case.draft))]:
        return kept
    raise UnusableReplyError("the quote is too short to be evidence; give a whole phrase or sentence")


def located(text: str, number: int, case: Case) -> Quote:
    quote = locate(text, quotable(case.draft))
    if quote and quote.match != "near":
        return quote
    # Words that are the reference's exactly and the draft's only nearly were taken from the reference.
    borrowed = locate(text, case.reference) if case.reference else None
    if borrowed and not (quote and borrowed.match == "near"):
        raise UnusableReplyError(f"quote {number} is from the reference, not from the draft")
    if quote is None:
        raise UnusableReplyError(f"quote {number} is not in the draft")
    return quote
