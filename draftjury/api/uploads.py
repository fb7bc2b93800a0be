"""What a browser sends to set a project up: published scripts for its house, and API keys."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path, PureWindowsPath

from dotenv import set_key

from draftjury.api.project import Project
from draftjury.api.starters import has_first_panel, init, seat_language_models
from draftjury.datasets.documents import read_document
from draftjury.datasets.files import is_litter
from draftjury.datasets.names import folder_name
from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.scoring.house import read_catalogue, script_files
from draftjury.versions.config import CONFIG_FILE, is_project
from draftjury.versions.setup import environment, read_setup

Upload = tuple[str, bytes]
"""A file's name and content."""

_CATALOGUE = "catalogue"
_LONGEST_STEM = 60
_ESCAPED = re.compile("(?:%[0-9A-F]{2})+")


class AddedScripts(Frozen):
    """The files that joined the catalogue, and those that were left out, each with its reason."""

    scripts: tuple[str, ...]
    skipped: dict[str, str]


def set_up(folder: Path, uploads: Sequence[Upload], preset: str, keys: Mapping[str, str]) -> AddedScripts:
    """`keys` are by their names in the environment. Nothing is written unless all is in order."""
    if is_project(folder):
        raise InputError("This folder is set up already. Add scripts to its house instead.")
    typed = {} if preset == "offline" else _needed_keys(folder, keys)
    readable, skipped = _sorted_out(uploads) if uploads else ([], {})
    save_keys(folder, typed)
    with tempfile.TemporaryDirectory(prefix="draftjury-") as scratch:
        _save(Path(scratch), readable)
        made = init(folder, preset=preset, catalogue=scratch if readable else None)
    return AddedScripts(scripts=made.scripts, skipped=skipped)


def switch_to_language_models(project: Project, keys: Mapping[str, str]) -> None:
    folder = project.folder
    if not has_first_panel(folder):
        raise InputError(f"This project has a panel of its own. Change its judges in {CONFIG_FILE}.")
    save_keys(folder, _needed_keys(folder, keys))
    seat_language_models(folder, "video-script")
    if project.versions():
        project.bump("Language models take the place of the embedded judge.")


def _needed_keys(folder: Path, keys: Mapping[str, str]) -> dict[str, str]:
    if not (typed := _typed_keys(keys)) and not keys.keys() & environment(folder).keys():
        raise InputError("Language models need an API key. Give one, or keep to the embedded judge.")
    return typed


def save_keys(folder: Path, keys: Mapping[str, str]) -> None:
    """A blank one stays as it is."""
    for name, key in _typed_keys(keys).items():
        (folder / ".env").touch(0o600)
        set_key(folder / ".env", name, key)


def _typed_keys(keys: Mapping[str, str]) -> dict[str, str]:
    typed = {name: key.strip() for name, key in keys.items() if key.strip()}
    if not all(key.isascii() and key.isprintable() and " " not in key for key in typed.values()):
        raise InputError("A key has a space or a stray character in it. Paste it again.")
    return typed


def add_scripts(project: Project, uploads: Sequence[Upload]) -> AddedScripts:
    """A project with no house gains one."""
    (readable, skipped), house = _sorted_out(uploads), read_setup(project.folder).config.house
    added = _save(project.folder / (house.catalogue if house else _CATALOGUE), readable)
    if house is None:
        with (project.folder / CONFIG_FILE).open("a", encoding="utf-8") as config:
            config.write(f'\n[house]\ncatalogue = "{_CATALOGUE}"\n')
    return AddedScripts(scripts=tuple(added), skipped=skipped)


def _sorted_out(uploads: Sequence[Upload]) -> tuple[list[Upload], dict[str, str]]:
    """Those that hold a script, and why each of the others does not."""
    with tempfile.TemporaryDirectory(prefix="draftjury-") as scratch:
        folder = Path(scratch)
        wanted = [each for each in uploads if not is_litter(PureWindowsPath(each[0]).name)]
        others = set(_save(folder, wanted)) - set(script_files(folder))
        try:
            found = read_catalogue(folder, read_document)
        except InputError as error:
            raise InputError(str(error).replace(scratch, "What you sent")) from None
        skipped = dict.fromkeys(sorted(others), "it is not a script.")
        return [(name, (folder / name).read_bytes()) for name in found.scripts], found.skipped | skipped


def _save(folder: Path, uploads: Sequence[Upload]) -> list[str]:
    """Under names that are safe, and that replace no other file."""
    folder.mkdir(parents=True, exist_ok=True)
    saved = []
    for name, content in uploads:
        given = PureWindowsPath(name)
        stem = given.stem[:_LONGEST_STEM] or "script"
        stems = chain([stem], (f"{stem} ({number})" for number in count(2)))
        paths = (folder / _ESCAPED.sub("_", folder_name(f"{each}{given.suffix[:10]}")) for each in stems)
        path = next(each for each in paths if not each.exists() or each.read_bytes() == content)
        path.write_bytes(content)
        saved.append(path.name)
    return saved
