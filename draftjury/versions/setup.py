"""A project's folder, read into live judges and the version that its settings amount to."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from draftjury.datasets.documents import read_document
from draftjury.datasets.toml import read_toml
from draftjury.elo.arena_settings import ARENA_RATING_VERSION
from draftjury.elo.settings import RATING_VERSION
from draftjury.errors import InputError
from draftjury.frozen import validated
from draftjury.hashing import hash_json
from draftjury.judges import gates, pairwise
from draftjury.judges.evidence import EvidenceJudge
from draftjury.judges.protocol import Judge
from draftjury.judges.registry import make_judge
from draftjury.metrics import length
from draftjury.metrics.format_rules import FORMAT_VERSION
from draftjury.metrics.load import load_rubric
from draftjury.metrics.measure import MEASURE_VERSION
from draftjury.versions.arena import ArenaMethod
from draftjury.versions.config import Config
from draftjury.versions.folder import CONFIG_FILE
from draftjury.versions.generation import PROMPT_LAYOUT
from draftjury.versions.version import Seat, Version


@dataclass(frozen=True)
class Setup:
    folder: Path
    config: Config
    version: Version
    judges: Mapping[str, Judge]
    env: Mapping[str, str] = field(repr=False)

    def data_path(self, name: str, configured: str | None) -> Path:
        """Where the tasks or drafts are: as configured, or else the folder or .jsonl file of that name."""
        if configured is not None:
            return self.folder / configured
        folder, file = self.folder / name, self.folder / f"{name}.jsonl"
        if file.exists() and folder.is_dir() and any(folder.iterdir()):
            raise InputError(
                f"Both {folder} and {file} exist. Choose one as `{name}` under [data] in {CONFIG_FILE}."
            )
        return file if file.exists() else folder


def read_setup(folder: Path) -> Setup:
    path = folder / CONFIG_FILE
    return _setup(folder, validated(Config, read_toml(path), str(path)), environment(folder))


def offline_setup() -> Setup:
    """What `score` uses outside a project."""
    config = Config.model_validate({"judges": [{"name": "embedded", "provider": "embedded"}]})
    return _setup(Path(), config, {})


def environment(folder: Path) -> dict[str, str]:
    """The folder's .env, with the real environment on top."""
    path = folder / ".env"
    try:
        saved = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {name: value for values in (saved, os.environ) for name, value in values.items() if value}


def _setup(folder: Path, config: Config, env: Mapping[str, str]) -> Setup:
    source = folder / CONFIG_FILE
    rubric = load_rubric(config.rubric, folder).reweighted(config.weights, f"{source}, [weights]")
    rubric = rubric.reformatted(config.format, f"{source}, [format]")
    questions = [metric.question for metric in rubric.metrics if metric.scored_by != "code"]
    judges = {settings.name: make_judge(settings, questions, env) for settings in config.judges}
    style_guide = read_document(folder / config.style_guide).strip() if config.style_guide else None
    compares = any(isinstance(judge, EvidenceJudge) for judge in judges.values())
    version = Version(
        rubric=rubric,
        style_guide=style_guide or None,
        panel=_seats(config, judges),
        measures=MEASURE_VERSION,
        length_zero=length.ZERO_AT_PERCENT,
        rating=config.rating,
        rating_method=RATING_VERSION,
        generation=config.generation,
        prompt_layout=PROMPT_LAYOUT,
        format_method=FORMAT_VERSION,
        arena=config.arena,
        arena_method=ArenaMethod(
            pair_prompt=pairwise.prompt_hash() if compares else None,
            gate_prompt=gates.prompt_hash() if compares and rubric.gates else None,
            rating=ARENA_RATING_VERSION,
        ),
    )
    return Setup(folder, config, version.as_stored(), judges, env)


def _seats(config: Config, judges: Mapping[str, Judge]) -> tuple[Seat, ...]:
    seats = []
    seen: Counter[str] = Counter()
    for settings in sorted(config.judges, key=lambda settings: settings.name):
        judge = judges[settings.name]
        # The same model seated twice is asked twice, rather than having one answer counted twice.
        twins = seen[hash_json(judge.identity)]
        seen[hash_json(judge.identity)] += 1
        identity = judge.identity | ({"twin": twins} if twins else {})
        stored = settings.model_dump(mode="json", exclude_defaults=True)
        seats.append(Seat(name=settings.name, kind=judge.kind, identity=identity, settings=stored))
    return tuple(seats)
