"""The changes that would raise a draft's Writing Score most."""

import math
from collections.abc import Sequence

from draftjury.metrics.length import WordRange
from draftjury.metrics.rubric import Metric
from draftjury.scoring.scorecard import Advice, MetricScore, Passage, Scorecard, passage

_CHANGES = 3
_SMALLEST_GAIN = 0.05
_WORDS_QUOTED = 8
_NEARLY_GOOD = 62.5

_Step = tuple[str, str, Passage | None]
"""The change, its reason and its quote."""


def advise(card: Scorecard, metrics: Sequence[Metric]) -> tuple[Advice, ...]:
    gains = {name: each.share * (100 - each.score) for name, each in card.metrics.items()}
    worthwhile = [metric for metric in metrics if gains.get(metric.name, 0) >= _SMALLEST_GAIN]
    advice = []
    for metric in sorted(worthwhile, key=lambda metric: -gains[metric.name])[:_CHANGES]:
        change, reason, quote = _step(card, metric)
        advice.append(
            Advice(metric=metric.name, points=gains[metric.name], change=change, reason=reason, quote=quote)
        )
    return tuple(advice)


def _step(card: Scorecard, metric: Metric) -> _Step:
    scored = card.metrics[metric.name]
    if scored.code is not None and scored.code < min(100, 100 if scored.judged is None else scored.judged):
        return _length_step(card, card.word_range) if metric.name == "length" else _slop_step(card)
    return _judged_step(metric, scored)


def _judged_step(metric: Metric, scored: MetricScore) -> _Step:
    """In the words of the strictest judge who quotes, since that is the one with a complaint."""
    judge = min(scored.judges.values(), key=lambda given: (not given.quotes, given.calibrated))
    # The lower levels describe faults, which are nothing to aim for.
    aim = metric.levels[-2 if (scored.judged or 0) < _NEARLY_GOOD else -1]
    return f"Aim for: {aim}", judge.explanation, next(iter(judge.quotes), None)


def _slop_step(card: Scorecard) -> _Step:
    reason = f"Stock phrases and patterns found: {len(card.slop)}."
    return "Put each stock phrase in words of your own.", reason, next(iter(card.slop), None)


def _length_step(card: Scorecard, allowed: WordRange | None) -> _Step:
    from draftjury.datasets.words import words

    allowed, said = allowed or WordRange(), words(card.spoken_text())
    reason = f"It has {card.spoken_words:,} spoken words, and the target is {allowed}."
    if allowed.high and len(said) > allowed.high:
        limit = math.floor(allowed.high)
        change, quoted, note = f"Cut {len(said) - limit:,}", said[limit:][:_WORDS_QUOTED], "past the limit"
    else:
        missing = math.ceil(allowed.low or 0) - len(said)
        change, quoted, note = f"Add {missing:,}", said[-_WORDS_QUOTED:], "where it ends"
    quote = passage(card.text, quoted[0].start, quoted[-1].end, note=note)
    return f"{change} or more spoken words.", reason, quote
