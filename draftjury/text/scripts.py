"""Which lines of a script or an article are spoken, and which brackets hold cues."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise, takewhile

from draftjury.text import cues
from draftjury.text.lines import OPENS_QUOTE, PLAIN_LEVEL, ScriptLine, classified, labelled
from draftjury.text.markup import blank_spans, keep_spans, plain
from draftjury.text.words import has_words

Lines = list[ScriptLine]
_NEVER_SAID = {"heading", "rule", "cue", "metadata"}
_UNSAID_IN_A_SCRIPT = _NEVER_SAID | {"likely heading", "likely cue"}

_MANNER = re.compile(r"[ *_]*+\([^()]{1,80}+\)")
_ITALIC_LINE = re.compile(r" *+([*_])[^\W_][^*_ ]*+ [^*_]++\1 *+")
_LISTING_CUE = re.compile(r"[*_ ]*+\[.*(?::|\b(?:of|showing|including))\][*_: ]*+\Z")
_ATTRIBUTION = re.compile(r"\S[\"”] ++\w")
_WRAPS = re.compile(r'.{54,}[^.!?"”)\]* ] *\n *[a-z]')

# A cue may run over several lines and hold one more pair, but never spans paragraphs.
SQUARE = re.compile(r"\[(?>(?:[^\[\]\n]++|\n(?!\n)|\[[^\[\]\n]{0,200}+\]){0,40})\]|【[^【】\n]{0,500}+】")
ROUND = re.compile(
    r"\((?>(?:[^()\n]++|\n(?!\n)|\([^()\n]{0,200}+\)){0,40})\)|（[^（）\n]{0,500}+）"
    r"|\{[^{}\n]{1,500}+\}|<[^<>\n]{1,500}+>"
)
_STARRED = re.compile(r"\*(?<![\w*]\*)[^*\n]{1,100}+\*(?![\w*])")
_OPENERS = {SQUARE: "[【", ROUND: "({<（", _STARRED: "*"}
_LINE_START = re.compile(r"(?:\A|\n)[^\w\n]*+\Z")
_LINE_END = re.compile(r"[^\w\n\[(]{0,20}+(?:[\n\[(]|\Z)")
_SENTENCE_START = re.compile(r"(?:[.!?:…\]。！？]|\A|\n)[^\w\n]*+\Z")
_PAGE_NUMBER = re.compile(r"[\s.]\d{1,3}[*_ ]*+\Z")
_LONGEST_INTERJECTION, _OPENING_LINES = 200, 6


def script_speech(text: str, whole: Lines, is_script: bool | None = None) -> tuple[str, bool]:
    """The text with only these lines' speech left, and whether it is a script: two sure marks make one."""
    lines, timings = classified(whole)
    has_marks = not {line.kind for line in lines} <= {"prose"}
    if is_script is None:
        marks = timings + (has_marks and len(list(islice(_marks(lines), 2))))
        is_script = marks >= 2 or marks + count_cues("\n".join([line.text for line in lines])) >= 2
    silent = {*_chat(lines), *_contents(lines)}
    if has_marks or is_script:
        silent.update(_notes_sections(lines), _under_labels(lines, is_script))
    if is_script:
        silent.update(lines[: _script_start(lines)], _italic_directions(lines))
    unsaid = _UNSAID_IN_A_SCRIPT if is_script else _NEVER_SAID
    said = [line for line in lines if line.kind not in unsaid and line not in silent]
    if is_script:
        said = [line for line in said if line.block != "tr"]
        said = _only_quoted(said) or _within_turns(
            said, [line for line in lines if line not in silent or line.level]
        )
    spans = [
        (line.at + (line.start and _speech_start(line, is_script)), line.at + len(line.text)) for line in said
    ]
    speech = _without_cues(keep_spans(text, spans), is_script)
    if not is_script and not has_words(speech):
        # A slogan in bold, or a story in brackets, is all that its draft has to say.
        said = [line for line in lines if line.kind != "cue" and line.block[:1] != "h"]
        speech = keep_spans(text, [(line.at, line.at + len(line.text)) for line in said])
        speech = blank_where(lambda found: is_cue(found) or ". " not in found[0], speech, SQUARE, ROUND)
    return speech, is_script


