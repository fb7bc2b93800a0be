"""Arenas from anyone's vote table."""

from pathlib import Path

from draftjury.arena.board import ArenaBoard
from draftjury.arena.ranking import rank_votes
from draftjury.datasets.files import read_toml
from draftjury.datasets.tables import TableLike, source_name, table_source
from draftjury.datasets.votes import read_votes
from draftjury.elo.standings import ArenaSettings
from draftjury.errors import InputError
from draftjury.frozen import validated
from draftjury.versions.config import CONFIG_FILE


def rank_arena(
    table: TableLike,
    *,
    prior: float | None = None,
    ridge: float | None = None,
    both_orders: str | None = None,
    cluster: str | None = None,
    refits: int | None = None,
    seed: int | None = None,
    top_k: int | None = None,
    min_games: int | None = None,
    project: Path | str | None = None,
) -> ArenaBoard:
    """Rank the writers in a file, frame or rows of votes. `project` lends its `ArenaSettings`."""
    given = {
        "prior": prior,
        "ridge": ridge,
        "both_orders": both_orders,
        "cluster": cluster,
        "refits": refits,
        "seed": seed,
        "top_k": top_k,
        "min_games": min_games,
    }
    chosen = dict(_project_settings(project).for_new_boards()) | {
        name: value for name, value in given.items() if value is not None
    }
    settings = validated(ArenaSettings, chosen, "The options")
    source = table_source(table)
    board = rank_votes(read_votes(source), settings)
    if not board.rows:
        raise InputError(
            f"{source_name(source)}: no vote gives a win or a tie between two different writers, within "
            "their gates, so there is nothing to rank. Check the writer, winner and gate columns."
        )
    return board


def _project_settings(project: Path | str | None) -> ArenaSettings:
    if project is None or not (config := Path(project, CONFIG_FILE)).is_file():
        return ArenaSettings()
    return validated(
        ArenaSettings, read_toml(config).get("arena", {}).get("rating", {}), f"{config}, [arena.rating]"
    )
