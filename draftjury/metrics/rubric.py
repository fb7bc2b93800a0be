"""The rubric: what is scored, by whom, and how much it counts; from a preset or from a file."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from draftjury.datasets.files import read_toml
from draftjury.errors import InputError
from draftjury.frozen import Frozen, validated
from draftjury.metrics.format_rules import FormatRules

COMPUTED_METRICS = ("length", "slop")
MAX_WEIGHT = 1_000_000
Needs = tuple[Literal["brief", "research", "reference"], ...]


PRESETS = Path(__file__).with_name("presets")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("this is blank. Write its text")
    return text


def _five_and_distinct(levels: tuple[str, ...]) -> tuple[str, ...]:
    if len(levels) != 5:
        raise ValueError(f"there are {len(levels)} levels. Describe exactly five, from worst to best")
    if len(set(levels)) < 5:
        raise ValueError("two levels have the same words. Say what sets each apart")
    return levels


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(
            'use lower-case letters, digits and "_", starting with a letter, as in "visual_cues"'
        )
    return name


Filled = Annotated[str, AfterValidator(_not_blank)]
PlainName = Annotated[str, AfterValidator(_plain_name)]
Levels = Annotated[tuple[Filled, ...], AfterValidator(_five_and_distinct)]


class Example(Frozen):
    """A passage that shows judges what a level means."""

    passage: Filled
    level: Annotated[int, Field(ge=1, le=5, strict=True)]
    """From 1, the worst, to 5."""
    why: Filled


class Question(Frozen):
    """All that a judge sees of a metric. `levels` run from worst to best."""

    name: str
    rewards: str
    levels: Levels
    examples: tuple[Example, ...] = ()


class Metric(Frozen):
    name: PlainName
    weight: Annotated[float, Field(ge=0, le=MAX_WEIGHT, strict=True)]
    rewards: Filled
    levels: Levels
    scored_by: Literal["judges", "code", "both"] = "judges"
    """Code scores the metrics named `length` and `slop`; "both" is half judges and half code."""
    needs: Needs = ()
    examples: tuple[Example, ...] = ()

    @model_validator(mode="after")
    def _code_can_score_it(self) -> Self:
        if self.scored_by != "judges" and self.name not in COMPUTED_METRICS:
            computed = " and ".join(COMPUTED_METRICS)
            raise ValueError(f'code scores only {computed}, not "{self.name}". Set scored_by = "judges"')
        if self.scored_by == "code" and self.examples:
            raise ValueError(f'code alone scores "{self.name}", and reads no examples. Remove them')
        return self

    @property
    def question(self) -> Question:
        return Question(name=self.name, rewards=self.rewards, levels=self.levels, examples=self.examples)


class Gate(Frozen):
    """A rule that a judge passes or fails a draft on. In an arena, a failing draft loses to a passing one."""

    name: PlainName
    rule: Filled
    needs: Needs = ()


class Rubric(Frozen):
    name: Filled
    description: str = ""
    metrics: tuple[Metric, ...]
    """In an arena, the judged ones are the reasons for preferring a draft."""
    gates: tuple[Gate, ...] = ()
    format: FormatRules = FormatRules()

    @model_validator(mode="after")
    def _can_give_a_score(self) -> Self:
        for kind, members in (("metrics", self.metrics), ("gates", self.gates)):
            for name, count in Counter(member.name for member in members).items():
                if count > 1:
                    raise ValueError(f'{count} {kind} are named "{name}". Give each its own name')
        if not any(metric.weight > 0 for metric in self.metrics):
            raise ValueError("no metric has a weight above 0, so nothing would be scored. Give one a weight")
        return self

    def reweighted(self, weights: Mapping[str, float], source: str) -> "Rubric":
        """This rubric with some weights replaced. `source` says where the user wrote them."""
        choices = self._expect_metrics(weights, source)
        for name, weight in weights.items():
            if not 0 <= weight <= MAX_WEIGHT:
                raise InputError(f'{source}: "{name}" weighs {weight:g}. Give 0 to {MAX_WEIGHT:,}; {choices}')
        metrics = [dict(metric, weight=weights.get(metric.name, metric.weight)) for metric in self.metrics]
        return validated(Rubric, dict(self, metrics=metrics), source)

    def with_examples(self, examples: Mapping[str, Sequence[Example]], source: str) -> "Rubric":
        """This rubric with more examples, by metric, after its own."""
        self._expect_metrics(examples, source)
        metrics = [
            dict(metric, examples=(*metric.examples, *examples.get(metric.name, ())))
            for metric in self.metrics
        ]
        return validated(Rubric, dict(self, metrics=metrics), source)

    def _expect_metrics(self, given: Iterable[str], source: str) -> str:
        """Gives the clause that lists the metrics."""
        names = [metric.name for metric in self.metrics]
        choices = f'the metrics of "{self.name}" are: {", ".join(names)}.'
        for name in given:
            if name not in names:
                raise InputError(f'{source}: unknown metric "{name}". Correct or remove it; {choices}')
        return choices

    def reformatted(self, rules: Mapping[str, object], source: str) -> "Rubric":
        """This rubric with some format rules replaced."""
        return self.model_copy(
            update={"format": validated(FormatRules, {**dict(self.format), **rules}, source)}
        )


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_rubric(name_or_path: str, folder: Path) -> Rubric:
    """The preset of that name, or else the file at that path, taken from `folder` if it is relative."""
    path = PRESETS / f"{name_or_path}.toml" if name_or_path in preset_names() else folder / name_or_path
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(
            f'The rubric "{name_or_path}" is not a preset, and there is no file {path}. '
            f"Give the path of a rubric file, or one of: {', '.join(preset_names())}."
        )
    return validated(Rubric, {"name": path.stem} | read_toml(path), str(path))
