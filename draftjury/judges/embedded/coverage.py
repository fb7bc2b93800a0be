"""Does the draft take up the subjects of its task, and develop them?"""

import math
from collections import Counter
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import groupby, islice

from draftjury.judges.embedded.fluency import garbled, stub
from draftjury.judges.embedded.material import Source, is_taken_from
from draftjury.judges.embedded.prose import Sentence, size_of, term_of
from draftjury.judges.embedded.reading import NO_FAULT, Fault, Faults, Reading, listed, ramp

# Stands in for a source that names no subject, so that its absence neither helps nor hurts.
_USUAL_GAP = Fault(0.25)
_FAIR_QUOTATION_WORDS = 150
_SUBJECTS_NAMED, _LONGEST_SUBJECT = 3, 5
_WINDOW = 40


def faults(reading: Reading) -> Faults:
    return {
        "off_topic": _off_topic(reading),
        "brief_gaps": _gaps(reading, reading.task.brief),
        "packet_gaps": _gaps(reading, reading.task.research),
        "asides": asides(reading),
        "thin": thin(reading),
        "stub": stub(reading),
        "monotony": _monotony(reading),
        "garbled": garbled(reading),
        "pasted_brief": _pasted_brief(reading),
        "pasted_packet": _pasted_packet(reading),
    }


def _off_topic(reading: Reading) -> Fault:
    """In a long draft one use of a word may be chance, so a subject counts fully only when it recurs."""
    chance = 1 - 400 / (reading.terms.total() + 400)
    matches = [
        math.fsum(weight * (1 - chance ** reading.terms[term]) for term, weight in source.subjects.items())
        for source in (reading.task.brief, reading.task.research)
        if source.subjects
    ]
    if not matches:
        return NO_FAULT
    spots = [(reading.body[0], "The draft starts here, and little of it is on the subject.")]
    size = math.exp(-4 * sum(matches) / len(matches))
    return Fault(size, "Little of the draft is about the task's subjects.", spots, usual=0.25)


def _gaps(reading: Reading, source: Source) -> Fault:
    """Names the subjects of the passage that is most left out, at the sentence that comes nearest to it."""
    if not source.subjects:
        return _USUAL_GAP
    missing = source.subjects.keys() - reading.terms.keys()
    size = source.covered_by(missing)
    # What the packet never mentions may be an instruction, so it is not asked for.
    missing &= reading.task.research.terms.keys() or missing
    untold = [one for one in source.passages if 2 * len(reading.terms.keys() & one.terms) < len({*one.terms})]
    widest = max(untold, key=lambda one: source.covered_by(missing.intersection(one.terms)), default=None)
    if not widest or not (words := listed(islice(_phrases(widest, missing), _SUBJECTS_NAMED))):
        return Fault(size)
    wanted = set(widest.terms)
    nearest = max(reversed(reading.body), key=lambda one: len(wanted.intersection(one.terms)))
    advice = f"It leaves out the {source.name}'s point about {words}."
    return Fault(size, advice, [(nearest, "The missing point could go near here.")], usual=0.2)


def _phrases(passage: Sentence, missing: Set[str]) -> Iterator[str]:
    """Each short run of terms that has a missing one."""
    terms = list(map(term_of, passage.pieces))
    for _, run in groupby(range(len(terms)), lambda at: bool(terms[at])):
        places = list(run)[:_LONGEST_SUBJECT]
        if not missing.isdisjoint(terms[at] for at in places):
            yield passage.written(places[0], places[-1] + 1)


def thin(reading: Reading) -> Fault:
    """Counts halvings of the expected substance: the first costs most, and five leave nothing."""
    halvings = max(0.0, math.log2(reading.task.expected_terms / (len(reading.terms) + 1)))
    advice = "It says little: develop its points with specifics."
    if not reading.task.length_known:
        advice += " If it is meant to be short, give its length in the brief."
    return Fault(min(1.0, halvings / 5) ** 0.65, advice, reading.at_end(), usual=0.28)


@lru_cache(maxsize=1)  # Coherence asks too.
def asides(reading: Reading) -> Fault:
    source = reading.task.research
    if not source.subjects:
        return _USUAL_GAP
    remoteness = {one: math.exp(-8 * source.covered_by(one.terms)) for one in reading.body}
    furthest = max(remoteness, key=lambda one: remoteness[one] * len(one.terms))
    size = sum(far * len(one.words) for one, far in remoteness.items()) / reading.size
    return Fault(size, "It spends many words on side points.", [(furthest, "Far from the subject.")], 0.6)


def _monotony(reading: Reading) -> Fault:
    """The share of repeats in a fixed-size draw of the draft's terms, which is fair to every length."""
    total = max(1, reading.terms.total())
    drawn, by_count = min(_WINDOW, total), Counter(reading.terms.values())
    distinct = math.fsum(terms * (1 - (1 - drawn / total) ** count) for count, terms in by_count.items())
    return Fault(max(0.0, 1 - distinct / drawn) if distinct else 0.0)


def _pasted_brief(reading: Reading) -> Fault:
    spots = [(sentence, "Taken from the brief.") for sentence in reading.pasted[:2]]
    size = math.sqrt(size_of(reading.pasted) / size_of(reading.sentences))
    return Fault(size, "It repeats the brief, which earns nothing: answer it instead.", spots)


def _pasted_packet(reading: Reading) -> Fault:
    """Quotation is fair unless it is long or is most of the packet."""
    packet, source = reading.task.packet, reading.task.research
    copied = [one for one in reading.body if is_taken_from(one, source, 0.8)]
    if not packet or not copied:
        return NO_FAULT
    amount = size_of(copied)
    unfair = max(amount - _FAIR_QUOTATION_WORDS, amount * ramp(amount / packet.size, 0.55, 0.9))
    advice = "Much of it is the packet word for word: put it in the piece's own words."
    return Fault(math.sqrt(unfair / reading.size), advice, [(copied[0], "Taken from the packet.")])
