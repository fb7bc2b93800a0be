"""draftjury.toml as its author wrote it, and where a project keeps things."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    StringConstraints,
    model_validator,
)

from draftjury.datasets.files import is_litter, read_toml
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import ArenaSettings, EligibilityRules, RatingSettings
from draftjury.errors import InputError
from draftjury.frozen import Frozen, Json, validated
from draftjury.judges.protocol import JudgeSettings
from draftjury.metrics.rubric import Example
from draftjury.providers.settings import RouteSettings

CONFIG_FILE = "draftjury.toml"
DATABASE_FILE = "draftjury.db"
PUBLISHED_FILE = "draftjury.published"

# Raise this when the layout of the writers' prompt changes.
PROMPT_LAYOUT = 1
DEFAULT_PROMPT = (
    "Write the piece that the brief asks for. Follow the style guide if there is one. "
    "Where there is a research packet, take your facts from it and invent none. "
    "Reply with the finished piece alone: no preface, notes or word count."
)


Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def is_project(folder: Path) -> bool:
    return (folder / CONFIG_FILE).is_file() or (folder / DATABASE_FILE).is_file()


def enclosing_project() -> Path | None:
    """This folder if it is a project, or else the nearest one above it."""
    return next(filter(is_project, (Path.cwd(), *Path.cwd().parents)), None)


def data_locations(folder: Path) -> list[Path]:
    """Wherever the tasks, drafts and published scripts may be, even if the rest of the config is faulty."""
    config = read_toml(path) if (path := folder / CONFIG_FILE).is_file() else {}
    tables = [table for name in ("data", "house") if isinstance(table := config.get(name), dict)]
    stated = [value for table in tables for value in table.values() if isinstance(value, str)]
    usual = [
        place
        for name in ("tasks", "drafts")
        for place in usual_places(folder, name, bool(config.get("writers")))
    ]
    return [(folder / name).resolve() for name in (*usual, "house.toml", "house-voice", *stated)]


def usual_places(folder: Path, name: str, has_writers: bool) -> list[str]:
    """A table counts only where there is nothing else, so that an export never becomes an input."""
    from draftjury.datasets.folders import TABLE_SUFFIXES

    places = [name, f"{name}.jsonl"]
    has_others = (has_writers and name == "drafts") or any(is_filled(folder / each) for each in places)
    return places if has_others else [*places, *(f"{name}{ending}" for ending in sorted(TABLE_SUFFIXES))]


def is_filled(path: Path) -> bool:
    return any(not is_litter(each.name) for each in path.iterdir()) if path.is_dir() else path.exists()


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


class Generation(Frozen):
    drafts: Annotated[int, Field(ge=1, le=100)] = 5
    """How many drafts each writer makes for each task."""
    prompt: Annotated[str, Field(min_length=1)] = DEFAULT_PROMPT
    effort: str | None = None
    """With `temperature`, the default for writers that set none."""
    temperature: NonNegativeFloat | None = None


class ArenaRules(Frozen):
    """The [arena] table of draftjury.toml."""

    anchors: Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))] = ()
    """Every writer meets only these. With none, every writer meets every other."""
    drafts: Annotated[int, Field(ge=1, strict=True)] | None = None
    """How many of a cell's drafts play. None is all."""
    judges: Annotated[int, Field(ge=1, le=100, strict=True)] = 3
    """For each pair."""
    exclude: Literal["lab", "writer"] = "lab"
    """Who may not judge a draft: any model from its writer's lab, or only the writer itself."""
    rating: ArenaSettings = ArenaSettings()
    people: EligibilityRules = EligibilityRules()


class ArenaMethod(Frozen):
    """What this release brings to an arena."""

    pair_prompt: str | None
    gate_prompt: str | None
    """Hashes. None where the project can have no use for the prompt."""
    rating: int


class DataPaths(Frozen):
    tasks: str | None = None
    drafts: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """For tables: our name for a column, and the heading that the file gives it."""


class HouseSettings(Frozen):
    catalogue: str
    """The folder of the team's published scripts."""


class PublishSettings(Frozen):
    """What a report, a leaderboard and a bundle show the public."""

    rubric: bool = True
    """Its wording. The metrics' names and weights always show."""
    briefs: bool = True
    drafts: bool = True
    task_names: bool = True


class GivenUp(Frozen):
    """A draft that a maintainer records as failed, so that a board need not wait for it."""

    task: str
    writer: str
    draft: Annotated[str, BeforeValidator(str)]
    reason: Reason

    @property
    def id(self) -> DraftId:
        return DraftId(self.task, self.writer, self.draft)


def _known_layout(layout: str | None) -> str | None:
    from draftjury.text.speech import check_layout

    return check_layout(layout)


class Config(Frozen):
    rubric: str = "offline"
    style_guide: str | None = None
    database: Annotated[str | None, Field(repr=False)] = None
    layout: Annotated[str | None, AfterValidator(_known_layout)] = None
    data: DataPaths = DataPaths()
    house: HouseSettings | None = None
    weights: dict[str, Annotated[float, Field(strict=True)]] = Field(default_factory=dict)
    format: Json = Field(default_factory=dict)
    judges: Annotated[tuple[JudgeSettings, ...], Field(min_length=1)]
    writers: tuple[RouteSettings, ...] = ()
    generation: Generation = Generation()
    rating: RatingSettings = RatingSettings()
    arena: ArenaRules = ArenaRules()
    examples: dict[str, tuple[Example, ...]] = Field(default_factory=dict)
    publish: PublishSettings = PublishSettings()
    labs: dict[str, str] = Field(default_factory=dict)
    retired: dict[str, Reason] = Field(default_factory=dict)
    failed: tuple[GivenUp, ...] = ()

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for role, members in (("judges", self.judges), ("writers", self.writers)):
            for name, count in Counter(member.name for member in members).items():
                if count > 1:
                    raise ValueError(f'{count} {role} are named "{name}". Give each its own name')
        if any(judge.name == "code" for judge in self.judges):
            raise ValueError('a judge is named "code", which exports keep for computed metrics. Rename it')
        return self


def publish_settings(folder: Path | None) -> PublishSettings:
    if folder is None or not (config := folder / CONFIG_FILE).is_file():
        return PublishSettings()
    return validated(PublishSettings, read_toml(config).get("publish", {}), f"{config}, [publish]")
