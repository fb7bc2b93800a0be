"""Does the draft take up the subjects of its task, and develop them?"""

import math

from draftjury.judges.embedded.faults import NO_FAULT, Fault, Faults, listed, quote
from draftjury.judges.embedded.material import PASTED_RUN, Source
from draftjury.judges.embedded.prose import Sentence, share_in, size_of
from draftjury.judges.embedded.reading import Reading
from draftjury.judges.protocol import Quote

# Stands in for a source that names no subject, so that its absence neither helps nor hurts.
_USUAL_GAP = Fault(0.25)
_FAIR_QUOTATION_WORDS = 150


def faults(reading: Reading) -> Faults:
    return {
        "off_topic": _off_topic(reading),
        "brief_gaps": _gaps(reading, reading.task.brief, "brief"),
        "packet_gaps": _gaps(reading, reading.task.packet, "packet"),
        "asides": asides(reading),
        "thin": thin(reading),
        "pasted_brief": _pasted_brief(reading),
        "pasted_packet": _pasted_packet(reading),
    }


def example(reading: Reading) -> Quote:
    return quote(_closest(reading).span, "The sentence closest to the task's subjects.")


def _sources(reading: Reading) -> list[Source]:
    return [source for source in (reading.task.brief, reading.task.packet) if source and source.subjects]


def _closest(reading: Reading) -> Sentence:
    sources = _sources(reading)
    return max(reading.body, key=lambda one: sum(source.covered_by(set(one.terms)) for source in sources))


def _off_topic(reading: Reading) -> Fault:
    """In a long draft one use of a word may be chance, so a subject counts fully only when it recurs."""
    chance = reading.terms.total() / (reading.terms.total() + 400)
    matches = [
        math.fsum(weight * (1 - chance ** reading.terms[term]) for term, weight in source.subjects.items())
        for source in _sources(reading)
    ]
    if not matches:
        return NO_FAULT
    size = math.exp(-4 * sum(matches) / len(matches))
    return Fault(size, "Little of the draft is about the task's subjects.", (example(reading),), usual=0.25)


def _gaps(reading: Reading, source: Source | None, name: str) -> Fault:
    if not source or not source.subjects:
        return _USUAL_GAP
    missing = [source.spellings[term] for term in source.subjects if term not in reading.terms]
    advice = f"Words that the {name} stresses and the draft does not take up: {listed(missing[:4])}."
    return Fault(max(0.0, 1 - source.covered_by(reading.terms)), advice if missing else "", usual=0.1)


def thin(reading: Reading) -> Fault:
    """Counts halvings of the expected substance: one costs little, and five leave nothing."""
    halvings = math.log2(1 + (reading.task.expected_terms / (len(reading.terms) + 1)) ** 2) / 2
    ending = quote(reading.sentences[-1].span, "The draft stops here.")
    return Fault(
        min(1.0, halvings / 5), "It says little: develop its points with specifics.", (ending,), usual=0.15
    )


def asides(reading: Reading) -> Fault:
    packet = reading.task.packet
    if not packet:
        return NO_FAULT
    remoteness = {one: math.exp(-8 * packet.covered_by(set(one.terms))) for one in reading.body}
    furthest = quote(max(remoteness, key=remoteness.__getitem__).span, "Furthest from the main subject.")
    size = reading.digest * sum(remoteness.values()) / len(remoteness)
    return Fault(size, "It spends its few sentences on side points.", (furthest,))


def _pasted_brief(reading: Reading) -> Fault:
    quotes = tuple(quote(sentence.span, "Taken from the brief.") for sentence in reading.pasted[:2])
    size = size_of(reading.pasted) / size_of(reading.sentences)
    return Fault(size, "It repeats the brief, which earns nothing: answer it instead.", quotes)


def _pasted_packet(reading: Reading) -> Fault:
    packet = reading.task.packet
    copied = [one for one in reading.body if packet and share_in(one, packet.runs, PASTED_RUN) > 0.8]
    size = max(0, size_of(copied) - _FAIR_QUOTATION_WORDS) / size_of(reading.body)
    quotes = tuple(quote(sentence.span, "Taken from the packet.") for sentence in copied[:1])
    return Fault(size, "Much of it is the packet word for word: put it in the piece's own words.", quotes)
