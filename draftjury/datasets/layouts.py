"""Layouts that keep speech in a place of its own: captions, slide notes, table columns and screenplays.

Each function takes a text's lines and returns them, at the same lengths, with the rest blanked; or None where the
text has another layout.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from draftjury.datasets import brackets, cues
from draftjury.datasets.markup import blank, blank_matches, blank_start, plain
from draftjury.datasets.script_lines import Kind, classify

Lines = list[str]

_CAPTION_TIMING = re.compile(r" *(?:\d+:)?\d\d?:\d\d[.,]\d{1,3} *--> *\d|\d:\d\d:\d\d\.\d{3},\d:\d\d:")
_CAPTION_EXTRAS = re.compile(
    r"<[^<>]*+>|\{\\[^{}]*+\}|[(\[（][^()\[\]（）]*+[)\]）]|[♪♫][^♪♫\n]*+[♪♫]?|"
    r"^(?:- ?|>> ?)?(?:[A-Z][A-Z .]{1,30}:)?",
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
    r"[#*_ ]*+(?:(?i:(?:speaker|presenter) notes?)[*_]*+(?::|\Z)|notes:|"
    r"(?i:notes?)[*_]*+:(?=[*_ ]*\Z))[*_]*+|\?\?\? *\Z"
)


def slides(lines: Lines) -> Lines | None:
    breaks = sum(1 for line in lines if _SLIDE_BREAK.match(line))
    if not breaks or sum(1 for line in lines if _NOTES.match(line)) < max(2, breaks / 3):
        return None
    if any(map(_has_speaker, lines)):
        return None
    kept, speaking = [], False
    for line in lines:
        notes = _NOTES.match(line)
        speaking = bool(notes) or (speaking and not _SLIDE_BREAK.match(line))
        start = (notes.end() if notes else 0) if speaking else len(line)
        kept.append(blank_start(line, start))
    return kept


_CELL = re.compile(r"(?:\\.|[^|\t\\])++")
_TABLE_RULE = re.compile(r"[ |:-]++\Z")
_AUDIO = re.compile(
    r"(?i)\b(?:audio|narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|script|spoken|speech|says?|lines?|hear|copy|words)\b"
)
_SURELY_AUDIO = re.compile(r"(?i)\b(?:narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|spoken)\b")
_VISUAL = re.compile(
    r"(?i)\b(?:visuals?|video|screen|shots?|b-?roll|picture|see|action|graphics?|scene|time\w*)\b"
)


def audio_columns(lines: Lines) -> Lines | None:
    """The audio column of each audio/visual table. A little text around the tables only describes them."""
    if not any(map(_is_tabular, lines)):
        return None
    blocks = [(tabular, list(rows)) for tabular, rows in groupby(lines, key=_is_tabular)]
    parts = [(rows, _audio_cells(rows) if tabular else None) for tabular, rows in blocks]
    heard = sum(len(row.split()) for _, audio in parts for row in audio or ())
    around = sum(len(row.split()) for rows, audio in parts if not audio for row in rows)
    if not heard:
        return None
    return [
        row if audio or around > 2 * heard or _has_speaker(row) else blank(row)
        for rows, audio in parts
        for row in audio or rows
    ]


def _is_tabular(line: str) -> bool:
    return "|" in line or "\t" in line


def _has_speaker(line: str) -> bool:
    return ":" in line and classify(line).kind is Kind.SPEAKER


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


_CHARACTER = re.compile(
    r"(?P<name>[A-ZÀ-Þ][A-ZÀ-Þ0-9 .'’#-]{0,30}(?<![. ]))(?P<manner> ?\([^()]{1,30}\)){0,2}"
)
# Action is told in the third person, so a paragraph that addresses someone carries on the speech before it.
_ADDRESS = re.compile(r"\b(?:I|[Yy]our?|[Ll]et['’]s|[Ww]e(?! see| hear))\b|\?")


def screenplay(lines: Lines) -> Lines | None:
    """Under scene headings, what follows a character's name is spoken and the rest is action."""
    if not any(cues.SCENE_LINE.fullmatch(plain(line)) for line in lines if "INT" in line or "EXT" in line):
        return None
    if not _has_characters(lines) or brackets.count_square_cues("\n".join(lines)) > 1:
        return None
    dialogue = set(_dialogue_lines(lines))
    return [line if index in dialogue else blank(line) for index, line in enumerate(lines)]


def _has_characters(lines: Lines) -> bool:
    titles = [title for title in map(plain, lines) if not cues.SCENE_LINE.fullmatch(title)]
    calls = [call for call in map(_CHARACTER.fullmatch, titles) if call]
    turns = Counter(call["name"] for call in calls)
    sure = sum(
        1
        for call in calls
        if turns[call["name"]] > 1 or call["manner"] or cues.SPEAKER.fullmatch(call["name"])
    )
    return sure > sum(map(_has_speaker, lines))


def _dialogue_lines(lines: Lines) -> Iterator[int]:
    called = speaking = spoke = False
    for index, line in enumerate(map(plain, lines)):
        if not line:
            speaking = False
        elif cues.SCENE_LINE.fullmatch(line):
            called = speaking = spoke = False
        elif not speaking and _CHARACTER.fullmatch(line):
            called = True
        elif line[0] == "(" and line[-1] == ")":
            called = called or speaking
        elif called or speaking or (spoke and _ADDRESS.search(line)):
            called, speaking, spoke = False, True, True
            yield index
