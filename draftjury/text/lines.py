"""What each line of a draft is: prose, a heading, a cue or someone's turn to speak."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from draftjury.text import cues
from draftjury.text.markup import SCENE_LINE, Blocks, plain
from draftjury.text.words import count_words

# Those after "speaker" may be prose: the draft as a whole decides.
LineKind = Literal[
    "prose", "heading", "rule", "cue", "metadata", "speaker", "likely heading", "likely cue", "beat", "name"
]
# The level of a heading that is only bold or in capitals, below all six of Markdown's.
PLAIN_LEVEL = 7
SENTENCE_ENDS = tuple('.!?…"”,;。！？—')
OPENS_QUOTE = re.compile(r"[\s*_]*+[\"“]")
_SHORT_LINE, _LONGEST_TITLE_WORDS = 120, 24
# Most lines are plain sentences, and need no other test.
_PLAIN_START = re.compile(r"[\"“]?(?:[A-Z]?[a-z'’]|[AI] [a-z])")
_RULE = re.compile(r"[-*_=~—─ ]++\Z")
_BOLD_LINE = re.compile(r"[^\w*]*+(\*\*|__)(?>(?:(?!\1).)+)\1:?\Z")
_BRACKETED = re.compile(r"\[\D[^a-z\]]*+[a-z][^\]]*+\]")
_HASHTAGS = re.compile(r"(?>(?:#[^\W\d]\w*+ *+)+)\Z")
_BREAK = re.compile("<br ?/?>")
_CLOSED = re.compile(r"[.!?|\"”)\]] ")
_MANNER = r"(?: ?[(\[][^()\[\]]{1,80}+[)\]]){0,2}"
_LABEL = re.compile(
    rf"[^\w\"“'‘(\[{{<【（]*+[*_]*+(?P<square>\[)?(?P<name>[^\W\d_][\w .'’/&+#‑-]{{0,40}}?(?:, [A-Z]\w+)?)"
    rf"(?(square)(?:\]|(?=: ?[\"“])))(?: \| [^:|]{{1,30}})?[*_]*+{_MANNER}[*_]*+ ?[:：](?!//|\d)[*_]*+"
)
# As in "NARRATOR - Ships sink" or "[VISUAL] A map", for the words of the trade alone, in capitals or bold.
_LABEL_WITHOUT_COLON = re.compile(
    rf" *+(?=\*\*|\[?[A-Z]{{2}})\**+(?P<square>\[)?(?P<name>[A-Z][A-Za-z ./‑-]{{1,24}}?)"
    rf"(?(square)\]\**+ (?=\S)|{_MANNER}(?:[*_]*+ (?:[—–]|--?) |\*\*{_MANNER} (?=[A-Z\"“])))"
)
_BARE_NAME = re.compile(rf"\s*+([^\W\da-z]\w*+(?: [^\Wa-z]\w*+){{0,2}}){_MANNER}\s*")
_ROLE_LINE = re.compile(rf"(?P<name>[\w ./‑-]+?){_MANNER}[: ]*")
_LABEL_KINDS: dict[re.Pattern[str], LineKind] = {
    cues.SPEAKER: "speaker",
    cues.SURE_CUE: "cue",
    cues.METADATA: "metadata",
    cues.BEAT: "beat",
    cues.LIKELY_CUE: "likely cue",
    cues.SPOKEN_LEAD: "prose",
    re.compile(r"\S+(?: \S+){0,2}(?: [^a-z]\S*){0,2}"): "name",
}


class Role(NamedTuple):
    """`name` is a heading's or label's words, `start` where a label ends and `level` a heading's depth."""

    kind: LineKind
    name: str = ""
    start: int = 0
    level: int = 0


_PROSE = Role("prose")


@dataclass(slots=True, eq=False)
class ScriptLine:
    """A line that is not empty, or a part of one, at its offset. `block` is its tag in Markdown."""

    at: int
    text: str
    block: str
    paragraph: int
    kind: LineKind = "prose"
    name: str = ""
    start: int = 0
    level: int = 0

    @property
    def rest(self) -> str:
        return plain(self.text[self.start :])

    def part(self, start: int) -> "ScriptLine":
        return ScriptLine(self.at + start, self.text[start:], self.block, self.paragraph)


def lines_of(text: str, blocks: Blocks) -> list[ScriptLine]:
    lines, at, paragraph = [], 0, 0
    for line in text.split("\n"):
        if line and not line.isspace():
            lines.append(ScriptLine(at, line, blocks.get(at, ""), paragraph))
        else:
            paragraph += 1
        at += len(line) + 1
    return lines


