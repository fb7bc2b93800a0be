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


def slug(*names: str) -> str:
    """The readable part is only a hint. The hash tells names apart."""
    plain = unicodedata.normalize("NFKD", " ".join(names)).encode("ascii", "ignore").decode().lower()
    digest = hashlib.sha256("\n".join(names).encode()).hexdigest()[:14]
    return f"{_NOT_PLAIN.sub('-', plain)[:_READABLE]}-{digest}".lstrip("-")


@lru_cache(maxsize=8192)
def _path(folder: str, *names: str) -> str:
    return f"{folder}/{slug(*names)}.html"
