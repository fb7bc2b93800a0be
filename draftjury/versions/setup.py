"""A project's folder, read into live judges and the version that its settings amount to."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from dotenv import dotenv_values

from draftjury.calibration.line import CALIBRATION_VERSION
from draftjury.datasets.documents import Reader, read_document
from draftjury.datasets.files import read_toml
from draftjury.elo.standings import ARENA_RATING_VERSION, RATING_VERSION
from draftjury.errors import InputError
from draftjury.frozen import validated
from draftjury.judges.evidence import EvidenceJudge
from draftjury.judges.pairwise import sample_gate_prompt, sample_pair_prompt
from draftjury.judges.prompts import READER_VERSION
from draftjury.judges.protocol import Judge
from draftjury.judges.registry import make_judge
from draftjury.metrics.format_rules import FORMAT_VERSION
from draftjury.metrics.measure import METRICS_VERSION
from draftjury.metrics.measurements import ZERO_AT_PERCENT
from draftjury.metrics.rubric import load_rubric
from draftjury.metrics.slop import SLOP_LIST
from draftjury.providers.registry import chat_route
from draftjury.providers.route import ChatRoute
from draftjury.text.speech import SPEECH_VERSION
from draftjury.versions import keys
from draftjury.versions.config import CONFIG_FILE, PROMPT_LAYOUT, ArenaMethod, Config, is_filled, usual_places
from draftjury.versions.version import Seat, Version


@dataclass(frozen=True)
class Setup:
    folder: Path
    config: Config
    version: Version
    judges: Mapping[str, Judge]
    env: Mapping[str, str] = field(repr=False)
    read: Reader
    """For the project's documents."""

    @property
    def chat_routes(self) -> dict[str, ChatRoute]:
        """Of the judges who can be asked in words, which leaves out typed judges and plugins."""
        return {name: judge.route for name, judge in self.judges.items() if isinstance(judge, EvidenceJudge)}

    def first_language_model(self) -> ChatRoute | None:
        """A judge comes first, since a writer could favour what suits it."""
        writers = (chat_route(each, self.env) for each in self.config.writers)
        return next(chain(self.chat_routes.values(), writers), None)

    def data_path(self, name: str, configured: str | None) -> Path:
        """Where the tasks or drafts are: as configured, or else the folder or file of that name."""
        if configured is not None:
            return self.folder / configured
        places = (self.folder / each for each in usual_places(self.folder, name, bool(self.config.writers)))
        first, *others = list(filter(is_filled, places)) or [self.folder / name]
        if others:
            raise InputError(
                f"Both {first} and {others[0]} exist. Choose one as `{name}` under [data] in {CONFIG_FILE}."
            )
        return first


def read_setup(folder: Path, read: Reader = read_document) -> Setup:
    path = folder / CONFIG_FILE
    return _setup(folder, validated(Config, read_toml(path), str(path)), environment(folder), read)


def offline_setup(*, meaning: bool = False) -> Setup:
    """What `score` uses outside a project."""
    config = Config.model_validate(
        {"judges": [{"name": "embedded", "provider": "embedded", "meaning": meaning}]}
    )
    return _setup(Path(), config, {}, read_document)


def current_measures() -> str:
    return keys.measures_key(SPEECH_VERSION, METRICS_VERSION, SLOP_LIST)


def environment(folder: Path) -> dict[str, str]:
    """The folder's .env, with the real environment on top."""
    path = folder / ".env"
    try:
        saved = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {name: value for values in (saved, os.environ) for name, value in values.items() if value}


def _setup(folder: Path, config: Config, env: Mapping[str, str], read: Reader) -> Setup:
    source = folder / CONFIG_FILE
    rubric = load_rubric(config.rubric, folder).reweighted(config.weights, f"{source}, [weights]")
    rubric = rubric.reformatted(config.format, f"{source}, [format]")
    rubric = rubric.with_examples(config.examples, f"{source}, [examples]")
    questions = [metric.question for metric in rubric.metrics if metric.scored_by != "code"]
    judges = {settings.name: make_judge(settings, questions, env) for settings in config.judges}
    style_guide = read(folder / config.style_guide).strip() if config.style_guide else None
    compares = any(isinstance(judge, EvidenceJudge) for judge in judges.values())
    version = Version(
        rubric=rubric,
        style_guide=style_guide or None,
        panel=tuple(_seats(config, judges)),
        measures=current_measures(),
        length_zero=ZERO_AT_PERCENT,
        rating=config.rating,
        calibration_method=CALIBRATION_VERSION if len({judge.kind for judge in judges.values()}) > 1 else 1,
        rating_method=RATING_VERSION,
        generation=config.generation,
        prompt_layout=PROMPT_LAYOUT,
        format_method=FORMAT_VERSION,
        arena=config.arena.model_copy(update={"rating": config.arena.rating.for_new_boards()}),
        arena_method=ArenaMethod(
            pair_prompt=keys.prompt_key(sample_pair_prompt()) if compares else None,
            gate_prompt=keys.prompt_key(sample_gate_prompt()) if compares and rubric.gates else None,
            rating=ARENA_RATING_VERSION,
        ),
    )
    return Setup(folder, config, version.as_stored(), judges, env, read)


def _seats(config: Config, judges: Mapping[str, Judge]) -> Iterator[Seat]:
    seen: Counter[str] = Counter()
    for settings in sorted(config.judges, key=lambda settings: settings.name):
        judge = judges[settings.name]
        identity = keys.judge_identity(judge)
        # The same model seated twice is asked twice, rather than having one answer counted twice.
        twins = seen[key := keys.judge_key(identity)]
        seen[key] += 1
        yield Seat(
            name=settings.name,
            kind=judge.kind,
            identity=identity | ({"twin": twins} if twins else {}),
            settings=settings.model_dump(mode="json", exclude_defaults=True),
            reader=1 if judge.route.local else READER_VERSION,
        )
