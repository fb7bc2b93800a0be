"""What can go wrong with a call, and what the runner should do about it."""

import re
from enum import Enum, auto

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Remedy(Enum):
    RETRY = auto()
    FAIL = auto()
    STOP = auto()


class CallError(Exception):
    def __init__(self, reason: str, remedy: Remedy) -> None:
        super().__init__(reason)
        self.remedy = remedy


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 cannot hold a lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)
