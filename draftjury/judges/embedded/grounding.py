"""Can the draft's figures, names and claims be found in the packet?"""

from collections.abc import Iterable

from draftjury.judges.embedded.faults import NO_FAULT, Fault, Faults, levelled, listed, quote
from draftjury.judges.embedded.prose import Sentence, Token, share_in, size_of
from draftjury.judges.embedded.reading import Reading
from draftjury.judges.protocol import Quote

Mention = tuple[Sentence, Token]


def faults(reading: Reading) -> Faults:
    return {
        "figures": _unsourced(reading, _figures(reading), "Figures", patience=3),
        "names": _unsourced(reading, _names(reading), "Names", patience=6),
        "unrelated": _unrelated(reading),
        "added": _added(reading),
        "spliced": spliced(reading),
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
    return [
        term for term in terms if term not in brief.spellings and not (packet and term in packet.spellings)
    ]


def _figures(reading: Reading) -> list[Mention]:
    """Spelled numbers are left out: most count the draft's own points, or are a piece of a longer number."""
    return [(one, token) for one in reading.body for token in one.tokens if token.word[0].isdigit()]


def _names(reading: Reading) -> list[Mention]:
    return [(sentence, token) for sentence in reading.body for token in sentence.names()]


def _unsourced(reading: Reading, mentions: list[Mention], kind: str, patience: int) -> Fault:
    firsts: dict[str, Mention] = {}
    for sentence, token in mentions:
        firsts.setdefault(token.term, (sentence, token))
    missing = [firsts[term] for term in _unknown(reading, firsts)]
    if not missing:
        return NO_FAULT
    shown = {sentence.written(token): sentence for sentence, token in missing[:4]}
    quotes = tuple(quote(one.span, f"{listed([word])} is not in the packet.") for word, one in shown.items())
    size = levelled(len(missing) / (len(firsts) + patience), 0.5)
    return Fault(size, f"{kind} to check, as the packet lacks them: {listed(shown)}.", quotes)


def _new_share(reading: Reading) -> float:
    terms = list(reading.terms.elements())
    return len(_unknown(reading, terms)) / len(terms) if terms else 1.0


def _unrelated(reading: Reading) -> Fault:
    """Stays near 0 while half of the terms are the writer's own, as in any good paraphrase."""
    advice = "Much of it has no counterpart in the packet: source it or cut it."
    return Fault(_new_share(reading) ** 5, advice, (example(reading),))


def _added(reading: Reading) -> Fault:
    advice = "It keeps close to the packet but adds words of its own: check what they claim."
    return Fault(reading.digest * levelled(_new_share(reading), 0.15), advice, (example(reading),))


def spliced(reading: Reading) -> Fault:
    packet = reading.task.packet
    if not packet:
        return NO_FAULT
    seams = {one: (1 - share_in(one, packet.pairs, 2)) * (len(one.words) - 1) for one in reading.body}
    worst = max(seams, key=seams.__getitem__)
    return Fault(
        reading.digest * levelled(sum(seams.values()) / size_of(reading.body), 0.25),
        "It joins pieces of the packet in new ways: check that they still read well and mean the same.",
        (quote(worst.span, "Departs most from the packet's wording."),),
    )
