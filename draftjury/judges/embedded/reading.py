"""A draft read against its task, with what earns no credit set aside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from draftjury.judges.embedded.english import FUNCTION_WORDS
from draftjury.judges.embedded.material import PASTED_RUN, Material, Source
from draftjury.judges.embedded.prose import Sentence, parse, share_in, size_of, terms_of

_PASTED_SHARE = 0.7
_PLAINLY_PASTED = 3
_GLUE = frozenset(word for word in FUNCTION_WORDS if len(word) <= 4)
_LIST_OF_WORDS = 12
_LIST_OF_SENTENCES = 6


@dataclass(frozen=True, eq=False)
class Reading:
    task: Material
    sentences: list[Sentence]
    pasted: list[Sentence]
    """Sentences taken from the brief."""
    lists: list[Sentence]
    """Strings of keywords."""
    body: list[Sentence]
    """The other sentences, each once, so that padding gains nothing. The first sentence if there are none."""
    terms: Counter[str]
    """The terms that earn credit."""
    digest: float
    """How far this is a summary, as asked for, in the packet's own words, from 0 to 1.

    Departing from the packet's wording signals an error in a digest, and is good writing in a script.
    """


def read(speech: str, task: Material) -> Reading | None:
    """None when there is no word to read."""
    sentences = parse(speech)
    if not sentences:
        return None
    pasted = _pasted(sentences, task.brief)
    lists = _keyword_lists(sentences)
    aside = {*pasted, *lists}
    firsts: dict[tuple[str, ...], Sentence] = {}
    for sentence in sentences:
        if sentence not in aside:
            firsts.setdefault(sentence.words, sentence)
    terms = Counter(terms_of(firsts.values()))
    body = list(firsts.values()) or sentences[:1]
    return Reading(task, sentences, pasted, lists, body, terms, _digest(body, task))


def _pasted(sentences: Sequence[Sentence], brief: Source) -> list[Sentence]:
    """Where a brief is plainly pasted, its headings and its shortest lines count as pasted too."""
    plain = {one for one in sentences if share_in(one, brief.runs, PASTED_RUN) >= _PASTED_SHARE}
    plainly = len(plain) >= _PLAINLY_PASTED
    return [one for one in sentences if one in plain or (plainly and _only_echoes(one, brief))]


def _only_echoes(sentence: Sentence, brief: Source) -> bool:
    return (
        bool(sentence.terms) and len(sentence.words) < PASTED_RUN and brief.terms.keys() >= {*sentence.terms}
    )


def _keyword_lists(sentences: Sequence[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    for bare, group in groupby(
        sentences, key=lambda one: len(one.words) <= 3 and _GLUE.isdisjoint(one.words)
    ):
        run = list(group)
        found += run if bare and len(run) >= _LIST_OF_SENTENCES else filter(_is_list, run)
    return found


def _is_list(sentence: Sentence) -> bool:
    """A long run of words with nothing to join them, or a shorter sentence of little but commas."""
    if len(sentence.words) < _LIST_OF_WORDS / 2:
        return False
    if _GLUE.isdisjoint(sentence.words) and sentence.text.count(",") >= max(4, len(sentence.words) / 2.5):
        return True
    if _glue_share(sentence) >= 0.15:
        return False
    runs = groupby(sentence.words, key=lambda word: word in _GLUE or word[0].isdigit())
    return any(not glue and len(list(run)) >= _LIST_OF_WORDS for glue, run in runs)


def _glue_share(sentence: Sentence) -> float:
    return sum(map(_GLUE.__contains__, sentence.words)) / len(sentence.words)


def _digest(body: Sequence[Sentence], task: Material) -> float:
    if not task.packet or not task.wants_summary:
        return 0.0
    size = size_of(body)
    copied = sum(share_in(sentence, task.packet.pairs, 2) * len(sentence.words) for sentence in body) / size
    # Terms count too, or scrambling a digest would free it from a digest's checks.
    terms = terms_of(body)
    known = sum(map(task.packet.terms.__contains__, terms)) / max(1, len(terms))
    closeness = max(ramp(copied, 0.3, 0.6), ramp(known, 0.75, 0.9))
    return closeness * ramp(task.packet.size / size, 1.2, 2.2) * ramp(size, 220, 110)


def ramp(value: float, none: float, full: float) -> float:
    return min(1.0, max(0.0, (value - none) / (full - none)))
