"""What each line of a draft is: prose, a heading, a cue or someone's turn to speak."""

import re
from collections import Counter
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from draftjury.text import cues
from draftjury.text.markup import SCENE_LINE, Blocks, blank_start, line_starts, plain
from draftjury.text.words import count_words

# The level of a heading that is only bold or in capitals, below all six of Markdown's.
PLAIN_LEVEL = 7
SENTENCE_ENDS = tuple('.!?…"”,;。！？—')
OPENS_QUOTE = re.compile(r"[\s*_]*+[\"“]")
_SHORT_LINE, _LONGEST_TITLE_WORDS = 120, 24
# Most lines are plain sentences, and need no other test.
_PLAIN_START = re.compile(r"[\"“]?(?:[A-Z]?[a-z'’]|[AI] [a-z])(?!.{0,20}：)")
_RULE = re.compile(r"[-*_=~—─ ]++\Z")
_BOLD_LINE = re.compile(r"[^\w*]*+(\*\*|__)(?>(?:(?!\1).)+)\1:?\Z")
_HASHTAGS = re.compile(r"(?>(?:#[^\W\d]\w*+ *+)+)\Z")
_MANNER = r"(?: ?[(\[][^()\[\]]{1,80}+[)\]]){0,2}"
_LABEL = re.compile(
    rf"[^\w\"“'‘(\[{{<【（]*+[*_]*+(?P<square>\[)?(?P<name>[^\W\d_][\w .'’/&+#-]{{0,40}}?)(?(square)\])[*_]*+"
    rf"{_MANNER}[*_]*+ ?[:：](?!//|\d)[*_]*+"
)
# As in "NARRATOR - Ships sink", for the words of the trade alone, in capitals or bold.
_LABEL_WITHOUT_COLON = re.compile(
    rf" *+(?=\*\*|[A-Z]{{2}})\**+(?P<name>[A-Z][A-Za-z ./-]{{1,24}}?){_MANNER}"
    rf"(?:[*_]*+ (?:[—–]|--?) |\*\*{_MANNER} (?=[A-Z\"“]))"
)
_BARE_NAME = re.compile(r"[^\W\da-z]\w*+(?: [^\Wa-z]\w*+){0,2}")
_ROLE_LINE = re.compile(rf"(?P<name>[\w ./-]+?){_MANNER}[: ]*")


class LineKind(Enum):
    EMPTY, PROSE, HEADING, RULE, CUE, METADATA, SPEAKER = range(7)
    # These may be prose: the draft as a whole decides.
    LIKELY_HEADING, LIKELY_CUE, BEAT, NAME = range(7, 11)


EMPTY, PROSE, HEADING, RULE, CUE, METADATA, SPEAKER, LIKELY_HEADING, LIKELY_CUE, BEAT, NAME = LineKind
_LABEL_KINDS = {
    cues.SPEAKER: SPEAKER,
    cues.SURE_CUE: CUE,
    cues.METADATA: METADATA,
    cues.BEAT: BEAT,
    cues.LIKELY_CUE: LIKELY_CUE,
    cues.SPOKEN_LEAD: PROSE,
    re.compile(r"\S+(?: \S+){0,2}(?: [^a-z]\S*){0,2}"): NAME,
}


class ScriptLine(NamedTuple):
    """`name` is a heading's or label's words, `start` where a label ends and `level` a heading's depth."""

    text: str
    kind: LineKind
    name: str = ""
    start: int = 0
    level: int = 0
    block: str = ""

    @property
    def rest(self) -> str:
        return plain(self.text[self.start :])


def classify_all(texts: list[str], blocks: Blocks) -> tuple[list[ScriptLine], int]:
    """The lines without the times that open them, and how many had one."""
    tags = [blocks.get(start, "") for start in line_starts(texts)] if blocks else [""] * len(texts)
    lines = list(map(classify, texts, tags))
    timed = {at: time for at, text in enumerate(texts) if text and (time := cues.LEADING_TIMING.match(text))}
    clocks = [time["clock"] for time in timed.values() if time["clock"]]
    # A story may open a line with "3:15", but seldom three of them.
    if len(clocks) < 3 and not any(clock.startswith(("0:", "00:")) for clock in clocks):
        timed = {at: time for at, time in timed.items() if not time["clock"]}
    for at, time in timed.items():
        if lines[at].kind is not HEADING:
            lines[at] = classify(blank_start(texts[at], time.end()), tags[at])
        # Editing programs write a time, a name and a speech, each on its own line.
        name, speech, *_ = (*map(str.strip, texts[at + 1 : at + 3]), "", "")
        if lines[at].kind is EMPTY and speech and at + 2 not in timed and _BARE_NAME.fullmatch(name):
            lines[at + 1] = ScriptLine(texts[at + 1], SPEAKER, name, len(texts[at + 1]))
    return _settled(lines) if any(line.start for line in lines) else lines, len(timed)


