"""Can the draft's figures, names and claims be found in the packet?"""

from collections.abc import Iterable
from typing import NamedTuple

from draftjury.judges.embedded.material import Packet
from draftjury.judges.embedded.prose import Sentence, figures, grams, share_in, term_of, words_of
from draftjury.judges.embedded.reading import (
    NO_FAULT,
    Fault,
    Faults,
    Reading,
    garbled,
    in_a_digest,
    levelled,
    listed,
    quote,
)
from draftjury.judges.protocol import Quote


class Mention(NamedTuple):
    sentence: Sentence
    written: str


def faults(reading: Reading) -> Faults:
    return {
        "figures": _figures(reading),
        "names": _names(reading),
        "unrelated": _unrelated(reading),
        "added": _added(reading),
        "spliced": spliced(reading),
        "garbled": garbled(reading),
    }


def example(reading: Reading) -> Quote:
    """Hooks and transitions share nothing with the packet and claim nothing, so claims go first."""

    def doubt(sentence: Sentence) -> float:
        unknown = len(_unknown(reading, sentence.terms))
        return unknown / (len(sentence.terms) + 4) * (1 if len(sentence.terms) - unknown >= 2 else 0.5)

    weakest = max(reading.body, key=doubt)
    note = "The least supported sentence." if doubt(weakest) else "Its key words are all in the packet."
    return quote(weakest.span, note)


def _unknown(reading: Reading, terms: Iterable[str]) -> list[str]:
    packet, brief = reading.task.packet, reading.task.brief
    return [term for term in terms if term not in brief.terms and not (packet and term in packet.terms)]


def _figures(reading: Reading) -> Fault:
    """Small numbers in words mostly count the draft's own points, so they are not checked."""
    stated = {
        figure.value: Mention(sentence, sentence.text_at(figure.span))
        for sentence in reversed(reading.body)
        for figure in figures(sentence)
        if figure.value > 10 or sentence.text_at(figure.span)[0].isdigit()
    }
    sources = [source for source in (reading.task.brief, reading.task.packet) if source]
    missing = [found for value, found in stated.items() if all(value not in one.figures for one in sources)]
    return _unsourced("Figures", missing, len(stated) + 3)


def _names(reading: Reading) -> Fault:
    stated = {
        term_of(name.lower()): Mention(sentence, name)
        for sentence in reversed(reading.body)
        for name in sentence.names
    }
    return _unsourced("Names", [stated[term] for term in _unknown(reading, stated)], len(stated) + 6)


def _unsourced(kind: str, missing: list[Mention], out_of: int) -> Fault:
    if not missing:
        return NO_FAULT
    shown = sorted(dict.fromkeys(missing), key=lambda mention: mention.sentence.span)[:4]
    quotes = tuple(quote(one.span, f"{listed([written])} is not in the packet.") for one, written in shown)
    advice = f"{kind} to check, as the packet lacks them: {listed(mention.written for mention in shown)}."
    return Fault(levelled(len(missing) / out_of, 0.5), advice, quotes)


def _new_share(reading: Reading) -> float:
    terms = reading.terms
    return sum(terms[term] for term in _unknown(reading, terms)) / terms.total() if terms else 1.0


def _unrelated(reading: Reading) -> Fault:
    """Stays near 0 while half of the terms are the writer's own, as in any good paraphrase."""
    advice = "Much of it has no counterpart in the packet: source it or cut it."
    return Fault(_new_share(reading) ** 5, advice, (example(reading),))


@in_a_digest
def _added(reading: Reading, packet: Packet) -> Fault:
    advice = "It keeps close to the packet but adds words of its own: check what they claim."
    return Fault(levelled(_new_share(reading), 0.15), advice, (example(reading),))


@in_a_digest
def spliced(reading: Reading, packet: Packet) -> Fault:
    copied = [gram in packet.triples for gram in grams(words_of(reading.body), 3)]
    worst = min(reading.body, key=lambda sentence: share_in(sentence, packet.triples, 3))
    return Fault(
        levelled(copied.count(False) / max(1, len(copied)), 0.3),
        "It joins pieces of the packet in new ways: check that they still read well and mean the same.",
        (quote(worst.span, "Departs most from the packet's wording."),),
    )
