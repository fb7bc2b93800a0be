"""A research packet as passages, and which of them bear on a sentence."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from draftjury.judges.embedded.differences import Statement
from draftjury.judges.embedded.prose import figures_in, parse, size_of
from draftjury.text.markup import blank_hidden

_COMMONEST = 60  # Passages. A term in more of them tells little, and would slow a long packet.
_CANDIDATES = 12
_ENOUGH = 0.9


class Packet:
    def __init__(self, research: str) -> None:
        self.passages = parse(blank_hidden(research))
        self.size = size_of(self.passages)
        self.figures = figures_in(self.passages)
        self.places: dict[str, list[int]] = {}
        """For each term, the passages that have it."""
        for place, passage in enumerate(self.passages):
            for term in dict.fromkeys(passage.terms):
                self.places.setdefault(term, []).append(place)
        self._rarity = {term: math.log1p(len(self.passages) / len(at)) for term, at in self.places.items()}
        self.statement = cache(lambda place: Statement(self.passages[place]))

    def nearest(self, terms: Iterable[str]) -> list[int]:
        """The passages that share the most with these terms, best first. Rare terms count for more."""
        votes: dict[int, float] = {}
        for term in dict.fromkeys(filter(self.places.__contains__, terms)):
            rarity = self._rarity[term]
            for place in self.places[term][:_COMMONEST]:
                votes[place] = votes.get(place, 0.0) + rarity
        return sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]

    def excerpt(self, terms: Sequence[str], words: int) -> str:
        """About so many words that bear on the terms, in the packet's order.

        Unless one passage is enough, each is chosen for what those before it lack, and then their neighbours.
        """
        wanted = {term: self._rarity[term] for term in terms if term in self._rarity}
        nearest = self.nearest(terms) or [0]
        if sum(map(self.passages[nearest[0]].terms.__contains__, terms)) >= _ENOUGH * len(terms):
            return self.passages[nearest[0]].plain
        beside = [at for place in nearest for at in (place - 1, place + 1) if 0 <= at < len(self.passages)]
        left = {place: self.passages[place] for place in (*nearest, *beside)}
        chosen: list[int] = []
        while left:
            gains = {at: math.fsum(wanted[term] for term in wanted.keys() & left[at].terms) for at in left}
            chosen.append(best := max(gains, key=gains.__getitem__))
            words -= len(left[best].words)
            for term in wanted.keys() & left.pop(best).terms:
                wanted[term] /= 3
            left = {place: passage for place, passage in left.items() if len(passage.words) <= words}
        return " ".join(self.passages[place].plain for place in sorted(chosen))


@lru_cache(maxsize=32)
def packet_of(research: str) -> Packet:
    return Packet(research)
