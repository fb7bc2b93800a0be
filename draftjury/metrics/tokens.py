"""Speech cut up for matching. Unlike counted words, tokens part at hyphens: "fast-paced" is "fast paced"."""

import re
from itertools import accumulate
from typing import NamedTuple

from draftjury.datasets.words import words

TOKEN = r"\w++(?:'\w++)*+"
# "İ" is the one letter that would grow, and so shift every later offset, in lower case.
FOLDS = {"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "İ": "i"}
_SPLITTER = re.compile(f"({TOKEN})")


class Tokens(NamedTuple):
    """`text` is the speech in lower case and with plain quotation marks, at the same offsets."""

    text: str
    words: list[str]
    starts: list[int]


def tokenise(speech: str, *, english: bool) -> Tokens:
    for mark, plain in FOLDS.items():
        speech = speech.replace(mark, plain)
    text = speech.lower()
    if not english:
        # The word counter knows the scripts that are written without spaces.
        spans = words(text)
        return Tokens(text, [text[start:end] for start, end in spans], [start for start, _ in spans])
    pieces = _SPLITTER.split(text)
    return Tokens(text, pieces[1::2], list(accumulate(map(len, pieces)))[:-1:2])
