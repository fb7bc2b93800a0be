"""Tell what is spoken in a draft from its cues, headings, timings, labels and markup."""

import re
from dataclasses import dataclass
from functools import lru_cache

from draftjury.errors import InputError
from draftjury.text import layouts, markup
from draftjury.text.lines import lines_of
from draftjury.text.scripts import script_speech
from draftjury.text.words import count_words

# Part of every scoring version: raise it whenever a text's spoken words can change.
SPEECH_VERSION = 4
LAYOUTS = ("prose", "article", "script", "table", "slides", "screenplay", "captions")
_STATED = re.compile(rf"<!-- layout: ({'|'.join(LAYOUTS)}) -->")


@dataclass(frozen=True)
class Speech:
    """`text` is as long as the draft, with all that is not spoken blanked to spaces. Line breaks stay."""

    text: str
    words: int
    layout: str
    total_words: int
    """Spoken or not, as the layout `prose` counts them."""


def check_layout(layout: str | None) -> str | None:
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f'There is no layout "{layout}". Choose one of: {", ".join(LAYOUTS)}.')
    return layout


def with_layout(text: str, layout: str) -> str:
    """The text, ending in a comment that states its layout if it would be taken for another."""
    return text if spoken(text).layout == layout else f"{text}\n\n<!-- layout: {layout} -->"


# A draft is measured, checked and judged in turn.
@lru_cache(maxsize=4)
def spoken(text: str, layout: str | None = None) -> Speech:
    """`layout` overrules a comment that states one, which overrules the guess."""
    layout = check_layout(layout) or next(iter(_STATED.findall(text)), None)
    seen = markup.blank_spans(text, markup.hidden_spans(text, is_screenplay=layout == "screenplay"))
    for space in "\ufeff\r\xa0\u202f":
        seen = seen.replace(space, " ")
    shown, blocks = markup.markdown(seen, keep_code=layout == "prose")
    layout, speech = ("prose", shown) if layout == "prose" else _laid_out(text, seen, shown, blocks, layout)
    is_all = speech == shown
    speech = markup.without_emphasis(speech)
    words = count_words(speech)
    total = words if is_all else max(words, count_words(shown))
    return Speech(speech, words, "prose" if layout == "article" and total == words else layout, total)


def reference_speech(reference: str, layout: str | None) -> Speech:
    """A reference need not be laid out as its drafts are."""
    return speech if (speech := spoken(reference, layout)).words else spoken(reference)


def _laid_out(text: str, seen: str, shown: str, blocks: markup.Blocks, layout: str | None) -> tuple[str, str]:
    """`seen` is the text without its hidden parts, and `shown` is that without its Markdown."""
    is_stated = layout is not None
    if layout == "captions" or (not layout and layouts.CAPTIONS.match(seen)):
        return "captions", markup.without_inline(layouts.captions(seen))
    if layout in (None, "slides") and (comments := markup.marp_notes(text)):
        shown = markup.keep_spans(shown, comments)
        return "slides", script_speech(shown, lines_of(shown, blocks))[0]
    is_play = layout == "screenplay" or (not layout and markup.has_scenes(seen))
    if is_play and (said := layouts.screenplay(markup.without_inline(seen), text, is_stated=is_stated)):
        return "screenplay", said
    lines = lines_of(shown, blocks)
    if layout in (None, "table") and (cells := layouts.audio_cells(shown, lines, is_stated=is_stated)):
        return "table", script_speech(shown, cells, True)[0]
    if layout in (None, "slides") and (notes := layouts.slide_notes(lines, is_stated=is_stated)):
        return "slides", script_speech(shown, notes)[0]
    speech, is_script = script_speech(shown, lines, {"script": True, "article": False}.get(layout or ""))
    return "script" if is_script else "article", speech
