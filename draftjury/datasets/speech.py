"""Tell what is spoken in a draft from its cues, headings, timings, labels and markup."""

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
    lines = markup.without_blocks(layouts.marp_notes(text) or text).split("\n")
    if captions := layouts.captions(lines):
        speech = markup.without_links("\n".join(captions))
    else:
        speech = _speech(lines)
    speech = markup.without_marks(speech)
    return Speech(speech, count_words(speech))


def _speech(lines: list[str]) -> str:
    if audio := layouts.audio_columns(lines):
        return script_speech("\n".join(audio), is_script=True)
    if dialogue := layouts.screenplay(lines):
        return brackets.without_asides(markup.without_links("\n".join(dialogue)))
    return script_speech("\n".join(layouts.slides(lines) or lines))
