"""Where a project keeps things. Reading old boards needs only this, whatever became of its other settings."""

from pathlib import Path

from draftjury.datasets.toml import read_toml
from draftjury.errors import InputError

CONFIG_FILE = "draftjury.toml"
DATABASE_FILE = "draftjury.db"


def is_project(folder: Path) -> bool:
    return (folder / CONFIG_FILE).is_file() or (folder / DATABASE_FILE).is_file()


def enclosing_project() -> Path | None:
    """This folder if it is a project, or else the nearest one above it."""
    return next(filter(is_project, (Path.cwd(), *Path.cwd().parents)), None)


def data_locations(folder: Path) -> list[Path]:
    """Wherever the tasks and drafts may be, even if the rest of the config is faulty."""
    config = folder / CONFIG_FILE
    stated = read_toml(config).get("data") if config.is_file() else None
    names = [
        "tasks",
        "drafts",
        "tasks.jsonl",
        "drafts.jsonl",
        *(stated.values() if isinstance(stated, dict) else ()),
    ]
    return [(folder / str(name)).resolve() for name in names]


def database_location(folder: Path) -> Path | str:
    """The SQLite file, or the PostgreSQL URL."""
    config = folder / CONFIG_FILE
    url = read_toml(config).get("database") if config.is_file() else None
    if url is None:
        return folder / DATABASE_FILE
    if not isinstance(url, str) or not url.startswith(
        ("postgresql://", "postgres://", "postgresql+psycopg://")
    ):
        raise InputError(
            f'{config}: "database" must be a URL such as postgresql://user@host/name. '
            f"Remove it to keep everything in {DATABASE_FILE}."
        )
    return url
