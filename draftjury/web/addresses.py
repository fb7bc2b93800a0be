"""Where each page lives. The paths suit Windows, disks that ignore letter case, and URLs, for any name."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from draftjury.datasets.model import DraftId

_NOT_PLAIN = re.compile("[^a-z0-9]+")
_READABLE = 48


def writer_path(writer: str) -> str:
    return _path("writers", writer)


def task_path(task: str) -> str:
    return _path("tasks", task)


def draft_path(draft: DraftId) -> str:
    return _path("drafts", *draft)


def games_path(voters: str, writer: str, task: str | None = None) -> str:
    """A writer's games in an arena, or those on one task."""
    return f"{voters}/{slug(writer)}{'' if task is None else f'.{_digest(task)}'}.html"


def slug(*names: str) -> str:
    """The readable part is only a hint. The hash tells names apart."""
    plain = unicodedata.normalize("NFKD", " ".join(names)).encode("ascii", "ignore").decode().lower()
    return f"{_NOT_PLAIN.sub('-', plain)[:_READABLE]}-{_digest(*names)}".lstrip("-")


def _digest(*names: str) -> str:
    return hashlib.sha256("\n".join(names).encode()).hexdigest()[:14]


@lru_cache(maxsize=8192)
def _path(folder: str, *names: str) -> str:
    return f"{folder}/{slug(*names)}.html"
