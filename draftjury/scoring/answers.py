"""A judgment's answers in their stored form, and the case that they answer."""

import json
from collections.abc import Callable, Iterable
from functools import cache

from pydantic import TypeAdapter

from draftjury.judges.protocol import Answers, Case
from draftjury.scoring.assignment import Assignment


@cache
def _adapter() -> TypeAdapter[Answers]:
    return TypeAdapter(Answers)


def merged(parts: Iterable[Answers]) -> Answers:
    return {metric: answer for part in parts for metric, answer in part.items()}


def dump_answers(answers: Answers) -> str:
    return _adapter().dump_json(answers).decode()


def load_answers(stored: str) -> Answers:
    return _adapter().validate_json(stored)


def dump_scores(answers: Answers) -> str:
    return json.dumps({metric: answer.raw for metric, answer in answers.items()})


def case_for(assignment: Assignment, draft: str, text_of: Callable[[str], str | None]) -> Case:
    task = assignment.task
    brief, research, reference = (
        text_of(name) if name else None for name in (task.brief, task.research, task.reference)
    )
    return Case(assignment.questions, assignment.version.style_guide, brief or "", research, reference, draft)
