"""The checks that every typed judge's answer must pass."""

import math
from collections.abc import Collection, Sequence

from draftjury.metrics.rubric import Question
from draftjury.providers.calls import UnusableReplyError

LEVELS = 5
SUM_TOLERANCE = 0.03
"""Five probabilities that are each rounded to two decimals can miss 1 by 0.025."""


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
