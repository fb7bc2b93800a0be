"""New projects: an empty one from a preset, or the bundled example."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from draftjury.api.project import Project, open_project
from draftjury.datasets.documents import read_document
from draftjury.datasets.files import decode, read_toml
from draftjury.datasets.model import Task
from draftjury.errors import InputError, unknown_name
from draftjury.metrics.rubric import preset_names
from draftjury.runner.jobs import Estimate
from draftjury.scoring.cohort import opened
from draftjury.scoring.house import house_of, read_catalogue, script_files
from draftjury.scoring.tasks import with_project_rules
from draftjury.versions.config import CONFIG_FILE, DATABASE_FILE, ArenaRules, is_project
from draftjury.versions.setup import environment

EXAMPLES = Path(__file__).parents[1] / "examples"
EXAMPLE = EXAMPLES / "demo"
_CATALOGUE = "catalogue"
_PRIVATE_FILES = (".env", f"{DATABASE_FILE}*", f".{DATABASE_FILE}.*lock", "/report/")


@dataclass(frozen=True)
class _Starter:
    key: str
    settings: Mapping[str, str]


_EMBEDDED = {"name": "embedded", "provider": "embedded"}
_LANGUAGE_MODELS = (
    _Starter(
        "ANTHROPIC_API_KEY",
        {
            "name": "opus",
            "provider": "anthropic",
            "model": "claude-opus-5-5",
            "lab": "anthropic",
            "effort": "medium",
        },
    ),
    _Starter(
        "OPENAI_API_KEY",
        {"name": "sol", "provider": "openai", "model": "gpt-6.1-sol", "lab": "openai", "effort": "medium"},
    ),
    _Starter(
        "ZAI_API_KEY",
        {
            "name": "glm",
            "provider": "compatible",
            "model": "glm-5.3-flash",
            "lab": "zai",
            "effort": "high",
            "base_url": "https://api.z.ai/api/paas/v4",
            "api_key_env": "ZAI_API_KEY",
        },
    ),
)
_JEV = {"name": "jev", "provider": "typesafe", "model": "jev-1.14.0", "lab": "typesafe"}
_PANEL = (*_LANGUAGE_MODELS, _Starter("TYPESAFE_API_KEY", _JEV))
# A typed judge cannot compare a pair, so the presets that are made for arenas seat none.
_PANELS = {"offline": (), "ad-script": _LANGUAGE_MODELS, "short-form": _LANGUAGE_MODELS}


@dataclass(frozen=True)
class NewProject:
    """What `init` made."""

    project: Project
    judges: tuple[str, ...]
    missing_keys: tuple[str, ...]
    """Needed by the judges on the panel, and not set yet."""
    scripts: tuple[str, ...] = ()
    """In the house's catalogue."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """The files that were left out of it, each with its reason."""


def init(
    folder: Path | str = ".",
    *,
    preset: str = "offline",
    example: bool = False,
    catalogue: Path | str | None = None,
) -> NewProject:
    """Start a project. A hosted panel gets the judges whose keys are set, or all of them if none is.

    `example` adds model-written tasks and drafts that suit the preset. `catalogue` is a folder of published
    scripts, which become the house; they are copied, unless they are inside `folder` already.
    """
    path = Path(folder)
    if preset not in preset_names():
        raise unknown_name("preset", preset, "in this release", preset_names())
    if is_project(path):
        raise InputError(
            f"{path.resolve()} is a project already. Edit its {CONFIG_FILE}, or choose another folder."
        )
    env = environment(path)
    found = None if catalogue is None else read_catalogue(Path(catalogue), read_document)
    if example:
        _copy(EXAMPLES / preset if (EXAMPLES / preset).is_dir() else EXAMPLE, path)
    seated, tables = _panel_of(preset, env)
    if catalogue is not None and found:
        kept = json.dumps(_adopt(Path(catalogue), found.scripts, path), ensure_ascii=False)
        tables.append(f"[house]\ncatalogue = {kept}  # your published scripts; add each new one there\n")
    for name in ("tasks", "drafts"):
        if not (path / f"{name}.jsonl").exists():
            (path / name).mkdir(parents=True, exist_ok=True)
    _ignore_private_files(path)
    (path / CONFIG_FILE).write_text("\n".join([f'rubric = "{preset}"\n', *tables]), encoding="utf-8")
    names = tuple(judge.settings["name"] for judge in seated) or (_EMBEDDED["name"],)
    made = NewProject(open_project(path), names, tuple(judge.key for judge in seated if judge.key not in env))
    if found is None:
        return made
    with opened(path, made.project.location) as (_, setup):
        with_project_rules(setup, Task(id="house", brief=""), house_of(setup))  # Writes the house's files.
    return replace(made, scripts=tuple(found.scripts), skipped=found.skipped)


