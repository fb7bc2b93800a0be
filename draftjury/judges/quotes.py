"""Find a judge's quote in the draft, so that what is shown is always the draft's own text."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise, product, takewhile

import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from draftjury.judges import edits
from draftjury.judges.protocol import Match, Quote
from draftjury.judges.words import UNSPACED, Span, Words, has_words, is_whole, occurrences

LONGEST_NEAR_QUOTE = 2000
MOST_PARTS = 8
# The parts of an elided quote are measured in letters.
SHORTEST_PART = 4
SHORTEST_MEAN_PART = 8
DISTINCTIVE_PART = 15
REACH_PER_LETTER = 30

_ELLIPSIS = regex.compile(r"\.(?: ?\.){2,}|[…⋯]")
_UNSPACED = regex.compile(UNSPACED)


def locate(quote: str, draft: str) -> Quote | None:
    """Where `quote` stands in `draft` and how closely it matches, or None if it is not the draft's."""
    quote = quote.strip()
    if not has_words(quote):
        return None
    for start in occurrences(draft, quote):
        if is_whole(draft, start, start + len(quote)):
            return Quote(start=start, end=start + len(quote))
    return _searchable(draft).locate(quote)


class _Draft(Words):
    def locate(self, text: str) -> Quote | None:
        quote = Words(text)
        if spans := self._same_words(quote):
            return self._quote(quote, spans[0], "normalised")
        parts = [Words(part) for part in _ELLIPSIS.split(text) if has_words(part)]
        if len(parts) > 1 and (elided := self._elided(quote, parts)):
            return elided
        # An ellipsis may also be the draft's own.
        spans = [
            span for span in self._nearly(quote) if len(parts) == 1 or _ELLIPSIS.search(self.text, *span)
        ]
        return self._quote(quote, spans[0], "near") if spans else None

    def _same_words(self, quote: Words) -> list[Span]:
        firsts = map(self.index_at, occurrences(self.joined, quote.joined))
        spans = (self.span(first, first + len(quote.words)) for first in firsts)
        return [span for span in spans if is_whole(self.text, *span)]

    def _elided(self, quote: Words, parts: list[Words]) -> Quote | None:
        sizes = [_letters(part) for part in parts]
        if (
            len(parts) > MOST_PARTS
            or min(sizes) < SHORTEST_PART
            or sum(sizes) < SHORTEST_MEAN_PART * len(parts)
        ):
            return None
        same = [self._same_words(part) for part in parts]
        places = [spans or self._nearly(part) for spans, part in zip(same, parts, strict=True)]
        chains = places[0]
        for spans, neighbours in zip(places[1:], pairwise(sizes), strict=True):
            chains = self._extend(chains, spans, min(neighbours))
        if not chains:
            return None
        tightest = min(chains, key=lambda span: span[1] - span[0])
        return self._quote(quote, tightest, "elided" if all(same) else "near")

    def _extend(self, chains: list[Span], spans: list[Span], letters: int) -> list[Span]:
        """Join each place of the next part to the nearest chain of earlier parts before it."""
        # A short part turns up anywhere by chance, so it counts only close to its neighbour.
        reach = len(self.text) if letters >= DISTINCTIVE_PART else letters * REACH_PER_LETTER
        longer = []
        for start, end in spans:
            before = [chain for chain in chains if 0 <= start - chain[1] <= reach]
            if before and not edits.hides_negation(self.text[before[-1][1] : start]):
                longer.append((before[-1][0], end))
        return longer

    def _nearly(self, quote: Words) -> list[Span]:
        if len(quote.joined) > LONGEST_NEAR_QUOTE or not self.words:
            return []
        found = fuzz.partial_ratio_alignment(quote.joined, self.joined, score_cutoff=70)
        if found is None:
            return []
        first, stop = self._closest(
            quote.words, self.index_at(found.dest_start), self.index_at(found.dest_end)
        )
        span = self.span(first, stop)
        light = edits.is_light_edit(quote.words, self.words, first, stop, english=self._english)
        return [span] if light and is_whole(self.text, *span) else []

    def _closest(self, quote: list[str], first: int, stop: int) -> tuple[int, int]:
        """The run of whole words about `words[first:stop]` that is most like the quote."""
        slack, letters = min(3 + len(quote) // 10, 8), "".join(quote)

        def distance(run: tuple[int, int]) -> tuple[int, int]:
            passage = self.words[run[0] : run[1]]
            return Levenshtein.distance(letters, "".join(passage)), Levenshtein.distance(quote, passage)

        firsts = range(max(first - slack, 0), first + slack + 1)
        stops = range(max(stop - slack, 1), min(stop + slack, len(self.words)) + 1)
        return min((run for run in product(firsts, stops) if run[0] < run[1]), key=distance)

    @cached_property
    def _english(self) -> bool:
        return edits.reads_as_english(self.words)

    def _quote(self, quote: Words, span: Span, match: Match) -> Quote:
        """Take in as much of the draft's punctuation, at each end, as the quote has there."""
        (start, end), (opening, closing) = span, quote.margins
        start -= _leading_punctuation(reversed(self.text[max(start - len(opening), 0) : start]))
        end += _leading_punctuation(self.text[end : end + len(closing)])
        return Quote(start=start, end=end, match=match)


# A draft's quotes arrive together, and most are exact and never need this.
_searchable = lru_cache(maxsize=8)(_Draft)


def _letters(part: Words) -> int:
    """A character of a script without spaces says about as much as three letters."""
    return sum(map(len, part.words)) + 2 * len(_UNSPACED.findall(part.joined))


def _leading_punctuation(characters: Iterable[str]) -> int:
    return len(list(takewhile(lambda character: unicodedata.category(character)[0] == "P", characters)))
