"""Tell what is spoken in a draft from its cues, headings, timings, labels and markup."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from draftjury.errors import InputError
from draftjury.text import cues, layouts, markup
from draftjury.text.layouts import count_cues, without_asides, without_cues, without_sure_cues
from draftjury.text.lines import (
    PLAIN_HEADING_LEVEL,
    LineKind,
    ScriptLine,
    classify,
    classify_all,
    unspoken_lines,
)
from draftjury.text.markup import blank, blank_start, plain, without_links
from draftjury.text.words import count_words, has_words

_ORDINARY = (LineKind.EMPTY, LineKind.PROSE)
_NEVER_SPOKEN = (LineKind.HEADING, LineKind.RULE, LineKind.CUE, LineKind.METADATA)
_UNSPOKEN_IN_SCRIPTS = (
    LineKind.LIKELY_HEADING,
    LineKind.LIKELY_CUE,
    LineKind.LIKELY_METADATA,
    LineKind.TABLE_ROW,
)
_OPENS_QUOTE = re.compile(r"[\s>*_]*+[\"“]")
_MANNER = re.compile(r"[ *_]*+\([^()]{1,80}+\)")
_CLOSED = re.compile(r"[.!?|\"”)\]] ")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>")

# Part of every scoring version: raise it whenever a text's spoken words can change.
SPEECH_VERSION = 2


def script_speech(text: str, *, is_script: bool = False) -> str:
    """The text with only its speech left. `is_script` is for a layout that has already shown it to be one."""
    broken = without_links(_with_inner_breaks(text))
    texts, timings = _without_timings(broken.split("\n"))
    lines = classify_all(texts)
    marks = timings + _count_marks(lines)
    is_script = is_script or marks >= 2 or marks + count_cues(broken) >= 2
    cast, silent = _cast(lines), unspoken_lines(lines, is_script=is_script)
    kept = [
        line.text and (blank(line.text) if index in silent else _speech(line, cast, is_script))
        for index, line in enumerate(lines)
    ]
    speech = without_cues("\n".join(_only_quoted(kept, lines) or kept), is_script=is_script)
    if not is_script and not has_words(speech):
        speech = without_sure_cues("\n".join(map(_unless_surely_silent, lines)))
    if speech.count("\n") == text.count("\n"):
        return speech
    return "\n".join(line.replace("\n", " ") for line in _cut_like(speech, text))


def _unless_surely_silent(line: ScriptLine) -> str:
    """A slogan in bold, or a story in brackets, is all that its draft has to say."""
    return (
        blank(line.text) if line.kind is LineKind.CUE or 0 < line.level < PLAIN_HEADING_LEVEL else line.text
    )


def _with_inner_breaks(text: str) -> str:
    """Start a line at each `<br>` and at each label within a line, as in "VO: Hello. SFX: a bell"."""
    text = _LINE_BREAK_TAG.sub(lambda tag: "\n".ljust(len(tag[0])), text)
    return "\n".join(
        cues.INNER_LABEL.sub("\n", line) if _may_hold_a_label(line) else line for line in text.split("\n")
    )


def _may_hold_a_label(line: str) -> bool:
    """Whether a colon comes after the end of a sentence or a cue, which spares most lines the search."""
    return ":" in line and _CLOSED.search(line, 0, line.rindex(":")) is not None


def _cut_like(text: str, model: str) -> Iterator[str]:
    start = 0
    for line in model.split("\n"):
        yield text[start : start + len(line)]
        start += len(line) + 1


def _without_timings(texts: list[str]) -> tuple[list[str], int]:
    """Blank the times that open lines. A story may open a line with "3:15", but seldom three of them."""
    found = {
        index: timing
        for index, text in enumerate(texts)
        if text and (timing := cues.LEADING_TIMING.match(text))
    }
    clocks = [timing["clock"] for timing in found.values() if timing["clock"]]
    if len(clocks) < 3 and not any(clock.startswith(("0:", "00:")) for clock in clocks):
        found = {index: timing for index, timing in found.items() if not timing["clock"]}
    kept = list(texts)
    for index, timing in found.items():
        if classify(texts[index]).kind is not LineKind.HEADING:
            kept[index] = blank_start(texts[index], timing.end())
    return kept, len(found)


def _count_marks(lines: list[ScriptLine]) -> int:
    marked = [line for line in lines if line.kind not in _ORDINARY]
    labels = sum(line.kind in (LineKind.SPEAKER, LineKind.CUE) for line in marked)
    if labels >= 2:
        return labels
    beats = sum(
        1
        for line in marked
        if (line.level or line.kind is LineKind.BEAT) and cues.SCRIPT_BEAT.search(line.name)
    )
    characters = Counter(
        line.name
        for line, below in pairwise(lines)
        if line.level and line.kind is LineKind.LIKELY_HEADING and below.kind is LineKind.PROSE
    )
    return labels + beats + sum(turns for turns in characters.values() if turns > 1)


def _cast(lines: list[ScriptLine]) -> set[str]:
    """The names that label speech: those that recur and, beside other speakers, those in capitals or bold."""
    named = [line for line in lines if line.start and line.kind is LineKind.NAME]
    turns = Counter(line.name.lower() for line in named)
    cast = {name for name, count in turns.items() if count > 1}
    has_speakers = bool(cast) or any(line.start and line.kind is LineKind.SPEAKER for line in lines)
    if has_speakers:
        cast |= {line.name.lower() for line in named if line.text.lstrip().startswith("**")}
    if has_speakers or len(turns) > 1:
        cast |= {line.name.lower() for line in named if line.name.isupper()}
    return cast


def _speech(line: ScriptLine, cast: set[str], is_script: bool) -> str:
    if line.kind in _NEVER_SPOKEN or (is_script and line.kind in _UNSPOKEN_IN_SCRIPTS):
        return blank(line.text)
    if line.start and (
        line.kind is LineKind.SPEAKER
        or (line.kind is LineKind.BEAT and is_script)
        or line.name.lower() in cast
    ):
        return _after_label(line)
    return line.text


def _after_label(line: ScriptLine) -> str:
    """What follows a label and any word on how to say it. "AUDIO: SFX: a door" leaves nothing."""
    manner = _MANNER.match(line.text, line.start)
    rest = blank_start(line.text, manner.end() if manner else line.start)
    inner = classify(rest)
    if inner.kind in (LineKind.CUE, LineKind.LIKELY_CUE):
        return blank(rest)
    return blank_start(rest, inner.start) if inner.kind is LineKind.SPEAKER else rest


def _only_quoted(texts: list[str], lines: list[ScriptLine]) -> list[str] | None:
    """Where a narrator's speeches are in quotation marks, what stands outside them is for the crew."""
    openings = set(_speech_openings(texts, lines))
    if len(openings) < 2 or sum(1 for index in openings if _OPENS_QUOTE.match(texts[index])) < 0.9 * len(
        openings
    ):
        return None
    kept, quoting = [], False
    for index, (text, line) in enumerate(zip(texts, lines, strict=True)):
        quoting = quoting and line.kind not in (LineKind.SPEAKER, LineKind.HEADING)
        spoken = quoting or index in openings or _OPENS_QUOTE.match(text) is not None
        if spoken and (marks := sum(map(text.count, '"“”'))):
            quoting = marks % 2 != quoting and not text.rstrip("*_ ").endswith(('"', "”"))
        kept.append(text if spoken else blank(text))
    return kept


