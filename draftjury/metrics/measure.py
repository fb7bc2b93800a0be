"""All that code measures in a draft, and the version of that measuring."""

from draftjury.datasets.speech import SPEECH_VERSION, spoken
from draftjury.datasets.words import is_english
from draftjury.hashing import hash_json
from draftjury.metrics import length, overlap, phrases, slop, tokens
from draftjury.metrics.measurements import Measurements

MEASURE_VERSION = hash_json(
    {
        "speech": SPEECH_VERSION,
        "tokens": [tokens.TOKEN, tokens.FOLDS],
        # A list, because the order of the labels settles which of two hits at one place is kept.
        "slop_list": [list(slop.SLOP_LIST["phrases"].items()), slop.SLOP_LIST["shorthand"], phrases.NOTATION],
        "slop": [slop.HALVING_RATE, slop.FORGIVEN_HITS, slop.FEWEST_WORDS],
        "length": [length.TOLERANCE_PERCENT, length.ZERO_AT_PERCENT],
        "overlap": overlap.RUN_WORDS,
    }
)


def measure(text: str, reference: str | None) -> Measurements:
    speech = spoken(text)
    english = is_english(speech.text)
    said = tokens.tokenise(speech.text, english=english)
    return Measurements(
        spoken_words=speech.words,
        slop=slop.measure_slop(said, speech.words) if english and speech.words else None,
        copied=overlap.measure_overlap(said, speech.words, reference, english=english) if reference else None,
    )
