"""Pieces lifted from the packet lose their context. These checks see nothing in a writer's own words."""

import math
from itertools import pairwise

from draftjury.judges.embedded.english import LEANING_OPENERS
from draftjury.judges.embedded.prose import Sentence, repeats
from draftjury.judges.embedded.reading import NO_FAULT, Fault, Faults, Reading, levelled

_SCRAP = 10
_PRESUMING = LEANING_OPENERS | {"the", "it", "this"}
_ADVICE = "It strings together pieces of the packet: put them in its own words, and link them."
NOTES = {
    "leaps": "From another part of the packet than the sentence before.",
    "clipped": "Stops before the packet's sentence does.",
    "scraps": "A scrap of a longer sentence.",
    "echoes": "Echoes an earlier phrase.",
    "presuming": "Opens on something not yet introduced.",
    "cold_opening": "Opens away from the main subject.",
}


def faults(reading: Reading) -> Faults:
    """A few quotations are in order, so a flaw counts only as far as the whole draft is lifted."""
    found = dict.fromkeys(NOTES, NO_FAULT)
    for name, flaws in _flaws(reading).items():
        if any(flaws.values()):
            spots = [(max(flaws, key=flaws.__getitem__), NOTES[name])]
            found[name] = Fault(reading.lifted * levelled(sum(flaws.values()), 1), _ADVICE, spots, usual=0.2)
    return found


def _flaws(reading: Reading) -> dict[str, dict[Sentence, float]]:
    text, packet = reading.body, reading.task.packet
    if not packet or not reading.lifted:
        return {}
    at = {one: next(iter(packet.nearest(one.terms)), 0) for one in text}
    focus = reading.task.research.covered_by(text[0].terms) / math.sqrt(len(text[0].terms) + 1)
    return {
        "leaps": {later: (not 0 <= at[later] - at[one] <= 1) / 3 for one, later in pairwise(text)},
        "clipped": {one: (one.words[-2:] not in packet.endings) / len(text) for one in text},
        "scraps": {one: (len(one.words) < _SCRAP) / len(text) for one in text},
        "echoes": {one: 8 * words / reading.size for one, words in repeats(text, 2).items()},
        "presuming": {text[0]: text[0].words[0] in _PRESUMING},
        "cold_opening": {text[0]: math.exp(-10 * focus)},
    }
