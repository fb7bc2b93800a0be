"""A board's checks, and its agreement with people: the verdict first, then the figures behind them."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from draftjury.views.blocks import (
    BLANK,
    NOTHING,
    Cell,
    Heading,
    Table,
    View,
    paragraph,
    paragraphs,
    table,
    titled,
    writer_cell,
)
from draftjury.views.people import AGREEMENT_KEY as AGREEMENT_KEY
from draftjury.views.people import agreement_table, disagreements_view, people_view, with_interval
from draftjury.wording import counted, dollars, number, percent, signed, some_of

if TYPE_CHECKING:
    from draftjury.checks.report import (
        Agreement,
        BoardVerdict,
        Check,
        CheckReport,
        Checks,
        Conduct,
        EvidenceCheck,
        Halo,
        LengthBias,
        OwnLab,
        Shift,
        Support,
        Unresolved,
    )

_STYLES = {"passed": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}
VERDICT_TONES = {
    "trust": "passed",
    "partly": "warning",
    "too little data": "warning",
    "do not trust": "failed",
}
FIGURES_KEY = (
    "Spearman says how alike two orders are: 1 is the same order, 0 is chance, and -1 is the reverse.",
    "Figures in brackets are an interval: the range in which the true figure probably lies.",
)
_NAMES_SHOWN = 30
_SHIFTS_SHOWN = 4
_ROWS_SHOWN = 12


def verdict_view(verdict: "BoardVerdict") -> View:
    """What `check`, `board` and `run` open with."""
    yield paragraph(
        (f"{verdict.status.capitalize()}.", _STYLES[VERDICT_TONES[verdict.status]]), " ", verdict.sentence
    )
    tiers = tier_lines(verdict)
    yield from paragraphs([tiers_key(verdict)] if tiers else [])
    for label, text in tiers:
        yield paragraph((f"{label}: ", "bold"), text, indent=2)
    for label, text in verdict_lines(verdict):
        yield paragraph((f"{label}: ", "bold"), text)
    yield BLANK


def tier_lines(verdict: "BoardVerdict") -> list[tuple[str, str]]:
    """None where they would lend weight to an order that cannot be relied on."""
    if verdict.status not in ("trust", "partly"):
        return []
    lines = [(f"Tier {at}", some_of(tier, _NAMES_SHOWN)) for at, tier in enumerate(verdict.tiers, 1)]
    if len(lines) > _ROWS_SHOWN:
        lower = sum(map(len, verdict.tiers[_ROWS_SHOWN - 1 :]))
        lines[_ROWS_SHOWN - 1 :] = [(f"Tiers {_ROWS_SHOWN} to {len(lines):,}", counted(lower, "more writer"))]
    return lines


def tiers_key(verdict: "BoardVerdict") -> str:
    key = "A lead is clear when it is too large to be luck."
    if len(verdict.tiers) > 1:
        key += " Each writer is clearly ahead of all in lower tiers."
    else:
        key += " The writers form one tier, as no line across the board has only clear leads over it."
    if verdict.clear_from:
        key += f" Within a tier, {verdict.clear_from:,} places or more is a clear lead; fewer may be luck."
    elif len(verdict.tiers) > 1 and max(map(len, verdict.tiers)) > 1:
        key += " Treat those in one tier as level."
    return key


def verdict_lines(verdict: "BoardVerdict") -> list[tuple[str, str]]:
    lines = []
    if worst := verdict.worst:
        aside = ", which does not bear on the order" * (verdict.status == "trust")
        lines.append((f"Worst finding ({worst.title.lower()}{aside})", worst.sentence))
    if verdict.status != "trust":
        lines.append(("What to do next", verdict.next_step))
    if verdict.skipped:
        lines.append(("Not checked (each check says why)", f"{'; '.join(verdict.skipped).capitalize()}."))
    return lines


def tally(report: "CheckReport") -> str:
    """Such as "1 failed, 3 passed, 6 skipped"."""
    found = Counter(each.status for each in report.all)
    return ", ".join(
        counted(found[status], status) if status == "warning" else f"{found[status]} {status}"
        for status in ("failed", "warning", "passed", "skipped")
        if found[status]
    )


def checks_view(report: "CheckReport") -> View:
    yield from verdict_view(report.verdict)
    yield paragraph((f"Checks: {tally(report)}", "bold"))
    figures = check_figures(report)
    for check, _ in figures:
        yield paragraph((f"{check.status:<9}", _STYLES[check.status]), (check.title, "bold"))
        yield paragraph(check.sentence, indent=9)
    yield from paragraphs(report.notes)
    if report.people:
        yield from people_view(report.people)
        yield from disagreements_view(report.people)
    yield Heading("What to do next")
    yield paragraph(report.verdict.next_step)
    if report.verdict.status != "do not trust":
        yield from filter(None, [unresolved_table(report)])
    yield Heading("The figures behind the checks")
    yield from paragraphs(FIGURES_KEY)
    for check, tables in figures:
        if check is not report.people:
            yield from titled(*tables)


def check_figures(checks: "CheckReport") -> list[tuple["Check", list[Table]]]:
    """Each check, the worst first, with the tables behind it."""
    from draftjury.checks.verdict import worst_first

    reranked = (checks.judges_left_out, checks.tasks_left_out, checks.weights)
    length, own_lab = checks.length, checks.own_lab
    found: list[tuple[Check, list[Table]]] = [
        *((each, [_shifts(each, each.shifts)]) for each in reranked),
        (length, [_length(length), _shifts(length, [length.controlled])]),
        (checks.methods, [_shifts(checks.methods, checks.methods.shifts)]),
        (checks.halo, [_halo(checks.halo)]),
        (checks.agreement, [_judge_pairs(checks.agreement), _habits(checks.agreement)]),
        (own_lab, [_preferences(own_lab), _shifts(own_lab, [own_lab.controlled])]),
        (checks.conduct, [_records(checks.conduct)]),
        (checks.evidence, [_evidence(checks.evidence)]),
        *([(checks.people, [agreement_table(checks.people)])] if checks.people else []),
        *([(checks.support, [_support(checks.support)])] if checks.support else []),
    ]
    tables = {check.title: list(filter(None, each)) for check, each in found}
    return [(check, tables.get(check.title, [])) for check in worst_first(checks)]


def unresolved_table(checks: "Checks") -> Table:
    return table(
        "Neighbours whose order is not settled",
        checks.next_steps.unresolved,
        {
            "Ahead": lambda pair: writer_cell(pair.ahead),
            "Behind": lambda pair: writer_cell(pair.behind),
            ">Score gap": lambda pair: signed(pair.score_gap),
            "What would settle it": _remedy,
            ">New drafts": lambda pair: number(pair.new_drafts, 0),
            ">Cost": lambda pair: NOTHING if pair.cost is None else dollars(pair.cost),
        },
        _ROWS_SHOWN,
    )


def _remedy(pair: "Unresolved") -> str:
    if pair.more is None:
        return "No likely amount of data"
    if pair.remedy == "drafts":
        return f"{counted(pair.more, 'more draft')} a task from each"
    return counted(pair.more, "more task")


def _shifts(check: "Check", shifts: Iterable["Shift | None"]) -> Table:
    return table(
        f"{check.title}: the ranking made again",
        filter(None, shifts),
        {
            "Ranking": lambda each: each.label,
            ">Spearman": lambda each: number(each.spearman, 3),
            ">Largest move": lambda each: counted(each.largest_move, "place"),
            "By": lambda each: each.mover or NOTHING,
            ">Leads lost": lambda each: str(each.overturned),
            "First": lambda each: each.leader or "shared",
        },
        _SHIFTS_SHOWN,
    )


def _length(length: "LengthBias") -> Table:
    gains = [("The panel", length.per_doubling), *length.by_judge.items()] if length.per_doubling else []
    return table(
        "Points gained by a draft twice as long",
        gains,
        {"Judge": lambda each: each[0], ">Points": lambda each: with_interval(each[1], 1)},
        _ROWS_SHOWN,
    )


def _halo(halo: "Halo") -> Table:
    shares = {"All drafts": halo.share, "Apart from writer and task": halo.within_writers}
    shares |= {f"{judge} alone": share for judge, share in halo.by_judge.items()}
    return table(
        "How much of the scores one overall impression explains",
        [name for name, share in shares.items() if share is not None],
        {"Scores": str, ">Share": lambda name: percent(shares[name])},
        _ROWS_SHOWN,
    )


def _judge_pairs(agreement: "Agreement") -> Table:
    return table(
        "Pairs of judges (Spearman)",
        agreement.pairs,
        {
            "Judge": lambda each: each.first,
            "And": lambda each: each.second,
            ">Drafts": lambda each: f"{each.drafts:,}",
            ">On drafts": lambda each: number(each.spearman, 2),
            ">Within tasks": lambda each: number(each.within_tasks, 2),
            ">On writers": lambda each: number(each.writer_spearman, 2),
            ">Gap in points": lambda each: signed(each.mean_gap),
        },
        _ROWS_SHOWN,
    )


def _habits(agreement: "Agreement") -> Table:
    return table(
        "Strictness and spread: how each judge uses the scale",
        sorted(agreement.habits, key=lambda each: each.metric is not None),
        {
            "Judge": lambda each: each.judge,
            "Metric": lambda each: each.metric or "All metrics",
            ">Mean": lambda each: number(each.mean),
            ">Standard deviation": lambda each: number(each.spread),
            ">Against the others": lambda each: signed(each.offset),
        },
        2 * _ROWS_SHOWN,
    )


def _preferences(own_lab: "OwnLab") -> Table:
    return table(
        "Own-lab preference, in points",
        own_lab.preferences,
        {
            "Judge": lambda each: each.judge,
            "Lab": lambda each: each.lab,
            ">Its lab's writers": lambda each: str(each.writers),
            ">Plain": lambda each: signed(each.plain),
            ">Adjusted": lambda each: Cell(
                with_interval(each.points, 1), tone="worse" if each.flagged else ""
            ),
            ">Reaches the score": lambda each: signed(each.reaches_score, 2),
        },
        _ROWS_SHOWN,
    )


def _records(conduct: "Conduct") -> Table:
    return table(
        "Calls, quotes and drift",
        conduct.records,
        {
            "Judge": lambda each: each.judge,
            ">Judgments": lambda each: f"{each.judgments:,}",
            ">Calls": lambda each: f"{each.calls:,}",
            ">Failed": lambda each: f"{each.failed_calls:,}",
            ">Given up": lambda each: f"{each.given_up:,}",
            ">Quotes": lambda each: f"{each.quotes:,}",
            ">Exact": lambda each: percent(each.matches.get("exact")),
            ">Reworded": lambda each: percent(each.matches.get("near")),
            ">Drift": lambda each: Cell(
                signed(each.drift), f"on {each.drift_metric}" * bool(each.drift_metric)
            ),
            ">Cost": lambda each: dollars(each.cost),
        },
        _ROWS_SHOWN,
    )


def _evidence(evidence: "EvidenceCheck") -> Table:
    return table(
        "Answers whose evidence is reused",
        evidence.judges,
        {
            "Judge": lambda each: each.judge,
            ">Drafts read": lambda each: f"{each.drafts:,}",
            ">Same quote for most metrics": lambda each: percent(each.across_metrics),
            ">Same quote for other drafts": lambda each: percent(each.across_drafts),
            ">Stock explanation": lambda each: percent(each.stock),
        },
        _ROWS_SHOWN,
    )


def _support(support: "Support") -> Table:
    shares = support.by_judge
    return table(
        "Marked quotes that support their scores",
        shares,
        {
            "Judge": str,
            ">Share": lambda judge: "{0.value:.0%} ({0.low:.0%} to {0.high:.0%})".format(shares[judge]),
        },
    )
