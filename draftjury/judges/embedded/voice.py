"""Does the draft have the habits of the reference? Nothing here repeats the reference's words."""

import math

from draftjury.judges.embedded.english import MANNERS
from draftjury.judges.embedded.fluency import garbled, stub
from draftjury.judges.embedded.material import Habits, habits_of
from draftjury.judges.embedded.reading import Fault, Faults, Reading, levelled
from draftjury.providers.calls import InapplicableError

_PLAIN_GAP = 0.05
_SURE_AFTER_WORDS = 120
_SPREAD_OF_LENGTHS = 0.6  # the usual standard deviation of a sentence's log length


def faults(reading: Reading) -> Faults:
    own, model = habits_of(reading.body), reading.task.voice
    if not model:
        raise InapplicableError("The reference has no spoken English to compare the draft's voice with.")
    # A few sentences differ from any reference by chance, so their differences count for less.
    least = min(own.size, model.size)
    sure = least / (least + _SURE_AFTER_WORDS)
    gaps = {
        "sentence_length": _sentence_length(reading, own, model),
        "small_words": _small_words(reading, own, model),
    }
    return {name: gap._replace(size=gap.size * sure) for name, gap in gaps.items()} | {
        "vocabulary": Fault(math.exp(-2 * _shared_terms(own, model))),
        "too_short": Fault(1 - sure),
        "garbled": garbled(reading),
        "stub": stub(reading),
    }


def _sentence_length(reading: Reading, own: Habits, model: Habits) -> Fault:
    gap = math.log(own.sentence_length / model.sentence_length)
    by_chance = _SPREAD_OF_LENGTHS * math.sqrt(1 / own.sentences + 1 / model.sentences)
    pick, way = (max, "longer") if gap > 0 else (min, "shorter")
    shows = pick(reading.body, key=lambda one: len(one.words))
    spots = [(shows, f"Far {way} than the reference's sentences.")]
    size = levelled(max(0.0, abs(gap) - by_chance), 0.5)
    return Fault(size, f"Its sentences are {way} than the reference's.", spots, usual=0.15)


def _small_words(reading: Reading, own: Habits, model: Habits) -> Fault:
    """The chi-squared distance between the two uses of function words, less what sampling explains."""
    ours, theirs, share = own.small_words, model.small_words, own.size / (own.size + model.size)
    uses = [(ours.get(word, 0), ours.get(word, 0) + theirs.get(word, 0)) for word in {*ours, *theirs}]
    excess = math.fsum([(mine - both * share) ** 2 / (both * share * (1 - share)) - 1 for mine, both in uses])
    size = levelled(max(0.0, excess) * (1 / own.size + 1 / model.size) / 4, 0.15)
    gaps = {name: own.rate(words) ** 0.5 - model.rate(words) ** 0.5 for name, words in MANNERS.items()}
    manner = max(gaps, key=lambda name: abs(gaps[name]))
    if abs(gaps[manner]) < _PLAIN_GAP:
        return Fault(size)
    pick, way = (max, "more") if gaps[manner] > 0 else (min, "less")
    shows = pick(reading.body, key=lambda one: sum(map(MANNERS[manner].__contains__, one.words)))
    spots = [(shows, f"Uses {manner}." if way == "more" else f"Could use {manner}.")]
    return Fault(size, f"It uses {manner} {way} than the reference does.", spots, usual=0.15)


def _shared_terms(own: Habits, model: Habits) -> float:
    return len(own.terms & model.terms) / max(1.0, math.sqrt(len(own.terms) * len(model.terms)))
