"""The errors that users see. Each message says what was found, where, and what to do next."""


class DraftjuryError(Exception):
    """A problem that its message explains in full, so it is shown without a traceback."""


class InputError(DraftjuryError):
    """A file, setting or argument is wrong. The command line exits with 2."""


class IncompleteError(DraftjuryError):
    """The work could not be finished; what was done is kept. The command line exits with 1."""
