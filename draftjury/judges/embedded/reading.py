"""A draft read against its task, and the form in which a check reports a fault."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from draftjury.frozen import Frozen
from draftjury.judges.embedded.claims import findings
from draftjury.judges.embedded.english import COORDINATORS, FUNCTION_WORDS
from draftjury.judges.embedded.material import Material, is_taken_from
from draftjury.judges.embedded.prose import Gram, Sentence, size_of, terms_of

_PASTED_SHARE = 0.7
_GLUE = FUNCTION_WORDS - COORDINATORS
_LIST_OF_WORDS = 12
_LIST_OF_SENTENCES = 6


class Norms(Frozen):
    """What the judge has learned of English from edited prose."""

    phrases: dict[str, float]
    """For a word, or a pair of words, how much likelier it is after an editor's work than before."""
    slips: dict[str, list[str]]
    """For a small word, those that never follow it in sound text."""
    order: dict[str, float]
    """The weight of each sign that sentences are in order."""

    @cached_property
    def never(self) -> frozenset[Gram]:
        return frozenset((word, after) for word, afters in self.slips.items() for after in afters)


class Reading:
    def __init__(self, sentences: list[Sentence], task: Material, norms: Norms, *, meaning: bool) -> None:
        self.sentences, self.task, self.norms, self.meaning = sentences, task, norms, meaning
        self.pasted = [one for one in sentences if is_taken_from(one, task.brief, _PASTED_SHARE)]
        """Sentences taken from the brief."""
        self.lists = _keyword_lists(sentences)
        aside = {*self.pasted, *self.lists}
        firsts = {one.words: one for one in reversed(sentences) if one not in aside}
        own = sorted(firsts.values(), key=lambda one: one.span)
        joined = list(filter(_is_joined, own))
        self.body = joined or sentences[:1]
        """The sentences that earn credit, each once, so that padding and bare keywords gain nothing."""
        self.size = size_of(self.body)
        self.terms = Counter(terms_of(joined))
        self.findings = findings(own, task, meaning=meaning)

    def at_end(self) -> list[tuple[Sentence, str]]:
        return [(self.sentences[-1], "The draft stops here.")]


def _is_joined(sentence: Sentence) -> bool:
    """Whether it is more than terms with "and" or commas between them."""
    terms, links = len(sentence.terms), sentence.words.count("and") + sentence.words.count("or")
    separators = links + sentence.pieces.count(",")
    return len(sentence.words) > terms + links and not (separators >= 5 and terms <= separators + 2)


def _keyword_lists(sentences: Sequence[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    for bare, group in groupby(sentences, lambda one: len(one.words) <= 3 and _GLUE.isdisjoint(one.words)):
        run = list(group)
        found += run if bare and len(run) >= _LIST_OF_SENTENCES else filter(_is_list, run)
    return found


def _is_list(sentence: Sentence) -> bool:
    """A long run of words with nothing between them, or a shorter sentence of little but commas."""
    words, glue = sentence.words, sum(map(_GLUE.__contains__, sentence.words))
    if len(words) < _LIST_OF_WORDS / 2 or glue >= 0.2 * len(words):
        return False
    if sentence.pieces.count(",") >= max(4, len(words) / (1.7 if glue else 3)):
        return True
    runs = groupby(sentence.pieces, key=lambda piece: piece.isalpha() and piece not in FUNCTION_WORDS)
    return any(is_bare and len(list(run)) >= _LIST_OF_WORDS for is_bare, run in runs)


class Fault(NamedTuple):
    """How far a draft shows one fault, from 0 to about 1, with what to do about it and where."""

    size: float
    advice: str = ""
    spots: Sequence[tuple[Sentence, str]] = ()
    """The sentences that show it, worst first, each with a note."""
    usual: float = 0.0
    """The size found in sound drafts too, which is not worth a remark."""


Faults = dict[str, Fault]
NO_FAULT = Fault(0.0)


def ramp(value: float, none: float, full: float) -> float:
    return min(1.0, max(0.0, (value - none) / (full - none)))


def levelled(amount: float, scale: float) -> float:
    """Rises with `amount` towards 1, so that no fault counts without limit in a text unlike those fitted."""
    return 1 - math.exp(-amount / scale)


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{word[:40]}"' for word in words)
