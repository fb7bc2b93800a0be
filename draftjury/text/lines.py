"""What each line of a draft is, and which passages are notes for the crew or the client."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from draftjury.text import cues
from draftjury.text.markup import plain
from draftjury.text.words import count_words

# The level of a heading that is only bold or in capitals, below all six of Markdown's.
PLAIN_HEADING_LEVEL = 7
_SHORT_LINE = 120
_LONGEST_TITLE_WORDS = 24
# Most lines are plain sentences, and need no other test.
_PLAIN_START = re.compile(r"[\"“]?(?:[A-Z]?[a-z'’]|[AI] [a-z])(?!.{0,20}：)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|\Z)")
_RULE = re.compile(r"[-*_=~—─ ]++\Z")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,}) *\Z")
_BOLD_LINE = re.compile(r"(?:\d\d?[.)])?[^\w*]*+(\*\*|__)(?:(?!\1).)++\1:?\Z")
_HASHTAGS = re.compile(r"(?:#[^\W\d]\w*+ *+)++\Z")
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,80}+[)\]]){0,2}"
_LABEL = re.compile(
    rf"[^\w\"“'‘(\[{{<【（]*+(?:\d\d?[.)] )?[*_]*+(?P<name>[^\W\d_][\w .'’/&+#-]{{0,40}}?)[*_]*+"
    rf"{_ASIDE}[*_]*+ ?[:：](?!//|\d)[*_]*+"
)
_LABEL_WITHOUT_COLON = re.compile(
    rf"[*_ -]*+(?P<name>[A-Z][A-Za-z ./-]{{1,24}}?){_ASIDE}(?:[*_]*+ (?:[—–]|--?) |\*\*{_ASIDE} (?=[A-Z\"“]))"
)
_ROLE_LINE = re.compile(rf"(?P<name>[\w ./-]+?){_ASIDE}")
_CAST_NAME = re.compile(r"(?:[^\W\d_a-z][\w.'’-]*)(?: (?:[^\W_a-z][\w.'’-]*)){0,2}")
_SENTENCE_END = tuple('.!?…"”,;。！？—')


_WRAP_WIDTH = 55
_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+•]|\d\d?[.)])[ \t]")
_ITALIC_LINE = re.compile(r" *+([*_])[^\W_][^*_ ]*+ [^*_]++\1 *+")
_LISTING_CUE = re.compile(r"[*_ ]*+\[.*(?::|\b(?:of|showing|including))\][*_: ]*+\Z")


class LineKind(Enum):
    EMPTY = auto()
    PROSE = auto()
    HEADING = auto()
    RULE = auto()
    CUE = auto()
    METADATA = auto()
    SPEAKER = auto()
    # The rest may be prose: the draft as a whole decides.
    LIKELY_HEADING = auto()
    LIKELY_CUE = auto()
    LIKELY_METADATA = auto()
    TABLE_ROW = auto()
    BEAT = auto()
    NAME = auto()


class ScriptLine(NamedTuple):
    """`name` is a heading's or label's words, `start` where a label ends and `level` a heading's depth."""

    text: str
    kind: LineKind
    name: str = ""
    start: int = 0
    level: int = 0


_EMPTY_LINE = ScriptLine("", LineKind.EMPTY)
_CUES = (LineKind.CUE, LineKind.LIKELY_CUE)
_LABEL_KINDS = (
    (cues.SPEAKER, LineKind.SPEAKER),
    (cues.SURE_CUE, LineKind.CUE),
    (cues.SURE_METADATA, LineKind.METADATA),
    (cues.BEAT, LineKind.BEAT),
    (cues.LIKELY_CUE, LineKind.LIKELY_CUE),
    (cues.LIKELY_METADATA, LineKind.LIKELY_METADATA),
    (cues.SPOKEN_LEAD, LineKind.PROSE),
    (_CAST_NAME, LineKind.NAME),
)


def classify_all(texts: list[str]) -> list[ScriptLine]:
    lines = [classify(text) if text else _EMPTY_LINE for text in texts]
    for index, below in enumerate(texts[1:]):
        if below and _UNDERLINE.match(below) and lines[index].kind is LineKind.PROSE:
            title = plain(texts[index])
            alone = index == 0 or lines[index - 1].kind is LineKind.EMPTY
            if alone and len(title) < 60 and _is_title(title):
                lines[index] = _heading(texts[index], title, level=2)
    return _with_sound_cues(_without_topic_label(lines))


