"""A draft with its marks, and each metric's evidence, as HTML.

A report has thousands of these, so they are built here, several times as fast as by a template. They also say
nothing twice: `pages.js` works out each mark's offsets and title, and the words of a bare quote.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from html import escape

import regex
from markupsafe import Markup

from draftjury.metrics.rubric import Metric
from draftjury.scoring.scorecard import JudgeScore, Passage, Scorecard
from draftjury.text.words import count_words
from draftjury.views import scorecard as sentences
from draftjury.wording import counted, number

_CLUSTER = regex.compile(r"\X")
_JOINED = re.compile(r"[^\x00-\u02ff\u2010-\u2027]")  # What may be drawn as one with its neighbour.
_LONGEST_CLUSTER = 64
_GAP = re.compile(r"\s\s+")


def marked_text(card: Scorecard) -> Markup:
    text, runs, open_kinds = card.text, [], list[str]()
    marks = {mark for mark in _marks(card) if mark[0] < mark[1]}
    if _JOINED.search(text):
        marks = {
            (_letter_at(text, start)[0], _letter_at(text, end - 1)[1], kind) for start, end, kind in marks
        }
    edges = sorted([edge for start, end, kind in marks for edge in ((start, True, kind), (end, False, kind))])
    escaped, done = _text if _text(text) != text else str, 0
    for place, opens, kind in edges:
        if place > done:
            run, done = escaped(text[done:place]), place
            runs.append(_run(run, {*open_kinds}) if open_kinds else run)
        (open_kinds.append if opens else open_kinds.remove)(kind)
    return Markup("".join(runs) + escaped(text[done:]))


def _text(text: str) -> str:
    """A browser would drop a bare NUL or carriage return, and so shift every later offset."""
    return escape(text, quote=False).replace("\r", "&#13;").replace("\0", "\ufffd")


_name = lru_cache(maxsize=256)(_text)


def _run(escaped: str, kinds: set[str]) -> str:
    if kinds == {"quote"}:
        return f"<mark>{escaped}</mark>"
    tag = "span" if kinds == {"unspoken"} else "mark"
    return f'<{tag} class="{" ".join(sorted(kinds))}">{escaped}</{tag}>'


def _marks(card: Scorecard) -> Iterator[tuple[int, int, str]]:
    quotes = [
        quote
        for metric in card.metrics.values()
        for given in metric.judges.values()
        for quote in given.quotes
    ]
    quotes += [step.quote for step in card.advice if step.quote and step.quote not in card.slop]
    yield from [(each.start, each.end, "quote") for each in quotes]
    yield from ((each.start, each.end, "slop") for each in card.slop)
    yield from ((each.start, each.end, "slop") for rule in card.format for each in rule.spans)
    yield from ((each.start, each.end, "copied") for each in card.copied)
    yield from ((each.start, each.end, "edit") for each in card.edits)
    yield from ((each.start, each.end, "claim") for each in card.claims)
    yield from ((each.start, each.end, "doubt") for each in card.claims if each.verdict != "supported")
    for gap in _GAP.finditer(card.spoken_text()) if count_words(card.text) != card.spoken_words else ():
        if card.text[gap.start() : gap.end()].strip():
            yield *gap.span(), "unspoken"


def _letter_at(text: str, place: int) -> tuple[int, int]:
    """Its whole span: a cut inside an emoji, or before an accent, would break how it is drawn."""
    if text[max(0, place - 1) : place + 2].isascii():
        return place, place + 1
    earliest = max(0, place - _LONGEST_CLUSTER)
    start = max(earliest, text.rfind(" ", earliest, place))
    return next(found.span() for found in _CLUSTER.finditer(text, start) if found.end() > place)


def quotes(passages: Iterable[Passage]) -> Markup:
    return Markup("".join(_quote(each, False) for each in passages))


def _quote(passage: Passage, is_brief: bool) -> str:
    if is_brief and not passage.note and passage.match == "exact":
        return f"<q>{passage.start}-{passage.end}</q>"
    notes = f" <small>{_text(passage.note)}</small>" if passage.note else ""
    notes += f" <small>({passage.match} match)</small>" if passage.match != "exact" else ""
    words = f'<q dir="auto">{_text(passage.text)}</q>'
    return f'<a class="quoted" href="#main" data-span="{passage.start}-{passage.end}">{words}{notes}</a>'


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def metric_folds(card: Scorecard, is_brief: bool) -> Markup:
    """`is_brief` gives a quote as its offsets alone."""
    return Markup(
        "".join(
            f'<details id="metric-{escape(name)}"><summary>{_name(heading(name))} '
            f"<small>{metric.share:.0%}</small><b>{metric.score:.1f}</b></summary>"
            f"{_evidence(card, name, is_brief)}<small>{sentences.arithmetic(metric)}</small></details>"
            for name, metric in card.metrics.items()
        )
    )


def metric_cells(
    page: str, metrics: Iterable[Metric], scores: Mapping[str, float], shade: Callable[[float], int]
) -> Markup:
    """A draft's scores in a table's row, each linked to its fold on the draft's page."""
    link = f'<a tabindex="-1" href="{escape(page)}#metric-'
    cells = [
        f'<td class="shade{shade(score)}">{link}{escape(metric.name)}">{score:.1f}</a></td>'
        if (score := scores.get(metric.name)) is not None
        else "<td>-</td>"
        for metric in metrics
    ]
    return Markup("".join(cells))


def metric_evidence(card: Scorecard, name: str) -> Markup:
    return Markup(_evidence(card, name, False))


def _evidence(card: Scorecard, name: str, is_brief: bool) -> str:
    metric = card.metrics[name]
    judged = "".join(_judge(judge, given, is_brief) for judge, given in metric.judges.items())
    if metric.code is None:
        return judged
    title = f"{judged}<h3>Measured by code<b>{metric.code:.1f}</b></h3>"
    if name == "length":
        return f"{title}<p>{_text(sentences.length_sentence(card))}</p>"
    found = f"{counted(len(card.slop), 'stock phrase')}: {number(card.slop_rate)} in 1,000 words."
    return f"{title}<p>{found}</p>{quotes(card.slop)}"


def _judge(name: str, given: JudgeScore, is_brief: bool) -> str:
    html = f"<h3>{_name(name)}<b>{given.calibrated:.1f}</b></h3>"
    if given.explanation:
        html += f"<p>{_text(given.explanation)}</p>"
    html += "".join([_quote(each, is_brief) for each in given.quotes])
    if given.probabilities:
        chances = " ".join([f"{chance:.0%}" for chance in given.probabilities])
        steps = "; ".join(
            filter(None, [sentences.levels_sentence(given), sentences.calibration_sentence(given)])
        )
        html += f"<samp>{chances}</samp><small>{_text(steps)}</small>"
    return html
