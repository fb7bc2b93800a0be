"""Tasks and drafts."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from draftjury.frozen import Frozen


class Task(Frozen):
    """A brief, with what it may come with. An absent or blank text is None."""

    id: str
    brief: str
    research: str | None = None
    reference: str | None = None
    target_words: int | None = None
    min_words: int | None = None
    max_words: int | None = None
    category: str | None = None


class DraftId(NamedTuple):
    task: str
    writer: str
    draft: str

    def __str__(self) -> str:
        return "/".join(self)


@dataclass(frozen=True)
class Draft:
    id: DraftId
    text: str


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts draft 2 before draft 10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)], name