def _without_topic_label(lines: list[ScriptLine]) -> list[ScriptLine]:
    """A review has one paragraph that opens with "Visuals:", where a script has many cues."""
    found = [index for index, line in enumerate(lines) if line.name and line.kind is LineKind.CUE]
    if (
        len(found) == 1
        and (line := lines[found[0]]).name in ("Visual", "Visuals")
        and _is_paragraph(line.text)
    ):
        speakers = {line.name.lower() for line in lines if line.kind is LineKind.SPEAKER}
        if speakers <= {"audio", "dialogue", "script"} and not any("[" in line.text for line in lines):
            lines[found[0]] = ScriptLine(line.text, LineKind.PROSE)
    return lines


def _with_sound_cues(lines: list[ScriptLine]) -> list[ScriptLine]:
    """Beside "Voiceover:" or the like, an "Audio:" that quotes no one is music or an effect."""
    labels = [index for index, line in enumerate(lines) if line.start and line.kind is LineKind.SPEAKER]
    audio = [index for index in labels if lines[index].name.lower() == "audio"]
    if audio and 3 * len(audio) <= 2 * len(labels) and any(line.kind in _CUES for line in lines):
        for index in audio:
            sound = plain(lines[index].text[lines[index].start :])
            if sound and not any(mark in sound for mark in '"“:'):
                lines[index] = lines[index]._replace(kind=LineKind.CUE)
    return lines


def classify(text: str) -> ScriptLine:
    content = text.strip()
    if not content:
        return ScriptLine(text, LineKind.EMPTY)
    if _PLAIN_START.match(content) and content.endswith(_SENTENCE_END) and ":" not in content:
        return ScriptLine(text, LineKind.PROSE)
    if not content[0].isalpha() and (marked := _marked_up(text, content)):
        return marked
    line = (
        _labelled(text)
        if ":" in content[:_SHORT_LINE] or "：" in content[:20]
        else ScriptLine(text, LineKind.PROSE)
    )
    if line.kind is LineKind.PROSE and (content[0] in "*-" or content[:2].isupper()):
        line = _labelled_without_colon(text)
    if line.kind is LineKind.METADATA and _is_paragraph(content):
        return ScriptLine(text, LineKind.PROSE)
    return _short_line(line, content) if len(content) <= _SHORT_LINE else line


def _is_paragraph(content: str) -> bool:
    """Too long for a title: a text that has lost its line breaks runs on from its heading."""
    return len(content) > _SHORT_LINE and count_words(content) > _LONGEST_TITLE_WORDS


def _marked_up(text: str, content: str) -> ScriptLine | None:
    if heading := _HEADING.match(text):
        if content.endswith(_SENTENCE_END) and (turn := _labelled(text)).kind is LineKind.SPEAKER:
            return turn
        if _is_paragraph(content):
            return ScriptLine(text, LineKind.PROSE)
        return _heading(text, plain(text[heading.end() :]), len(heading[1]))
    if _RULE.match(content):
        return ScriptLine(text, LineKind.RULE)
    if _HASHTAGS.match(content):
        return ScriptLine(text, LineKind.METADATA)
    if content.startswith("// "):
        return ScriptLine(text, LineKind.LIKELY_CUE, start=len(text))
    return ScriptLine(text, LineKind.TABLE_ROW) if content[0] == "|" else None


def _heading(
    text: str, title: str, level: int = PLAIN_HEADING_LEVEL, kind: LineKind = LineKind.HEADING
) -> ScriptLine:
    return ScriptLine(text, kind, title[:_SHORT_LINE].rstrip(":"), level=level)


def _labelled(text: str) -> ScriptLine:
    label = _LABEL.match(text)
    name = label["name"].strip().replace("’", "'") if label else ""
    kind = _label_kind(name)
    return (
        ScriptLine(text, kind, name, label.end())
        if label and kind is not LineKind.PROSE
        else ScriptLine(text, LineKind.PROSE)
    )


