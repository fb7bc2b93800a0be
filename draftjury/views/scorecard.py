"""One draft's scorecard, and a draft beside its revision."""

import re
from collections.abc import Sequence
from operator import methodcaller
from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, NOTHING, Heading, Styled, View, paragraph, paragraphs, table
from draftjury.wording import counted, number, percent, signed

if TYPE_CHECKING:
    from draftjury.scoring.comparison import Comparison
    from draftjury.scoring.scorecard import Advice, JudgeScore, MetricScore, Passage, Scorecard
    from draftjury.text.speech import Speech

_HITS_SHOWN = 12

_CONTEXT = 40
_WORTH_EXPLAINING = 1.0
_ROUNDING = 1e-6


def scorecards_view(cards: Sequence["Scorecard"]) -> View:
    for card in cards:
        yield from scorecard_view(card)
        yield BLANK
    yield table(
        "Drafts",
        cards,
        {
            "Draft": lambda card: card.name,
            ">Score": lambda card: number(card.score),
            ">Spoken words": lambda card: f"{card.spoken_words:,}",
        },
    )


def scorecard_view(card: "Scorecard", *, in_full: bool = False) -> View:
    """`in_full` adds the arithmetic and each quote's context, for an auditor."""
    yield paragraph(
        (f"{card.name}: {score_label(card)} {card.score:.1f}", "bold"),
        f" ({card.rubric}",
        f", version {card.version})" if card.version else ")",
    )
    yield paragraph(length_sentence(card))
    if card.house:
        yield paragraph((house_sentence(card), "red" if card.house.standing == "below" else "green"))
    yield from _metrics_view(card)
    for name, metric in card.metrics.items():
        if metric.judges or in_full:
            yield Heading(f"{name} {metric.score:.1f}")
        if in_full:
            yield paragraph(arithmetic(metric), indent=2)
        for judge, given in metric.judges.items():
            yield from judge_view(judge, given, in_full)
    if card.slop:
        yield from _passages_view(
            f"Stock phrases and patterns: {card.slop_rate:.1f} in 1,000 words", card.slop, in_full
        )
    if card.copied:
        yield from _passages_view(
            f"Possibly copied from the reference: {percent(card.copied_share)} of the words",
            card.copied,
            in_full,
        )
    yield from _rules_view(card)
    yield from _claims_view(card)
    yield BLANK
    yield from paragraphs(card_notes(card))
    if not in_full:
        yield from _next_steps_view(card)


def _rules_view(card: "Scorecard") -> View:
    marks = {True: ("pass  ", "green"), False: ("FAIL  ", "red"), None: ("not checked  ", "yellow")}
    if card.format:
        yield Heading("Format rules")
    for rule in card.format:
        yield paragraph(marks[rule.passed], rule.finding, indent=2)
    if card.gates:
        yield Heading("Gates")
    for gate in card.gates:
        yield paragraph(
            marks[gate.passed], gate.gate, f". {gate.explanation}" * (gate.passed is False), indent=2
        )


def _claims_view(card: "Scorecard") -> View:
    doubtful = [claim for claim in card.claims if claim.verdict != "supported"]
    if card.claims:
        yield Heading(f"Claims: {len(doubtful):,} of {len(card.claims):,} to check against the packet")
    for claim in sorted(doubtful, key=lambda claim: claim.verdict)[:_HITS_SHOWN]:
        yield paragraph((f"“{_one_line(claim.text)}”", "yellow"), f"  {claim.note}", indent=2)
        if claim.source:
            yield paragraph((f"The packet: “{_one_line(claim.source)}”", "dim"), indent=4)
    if len(doubtful) > _HITS_SHOWN:
        yield paragraph(f"and {len(doubtful) - _HITS_SHOWN} more", indent=2)


def card_notes(card: "Scorecard") -> list[str]:
    left_out = [
        f"Left out, with the other weights rescaled: {name}. {why}" for name, why in card.left_out.items()
    ]
    return [*left_out, *card.notes]


def score_label(card: "Scorecard") -> str:
    return "provisional score" if card.provisional else "Writing Score"


def length_sentence(card: "Scorecard") -> str:
    """What was read."""
    target = f"; the target is {card.word_range}" * bool(card.word_range)
    return f"{_what_was_read(card.layout, card.spoken_words, card.total_words)}{target}."


