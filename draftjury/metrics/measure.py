"""All that code measures in a draft."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from draftjury.metrics import overlap, slop
from draftjury.metrics.measurements import Measurable, Measurements
from draftjury.metrics.overlap import WordRun
from draftjury.text.speech import Speech, spoken
from draftjury.text.words import Sieve, Tokens, is_english, tokenise, tokens_in

# Raise this with any change to the code that moves a slop score, a copied share or a length score.
METRICS_VERSION = 2


def measure(
    text: str,
    reference: str | None,
    layout: str | None = None,
    allowed_text: Sequence[str] = (),
    packet: str | None = None,
) -> Measurements:
    return next(_measured([Measurable(text, reference, layout, allowed_text, packet)]))


def measure_each(drafts: Sequence[Measurable]) -> list[str]:
    """As JSON, which is how they are stored."""
    return [each.model_dump_json() for each in _measured(drafts)]


def _measured(drafts: Sequence[Measurable]) -> Iterator[Measurements]:
    # Taking one step at a time for all the drafts suits the processor's caches.
    speeches = [spoken(draft.text, draft.layout) for draft in drafts]
    in_english = [speech.words > 0 and is_english(speech.text) for speech in speeches]
    return map(_measurements, drafts, speeches, in_english)


def _measurements(draft: Measurable, speech: Speech, in_english: bool) -> Measurements:
    _, reference, layout, allowed_text, packet = draft
    said = _without(tokenise(speech.text), tuple(allowed_text))
    return Measurements(
        spoken_words=speech.words,
        layout=speech.layout,
        total_words=speech.total_words,
        slop=slop.measure_slop(said, speech.words) if in_english else None,
        copied=overlap.measure_overlap(said, speech.words, reference, layout, packet) if reference else None,
    )


def _without(tokens: Tokens, phrases: tuple[str, ...]) -> Tokens:
    """The tokens with each word of these phrases masked, so that nothing matches it or runs through it."""
    if not phrases:
        return tokens
    letters, (sieve, by_opening) = list(tokens.text), _by_opening(phrases)
    for first in sieve.places(tokens):
        for phrase in by_opening.get(tokens.run(first, 1), ()):
            if tokens.run(first, len(phrase)) == phrase:
                for start, word in zip(tokens.starts[first:], phrase, strict=False):
                    letters[start : start + len(word)] = "." * len(word)
    return tokens._replace(text="".join(letters))


@lru_cache(maxsize=8)
def _by_opening(phrases: tuple[str, ...]) -> tuple[Sieve, dict[WordRun, list[WordRun]]]:
    found: dict[WordRun, list[WordRun]] = {}
    for words in filter(None, map(tokens_in, phrases)):
        found.setdefault((words[0],), []).append(tuple(words))
    return Sieve(tokenise(" ".join(word for (word,) in found)).sums(), 1), found
