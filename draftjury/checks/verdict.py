"""One answer to "can I trust this board?", worked out from its rows and checks whenever they are read."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draftjury.checks.report import (
    BoardVerdict,
    Check,
    Checks,
    Conduct,
    EvidenceCheck,
    Halo,
    Interval,
    Support,
    Unresolved,
)
from draftjury.elo.arrays import Floats
from draftjury.elo.standings import RatingSettings, Standing
from draftjury.wording import counted

# Fewer calls or quotes than this say nothing of a habit.
ENOUGH_CALLS = 20
# A check for bias passes only if its interval rules out this many points.
_LARGE_LENGTH_BIAS = 5.0
_LARGE_LAB_BIAS = 3.0
_RERANKINGS = ("judges_left_out", "tasks_left_out", "weights", "methods")


def clear_leads(rows: Sequence[Standing]) -> NDArray[np.bool_]:
    """[ahead, behind], in the board's order: where a lead is too large to be luck."""
    gap, down, up = _gaps(rows)
    clear = np.triu(gap > down + up, 2)
    # The board has tested neighbours itself, and a chain of clear leads is a clear lead.
    chain = np.cumsum([0, *(not row.separated for row in rows[:-1])])
    clear |= np.triu(chain[:, np.newaxis] == chain, 1)
    beyond = clear | (gap > np.hypot(down, up))
    for cut in (place for place, row in enumerate(rows, 1) if row.separated):
        if beyond[:cut, cut:].all():
            clear[:cut, cut:] = True
    return clear


def _gaps(rows: Sequence[Standing]) -> tuple[Floats, Floats, Floats]:
    """[ahead, behind]: the lead, and how far the two writers' intervals reach toward each other."""
    ratings = [(row.elo, row.elo_low, row.elo_high) for row in rows]
    elo, low, high = np.array(ratings, dtype=float).reshape(-1, 3).T
    return elo[:, np.newaxis] - elo, (elo - low)[:, np.newaxis], high - elo


def writers_differ(rows: Sequence[Standing], confidence: float) -> bool:
    """Among many equal writers the luckiest and the unluckiest are far apart, so all pairs share the risk."""
    gap, down, up = _gaps(rows)
    tail, quantile = (1 - confidence) / 2, NormalDist().inv_cdf
    widening = quantile(tail / max(1, math.comb(len(rows), 2))) / quantile(tail)
    beyond = np.triu(gap > np.maximum(down + up, widening * np.hypot(down, up)), 2)
    return any(row.separated for row in rows) or bool(beyond.any())


