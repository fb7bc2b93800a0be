"""The house: a team's published scripts, the phrases that recur in them, and the sample that judges see.

Both of the last two are kept as files, so that neither a new script nor a new release changes what a judge is
asked, which would be paid for again.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from mimetypes import guess_type
from pathlib import Path
from statistics import median

from draftjury.datasets.documents import DOCUMENT_SUFFIXES, Reader
from draftjury.datasets.files import decode, entries, read_toml
from draftjury.datasets.model import Phrases
from draftjury.errors import InputError
from draftjury.frozen import Frozen, validated
from draftjury.metrics.overlap import runs
from draftjury.scoring.recurring import enough_uses, learn_phrases
from draftjury.text.speech import spoken
from draftjury.text.words import count_words, fold, sentences
from draftjury.versions.setup import Setup

PHRASES_FILE = "house.toml"
VOICE_FOLDER = "house-voice"
NO_HOUSE = (
    'This project has no house. Add [house] to draftjury.toml, with catalogue = "FOLDER"; '
    "or start a project with `draftjury init DIR --from FOLDER`."
)

_NOT_SCRIPTS = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_MEDIA = ("image/", "audio/", "video/", "font/")
_EXCERPTS = 5
_STUB = 0.2
_OPENING_WORDS, _CLOSING_WORDS = 450, 100

_BLANK = """\
# The first four lists were learned from the catalogue. Correct them freely.
# What is in them, or in `allowed`, never counts as slop, as copying or as unsupported.
names = []
catchphrases = []
intro = []
sign_off = []

# Your own phrases.
allowed = []

# A draft that uses one of these breaks a format rule.
banned = []
"""


class HousePhrases(Frozen):
    """What house.toml holds."""

    names: Phrases = ()
    catchphrases: Phrases = ()
    intro: Phrases = ()
    sign_off: Phrases = ()
    allowed: Phrases = ()
    banned: Phrases = ()

    @property
    def own(self) -> tuple[str, ...]:
        banned = set(map(fold, self.banned))
        listed = (*self.names, *self.catchphrases, *self.intro, *self.sign_off, *self.allowed)
        return tuple(phrase for phrase in dict.fromkeys(listed) if fold(phrase) not in banned)


@dataclass(frozen=True)
class Catalogue:
    scripts: dict[str, str]
    """By their paths inside the folder."""
    skipped: dict[str, str]
    """The files that cannot be read, each with its reason."""


def script_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the one that holds your published scripts.")

    def inside(place: Path) -> Iterator[Path]:
        for entry in entries(place):
            if entry.is_dir():
                yield from () if entry.is_symlink() else inside(entry)
            elif not (
                _NOT_SCRIPTS.fullmatch(entry.stem) or str(guess_type(entry.name)[0]).startswith(_MEDIA)
            ):
                yield entry

    return {
        file.relative_to(folder).as_posix().encode(errors="replace").decode(): file for file in inside(folder)
    }


def read_catalogue(folder: Path, read: Reader) -> Catalogue:
    scripts: dict[str, str] = {}
    skipped = {}
    for name, file in script_files(folder).items():
        if file.suffix.lower() not in ("", *DOCUMENT_SUFFIXES):
            skipped[name] = "this kind of file cannot be read as a script."
            continue
        try:
            text = read(file)
        except InputError as error:
            skipped[name] = str(error).removeprefix(f"{file}: ")
            continue
        if not text.strip():
            skipped[name] = "it is empty."
        elif twin := next((other for other, known in scripts.items() if known == text), None):
            skipped[name] = f"it is the same as {twin}."
        else:
            scripts[name] = text
    if not scripts:
        reasons = "".join(f"\n  {name}: {why}" for name, why in skipped.items())
        raise InputError(
            f"{folder} has no readable script. Add some, as {', '.join(DOCUMENT_SUFFIXES)}.{reasons}"
        )
    return Catalogue(scripts, skipped)


@dataclass(frozen=True)
class House:
    """A file of the house's that is missing is made from the catalogue when it is first needed."""

    folder: Path
    scripts_folder: Path
    layout: str | None
    read: Reader

    @cached_property
    def catalogue(self) -> Catalogue:
        return read_catalogue(self.scripts_folder, self.read)

    @cached_property
    def _speeches(self) -> dict[str, str]:
        said = {name: spoken(text, self.layout) for name, text in self.catalogue.scripts.items()}
        return {name: speech.text for name, speech in said.items() if speech.words}

    @cached_property
    def runs(self) -> dict[str, set[int]]:
        """The hashes of each script's long runs of words."""
        return {name: set(map(hash, runs(text))) for name, text in self.catalogue.scripts.items()}

    @cached_property
    def boilerplate(self) -> set[int]:
        uses = Counter(run for found in self.runs.values() for run in found)
        return {run for run, count in uses.items() if count >= enough_uses(len(self.runs))}

    @cached_property
    def phrases(self) -> HousePhrases:
        path = self.folder / PHRASES_FILE
        if not path.exists():
            learned = learn_phrases(list(self._speeches.values()))
            write_phrases(self.folder, HousePhrases.model_validate(learned))
        return validated(HousePhrases, read_toml(path), str(path))

    @cached_property
    def excerpts(self) -> dict[str, str]:
        """By script. One counts for as long as its script is in the catalogue."""
        files = {
            name: self.folder / VOICE_FOLDER / f"{name}.txt" for name in script_files(self.scripts_folder)
        }
        # A script is judged by the others' excerpts, so one is not enough.
        if sum(file.is_file() for file in files.values()) < 2:
            for name in _spread(self._speeches):
                if not files[name].is_file():
                    files[name].parent.mkdir(parents=True, exist_ok=True)
                    files[name].write_text(_excerpt(self._speeches[name]), encoding="utf-8")
        return {name: self.read(file).strip() for name, file in files.items() if file.is_file()}

    def voice(self, without: Sequence[str] = ()) -> str | None:
        """The reference of each task that has none of its own."""
        return "\n\n".join(text for name, text in self.excerpts.items() if name not in without) or None