def classified(whole: list[ScriptLine]) -> tuple[list[ScriptLine], int]:
    """The lines with their kinds and without the times that open them, and how many had one."""
    lines = [
        part for line in whole for part in (_parts(line) if ":" in line.text or "<" in line.text else [line])
    ]
    timed = {at: time for at, line in enumerate(lines) if (time := cues.LEADING_TIMING.match(line.text))}
    clocks = [time["clock"] for time in timed.values() if time["clock"]]
    # A story may open a line with "3:15", but seldom three of them.
    if len(clocks) < 3 and not any(clock.startswith(("0:", "00:")) for clock in clocks):
        timed = {at: time for at, time in timed.items() if not time["clock"]}
    for at, time in timed.items():
        if role_of(lines[at].text, lines[at].block).kind != "heading":
            lines[at] = lines[at].part(time.end())
    for line in lines:
        if (role := role_of(line.text, line.block)) is not _PROSE:
            line.kind, line.name, line.start, line.level = role
    # Editing programs write a time and a name, with the speech below them.
    for at in (at + (not lines[at].text.strip()) for at in timed):
        for line, below in pairwise(lines[at : at + 2] if at + 1 not in timed else ()):
            if (
                line.paragraph == below.paragraph
                and not line.level
                and (name := _BARE_NAME.fullmatch(line.text))
            ):
                line.kind, line.name, line.start = "speaker", name[1], len(line.text)
    lines = [line for line in lines if line.text.strip()] if timed else lines
    if any(line.start for line in lines):
        _settle(lines)
    return lines, len(timed)


def _parts(line: ScriptLine) -> list[ScriptLine]:
    """A line starts afresh at each `<br>` and at each label within it, as in "VO: Hello. SFX: a bell"."""
    # Few lines have a colon after the end of a sentence, and the others are spared the search.
    has_label = _CLOSED.search(line.text, 0, max(0, line.text.rfind(":")))
    text = cues.INNER_LABEL.sub("\n", line.text) if has_label else line.text
    if "\n" not in text and "<" not in text:
        return [line]
    parts = lines_of(_BREAK.sub(lambda tag: "\n" * len(tag[0]), text), {})
    return [ScriptLine(line.at + part.at, part.text, line.block, line.paragraph) for part in parts]


def _settle(lines: list[ScriptLine]) -> None:
    """Decide the labels that only the whole draft can explain."""
    kinds = Counter([line.kind for line in lines])
    roles = Counter([line.name.lower() for line in lines if line.kind == "speaker"])
    blocks = {line.block for line in lines if line.kind == "speaker"}
    turns = Counter(
        line.name.lower()
        for line, below in pairwise([*lines, lines[0]])
        if line.kind == "name" and (line.rest or (below.kind == "prose" and below.block != "li"))
        # A list of facts is no cast, where the known speakers stand outside lists.
        if line.block != "li" or not blocks or "li" in blocks
    )
    is_form = sum(count for role, count in roles.items() if cues.SPEECH_FIELD.match(role)) > 1
    is_talk = turns.total() + roles.total() > max(2, kinds["prose"])
    has_speakers = bool(roles) or max(turns.values(), default=0) > 1

    def named_kind(line: ScriptLine) -> LineKind:
        count, is_bold = turns[line.name.lower()], "**" in line.text[: line.start]
        # Beside the known speakers, "Image prompt:" and "Why it works:" head the other fields of a scene.
        is_field = count > 1 and line.name[0].isupper() and not is_name(line.name)
        if ((is_form and is_bold) or (roles and is_field)) and not (
            line.name.isupper() or OPENS_QUOTE.match(line.rest)
        ):
            return "likely cue"
        recurs = count > 1 and (is_talk or is_name(line.name))
        stands_out = is_name(line.name) and has_speakers and (is_bold or is_talk)
        if recurs or (count and (stands_out or (line.name.isupper() and len(turns) + len(roles) > 1))):
            return "speaker"
        return "heading" if is_bold and not line.rest else "name"

    def known_kind(line: ScriptLine) -> LineKind:
        name = line.name.lower()
        # One "Script" heading stands above a script, where many label its speeches.
        if roles[name] == 1 and not line.rest and (line.level or cues.SCRIPT_HEADING.fullmatch(name)):
            return "heading"
        # Beside "Voiceover:" or the like, an "Audio:" that quotes no one is music or an effect.
        if name == "audio" and kinds["cue"] + kinds["likely cue"] and 3 * roles[name] <= 2 * roles.total():
            return "cue" if line.rest and not re.search('["“:]', line.rest) else "speaker"
        # Speech runs on after a cue in brackets, unless the speech has labels of its own.
        if line.kind != "speaker" and line.text[: line.start].rstrip("* ").endswith("]"):
            return line.kind if roles and not cues.ADDRESS.search(line.rest) else "prose"
        # A review has one paragraph that opens with "Visuals:", where a script has many cues.
        is_topic = kinds["cue"] == 1 and name.startswith("visual") and is_paragraph(line.text)
        return "prose" if is_topic and set(roles) <= {"audio", "dialogue", "script"} else line.kind

    for line in [line for line in lines if line.start]:
        line.kind = named_kind(line) if line.kind == "name" else known_kind(line)
        line.level = line.level or PLAIN_LEVEL * (line.kind == "heading")


def is_name(name: str) -> bool:
    return not any(word[0].islower() for word in name.split())