def _tiers(clear: NDArray[np.bool_]) -> list[range]:
    """A tier ends where everyone so far is clearly ahead of everyone else."""
    last_rival = len(clear) - 1 - (~clear)[:, ::-1].argmax(axis=1)
    ends = (np.flatnonzero(np.maximum.accumulate(last_rival) == np.arange(len(clear))) + 1).tolist()
    return [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def _clear_from(clear: NDArray[np.bool_], tiers: Sequence[range]) -> int | None:
    ahead, behind = np.nonzero(~clear)
    places = int((behind - ahead).max()) + 1
    return places if places < max(map(len, tiers)) else None


def with_doubts(checks: Checks, rows: Sequence[Standing], settings: RatingSettings) -> Checks:
    """The checks as they are shown: one that found nothing, but had too little to go on, has not passed."""
    changes: dict[str, Any] = {
        name: getattr(checks, name).model_copy(update={"status": "skipped", "sentence": why})
        for name, why in _doubts(checks, rows)
        if getattr(checks, name).status == "passed"
    }
    if unresolved := checks.next_steps.unresolved:
        sentence = settling(unresolved, len(rows) - 1, settings.floor)
        changes["next_steps"] = checks.next_steps.model_copy(update={"sentence": sentence})
    return checks.model_copy(update=changes)


def _doubts(checks: Checks, rows: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    if not any(row.separated for row in rows):
        for name in _RERANKINGS:
            yield name, "No writer is clear of the next, so there is no settled order to test."
    if (slope := checks.length.per_doubling) and max(-slope.low, slope.high) > _LARGE_LENGTH_BIAS:
        yield "length", f"Twice the length goes with {_too_wide(slope)}; add drafts that differ in length."
    widest = max(checks.own_lab.preferences, key=lambda each: each.points.high, default=None)
    if widest and widest.points.high > _LARGE_LAB_BIAS:
        yield "own_lab", f"{widest.judge} gives its own lab {_too_wide(widest.points)}; add writers or tasks."
    if all(max(each.calls, each.quotes) < ENOUGH_CALLS for each in checks.conduct.records):
        yield "conduct", "The judges have answered too few times to show a habit; add drafts."


def _too_wide(points: Interval) -> str:
    return f"anything from {points.low:+z.1f} to {points.high:+z.1f} points, so the data cannot tell"


def settling(unresolved: Sequence[Unresolved], neighbours: int, floor: float) -> str:
    """What it would take to separate the neighbours whom the board does not."""
    if not unresolved:
        return "Every writer is clear of the next, so the order needs no more data."
    count = len(unresolved)
    found = f"The order of {count:,} of {counted(neighbours, 'pair')} of neighbours is not settled"
    first = next((each for each in unresolved if each.more), None)
    if first is None:
        if all(abs(each.score_gap) <= floor for each in unresolved):
            return f"{found}. The scores are all but equal, so more data is unlikely to help: call it a tie."
        return f"{found}, and settling it would take over ten times the data: leave it open."
    plural = "s" * (first.more != 1)
    what = f"draft{plural} from each on every task" if first.remedy == "drafts" else f"task{plural}"
    cost = f", about ${max(first.cost, 0.01):,.2f}" if first.cost else ""
    return (
        f"{found}; if the gap between {first.ahead} and {first.behind} is real, about {first.more:,} more "
        f"{what} should settle it ({first.new_drafts:,} new drafts{cost})."
    )


def bears_on_order(checks: Checks, check: Check) -> bool:
    """Whether this check's warning could mean that the writers are in the wrong order."""
    for bias in (checks.length, checks.own_lab):
        if check is bias:
            return bool(bias.controlled and bias.controlled.overturned)
    return not isinstance(check, Halo | Conduct | EvidenceCheck | Support)


def worst_first(checks: Checks, others: Sequence[Check] = ()) -> list[Check]:
    statuses = ["failed", "warning", "passed", "skipped"]
    return sorted(
        (*checks.all, *others),
        key=lambda each: (
            statuses.index(each.status),
            each.status == "warning" and not bears_on_order(checks, each),
        ),
    )


def board_verdict(
    rows: Sequence[Standing], confidence: float, checks: Checks, others: Sequence[Check] = ()
) -> BoardVerdict:
    """`checks` have been through `with_doubts`, and `others` are those against people's marks."""
    clear = clear_leads(rows) & writers_differ(rows, confidence)
    places = _tiers(clear) if rows else []
    tiers = tuple(tuple(rows[place].writer for place in tier) for tier in places)
    clear_from = _clear_from(clear, places) if rows else None
    ordered = worst_first(checks, others)
    worst, next_step = ordered[0], checks.next_steps.sentence
    status: Any
    if worst.status == "failed":
        status = "do not trust"
        sentence = f'The check "{worst.title}" failed, so rely on no lead here, however large or steady.'
        next_step = "Put that right, then make the board again. More drafts will not help."
    elif not clear.any():
        status, sentence = "too little data", _no_lead(rows)
    elif worst.status == "warning" and bears_on_order(checks, worst):
        status = "partly"
        sentence = f'{_leads(rows, tiers, clear)}; but the warning "{worst.title}" puts even that in doubt.'
        next_step = (
            "Look into that warning."
            if len(tiers) == len(rows)
            else f"Look into that warning first. {next_step}"
        )
    elif len(tiers) < len(rows):
        status, sentence = "partly", f"{_leads(rows, tiers, clear)}."
    else:
        status = "trust"
        sentence = f"{_leads(rows, tiers, clear)}, and no check that could be made puts that in doubt."
    return BoardVerdict(
        status=status,
        sentence=sentence,
        tiers=tiers,
        clear_from=clear_from,
        worst=Check(title=worst.title, status=worst.status, sentence=worst.sentence)
        if worst.status in ("failed", "warning")
        else None,
        next_step=next_step,
        skipped=tuple(each.title for each in ordered if each.status == "skipped"),
    )


def _no_lead(rows: Sequence[Standing]) -> str:
    if len(rows) < 2:
        return "Fewer than two writers are ranked, so there is no lead to rely on."
    if all(row.elo_low is None for row in rows):
        return "There are too few drafts to measure luck, so rely on no lead yet, however large it looks."
    return "No lead here can be told from luck, so rely on none, nor on the ranks and chances shown."


def _leads(rows: Sequence[Standing], tiers: Sequence[Sequence[str]], clear: NDArray[np.bool_]) -> str:
    if len(tiers) == len(rows):
        return f"Every ranked writer is clearly ahead of the next, with {rows[0].writer} first"
    if len(tiers) > 1:
        first = f"{tiers[0][0]} is clearly first" if len(tiers[0]) == 1 else "No one is clearly first"
        return f"{first}; the order of the {len(tiers):,} tiers is settled, and the order within them is not"
    ahead = int(clear.any(axis=1).argmax())
    behind = int(np.flatnonzero(clear[ahead])[-1])
    example = f"{rows[ahead].writer} over {rows[behind].writer}"
    return f"No one is clearly first, and only some leads are clear, such as that of {example}"
