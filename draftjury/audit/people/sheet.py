"""The blind sheet: a random sample of drafts for people to rate, with nothing that tells who wrote them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TextIO

from draftjury.audit.exports import write_csv
from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.scores import Scale
from draftjury.errors import unknown_name
from draftjury.frozen import Json
from draftjury.hashing import hash_json
from draftjury.scoring.entries import Entry
from draftjury.scoring.history import StoredBoard, board_entries
from draftjury.store.database import Database
from draftjury.store.texts import load_text, text_or_none

# Consonants only: no spreadsheet takes them for a number, a date or a word to correct.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
_CODE_LENGTH = 12
# Excel's cell holds 32,767 units of UTF-16, and a character can take two.
_CELL = 16_000
_LEAST_PER_WRITER = 5
_SHARE = 10
_OVERALL = "overall"

SCALED_HEADING = re.compile(r"(.+?)_*\((\d+(?:\.\d+)?)_to_(\d+(?:\.\d+)?)\)")
"""A rating column's heading, after `field_name`."""


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[Json]
    signed: int
    """Drafts whose own text holds their writer's name."""

    def write_csv(self, out: TextIO) -> None:
        # Without this mark, Excel reads UTF-8 as its local encoding.
        out.write("\ufeff")
        write_csv(self.rows, out)


def draft_codes(entries: Iterable[Entry]) -> dict[DraftId, str]:
    """A code comes from the text, so it outlives the board, and a revised draft loses its old ratings."""
    seen: Counter[tuple[str, str | None]] = Counter()
    codes = {}
    for entry in sorted(entries, key=lambda entry: entry.id):
        key = entry.id.task, entry.text
        seen[key] += 1
        codes[entry.id] = hash_json([*key, seen[key]])[:_CODE_LENGTH].translate(_LETTERS)
    return codes


def draw(codes: Mapping[DraftId, str], size: int | None, seed: int) -> list[DraftId]:
    """Equally many of each writer's drafts, in a shuffled order. A larger size holds the smaller sample."""
    if size is None:
        size = max(len(codes) // _SHARE, _LEAST_PER_WRITER * len({draft.writer for draft in codes}))
    turns: Counter[str] = Counter()
    turn = {}
    for draft in sorted(codes, key=lambda draft: hash_json(["pick", seed, codes[draft]])):
        turn[draft] = turns[draft.writer]
        turns[draft.writer] += 1
    # Writers go by lot within a turn, so that no draft's own luck decides whether its writer gets one more.
    lot = {writer: hash_json(["writer", seed, writer]) for writer in turns}
    picked = sorted(turn, key=lambda draft: (turn[draft], lot[draft.writer]))[:size]
    return sorted(picked, key=lambda draft: hash_json(["order", seed, codes[draft]]))


def draw_sheet(
    database: Database, stored: StoredBoard, size: int | None, seed: int, scale: Scale, metrics: Sequence[str]
) -> Sheet:
    entries = {entry.id: entry for entry in board_entries(database, stored.number)}
    codes = draft_codes(entries.values())
    ranked = {row.writer for row in stored.board.rows}
    pool = {draft: code for draft, code in codes.items() if draft.writer in ranked and entries[draft].scored}
    texts = {draft: load_text(database, str(entries[draft].text)) for draft in draw(pool, size, seed)}
    briefs = {
        task: text_or_none(database, stored.inputs.tasks[task].brief) or task
        for task in {draft.task for draft in texts}
    }
    longest_brief, longest_text = (max(map(len, each.values())) for each in (briefs, texts))
    blanks = {f"{metric} ({scale[0]:g} to {scale[1]:g})": "" for metric in _asked(stored, metrics)}
    rows = [
        # The blanks come first, where no long text can push them out of sight.
        {"code": codes[draft], "rater": ""}
        | blanks
        | _cells("brief", briefs[draft.task], longest_brief)
        | _cells("text", text, longest_text)
        for draft, text in texts.items()
    ]
    signed = sum(
        bool(re.search(rf"(?<!\w){re.escape(draft.writer)}(?!\w)", text, re.IGNORECASE))
        for draft, text in texts.items()
    )
    return Sheet(rows, signed)


def _asked(stored: StoredBoard, wanted: Sequence[str]) -> list[str]:
    """By default, the metrics that judges scored on this board."""
    used = {name for card in stored.board.writers for name in card.metrics}
    metrics = [metric for metric in stored.version.rubric.metrics if metric.name in used]
    known = {field_name(metric.name): metric.name for metric in metrics}
    known.setdefault(_OVERALL, _OVERALL)
    for name in wanted:
        if field_name(name) not in known:
            raise unknown_name("metric", name, "on this board", list(known.values()))
    judged = [metric.name for metric in metrics if metric.scored_by != "code"]
    return [known[field_name(name)] for name in wanted] or judged or [_OVERALL]


def _cells(heading: str, text: str, longest: int) -> dict[str, str]:
    return {
        f"{heading} {start // _CELL + 1}" if start else heading: text[start : start + _CELL]
        for start in range(0, max(longest, 1), _CELL)
    }
