"""Which lines of a script or an article are spoken, and which brackets hold cues."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from draftjury.text import cues
from draftjury.text.lines import (
    BEAT,
    CUE,
    EMPTY,
    HEADING,
    LIKELY_CUE,
    LIKELY_HEADING,
    METADATA,
    NAME,
    OPENS_QUOTE,
    PLAIN_LEVEL,
    PROSE,
    RULE,
    SPEAKER,
    ScriptLine,
    classify,
    classify_all,
)  # fmt: skip
from draftjury.text.markup import Blocks, blank, blank_spans, blank_start, line_starts, plain
from draftjury.text.words import has_words

_MANNER = re.compile(r"[ *_]*+\([^()]{1,80}+\)")
_ITALIC_LINE = re.compile(r" *+([*_])[^\W_][^*_ ]*+ [^*_]++\1 *+")
_LISTING_CUE = re.compile(r"[*_ ]*+\[.*(?::|\b(?:of|showing|including))\][*_: ]*+\Z")
_CLOSED = re.compile(r"[.!?|\"”)\]] ")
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
_LONGEST_INTERJECTION = 200


def script_speech(text: str, blocks: Blocks, is_script: bool | None = None) -> tuple[str, bool]:
    """The text with only its speech left, and whether it is a script: two sure marks make one."""
    own = text.split("\n")
    texts = "\n".join(_broken(line) if ":" in line or "<" in line else line for line in own).split("\n")
    lines, timings = classify_all(texts, blocks)
    if is_script is None:
        marks = timings + _count_marks(lines)
        is_script = marks >= 2 or marks + count_cues(text) >= 2
    silent = {*_notes_sections(lines), *_chat(lines), *_under_labels(lines, is_script)}
    if is_script:
        silent.update(range(_script_start(lines)), _italic_directions(lines))
        silent.update(list(_outside_turns(lines, silent)))
    kept = [
        line.text and (blank(line.text) if at in silent else _said(line, is_script))
        for at, line in enumerate(lines)
    ]
    speech = _without_cues("\n".join(_only_quoted(kept, lines) if is_script else kept), is_script)
    if not is_script and not has_words(speech):
        # A slogan in bold, or a story in brackets, is all that its draft has to say.
        speech = "\n".join(
            blank(each.text) if each.kind is CUE or each.block[:1] == "h" else each.text for each in lines
        )
        speech = blank_where(lambda found: is_cue(found) or ". " not in found[0], speech, SQUARE, ROUND)
    if len(texts) > len(own):
        parts = (speech[at : at + len(line)] for at, line in zip(line_starts(own), own, strict=True))
        speech = "\n".join(part.replace("\n", " ") for part in parts)
    return speech, is_script


def _broken(line: str) -> str:
    """A line starts afresh at each `<br>` and at each label within it, as in "VO: Hello. SFX: a bell"."""
    if "<" in line:
        line = re.sub("<br ?/?>", lambda tag: "\n".ljust(len(tag[0])), line)
    # Few lines have a colon after the end of a sentence, and the others are spared the search.
    return cues.INNER_LABEL.sub("\n", line) if _CLOSED.search(line, 0, line.rfind(":")) else line


def _count_marks(lines: list[ScriptLine]) -> int:
    """Labels, beats such as "Hook", and names in capitals that recur above speech."""
    filled = [line for line in lines if line.text]
    marked = [(line, below) for line, below in pairwise(filled + filled[:1]) if line.name or line.kind is CUE]
    names = Counter(
        line.name for line, below in marked if line.kind is LIKELY_HEADING and below.kind is PROSE
    )
    return sum(
        line.kind in (SPEAKER, CUE)
        or names[line.name] > 1
        or bool((line.level or line.kind is BEAT) and cues.SCRIPT_BEAT.search(line.name))
        for line, _ in marked
    )


def _said(line: ScriptLine, is_script: bool) -> str:
    """What follows any label and word on how to say it. "AUDIO: SFX: a door" leaves nothing."""
    if line.kind is SPEAKER or (is_script and line.kind is BEAT):
        manner = _MANNER.match(line.text, line.start)
        inner = classify(blank_start(line.text, manner.end() if manner else line.start))
        if inner.kind in (CUE, LIKELY_CUE):
            return blank(line.text)
        return blank_start(inner.text, inner.start) if inner.kind is SPEAKER else inner.text
    is_likely = is_script and (line.kind in (LIKELY_HEADING, LIKELY_CUE) or line.block == "tr")
    return blank(line.text) if is_likely or line.kind in (HEADING, RULE, CUE, METADATA) else line.text


def _outside_turns(lines: list[ScriptLine], silent: set[int]) -> Iterator[int]:
    """Where a script labels its speech, the notes and lists that no label leads to.

    A turn ends at a heading or a rule. Sentences carry on past one within a conversation and under a beat
    such as "Outro", and anywhere if they outweigh the labelled ones.
    """
    turns = [at for at, line in enumerate(lines) if line.kind in (SPEAKER, BEAT)]
    if len(turns) < 2:
        return
    breaks = [at for at, line in enumerate(lines) if line.kind in (HEADING, RULE)]
    sections = [range(*ends) for ends in pairwise([0, *breaks, len(lines)])]
    voices = [[lines[at].name for at in section if lines[at].kind is SPEAKER] for section in sections]
    # A review's "Pros:" and "Cons:" recur too, but only once in each section.
    if not any(len(set(names)) < len(names) or any(map(cues.SPEAKER.match, names)) for names in voices):
        return
    talk = range(turns[0], turns[-1]) if len({lines[at].name.lower() for at in turns}) > 1 else range(0)
    loose, listed, heard, is_due = [], [], 0, False
    for section, speakers in zip(sections, voices, strict=True):
        in_turn = lists_are_said = is_due or _opens_with_speech(lines, section)
        is_beat = section and not speakers and cues.BEAT.match(lines[section[0]].name)
        for at, line in enumerate(lines[section.start : section.stop], section.start):
            if line.kind in (EMPTY, HEADING, RULE, METADATA, LIKELY_HEADING) or at in silent:
                continue
            if line.kind in (SPEAKER, BEAT):
                heard, is_due, in_turn, lists_are_said = heard + len(line.rest), not line.rest, True, True
            elif line.kind in (CUE, LIKELY_CUE) or SQUARE.fullmatch(line.text.strip("*_ ")):
                lists_are_said = is_due

            elif line.block == "li" and not lists_are_said:
                listed.append(at)
            else:
                heard, is_due, lists_are_said = heard + is_due * len(line.text), False, in_turn
                loose += [] if in_turn or is_beat or at in talk else [at]
    if sum(len(lines[at].text.strip()) for at in loose) < heard:
        yield from loose + listed


def _opens_with_speech(lines: list[ScriptLine], section: range) -> bool:
    """A story leads up to a few lines of chat, and a cold open speaks to its audience before any heading."""
    first = next((at for at in section if lines[at].kind is SPEAKER), None)
    if first is None or not (cues.SPEAKER.match(lines[first].name) or "**" in lines[first].text[:9]):
        return first is not None
    return not section.start and any(cues.ADDRESS.search(line.text) for line in lines[:first])


def _only_quoted(texts: list[str], lines: list[ScriptLine]) -> list[str]:
    """Where the speeches are in quotation marks or block quotes, what stands outside them is for the crew."""
    filled = [
        at for at, line in enumerate(lines) if line.kind is SPEAKER or (line.text and has_words(texts[at]))
    ]
    quoted = {at for at in filled if lines[at].block == "blockquote" or OPENS_QUOTE.match(texts[at])}
    openings = {
        at if has_words(texts[at]) else below
        for at, below in pairwise(filled + filled[-1:])
        if lines[at].kind is SPEAKER and cues.SPEAKER.match(lines[at].name)
    }
    if not openings:
        openings = {at for at in quoted if lines[at].block == "blockquote" and OPENS_QUOTE.match(texts[at])}
        if 3 * sum(len(texts[at]) for at in quoted) < sum(len(texts[at]) for at in filled):
            return texts
    if len(openings) < 2 or len(openings & quoted) < 0.9 * len(openings):
        return texts
    kept, is_open = [], False
    for at, (text, line) in enumerate(zip(texts, lines, strict=True)):
        is_open = is_open and line.kind not in (SPEAKER, HEADING)
        is_said = is_open or at in openings or (at in quoted and line.block != "li")
        if is_said and (marks := sum(map(text.count, '"“”'))):
            is_open = marks % 2 != is_open and not text.rstrip("*_ ").endswith(('"', "”"))
        kept.append(text if is_said else blank(text))
    return kept


def _italic_directions(lines: list[ScriptLine]) -> list[int]:
    """Whole lines in italics that tell of the action, unless italics are how this script marks its speech."""
    filled = [(at, line) for at, line in enumerate(lines) if line.kind in (PROSE, SPEAKER, NAME)]
    italic = [
        at
        for (_, above), (at, line) in pairwise(filled[-1:] + filled)
        if _ITALIC_LINE.fullmatch(line.text)
        and line.kind is PROSE
        and (above.kind is not SPEAKER or above.rest)
    ]
    speech = sum(len(line.text) for _, line in filled if "[" not in line.text[:3])
    is_rare = 3 * sum(len(lines[at].text) for at in italic) < 2 * speech
    return [
        at for at in italic if is_rare and not ("?" in lines[at].text or cues.ADDRESS.search(lines[at].text))
    ]


def _script_start(lines: list[ScriptLine]) -> int:
    """Where one "Script" or "Transcript" heading divides the plan above it from the script below."""
    starts = [
        at
        for at, line in enumerate(lines)
        if line.kind is HEADING and cues.SCRIPT_HEADING.fullmatch(line.name)
    ]
    start = starts[0] if len(starts) == 1 else 0
    above, below = (sum(line.kind is SPEAKER for line in part) for part in (lines[:start], lines[start:]))
    return start if 4 * above < below or (not above and start < 0.7 * len(lines)) else 0


def _notes_sections(lines: list[ScriptLine]) -> Iterator[int]:
    """The lines under a heading such as "Production notes", or under each scene's "Visuals"."""
    level, turns = 0, Counter(line.name for line in lines if line.kind is SPEAKER)
    for at, line in enumerate(lines):
        if not (level or line.level):
            continue
        ends_any = (
            level
            and line.name
            and (turns[line.name] > 1 or cues.SPEAKER.match(line.name) or cues.SCRIPT_BEAT.match(line.name))
        )
        if ends_any or 0 < line.level <= level or (line.kind is RULE and level == PLAIN_LEVEL):
            level = 0
        if (
            line.level
            and not level
            and (cues.NOTES_HEADING.fullmatch(line.name) or (turns and cues.SURE_CUE.fullmatch(line.name)))
        ):
            yield from _block(lines, at + 1, lists_only=False)
            # Nothing marks where notes under a bold line end, so early in a draft they are one block only.
            level = line.level if line.level < PLAIN_LEVEL or 2 * at > len(lines) else 0
        if level:
            yield at


