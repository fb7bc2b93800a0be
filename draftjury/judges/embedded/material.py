"""What is worked out once for a task: the subjects of its brief, the facts of its packet, its voice."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from draftjury.datasets.speech import spoken
from draftjury.judges.embedded.english import INSTRUCTION_WORDS, stem
from draftjury.judges.embedded.habits import Habits, habits_of
from draftjury.judges.embedded.prose import Gram, Sentence, grams_in, parse

PASTED_RUN = 5

_INSTRUCTION_TERMS = frozenset(map(stem, INSTRUCTION_WORDS))
_KEY_TERMS = 30
_LEAD_TERMS = 30
_FULL_PIECE_TERMS = 200
_TERMS_PER_WORD = 0.4
_STATED_LENGTH = re.compile(r"(?<![\d,.])(\d[\d,]{0,6})(?:[ -](word|minute)|-(second))", re.IGNORECASE)
_WORDS_PER_UNIT = {"word": 1.0, "minute": 150.0, "second": 2.5}


@dataclass(frozen=True)
class Source:
    """The brief or the packet."""

    subjects: dict[str, float]
    """The most used terms, heaviest first, with weights that sum to 1. Earlier uses count for more."""
    spellings: dict[str, str]
    """A word for every term, in order of first use."""
    runs: frozenset[Gram]


@dataclass(frozen=True)
class Packet(Source):
    pairs: frozenset[Gram]
    endings: frozenset[Gram]


@dataclass(frozen=True)
class Material:
    brief: Source
    packet: Packet | None
    voice: Habits | None
    expected_terms: float
    """How many different terms a fully developed draft has."""


@lru_cache(maxsize=128)
def material_for(brief: str, research: str | None, reference: str | None) -> Material:
    sample = parse(spoken(reference).text) if reference else []
    voice = habits_of(sample) if sample else None
    return Material(
        brief=_brief(parse(brief)),
        packet=_packet(parse(research)) if research else None,
        voice=voice,
        expected_terms=_expected_terms(brief, voice),
    )


def _brief(text: Sequence[Sentence]) -> Source:
    terms = [term for sentence in text for term in sentence.terms if term not in _INSTRUCTION_TERMS]
    return Source(
        _subjects([t for t in terms if not t[0].isdigit()]), _spellings(text), grams_in(text, PASTED_RUN)
    )


def _packet(text: Sequence[Sentence]) -> Packet:
    return Packet(
        subjects=_subjects([term for sentence in text for term in sentence.terms]),
        spellings=_spellings(text),
        runs=grams_in(text, PASTED_RUN),
        pairs=grams_in(text, 2),
        endings=frozenset(sentence.words[-2:] for sentence in text),
    )


def _subjects(terms: Sequence[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    lead = max(_LEAD_TERMS, len(terms) / 8)
    for place, term in enumerate(terms):
        weights[term] = weights.get(term, 0.0) + 1 / (1 + place / lead)
    heaviest = Counter(weights).most_common(_KEY_TERMS)
    total = math.fsum(weight for _, weight in heaviest)
    return {term: weight / total for term, weight in heaviest}


def _spellings(text: Sequence[Sentence]) -> dict[str, str]:
    found: dict[str, str] = {}
    for sentence in text:
        for token in sentence.tokens:
            found.setdefault(token.term, token.word)
    return found


def _expected_terms(brief: str, voice: Habits | None) -> float:
    stated = [
        int(amount.replace(",", "")) * _WORDS_PER_UNIT[(unit or seconds).lower()]
        for amount, unit, seconds in _STATED_LENGTH.findall(brief)
    ]
    asked = _TERMS_PER_WORD * max(stated, default=math.inf)
    return max(1.0, min(_FULL_PIECE_TERMS, asked, len(voice.terms) if voice else math.inf))
