"""What each line of a draft is, before the draft as a whole is weighed."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from draftjury.datasets import cues
from draftjury.datasets.markup import plain
from draftjury.datasets.words import count_words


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
    """`name` is a heading's or label's words, `start` where a label ends and `level` a heading's depth."""

    text: str
    kind: Kind
    name: str = ""
    start: int = 0
    level: int = 0


# The level of a heading that is only bold or in capitals, below all six of Markdown's.
PLAIN_HEADING_LEVEL = 7
_EMPTY_LINE = Line("", Kind.EMPTY)
_SHORT_LINE = 120
_LONGEST_TITLE_WORDS = 24
_CUES = (Kind.CUE, Kind.LIKELY_CUE)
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
    lines = [classify(text) if text else _EMPTY_LINE for text in texts]
    for index, below in enumerate(texts[1:]):
        if below and _UNDERLINE.match(below) and lines[index].kind is Kind.PROSE:
            title = plain(texts[index])
            alone = index == 0 or lines[index - 1].kind is Kind.EMPTY
            if alone and len(title) < 60 and _is_title(title):
                lines[index] = _heading(texts[index], title, level=2)
    return _with_sound_cues(_without_topic_label(lines))


def _without_topic_label(lines: list[Line]) -> list[Line]:
    """A review has one paragraph that opens with "Visuals:", where a script has many cues."""
    found = [index for index, line in enumerate(lines) if line.name and line.kind is Kind.CUE]
    if (
        len(found) == 1
        and (line := lines[found[0]]).name in ("Visual", "Visuals")
        and _is_paragraph(line.text)
    ):
        speakers = {line.name.lower() for line in lines if line.kind is Kind.SPEAKER}
        if speakers <= {"audio", "dialogue", "script"} and not any("[" in line.text for line in lines):
            lines[found[0]] = Line(line.text, Kind.PROSE)
    return lines


def _with_sound_cues(lines: list[Line]) -> list[Line]:
    """Beside "Voiceover:" or the like, an "Audio:" that quotes no one is music or an effect."""
    labels = [index for index, line in enumerate(lines) if line.start and line.kind is Kind.SPEAKER]
    audio = [index for index in labels if lines[index].name.lower() == "audio"]
    if audio and 3 * len(audio) <= 2 * len(labels) and any(line.kind in _CUES for line in lines):
        for index in audio:
            sound = plain(lines[index].text[lines[index].start :])
            if sound and not any(mark in sound for mark in '"“:'):
                lines[index] = lines[index]._replace(kind=Kind.CUE)
    return lines


def classify(text: str) -> Line:
    content = text.strip()
    if not content:
        return Line(text, Kind.EMPTY)
    if _PLAIN_START.match(content) and content.endswith(_SENTENCE_END) and ":" not in content:
        return Line(text, Kind.PROSE)
    if not content[0].isalpha() and (marked := _marked_up(text, content)):
        return marked
    line = _labelled(text) if ":" in content[:_SHORT_LINE] or "：" in content[:20] else Line(text, Kind.PROSE)
    if line.kind is Kind.PROSE and (content[0] in "*-" or content[:2].isupper()):
        line = _labelled_without_colon(text)
    if line.kind is Kind.METADATA and _is_paragraph(content):
        return Line(text, Kind.PROSE)
    return _short_line(line, content) if len(content) <= _SHORT_LINE else line


def _is_paragraph(content: str) -> bool:
    """Too long for a title: a text that has lost its line breaks runs on from its heading."""
    return len(content) > _SHORT_LINE and count_words(content) > _LONGEST_TITLE_WORDS


def _marked_up(text: str, content: str) -> Line | None:
    if heading := _HEADING.match(text):
        if content.endswith(_SENTENCE_END) and (turn := _labelled(text)).kind is Kind.SPEAKER:
            return turn
        if _is_paragraph(content):
            return Line(text, Kind.PROSE)
        return _heading(text, plain(text[heading.end() :]), len(heading[1]))
    if _RULE.match(content):
        return Line(text, Kind.RULE)
    if _HASHTAGS.match(content):
        return Line(text, Kind.METADATA)
    if content.startswith("// "):
        return Line(text, Kind.LIKELY_CUE, start=len(text))
    return Line(text, Kind.TABLE_ROW) if content[0] == "|" else None


def _heading(text: str, title: str, level: int = PLAIN_HEADING_LEVEL, kind: Kind = Kind.HEADING) -> Line:
    return Line(text, kind, title[:_SHORT_LINE].rstrip(":"), level=level)


def _labelled(text: str) -> Line:
    label = _LABEL.match(text)
    name = label["name"].strip().replace("’", "'") if label else ""
    kind = _label_kind(name)
    return Line(text, kind, name, label.end()) if label and kind is not Kind.PROSE else Line(text, Kind.PROSE)


def _labelled_without_colon(text: str) -> Line:
    """As in "NARRATOR - Ships sink", for the words of the trade alone, in capitals or bold."""
    label = _LABEL_WITHOUT_COLON.match(text)
    if label and (label["name"].isupper() or "**" in label[0]):
        kind = _label_kind(label["name"])
        if kind in (Kind.SPEAKER, *_CUES):
            return Line(text, kind, label["name"], label.end())
    return Line(text, Kind.PROSE)


@lru_cache(maxsize=1024)
def _label_kind(name: str) -> Kind:
    return next((kind for pattern, kind in _LABEL_KINDS if pattern.fullmatch(name)), Kind.PROSE)


def _short_line(line: Line, content: str) -> Line:
    """A short line may be a scene line, a speaker's name or a heading without its `#`."""
    title, bold = plain(content), _BOLD_LINE.match(content) is not None
    if cues.SCENE_LINE.fullmatch(title):
        return Line(line.text, Kind.CUE)
    if not _is_title(title):
        is_cue = line.kind is Kind.PROSE and cues.CAPITALISED_CUE.match(title)
        return Line(line.text, Kind.LIKELY_CUE) if is_cue else line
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
    if cues.TIMED_NAME.fullmatch(title):
        return True
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()