def _what_was_read(layout: str | None, spoken: int, total: int | None) -> str:
    if layout is None or total is None:
        return counted(spoken, "spoken word")
    return f"Read as {layout}: {spoken:,} of {total:,} words are spoken"


def house_sentence(card: "Scorecard") -> str:
    if not (house := card.house):
        return ""
    place = (
        f"{house.standing} the house range of {house.low:.1f} to {house.high:.1f}, "
        f"from {counted(house.scripts, 'published script')}."
    )
    if house.metrics.keys() == card.metrics.keys():
        return f"It is {place}"
    others = ", ".join(
        f"{name} ({each.score:.1f})" for name, each in card.metrics.items() if name not in house.metrics
    )
    return f"On the metrics that compare it scores {house.score:.1f}, {place} That leaves out {others}."


def advice_label(advice: "Advice") -> str:
    if advice.points:
        return f"{advice.metric}, up to {advice.points:.1f} points."
    return "A failed gate." if advice.metric == "gate" else "A broken rule."


def levels_sentence(given: "JudgeScore") -> str:
    return f"raw = 25 x expected level ({given.source}) = {given.raw:.2f}"


def calibration_sentence(given: "JudgeScore") -> str:
    if not (line := given.line):
        return ""
    mapped = line.apply(given.raw)
    held = f", held to {given.calibrated:.2f} to keep the metric within 10 points of the judges' own scores"
    held *= abs(mapped - given.calibrated) > _ROUNDING
    return f"calibrated = {line.slope:.4f} x {given.raw:.2f} {line.intercept:+.2f} = {mapped:.2f}{held}"


def spoken_lines(name: str, speech: "Speech") -> list[str]:
    heading = f"{name}. {_what_was_read(speech.layout, speech.words, speech.total_words)}:"
    return [heading, *(f"  {_one_line(line)}" for line in speech.text.splitlines() if line.strip()), ""]


def _next_steps_view(card: "Scorecard") -> View:
    if card.number:
        kept = f'Kept as revision {card.revision} of "{card.piece}", score {card.number}.'
        yield paragraph((f"{kept} For its arithmetic: draftjury trace --score {card.number}", "dim"))
    if card.advice:
        yield Heading("What would gain most")
    for place, advice in enumerate(card.advice, 1):
        yield paragraph((f"{place}. {advice_label(advice)} ", "cyan"), advice.change, indent=2)
        if advice.reason:
            yield paragraph(advice.reason, indent=5)
        if advice.quote:
            yield from _passage_view(advice.quote, False, indent=5)
    if card.edits:
        yield Heading("Edits, the most valuable first")
    for place, edit in enumerate(card.edits, 1):
        yield paragraph((f"{place}. {edit.metric}. ", "cyan"), edit.problem, indent=2)
        yield paragraph((f"- {_one_line(edit.text)}", "red"), indent=5)
        yield paragraph((f"+ {_one_line(edit.suggestion) or '(cut it)'}", "green"), indent=5)
    if among := card.standing:
        yield BLANK
        yield paragraph(
            f"At {card.score:.1f}, it is above {among.lower:,} and below {among.higher:,} of the "
            f"{among.drafts:,} drafts for {card.task} on board {among.board} "
            f"(median {among.median:.1f}, best {among.best:.1f})."
        )


def _metrics_view(card: "Scorecard") -> View:
    judges = dict.fromkeys(judge for metric in card.metrics.values() for judge in metric.judges)
    bands = card.house.metrics if card.house else {}
    rows = [
        {"Metric": name, ">Score": number(each.score), ">Weight": percent(each.share)}
        | {">Points": number(each.score * each.share, 2)}
        | {f">{judge}|": number(given.calibrated) for judge, given in each.judges.items()}
        | (
            {">House": f"{band.low:.1f}–{band.high:.1f}", "Standing": band.standing}
            if (band := bands.get(name))
            else {}
        )
        for name, each in card.metrics.items()
    ]
    total = {"Metric": "total", ">Weight": "100%", ">Points": number(card.score, 2)}
    headings = [
        "Metric",
        ">Score",
        ">Weight",
        ">Points",
        *(f">{judge}|" for judge in judges if len(judges) > 1),
        *([">House", "Standing"] if bands else []),
    ]
    yield BLANK
    yield table("Metrics", [*rows, total], {name: methodcaller("get", name, "") for name in headings})


