"""Tell what is spoken in a draft from its cues, headings, timings, labels and markup."""

from collections.abc import Iterator
from dataclasses import dataclass

from draftjury.datasets import brackets, layouts, markup
from draftjury.datasets.scripts import script_speech
from draftjury.datasets.words import count_words

# Part of every scoring version: raise it whenever a text's spoken words can change.
SPEECH_VERSION = 1


@dataclass(frozen=True)
class Speech:
    """`text` is as long as the draft, with all that is not spoken blanked to spaces. Line breaks stay."""

    text: str
    words: int


def spoken(text: str) -> Speech:
    lines = markup.without_blocks(text).split("\n")
    if captions := layouts.captions(lines):
        speech = markup.without_links("\n".join(captions))
    else:
        speech = _speech(lines)
    speech = markup.without_marks(speech)
    return Speech(speech, count_words(speech))


def _speech(lines: list[str]) -> str:
    if audio := layouts.audio_columns(lines):
        return _table_speech("\n".join(audio))
    if dialogue := layouts.screenplay(lines):
        return brackets.without_asides(markup.without_links("\n".join(dialogue)))
    return _script("\n".join(layouts.slides(lines) or lines), is_script=False)


def _table_speech(text: str) -> str:
    """A cell holds several lines on one, so it is read with a line break before each, which is then taken out."""
    speech = _script(layouts.with_cell_breaks(text), is_script=True)
    return "\n".join(line.replace("\n", " ") for line in _cut_like(speech, text))


def _cut_like(text: str, model: str) -> Iterator[str]:
    start = 0
    for line in model.split("\n"):
        yield text[start : start + len(line)]
        start += len(line) + 1


def _script(text: str, *, is_script: bool) -> str:
    text = markup.without_links(text)
    lines, is_script = script_speech(text.split("\n"), 2 if is_script else brackets.count_cues(text))
    return brackets.without_cues("\n".join(lines), is_script=is_script)
