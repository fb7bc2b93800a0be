"""Passages for the crew or the client: production notes, what a cue lists, and a chat model's remarks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from draftjury.datasets import cues
from draftjury.datasets.markup import plain
from draftjury.datasets.script_lines import PLAIN_HEADING_LEVEL, Kind, Line

_WRAP_WIDTH = 55
_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+•]|\d\d?[.)])[ \t]")
_ITALIC_LINE = re.compile(r" *+([*_])[^\W_][^*_ ]*+ [^*_]++\1 *+")
_LISTING_CUE = re.compile(r"[*_ ]*+\[.*(?::|\b(?:of|showing|including))\][*_: ]*+\Z")


def unspoken_lines(lines: list[Line], *, is_script: bool) -> set[int]:
    found = {*_sections(lines), *_chat(lines)}
    if is_script:
        found.update(range(_script_start(lines)), _italic_directions(lines))
    for index, line in enumerate(lines):
        if line.name and _heads_a_block(line, is_script):
            found.update(_block(lines, index + 1, lists_only=False))
        elif line.start and (line.kind is Kind.CUE or (is_script and line.kind is Kind.LIKELY_CUE)):
            found.update(_wrapped(lines, index))
        elif is_script and line.text and _heads_a_list(line):
            found.update(_block(lines, index + 1, lists_only=True))
    return found


def _italic_directions(lines: list[Line]) -> list[int]:
    """Whole lines in italics that tell of the action, unless italics are how this script marks its speech."""
    filled = [(index, line) for index, line in enumerate(lines) if line.text.strip()]
    found = [
        index
        for (_, above), (index, line) in pairwise(filled)
        if _ITALIC_LINE.fullmatch(line.text)
        and line.kind is Kind.PROSE
        and not cues.ADDRESS.search(line.text)
        and (above.kind is not Kind.SPEAKER or plain(above.text[above.start :]))
    ]
    speaking = (Kind.PROSE, Kind.SPEAKER, Kind.NAME)
    speech = sum(len(line.text) for _, line in filled if line.kind in speaking and "[" not in line.text[:3])
    return found if 3 * sum(len(lines[index].text) for index in found) < 2 * speech else []


def _script_start(lines: list[Line]) -> int:
    """Where a "Script" heading divides the plan above it from the script below."""
    starts = [
        index for index, line in enumerate(lines) if line.level and cues.SCRIPT_HEADING.fullmatch(line.name)
    ]
    if len(starts) != 1 or any(line.kind is Kind.SPEAKER for line in lines[: starts[0]]):
        return 0
    return starts[0] if starts[0] < 0.7 * len(lines) else 0


def _sections(lines: list[Line]) -> Iterator[int]:
    """The lines under a heading such as "Production notes", or under each scene's "Visuals"."""
    visuals = _visual_headings(lines)
    level = 0
    for index, line in enumerate(lines):
        if level and _ends_section(line, level):
            level = 0
        if line.level and not level:
            # Nothing marks where notes under a bold line end, so early in a draft they are one block only.
            bounded = line.level < PLAIN_HEADING_LEVEL or 2 * index > len(lines)
            if line.name in visuals or (bounded and cues.NOTES_HEADING.fullmatch(line.name)):
                level = line.level
        if level:
            yield index


def _visual_headings(lines: list[Line]) -> set[str]:
    titles = Counter(line.name for line in lines if line.name)
    if not any(count > 1 and cues.SPEAKER.fullmatch(title) for title, count in titles.items()):
        return set()
    return set(filter(cues.SURE_CUE.fullmatch, titles))


def _ends_section(line: Line, level: int) -> bool:
    if line.level:
        return line.level <= level or cues.SCRIPT_BEAT.match(line.name) is not None
    return line.kind is Kind.SPEAKER or (line.kind is Kind.RULE and level == PLAIN_HEADING_LEVEL)


def _heads_a_block(line: Line, is_script: bool) -> bool:
    """Whether this is a label that stands alone, such as "VISUAL:", with its text beneath."""
    if line.level:
        return cues.NOTES_HEADING.fullmatch(line.name) is not None
    is_label = line.kind in (Kind.CUE, Kind.METADATA) or (
        is_script and line.kind in (Kind.LIKELY_CUE, Kind.LIKELY_METADATA)
    )
    return is_label and not plain(line.text[line.start :])


def _wrapped(lines: list[Line], start: int) -> Iterator[int]:
    """The rest of a cue that was too long for its line, as in a PDF."""
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1].text.rstrip(), lines[index]
        if len(above) < _WRAP_WIDTH or above[-1] in '.!?"”)]*' or line.kind is not Kind.PROSE:
            return
        if not line.text.lstrip()[0].islower():
            return
        yield index


def _heads_a_list(line: Line) -> bool:
    if line.name and cues.LIKELY_NOTES_HEADING.fullmatch(line.name):
        return True
    return _LISTING_CUE.match(line.text) is not None


def _block(lines: list[Line], start: int, *, lists_only: bool) -> Iterator[int]:
    """The next list, with or without empty lines between its items, or else the next paragraph."""
    listing = None
    for index in range(start, len(lines)):
        line = lines[index]
        if line.kind is Kind.EMPTY and listing is not False:
            continue
        is_item = _LIST_ITEM.match(line.text) is not None
        listing = (is_item or lists_only) if listing is None else listing
        if (
            line.kind not in (Kind.PROSE, Kind.NAME)
            or (listing and not is_item)
            or _LISTING_CUE.match(line.text)
        ):
            return
        yield index


def _chat(lines: list[Line]) -> Iterator[int]:
    """A chat model's words before its draft and after it."""
    filled = [index for index, line in enumerate(lines) if line.text.strip()]
    if len(filled) < 2:
        return
    first, last = plain(lines[filled[0]].text), plain(lines[filled[-1]].text)
    set_apart = first.endswith(":") or lines[filled[1]].kind in (Kind.RULE, Kind.HEADING)
    if set_apart and len(first) < 400 and cues.PREAMBLE.fullmatch(first):
        yield filled[0]
    if lines[filled[-2]].kind is Kind.RULE and cues.SIGN_OFF.fullmatch(last):
        yield filled[-1]
