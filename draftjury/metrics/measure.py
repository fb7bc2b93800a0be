"""All that code measures in a draft."""

from collections.abc import Sequence
from functools import lru_cache

from draftjury.metrics import overlap, slop
from draftjury.metrics.measurements import Measurements
from draftjury.text.speech import spoken
from draftjury.text.words import Tokens, is_english, tokenise

# Raise this with any change to the code that moves a slop score, a copied share or a length score.
METRICS_VERSION = 2
Measurable = tuple[str, str | None, str | None, Sequence[str], str | None]


def measure(
    text: str,
    reference: str | None,
    layout: str | None = None,
    allowed_text: Sequence[str] = (),
    packet: str | None = None,
) -> Measurements:
    speech = spoken(text, layout)
    said = _without(tokenise(speech.text), tuple(allowed_text))
    return Measurements(
        spoken_words=speech.words,
        layout=speech.layout,
        total_words=speech.total_words,
        slop=slop.measure_slop(said, speech.words) if speech.words and is_english(speech.text) else None,
        copied=overlap.measure_overlap(said, speech.words, reference, layout, packet) if reference else None,
    )


def measure_each(drafts: Sequence[Measurable]) -> list[str]:
    """As JSON, for a share of the work that another process does."""
    return [measure(*each).model_dump_json() for each in drafts]


def _without(tokens: Tokens, phrases: tuple[str, ...]) -> Tokens:
    """The tokens with each word of these phrases masked, so that nothing matches it or runs through it."""
    if not phrases:
        return tokens
    by_opening, words, letters = _by_opening(phrases), list(tokens.words), list(tokens.text)
    for first, word in enumerate(tokens.words):
        for phrase in by_opening.get(word, ()):
            if tokens.words[first : first + len(phrase)] == phrase:
                for index, part in enumerate(phrase, first):
                    start = int(tokens.starts[index])
                    letters[start : start + len(part)] = words[index] = "." * len(part)
    return Tokens("".join(letters), words, tokens.starts)


@lru_cache(maxsize=8)
def _by_opening(phrases: tuple[str, ...]) -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for phrase in phrases:
        if words := tokenise(phrase).words:
            found.setdefault(words[0], []).append(words)
    return found
