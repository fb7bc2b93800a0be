"""The errors that users see. Each message says what was found, where, and what to do next."""

from collections.abc import Collection

_NAMES_SHOWN = 12


class DraftjuryError(Exception):
    """A problem that its message explains in full, so it is shown without a traceback."""


class InputError(DraftjuryError):
    """A file, setting or argument is wrong. The command line exits with 2."""


class IncompleteError(DraftjuryError):
    """The work could not be finished; what was done is kept. The command line exits with 1."""


def unknown_name(kind: str, name: str, place: str, known: Collection[str]) -> InputError:
    from difflib import get_close_matches

    nearest = get_close_matches(name, known, n=_NAMES_SHOWN, cutoff=0)
    choices = "one of" if len(known) <= _NAMES_SHOWN else f"one of the {len(known):,}, such as"
    return InputError(f'There is no {kind} "{name}" {place}. Give {choices}: {", ".join(nearest)}.')
