"""Boards from anyone's score table."""

from collections.abc import Collection
from pathlib import Path

from draftjury.datasets.files import read_toml
from draftjury.datasets.scores import read_scores
from draftjury.datasets.tables import TableLike, table_source
from draftjury.elo.standings import RatingSettings
from draftjury.frozen import validated
from draftjury.scoring.board import Board
from draftjury.scoring.ranking import draft_scores, rank_drafts
from draftjury.versions.config import CONFIG_FILE


def rank(
    table: TableLike,
    *,
    scale: tuple[float, float] | None = None,
    metrics: Collection[str] | None = None,
    seed: int | None = None,
    project: Path | str | None = None,
) -> Board:
    """Rank the writers in a file, frame or rows of scores.

    `scale` is the lowest and highest score, `metrics` the columns of ratings; `project` lends its [rating].
    """
    settings = rating_settings(seed, project)
    drafts = draft_scores(read_scores(table_source(table), scale, metrics))
    reasons = {
        draft: f"Draft {draft.draft} of {draft.task} has {reason}."
        for draft, reason in drafts.incomplete.items()
    }
    return rank_drafts(drafts.scores, reasons, settings, barred={}, notes=drafts.notes)


def rating_settings(seed: int | None, project: Path | str | None) -> RatingSettings:
    settings = RatingSettings()
    if project is not None and (config := Path(project, CONFIG_FILE)).is_file():
        settings = validated(RatingSettings, read_toml(config).get("rating", {}), f"{config}, [rating]")
    return settings if seed is None else validated(RatingSettings, dict(settings, seed=seed), "--seed")