def house_of(setup: Setup) -> House | None:
    settings = setup.config.house
    if settings is None:
        return None
    return House(setup.folder, setup.folder / settings.catalogue, setup.config.layout, setup.read)


def _spread(speeches: Mapping[str, str]) -> list[str]:
    """Scripts from all through the catalogue, whose files are often numbered by date, and no stubs."""
    lengths = {name: count_words(speech) for name, speech in speeches.items()}
    usual = median(lengths.values() or [0])
    names = [name for name, length in lengths.items() if length >= _STUB * usual]
    return [names[(2 * step + 1) * len(names) // (2 * _EXCERPTS)] for step in range(_EXCERPTS) if names]


def _excerpt(speech: str) -> str:
    """A script's opening and its close, in whole sentences."""
    said, before, kept = count_words(speech), 0, []
    reached = 0
    for start, end in sentences(speech):
        if before < _OPENING_WORDS or said - before <= _CLOSING_WORDS:
            gap = "\n\n" if speech.count("\n", reached, start) > 1 else " "
            kept += [gap, " ".join(speech[start:end].split()[:_OPENING_WORDS])]
            reached = end
        before += count_words(speech[start:end])
    return "".join(kept).strip() + "\n"


def write_phrases(folder: Path, phrases: HousePhrases) -> None:
    """Only the lists that differ are replaced, so that the team's own comments stay."""
    import tomlkit

    path = folder / PHRASES_FILE
    document = tomlkit.parse(decode(path.read_bytes()) if path.exists() else _BLANK)
    for key, listed in phrases:
        if list(listed) != document.get(key, []):
            document[key] = tomlkit.item(list(listed)).multiline(bool(listed))
    path.write_text(document.as_string(), encoding="utf-8", newline="")
