"""The faults that a scorecard shows, and the changes that matter most."""

import math
from collections.abc import Iterator, Sequence

from draftjury.frozen import Frozen
from draftjury.metrics.rubric import Metric
from draftjury.scoring.scorecard import Advice, JudgeScore, Passage, Scorecard, passage

_CHANGES = 3
_SMALLEST_GAIN = 0.05
_WORDS_QUOTED = 8
# From here up a score is nearer the top level than the next, and what a judge quotes is praise.
_FAULTLESS = 87.5


class Finding(Frozen):
    """One fault in a draft."""

    metric: str
    """Or "format", "gate", "copying" or "claims"."""
    problem: str
    passage: Passage | None
    judge: str | None = None


def findings(card: Scorecard) -> list[Finding]:
    """Broken rules and failed gates come first."""
    found = list(_breaches(card))
    found += [
        Finding(metric="claims", problem=each.note, passage=passage(card.text, each.start, each.end))
        for each in card.claims
        if each.verdict != "supported"
    ]
    found += [
        Finding(metric=name, problem=quote.note or given.explanation, passage=quote, judge=judge)
        for name, metric in card.metrics.items()
        for judge, given in metric.judges.items()
        if _complains(given)
        for quote in given.quotes
    ]
    found += [
        Finding(metric="slop", problem=f"A stock phrase: {hit.note}.", passage=hit) for hit in card.slop
    ]
    found += [
        Finding(metric="copying", problem="These words are also in the reference.", passage=run)
        for run in card.copied
    ]
    if length := _length_fault(card):
        found.append(length)
    return found


def broken_rules(card: Scorecard) -> list[str]:
    """A sentence for each broken format rule and failed gate."""
    return list(dict.fromkeys(each.problem for each in _breaches(card)))


def _breaches(card: Scorecard) -> Iterator[Finding]:
    for rule in (each for each in card.format if not each.passed):
        places: list[Passage | None] = [passage(card.text, span.start, span.end) for span in rule.spans]
        yield from (Finding(metric="format", problem=rule.finding, passage=at) for at in places or [None])
    for gate in (each for each in card.gates if each.passed is False):
        problem = f"It fails the gate {gate.gate}. {gate.explanation}"
        yield Finding(metric="gate", problem=problem, passage=gate.quote)


def _complains(given: JudgeScore) -> bool:
    """An evidence judge always quotes. Any other does so only for a fault."""
    return bool(given.quotes) and (given.kind != "evidence" or given.raw < _FAULTLESS)


def advise(card: Scorecard, metrics: Sequence[Metric]) -> tuple[Advice, ...]:
    first: dict[str, Advice] = {}
    for each in _breaches(card):
        advice = Advice(metric=each.metric, points=0, change=each.problem, reason="", quote=each.passage)
        first.setdefault(each.problem, advice)
    found = list(filter(None, (_advice_on(card, metric) for metric in metrics)))
    return (*first.values(), *sorted(found, key=lambda advice: -advice.points)[:_CHANGES])


def _advice_on(card: Scorecard, metric: Metric) -> Advice | None:
    scored = card.metrics.get(metric.name)
    if scored is None or (points := scored.share * (100 - scored.score)) < _SMALLEST_GAIN:
        return None
    complaints = list(filter(_complains, scored.judges.values()))
    strictest = min(complaints, key=lambda given: given.calibrated, default=None)
    code_is_stricter = scored.code is not None and scored.code < (strictest.calibrated if strictest else 100)
    if code_is_stricter and metric.name == "length" and (length := _length_fault(card)):
        reason = f"It has {card.spoken_words:,} spoken words, and the target is {card.word_range}."
        change, quote = length.problem, length.passage
    elif code_is_stricter and metric.name == "slop" and card.slop:
        reason = f"Stock phrases and patterns found: {len(card.slop)}."
        change, quote = "Put each stock phrase in words of your own.", card.slop[0]
    elif strictest:
        # Every level but the best describes faults, which are nothing to aim for.
        change, reason, quote = strictest.explanation, f"Aim for: {metric.levels[-1]}", strictest.quotes[0]
    else:
        return None
    return Advice(metric=metric.name, points=points, change=change or reason, reason=reason, quote=quote)


def _length_fault(card: Scorecard) -> Finding | None:
    from draftjury.text.words import words

    allowed, scored = card.word_range, card.metrics.get("length")
    if allowed is None or scored is None or scored.code in (None, 100):
        return None
    said = words(card.spoken_text())
    if allowed.high and card.spoken_words > allowed.high:
        limit = math.floor(allowed.high)
        change, quoted = f"Cut {card.spoken_words - limit:,}", said[limit:][:_WORDS_QUOTED]
        note = "past the limit"
    else:
        change, quoted = f"Add {math.ceil(allowed.low or 0) - card.spoken_words:,}", said[-_WORDS_QUOTED:]
        note = "where it ends"
    at = passage(card.text, quoted[0].start, quoted[-1].end, note=note) if quoted else None
    return Finding(metric="length", problem=f"{change} or more spoken words.", passage=at)