def _marks(lines: Lines) -> Iterator[ScriptLine]:
    """Labels, beats such as "Hook", and names in capitals that recur above speech."""
    pairs = pairwise(lines + lines[:1])
    names = Counter(
        [line.name for line, below in pairs if line.kind == "likely heading" and below.kind == "prose"]
    )
    for line in lines:
        if line.kind != "prose" and (
            line.kind in ("speaker", "cue")
            or names[line.name] > 1
            or ((line.level or line.kind == "beat") and cues.SCRIPT_BEAT.search(line.name))
        ):
            yield line


def _speech_start(line: ScriptLine, is_script: bool) -> int:
    """After any label and word on how to say it. "AUDIO: SFX: a door" leaves nothing."""
    if line.kind != "speaker" and not (is_script and line.kind == "beat"):
        return 0
    start = manner.end() if (manner := _MANNER.match(line.text, line.start)) else line.start
    inner = labelled(line.text[start:])
    return (
        len(line.text)
        if inner.kind in ("cue", "likely cue")
        else start + inner.start * (inner.kind == "speaker")
    )


def _within_turns(said: Lines, lines: Lines) -> Lines:
    """Where labels or an audio column mark the speech, the notes and lists around it are left out.

    A turn ends at a heading or a rule. Sentences carry on past one within a conversation and under a beat
    such as "Outro", and anywhere if they outweigh the marked ones.
    """
    turns = [line for line in lines if line.kind in ("speaker", "beat")]
    heard = sum([len(line.text) for line in said if line.block == "td"])
    if len(turns) < 2 and not heard:
        return said
    breaks = [at for at, line in enumerate(lines) if at and line.kind in ("heading", "rule")]
    sections = [lines[start:end] for start, end in pairwise([0, *breaks, len(lines)])]
    voices = [[line.name for line in section if line.kind == "speaker"] for section in sections]
    # A review's "Pros:" and "Cons:" recur too, but only once in each section.
    if not heard and not any(
        len(set(names)) < len(names) or any(map(cues.SPEAKER.match, names)) for names in voices
    ):
        return said
    talk = range(turns[0].at, turns[-1].at) if len({line.name.lower() for line in turns}) > 1 else range(0)
    loose, listed, is_due = [], [], False
    for section, speakers in zip(sections, voices, strict=True):
        in_turn = lists_are_said = is_due or bool(
            speakers and _opens_with_speech(section, section is sections[0])
        )
        is_beat = not speakers and cues.BEAT.match(section[0].name)
        for line in section:
            if line.kind in ("heading", "rule", "metadata", "likely heading") or line.block in ("td", "tr"):
                continue
            if line.kind in ("speaker", "beat"):
                rest = line.rest
                heard, is_due, in_turn, lists_are_said = heard + len(rest), not rest, True, True
            elif line.kind in ("cue", "likely cue") or SQUARE.fullmatch(line.text.strip("*_ ")):
                lists_are_said = is_due
            elif line.block == "li" and not lists_are_said:
                listed.append(line)
            else:
                heard, is_due, lists_are_said = heard + is_due * len(line.text), False, in_turn
                loose += [] if in_turn or is_beat or line.at in talk else [line]
    notes = {*loose, *listed} if sum([len(line.text.strip()) for line in loose]) < heard else ()
    return [line for line in said if line not in notes]


def _opens_with_speech(section: Lines, is_first: bool) -> bool:
    """A story leads up to a few lines of chat, and a cold open speaks to its audience before any heading."""
    first = next(line for line in section if line.kind == "speaker")
    if not (cues.SPEAKER.match(first.name) or "**" in first.text[:9] or not first.rest):
        return True
    return is_first and any(cues.ADDRESS.search(line.text) for line in section[: section.index(first)])


