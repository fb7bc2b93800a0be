"""A finished ranking, as it is stored and shown."""

from typing import Literal

from draftjury.frozen import Frozen

Resampled = Literal["drafts", "tasks"]


class Standing(Frozen):
    """One writer's row. None means that the data support no such figure; the board's notes say why."""

    writer: str
    rank: int
    """By Elo. Writers with equal ratings share the better rank."""
    score: float
    """The mean over each cell's drafts, then over tasks."""
    elo: float
    elo_low: float | None
    elo_high: float | None
    """The primary interval: `Standings.primary_interval` says what it resamples."""
    task_low: float | None
    task_high: float | None
    """The interval over other tasks like these."""
    rank_low: int | None
    rank_high: int | None
    """The best and the worst plausible rank, so `rank_low <= rank <= rank_high`."""
    top_k_chance: float | None
    wins: int
    draws: int
    losses: int
    draw_rate: float | None
    score_rank: int
    ranks_disagree: bool
    """Elo and the score give different places, however their ties are broken."""
    separated: bool | None
    """Whether the interval of the lead over the next row lies above zero. None in the last row."""
    gap_low: float | None
    gap_high: float | None


class Standings(Frozen):
    rows: tuple[Standing, ...]
    """Best first."""
    draw_rate: float | None
    seed_error: float
    """The standard deviation of a rating over seeds, as a root mean square over writers."""
    primary_interval: Resampled | None
    """What is resampled for `elo_low`, `elo_high`, the rank ranges, the top-k chances and the gaps."""
    top_k: int
    notes: tuple[str, ...]
