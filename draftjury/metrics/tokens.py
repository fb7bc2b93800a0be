"""Speech cut up for matching. Unlike counted words, tokens part at hyphens: "fast-paced" is "fast paced"."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets.words import code_points, letters, words

TOKEN = r"\w++(?:'\w++)*+"
# "İ" is the one letter that would grow, and so shift every later offset, in lower case.
FOLDS = {"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "İ": "i"}


class Tokens(NamedTuple):
    """`text` is the speech in lower case and with plain quotation marks, at the same offsets."""

    text: str
    words: list[str]
    starts: NDArray[np.intp]


def tokenise(speech: str, *, english: bool) -> Tokens:
    for mark, plain in FOLDS.items():
        speech = speech.replace(mark, plain)
    text = speech.lower()
    if not english:
        # The word counter knows the scripts that are written without spaces.
        spans = words(text)
        starts = np.array([start for start, _ in spans], np.intp)
        return Tokens(text, [text[start:end] for start, end in spans], starts)
    # The matches of TOKEN, found five times as fast.
    points = code_points(f" {text}")
    inside = letters().take(points) | (points == ord("_"))
    inside[1:-1] |= (points[1:-1] == ord("'")) & inside[:-2] & inside[2:]
    spaced = np.where(inside, points, ord(" ")).tobytes().decode("utf-32-le")
    return Tokens(text, spaced.split(), np.flatnonzero(inside[1:] > inside[:-1]))