def _settled(lines: list[ScriptLine]) -> list[ScriptLine]:
    """Decide the labels that only the whole draft can explain."""
    filled = [line for line in lines if line.kind is not EMPTY]
    kinds = Counter(line.kind for line in filled)
    roles = Counter(line.name.lower() for line in filled if line.kind is SPEAKER)
    blocks = {line.block for line in filled if line.kind is SPEAKER}
    turns = Counter(
        line.name.lower()
        for line, below in pairwise([*filled, filled[0]])
        if line.kind is NAME and (line.rest or (below.kind is PROSE and below.block != "li"))
        # A list of facts is no cast, where the known speakers stand outside lists.
        if line.block != "li" or not blocks or "li" in blocks
    )
    is_form = sum(count for role, count in roles.items() if cues.SPEECH_FIELD.match(role)) > 1
    is_talk = turns.total() + roles.total() > max(2, kinds[PROSE])
    has_speakers = bool(roles) or max(turns.values(), default=0) > 1

    def kind_of(line: ScriptLine) -> LineKind:
        name, is_bold = line.name.lower(), "**" in line.text[: line.start]
        if line.kind is NAME:
            if is_form and is_bold and not (line.name.isupper() or OPENS_QUOTE.match(line.rest)):
                return LIKELY_CUE
            recurs = turns[name] > 1 and (is_talk or is_name(line.name))
            stands_out = is_name(line.name) and has_speakers and (is_bold or is_talk)
            if recurs or (
                turns[name] and (stands_out or (line.name.isupper() and len(turns) + len(roles) > 1))
            ):
                return SPEAKER
            return HEADING if is_bold and not line.rest else NAME
        # One "Script" heading stands above a script, where many label its speeches.
        if roles[name] == 1 and not line.rest and (line.level or cues.SCRIPT_HEADING.fullmatch(name)):
            return HEADING
        # Beside "Voiceover:" or the like, an "Audio:" that quotes no one is music or an effect.
        if name == "audio" and kinds[CUE] + kinds[LIKELY_CUE] and 3 * roles[name] <= 2 * roles.total():
            return CUE if line.rest and not re.search('["“:]', line.rest) else SPEAKER
        # A review has one paragraph that opens with "Visuals:", where a script has many cues.
        is_topic = name.startswith("visual") and kinds[CUE] == 1 and is_paragraph(line.text)
        return PROSE if is_topic and set(roles) <= {"audio", "dialogue", "script"} else line.kind

    def settled(line: ScriptLine) -> ScriptLine:
        kind = kind_of(line)
        return line._replace(kind=kind, level=line.level or PLAIN_LEVEL * (kind is HEADING))

    return [settled(line) if line.start else line for line in lines]


def is_name(name: str) -> bool:
    return not any(word[0].islower() for word in name.split())


def is_paragraph(content: str) -> bool:
    """Too long for a title: a text that has lost its line breaks runs on from its heading."""
    return len(content) > _SHORT_LINE and count_words(content) > _LONGEST_TITLE_WORDS


def classify(text: str, block: str = "") -> ScriptLine:
    """A line by itself. `block` is its tag in Markdown. Labels, cues and headings recur."""
    return _remembered(text, block) if len(text) <= _SHORT_LINE else _classified(text, block)


def _classified(text: str, block: str) -> ScriptLine:
    if not (content := text.strip()):
        return ScriptLine(text, EMPTY)
    if block[:1] == "h":
        line = _headed(text, plain(content), int(block[1]))
    elif len(content) < 300 and (cues.TOOL_LINE.fullmatch(content.strip("*_")) or _HASHTAGS.match(content)):
        line = ScriptLine(text, METADATA)
    elif content.endswith(SENTENCE_ENDS) and _PLAIN_START.match(content) and ":" not in content:
        line = ScriptLine(text, PROSE)
    elif _RULE.match(content) or content.startswith("// "):
        line = ScriptLine(text, LIKELY_CUE if content[0] == "/" else RULE)
    elif len(content) <= _SHORT_LINE:
        line = _short_line(labelled(text), plain(content), _BOLD_LINE.match(content) is not None)
    elif (line := labelled(text)).kind is METADATA and is_paragraph(content):
        line = ScriptLine(text, PROSE)
    return line._replace(block=block) if block else line


