"""What is worked out once for a task: the subjects of its brief, the facts of its packet, its voice."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from draftjury.datasets.speech import spoken
from draftjury.datasets.words import is_english
from draftjury.judges.embedded.english import INSTRUCTION_WORDS, stem
from draftjury.judges.embedded.figures import fair_forms
from draftjury.judges.embedded.habits import Habits, habits_of
from draftjury.judges.embedded.prose import Gram, Sentence, grams, grams_in, parse, size_of, words_of

PASTED_RUN = 5

_INSTRUCTION_TERMS = frozenset(map(stem, INSTRUCTION_WORDS))
_NOT_SUBJECTS = {("do", "not"), ("must", "not"), ("style", "of"), ("voice", "of"), ("aimed", "at")}
_PLACES_KEPT = 8
_KEY_TERMS = 30
_LEAD_TERMS = 30
_FULL_PIECE_TERMS = 200
_SHARE_OF_REFERENCE = 0.6
_TERMS_PER_WORD = 0.25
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
    figures: frozenset[Decimal]

    def covered_by(self, terms: Container[str]) -> float:
        return math.fsum(weight for term, weight in self.subjects.items() if term in terms)


@dataclass(frozen=True)
class Packet(Source):
    size: int
    pairs: dict[Gram, list[int]]
    """For each run of two words, the first few sentences that have it."""
    triples: frozenset[Gram]
    """Runs of three words, across sentence ends too."""
    endings: frozenset[Gram]

    def origin(self, sentence: Sentence) -> int:
        """The place in the packet of the sentence most like this one."""
        votes = Counter(place for pair in grams(sentence.words, 2) for place in self.pairs.get(pair, ()))
        return min(votes, key=lambda place: (-votes[place], place), default=0)


@dataclass(frozen=True)
class Material:
    brief: Source
    packet: Packet | None
    voice: Habits | None
    """None without a reference that has English speech."""
    english: bool
    """Whether the brief and the packet are."""
    expected_terms: float
    """How many different terms a fully developed draft has."""


@lru_cache(maxsize=128)
def material_for(brief: str, research: str | None, reference: str | None) -> Material:
    speech = spoken(reference or "").text
    sample = parse(speech) if is_english(speech) else []
    voice = habits_of(sample) if sample else None
    packet = _packet(parse(research)) if research else None
    return Material(
        brief=_brief(parse(brief), packet),
        packet=packet,
        voice=voice,
        english=is_english(brief) and is_english(research or ""),
        expected_terms=_expected_terms(brief, voice),
    )


def _brief(text: Sequence[Sentence], packet: Packet | None) -> Source:
    """What the packet never mentions is more likely an instruction than a subject."""
    weights = _weights([term for sentence in text for term in _wanted_terms(sentence)])
    if packet:
        weights = {
            term: weight * (1 if term in packet.spellings else 0.25) for term, weight in weights.items()
        }
    runs = grams_in(text, PASTED_RUN) | {one.words for one in text if 2 < len(one.words) < PASTED_RUN}
    return Source(_heaviest(weights), _spellings(text), runs, fair_forms(text))


def _wanted_terms(sentence: Sentence) -> Iterator[str]:
    """Leaves out figures, and the rest of a clause that says what to avoid or whom to imitate."""
    wanted = True
    for before, token in zip((sentence.tokens[0], *sentence.tokens), sentence.tokens, strict=False):
        if sentence.between(before, token).strip(" \n\"'“”‘’"):
            wanted = True
        if token.word in ("without", "avoid", "never") or (before.word, token.word) in _NOT_SUBJECTS:
            wanted = False
        if wanted and token.term and not token.term[0].isdigit():
            yield token.term


def _packet(text: Sequence[Sentence]) -> Packet:
    return Packet(
        subjects=_heaviest(_weights([term for sentence in text for term in sentence.terms])),
        spellings=_spellings(text),
        runs=grams_in(text, PASTED_RUN),
        figures=fair_forms(text),
        size=size_of(text),
        pairs=_pair_places(text),
        triples=frozenset(grams(words_of(text), 3)),
        endings=frozenset(sentence.words[-2:] for sentence in text),
    )


def _pair_places(text: Sequence[Sentence]) -> dict[Gram, list[int]]:
    places: dict[Gram, list[int]] = {}
    for place, sentence in enumerate(text):
        for pair in dict.fromkeys(grams(sentence.words, 2)):
            if len(found := places.setdefault(pair, [])) < _PLACES_KEPT:
                found.append(place)
    return places


def _weights(terms: Sequence[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    lead = max(_LEAD_TERMS, len(terms) / 8)
    for place, term in enumerate(term for term in terms if term not in _INSTRUCTION_TERMS):
        weights[term] = weights.get(term, 0.0) + 1 / (1 + place / lead)
    return weights


def _heaviest(weights: dict[str, float]) -> dict[str, float]:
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
    return max(
        1.0, min(_FULL_PIECE_TERMS, asked, _SHARE_OF_REFERENCE * len(voice.terms) if voice else math.inf)
    )
