"""Layouts that keep speech in a place of its own: captions, slide notes, table columns and screenplays.

Each function takes a text's lines and returns them, at the same lengths, with the rest blanked; or None where the
text has another layout.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from draftjury.datasets import cues
from draftjury.datasets.markup import blank, blank_matches, plain

Lines = list[str]

_CAPTION_TIMING = re.compile(r" *(?:\d+:)?\d\d?:\d\d[.,]\d{1,3} *--> *\d|\d:\d\d:\d\d\.\d{3},\d:\d\d:")
_CAPTION_EXTRAS = re.compile(
    r"<[^<>]*+>|\{\\[^{}]*+\}|[(\[（][^()\[\]（）]*+[)\]）]|[♪♫][^♪♫]*+[♪♫]?|^(?:- ?|>> ?)?(?:[A-Z][A-Z .]{1,30}:)?",
    re.MULTILINE,
)


def captions(lines: Lines) -> Lines | None:
    if not any(_CAPTION_TIMING.match(line) for line in lines[:200] if ":" in line):
        return None
    kept, timed = [], False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        timing = _CAPTION_TIMING.match(line) is not None
        numbering = line.strip().isdigit() and _CAPTION_TIMING.match(following) is not None
        timed = timing or (timed and bool(line.strip()))
        kept.append(line if timed and not timing and not numbering else blank(line))
    return blank_matches(_CAPTION_EXTRAS, "\n".join(kept)).split("\n")


_SLIDE_BREAK = re.compile(r"-{2,} *\Z|[#* ]*+(?i:slide \d)")
_NOTES = re.compile(
    r"[#*_ ]*+(?:(?i:(?:speaker|presenter) notes?)[*_]*+(?::|\Z)|notes:|(?i:notes?)[*_]*+:(?=[*_ ]*\Z))[*_]*+|\?\?\? *\Z"
)


def slides(lines: Lines) -> Lines | None:
    breaks = sum(1 for line in lines if _SLIDE_BREAK.match(line))
    if not breaks or sum(1 for line in lines if _NOTES.match(line)) < max(2, breaks / 3):
        return None
    if any(cues.SPEAKER.fullmatch(plain(line[:40].partition(":")[0])) for line in lines if ":" in line):
        return None
    kept, speaking = [], False
    for line in lines:
        notes = _NOTES.match(line)
        speaking = bool(notes) or (speaking and not _SLIDE_BREAK.match(line))
        start = (notes.end() if notes else 0) if speaking else len(line)
        kept.append(line[start:].rjust(len(line)))
    return kept


_CELL = re.compile(r"(?:\\.|[^|\t\\])++")
_CELL_BREAK = re.compile(
    r"<br ?/?>| (?<=[^ ] )(?=(?<=[.!?\"”)\]] )\**+[A-Z][\w ./()-]{1,24}\**:|\**+(?:SFX|MUSIC|VO|NARRATOR)\**:)"
)
_TABLE_RULE = re.compile(r"[ |:-]++\Z")
_AUDIO = re.compile(
    r"(?i)\b(?:audio|narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|script|spoken|speech|says?|lines?|hear|copy|words)\b"
)
_SURELY_AUDIO = re.compile(r"(?i)\b(?:narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|spoken)\b")
_VISUAL = re.compile(
    r"(?i)\b(?:visuals?|video|screen|shots?|b-?roll|picture|see|action|graphics?|scene|time\w*)\b"
)


def is_table_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def audio_columns(lines: Lines) -> Lines | None:
    kept: Lines = []
    heard = elsewhere = 0
    for tabular, group in groupby(lines, key=lambda line: "|" in line or "\t" in line.rstrip()):
        block = list(group)
        audio = _audio_cells(block) if tabular else None
        kept += audio or [blank(line) for line in block]
        heard += sum(len(line.split()) for line in audio or ())
        elsewhere += 0 if audio else sum(len(line.split()) for line in block)
    return kept if heard and 4 * heard >= elsewhere else None


def with_cell_breaks(text: str) -> str:
    """Break the line at each `<br>`, and before each label that follows a sentence."""
    return _CELL_BREAK.sub(lambda gap: "\n".ljust(len(gap[0])), text)


def _cells(row: str) -> dict[int, re.Match[str]]:
    """A row's cells by column number."""
    cells, column, position = {}, 0, 0
    for cell in _CELL.finditer(row):
        column += cell.start() - position
        cells[column], position = cell, cell.end()
    return cells


def _audio_cells(rows: Lines) -> Lines | None:
    for top, row in enumerate(rows[:3]):
        column = _audio_column(
            {number: cell[0] for number, cell in _cells(row).items() if len(cell[0].split()) < 7}
        )
        if column is not None:
            return [_only(column, row) if index > top else blank(row) for index, row in enumerate(rows)]
    return None


def _audio_column(headings: dict[int, str]) -> int | None:
    sure = [number for number, heading in headings.items() if _SURELY_AUDIO.search(heading)]
    visual = [number for number, heading in headings.items() if _VISUAL.search(heading)]
    likely = [
        number for number, heading in headings.items() if _AUDIO.search(heading) and number not in visual
    ]
    return next(iter(sure or (likely if visual else ())), None)


def _only(column: int, row: str) -> str:
    cell = _cells(row).get(column)
    if cell is None or _TABLE_RULE.match(row):
        return blank(row)
    return cell[0].rjust(cell.end()).ljust(len(row))


_CHARACTER = re.compile(r"[A-ZÀ-Þ][A-ZÀ-Þ0-9 .'’#-]{0,30}(?<![.])(?: ?\([^()]{1,30}\)){0,2}")


def screenplay(lines: Lines) -> Lines | None:
    """Under scene headings, only what follows a character's name is spoken; the rest is action."""
    if not any(cues.SCENE_LINE.fullmatch(plain(line)) for line in lines if "INT" in line or "EXT" in line):
        return None
    dialogue = set(_dialogue_lines(lines))
    if not dialogue:
        return None
    return [line if index in dialogue else blank(line) for index, line in enumerate(lines)]


def _dialogue_lines(lines: Lines) -> Iterator[int]:
    called = speaking = False
    for index, line in enumerate(map(plain, lines)):
        if not line:
            speaking = False
        elif cues.SCENE_LINE.fullmatch(line):
            called = speaking = False
        elif not speaking and _CHARACTER.fullmatch(line):
            called = True
        elif (called or speaking) and not (line[0] == "(" and line[-1] == ")"):
            called, speaking = False, True
            yield index
        elif speaking:
            called = True
