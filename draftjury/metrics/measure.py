"""All that code measures in a draft."""

from collections.abc import Sequence

from draftjury.metrics import overlap, slop
from draftjury.metrics.measurements import Measurements
from draftjury.text.speech import spoken
from draftjury.text.words import is_english, tokenise

# Raise this with any change to the code that moves a slop score, a copied share or a length score.
METRICS_VERSION = 1


def measure(
    text: str, reference: str | None, layout: str | None = None, allowed_text: Sequence[str] = ()
) -> Measurements:
    speech = spoken(text, layout)
    english = is_english(speech.text)
    said = tokenise(speech.text, english=english)
    return Measurements(
        spoken_words=speech.words,
        slop=slop.measure_slop(said, speech.words) if english and speech.words else None,
        copied=overlap.measure_overlap(said, speech.words, reference, english=english) if reference else None,
    )
