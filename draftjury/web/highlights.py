"""A draft cut into runs, so that overlapping quotes and hits can all be marked in place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import regex

from draftjury.scoring.scorecard import Passage, Scorecard

_CLUSTER = regex.compile(r"\X")
_LONGEST_CLUSTER = 64
_GAP = re.compile(r"\s{2,}")


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    """quote, slop, copied or unspoken."""
    label: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    kinds: str
    keys: str
    """Of the passages that cover it."""
    opens: tuple[str, ...]
    """The keys of those that begin here."""
    title: str


def passage_key(passage: Passage | Mark) -> str:
    return f"{passage.start}-{passage.end}"


def runs(card: Scorecard) -> Iterator[Run]:
    """Joined in order, they are the draft's text."""
    text = card.text
    starting, ending = defaultdict(list), defaultdict(list)
    for mark in dict.fromkeys(mark for mark in _marks(card) if mark.start < mark.end):
        start, end = _whole_letters(text, mark.start, mark.end)
        starting[start].append(mark)
        ending[end].append(mark)
    active: list[Mark] = []
    for start, end in pairwise(sorted({0, len(text), *starting, *ending})):
        active = [mark for mark in active + starting[start] if mark not in ending[start]]
        yield Run(
            text[start:end],
            kinds=" ".join(dict.fromkeys(mark.kind for mark in active)),
            keys=" ".join(dict.fromkeys(passage_key(mark) for mark in active if mark.label)),
            opens=tuple(dict.fromkeys(passage_key(mark) for mark in starting[start] if mark.label)),
            title="\n".join(dict.fromkeys(mark.label for mark in active if mark.label)),
        )


def _marks(card: Scorecard) -> Iterator[Mark]:
    for name, metric in card.metrics.items():
        for judge, given in metric.judges.items():
            yield from (Mark(each.start, each.end, "quote", f"{name}: {judge}") for each in given.quotes)
    yield from (Mark(each.start, each.end, "slop", f"Stock phrase: {each.note}") for each in card.slop)
    yield from (Mark(each.start, each.end, "copied", "Also in the reference") for each in card.copied)
    for rule in card.format:
        yield from (Mark(each.start, each.end, "slop", rule.finding) for each in rule.spans)
    for advice in card.advice:
        if advice.quote and not card.metrics[advice.metric].judges and advice.quote not in card.slop:
            yield Mark(advice.quote.start, advice.quote.end, "quote", f"{advice.metric}: {advice.quote.note}")
    spoken = card.spoken_text()
    for gap in _GAP.finditer(spoken):
        if card.text[gap.start() : gap.end()].strip():
            yield Mark(*gap.span(), "unspoken")


def _whole_letters(text: str, start: int, end: int) -> tuple[int, int]:
    """A cut inside an emoji, or between a letter and its accent, would break how it is drawn."""
    return _cluster_at(text, start)[0], _cluster_at(text, end - 1)[1]


def _cluster_at(text: str, place: int) -> tuple[int, int]:
    if text[max(0, place - 1) : place + 2].isascii():
        return place, place + 1
    earliest = max(0, place - _LONGEST_CLUSTER)
    start = max(earliest, text.rfind(" ", earliest, place))
    return next(found.span() for found in _CLUSTER.finditer(text, start) if found.end() > place)