def _only_quoted(said: Lines) -> Lines:
    """Where the speeches are in quotation marks or block quotes, what stands outside them is for the crew."""
    marked = {line for line in said if OPENS_QUOTE.match(line.text, line.start * (line.kind == "speaker"))}
    quoted = marked.union([line for line in said if line.block == "blockquote"])
    if len(quoted) < 2:
        return []
    said = [line for line in said if line.kind == "speaker" or has_words(SQUARE.sub("", line.text))]
    openings = {
        line if line.rest else below
        for line, below in pairwise(said + said[-1:])
        if line.kind == "speaker" and cues.SPEAKER.match(line.name)
    }
    if not openings and not any(line.kind == "speaker" for line in said):
        # Without labels, they must be every other paragraph. A story's dialogue goes on after its quotation.
        whole = {line for line in quoted if line.block != "li" and not _ATTRIBUTION.search(line.text)}
        paragraphs = {line.paragraph for line in said if line.block != "li"}
        openings = whole if 2 * len({line.paragraph for line in whole}) >= len(paragraphs) else set()
    if len(openings) < 2 or len(openings & quoted) < 0.9 * len(openings):
        return []
    like_them = marked if len(openings & marked) >= 0.9 * len(openings) else quoted
    kept, is_open = [], False
    for line in said:
        is_open = is_open and line.kind != "speaker"
        if is_open or line in openings or (line in like_them and line.block != "li"):
            kept.append(line)
            if marks := sum(map(line.text.count, '"“”')):
                is_open = marks % 2 != is_open and not line.text.rstrip("*_ ").endswith(('"', "”"))
    return kept


def _italic_directions(lines: Lines) -> Lines:
    """Whole lines in italics that tell of the action, unless italics are how this script marks its speech."""
    filled = [line for line in lines if line.kind in ("prose", "speaker", "name")]
    italic = [
        line
        for above, line in pairwise(filled[-1:] + filled)
        if line.kind == "prose"
        and _ITALIC_LINE.fullmatch(line.text)
        and (above.kind != "speaker" or above.rest)
    ]
    speech = italic and sum([len(line.text) for line in filled if "[" not in line.text[:3]])
    is_rare = speech and 3 * sum([len(line.text) for line in italic]) < 2 * speech
    return [line for line in italic if is_rare and not ("?" in line.text or cues.ADDRESS.search(line.text))]


def _script_start(lines: Lines) -> int:
    """Where one "Script" or "Transcript" heading divides the plan above it from the script below."""
    starts = [
        at
        for at, line in enumerate(lines)
        if line.kind == "heading" and cues.SCRIPT_HEADING.fullmatch(line.name)
    ]
    if len(starts) != 1:
        return 0
    above, below = (
        sum([line.kind == "speaker" for line in part]) for part in (lines[: starts[0]], lines[starts[0] :])
    )
    return starts[0] if 4 * above < below or (not above and starts[0] < 0.7 * len(lines)) else 0


def _notes_sections(lines: Lines) -> Iterator[ScriptLine]:
    """The lines under a heading such as "Production notes", or under each scene's "Visuals"."""
    level, turns = 0, Counter([line.name for line in lines if line.kind == "speaker"])
    for at, line in enumerate(lines):
        if level and line.kind != "prose":
            is_said = (
                turns[line.name] > 1 or cues.SPEAKER.match(line.name) or cues.SCRIPT_BEAT.match(line.name)
            )
            if is_said or 0 < line.level <= level or (line.kind == "rule" and level == PLAIN_LEVEL):
                level = 0
        if (
            line.level
            and not level
            and (cues.NOTES_HEADING.fullmatch(line.name) or (turns and cues.SURE_CUE.fullmatch(line.name)))
        ):
            yield from _block(lines, at + 1, lists_only=False)
            # Nothing marks where notes under a bold line end, so early in a draft they are one block only.
            level = line.level if line.level < PLAIN_LEVEL or 2 * at > len(lines) else 0
        if level and line.block != "td":
            yield line


def _under_labels(lines: Lines, is_script: bool) -> Iterator[ScriptLine]:
    """The block under a label that stands alone, such as "VISUAL:", or under one that wraps onto it."""
    for at, (line, below) in enumerate(pairwise(lines), 1):
        if line.start and (line.kind in ("cue", "metadata") or (is_script and line.kind == "likely cue")):
            if not line.rest or (
                line.paragraph == below.paragraph and _WRAPS.match(f"{line.text}\n{below.text}")
            ):
                yield from _block(lines, at, lists_only=False)
        elif is_script and line.level and cues.LIKELY_NOTES_HEADING.fullmatch(line.name):
            # After the script, a description or tags are for the upload.
            yield from _block(lines, at, lists_only=2 * at <= len(lines))
        elif (
            is_script
            and below.block == "li"
            and (cues.LIKELY_NOTES_HEADING.fullmatch(line.name) or _LISTING_CUE.match(line.text))
        ):
            yield from _block(lines, at, lists_only=True)


