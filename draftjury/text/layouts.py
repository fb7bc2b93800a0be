"""Where captions, screenplays, audio/visual tables and slides keep their speech. The rest is blanked."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, compress, groupby, zip_longest
from statistics import fmean

from draftjury.text import cues
from draftjury.text.lines import NAME, SENTENCE_ENDS, SPEAKER, classify, is_name, labelled
from draftjury.text.markup import (
    SCENE_LINE,
    Blocks,
    Spans,
    blank,
    blank_matches,
    blank_spans,
    blank_start,
    line_starts,
    plain,
)
from draftjury.text.scripts import ROUND, SQUARE, blank_where, count_cues, is_cue, opens, stands_alone

_TIME = r"\d{1,3}(?::\d\d?){1,2}(?:[.,:]\d{1,3})?"
CAPTION_TIMING = re.compile(rf" *+{_TIME} *+--> *+{_TIME}|\d:\d\d:\d\d\.\d{{3}},\d:\d\d:")
CAPTIONS = re.compile(rf"\s*+(?:WEBVTT|(?:```\w*+\s++)?(?:\d++\s++)?(?:{CAPTION_TIMING.pattern}))")
CAPTION_STYLING = re.compile(r"(?s:<rt>.{0,50}?</rt>)|</?[\w:][^<>\n]{0,200}+>|\{\\[^{}\n]{1,200}+\}")
_NEW_SPEAKER = re.compile(r" *+(?:-(?!\d)|>>++|&gt;&gt;) *+")
_SOUNDS = re.compile(r"[(\[（][^()\[\]（）]{1,200}+[)\]）]|[♪♫][^♪♫\n]*+[♪♫]?")

_CHARACTER = re.compile(r"(?P<name>[^()\[\]:]{1,40}?) *+(?:\([^()]{1,40}\) *+){0,3}[:^]? *")


# A text with fewer speeches than this only quotes a screenplay.
_CHARACTERS_TO_A_SPEECH = 3000

_ROW = re.compile(r"\t|\|[^|\n]*+\||-\|-")
_HEADING_CELL = re.compile(r"(?>(?:\S++ *+){0,6})(?<![!?”\"])(?<![a-z]\.)")
_CELL = re.compile(r"(?:^|(?<=[|\t]))(?>(?:[^|\t\\]++|\\.?)*)")
_NUMBERED_SLIDE = re.compile(r"[#* ]*+(?i:slide \d)")
_SLIDE_BREAK = re.compile(rf"-{{2,}} *\Z|:::+ *\Z|{_NUMBERED_SLIDE.pattern}")
_NOTES = re.compile(
    r"[#*_ ]*+(?:(?i:(?:speaker|presenter) notes?)[*_]*+(?::|\Z)|notes:|"
    r"(?i:notes?)[*_]*+:(?=[*_ ]*\Z))[*_]*+|\?\?\? *\Z|:::+ ?(?:notes|\{\.notes\})"
)
_STATED_NOTES = re.compile(rf"{_NOTES.pattern}|[*_ ]*+(?i:notes?)[*_]*+:")
_LONGEST_SLIDE_LINE = 160


def caption_lines(lines: list[str]) -> dict[int, str]:
    """By its number, each line that SRT, WebVTT or SBV shows, with the words that only rolled up blanked."""
    captions: list[list[int]] = []
    timed = [":" in line and CAPTION_TIMING.match(line) for line in (*lines, "")]
    is_open = False
    for at, line in enumerate(lines):
        if timed[at]:
            captions.append([])
            is_open = True
        elif not line or (timed[at + 1] and (line.strip().isdigit() or not lines[at - 1].strip())):
            is_open = is_open and not captions[-1] and not "".join(lines[at + 1 : at + 2]).startswith("NOTE")
        elif is_open and line.strip():
            captions[-1].append(at)
    captions = list(filter(None, captions))
    texts = [[" ".join(lines[at].split()) for at in caption] for caption in captions]
    repeats = list(map(_repeated, [[], *texts], texts))
    shown = {at: lines[at] for at in chain(*captions)}
    # People repeat themselves too, but not in every other caption, and not in order to go on.
    goes_on = (0 < count < len(" ".join(text).split()) for count, text in zip(repeats, texts, strict=True))
    if 2 * sum(map(bool, repeats)) >= len(texts) - 1 and any(goes_on):
        for caption, count in zip(captions, repeats, strict=True):
            for at in caption:
                shown[at] = blank_matches(rf"\A(?:\s*+\S++){{0,{count}}}", lines[at])
                count = max(0, count - len(lines[at].split()))
    return shown


def _repeated(before: list[str], after: list[str]) -> int:
    """How many of a caption's first words are the last lines of the one before."""
    opening = " ".join(after) + " "
    for first in range(max(0, len(before) - 4), len(before)):
        if opening.startswith(tail := " ".join(before[first:]) + " "):
            return tail.count(" ")
    return 0


