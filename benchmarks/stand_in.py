"""A plugin judge that answers at once, with quotes and an explanation of the usual size."""

import random
import re

from draftjury.judges.protocol import EvidenceAnswer, Quote, TypedAnswer


class StandIn:
    version = "1"

    def __init__(self, settings, env):
        self.name = settings.name
        self.kind = "typed" if settings.name == "judge3" else "evidence"

    def answer(self, case):
        chance = random.Random(self.name + case.draft)
        sentences = [found.span() for found in re.finditer(r"[A-Z][^.!?]+", case.draft)]
        return {question.name: self._answer(chance, sentences) for question in case.questions}

    def _answer(self, chance, sentences):
        if self.kind == "typed":
            top = chance.random()
            return TypedAnswer(probabilities=(0, 0, 1 - top, top, 0), source="stand-in")
        quotes = [Quote(start=start, end=end) for start, end in chance.choices(sentences, k=2)]
        return EvidenceAnswer(
            quotes=quotes, explanation="It does the job. " * 8, score=chance.randint(50, 90)
        )
