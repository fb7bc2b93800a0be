"""Blank the headings, labels, cues and notes of a script, and nothing that belongs to prose.

A line such as "Music: the food of love" is a cue in a script and a sentence in an essay, so doubtful lines are
blanked only in a draft that has the sure marks of a script.
"""

import re
from collections import Counter
from collections.abc import Iterator

from draftjury.datasets import cues
from draftjury.datasets.layouts import Lines, is_table_row
from draftjury.datasets.markup import blank, plain
from draftjury.datasets.script_lines import PLAIN_HEADING_LEVEL, Kind, Line, classify

_NEVER_SPOKEN = {Kind.HEADING, Kind.RULE, Kind.CUE, Kind.METADATA}
_UNSPOKEN_IN_SCRIPTS = {Kind.LIKELY_HEADING, Kind.LIKELY_CUE, Kind.LIKELY_METADATA}
_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+•]|\d\d?[.)])[ \t]")
_OPENS_QUOTE = re.compile(r"[\s>*_]*+[\"“]")
_UNDERLINE = re.compile(r"={3,} *\Z")


def script_speech(lines: Lines, bracketed_cues: int) -> tuple[Lines, bool]:
    """The lines with only their speech left, and whether they are a script."""
    lines, timings = _without_timings(lines)
    kinds = [classify(line) for line in lines]
    cast = _cast(kinds)
    marks = sum(line.kind in (Kind.SPEAKER, Kind.CUE) for line in kinds)
    beats = sum(_is_marked_beat(line) for line in kinds)
    is_script = marks + beats + timings + bracketed_cues >= 2
    silent = {*_notes(kinds, is_script), *_cue_bodies(lines, kinds, is_script), *_chat(lines, kinds)}
    kept = [
        blank(text) if index in silent else _speech(text, line, cast, is_script)
        for index, (text, line) in enumerate(zip(lines, kinds, strict=True))
    ]
    return _only_quoted(kept, kinds) or kept, is_script


def _without_timings(lines: Lines) -> tuple[Lines, int]:
    """Blank the times that open lines. A story may open a line with "3:15", but seldom three of them."""
    found = {index: timing for index, line in enumerate(lines) if (timing := _leading_timing(line))}
    clocks = sum(1 for timing in found.values() if timing["clock"])
    found = {
        index: timing
        for index, timing in found.items()
        if clocks > 2 or not timing["clock"] or _is_zero(timing)
    }
    kept = list(lines)
    for index, timing in found.items():
        if classify(lines[index]).kind is not Kind.HEADING:
            kept[index] = lines[index][timing.end() :].rjust(len(lines[index]))
    return kept, len(found)


def _leading_timing(line: str) -> re.Match[str] | None:
    return cues.LEADING_TIMING.match(line, len(line) - len(line.lstrip("*_-• \t")))


def _is_zero(timing: re.Match[str]) -> bool:
    return timing["clock"].startswith(("0:", "00:"))


def _is_marked_beat(line: Line) -> bool:
    if line.kind in (Kind.HEADING, Kind.LIKELY_HEADING):
        return len(line.name) < 200 and bool(cues.SCRIPT_BEAT.search(line.name))
    return line.kind is Kind.BEAT and bool(cues.SCRIPT_BEAT.search(line.name))


def _cast(kinds: list[Line]) -> set[str]:
    """The names that label speech: those that recur, and those in capitals beside them."""
    turns = Counter(line.name.lower() for line in kinds if line.kind is Kind.NAME)
    cast = {name for name, count in turns.items() if count > 1}
    if cast or any(line.kind is Kind.SPEAKER for line in kinds) or len(turns) > 1:
        cast |= {line.name.lower() for line in kinds if line.kind is Kind.NAME and line.name.isupper()}
    return cast


def _speech(text: str, line: Line, cast: set[str], is_script: bool) -> str:
    if line.kind in _NEVER_SPOKEN or (
        is_script and (line.kind in _UNSPOKEN_IN_SCRIPTS or is_table_row(text))
    ):
        return blank(text)
    if line.kind is Kind.SPEAKER or (line.kind is Kind.BEAT and is_script) or line.name.lower() in cast:
        return _after_label(text, line.start)
    if line.kind is Kind.NAME and is_script and text.rstrip().endswith(("**:", ":**")):
        return _after_label(text, line.start)
    return text


_MANNER = re.compile(r"[ *_]*+\([^()]{1,80}+\)")