def _block(lines: Lines, start: int, *, lists_only: bool) -> Iterator[ScriptLine]:
    """The next list, with or without empty lines between its items, or else the next paragraph."""
    for at in range(start, len(lines)):
        first, line = lines[start], lines[at]
        goes_on = (
            line.block == "li" if lists_only or first.block == "li" else line.paragraph == first.paragraph
        )
        if (
            not goes_on
            or line.block == "td"
            or line.kind not in ("prose", "name")
            or _LISTING_CUE.match(line.text)
        ):
            return
        yield line


def _contents(lines: Lines) -> Lines:
    """A table of contents near the top: its title, and the lines under it that end in a page number."""
    for at, line in enumerate(lines[:_OPENING_LINES]):
        if cues.CONTENTS.fullmatch(line.text.strip("*_: ")):
            entries = list(takewhile(lambda each: _PAGE_NUMBER.search(each.text), lines[at + 1 :]))
            return [line, *entries] if entries[1:] else []
    return []


def _chat(lines: Lines) -> Iterator[ScriptLine]:
    """A chat model's words before its draft and after it."""
    if len(lines) > 1:
        first, last = lines[0], lines[-1]
        is_apart = first.text.rstrip().endswith(":") or lines[1].kind in ("rule", "heading")
        if has_preamble := is_apart and len(first.text) < 400 and cues.PREAMBLE.match(plain(first.text)):
            yield first
        if (has_preamble or lines[-2].kind == "rule") and cues.SIGN_OFF.match(plain(last.text)):
            yield last


def count_cues(text: str) -> int:
    """How many passages in brackets are surely cues. Two make a script, so the count stops early."""
    square = (found for found in _all(SQUARE, text) if is_cue(found) or stands_alone(found))
    return len([*islice(square, 2), *islice(filter(is_cue, _all(ROUND, text)), 2)])


def _all(brackets: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Looking for a character is much faster than looking for a pattern."""
    return brackets.finditer(text if any(map(text.__contains__, _OPENERS[brackets])) else "")


def blank_where(is_silent: Callable[[re.Match[str]], object], text: str, *kinds: re.Pattern[str]) -> str:
    for brackets in kinds:
        if spans := [found.span() for found in _all(brackets, text) if is_silent(found)]:
            text = blank_spans(text, spans)
    return text


def _without_cues(text: str, is_script: bool) -> str:
    text = blank_where(lambda found: is_script or is_cue(found) or _is_interjected(found), text, SQUARE)
    if is_script:
        return blank_where(lambda found: is_cue(found) or _is_direction(found), text, ROUND, _STARRED)
    return blank_where(is_cue, text, ROUND)


def is_cue(found: re.Match[str]) -> bool:
    content = plain(found[0][1:-1]).replace("’", "'")
    return bool(cues.BRACKETED_CUE.match(content) or (cues.TIMING.fullmatch(content) and opens(found)))


def _is_direction(found: re.Match[str]) -> bool:
    """Parentheses on a line of their own, a time, or an aside between sentences on production."""
    if stands_alone(found):
        return found[0][0] != "*"
    is_time = ":" in found[0] and cues.TIMING.fullmatch(found[0][1:-1])
    return bool(is_time or (opens(found) and cues.PRODUCTION_WORD.search(found[0])))


def stands_alone(found: re.Match[str]) -> bool:
    return _LINE_END.match(found.string, found.end()) is not None and opens(found, _LINE_START)


def _is_interjected(found: re.Match[str]) -> bool:
    """Unlike the brackets of "she [the mayor] said" and "[He] agreed", or of a story's paragraph."""
    is_short = len(found[0]) <= _LONGEST_INTERJECTION or cues.PRODUCTION_WORD.search(found[0]) is not None
    following = found.string[found.end() : found.end() + 4].lstrip(" *_")
    return is_short and opens(found) and (found[0].isupper() or not following[:1].islower())


def opens(found: re.Match[str], start: re.Pattern[str] = _SENTENCE_START) -> bool:
    return start.search(found.string[max(0, found.start() - 12) : found.start()]) is not None
