"""Which intervals a board can honestly carry, and the sentences that say so."""

from draftjury.elo.cells import Grid
from draftjury.elo.settings import RatingSettings
from draftjury.elo.standings import Resampled


def resamplable(grid: Grid) -> tuple[Resampled, ...]:
    """What there is enough of to resample. The first gives the primary interval."""
    if len(grid.writers) == 1:
        return ()
    drafts: tuple[Resampled, ...] = () if _why_not_drafts(grid) else ("drafts",)
    return (*drafts, "tasks") if len(grid.tasks) > 1 else drafts


def board_notes(grid: Grid, settings: RatingSettings) -> list[str]:
    if len(grid.writers) == 1:
        return [
            "There is one writer, so no game was played: the Elo is the starting value, with no interval."
        ]
    notes = [*_floor_notes(grid, settings.floor), *_interval_notes(grid)]
    if settings.interval == "percentile" and resamplable(grid):
        notes.append("The intervals are plain percentiles, which are too narrow with few drafts or tasks.")
    return notes


def _why_not_drafts(grid: Grid) -> str | None:
    if (grid.sizes == 1).all():
        return "Every cell holds a single draft"
    if count := int(((grid.sizes == 1).mean(axis=1) > 0.5).sum()):
        verb = "has" if count == 1 else "have"
        return f"{count:,} of {len(grid.writers):,} writers {verb} mostly single drafts"
    if not grid.moments(grid.scores)[1].any():
        return "Within every cell the drafts have the same score"
    return None


def _interval_notes(grid: Grid) -> list[str]:
    reason, one_task = _why_not_drafts(grid), len(grid.tasks) == 1
    if reason and one_task:
        return [f"{reason} and there is one task, so there is no interval. Add drafts or tasks to get one."]
    if reason:
        return [f"{reason}, so the Elo interval resamples tasks, not drafts."]
    if one_task:
        return ["There is one task, so there is no task interval: the ranking may not hold on another task."]
    return []


def _floor_notes(grid: Grid, floor: float) -> list[str]:
    repeated = grid.sizes > 1
    flat = (repeated & (grid.moments(grid.scores)[1] == 0)).sum(axis=0)
    writers, tasks = grid.sizes.shape
    games = tasks * writers * (writers - 1) // 2
    testable = repeated.sum(axis=0)
    causes = {
        "a side has a single draft": games - int((testable * (testable - 1) // 2).sum()),
        "neither side's drafts vary in score": int((flat * (flat - 1) // 2).sum()),
    }
    return [
        f"The {floor:g}-point floor alone decided {count:,} of {games:,} games, because {cause}."
        for cause, count in causes.items()
        if count
    ]