_remembered = lru_cache(maxsize=4096)(_classified)


def labelled(text: str) -> ScriptLine:
    with_colon = _LABEL.match(text) if ":" in text or "：" in text else None
    if label := with_colon or _LABEL_WITHOUT_COLON.match(text):
        kind = _label_kind(name := label["name"].strip().replace("’", "'"))
        if kind in (SPEAKER, CUE, LIKELY_CUE) or (with_colon and kind is not PROSE):
            return ScriptLine(text, kind, name, label.end())
    return ScriptLine(text, PROSE)


@lru_cache(maxsize=1024)
def _label_kind(name: str) -> LineKind:
    return next((kind for pattern, kind in _LABEL_KINDS.items() if pattern.fullmatch(name)), PROSE)


def _headed(text: str, title: str, level: int) -> ScriptLine:
    if title.endswith(SENTENCE_ENDS) and (turn := labelled(text)).kind is SPEAKER:
        return turn
    return ScriptLine(text, PROSE) if is_paragraph(title) else _title(text, title, HEADING, level)


def _title(text: str, title: str, kind: LineKind, level: int = PLAIN_LEVEL) -> ScriptLine:
    """A heading, unless it is a speaker's label such as "NARRATOR (V.O.)"."""
    if (role := _ROLE_LINE.fullmatch(title[:_SHORT_LINE])) and _label_kind(role["name"]) is SPEAKER:
        return ScriptLine(text, SPEAKER, role["name"], len(text), level % PLAIN_LEVEL)
    return ScriptLine(text, kind, title[:_SHORT_LINE].rstrip(": "), level=level)


def _short_line(line: ScriptLine, title: str, is_bold: bool) -> ScriptLine:
    """A short line may be a scene line, a speaker's name or a heading without its `#`."""
    text, name = line.text, title.rstrip(":")
    if SCENE_LINE.fullmatch(title):
        return ScriptLine(text, CUE)
    if not title or title.endswith(SENTENCE_ENDS):
        # As in "B-ROLL OF THE OVEN.", which has no colon.
        is_cue = line.kind is PROSE and title.isupper() and cues.OPENING_CUE.match(title)
        return ScriptLine(text, LIKELY_CUE) if is_cue else line
    if cues.TOOL_HEADING.fullmatch(title):
        return ScriptLine(text, METADATA, title, len(text))
    if (turn := cues.TIMED_NAME.fullmatch(title)) and _label_kind(turn["name"].strip()) in (SPEAKER, NAME):
        return ScriptLine(text, SPEAKER, turn["name"].strip(), len(text))
    if cues.NOTES_HEADING.fullmatch(name) or cues.SCRIPT_HEADING.fullmatch(name):
        return _title(text, title, HEADING)
    if line.kind in (SPEAKER, CUE, METADATA) or (title[-1] == ":" and line.kind not in (PROSE, BEAT)):
        return line
    if is_bold or _is_timed_title(title):
        return _title(text, title, HEADING)
    if line.kind is BEAT:
        # "Scene 2: the port" names a part, where "Hook: ships sink" speaks.
        is_title = not line.rest or line.rest.istitle() or line.rest.isupper() or line.name[-1].isdigit()
    else:
        is_named = cues.BEAT.fullmatch(title) or cues.LIKELY_NOTES_HEADING.fullmatch(name)
        is_title = line.kind is PROSE and bool(
            is_named or title.isupper() or re.fullmatch(r"Speaker \d+", title)
        )
    return _title(text, title, LIKELY_HEADING) if is_title else line


def _is_timed_title(title: str) -> bool:
    """As in "Hook (0:00-0:15)" or "0:00 - Intro"."""
    if timing := cues.LEADING_TIMING.match(title):
        rest = title[timing.end() :].rstrip(":")
        return rest.isupper() or (rest.istitle() and not timing["clock"]) or bool(cues.BEAT.fullmatch(rest))
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()
