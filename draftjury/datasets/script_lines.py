"""What each line of a draft is, before the draft as a whole is weighed."""

import re
from enum import Enum, auto
from typing import NamedTuple

from draftjury.datasets import cues
from draftjury.datasets.markup import plain


class Kind(Enum):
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


class Line(NamedTuple):
    """`name` is a heading's or label's words, `start` is where a label ends and `level` is a heading's depth."""

    text: str
    kind: Kind
    name: str = ""
    start: int = 0
    level: int = 0


# The level of a heading that is only bold or in capitals, below all six of Markdown's.
PLAIN_HEADING_LEVEL = 7
_EMPTY_LINE = Line("", Kind.EMPTY)
_SHORT_LINE = 120
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|\Z)")
_RULE = re.compile(r"[-*_=~—─ ]++\Z")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,}) *\Z")
_BOLD_LINE = re.compile(r"(?:\d\d?[.)])?[^\w*]*+(\*\*|__)(?:(?!\1).)++\1:?\Z")
_HASHTAGS = re.compile(r"(?:#[^\W\d]\w*+ *+)++\Z")
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,80}+[)\]]){0,2}"
_LABEL = re.compile(
    rf"[^\w\"“'‘(\[]*+(?:\d\d?[.)] )?[*_]*+(?P<name>[^\W\d_][\w .'’/&+#-]{{0,40}}?)[*_]*+"
    rf"{_ASIDE}[*_]*+ ?[:：](?!//|\d)[*_]*+"
)
_ROLE_LINE = re.compile(rf"(?P<name>[\w ./-]+?){_ASIDE}")
_CAST_NAME = re.compile(r"(?:[^\W\d_a-z][\w.'’-]*)(?: (?:[^\W_a-z][\w.'’-]*)){0,2}")
_LABEL_KINDS = (
    (cues.SPEAKER, Kind.SPEAKER),
    (cues.SURE_CUE, Kind.CUE),
    (cues.SURE_METADATA, Kind.METADATA),
    (cues.BEAT, Kind.BEAT),
    (cues.LIKELY_CUE, Kind.LIKELY_CUE),
    (cues.LIKELY_METADATA, Kind.LIKELY_METADATA),
    (cues.SPOKEN_LEAD, Kind.PROSE),
    (_CAST_NAME, Kind.NAME),
)
_SENTENCE_END = tuple('.!?…"”,;。！？—')


def classify_all(texts: list[str]) -> list[Line]:
    lines = list(map(classify, texts))
    for index in range(len(lines) - 1):
        if _UNDERLINE.match(texts[index + 1]) and lines[index].kind is Kind.PROSE:
            title = plain(texts[index])
            alone = index == 0 or lines[index - 1].kind is Kind.EMPTY
            if alone and len(title) < 60 and _is_title(title):
                lines[index] = _heading(texts[index], title, level=2)
    return lines


def classify(text: str) -> Line:
    if not text:
        return _EMPTY_LINE
    content = text.strip()
    if not content:
        return Line(text, Kind.EMPTY)
    if not content[0].isalpha() and (marked := _marked_up(text, content)):
        return marked
    line = _labelled(text) if ":" in content[:_SHORT_LINE] or "：" in content[:20] else Line(text, Kind.PROSE)
    return _short_line(line, content) if len(content) <= _SHORT_LINE else line


def _marked_up(text: str, content: str) -> Line | None:
    if heading := _HEADING.match(text):
        return _heading(text, plain(text[heading.end() :]), len(heading[1]))
    if _RULE.match(content):
        return Line(text, Kind.RULE)
    if _HASHTAGS.match(content):
        return Line(text, Kind.METADATA)
    return Line(text, Kind.TABLE_ROW) if content[0] == "|" else None


def _heading(text: str, title: str, level: int = PLAIN_HEADING_LEVEL, kind: Kind = Kind.HEADING) -> Line:
    return Line(text, kind, title[:_SHORT_LINE].rstrip(":"), level=level)


def _labelled(text: str) -> Line:
    label = _LABEL.match(text)
    name = label["name"].strip().replace("’", "'") if label else ""
    kind = next((kind for pattern, kind in _LABEL_KINDS if pattern.fullmatch(name)), Kind.PROSE)
    return Line(text, kind, name, label.end()) if label and kind is not Kind.PROSE else Line(text, Kind.PROSE)


def _short_line(line: Line, content: str) -> Line:
    """A short line may be a scene line, a speaker's name or a heading without its `#`."""
    title, bold = plain(content), _BOLD_LINE.match(content) is not None
    if cues.SCENE_LINE.fullmatch(title):
        return Line(line.text, Kind.CUE)
    if not _is_title(title):
        return line
    role = _ROLE_LINE.fullmatch(title) if bold or title[:2].isupper() else None
    if role and cues.SPEAKER.fullmatch(role["name"]) and not cues.SCRIPT_HEADING.fullmatch(title):
        return Line(line.text, Kind.SPEAKER, role["name"], len(line.text))
    if cues.NOTES_HEADING.fullmatch(title.rstrip(":")):
        return _heading(line.text, title)
    if line.kind in (Kind.SPEAKER, Kind.CUE, Kind.METADATA) or (
        title[-1] == ":" and line.kind not in (Kind.PROSE, Kind.BEAT)
    ):
        return line
    if bold or _is_timed_title(title):
        return _heading(line.text, title)
    return _heading(line.text, title, kind=Kind.LIKELY_HEADING) if _is_likely_title(line, title) else line


def _is_title(title: str) -> bool:
    return bool(title) and not title.endswith(_SENTENCE_END)


def _is_likely_title(line: Line, title: str) -> bool:
    if line.kind is Kind.BEAT:
        # "Scene 2: the port" names a part, where "Hook: ships sink" speaks.
        rest = plain(line.text[line.start :])
        return not rest or rest.istitle() or rest.isupper() or line.name[-1].isdigit()
    named = cues.BEAT.fullmatch(title) or cues.LIKELY_NOTES_HEADING.fullmatch(title.rstrip(":"))
    return line.kind is Kind.PROSE and (title.isupper() or named is not None)


def _is_timed_title(title: str) -> bool:
    """As in "Hook (0:00-0:15)" or "0:00 - Intro"."""
    if timing := cues.LEADING_TIMING.match(title):
        rest = title[timing.end() :].rstrip(":")
        titled = rest.isupper() or (rest.istitle() and not timing["clock"])
        return titled or cues.BEAT.fullmatch(rest) is not None
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()
