"""What is worked out once for a task: the subjects of its brief, the facts of its packet, its voice."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from draftjury.judges.embedded.english import FUNCTION_WORDS, INSTRUCTION_WORDS, stem
from draftjury.judges.embedded.prose import (
    Gram,
    Sentence,
    fair_forms,
    grams,
    grams_in,
    parse,
    size_of,
    terms_of,
    words_of,
)
from draftjury.text.speech import spoken
from draftjury.text.words import is_english

PASTED_RUN = 5

_INSTRUCTION_TERMS = frozenset(map(stem, INSTRUCTION_WORDS))
_NOT_SUBJECTS = {("do", "not"), ("must", "not"), ("style", "of"), ("voice", "of"), ("aimed", "at")}
_PLACES_KEPT = 8
_KEY_TERMS = 30
_LEAD_TERMS = 30
_PASSAGES_KEPT = 60
_FULL_PIECE_TERMS = 200
_SHORT_PIECE_TERMS = 60
_SUMMARY_TERMS = 25
_SHARE_OF_REFERENCE = 0.6
_TERMS_PER_WORD = 0.25
_STATED_LENGTH = re.compile(
    r"(?<![\w,.])(?<!first )(\d[\d,]{0,6}|one|two|three)[ -](?:spoken )?(word|minute|second)",
    re.IGNORECASE | re.ASCII,
)
_SPELLED = {"one": "1", "two": "2", "three": "3"}
_SHORTEST_PIECE = 25
_SUMMARY = re.compile(r"\b(?:summar[iy]|condense|tl;?dr|an abstract|a digest|the highlights)", re.IGNORECASE)
_SCRIPT = re.compile(r"\b(?:script|video|voice-?over|narration)", re.IGNORECASE)
_REQUEST_LENGTH = 200
_WORDS_PER_UNIT = {"word": 1.0, "minute": 150.0, "second": 2.5}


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


class SourcePassage(NamedTuple):
    """A sentence that holds some of a source's subjects. Its place can be shown where its words cannot."""

    number: int
    line: int
    subjects: frozenset[str]


@dataclass(frozen=True)
class Source:
    """The brief or the packet."""

    subjects: dict[str, float]
    """The most used terms, heaviest first, with weights that sum to 1. Earlier uses count for more."""
    passages: list[SourcePassage]
    terms: dict[str, int]
    """Every term, with its rank by first use."""
    runs: frozenset[Gram]
    figures: frozenset[Decimal]

    def covered_by(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.subjects.__getitem__, self.subjects.keys() & terms))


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
    wants_summary: bool
    length_known: bool
    expected_terms: float
    """How many different terms a fully developed draft has."""


@lru_cache(maxsize=128)
def material_for(brief: str, research: str | None, reference: str | None) -> Material:
    speech = spoken(reference or "").text
    sample = parse(speech) if is_english(speech) else []
    voice = habits_of(sample) if sample else None
    packet = _packet(research) if research else None
    request = brief[:_REQUEST_LENGTH]
    wants_summary = bool(_SUMMARY.search(request)) and not _SCRIPT.search(request)
    stated = _stated_terms(brief, voice)
    assumed = _SUMMARY_TERMS if wants_summary else _FULL_PIECE_TERMS if brief else _SHORT_PIECE_TERMS
    return Material(
        brief=_brief(brief, packet),
        packet=packet,
        voice=voice,
        english=is_english(brief) and is_english(research or ""),
        wants_summary=wants_summary,
        length_known=stated is not None,
        expected_terms=stated or assumed,
    )


def _brief(brief: str, packet: Packet | None) -> Source:
    """What the packet never mentions is more likely an instruction than a subject."""
    text = parse(brief)
    weights = _weights([term for sentence in text for term in _wanted_terms(sentence)])
    if packet:
        weights = {term: weight * (1 if term in packet.terms else 0.25) for term, weight in weights.items()}
    runs = grams_in(text, PASTED_RUN) | {one.words for one in text if 2 < len(one.words) < PASTED_RUN}
    subjects = _heaviest(weights)
    return Source(subjects, _passages(brief, text, subjects), _ranks(text), runs, fair_forms(text))


def _wanted_terms(sentence: Sentence) -> Iterator[str]:
    """Leaves out figures, and the rest of a clause that says what to avoid or whom to imitate."""
    wanted = True
    for before, token in zip((sentence.tokens[0], *sentence.tokens), sentence.tokens, strict=False):
        if sentence.between(before, token).strip(" \n\"'“”‘’-"):
            wanted = True
        if token.word in ("without", "avoid", "never") or (before.word, token.word) in _NOT_SUBJECTS:
            wanted = False
        if wanted and token.term and not token.term[0].isdigit():
            yield token.term


def _packet(research: str) -> Packet:
    text = parse(research)
    subjects = _heaviest(_weights(terms_of(text)))
    return Packet(
        subjects=subjects,
        passages=_passages(research, text, subjects),
        terms=_ranks(text),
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


def _ranks(text: Sequence[Sentence]) -> dict[str, int]:
    return {term: rank for rank, term in enumerate(dict.fromkeys(terms_of(text)))}


def _passages(source: str, text: Sequence[Sentence], subjects: dict[str, float]) -> list[SourcePassage]:
    found, line, counted = [], 1, 0
    for number, sentence in enumerate(text, 1):
        line += source.count("\n", counted, sentence.span.start)
        counted = sentence.span.start
        found.append(SourcePassage(number, line, frozenset(subjects.keys() & sentence.terms)))
    return sorted(found, key=lambda passage: -len(passage.subjects))[:_PASSAGES_KEPT]


def _stated_terms(brief: str, voice: Habits | None) -> float | None:
    """How many different terms are implied by a length in the brief, or by the reference."""
    lengths = [
        int(_SPELLED.get(amount.lower(), amount).replace(",", "")) * _WORDS_PER_UNIT[unit.lower()]
        for amount, unit in _STATED_LENGTH.findall(brief)
    ]
    longest = max(lengths, default=0)
    signs = [_TERMS_PER_WORD * longest] if longest >= _SHORTEST_PIECE else []
    signs += [_SHARE_OF_REFERENCE * len(voice.terms)] if voice and voice.terms else []
    return min(_FULL_PIECE_TERMS, *signs) if signs else None
