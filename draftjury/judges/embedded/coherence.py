"""Does each part of the draft follow from the one before, with nothing said twice?"""

import math
from collections.abc import Mapping
from itertools import pairwise

from draftjury.judges.embedded import coverage, fluency, order
from draftjury.judges.embedded.faults import Fault, Faults, in_a_digest, levelled, quote
from draftjury.judges.embedded.grammar import broken
from draftjury.judges.embedded.material import Packet
from draftjury.judges.embedded.prose import Gram, Sentence, grams, share_in, size_of, term_of
from draftjury.judges.embedded.reading import Reading
from draftjury.judges.protocol import Quote

_REPEATED_RUN = 6
_USUAL_DOUBT = 0.3
_DOUBT_WORTH_A_REMARK = 0.34
_SURE_AFTER_SENTENCES = 20
_SURE_AFTER_IN_A_DIGEST = 6
_OPENING = "The opening, which has to stand alone."


def faults(reading: Reading, order_weights: Mapping[str, float]) -> Faults:
    return {
        "disorder": _disorder(reading, order_weights),
        "looping": _looping(reading),
        "echoes": _echoes(reading),
        "cold_opening": _cold_opening(reading),
        "leaning_opening": _leaning_opening(reading),
        "leaps": _leaps(reading),
        "scraps": fluency.scraps(reading),
        "clipped": _clipped(reading),
        "choppy": _choppy(reading),
        "asides": coverage.asides(reading),
        "thin": coverage.thin(reading),
        "stub": coverage.stub(reading),
        "broken": broken(reading),
        "keywords": fluency.keywords(reading),
    }


def example(reading: Reading) -> Quote:
    """The sentence that brings in the most while sharing the least with the three before it."""
    text = reading.body
    if len(text) < 2 or order.leans(text[0]):
        return quote(text[0].span, _OPENING)

    def jump(place: int) -> float:
        terms = set(text[place].terms)
        new = terms.difference(*[sentence.terms for sentence in text[max(0, place - 3) : place]])
        return len(new) / (1 + 4 * (len(terms) - len(new)) + 2 * order.leans(text[place]))

    sharpest = text[max(range(1, len(text)), key=jump)]
    return quote(sharpest.span, "The sharpest change of subject from the sentences before it.")


def _disorder(reading: Reading, weights: Mapping[str, float]) -> Fault:
    """A few sentences cannot show their order, so they are given the doubt that is usual for sound texts."""
    evidence = sum(weights[name] * sign for name, sign in order.signs(reading).items())
    doubt = 0.5 - math.atan(evidence / 3) / math.pi
    needed = _SURE_AFTER_SENTENCES + reading.digest * (_SURE_AFTER_IN_A_DIGEST - _SURE_AFTER_SENTENCES)
    sure = len(reading.body) / (len(reading.body) + needed)
    advice = "Few sentences pick up from their neighbours: group related points, and link them."
    return Fault(
        sure * doubt + (1 - sure) * _USUAL_DOUBT * (1 - reading.digest),
        advice,
        (example(reading),),
        _DOUBT_WORTH_A_REMARK,
    )


def _repeats(text: list[Sentence], size: int) -> dict[Sentence, float]:
    """How many words of each sentence were said before, in runs of `size` or as a whole sentence."""
    seen: set[Gram] = set()
    repeated = {}
    for sentence in text:
        own = grams(sentence.words, size) or [sentence.words]
        known = len(seen)
        seen.update(own)
        repeated[sentence] = (1 - (len(seen) - known) / len(own)) * len(sentence.words)
    return repeated


def _looping(reading: Reading) -> Fault:
    repeated = _repeats(reading.sentences, _REPEATED_RUN)
    worst = max(repeated, key=repeated.__getitem__)
    quotes = (quote(worst.span, "Repeats an earlier passage."),) if repeated[worst] else ()
    share = sum(repeated.values()) / size_of(reading.sentences)
    return Fault(
        levelled(share, 0.35), "It says again what was already said: cut the repeats.", quotes, usual=0.05
    )


@in_a_digest
def _echoes(reading: Reading, packet: Packet) -> Fault:
    repeated = _repeats(reading.sentences, 2)
    worst = quote(max(repeated, key=repeated.__getitem__).span, "Echoes an earlier phrase.")
    size = levelled(sum(repeated.values()) / size_of(reading.sentences), 0.12)
    return Fault(size, "Phrases recur in a short space: merge the sentences that share them.", (worst,))


@in_a_digest
def _cold_opening(reading: Reading, packet: Packet) -> Fault:
    first = reading.body[0]
    terms = set(first.terms)
    focus = packet.covered_by(terms) / math.sqrt(len(terms) + 1)
    advice = "Open by naming the main subject."
    return Fault(math.exp(-10 * focus), advice, (quote(first.span, _OPENING),), usual=0.25)


@in_a_digest
def _leaning_opening(reading: Reading, packet: Packet) -> Fault:
    first = reading.body[0]
    presumes = order.leans(first) or first.words[0] in ("the", "it", "this")
    advice = "The opening refers to something not yet introduced."
    return Fault(float(presumes), advice, (quote(first.span, _OPENING),))


@in_a_digest
def _leaps(reading: Reading, packet: Packet) -> Fault:
    places = [(sentence, packet.origin(sentence)) for sentence in reading.body]
    leaps = [later for (_, start), (later, end) in pairwise(places) if not 0 <= end - start <= 1]
    quotes = tuple(
        quote(one.span, "From another part of the packet than the sentence before.") for one in leaps[:1]
    )
    return Fault(levelled(len(leaps), 3), "It leaps about the packet: bridge the gaps.", quotes)


@in_a_digest
def _clipped(reading: Reading, packet: Packet) -> Fault:
    lifted = [sentence for sentence in reading.body if share_in(sentence, packet.pairs, 2) > 0.7]
    cut = [sentence for sentence in lifted if sentence.words[-2:] not in packet.endings]
    quotes = tuple(quote(one.span, "Stops before the packet's sentence does.") for one in cut[:1])
    advice = "Sentences are lifted from the packet and cut short: check that they keep their context."
    return Fault(len(cut) / len(reading.body), advice, quotes)


@in_a_digest
def _choppy(reading: Reading, packet: Packet) -> Fault:
    """Sentences that start afresh, with no word that ties them to the last one."""
    fresh = [later for _, later in pairwise(reading.body) if term_of(later.words[0])]
    quotes = tuple(
        quote(sentence.span, "Starts with no link to the sentence before.") for sentence in fresh[:1]
    )
    advice = "It reads as separate statements: link them."
    return Fault(levelled(len(fresh), 3), advice, quotes)