def _speech_openings(texts: list[str], lines: list[ScriptLine]) -> Iterator[int]:
    called = False
    for index, line in enumerate(lines):
        called = called or (line.start > 0 and line.kind is LineKind.SPEAKER)
        if called and plain(texts[index]):
            called = False
            yield index


LAYOUTS = ("prose", "article", "script", "table", "slides", "screenplay", "captions")


@dataclass(frozen=True)
class Speech:
    """`text` is as long as the draft, with all that is not spoken blanked to spaces. Line breaks stay."""

    text: str
    words: int
    layout: str
    draft: str

    @property
    def total_words(self) -> int:
        """All the words that a reader sees, spoken or not."""
        return max(self.words, count_words(markup.blank_hidden(self.draft)))


def check_layout(layout: str | None) -> str | None:
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f'There is no layout "{layout}". Choose one of: {", ".join(LAYOUTS)}.')
    return layout


def spoken(text: str, layout: str | None = None) -> Speech:
    lines = markup.without_blocks(layouts.marp_notes(text) or markup.blank_hidden(text)).split("\n")
    if check_layout(layout) == "prose":
        layout, speech = "prose", markup.without_links("\n".join(lines))
    elif captions := layouts.captions(lines):
        layout, speech = "captions", markup.without_links("\n".join(captions))
    else:
        layout, speech = _laid_out_speech(lines)
    speech = markup.without_marks(speech)
    return Speech(speech, count_words(speech), layout, text)


def _laid_out_speech(lines: list[str]) -> tuple[str, str]:
    if audio := layouts.audio_columns(lines):
        return "table", script_speech("\n".join(audio), is_script=True)
    if dialogue := layouts.screenplay(lines):
        return "screenplay", without_asides(markup.without_links("\n".join(dialogue)))
    notes = layouts.slides(lines)
    return "slides" if notes else "script", script_speech("\n".join(notes or lines))
