"""Where captions, screenplays, audio/visual tables and slides keep their speech."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import compress, groupby, zip_longest
from statistics import fmean

from draftjury.text import cues
from draftjury.text.lines import SENTENCE_ENDS, ScriptLine, is_name, label_kind, labelled, role_of
from draftjury.text.markup import SCENE_LINE, Spans, blank, blank_matches, keep_spans, plain
from draftjury.text.scripts import ROUND, SQUARE, Lines, blank_where, count_cues, is_cue, opens, stands_alone
from draftjury.text.words import has_words

_TIME = r"\d{1,3}(?::\d\d?){1,2}(?:[.,:]\d{1,3})?"
CAPTION_TIMING = rf"(?: *+{_TIME} *+--> *+{_TIME}|\d:\d\d:\d\d\.\d{{3}},\d:\d\d:)"
CAPTIONS = re.compile(rf"\s*+(?:WEBVTT|(?:```\w*+\s++)?(?:\d++\s++)?{CAPTION_TIMING})")
CAPTION_STYLING = re.compile(r"(?s:<rt>.{0,50}?</rt>)|</?[\w:][^<>\n]{0,200}+>|\{\\[^{}\n]{1,200}+\}")
# Its lines end at an empty one, or at the next caption's number. Some tools leave one under the timing.
_CAPTION = re.compile(
    rf"(?m)^{CAPTION_TIMING}.*+(?:\n(?=\n(?!NOTE|.*+\n{CAPTION_TIMING})))?"
    rf"((?>(?:\n(?!(?: *+\d++ *+\n| ++\n.*+\n)?{CAPTION_TIMING}).++)*))"
)
_NEW_SPEAKER = re.compile(r" *+(?:-(?!\d)|>>++|&gt;&gt;) *+")
_FULL_NAME = re.compile(r"[A-Z][a-zß-ɏ]++(?:,? [A-Z][\w'’-]++){1,3} *+")
_SOUNDS = re.compile(r"[(\[（♪♫](?:(?<=[♪♫])[^♪♫\n]*+[♪♫]?|[^()\[\]（）]{1,200}+[)\]）](?!:))")

# By Fountain's rules, two spaces keep a speech open, and a scene line stands by itself.
_FILLED = rf"(?![ \t#*_]*+(?:{SCENE_LINE.pattern})[*_ \r]*+$)[^\S\n]*+\S.*+"
_PARAGRAPH = re.compile(rf"(?m)^{_FILLED}(?:\n{_FILLED}(?>(?:\n(?:{_FILLED}|  $))*))?")
_CHARACTER = re.compile(r"(?P<name>[^()\[\]:]{1,40}?) *+(?:\([^()]{1,40}\) *+){0,3}[:^]? *")
_FORCED_OTHER = re.compile(r"[!.#=~]|>(?! ?\*\*)")
# A text with fewer speeches than this only quotes a screenplay.
_CHARACTERS_TO_A_SPEECH = 3000

_ROW = re.compile(r"\t|\|[^|\n]*+\||-\|-")
_HEADING_CELL = re.compile(r"(?>(?:\S++ *+){0,6})(?<![!?”\"])(?<![a-z]\.)")
_CELL_END = re.compile(r"[|\t](?<!\\.)")
_ROWS_SAMPLED = 50
_SLIDE_BREAK = re.compile(r"-{2,} *\Z|:::+ *\Z|[#* ]*+(?i:slide \d)")
_NOTES = re.compile(
    r"[#*_ ]*+(?:(?i:(?:speaker|presenter) notes?)[*_]*+(?::|\Z)|notes:|"
    r"(?i:notes?)[*_]*+:(?=[*_ ]*\Z))[*_]*+|\?\?\? *\Z|:::+ ?(?:notes|\{\.notes\})"
)
_STATED_NOTES = re.compile(rf"{_NOTES.pattern}|[*_ ]*+(?i:notes?)[*_]*+:")
_LONGEST_SLIDE_LINE = 160


def caption_spans(text: str) -> tuple[Spans, Spans]:
    """What each caption of SRT, WebVTT or SBV shows; and the same without the words that only rolled up."""
    shown = [found.span(1) for found in _CAPTION.finditer(text) if found[1].strip()]
    said = [text[start:end].split() for start, end in shown]
    repeats = [
        0,
        *(_repeated(text[start:end], after) for (start, end), after in zip(shown, said[1:], strict=False)),
    ]
    # People repeat themselves too, but not in every other caption, and not in order to go on.
    goes_on = (0 < count < len(words) for count, words in zip(repeats, said, strict=False))
    if 2 * sum(map(bool, repeats)) < len(shown) - 1 or not any(goes_on):
        return shown, shown
    fresh = (
        "".join(text[start:end].split(None, count)[count:])
        for (start, end), count in zip(shown, repeats, strict=True)
    )
    return shown, [(end - len(rest), end) for (_, end), rest in zip(shown, fresh, strict=True)]


def _repeated(before: str, after: list[str]) -> int:
    """How many of a caption's first words are the last lines of the one before."""
    lines = before.strip().split("\n")[-4:] if after[0] in before else []
    tails = (" ".join(lines[first:]).split() for first in range(len(lines)))
    return next((len(tail) for tail in tails if tail == after[: len(tail)]), 0)


