"""Does the draft take up the subjects of its task, and develop them?"""

import math

from draftjury.judges.embedded.fluency import monotony
from draftjury.judges.embedded.material import PASTED_RUN, Packet, Source, SourcePassage
from draftjury.judges.embedded.prose import Sentence, share_in, size_of
from draftjury.judges.embedded.reading import (
    NO_FAULT,
    Fault,
    Faults,
    Reading,
    garbled,
    in_a_digest,
    quote,
    ramp,
)
from draftjury.judges.protocol import Quote

# Stands in for a source that names no subject, so that its absence neither helps nor hurts.
_USUAL_GAP = Fault(0.25)
_FAIR_QUOTATION_WORDS = 150
_GAPS_SHOWN = 2


def faults(reading: Reading) -> Faults:
    return {
        "off_topic": _off_topic(reading),
        "brief_gaps": _gaps(reading, reading.task.brief, "brief"),
        "packet_gaps": _gaps(reading, reading.task.packet, "packet"),
        "asides": asides(reading),
        "thin": thin(reading),
        "stub": stub(reading),
        "monotony": monotony(reading),
        "garbled": garbled(reading),
        "pasted_brief": _pasted_brief(reading),
        "pasted_packet": _pasted_packet(reading),
    }


def example(reading: Reading) -> Quote:
    return quote(_closest(reading).span, "The sentence closest to the task's subjects.")


def _sources(reading: Reading) -> list[Source]:
    return [source for source in (reading.task.brief, reading.task.packet) if source and source.subjects]


def _closest(reading: Reading) -> Sentence:
    sources = _sources(reading)
    return max(reading.body, key=lambda one: sum(source.covered_by(one.terms) for source in sources))


def _off_topic(reading: Reading) -> Fault:
    """In a long draft one use of a word may be chance, so a subject counts fully only when it recurs."""
    chance = 1 - 400 / (reading.terms.total() + 400)
    matches = [
        math.fsum(weight * (1 - chance ** reading.terms[term]) for term, weight in source.subjects.items())
        for source in _sources(reading)
    ]
    if not matches:
        return NO_FAULT
    size = math.exp(-4 * sum(matches) / len(matches))
    return Fault(size, "Little of the draft is about the task's subjects.", (example(reading),), usual=0.25)


def _gaps(reading: Reading, source: Source | None, name: str) -> Fault:
    """Says where the gaps are, and never what the source says there."""
    if not source or not source.subjects:
        return _USUAL_GAP
    missing = source.subjects.keys() - reading.terms.keys()
    if not missing:
        return NO_FAULT
    left_out = {passage: source.covered_by(passage.subjects & missing) for passage in source.passages}
    widest = sorted(filter(left_out.get, left_out), key=left_out.__getitem__, reverse=True)[:_GAPS_SHOWN]
    advice = (
        f"It uses {len(source.subjects) - len(missing)} of the {name}'s {len(source.subjects)} key words."
    )
    if widest and len(source.passages) > 1:
        advice += f" To fill the widest gap, see the {name}'s {_places(widest, source)}."
    return Fault(source.covered_by(missing), advice, usual=0.1)


def _places(passages: list[SourcePassage], source: Source) -> str:
    by_line = len({passage.line for passage in source.passages}) > 2
    places = sorted({passage.line if by_line else passage.number for passage in passages})
    return f"{'line' if by_line else 'sentence'}{'s' * (len(places) > 1)} {' and '.join(map(str, places))}"


def thin(reading: Reading) -> Fault:
    """Counts halvings of the expected substance: one costs little, and five leave nothing."""
    halvings = math.log2(1 + (reading.task.expected_terms / (len(reading.terms) + 1)) ** 2) / 2
    ending = quote(reading.sentences[-1].span, "The draft stops here.")
    advice = "It says little: develop its points with specifics."
    if not reading.task.length_known:
        advice += " If it is meant to be short, give its length in the brief."
    return Fault(min(1.0, halvings / 5), advice, (ending,), usual=0.15)


def stub(reading: Reading) -> Fault:
    """A summary needs so few terms that `thin` cannot tell when it stops early."""
    ending = quote(reading.sentences[-1].span, "The draft stops here.")
    size = float(reading.task.wants_summary and len(reading.body) <= 2)
    return Fault(size, "It has no more than two sentences of its own.", (ending,))


@in_a_digest
def asides(reading: Reading, packet: Packet) -> Fault:
    remoteness = {one: math.exp(-8 * packet.covered_by(one.terms)) for one in reading.body}
    furthest = quote(max(remoteness, key=remoteness.__getitem__).span, "Furthest from the main subject.")
    size = sum(remoteness.values()) / len(remoteness)
    return Fault(size, "It spends its few sentences on side points.", (furthest,))


def _pasted_brief(reading: Reading) -> Fault:
    quotes = tuple(quote(sentence.span, "Taken from the brief.") for sentence in reading.pasted[:2])
    size = math.sqrt(size_of(reading.pasted) / size_of(reading.sentences))
    return Fault(size, "It repeats the brief, which earns nothing: answer it instead.", quotes)


def _pasted_packet(reading: Reading) -> Fault:
    """Quotation is fair in a digest, and elsewhere unless it is long or is most of the packet."""
    packet = reading.task.packet
    if not packet or not packet.size:
        return NO_FAULT
    copied = [one for one in reading.body if share_in(one, packet.runs, PASTED_RUN) > 0.8]
    amount = size_of(copied)
    unfair = max(amount - _FAIR_QUOTATION_WORDS, amount * ramp(amount / packet.size, 0.45, 0.8))
    quotes = tuple(quote(sentence.span, "Taken from the packet.") for sentence in copied[:1])
    advice = "Much of it is the packet word for word: put it in the piece's own words."
    return Fault((1 - reading.digest) * math.sqrt(unfair / size_of(reading.body)), advice, quotes)
