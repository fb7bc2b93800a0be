"""What each line of a draft is, judged by that line alone."""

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
    BEAT = auto()
    NAME = auto()


class Line(NamedTuple):
    """`name` is a heading's or label's words. `start` is where the text after any label and timing begins."""

    kind: Kind
    name: str = ""
    start: int = 0
    level: int = 0


PLAIN_HEADING_LEVEL = 7
_EMPTY, _PROSE = Line(Kind.EMPTY), Line(Kind.PROSE)
_SHORT_LINE = 120
_PAST_THE_END = 1 << 30
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|\Z)")
_RULE = re.compile(r"[-*_=~—─ ]++\Z")
_BOLD_LINE = re.compile(r"[^\w*]*+(\*\*|__)(?:(?!\1).)++\1:?\Z")
_HASHTAGS = re.compile(r"(?:#[^\W\d]\w*+ *+)++\Z")
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,80}+[)\]]){0,2}"
_LABEL = re.compile(
    rf"[^\w\"“'‘(\[]*+(?:\d\d?[.)] )?[*_]*+(?P<name>[^\W\d_][\w .'’/&+#-]{{0,40}}?)[*_]*+{_ASIDE}[*_]*+ ?[:：](?!//|\d)[*_]*+"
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


def classify(line: str) -> Line:
    content = line.strip()
    if not content:
        return _EMPTY
    if heading := _HEADING.match(line):
        return _heading(plain(line[heading.end() :]), len(heading[1]))
    if _RULE.match(content):
        return Line(Kind.RULE)
    if len(content) <= _SHORT_LINE and (whole := _whole_line(content)):
        return whole
    return _labelled(line) if ":" in content[:_SHORT_LINE] or "：" in content[:20] else _PROSE


def _heading(title: str, level: int) -> Line:
    return Line(Kind.HEADING, title.rstrip(":"), level=level)


def _whole_line(content: str) -> Line | None:
    title = plain(content)
    if cues.SCENE_LINE.fullmatch(title) or _HASHTAGS.match(content):
        return Line(Kind.CUE)
    bold = _BOLD_LINE.match(content) is not None
    role = _ROLE_LINE.fullmatch(title) if bold or title[:2].isupper() else None
    if role and cues.SPEAKER.fullmatch(role["name"]) and not cues.SCRIPT_HEADING.fullmatch(title):
        return Line(Kind.SPEAKER, role["name"], start=_PAST_THE_END)
    if not title or title.endswith(_SENTENCE_END):
        return None
    if cues.NOTES_HEADING.fullmatch(title.rstrip(":")):
        return _heading(title, PLAIN_HEADING_LEVEL)
    label = _labelled(content)
    if label.kind in (Kind.SPEAKER, Kind.CUE, Kind.METADATA) or (
        label.kind is Kind.NAME and title.endswith(":")
    ):
        return None
    if bold or _is_timed_title(title):
        return _heading(title, PLAIN_HEADING_LEVEL)
    if (
        title.isupper()
        or cues.BEAT.fullmatch(title.partition(":")[0])
        or cues.LIKELY_NOTES_HEADING.fullmatch(title.rstrip(":"))
    ):
        return (
            Line(Kind.LIKELY_HEADING, title.rstrip(":"), level=PLAIN_HEADING_LEVEL)
            if label.kind in (Kind.PROSE, Kind.BEAT)
            else None
        )
    return None


def _is_timed_title(title: str) -> bool:
    """As in "Hook (0:00-0:15)" or "0:00 - Intro"."""
    if timing := cues.LEADING_TIMING.match(title):
        rest = title[timing.end() :]
        return (
            rest.isupper()
            or (rest.istitle() and not timing["clock"])
            or bool(cues.BEAT.fullmatch(rest.rstrip(":")))
        )
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()


def _labelled(line: str) -> Line:
    label = _LABEL.match(line)
    if not label:
        return _PROSE
    name = label["name"].strip().replace("’", "'")
    kind = next((kind for pattern, kind in _LABEL_KINDS if pattern.fullmatch(name)), Kind.PROSE)
    return _PROSE if kind is Kind.PROSE else Line(kind, name, label.end())
