"""A draft read against its task, and the form in which a check reports a fault."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from draftjury.frozen import Frozen
from draftjury.judges.embedded.claims import Finding, findings
from draftjury.judges.embedded.english import COORDINATORS, FUNCTION_WORDS
from draftjury.judges.embedded.material import PASTED_RUN, Material, Source
from draftjury.judges.embedded.prose import Gram, Sentence, share_in, size_of, terms_of

_PASTED_SHARE = 0.7
_PLAINLY_PASTED = 3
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


@dataclass(eq=False)
class Reading:
    task: Material
    norms: Norms
    meaning: bool
    sentences: list[Sentence]
    pasted: list[Sentence]
    """Sentences taken from the brief."""
    lists: list[Sentence]
    """Strings of keywords."""
    own: list[Sentence]
    """The other sentences, each once, so that padding gains nothing."""

    @cached_property
    def body(self) -> list[Sentence]:
        """Those that earn credit, which a few bare keywords do not. The first sentence if there are none."""
        return [one for one in self.own if _is_joined(one)] or self.sentences[:1]

    @cached_property
    def size(self) -> int:
        return size_of(self.body)

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(terms_of(filter(_is_joined, self.own)))

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.own, self.task, meaning=self.meaning)

    @cached_property
    def _shares(self) -> dict[Sentence, float]:
        packet = self.task.packet
        return {one: share_in(one, packet.pairs, 2) for one in self.body} if packet else {}

    @cached_property
    def quoted(self) -> list[Sentence]:
        """The sentences that are the packet's, nearly word for word."""
        runs = self.task.research.runs
        return [
            one
            for one, share in self._shares.items()
            if share > 0.8 and share_in(one, runs, PASTED_RUN) > 0.8
        ]

    @cached_property
    def lifted(self) -> float:
        """How far the whole draft is in the packet's own wording, from 0 to 1."""
        return ramp(sum(share * len(one.words) for one, share in self._shares.items()) / self.size, 0.52, 0.7)


def read(sentences: list[Sentence], task: Material, norms: Norms, *, meaning: bool = False) -> Reading:
    pasted, lists = _pasted(sentences, task.brief), _keyword_lists(sentences)
    aside = {*pasted, *lists}
    firsts: dict[Gram, Sentence] = {}
    for sentence in sentences:
        if sentence not in aside:
            firsts.setdefault(sentence.words, sentence)
    return Reading(task, norms, meaning, sentences, pasted, lists, list(firsts.values()))


def _pasted(sentences: Sequence[Sentence], brief: Source) -> list[Sentence]:
    """Where a brief is plainly pasted, its headings and its shortest lines count as pasted too."""
    plain = {
        one for one in sentences if brief.runs and share_in(one, brief.runs, PASTED_RUN) >= _PASTED_SHARE
    }
    plainly = len(plain) >= _PLAINLY_PASTED
    return [one for one in sentences if one in plain or (plainly and _only_echoes(one, brief))]


def _only_echoes(sentence: Sentence, brief: Source) -> bool:
    return (
        bool(sentence.terms) and len(sentence.words) < PASTED_RUN and brief.ranks.keys() >= {*sentence.terms}
    )


def _is_joined(sentence: Sentence) -> bool:
    return len(sentence.terms) < len(sentence.words) - sum(map(sentence.words.count, ("and", "or")))


def _keyword_lists(sentences: Sequence[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    for bare, group in groupby(
        sentences, key=lambda one: len(one.words) <= 3 and _GLUE.isdisjoint(one.words)
    ):
        run = list(group)
        found += run if bare and len(run) >= _LIST_OF_SENTENCES else filter(_is_list, run)
    return found


def _is_list(sentence: Sentence) -> bool:
    """A long run of words with nothing to join them, or a shorter sentence of little but commas."""
    words = sentence.words
    if len(words) < _LIST_OF_WORDS / 2 or sum(map(_GLUE.__contains__, words)) >= 0.2 * len(words):
        return False
    if sentence.pieces.count(",") >= max(4, len(words) / 1.7):
        return True
    runs = groupby(words, key=lambda word: word in _GLUE or word[0].isdigit())
    return any(not glue and len(list(run)) >= _LIST_OF_WORDS for glue, run in runs)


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
