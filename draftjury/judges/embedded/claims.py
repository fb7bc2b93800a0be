"""Each checkable sentence of a draft, against the passages of the packet that bear on it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from draftjury.judges.embedded import english
from draftjury.judges.embedded.prose import Sentence, fair_forms, figures, parse, term_of
from draftjury.judges.protocol import Claim
from draftjury.text.speech import spoken

_NEGATIONS = frozenset({"not", "no", "never", "cannot", "without", "neither", "nor", "none", "nothing"})
_POLAR = frozenset({"more", "less", "most", "least", "before", "after", "above", "below", "few", "many"})
_ADDRESS = english.PERSONS["I"] | english.PERSONS["we"] | english.PERSONS["you"]


class Mark(NamedTuple):
    key: str
    written: str
    value: Decimal | None
    clause: int
    denied: bool


def _marks(sentence: Sentence) -> list[Mark]:
    stated = {figure.span.start: figure for figure in figures(sentence)}
    found, clause, denied, done = [], 0, 0, 0
    for before, token in zip((sentence.tokens[0], *sentence.tokens), sentence.tokens, strict=False):
        if token.start < done:
            continue
        if token.word in english.COORDINATORS or {*sentence.between(before, token)} & {*",;:()—"}:
            clause, denied = clause + 1, 0
        if token.word in _NEGATIONS:
            denied = 1
        elif token.word in ("only", "just"):
            denied = 0
        elif (figure := stated.get(token.start)) and token.word != "one":
            done = figure.span.end
            found.append(
                Mark(
                    f"{figure.value.normalize():f}",
                    sentence.text_at(figure.span),
                    figure.value,
                    clause,
                    False,
                )
            )
        elif token.term or token.word in _POLAR:
            found.append(Mark(token.term or token.word, sentence.written(token), None, clause, denied > 0))
            denied -= 1
    return found


def _fit(own: Sequence[Mark], place: int, theirs: Sequence[Mark], other: int) -> float:
    near = [
        {
            mark.key: 1 / math.sqrt(abs(at - centre) + 2 * (mark.clause != marks[centre].clause))
            for at, mark in enumerate(marks)
            if 0 < abs(at - centre) <= 4
        }
        for marks, centre in ((own, place), (theirs, other))
    ]
    return sum(min(weight, near[1].get(key, 0)) for key, weight in near[0].items())


class Facts:
    def __init__(self, research: str) -> None:
        self.passages = parse(research)
        self.figures = fair_forms(self.passages)
        self.places: dict[str, list[int]] = {}
        for place, passage in enumerate(self.passages):
            for term in dict.fromkeys(passage.terms):
                self.places.setdefault(term, []).append(place)

    @cached_property
    def marks(self) -> list[list[Mark]]:
        return [_marks(passage) for passage in self.passages]

    def nearest(self, sentence: Sentence) -> list[int]:
        votes: Counter[int] = Counter()
        for term in dict.fromkeys(sentence.terms):
            for place in self.places.get(term, ())[:50]:
                votes[place] += math.log(1 + len(self.passages) / len(self.places[term]))  # type: ignore[assignment]
        return [place for place, _ in votes.most_common(4)]

    def differences(self, sentence: Sentence) -> Iterator[tuple[str, int]]:
        own, nearest = _marks(sentence), self.nearest(sentence)
        for place, mark in enumerate(own):
            agree, differ = -1.0, (0.0, 0)
            for passage in nearest:
                theirs = self.marks[passage]
                for at, other in enumerate(theirs):
                    if other.key == mark.key and other.denied == mark.denied:
                        agree = max(agree, _fit(own, place, theirs, at))
                    elif (
                        other.key == mark.key
                        or (
                            mark.value is not None
                            and other.value is not None
                            and mark.value not in self.figures
                        )
                        or (
                            other.key in english.opposites().get(mark.key, ()) and other.denied == mark.denied
                        )
                    ):
                        differ = max(differ, (_fit(own, place, theirs, at), passage))
            if differ[0] > max(1.0, agree + 1):
                yield f'What it says at "{mark.written}" differs from the packet.', differ[1]


def check_claims(
    draft: str,
    research: str | None,
    *,
    layout: str | None = None,
    allowed_text: Sequence[str] = (),
    meaning: bool = False,
) -> tuple[Claim, ...]:
    """In the draft's order. Without `meaning`, only words and figures are compared."""
    if not research:
        return ()
    facts = _facts(research)
    own = [one for one in parse(spoken(draft, layout).text) if not any(p in one.text for p in allowed_text)]
    return tuple(claim for sentence in own if (claim := _check(draft, sentence, facts)))


_facts = lru_cache(maxsize=16)(Facts)


def _check(draft: str, sentence: Sentence, facts: Facts) -> Claim | None:
    nearest = facts.nearest(sentence)
    share = sum(term in facts.places for term in sentence.terms) / max(1, len(sentence.terms))
    missing = [
        sentence.text_at(one.span)
        for one in figures(sentence)
        if one.value > 10 and one.value not in facts.figures
    ]
    missing += [name for name in sentence.names if term_of(name.lower()) not in facts.places]
    aside = sentence.text.endswith("?") or not _ADDRESS.isdisjoint(sentence.words)
    verdict, note = "supported", "Its key words were found in the packet. Meaning was not checked."
    if difference := next(facts.differences(sentence), None):
        verdict, note, nearest = "contradicted", difference[0], [difference[1]]
    elif missing:
        verdict, note = "unsupported", f'"{missing[0]}" was not found in the packet.'
    elif len(sentence.terms) < 3 or (aside and share < 0.6):
        return None
    elif share < 0.6:
        verdict, note = "unsupported", "Most of its key words were not found in the packet."
    start, end = sentence.span
    source = facts.passages[nearest[0]].text if nearest else None
    return Claim(start=start, end=end, text=draft[start:end], verdict=verdict, source=source, note=note)