def captions(text: str) -> str:
    """From captions with their timings, or from the running text that their file is stored as."""
    text = blank_matches(CAPTION_STYLING, text) if "<" in text or "{" in text else text
    if (fresh := caption_spans(text)[1]) or CAPTIONS.match(text):
        text = keep_spans(text, fresh)
    lines = map_sounds(blank, text).split("\n")
    said = {at: line for at, line in enumerate(lines) if line.strip()}
    for (at, line), end in zip(said.items(), speaker_ends(list(said.values())), strict=True):
        lines[at] = line[len(line) if cues.TOOL_LINE.fullmatch(line.strip()) else end :].rjust(len(line))
    return "\n".join(lines)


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
    labels = {at: label for at, label in labels.items() if label.kind in ("speaker", "name")}
    turns = Counter(label.name for at, label in labels.items() if has_words(lines[at][label.start :]))
    ends = [len(dash[0]) if (dash := _NEW_SPEAKER.match(line)) else 0 for line in lines]
    for at, label in labels.items():
        # "Paris: the city of light" has no speaker, unless others speak too.
        is_word = label.kind == "name" and label.name.istitle() and label.name.isalpha()
        is_expected = turns[label.name] and label.name.count(" ") < 2 and (ends[at] or turns.total() > 1)
        if is_expected or turns[label.name] > 1 or (is_name(label.name) and not is_word):
            ends[at] = label.start
    # Teams gives the name a line of its own in every caption.
    names = [at for at, line in enumerate(lines) if _FULL_NAME.fullmatch(line)]
    if 3 * len(names) >= len(lines) and len({lines[at] for at in names}) <= len(names) / 2:
        for at in names:
            ends[at] = len(lines[at])
    return ends


