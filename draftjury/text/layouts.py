"""Where a layout keeps its speech: brackets, captions, slide notes, table columns and screenplays."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice

from draftjury.text import cues
from draftjury.text.lines import LineKind, classify
from draftjury.text.markup import blank, blank_matches, blank_spans, blank_start, plain

# A cue may run over several lines and hold one more pair, but never spans paragraphs.
_SQUARE = re.compile(r"\[(?:[^\[\]\n]|\n(?!\n)|\[[^\[\]\n]{0,200}+\]){0,1500}+\]|【[^【】\n]{0,500}+】")
_ROUND = re.compile(
    r"\((?:[^()\n]|\n(?!\n)|\([^()\n]{0,200}+\)){0,1000}+\)|（[^（）\n]{0,500}+）"
    r"|\{[^{}\n]{1,500}+\}|<[^<>\n]{1,500}+>"
)
_LONGEST_INTERJECTION = 200
_STARRED = re.compile(r"\*(?<![\w*]\*)[^*\n]{1,300}+\*(?![\w*])")
_LINE_START = re.compile(r"(?:\A|\n)[^\w\n]*+\Z")
_LINE_END = re.compile(r"[^\w\n\[(]{0,20}+(?:[\n\[(]|\Z)")
_SENTENCE_START = re.compile(r"(?:[.!?:…\]。！？]|\A|\n)[^\w\n]*+\Z")

TextLines = list[str]

_CAPTION_TIMING = re.compile(r" *(?:\d+:)?\d\d?:\d\d[.,]\d{1,3} *--> *\d|\d:\d\d:\d\d\.\d{3},\d:\d\d:")
_CAPTION_EXTRAS = re.compile(
    r"<[^<>]*+>|\{\\[^{}]*+\}|[(\[（][^()\[\]（）]*+[)\]）]|[♪♫][^♪♫\n]*+[♪♫]?|"
    r"^(?:- ?|>> ?)?(?:[A-Z][A-Z .]{1,30}:)?",
    re.MULTILINE,
)


_NUMBERED_SLIDE = re.compile(r"[#* ]*+(?i:slide \d)")
_SLIDE_BREAK = re.compile(rf"-{{2,}} *\Z|:::+ *\Z|{_NUMBERED_SLIDE.pattern}")
_NOTES = re.compile(
    r"[#*_ ]*+(?:(?i:(?:speaker|presenter) notes?)[*_]*+(?::|\Z)|notes:|"
    r"(?i:notes?)[*_]*+:(?=[*_ ]*\Z))[*_]*+|\?\?\? *\Z|:::+ ?(?:notes|\{\.notes\})"
)
_LONGEST_SLIDE_LINE = 160


_MARP_DECK = re.compile(r"\s*+---\s(?:.*+\n){0,30}?marp: *true")
_MARP_NOTE = re.compile(
    r"<!--(?!\s*+(?:_?[a-z]\w*+:|fit\b|prettier|markdownlint))((?:(?!<!--|-->).)*+)-->", re.DOTALL
)


_CELL = re.compile(r"(?:\\.|[^|\t\\])++")
_TABLE_RULE = re.compile(r"[ |:-]++\Z")
_AUDIO = re.compile(
    r"(?i)\b(?:audio|narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|"
    r"script|spoken|speech|says?|lines?|hear|copy|words"
    r"|áudio|ton|son|sonido|声音|音声|台词|セリフ|звук)\b"
)
_SURELY_AUDIO = re.compile(r"(?i)\b(?:narrat\w+|voice[ -]?over|v[./]?o|dialog(?:ue)?|spoken)\b")
_VISUAL = re.compile(
    r"(?i)\b(?:visuals?|video|screen|shots?|b-?roll|picture|see|action|graphics?|scene|time\w*|speaker"
    r"|character|vídeo|visuel|bild|image[nm]?|画面|映像|видео)\b"
)


_CHARACTER = re.compile(
    r"(?P<name>[A-ZÀ-Þ][A-ZÀ-Þ0-9 .'’#-]{0,30}(?<![. ]))(?P<manner> ?\([^()]{1,30}\)){0,2}"
)


def count_cues(text: str) -> int:
    """How many passages in brackets are surely cues. Two make a script, so the count stops early."""
    if not _has_any("[({<【（", text):
        return 0
    return count_square_cues(text) + _count_to_two(filter(_is_cue, _ROUND.finditer(text)))


def count_square_cues(text: str) -> int:
    return _count_to_two(match for match in _SQUARE.finditer(text) if _is_cue(match) or _stands_alone(match))


def _count_to_two(found: Iterator[re.Match[str]]) -> int:
    return len(list(islice(found, 2)))


def without_cues(text: str, *, is_script: bool) -> str:
    def square(match: re.Match[str]) -> str:
        return _blank_if(is_script or _is_cue(match) or _is_interjected(match), match)

    def aside(match: re.Match[str]) -> str:
        return _blank_if(_is_cue(match) or (is_script and _is_direction(match)), match)

    if _has_any("[【", text):
        text = _SQUARE.sub(square, text)
    if _has_any("({<（", text):
        text = _ROUND.sub(aside, text)
    return _STARRED.sub(aside, text) if is_script and "*" in text else text


def without_sure_cues(text: str) -> str:
    """Blank all that is in brackets, unless it is made of sentences and names no cue."""

    def cue(match: re.Match[str]) -> str:
        return _blank_if(_is_cue(match) or ". " not in match[0], match)

    return _ROUND.sub(cue, _SQUARE.sub(cue, text))


def without_asides(text: str) -> str:
    """In a screenplay's dialogue, whatever is in brackets of either kind is a direction."""
    return blank_matches(_ROUND, blank_matches(_SQUARE, text))


