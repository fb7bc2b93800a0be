"""A draft beside its revision."""

from typing import TYPE_CHECKING

from draftjury.cli.terminal import Styled, heading, say, table
from draftjury.cli.views.scorecard import show_judge, show_notes
from draftjury.wording import number

if TYPE_CHECKING:
    from draftjury.scoring.comparison import Change, Comparison

_CONTEXT = 40
_WORTH_EXPLAINING = 1.0


def show_comparison(comparison: "Comparison") -> None:
    old, new = comparison.old, comparison.new
    say((f"{old.name} to {new.name}", "bold"), f": {old.spoken_words:,} to {new.spoken_words:,} spoken words")
    _show_text(comparison)
    for name, change in comparison.metrics.items():
        if change.judges and abs(change.change) >= _WORTH_EXPLAINING:
            heading(f"{name} {change.change:+.1f}")
            for judge in change.judges:
                show_judge(f"before, {judge}", old.metrics[name].judges[judge])
                show_judge(f"after, {judge}", new.metrics[name].judges[judge])
    print()
    label = "provisional score" if new.provisional else "Writing Score"
    table(
        ["Metric", ">Before", ">After", ">Change", ">Disagreement", "Verdict"],
        [_row(*each) for each in (*comparison.metrics.items(), (label, comparison.score))],
    )
    print()
    say((comparison.summary, "bold"))
    show_notes(new)


def _row(name: str, change: "Change") -> tuple[str, ...]:
    margin = "-" if change.margin is None else f"±{change.margin:.1f}"
    return name, number(change.old), number(change.new), f"{change.change:+.1f}", margin, change.verdict


def _show_text(comparison: "Comparison") -> None:
    parts = comparison.text
    heading("Changes to the text" if any(part.changed for part in parts) else "The words are the same.")
    for place, part in enumerate(parts):
        if part.changed:
            before = "".join(each.new[-_CONTEXT:] for each in parts[max(0, place - 1) : place])
            after = "".join(each.new[:_CONTEXT] for each in parts[place + 1 : place + 2])
            shown: list[Styled] = [(f"…{_one_line(before)} " if before else "", "dim")]
            shown += [(f"[-{_one_line(part.old)}-] ", "red")] if part.old else []
            shown += [(f"{{+{_one_line(part.new)}+}} ", "green")] if part.new else []
            say(*shown, (f"{_one_line(after)}…" if after else "", "dim"), indent=2)


def _one_line(text: str) -> str:
    return " ".join(text.split())
