"""Rubrics from files: the presets that ship with draftjury, or a user's own."""

import os
from pathlib import Path

from draftjury.datasets.toml import read_toml
from draftjury.errors import InputError
from draftjury.frozen import validated
from draftjury.metrics.rubric import Rubric

PRESETS = Path(__file__).with_name("presets")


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
