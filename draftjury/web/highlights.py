"""A draft cut into runs, so that overlapping quotes and hits can all be marked in place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

import regex
from markupsafe import Markup

from draftjury.scoring.scorecard import Scorecard

_CLUSTER = regex.compile(r"\X")
_LONGEST_CLUSTER = 64
_GAP = re.compile(r"\s{2,}")


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    """quote, slop, copied or unspoken."""
    label: str = ""


def marked_text(card: Scorecard) -> Markup:
    """The draft as HTML. It is built here, as a template takes several times as long over so many runs."""
    text, runs = card.text, []
    starting, ending = defaultdict(list), defaultdict(set)
    for mark in dict.fromkeys(mark for mark in _marks(card) if mark.start < mark.end):
        starting[_letter_at(text, mark.start)[0]].append(mark)
        ending[_letter_at(text, mark.end - 1)[1]].add(mark)
    active: list[Mark] = []
    for start, end in pairwise(sorted({0, len(text), *starting, *ending})):
        active = [mark for mark in active + starting[start] if mark not in ending[start]]
        runs.append(_run(escape(text[start:end]), active))
    return Markup("".join(runs))


def _run(escaped: str, marks: Sequence[Mark]) -> str:
    passages = [mark for mark in marks if mark.label]
    if not passages:
        return f'<span class="unspoken">{escaped}</span>' if marks else escaped
    kinds = " ".join(sorted({mark.kind for mark in marks}))
    spans = " ".join(sorted({f"{mark.start}-{mark.end}" for mark in passages}))
    title = escape("\n".join(sorted({mark.label for mark in passages})))
    return f'<mark class="{kinds}" data-spans="{spans}" title="{title}">{escaped}</mark>'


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


def _letter_at(text: str, place: int) -> tuple[int, int]:
    """Its whole span: a cut inside an emoji, or before an accent, would break how it is drawn."""
    if text[max(0, place - 1) : place + 2].isascii():
        return place, place + 1
    earliest = max(0, place - _LONGEST_CLUSTER)
    start = max(earliest, text.rfind(" ", earliest, place))
    return next(found.span() for found in _CLUSTER.finditer(text, start) if found.end() > place)
