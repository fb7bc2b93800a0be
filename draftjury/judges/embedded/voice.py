"""Does the draft have the habits of the reference? Nothing here repeats the reference's words."""

import math

from draftjury.judges.embedded import english
from draftjury.judges.embedded.material import Habits, habits_of
from draftjury.judges.embedded.reading import Fault, Faults, Reading, broken, levelled, quote
from draftjury.judges.protocol import Quote
from draftjury.providers.calls import InapplicableError

_MANNERS = {
    "the first person singular": english.PERSONS["I"],
    "the first person plural": english.PERSONS["we"],
    "the second person": english.PERSONS["you"],
    "contractions": english.CLITICS - {"'s"},
    "the past tense": english.PAST_VERBS,
}
_SURE_AFTER_WORDS = 120
_SPREAD_OF_LENGTHS = 0.6  # the usual standard deviation of a sentence's log length


def faults(reading: Reading) -> Faults:
    own = habits_of(reading.body)
    model = _reference(reading)
    # A few sentences differ from any reference by chance, so their differences count for less.
    least = min(own.size, model.size)
    sure = least / (least + _SURE_AFTER_WORDS)
    gaps = {
        "sentence_length": _sentence_length(own, model)._replace(quotes=(example(reading),)),
        "small_words": _small_words(own, model),
    }
    return {name: gap._replace(size=gap.size * sure) for name, gap in gaps.items()} | {
        "vocabulary": _vocabulary(own, model),
        "too_short": Fault(
            1 - sure, "There is too little text, here or in the reference, to compare habits.", usual=0.55
        ),
        "broken": broken(reading),
    }


def example(reading: Reading) -> Quote:
    typical = math.log(_reference(reading).sentence_length)
    furthest = max(reading.body, key=lambda one: abs(math.log(len(one.words) + 2) - typical))
    return quote(furthest.span, "The sentence least like the reference's in length.")


def _reference(reading: Reading) -> Habits:
    if not reading.task.voice:
        raise InapplicableError("The reference has no spoken English to compare the draft's voice with.")
    return reading.task.voice


def _sentence_length(own: Habits, model: Habits) -> Fault:
    gap = math.log(own.sentence_length / model.sentence_length)
    advice = f"Its sentences are {'longer' if gap > 0 else 'shorter'} than the reference's."
    by_chance = _SPREAD_OF_LENGTHS * math.sqrt(1 / own.sentences + 1 / model.sentences)
    return Fault(levelled(max(0.0, abs(gap) - by_chance), 0.5), advice)


def _advice_on_manner(own: Habits, model: Habits) -> str:
    gaps = {name: own.rate(words) ** 0.5 - model.rate(words) ** 0.5 for name, words in _MANNERS.items()}
    widest = max(gaps, key=lambda name: abs(gaps[name]))
    if abs(gaps[widest]) < 0.05:
        return "It builds its sentences with other linking words than the reference's."
    return f"It uses {widest} {'more' if gaps[widest] > 0 else 'less'} than the reference does."


def _small_words(own: Habits, model: Habits) -> Fault:
    """The chi-squared distance between the two uses of function words, less what sampling explains."""
    both = own.small_words + model.small_words
    share = own.size / (own.size + model.size)
    excess = math.fsum(
        (own.small_words[w] - n * share) ** 2 / (n * share * (1 - share)) - 1 for w, n in both.items()
    )
    distance = max(0.0, excess) * (1 / own.size + 1 / model.size) / 4
    return Fault(levelled(distance, 0.15), _advice_on_manner(own, model))


def _vocabulary(own: Habits, model: Habits) -> Fault:
    shared = len(own.terms & model.terms) / max(1.0, math.sqrt(len(own.terms) * len(model.terms)))
    return Fault(math.exp(-2 * shared), "It shares few of the reference's words.", usual=0.7)