def captions(text: str) -> str:
    """From captions with their timings, or from the running text that their file is stored as."""
    lines = blank_matches(CAPTION_STYLING, text).split("\n")
    shown = caption_lines(lines) or ({} if CAPTIONS.match(text) else dict(enumerate(lines)))
    said = map_sounds(
        blank,
        "\n".join(blank(line) if cues.TOOL_LINE.fullmatch(line.strip()) else line for line in shown.values()),
    ).split("\n")
    kept = dict(zip(shown, map(blank_start, said, speaker_ends(said)), strict=False))
    return "\n".join(kept.get(at) or " " * len(line) for at, line in enumerate(lines))


def map_sounds(change: Callable[[str], str], text: str) -> str:
    """Parentheses hold a sound, unless they stand within a sentence or read like part of one."""

    def changed(found: re.Match[str]) -> str:
        following = text[found.end() : found.end() + 2]
        within = not opens(found) and re.match(r" [a-z]|[,.?!]", following)
        is_aside = found[0][0] in "(（" and not found[0].isupper() and (within or cues.ASIDE.search(found[0]))
        return found[0] if is_aside and not is_cue(found) else change(found[0])

    return _SOUNDS.sub(changed, text)


def speaker_ends(lines: list[str]) -> list[int]:
    """Where each line's mark of a new speaker ends."""
    labels = {at: labelled(line) for at, line in enumerate(lines) if ":" in line}
    labels = {at: label for at, label in labels.items() if label.kind in (SPEAKER, NAME)}
    turns = Counter(label.name for label in labels.values() if label.rest)
    ends = [len(dash[0]) if (dash := _NEW_SPEAKER.match(line)) else 0 for line in lines]
    for at, label in labels.items():
        # "Paris: the city of light" has no speaker, unless others speak too.
        is_word = label.kind is NAME and label.name.istitle() and label.name.isalpha()
        is_expected = label.rest and label.name.count(" ") < 2 and (ends[at] or turns.total() > 1)
        if is_expected or turns[label.name] > 1 or (is_name(label.name) and not is_word):
            ends[at] = label.start
    return ends