def _has_any(brackets: str, text: str) -> bool:
    return any(bracket in text for bracket in brackets)


def _blank_if(unspoken: bool, match: re.Match[str]) -> str:
    return blank(match[0]) if unspoken else match[0]


def _is_cue(match: re.Match[str]) -> bool:
    content = plain(match[0][1:-1]).replace("’", "'")
    return bool(
        cues.BRACKETED_CUE.match(content)
        or (cues.TIMING.fullmatch(content) and _opens(_SENTENCE_START, match))
    )


def _is_direction(match: re.Match[str]) -> bool:
    """Parentheses on a line of their own, or an aside between sentences that speaks of production."""
    if match[0][0] != "*" and _stands_alone(match):
        return True
    return _opens(_SENTENCE_START, match) and cues.PRODUCTION_WORD.search(match[0]) is not None


def _stands_alone(match: re.Match[str]) -> bool:
    return _LINE_END.match(match.string, match.end()) is not None and _opens(_LINE_START, match)


def _is_interjected(match: re.Match[str]) -> bool:
    """Unlike the brackets of "she [the mayor] said" and "[He] agreed", or of a story's paragraph."""
    if len(match[0]) > _LONGEST_INTERJECTION and not cues.PRODUCTION_WORD.search(match[0]):
        return False
    following = match.string[match.end() : match.end() + 4].lstrip(" *_")
    return _opens(_SENTENCE_START, match) and (match[0].isupper() or not following[:1].islower())


def _opens(start: re.Pattern[str], match: re.Match[str]) -> bool:
    return start.search(match.string[max(0, match.start() - 12) : match.start()]) is not None


def captions(lines: TextLines) -> TextLines | None:
    if not any(_CAPTION_TIMING.match(line) for line in lines[:200] if ":" in line):
        return None
    kept, timed = [], False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        timing = _CAPTION_TIMING.match(line) is not None
        numbering = line.strip().isdigit() and _CAPTION_TIMING.match(following) is not None
        timed = timing or (timed and bool(line.strip()))
        kept.append(line if timed and not timing and not numbering else blank(line))
    return blank_matches(_CAPTION_EXTRAS, "\n".join(kept)).split("\n")