def _after_label(text: str, start: int) -> str:
    """What follows a label and any word on how to say it. "AUDIO: SFX: a door" leaves nothing."""
    manner = _MANNER.match(text, start)
    rest = text[manner.end() if manner else start :]
    inner = classify(rest) if ":" in rest[:40] else Line(Kind.PROSE)
    if inner.kind in (Kind.CUE, Kind.LIKELY_CUE):
        return blank(text)
    return rest[inner.start if inner.kind is Kind.SPEAKER else 0 :].rjust(len(text))


def _notes(kinds: list[Line], is_script: bool) -> Iterator[int]:
    """The lines under a heading such as "Production notes", and those above a script's "Script" heading."""
    starts = [
        index for index, line in enumerate(kinds) if line.level and cues.SCRIPT_HEADING.fullmatch(line.name)
    ]
    if len(starts) == 1 and not any(line.kind is Kind.SPEAKER for line in kinds[: starts[0]]):
        yield from range(starts[0] if is_script and starts[0] < 0.7 * len(kinds) else 0)
    level = 0
    for index, line in enumerate(kinds):
        if (
            0 < line.level <= level
            or line.kind is Kind.SPEAKER
            or (line.kind is Kind.RULE and level == PLAIN_HEADING_LEVEL)
        ):
            level = 0
        if line.level and not level and _heads_notes(line.name, is_script):
            level = line.level
        if level:
            yield index


def _heads_notes(title: str, is_script: bool) -> bool:
    return bool(
        cues.NOTES_HEADING.fullmatch(title) or (is_script and cues.LIKELY_NOTES_HEADING.fullmatch(title))
    )


def _cue_bodies(lines: Lines, kinds: list[Line], is_script: bool) -> Iterator[int]:
    """The list or paragraph under a label that stands alone, such as "VISUAL:"."""
    labels = {Kind.CUE, Kind.METADATA} | ({Kind.LIKELY_CUE, Kind.LIKELY_METADATA} if is_script else set())
    waiting = within = False
    for index, (text, line) in enumerate(zip(lines, kinds, strict=True)):
        if line.kind in labels:
            waiting, within = line.start > 0 and not plain(text[line.start :]), False
        elif line.kind is Kind.EMPTY:
            within = False
        elif (
            (waiting or within)
            and (line.kind is Kind.PROSE or _LIST_ITEM.match(text))
            and line.kind is not Kind.SPEAKER
        ):
            waiting, within = False, not _OPENS_QUOTE.match(text) or waiting
            if within:
                yield index
        else:
            waiting = within = False
        if index and _UNDERLINE.match(text):
            yield index - 1


def _chat(lines: Lines, kinds: list[Line]) -> Iterator[int]:
    """A chat model's words before its draft and after it."""
    filled = [index for index, line in enumerate(kinds) if line.kind is not Kind.EMPTY]
    if len(filled) < 2:
        return
    first, last = plain(lines[filled[0]]), plain(lines[filled[-1]])
    set_apart = first.endswith(":") or kinds[filled[1]].kind in (Kind.RULE, Kind.HEADING)
    if set_apart and len(first) < 400 and cues.PREAMBLE.fullmatch(first):
        yield filled[0]
    if kinds[filled[-2]].kind is Kind.RULE and cues.SIGN_OFF.fullmatch(last):
        yield filled[-1]


def _only_quoted(lines: Lines, kinds: list[Line]) -> Lines | None:
    """Where a narrator's every speech is in quotation marks, what stands outside them is for the crew."""
    openings = set(_speech_openings(lines, kinds))
    if len(openings) < 2 or sum(1 for index in openings if _OPENS_QUOTE.match(lines[index])) < 0.9 * len(
        openings
    ):
        return None
    kept, quoting = [], False
    for index, (text, line) in enumerate(zip(lines, kinds, strict=True)):
        quoting = quoting and line.kind not in (Kind.SPEAKER, Kind.HEADING)
        spoken = quoting or index in openings or _OPENS_QUOTE.match(text) is not None
        if spoken and (marks := sum(map(text.count, '"“”'))):
            quoting = marks % 2 != quoting and not text.rstrip("*_ ").endswith(('"', "”"))
        kept.append(text if spoken else blank(text))
    return kept


def _speech_openings(lines: Lines, kinds: list[Line]) -> Iterator[int]:
    called = False
    for index, line in enumerate(kinds):
        called = called or line.kind is Kind.SPEAKER
        if called and plain(lines[index]):
            called = False
            yield index
