"""A draft read against its task, with what earns no credit set aside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from draftjury.judges.embedded.english import FUNCTION_WORDS
from draftjury.judges.embedded.material import PASTED_RUN, Material
from draftjury.judges.embedded.prose import Sentence, parse, share_in, size_of

_PASTED_SHARE = 0.7
_LIST_RUN = 9
_DIGEST_WORDS = 170


@dataclass(frozen=True)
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
    """How far this is a short digest in the packet's own words, from 0 to 1.

    Departing from the packet's wording signals an error in a digest, and is good writing in a script.
    """


def read(speech: str, task: Material) -> Reading | None:
    """None when there is no word to read."""
    sentences = parse(speech)
    if not sentences:
        return None
    pasted = [one for one in sentences if share_in(one, task.brief.runs, PASTED_RUN) >= _PASTED_SHARE]
    lists = _keyword_lists(sentences)
    aside = {*pasted, *lists}
    firsts: dict[tuple[str, ...], Sentence] = {}
    for sentence in sentences:
        if sentence not in aside:
            firsts.setdefault(sentence.words, sentence)
    terms = Counter(term for sentence in firsts.values() for term in sentence.terms)
    body = list(firsts.values()) or sentences[:1]
    return Reading(task, sentences, pasted, lists, body, terms, _digest(body, task))


def _keyword_lists(sentences: Sequence[Sentence]) -> list[Sentence]:
    found = []
    for bare, group in groupby(sentences, key=lambda sentence: FUNCTION_WORDS.isdisjoint(sentence.words)):
        run = list(group)
        found += run if bare and len(run) >= 4 else [sentence for sentence in run if _is_list(sentence)]
    return found


def _is_list(sentence: Sentence) -> bool:
    if len(sentence.terms) < max(_LIST_RUN, 0.8 * len(sentence.words)):
        return False
    runs = groupby(sentence.tokens, key=lambda token: token.word in FUNCTION_WORDS)
    return any(not small and len({token.start for token in run}) >= _LIST_RUN for small, run in runs)


def _digest(body: Sequence[Sentence], task: Material) -> float:
    if not task.packet:
        return 0.0
    size = size_of(body)
    copied = sum(share_in(sentence, task.packet.pairs, 2) * len(sentence.words) for sentence in body) / size
    return min(1.0, copied / 0.5) ** 2 / (1 + (size / _DIGEST_WORDS) ** 6)