def slides(lines: TextLines) -> TextLines | None:
    """Each slide's notes or, where slides are numbered and have a speaker, what that speaker says."""
    breaks = list(filter(_SLIDE_BREAK.match, lines))
    if not breaks:
        return None
    starts = {index: 0 for index, line in enumerate(lines) if _has_speaker(line)}
    if not starts:
        starts = {index: notes.end() for index, notes in enumerate(map(_NOTES.match, lines)) if notes}
    elif len(list(filter(_NUMBERED_SLIDE.match, breaks))) < 2:
        return None
    if len(starts) < max(2, len(breaks) / 3):
        return None
    kept, speaking, heard, paragraphs = [], False, 0, 0
    for index, line in enumerate(lines):
        speaking = index in starts or (speaking and not _SLIDE_BREAK.match(line))
        kept.append(blank_start(line, starts.get(index, 0)) if speaking else blank(line))
        if speaking:
            heard += len(line)
        elif len(line.strip()) > _LONGEST_SLIDE_LINE:
            paragraphs += len(line)
    # An article may have notes too, but it is mostly paragraphs.
    return kept if heard > paragraphs else None


def marp_notes(text: str) -> str | None:
    """A Marp deck keeps its notes in comments, so this takes the whole text, before those are blanked."""
    notes = [note.span(1) for note in _MARP_NOTE.finditer(text)] if _MARP_DECK.match(text) else []
    edges = [0, *chain.from_iterable(notes), len(text)]
    return blank_spans(text, zip(edges[::2], edges[1::2], strict=True)) if notes else None


def audio_columns(lines: TextLines) -> TextLines | None:
    """The audio column of each audio/visual table. A little text around the tables only describes them."""
    if not _is_tabular("".join(lines)):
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
    return ":" in line and classify(line).kind is LineKind.SPEAKER


def _cells(row: str) -> dict[int, re.Match[str]]:
    """A row's cells by column number."""
    cells, column, position = {}, 0, 0
    for cell in _CELL.finditer(row):
        column += cell.start() - position
        cells[column], position = cell, cell.end()
    return cells


def _audio_cells(rows: TextLines) -> TextLines | None:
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
        number
        for number, heading in headings.items()
        if (_AUDIO.search(heading) or cues.SPEAKER.fullmatch(plain(heading))) and number not in visual
    ]
    return next(iter(sure or (likely if visual else ())), None)


def _only(column: int, row: str) -> str:
    cell = _cells(row).get(column)
    if cell is None or _TABLE_RULE.match(row):
        return blank(row)
    return cell[0].rjust(cell.end()).ljust(len(row))


def screenplay(lines: TextLines) -> TextLines | None:
    """Under scene headings, what follows a character's name is spoken and the rest is action."""
    if not any(cues.SCENE_LINE.fullmatch(plain(line)) for line in lines if "INT" in line or "EXT" in line):
        return None
    if not _has_characters(lines) or count_square_cues("\n".join(lines)) > 1:
        return None
    dialogue = set(_dialogue_lines(lines))
    return [line if index in dialogue else blank(line) for index, line in enumerate(lines)]


def _has_characters(lines: TextLines) -> bool:
    titles = [title for title in map(plain, lines) if not cues.SCENE_LINE.fullmatch(title)]
    calls = [call for call in map(_CHARACTER.fullmatch, titles) if call]
    turns = Counter(call["name"] for call in calls)
    sure = sum(
        1
        for call in calls
        if turns[call["name"]] > 1 or call["manner"] or cues.SPEAKER.fullmatch(call["name"])
    )
    return sure > sum(map(_has_speaker, lines))


def _dialogue_lines(lines: TextLines) -> Iterator[int]:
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
        elif called or speaking or (spoke and cues.ADDRESS.search(line)):
            called, speaking, spoke = False, True, True
            yield index
