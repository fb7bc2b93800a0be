"""A board's checks: the verdicts first, then the figures behind them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.cli.views.people import interval, show_people
from draftjury.wording import dollars, number, percent

if TYPE_CHECKING:
    from draftjury.api.checks import CheckReport
    from draftjury.audit.checks.report import Checks, Unresolved

_STYLES = {"passed": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}
_SHIFTS_SHOWN = 4
_ROWS_SHOWN = 12
_JUDGES_SHOWN = 6


def show_checks(report: "CheckReport") -> None:
    for check in report.all:
        say((f"{check.status:<9}", _STYLES[check.status]), (check.title, "bold"))
        say(check.sentence, indent=9)
    for note in report.notes:
        say(note)
    heading("What to do next")
    say(report.next_steps.sentence)
    _section(
        "",
        ["Ahead", "Behind", ">Score gap", "Would settle it", ">New drafts", ">Cost"],
        [
            (
                *(each.ahead, each.behind, f"{each.score_gap:+z.1f}", _remedy(each)),
                *(number(each.new_drafts, 0), "-" if each.cost is None else dollars(each.cost)),
            )
            for each in report.next_steps.unresolved
        ],
    )
    _show_shifts(report)
    _show_judges(report)
    _show_habits(report)
    if report.people:
        show_people(report.people)


def _remedy(pair: "Unresolved") -> str:
    if pair.more is None:
        return "too close"
    return f"+{pair.more} {'a cell, for these two' if pair.remedy == 'drafts' else 'tasks'}"


def _section(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], most: int = _ROWS_SHOWN
) -> None:
    """Without the columns that are empty, and not at all if only the names are left."""
    filled = [at for at in range(len(headings)) if any(row[at] != "-" for row in rows[:most])]
    if len(filled) < 2:
        return
    if title:
        heading(title)
    table([headings[at] for at in filled], [[row[at] for at in filled] for row in rows[:most]])
    if len(rows) > most:
        say(f"--json lists all {len(rows):,}.")


def _show_shifts(checks: "Checks") -> None:
    groups = (checks.judges_left_out, checks.tasks_left_out, checks.weights, checks.methods)
    shifts = [shift for group in groups for shift in group.shifts[:_SHIFTS_SHOWN]]
    shifts += [shift for shift in (checks.length.controlled, checks.own_lab.controlled) if shift]
    _section(
        "The ranking made in other ways, the most disruptive of each kind",
        ["Ranking", ">Spearman", ">Largest move", "By", ">Leads lost", "First"],
        [
            (
                *(each.label, number(each.spearman, 3), str(each.largest_move), each.mover or "-"),
                *(str(each.overturned), each.leader or "shared"),
            )
            for each in shifts
        ],
        most=len(shifts),
    )
    if checks.ranked_by == "games":
        say(
            "On a board this large, these rankings count games won, and so does the one they are set against."
        )


def _show_judges(checks: "Checks") -> None:
    _section(
        "Pairs of judges (Spearman)",
        ["Judge", "Judge", ">Drafts", ">All drafts", ">Within tasks", ">Writers", ">Mean gap"],
        [
            (
                *(each.first, each.second, f"{each.drafts:,}"),
                *(number(value, 2) for value in (each.spearman, each.within_tasks, each.writer_spearman)),
                f"{each.mean_gap:+z.1f}",
            )
            for each in checks.agreement.pairs
        ],
    )
    _section(
        "Each judge, within a writer's drafts",
        ["Judge", ">Points for twice the length", ">One factor explains"],
        [
            (judge, interval(checks.length.by_judge.get(judge), 1), percent(checks.halo.by_judge.get(judge)))
            for judge in dict.fromkeys([*checks.length.by_judge, *checks.halo.by_judge])
        ],
    )
    _section(
        "Own-lab preference, in points",
        ["Judge", "Lab", ">Writers", ">Plain", ">Adjusted", ">Reaches the score"],
        [
            (
                *(each.judge, each.lab, str(each.writers), f"{each.plain:z.1f}"),
                *(interval(each.points, 1), f"{each.reaches_score:z.1f}"),
            )
            for each in checks.own_lab.preferences
        ],
    )
    matches = ("exact", "normalised", "elided", "near")
    _section(
        "Calls, quotes and drift",
        ["Judge", ">Calls", ">Failed", ">Given up", ">Quotes", *(f">{m.title()}" for m in matches), "Drift"],
        [
            (
                each.judge,
                *(f"{count:,}" for count in (each.calls, each.failed_calls, each.given_up, each.quotes)),
                *(percent(each.matches.get(match)) for match in matches),
                "-" if each.drift is None else f"{each.drift:+z.1f} on {each.drift_metric}",
            )
            for each in checks.conduct.records
        ],
    )


def _show_habits(checks: "Checks") -> None:
    habits = checks.agreement.habits
    cells = {
        (each.metric, each.judge): f"{each.mean:.0f} ± {number(each.spread, 0)}"
        + ("" if each.offset is None else f" ({each.offset:+z.1f})")
        for each in habits
    }
    judges = list(dict.fromkeys(each.judge for each in habits))
    metrics = list(dict.fromkeys(each.metric for each in habits))
    shown = judges[:_JUDGES_SHOWN]
    _section(
        "Strictness and spread: mean ± deviation (points above the other judges)",
        ["Metric", *(f">{judge}" for judge in shown)],
        [
            (metric or "all", *(cells.get((metric, judge), "-") for judge in shown))
            for metric in (metrics if len(metrics) > 2 else metrics[1:])
        ],
    )
    if len(judges) > len(shown):
        say(f"--json lists {len(judges)} judges.")