def arithmetic(metric: "MetricScore") -> str:
    values = [f"{given.calibrated:.2f}" for given in metric.judges.values()]
    judged = f"({' + '.join(values)}) / {len(values)}" if len(values) > 1 else "".join(values)
    if metric.code is None:
        steps = f"judges {judged}" if len(values) > 1 else "the judge's score"
    else:
        steps = f"(judges {judged} + code {metric.code:.2f}) / 2" if values else "code's score"
    held = ", held to 0-100" if metric.score in (0, 100) and not 0 <= (metric.judged or 0) <= 100 else ""
    return (
        f"{steps} = {metric.score:.2f}{held}; x {metric.share:.4f} = {metric.score * metric.share:.2f} points"
    )


def judge_view(name: str, given: "JudgeScore", in_full: bool = False) -> View:
    yield paragraph((f"{name} {given.calibrated:.1f}", "cyan"), f"  {given.explanation}", indent=2)
    if given.probabilities and in_full:
        chances = "  ".join(f"{level}: {chance:.3f}" for level, chance in enumerate(given.probabilities))
        yield paragraph(f"levels  {chances}; {levels_sentence(given)}", indent=4)
    if given.line and in_full:
        yield paragraph(calibration_sentence(given), indent=4)
    for quote in given.quotes:
        yield from _passage_view(quote, in_full, indent=4)


def _passages_view(title: str, passages: Sequence["Passage"], in_full: bool) -> View:
    yield Heading(title)
    shown = passages if in_full else passages[:_HITS_SHOWN]
    for passage in shown:
        yield from _passage_view(passage, in_full, indent=2)
    if len(shown) < len(passages):
        yield paragraph(f"and {len(passages) - len(shown)} more", indent=2)


def _passage_view(passage: "Passage", in_full: bool, *, indent: int) -> View:
    before, text, after = (
        re.sub(r"\s+", " ", part) for part in (passage.before, passage.text, passage.after)
    )
    note = (f"  {passage.note}", "dim")
    if in_full:
        place = (f"[{passage.start}:{passage.end}] {passage.match}  ", "dim")
        yield paragraph(
            place,
            (before, "dim"),
            (f"«{text}»", "yellow"),
            (after, "dim"),
            (f"  ({passage.note})" if passage.note else ""),
            indent=indent,
        )
    else:
        yield paragraph((f"“{text}”", "yellow"), note, indent=indent)


def comparison_view(comparison: "Comparison") -> View:
    old, new = comparison.old, comparison.new
    yield paragraph(
        (f"{old.name} to {new.name}", "bold"), f": {old.spoken_words:,} to {new.spoken_words:,} spoken words"
    )
    yield from _text_view(comparison)
    for name, change in comparison.metrics.items():
        if change.judges and abs(change.change) >= _WORTH_EXPLAINING:
            yield Heading(f"{name} {change.change:+.1f}")
            for judge in change.judges:
                yield from judge_view(f"before, {judge}", old.metrics[name].judges[judge])
                yield from judge_view(f"after, {judge}", new.metrics[name].judges[judge])
    yield BLANK
    yield table(
        "Changes",
        [*comparison.metrics.items(), (score_label(new), comparison.score)],
        {
            "Metric": lambda each: each[0],
            ">Before": lambda each: number(each[1].old),
            ">After": lambda each: number(each[1].new),
            ">Change": lambda each: signed(each[1].change),
            ">Disagreement": lambda each: NOTHING if each[1].margin is None else f"±{each[1].margin:.1f}",
            "Verdict": lambda each: each[1].verdict,
        },
    )
    yield BLANK
    yield paragraph((comparison.summary, "bold"))
    yield from paragraphs(card_notes(new))


def _text_view(comparison: "Comparison") -> View:
    parts = comparison.text
    yield Heading("Changes to the text" if any(part.changed for part in parts) else "The words are the same.")
    for place, part in enumerate(parts):
        if part.changed:
            before = "".join(each.new[-_CONTEXT:] for each in parts[max(0, place - 1) : place])
            after = "".join(each.new[:_CONTEXT] for each in parts[place + 1 : place + 2])
            shown: list[Styled] = [(f"…{_one_line(before)} " if before else "", "dim")]
            shown += [(f"[-{_one_line(part.old)}-] ", "red")] if part.old else []
            shown += [(f"{{+{_one_line(part.new)}+}} ", "green")] if part.new else []
            yield paragraph(*shown, (f"{_one_line(after)}…" if after else "", "dim"), indent=2)


def _one_line(text: str) -> str:
    return " ".join(text.split())