def is_paragraph(content: str) -> bool:
    """Too long for a title: a text that has lost its line breaks runs on from its heading."""
    return len(content) > _SHORT_LINE and count_words(content) > _LONGEST_TITLE_WORDS


def role_of(text: str, block: str = "") -> Role:
    """Of a line by itself. Labels, cues and headings recur."""
    return _remembered(text, block) if len(text) <= _SHORT_LINE else _role(text, block)


def _role(text: str, block: str) -> Role:
    content = text.strip()
    if block[:1] == "h":
        if (title := plain(content)).endswith(SENTENCE_ENDS) and (turn := labelled(text)).kind == "speaker":
            return turn
        return _PROSE if is_paragraph(title) else _title(text, title, "heading", int(block[1]))
    if len(content) < 300 and (cues.TOOL_LINE.fullmatch(content.strip("*_")) or _HASHTAGS.match(content)):
        return Role("metadata")
    if (
        content.endswith(SENTENCE_ENDS)
        and _PLAIN_START.match(content)
        and ":" not in content
        and "：" not in content
    ):
        return _PROSE
    if _RULE.match(content) or content.startswith("// "):
        return Role("likely cue" if content[0] == "/" else "rule")
    if len(content) <= _SHORT_LINE:
        return _short_line(text, labelled(text), plain(content))
    return _PROSE if (label := labelled(text)).kind == "metadata" and is_paragraph(content) else label


_remembered = lru_cache(maxsize=4096)(_role)


def labelled(text: str) -> Role:
    with_colon = _LABEL.match(text) if ":" in text or "：" in text else None
    if label := with_colon or _LABEL_WITHOUT_COLON.match(text):
        kind = label_kind(name := label["name"].strip().replace("’", "'"))
        is_enclosed = label["square"] and "]" not in label[0]
        if kind == "speaker" or (
            not is_enclosed and (kind in ("cue", "likely cue") or (with_colon and kind != "prose"))
        ):
            return Role(kind, name, label.end())
    return _PROSE


@lru_cache(maxsize=1024)
def label_kind(name: str) -> LineKind:
    return next((kind for pattern, kind in _LABEL_KINDS.items() if pattern.fullmatch(name)), "prose")


def _title(text: str, title: str, kind: LineKind, level: int = PLAIN_LEVEL) -> Role:
    """A heading, unless it is a speaker's label such as "NARRATOR (V.O.)"."""
    if (role := _ROLE_LINE.fullmatch(title[:_SHORT_LINE])) and cues.SPEAKER.fullmatch(role["name"]):
        return Role("speaker", role["name"], len(text), level % PLAIN_LEVEL)
    return Role(kind, title[:_SHORT_LINE].rstrip(": "), level=level)


def _short_line(text: str, label: Role, title: str) -> Role:
    """A short line may be a scene line, a speaker's name or a heading without its `#`."""
    kind, name = label.kind, title.rstrip(":")
    if SCENE_LINE.fullmatch(title):
        return Role("cue")
    if not title or title.endswith(SENTENCE_ENDS) or _BRACKETED.fullmatch(title):
        # As in "B-ROLL OF THE OVEN.", which has no colon.
        return (
            Role("likely cue")
            if kind == "prose" and title.isupper() and cues.OPENING_CUE.match(title)
            else label
        )
    if cues.TOOL_HEADING.fullmatch(title):
        return Role("metadata", title, len(text))
    if (turn := cues.TIMED_NAME.fullmatch(title)) and label_kind(turn["name"].strip()) in ("speaker", "name"):
        return Role("speaker", turn["name"].strip(), len(text))
    if cues.NOTES_HEADING.fullmatch(name) or cues.SCRIPT_HEADING.fullmatch(name):
        return _title(text, title, "heading")
    if kind in ("speaker", "cue", "metadata") or (title[-1] == ":" and kind not in ("prose", "beat")):
        return label
    if _BOLD_LINE.match(text.strip()) or _is_timed_title(title):
        return _title(text, title, "heading")
    if kind == "beat":
        # "Scene 2: the port" names a part, where "Hook: ships sink" speaks.
        rest = plain(text[label.start :])
        is_title = not rest or rest.istitle() or rest.isupper() or label.name[-1].isdigit()
    else:
        is_named = cues.BEAT.fullmatch(title) or cues.LIKELY_NOTES_HEADING.fullmatch(name)
        is_title = kind == "prose" and bool(
            is_named or title.isupper() or re.fullmatch(r"Speaker \d+", title)
        )
    return _title(text, title, "likely heading") if is_title else label


def _is_timed_title(title: str) -> bool:
    """As in "Hook (0:00-0:15)" or "0:00 - Intro"."""
    if timing := cues.LEADING_TIMING.match(title):
        rest = title[timing.end() :].rstrip(":")
        return rest.isupper() or (rest.istitle() and not timing["clock"]) or bool(cues.BEAT.fullmatch(rest))
    timing = cues.TRAILING_TIMING.search(title)
    return timing is not None and len(title[: timing.start()].split()) <= 8 and title[0].isupper()