def _labelled_without_colon(text: str) -> ScriptLine:
    """As in "NARRATOR - Ships sink", for the words of the trade alone, in capitals or bold."""
    label = _LABEL_WITHOUT_COLON.match(text)
    if label and (label["name"].isupper() or "**" in label[0]):
        kind = _label_kind(label["name"])
        if kind in (LineKind.SPEAKER, *_CUES):
            return ScriptLine(text, kind, label["name"], label.end())
    return ScriptLine(text, LineKind.PROSE)


@lru_cache(maxsize=1024)
def _label_kind(name: str) -> LineKind:
    return next((kind for pattern, kind in _LABEL_KINDS if pattern.fullmatch(name)), LineKind.PROSE)


def _short_line(line: ScriptLine, content: str) -> ScriptLine:
    """A short line may be a scene line, a speaker's name or a heading without its `#`."""
    title, bold = plain(content), _BOLD_LINE.match(content) is not None
    if cues.SCENE_LINE.fullmatch(title):
        return ScriptLine(line.text, LineKind.CUE)
    if not _is_title(title):
        is_cue = line.kind is LineKind.PROSE and cues.CAPITALISED_CUE.match(title)
        return ScriptLine(line.text, LineKind.LIKELY_CUE) if is_cue else line
    role = _ROLE_LINE.fullmatch(title) if bold or title[:2].isupper() else None
    if role and cues.SPEAKER.fullmatch(role["name"]) and not cues.SCRIPT_HEADING.fullmatch(title):
        return ScriptLine(line.text, LineKind.SPEAKER, role["name"], len(line.text))
    if cues.NOTES_HEADING.fullmatch(title.rstrip(":")):
        return _heading(line.text, title)
    if line.kind in (LineKind.SPEAKER, LineKind.CUE, LineKind.METADATA) or (
        title[-1] == ":" and line.kind not in (LineKind.PROSE, LineKind.BEAT)
    ):
        return line
    if bold or _is_timed_title(title):
        return _heading(line.text, title)
    return _heading(line.text, title, kind=LineKind.LIKELY_HEADING) if _is_likely_title(line, title) else line


def _is_title(title: str) -> bool:
    return bool(title) and not title.endswith(_SENTENCE_END)


def _is_likely_title(line: ScriptLine, title: str) -> bool:
    if line.kind is LineKind.BEAT:
        # "Scene 2: the port" names a part, where "Hook: ships sink" speaks.
        rest = plain(line.text[line.start :])
        return not rest or rest.istitle() or rest.isupper() or line.name[-1].isdigit()
    named = cues.BEAT.fullmatch(title) or cues.LIKELY_NOTES_HEADING.fullmatch(title.rstrip(":"))
    return line.kind is LineKind.PROSE and (title.isupper() or named is not None)


def _is_timed_title(title: str) -> bool:
    """As in "Hook (0:00-0:15)" or "0:00 - Intro"."""
    if timing := cues.LEADING_TIMING.match(title):
        rest = title[timing.end() :].rstrip(":")
        titled = rest.isupper() or (rest.istitle() and not timing["clock"])
        return titled or cues.BEAT.fullmatch(rest) is not None
    if cues.TIMED_NAME.fullmatch(title):
        return True
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()


def unspoken_lines(lines: list[ScriptLine], *, is_script: bool) -> set[int]:
    found = {*_sections(lines), *_chat(lines)}
    if is_script:
        found.update(range(_script_start(lines)), _italic_directions(lines))
    for index, line in enumerate(lines):
        if line.name and _heads_a_block(line, is_script):
            found.update(_block(lines, index + 1, lists_only=False))
        elif line.start and (line.kind is LineKind.CUE or (is_script and line.kind is LineKind.LIKELY_CUE)):
            found.update(_wrapped(lines, index))
        elif is_script and line.text and _heads_a_list(line):
            found.update(_block(lines, index + 1, lists_only=True))
    return found


