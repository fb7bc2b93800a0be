"""Is the draft made of whole, well-formed sentences?"""

import math
from collections import Counter

from draftjury.judges.embedded import grounding
from draftjury.judges.embedded.material import Packet
from draftjury.judges.embedded.prose import Sentence, size_of
from draftjury.judges.embedded.reading import (
    Fault,
    Faults,
    Reading,
    broken,
    in_a_digest,
    levelled,
    listed,
    quote,
)
from draftjury.judges.protocol import Quote

_SCRAP = 10
_WINDOW = 40
_ONE_BREATH = 35


def faults(reading: Reading) -> Faults:
    return {
        "broken": broken(reading),
        "keywords": keywords(reading),
        "stutter": _stutter(reading),
        "run_on": _run_on(reading),
        "scraps": scraps(reading),
        "monotony": monotony(reading),
        "unfinished": _unfinished(reading),
        "spliced": grounding.spliced(reading),
    }


def example(reading: Reading) -> Quote:
    longest = max(reading.body, key=lambda sentence: len(sentence.words))
    return quote(longest.span, "The longest sentence: try it aloud.")


def keywords(reading: Reading) -> Fault:
    quotes = tuple(quote(sentence.span, "A string of keywords.") for sentence in reading.lists[:2])
    size = levelled(size_of(reading.lists) / size_of(reading.sentences), 0.3)
    return Fault(size, "It lists keywords, which earn nothing: turn them into sentences.", quotes)


@in_a_digest
def _stutter(reading: Reading, packet: Packet) -> Fault:
    def repeats(sentence: Sentence) -> int:
        return len(sentence.terms) - len(set(sentence.terms))

    rate = sum(map(repeats, reading.body)) / max(1, sum(len(sentence.terms) for sentence in reading.body))
    worst = quote(max(reading.body, key=repeats).span, "Uses the same word more than once.")
    return Fault(levelled(rate, 0.15), "Words recur within a sentence: recast it.", (worst,))


@in_a_digest
def scraps(reading: Reading, packet: Packet) -> Fault:
    short = [sentence for sentence in reading.body if len(sentence.words) < _SCRAP]
    quotes = tuple(quote(sentence.span, "Says little by itself.") for sentence in short[:1])
    advice = "Some sentences are scraps of longer ones: make them whole."
    return Fault(len(short) / len(reading.body), advice, quotes)


def _run_on(reading: Reading) -> Fault:
    excess = sum(max(0, len(sentence.words) - _ONE_BREATH) for sentence in reading.body)
    size = levelled(excess / (size_of(reading.body) + 100), 0.4)
    return Fault(size, "Some sentences run on: split them.", (example(reading),))


def monotony(reading: Reading) -> Fault:
    """The share of repeats in a fixed-size draw of the draft's terms, which is fair to every length."""
    total = reading.terms.total()
    if total < 2:
        return Fault(0.0)
    drawn = min(_WINDOW, total)
    by_count = Counter(reading.terms.values())
    distinct = math.fsum(terms * _chance_drawn(count, total, drawn) for count, terms in by_count.items())
    term, uses = reading.terms.most_common(1)[0]
    sentence = max(reading.body, key=lambda one: one.terms.count(term))
    word = next(sentence.written(token) for token in sentence.tokens if token.term == term)
    advice = f"A few words do much of the work ({listed([word])} {uses} times): vary or trim them."
    quotes = (quote(sentence.span, "Has the most used word."),)
    return Fault(max(0.0, 1 - distinct / drawn), advice, quotes, usual=0.2)


def _chance_drawn(count: int, total: int, drawn: int) -> float:
    return 1 - (1 - drawn / total) ** count


def _unfinished(reading: Reading) -> Fault:
    last = reading.sentences[-1]
    stops = any(sentence.text.endswith(".") for sentence in reading.sentences)
    cut = stops and (last.text[-1].isalnum() or last.text[-1] == ",")
    size = cut * min(1.0, 3 / len(reading.body))
    return Fault(size, "The last sentence is not finished.", (quote(last.span, "Has no ending."),))