def _under_labels(lines: list[ScriptLine], is_script: bool) -> Iterator[int]:
    """The block under a label that stands alone, such as "VISUAL:", or under one that wraps onto it."""
    for at, (line, below) in enumerate(pairwise(lines)):
        if line.start and (line.kind in (CUE, METADATA) or (is_script and line.kind is LIKELY_CUE)):
            if not line.rest or _WRAPS.match(f"{line.text}\n{below.text}"):
                yield from _block(lines, at + 1, lists_only=False)
        elif (
            is_script
            and line.text
            and (cues.LIKELY_NOTES_HEADING.fullmatch(line.name) or _LISTING_CUE.match(line.text))
        ):
            yield from _block(lines, at + 1, lists_only=True)


def _block(lines: list[ScriptLine], start: int, *, lists_only: bool) -> Iterator[int]:
    """The next list, with or without empty lines between its items, or else the next paragraph."""
    is_list = None
    for at in range(start, len(lines)):
        if (line := lines[at]).kind is not EMPTY or is_list is False:
            is_list = (line.block == "li" or lists_only) if is_list is None else is_list
            if (
                line.kind not in (PROSE, NAME)
                or _LISTING_CUE.match(line.text)
                or (is_list and line.block != "li")
            ):
                return
            yield at


def _chat(lines: list[ScriptLine]) -> Iterator[int]:
    """A chat model's words before its draft and after it."""
    if len(filled := [at for at, line in enumerate(lines) if line.kind is not EMPTY]) > 1:
        first, second, last_but_one, last = (lines[filled[place]] for place in (0, 1, -2, -1))
        is_apart = first.text.rstrip().endswith(":") or second.kind in (RULE, HEADING)
        if is_apart and len(first.text) < 400 and cues.PREAMBLE.match(plain(first.text)):
            yield filled[0]
        if last_but_one.kind is RULE and cues.SIGN_OFF.match(plain(last.text)):
            yield filled[-1]


def count_cues(text: str) -> int:
    """How many passages in brackets are surely cues. Two make a script, so the count stops early."""
    square = (found for found in _all(SQUARE, text) if is_cue(found) or stands_alone(found))
    return len([*islice(square, 2), *islice(filter(is_cue, _all(ROUND, text)), 2)])


def _all(brackets: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Looking for a character is much faster than looking for a pattern."""
    return brackets.finditer(text if any(opener in text for opener in _OPENERS[brackets]) else "")


def blank_where(is_silent: Callable[[re.Match[str]], object], text: str, *kinds: re.Pattern[str]) -> str:
    for brackets in kinds:
        text = blank_spans(text, [found.span() for found in _all(brackets, text) if is_silent(found)])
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