def _italic_directions(lines: list[ScriptLine]) -> list[int]:
    """Whole lines in italics that tell of the action, unless italics are how this script marks its speech."""
    filled = [(index, line) for index, line in enumerate(lines) if line.text.strip()]
    found = [
        index
        for (_, above), (index, line) in pairwise(filled)
        if _ITALIC_LINE.fullmatch(line.text)
        and line.kind is LineKind.PROSE
        and not cues.ADDRESS.search(line.text)
        and (above.kind is not LineKind.SPEAKER or plain(above.text[above.start :]))
    ]
    speaking = (LineKind.PROSE, LineKind.SPEAKER, LineKind.NAME)
    speech = sum(len(line.text) for _, line in filled if line.kind in speaking and "[" not in line.text[:3])
    return found if 3 * sum(len(lines[index].text) for index in found) < 2 * speech else []


def _script_start(lines: list[ScriptLine]) -> int:
    """Where a "Script" heading divides the plan above it from the script below."""
    starts = [
        index for index, line in enumerate(lines) if line.level and cues.SCRIPT_HEADING.fullmatch(line.name)
    ]
    if len(starts) != 1 or any(line.kind is LineKind.SPEAKER for line in lines[: starts[0]]):
        return 0
    return starts[0] if starts[0] < 0.7 * len(lines) else 0


def _sections(lines: list[ScriptLine]) -> Iterator[int]:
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


def _visual_headings(lines: list[ScriptLine]) -> set[str]:
    titles = Counter(line.name for line in lines if line.name)
    if not any(count > 1 and cues.SPEAKER.fullmatch(title) for title, count in titles.items()):
        return set()
    return set(filter(cues.SURE_CUE.fullmatch, titles))


def _ends_section(line: ScriptLine, level: int) -> bool:
    if line.level:
        return line.level <= level or cues.SCRIPT_BEAT.match(line.name) is not None
    return line.kind is LineKind.SPEAKER or (line.kind is LineKind.RULE and level == PLAIN_HEADING_LEVEL)


def _heads_a_block(line: ScriptLine, is_script: bool) -> bool:
    """Whether this is a label that stands alone, such as "VISUAL:", with its text beneath."""
    if line.level:
        return cues.NOTES_HEADING.fullmatch(line.name) is not None
    is_label = line.kind in (LineKind.CUE, LineKind.METADATA) or (
        is_script and line.kind in (LineKind.LIKELY_CUE, LineKind.LIKELY_METADATA)
    )
    return is_label and not plain(line.text[line.start :])


def _wrapped(lines: list[ScriptLine], start: int) -> Iterator[int]:
    """The rest of a cue that was too long for its line, as in a PDF."""
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1].text.rstrip(), lines[index]
        if len(above) < _WRAP_WIDTH or above[-1] in '.!?"”)]*' or line.kind is not LineKind.PROSE:
            return
        if not line.text.lstrip()[0].islower():
            return
        yield index


def _heads_a_list(line: ScriptLine) -> bool:
    if line.name and cues.LIKELY_NOTES_HEADING.fullmatch(line.name):
        return True
    return _LISTING_CUE.match(line.text) is not None


def _block(lines: list[ScriptLine], start: int, *, lists_only: bool) -> Iterator[int]:
    """The next list, with or without empty lines between its items, or else the next paragraph."""
    listing = None
    for index in range(start, len(lines)):
        line = lines[index]
        if line.kind is LineKind.EMPTY and listing is not False:
            continue
        is_item = _LIST_ITEM.match(line.text) is not None
        listing = (is_item or lists_only) if listing is None else listing
        if (
            line.kind not in (LineKind.PROSE, LineKind.NAME)
            or (listing and not is_item)
            or _LISTING_CUE.match(line.text)
        ):
            return
        yield index


def _chat(lines: list[ScriptLine]) -> Iterator[int]:
    """A chat model's words before its draft and after it."""
    filled = [index for index, line in enumerate(lines) if line.text.strip()]
    if len(filled) < 2:
        return
    first, last = plain(lines[filled[0]].text), plain(lines[filled[-1]].text)
    set_apart = first.endswith(":") or lines[filled[1]].kind in (LineKind.RULE, LineKind.HEADING)
    if set_apart and len(first) < 400 and cues.PREAMBLE.fullmatch(first):
        yield filled[0]
    if lines[filled[-2]].kind is LineKind.RULE and cues.SIGN_OFF.fullmatch(last):
        yield filled[-1]
