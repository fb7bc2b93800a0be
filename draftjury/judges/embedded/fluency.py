"""Is the draft made of whole sentences, in wording that an editor would keep?"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, repeat
from operator import eq

from draftjury.judges.embedded.english import EXCUSE, MAY_DOUBLE, NO_DRAFT, OF_THE_TASK
from draftjury.judges.embedded.material import SHORT_PIECE_TERMS, Material
from draftjury.judges.embedded.prose import MARKS, Sentence, size_of, term_of
from draftjury.judges.embedded.reading import Fault, Faults, Reading, levelled, listed, ramp

# These three are in the phrases' own unit: their summed weights in a hundred words.
_SOUND = 2.0
_MIDDLING = -0.7
_SPREAD = 1.5

# These are weights of one phrase. A word has two phrases: itself, and its pair.
_NEUTRAL = _SOUND / 100 / 2
_COSTLY = -0.25
_TIED = -0.03

_FEWEST_WORDS = 60
_USUAL_WORDING = 0.28
_BROKEN_RATE = 0.03
_ONE_BREATH, _AFTER_A_PAUSE = 25, 10  # Words.
_DOUBLED = re.compile(r"(?i)\b([^\W\d_]++)\s++(\1)\b")
_LONGEST_STUB = 120


def faults(reading: Reading) -> Faults:
    return {
        "wording": _wording(reading),
        "broken": broken(reading),
        "keywords": keywords(reading),
        "run_on": _run_on(reading),
        "doubled": _doubled(reading),
        "unfinished": _unfinished(reading),
        "stub": stub(reading),
    }


def phrases_of(sentence: Sentence) -> list[str]:
    """Each piece, and then each piece with the one before it."""
    return [*sentence.pieces, *map(" ".join, pairwise(("^", *sentence.pieces)))]


@lru_cache(maxsize=16)
def _given(task: Material) -> dict[str, float]:
    """The phrases that name the task's subjects or are the house's own. The writer did not choose them."""
    texts = (*task.brief.passages, *task.research.passages)
    named = {phrase for one in texts for phrase in phrases_of(one) if any(map(term_of, phrase.split()))}
    named.update(" ".join(gram) for gram in task.allowed if gram[1:] or term_of(gram[0]))
    return dict.fromkeys(named, _NEUTRAL)


def _wording(reading: Reading) -> Fault:
    """A rate, so that cutting words gains only if they were worse than the rest."""
    known, given = reading.norms.phrases.get, _given(reading.task).get
    text = [one for one in reading.body if not reading.task.is_allowed(one)]
    weights = [list(map(given, each, map(known, each, repeat(0.0)))) for each in map(phrases_of, text)]
    # A few words say little, so they cannot move the rate far from 0.
    rate = 100 * math.fsum(map(sum, weights)) / max(_FEWEST_WORDS, size_of(text))
    size = (1 - math.tanh((rate - _MIDDLING) / _SPREAD / 2)) / 2
    if size <= _USUAL_WORDING:
        return Fault(size)
    costly = sorted((*phrase, at) for at, one in enumerate(text) for phrase in _costly(one, weights[at]))
    shown = {text[place].written(start, end): text[place] for _, start, end, place in costly[:5]}
    spots = [(one, f"Editors tend to cut or rewrite {listed([phrase])}.") for phrase, one in shown.items()]
    advice = f"It has wording that editors tend to cut or rewrite. The costliest: {listed(shown)}."
    return Fault(size, advice, spots, _USUAL_WORDING)


def _costly(sentence: Sentence, weights: list[float]) -> Iterator[tuple[float, int, int]]:
    """Each run of pieces that the pairs among them tie together, with its weight, if that is low enough."""
    pieces = sentence.pieces
    singles, pairs = weights[: len(pieces)], weights[len(pieces) :]
    breaks = [at for at in range(1, len(pieces)) if pairs[at] > _TIED or MARKS & {*pieces[at - 1 : at + 1]}]
    for start, end in pairwise([0, *breaks, len(pieces)]):
        weight = sum(singles[start:end]) + sum(pairs[start:end])
        if weight < _COSTLY and any(map(term_of, pieces[start:end])):
            yield weight, start, end


@lru_cache(maxsize=1)  # Every metric asks.
def broken(reading: Reading) -> Fault:
    never = reading.norms.never
    suspects = [
        one for one in reading.body if not (never.isdisjoint(pairwise(one.pieces)) or "?" in one.pieces)
    ]
    slips = [(one, at) for one in suspects for at, pair in enumerate(pairwise(one.pieces)) if pair in never]
    slips = [slip for slip in slips if _is_slip(*slip)]
    spots = [(one, f"{listed([one.written(at, at + 2)])} does not fit here.") for one, at in slips[:3]]
    # A lone slip may be a rare but sound turn of phrase, and one that recurs is dialect or jargon.
    kinds = {one.pieces[at : at + 2] for one, at in slips}
    size = levelled(max(0, len(kinds) - 1) / (reading.size + 20), _BROKEN_RATE)
    return Fault(size, "Some words seem out of order or missing: reread these sentences.", spots, usual=0.03)


def _is_slip(sentence: Sentence, at: int) -> bool:
    """Not with a letter or a name ("plan A is", "in May"), a compound ("a to-do list") or a quotation."""
    (start, _), (_, end) = sentence.places[at : at + 2]
    around = (sentence.text[start - 1 : start] or " ") + sentence.text[start : end + 1].ljust(end + 1 - start)
    is_name = re.search("[A-Z]", around[1 + (not at) :].replace(" I ", ""))
    return not is_name and re.fullmatch(r"[\s\"“(][\w'’]+(?:\s+[\w'’]+[^-/]| ?\.\s)", around) is not None


def garbled(reading: Reading) -> Fault:
    """So broken that its words say nothing, however well they match the task."""
    size, _, spots, _ = broken(reading)
    return Fault(ramp(size, 0.25, 0.65), "Its words do not form sentences, so they earn little.", spots)


def keywords(reading: Reading) -> Fault:
    spots = [(sentence, "A string of keywords.") for sentence in reading.lists[:2]]
    size = levelled(size_of(reading.lists) / size_of(reading.sentences), 0.3)
    return Fault(size, "It lists keywords, which earn nothing: turn them into sentences.", spots)


@lru_cache(maxsize=1)
def stub(reading: Reading) -> Fault:
    """A placeholder or a refusal is no draft at all, however clean its few words are."""
    opening = [
        one
        for one in reading.sentences[: 3 * (reading.size < _LONGEST_STUB)]
        if not re.search('["“”]', one.text)
    ]
    said = [" ".join(one.words) for one in opening]
    if any(map(NO_DRAFT.search, said[:2])) or (
        any(map(OF_THE_TASK.search, said)) and any(map(EXCUSE.search, said))
    ):
        advice = "It is a placeholder or a refusal: write the piece."
        return Fault(1.0, advice, [(opening[0], "Not a draft.")])
    size = ramp(len(reading.terms) / min(SHORT_PIECE_TERMS, reading.task.expected_terms), 0.3, 0.05)
    return Fault(size, "It is only a stub: write the piece.", reading.at_end())


def _run_on(reading: Reading) -> Fault:
    """Good writers write long sentences too, but they leave places to breathe."""
    excess = {
        one: extra
        for one in reading.body
        if (extra := len(one.words) - _ONE_BREATH - _AFTER_A_PAUSE * (len(one.pieces) - len(one.words))) > 0
    }
    spots = [(one, "Too long to say.") for one in sorted(excess, key=excess.__getitem__, reverse=True)[:2]]
    size = levelled(sum(excess.values()) / (reading.size + 100), 0.25)
    return Fault(size, "Some sentences run on: split them.", spots)


def _doubled(reading: Reading) -> Fault:
    """A name such as "Bora Bora" has a second capital."""
    suspects = [one for one in reading.body if any(map(eq, one.pieces, one.pieces[1:]))]
    words = [(one, word) for one in suspects for _, word in _DOUBLED.findall(one.text) if word.islower()]
    spots = [(one, f'"{word}" is there twice.') for one, word in words if word not in MAY_DOUBLE]
    return Fault(levelled(len(spots) / (reading.size + 20), 0.02), "Some words are doubled: cut one.", spots)


def _unfinished(reading: Reading) -> Fault:
    last = reading.sentences[-1]
    stops = any(sentence.text.endswith(".") for sentence in reading.sentences)
    cut = stops and (last.text[-1].isalnum() or last.text[-1] == ",")
    size = cut * min(1.0, 3 / len(reading.body))
    return Fault(size, "The last sentence is not finished.", [(last, "Has no ending.")])
