"""Lexical slop: how often the phrases and patterns of slop.toml occur in a draft's speech."""

import math
import tomllib
from pathlib import Path

from draftjury.metrics.measurements import Slop
from draftjury.metrics.phrases import PhraseFinder
from draftjury.metrics.tokens import Tokens

SLOP_LIST = tomllib.loads(Path(__file__).with_name("slop.toml").read_text(encoding="utf-8"))
HALVING_RATE = 6
# People use a stock phrase now and then, and one hit says little about a short text.
FORGIVEN_HITS = 0.5
FEWEST_WORDS = 200

_FINDER = PhraseFinder(SLOP_LIST["phrases"], SLOP_LIST["shorthand"])


def measure_slop(tokens: Tokens, spoken_words: int) -> Slop:
    hits = tuple(_FINDER.find(tokens))
    return Slop(score=slop_score(len(hits), spoken_words), rate=1000 * len(hits) / spoken_words, hits=hits)


def slop_score(hits: int, spoken_words: int) -> float:
    """Halves with every `HALVING_RATE` hits per 1,000 words, so that one more hit always costs something."""
    rate = 1000 * max(0, hits - FORGIVEN_HITS) / max(spoken_words, FEWEST_WORDS)
    # Rounded because the last digit of a power differs between platforms, and stored scores are re-checked.
    return round(100 * math.exp2(-rate / HALVING_RATE), 6)
