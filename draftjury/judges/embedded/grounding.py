"""Can the draft's figures, names and claims be found in the packet?"""

import math

from draftjury.judges.embedded.fluency import garbled, stub
from draftjury.judges.embedded.prose import Sentence
from draftjury.judges.embedded.reading import NO_FAULT, Fault, Faults, Reading, levelled, listed, ramp


def faults(reading: Reading) -> Faults:
    figures = {figure: each.sentence for each in reversed(reading.findings) for figure in each.figures}
    names = {name: each.sentence for each in reversed(reading.findings) for name in each.names}
    stated = {each.value for one in reading.body for each in one.figures}
    return {
        "differs": _differs(reading),
        "figures": _unsourced("Figures", figures, len(stated) + 3),
        "names": _unsourced("Names", names, len({name for one in reading.body for name in one.names}) + 6),
        "unsupported": _unsupported(reading),
        "unrelated": _unrelated(reading),
        "garbled": garbled(reading),
        "stub": empty if (empty := stub(reading)).size == 1 else NO_FAULT,  # A short text can be true.
    }


def _differs(reading: Reading) -> Fault:
    """One false claim matters even in a long piece, though a longer one also draws more false alarms."""
    spots = [(each.sentence, each.note) for each in reading.findings if each.verdict == "contradicted"]
    size = levelled(len(spots), 1.2 * math.sqrt(1 + reading.size / 150))
    return Fault(size, "Some claims differ from the packet: check them against it.", spots)


def _unsourced(kind: str, missing: dict[str, Sentence], out_of: int) -> Fault:
    shown = sorted(missing, key=lambda written: missing[written].span)[:4]
    spots = [(missing[written], f"{listed([written])} was not found in the packet.") for written in shown]
    advice = f"{kind} to check, as they were not found in the packet: {listed(shown)}."
    return Fault(levelled(len(missing) / out_of, 0.5), advice, spots)


def _unsupported(reading: Reading) -> Fault:
    doubted = sorted(reading.findings, key=lambda each: -each.doubt)
    # A bare string of terms earns no credit, but it can be false.
    counted = {*reading.body, *(each.sentence for each in doubted if each.verdict != "supported")}
    spots = [(each.sentence, each.note) for each in doubted if each.verdict == "unsupported"]
    advice = "Some claims were not found in the packet: source them or cut them."
    doubt = math.fsum(each.doubt for each in doubted if each.sentence in counted)
    return Fault(doubt / (len(counted) + 1), advice, spots, usual=0.3)


def _unrelated(reading: Reading) -> Fault:
    """Stays at 0 while half of the terms are the writer's own, as in any good paraphrase."""
    furthest = max(reading.body, key=lambda one: len({*one.terms} - reading.task.terms))
    advice = "Much of it has no counterpart in the packet: source it or cut it."
    known = sum(map(reading.terms.__getitem__, reading.terms.keys() & reading.task.terms))
    size = ramp(known / max(1, reading.terms.total()), 0.45, 0.1)
    return Fault(size, advice, [(furthest, "Has the most words that the packet lacks.")])