def screenplay(text: str, written: str, *, is_stated: bool) -> str | None:
    """The dialogue, by Fountain's rules. `written` is the text before its notes were blanked."""
    lines, paragraphs, is_open = text.split("\n"), list[dict[int, str]](), False
    for at, (line, own) in enumerate(zip(lines, written.split("\n"), strict=True)):
        if (title := line and plain(line)) and not is_open:
            paragraphs.append({})
        if title:
            paragraphs[-1][at] = title
            is_open = not SCENE_LINE.fullmatch(title)
        else:
            # Two spaces keep a speech open, and so does a line that holds only a note.
            is_open = is_open and (bool(own.strip()) or (own == "  " and len(paragraphs[-1]) > 1))
    names = [_character(lines[min(each)].lstrip(), each[min(each)]) for each in paragraphs]
    tight = Counter(name for name, each in zip(names, paragraphs, strict=True) if name and len(each) > 1)
    apart = Counter(name for name in names if name and not cues.SLUG.search(name)) - tight
    # Word processors and chat models leave an empty line under each name, as Fountain does not.
    is_spaced = sum(n for name, n in apart.items() if n > 1 or not tight) > tight.total()
    voices = [
        name for name in (apart + tight if is_spaced else tight).elements() if not cues.BEAT.match(name)
    ]
    is_monologue = len(set(voices)) == 1 and count_cues(text) > 1
    is_mostly_other = len(voices) <= max(sum(map(_has_speaker, lines)), len(text) // _CHARACTERS_TO_A_SPEECH)
    if not is_stated and (is_monologue or is_mostly_other):
        return None
    dialogue, runs_on = set[int](), False
    for name, each in zip(names, paragraphs, strict=True):
        is_called, last = name in (apart if is_spaced else ()) or (name and len(each) > 1), each[max(each)]
        is_said = is_called or (runs_on and not SCENE_LINE.fullmatch(last))
        dialogue.update(list(each)[bool(is_called) :] if is_said else ())
        runs_on = bool(is_spaced and is_said and not last.endswith((*SENTENCE_ENDS, "-")))
    speech = "\n".join(line if at in dialogue else blank(line) for at, line in enumerate(lines))
    speech = blank_matches(SQUARE, speech)
    return blank_where(lambda found: stands_alone(found) or not cues.ASIDE.search(found[0]), speech, ROUND)


def _character(line: str, title: str) -> str:
    """The name, if the line could call a character."""
    name = call["name"] if (call := _CHARACTER.fullmatch(title)) else ""
    is_other = line[0] in "!.>#=~" or SCENE_LINE.fullmatch(title) or cues.SURE_CUE.fullmatch(name)
    return name if line[0] == "@" or (name.isupper() and not is_other) else ""


def audio_columns(text: str, blocks: Blocks, *, is_stated: bool) -> str | None:
    """The audio column of each audio/visual table. A little text around the tables only describes them."""
    lines = text.split("\n") if ("|" in text or "\t" in text) and _ROW.search(text) else []
    tags = map(blocks.get, line_starts(lines))
    in_table = [tag == "tr" or _ROW.search(line) is not None for tag, line in zip(tags, lines, strict=True)]
    may_guess = is_stated or 2 * sum(len(line) for line in lines if line.lstrip()[:1] == "|") > len(text)
    audio: dict[int, str] = {}
    columns: dict[int, int] = {}
    for group in (
        list(group) for is_table, group in groupby(range(len(lines)), in_table.__getitem__) if is_table
    ):
        rows = [[cell.strip("*_-: ") for cell in _CELL.findall(lines[at])] for at in group]
        top, column = _audio_column(rows, columns.get(len(rows[-1])), may_guess)
        if column is not None:
            columns[len(rows[-1])] = column
            for number, (at, row) in enumerate(zip(group, rows, strict=True)):
                is_said = (
                    number >= top and any(row[column : column + 1]) and not (top and row == rows[top - 1])
                )
                audio[at] = _only(column, lines[at]) if is_said else blank(lines[at])
    if not (heard := sum(len(line.split()) for line in audio.values())):
        return None
    around = [
        blank(line) if at in audio or (in_table[at] and "|" in line) else line
        for at, line in enumerate(lines)
    ]
    is_said = not is_stated and sum(len(line.split()) for line in around) > 2 * heard
    kept = (line if is_said or _has_speaker(line) else blank(line) for line in around)
    return "\n".join(audio.get(at, line) for at, line in enumerate(kept))


def _only(column: int, row: str) -> str:
    cell = list(_CELL.finditer(row))[column]
    return cell[0].rjust(cell.end()).ljust(len(row))


def _audio_column(rows: list[list[str]], last: int | None, may_guess: bool) -> tuple[int, int | None]:
    """The first row under the headings, and the column: by its heading, the table above, or how it reads."""
    headed = [all(map(_HEADING_CELL.fullmatch, row)) for row in rows[:3]]
    for top, row in compress(enumerate(rows, 1), headed):
        visual = [column for column, cell in enumerate(row) if cues.VISUAL.search(cell)]
        likely = [
            at for at, cell in enumerate(row) if visual and at not in visual and cues.AUDIO.search(cell)
        ]
        if found := [column for column, cell in enumerate(row) if cues.SURE_AUDIO.search(cell)] or likely:
            return top, found[0]
    if not may_guess or (last is not None and not headed[0]):
        return 0, None if headed[0] else last
    body = [row for row in rows[headed[0] :] if any(row)]
    scores = [fmean(map(_speech_score, cells)) for cells in zip_longest(*body, fillvalue="")]
    is_script = scores and (max(scores) > 0.5 or min(scores) < -0.5)
    return headed[0], scores.index(max(scores)) if is_script else None


def _speech_score(cell: str) -> float:
    """Speech is in sentences, is addressed to someone and runs long. A picture is told in trade terms."""
    signs = cell.endswith(SENTENCE_ENDS) + bool(cues.ADDRESS.search(cell)) + min(len(cell), 500) / 500
    return signs - 2 * bool(cues.PRODUCTION_WORD.search(cell))


def _has_speaker(line: str) -> bool:
    return ":" in line and classify(line).kind is SPEAKER


def slides(text: str, marp_notes: Spans, *, is_stated: bool) -> str | None:
    """Each slide's notes."""
    if marp_notes:
        edges = [0, *chain(*marp_notes), len(text)]
        return blank_spans(text, zip(edges[::2], edges[1::2], strict=True))
    lines = text.split("\n")
    breaks = {at for at, line in enumerate(lines) if line and _SLIDE_BREAK.match(line)}
    notes = map((_STATED_NOTES if is_stated else _NOTES).match, lines if breaks or is_stated else ())
    starts = {at: found.end() for at, found in enumerate(notes) if found}
    if len(starts) < (1 if is_stated else max(2, len(breaks) / 3)) or (
        not is_stated and sum(map(_has_speaker, lines)) >= len(starts)
    ):
        return None
    kept, speaking, heard = [], False, 0
    for at, line in enumerate(lines):
        speaking = at in starts or (speaking and at not in breaks)
        kept.append(blank_start(line, starts.get(at, 0)) if speaking else blank(line))
        # An article may have notes too, but it is mostly paragraphs.
        heard += len(line) if speaking else -len(line) * (len(line.strip()) > _LONGEST_SLIDE_LINE)
    return "\n".join(kept) if heard > 0 or is_stated else None
