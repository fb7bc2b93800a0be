"""One draft's scorecard."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.wording import counted, number, percent

if TYPE_CHECKING:
    from draftjury.scoring.scorecard import JudgeScore, MetricScore, Passage, Scorecard

_HITS_SHOWN = 12


def show_scorecards(cards: Sequence["Scorecard"]) -> None:
    for card in cards:
        show_scorecard(card)
        print()
    table(
        ["Draft", ">Score", ">Spoken words"],
        [(card.name, number(card.score), f"{card.spoken_words:,}") for card in cards],
    )


def show_scorecard(card: "Scorecard", *, in_full: bool = False) -> None:
    """`in_full` adds the arithmetic and each quote's context, for an auditor."""
    label = "provisional score" if card.provisional else "Writing Score"
    say(
        (f"{card.name}: {label} {card.score:.1f}", "bold"),
        f" ({card.rubric}",
        f", version {card.version})" if card.version else ")",
    )
    say(
        counted(card.spoken_words, "spoken word"),
        f"; the target is {card.word_range}." if card.word_range else ".",
    )
    _show_metrics(card)
    for name, metric in card.metrics.items():
        if metric.judges or in_full:
            heading(f"{name} {metric.score:.1f}")
        if in_full:
            say(_arithmetic(metric), indent=2)
        for judge, given in metric.judges.items():
            show_judge(judge, given, in_full)
    if card.slop:
        _show_passages(f"Stock phrases and patterns: {card.slop_rate:.1f} in 1,000 words", card.slop, in_full)
    if card.copied:
        _show_passages(
            f"Possibly copied from the reference: {percent(card.copied_share)} of the words",
            card.copied,
            in_full,
        )
    if card.format:
        heading("Format rules")
    for rule in card.format:
        say(("pass  ", "green") if rule.passed else ("FAIL  ", "red"), rule.finding, indent=2)
    print()
    show_notes(card)
    if not in_full:
        _show_next_steps(card)


def show_notes(card: "Scorecard") -> None:
    for name, why in card.left_out.items():
        say(f"Left out, with the other weights rescaled: {name}. {why}")
    for note in card.notes:
        say(note)


def show_spoken(card: "Scorecard") -> None:
    say((f"{card.name}: the {card.spoken_words:,} words that count as spoken", "bold"))
    for line in card.spoken_text().splitlines():
        if line.strip():
            say(" ".join(line.split()), indent=2)
    print()


def _show_next_steps(card: "Scorecard") -> None:
    if card.number:
        say(
            (f"Kept as score {card.number}. For its arithmetic: draftjury trace --score {card.number}", "dim")
        )
    if card.advice:
        heading("What would gain most")
    for place, advice in enumerate(card.advice, 1):
        say(
            (f"{place}. {advice.metric}, up to {advice.points:.1f} points. ", "cyan"), advice.change, indent=2
        )
        if advice.reason:
            say(advice.reason, indent=5)
        if advice.quote:
            _show_passage(advice.quote, False, indent=5)
    if among := card.standing:
        print()
        say(
            f"At {card.score:.1f}, it is above {among.lower:,} and below {among.higher:,} of the "
            f"{among.drafts:,} drafts for {card.task} on board {among.board} "
            f"(median {among.median:.1f}, best {among.best:.1f})."
        )


def _show_metrics(card: "Scorecard") -> None:
    judges = list(dict.fromkeys(judge for metric in card.metrics.values() for judge in metric.judges))
    judges = judges if len(judges) > 1 else []
    rows = [
        (
            *(name, number(metric.score), percent(metric.share), number(metric.score * metric.share, 2)),
            *(
                number(metric.judges[judge].calibrated if judge in metric.judges else None)
                for judge in judges
            ),
        )
        for name, metric in card.metrics.items()
    ]
    total = ("total", "", "100%", number(card.score, 2), *([""] * len(judges)))
    print()
    table(["Metric", ">Score", ">Weight", ">Points", *(f">{judge}" for judge in judges)], [*rows, total])


def _arithmetic(metric: "MetricScore") -> str:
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


def show_judge(name: str, given: "JudgeScore", in_full: bool = False) -> None:
    say((f"{name} {given.calibrated:.1f}", "cyan"), f"  {given.explanation}", indent=2)
    if given.probabilities and in_full:
        chances = "  ".join(f"{level}: {chance:.3f}" for level, chance in enumerate(given.probabilities))
        say(f"levels ({given.source})  {chances}; raw = 25 x expected level = {given.raw:.2f}", indent=4)
    if given.line and in_full:
        line = given.line
        say(
            f"calibrated = {line.slope:.4f} x {given.raw:.2f} {line.intercept:+.2f} = {given.calibrated:.2f}",
            indent=4,
        )
    for quote in given.quotes:
        _show_passage(quote, in_full, indent=4)


def _show_passages(title: str, passages: Sequence["Passage"], in_full: bool) -> None:
    heading(title)
    shown = passages if in_full else passages[:_HITS_SHOWN]
    for passage in shown:
        _show_passage(passage, in_full, indent=2)
    if len(shown) < len(passages):
        say(f"and {len(passages) - len(shown)} more", indent=2)


def _show_passage(passage: "Passage", in_full: bool, *, indent: int) -> None:
    before, text, after = (
        re.sub(r"\s+", " ", part) for part in (passage.before, passage.text, passage.after)
    )
    note = (f"  {passage.note}", "dim")
    if in_full:
        place = (f"[{passage.start}:{passage.end}] {passage.match}  ", "dim")
        say(
            place,
            (before, "dim"),
            (f"«{text}»", "yellow"),
            (after, "dim"),
            (f"  ({passage.note})" if passage.note else ""),
            indent=indent,
        )
    else:
        say((f"“{text}”", "yellow"), note, indent=indent)
