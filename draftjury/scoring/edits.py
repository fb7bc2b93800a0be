"""The difference between two texts, word by word."""

from itertools import groupby

import regex
from rapidfuzz.distance import Levenshtein

from draftjury.frozen import Frozen

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?:[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+)\s*|\s+")
# Two rewritten sentences share "the" and "of" by chance. Showing those as kept would shred the edit.
_FEWEST_KEPT = 3


class Stretch(Frozen):
    """Joined in order, the `old` parts are the old text and the `new` parts the new one."""

    changed: bool
    """False where only spacing differs."""
    old: str
    new: str


def stretches(old: str, new: str) -> tuple[Stretch, ...]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    steps = Levenshtein.opcodes(*([word.strip() for word in text] for text in (before, after)), score_hint=64)

    def is_changed(place: int) -> bool:
        step = steps[place]
        is_inner = 0 < place < len(steps) - 1
        return step.tag != "equal" or (is_inner and step.src_end - step.src_start < _FEWEST_KEPT)

    found = []
    for changed, places in groupby(range(len(steps)), key=is_changed):
        run = [steps[place] for place in places]
        was, now = before[run[0].src_start : run[-1].src_end], after[run[0].dest_start : run[-1].dest_end]
        found.append(Stretch(changed=changed, old="".join(was), new="".join(now)))
    return tuple(found)