def _panel_of(preset: str, env: Mapping[str, str]) -> tuple[Sequence[_Starter], list[str]]:
    """The judges that are seated, and the config's tables for them."""
    panel = _PANELS.get(preset, _PANEL)
    seated = [judge for judge in panel if judge.key in env] or panel
    tables = [_table(judge.settings) if judge in seated else _benched(judge) for judge in panel] or [
        _table(_EMBEDDED)
    ]
    comparing = sum(judge in _LANGUAGE_MODELS for judge in seated)
    if 0 < comparing < ArenaRules().judges:
        tables.append(f"[arena]\njudges = {comparing}  # for each pair; raise it as you seat more\n")
    return seated, tables


def has_first_panel(folder: Path) -> bool:
    """Whether it still has the rubric and the one judge that `init` gives by default."""
    config = read_toml(folder / CONFIG_FILE)
    return config.get("rubric") == "offline" and config.get("judges") == [_EMBEDDED] and "arena" not in config


def seat_language_models(folder: Path, preset: str) -> None:
    """In place of the first panel. The rest of the config stays as it was written."""
    import tomlkit

    path = folder / CONFIG_FILE
    config = tomlkit.parse(decode(path.read_bytes()))
    config["rubric"] = preset
    del config["judges"]
    tables = _panel_of(preset, environment(folder))[1]
    path.write_text("\n".join([config.as_string(), *tables]), encoding="utf-8", newline="")


def unpaid_house(project: Project) -> Estimate | None:
    """What the house range still has to cost, unless that is nothing."""
    owed = None if project.house_range() else project.estimate_house()
    return owed if owed and owed.calls else None


def _adopt(source: Path, scripts: Collection[str], folder: Path) -> str:
    """Where the catalogue is, from inside the project."""
    if folder.resolve() in source.resolve().parents:
        return source.resolve().relative_to(folder.resolve()).as_posix()
    target, files = folder / _CATALOGUE, script_files(source)
    if target.exists() and any(target.iterdir()):
        raise InputError(
            f"{target.resolve()} is not empty. Give it as the folder of scripts, or move it away."
        )
    for name in scripts:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files[name], target / name)
    return _CATALOGUE


def demo(folder: Path | str = "draftjury-demo") -> Project:
    """Copy the bundled example, unless the folder holds it already. No file is ever overwritten."""
    path = Path(folder)
    marker = path / "README.md"
    if not (
        is_project(path) and marker.is_file() and marker.read_bytes() == (EXAMPLE / "README.md").read_bytes()
    ):
        _copy(EXAMPLE, path)
    return open_project(path)


def _copy(example: Path, folder: Path) -> None:
    if folder.exists() and any(each.name not in (".env", ".git", ".gitignore") for each in folder.iterdir()):
        raise InputError(f"{folder.resolve()} is not empty. Give the example a new folder.")
    # Copying the modes too would leave a read-only project where the package is read-only.
    for source in filter(Path.is_file, example.rglob("*")):
        target = folder / source.relative_to(example)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _table(settings: Mapping[str, str]) -> str:
    return "[[judges]]\n" + "".join(f'{key} = "{value}"\n' for key, value in settings.items())


def _benched(judge: _Starter) -> str:
    lines = [
        f"To seat this judge, set {judge.key} and remove the # from these lines.",
        *_table(judge.settings).splitlines(),
    ]
    return "".join(f"# {line}\n" for line in lines)


def _ignore_private_files(folder: Path) -> None:
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:
        file.write("".join(["\n" if file.tell() else "", *(f"{name}\n" for name in _PRIVATE_FILES)]))
