"""Judges that other packages add through an entry point."""

from collections.abc import Mapping
from typing import get_args

from draftjury.errors import InputError
from draftjury.judges.in_process import Scorer
from draftjury.judges.protocol import Kind
from draftjury.judges.settings import KINDS, JudgeSettings

GROUP = "draftjury.judges"


def load_plugin(settings: JudgeSettings, env: Mapping[str, str]) -> Scorer:
    """Only the plugin that is named is imported, so a broken one harms no project that does without it."""
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    named = [point for point in installed if point.name.lower() == settings.provider]
    where = f'Judge "{settings.name}" has provider "{settings.provider}"'
    if not named:
        choices = ", ".join([*KINDS, *sorted(installed.names)])
        raise InputError(f"{where}, which is unknown. Install its plugin, or choose one of: {choices}.")
    if len(named) > 1:
        rivals = " and ".join(sorted(point.value for point in named))
        raise InputError(f"{where}, a name claimed by the plugins {rivals}. Uninstall all but one.")
    try:
        return _checked(named[0].load()(settings, env))
    except InputError as error:
        raise InputError(f'Judge "{settings.name}": {error}') from error
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{where}, whose plugin {named[0].value} is broken ({type(error).__name__}: {error}). "
            "Repair or reinstall it, or remove the judge."
        ) from error


def _checked(scorer: Scorer) -> Scorer:
    if scorer.kind not in get_args(Kind):
        raise TypeError('kind must be "evidence" or "typed"')
    if not isinstance(scorer.version, str) or not scorer.version:
        raise TypeError("version must be a string")
    if not callable(scorer.answer):
        raise TypeError("answer must be a method")
    return scorer
