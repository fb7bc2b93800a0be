"""Tell what is spoken in a draft from its cues, headings, timings, labels and markup."""

import re
from dataclasses import dataclass

from draftjury.datasets import markup
from draftjury.datasets.words import count_words

# Part of every scoring version: raise it whenever a text's spoken words can change.
SPEECH_VERSION = 1


@dataclass(frozen=True)
class Speech:
    """`text` is as long as the draft, with all that is not spoken blanked to spaces. Line breaks stay."""

    text: str
    words: int


def spoken(text: str) -> Speech:
    text = markup.without_links(markup.without_blocks(text))
    text = markup.blank_matches(re.compile(r"(?m)^#+ .*|\[[^\[\]]*\]|^\**[A-Z]{2,20}\**:"), text)
    text = markup.without_marks(text)
    return Speech(text, count_words(text))
