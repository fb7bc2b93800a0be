"""A writer's habits: the things that stay the same when the subject changes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from draftjury.judges.embedded.english import FUNCTION_WORDS
from draftjury.judges.embedded.prose import Sentence, terms_of, words_of


@dataclass(frozen=True)
class Habits:
    size: int
    sentences: int
    sentence_length: float
    small_words: Counter[str]
    terms: frozenset[str]

    def rate(self, words: frozenset[str]) -> float:
        return sum(self.small_words[word] for word in words) / self.size


def habits_of(text: Sequence[Sentence]) -> Habits:
    words = words_of(text)
    return Habits(
        size=len(words),
        sentences=len(text),
        sentence_length=math.exp(math.fsum(math.log(len(sentence.words)) for sentence in text) / len(text)),
        small_words=Counter(filter(FUNCTION_WORDS.__contains__, words)),
        terms=frozenset(terms_of(text)),
    )
