"""What is worked out once for a task: its subjects, its facts, its voice and the length that it implies."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise, repeat

from draftjury.judges.embedded import prose
from draftjury.judges.embedded.english import FUNCTION_WORDS, INSTRUCTION_WORDS, NUMBER_WORDS, stem
from draftjury.judges.embedded.packet import Packet, packet_of
from draftjury.judges.embedded.prose import Gram, Sentence, grams_in, parse, share_in, term_of, terms_of
from draftjury.text.markup import blank_hidden
from draftjury.text.speech import spoken
from draftjury.text.words import is_english

RUN = 5  # words, the shortest that shows a passage to be pasted
SHORT_PIECE_TERMS = 55

_INSTRUCTION_TERMS = frozenset(map(stem, INSTRUCTION_WORDS))
_NOT_SUBJECTS = {("do", "not"), ("must", "not"), ("style", "of"), ("voice", "of"), ("aimed", "at")}
_KEY_TERMS = 30
_LEAD_TERMS = 30
_FULL_PIECE_TERMS = 200
_FEWEST_TERMS = 25
_SHARE_OF_REFERENCE = 0.6
_TERMS_PER_WORD = 0.25
_STATED_LENGTH = re.compile(
    r"(?<![\w,.])(?<!first )(\d[\d,]{0,6}|one|two|three)[ -](?:spoken )?(word|minute|second)",
    re.IGNORECASE | re.ASCII,
)
_SHORTEST_PIECE = 25
_WORDS_PER_UNIT = {"word": 1.0, "minute": 150.0, "second": 2.5}


@dataclass(frozen=True)
class Habits:
    size: int
    sentences: int
    sentence_length: float
    small_words: Counter[str]
    terms: frozenset[str]

    def rate(self, words: frozenset[str]) -> float:
        return sum(map(self.small_words.get, words, repeat(0))) / self.size


def habits_of(text: Sequence[Sentence]) -> Habits:
    words = prose.words_of(text)
    return Habits(
        size=len(words),
        sentences=len(text),
        sentence_length=math.exp(math.fsum(math.log(len(sentence.words)) for sentence in text) / len(text)),
        small_words=Counter(filter(FUNCTION_WORDS.__contains__, words)),
        terms=frozenset(terms_of(text)),
    )


@dataclass(frozen=True)
class Source:
    """The brief or the packet."""

    name: str
    passages: Sequence[Sentence]
    subjects: dict[str, float]
    """The most used terms, heaviest first, with weights that sum to 1. Earlier uses count for more."""
    terms: dict[str, None]
    """In order of first use."""
    runs: frozenset[Gram]

    def covered_by(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.subjects.__getitem__, self.subjects.keys() & terms))


@dataclass(frozen=True, eq=False)
class Material:
    brief: Source
    research: Source
    packet: Packet | None
    allowed: frozenset[Gram]
    """The words and the pairs of words in the house's own phrases."""
    terms: frozenset[str]
    figures: frozenset[Decimal]
    """Like `terms`, all that the brief, the packet and the house's phrases have."""
    voice: Habits | None
    """None without a reference that has English speech."""
    english: bool
    """Whether the brief and the packet are."""
    length_known: bool
    expected_terms: float
    """How many different terms a fully developed draft has."""

    def is_allowed(self, sentence: Sentence) -> bool:
        return bool(self.allowed) and share_in(sentence, self.allowed, 2) >= 0.6


@lru_cache(maxsize=128)
def material_for(brief: str, research: str | None, reference: str | None, phrases: Gram = ()) -> Material:
    voice = _voice(reference or "")
    packet = packet_of(research) if research else None
    asked, facts = parse(blank_hidden(brief)), packet.passages if packet else []
    allowed = [sentence for phrase in phrases for sentence in parse(phrase)]
    known, sample = frozenset(terms_of(facts)), voice.terms if voice else frozenset()
    # A reference written from this packet shows which of its points matter. A house's catalogue does not.
    chosen = sample if len(sample & known) > len(sample) / 3 else frozenset()
    # What the packet never mentions is more likely an instruction than a subject.
    wanted = _weights([term for sentence in asked for term in _wanted_terms(sentence)], known, 4)
    stated = _stated_terms(brief, voice)
    most = _FULL_PIECE_TERMS if brief.strip() else SHORT_PIECE_TERMS
    assumed = max(_FEWEST_TERMS, len(known) / 6) if packet else most  # Its gaps show what a draft lacks.
    return Material(
        brief=_source("brief", asked, wanted),
        research=_source("packet", facts, _weights(terms_of(facts), chosen, 3)),
        packet=packet,
        allowed=grams_in(allowed, 1) | grams_in(allowed, 2),
        terms=known.union(terms_of(asked + allowed)),
        figures=prose.figures_in(asked + allowed) | (packet.figures if packet else frozenset()),
        voice=voice,
        english=is_english(brief) and is_english(research or ""),
        length_known=stated is not None,
        expected_terms=min(most, stated or assumed),
    )


@lru_cache(maxsize=8)  # A house's catalogue is long, and all its tasks share it.
def _voice(reference: str) -> Habits | None:
    speech = spoken(reference).text
    sample = parse(speech) if is_english(speech) else []
    return habits_of(sample) if sample else None


def _wanted_terms(sentence: Sentence) -> Iterator[str]:
    """Leaves out figures, and the rest of a clause that says what to avoid or whom to imitate."""
    wanted = True
    for before, piece in pairwise(("", *sentence.pieces)):
        if piece in prose.MARKS:
            wanted = True
        elif piece in ("without", "avoid", "never", "don't") or (before, piece) in _NOT_SUBJECTS:
            wanted = False
        elif wanted and (term := term_of(piece)) and not term[0].isdigit():
            yield term


def _weights(terms: Sequence[str], favoured: frozenset[str], times: float) -> Counter[str]:
    weights: dict[str, float] = {}
    lead = max(_LEAD_TERMS, len(terms) / 8)
    for place, term in enumerate(term for term in terms if term not in _INSTRUCTION_TERMS):
        weights[term] = weights.get(term, 0.0) + (times if term in favoured else 1) / (1 + place / lead)
    return Counter(weights)


def _source(name: str, text: Sequence[Sentence], weights: Counter[str]) -> Source:
    heaviest = weights.most_common(_KEY_TERMS)
    total = math.fsum(weight for _, weight in heaviest)
    return Source(
        name=name,
        passages=text,
        subjects={term: weight / total for term, weight in heaviest},
        terms=dict.fromkeys(terms_of(text)),
        runs=grams_in(text, RUN) | {one.words for one in text if 2 < len(one.words) < RUN},
    )


def _stated_terms(brief: str, voice: Habits | None) -> float | None:
    """How many different terms are implied by a length in the brief, or by the reference."""
    lengths = [
        (NUMBER_WORDS.get(amount.lower()) or int(amount.replace(",", ""))) * _WORDS_PER_UNIT[unit.lower()]
        for amount, unit in _STATED_LENGTH.findall(brief)
    ]
    longest = max(lengths, default=0)
    signs = [_TERMS_PER_WORD * longest] if longest >= _SHORTEST_PIECE else []
    signs += [_SHARE_OF_REFERENCE * len(voice.terms)] if voice and voice.terms else []
    return min(signs, default=None)


def is_taken_from(sentence: Sentence, source: Source, share: float) -> bool:
    """Whether at least this share of its runs of words are the source's. Most fail the quick first test."""
    is_near = 2 * sum(map(source.terms.__contains__, sentence.terms)) >= len(sentence.terms)
    return is_near and share_in(sentence, source.runs, RUN) >= share