def screenplay(text: str, written: str, *, is_stated: bool) -> str | None:
    """The dialogue, by Fountain's rules. `written` is the text before its notes were blanked."""
    paragraphs = []
    for found in _PARAGRAPH.finditer(written):
        first, _, below = text[found.start() : found.end()].lstrip().partition("\n")
        paragraphs += (
            [(_character(first), has_words(below), *found.span(), found.end() - len(below))] if first else []
        )
    tight = Counter([name for name, has_speech, *_ in paragraphs if name and has_speech])
    apart = Counter(
        [name for name, has_speech, *_ in paragraphs if name and not (has_speech or cues.SLUG.search(name))]
    )
    # Word processors and chat models leave an empty line under each name, as Fountain does not.
    is_spaced = sum(n for name, n in apart.items() if n > 1 or not tight) > tight.total()
    voices = Counter(
        {name: n for name, n in (apart + tight if is_spaced else tight).items() if not cues.BEAT.match(name)}
    )
    least = max(sum(map(_has_speaker, text.split("\n"))), len(text) // _CHARACTERS_TO_A_SPEECH)
    if not is_stated and (voices.total() <= least or (len(voices) == 1 and count_cues(text) > 1)):
        return None
    dialogue: Spans = []
    for name, has_speech, start, end, under_name in paragraphs:
        if name and (has_speech or (is_spaced and name in apart)):
            dialogue.append((under_name, end))
        elif is_spaced and dialogue and _runs_on(text, *dialogue[-1], start):
            dialogue.append((start, end))
    speech = blank_matches(SQUARE, keep_spans(text, dialogue))
    return blank_where(lambda found: stands_alone(found) or not cues.ASIDE.search(found[0]), speech, ROUND)


def _runs_on(text: str, start: int, end: int, following: int) -> bool:
    return not has_words(text, end, following) and not text[start:end].rstrip("*_ \t").endswith(
        (*SENTENCE_ENDS, "-")
    )


def _character(line: str) -> str:
    """The name, if the line could call a character."""
    if line[0] != "@" and (
        len(line) > 200 or (line[:2].istitle() and line[1:2].islower()) or _FORCED_OTHER.match(line)
    ):
        return ""
    name = call["name"] if (call := _CHARACTER.fullmatch(plain(line))) else ""
    return name if line[0] == "@" or (name.isupper() and label_kind(name) != "cue") else ""


def _has_speaker(line: str) -> bool:
    return ":" in line and role_of(line).kind == "speaker"


def audio_cells(text: str, lines: Lines, *, is_stated: bool) -> Lines | None:
    """The lines, with each row of an audio/visual table cut down to its audio cell, which is tagged "td"."""
    if "|" not in text and "\t" not in text:
        return None
    groups = groupby(
        lines, lambda line: (line.block == "tr" or _ROW.search(line.text)) and line.paragraph + 1
    )
    runs = [(bool(is_table), list(run)) for is_table, run in groups]
    rows = [line.text for is_table, run in runs if is_table for line in run]
    is_most = is_stated or 2 * sum(map(len, rows)) > len(text)
    may_guess = is_stated or (is_most and rows[0].lstrip()[:1] == "|")
    kept: Lines = []
    columns: dict[int, int] = {}
    for is_table, run in runs:
        sample = [
            [cell.strip("*_-: ") for cell in _CELL_END.split(line.text)]
            for line in run[: _ROWS_SAMPLED * is_table]
        ]
        top, column = (
            _audio_column(sample, columns.get(len(sample[-1])), is_most, may_guess) if sample else (0, None)
        )
        if column is None:
            kept += [] if is_stated else [line for line in run if not (is_table and "|" in line.text)]
            continue
        columns[len(sample[-1])] = column
        # A scene's own table has its labels down the side.
        has_labels = column and any(
            cues.SPEECH_FIELD.match("".join(row[column - 1 : column])) for row in sample[top:]
        )
        for line in run[top:]:
            cells = _CELL_END.split(line.text, column + 1)
            is_said = len(cells) > column and cells[column].strip("*_-: ") not in (
                "",
                *(sample[top - 1][column : column + 1] if top else ()),
            )
            if is_said and not (
                has_labels and label_kind(cells[column - 1].strip("*_: ")) not in ("speaker", "name")
            ):
                start = sum(map(len, cells[:column])) + column
                kept.append(ScriptLine(line.at + start, cells[column], "td", line.at))
    return kept if any(line.block == "td" for line in kept) else None


def _audio_column(
    rows: list[list[str]], last: int | None, is_most: bool, may_guess: bool
) -> tuple[int, int | None]:
    """The first row under the headings, and the column: by its heading, the table above, or how it reads."""
    headed = [all(map(_HEADING_CELL.fullmatch, row)) for row in rows[:3]]
    for top, row in compress(enumerate(rows, 1), headed):
        sure, visual = (
            [at for at, cell in enumerate(row) if words.search(cell)]
            for words in (cues.SURE_AUDIO, cues.VISUAL)
        )
        likely = [
            at
            for at, cell in enumerate(row)
            if (sure or visual) and at not in visual and cues.AUDIO.search(cell)
        ]
        scores = dict(enumerate(_speech_scores(rows[top:]))) if sure or likely else {}
        # Beside a script, a plan of its music has an "Audio" column too.
        if found := [
            at
            for at in sure + likely
            if is_most or scores.get(at, 0) > 0.5 or cues.SURE_AUDIO.fullmatch(row[at])
        ]:
            return top, max(found, key=lambda at: scores.get(at, 0) + 0.3 * (at in sure))
    if not may_guess or (last is not None and not headed[0]):
        return 0, None if headed[0] else last
    scored = _speech_scores(rows[headed[0] :])
    is_script = scored and (max(scored) > 0.5 or min(scored) < -0.5)
    return headed[0], scored.index(max(scored)) if is_script else None


def _speech_scores(rows: list[list[str]]) -> list[float]:
    """Speech is in sentences, is addressed to someone and runs long. A picture is told in trade terms."""

    def score(cell: str) -> float:
        signs = cell.endswith(SENTENCE_ENDS) + bool(cues.ADDRESS.search(cell)) + min(len(cell), 500) / 500
        return signs - 2 * bool(cues.PRODUCTION_WORD.search(cell))

    return [fmean(map(score, cells)) for cells in zip_longest(*filter(any, rows), fillvalue="")]


def slide_notes(lines: Lines, *, is_stated: bool) -> Lines | None:
    """The lines of each slide's notes."""
    breaks = {line for line in lines if _SLIDE_BREAK.match(line.text)}
    notes = (_STATED_NOTES if is_stated else _NOTES).match
    starts = {
        line: found.end() for line in (lines if breaks or is_stated else ()) if (found := notes(line.text))
    }
    if len(starts) < (1 if is_stated else max(2, len(breaks) / 3)) or (
        not is_stated
        and sum([_has_speaker(line.text) for line in lines if line not in starts]) >= len(starts)
    ):
        return None
    kept, speaking, heard = [], False, 0
    for line in lines:
        if speaking := line in starts or (speaking and line not in breaks):
            kept.append(line.part(starts[line]) if line in starts else line)
        # An article may have notes too, but it is mostly paragraphs.
        heard += (
            len(line.text) if speaking else -len(line.text) * (len(line.text.strip()) > _LONGEST_SLIDE_LINE)
        )
    return [line for line in kept if line.text.strip()] if heard > 0 or is_stated else None
