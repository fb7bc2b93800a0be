"""Is the draft made of whole, well-formed sentences?"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from draftjury.datasets.words import Span
from draftjury.judges.embedded import english, grounding
from draftjury.judges.embedded.faults import Fault, Faults, levelled, listed, quote
from draftjury.judges.embedded.prose import Sentence, size_of
from draftjury.judges.embedded.reading import Reading
from draftjury.judges.protocol import Quote

_DETERMINERS = english.ARTICLES | english.POSSESSIVES
_VERBS = english.FINITE_VERBS | (english.MODALS - {"can", "may", "might", "must", "will"})
_JOINERS = english.COORDINATORS | {"because", "although", "unless", "which", "if"}
_NEVER_BEFORE = [
    (_DETERMINERS, _DETERMINERS | _VERBS | _JOINERS | english.PREPOSITIONS | english.DEMONSTRATIVES),
    (_DETERMINERS, english.SUBJECTS | english.OBJECTS | {"you", "it", "his", "her", "in", "on", "as", "be"}),
    (
        english.SUBJECTS,
        _DETERMINERS | english.SUBJECTS | english.OBJECTS | english.PREPOSITIONS | {"it", "his"},
    ),
    (english.PREPOSITIONS - {"than", "for"}, english.SUBJECTS | {"of"}),
    (frozenset({"of", "into", "during"}), english.PREPOSITIONS | _VERBS),
    (english.COORDINATORS, english.COORDINATORS | english.OBJECTS - {"me"}),
    (english.MODALS - {"will", "might", "can", "may"}, _VERBS | english.PREPOSITIONS),
]
_IMPOSSIBLE = frozenset(
    (left, right) for lefts, rights in _NEVER_BEFORE for left in lefts for right in rights
) - {("the", "us"), ("a", "us"), ("of", "at"), ("the", "it"), ("an", "it")}  # US, "of at least", IT
_NEVER_LAST = _DETERMINERS | {"and", "or", "but", "than", "because"}
_COMPOUND_MARKS = frozenset("-./")
_SCRAP = 10
_WINDOW = 40
_ONE_BREATH = 35


def faults(reading: Reading) -> Faults:
    return {
        "broken": broken(reading),
        "keywords": keywords(reading),
        "stutter": _stutter(reading),
        "run_on": _run_on(reading),
        "scraps": scraps(reading),
        "monotony": _monotony(reading),
        "unfinished": _unfinished(reading),
        "spliced": grounding.spliced(reading),
    }


def example(reading: Reading) -> Quote:
    longest = max(reading.body, key=lambda sentence: len(sentence.words))
    return quote(longest.span, "The longest sentence: try it aloud.")


def broken(reading: Reading) -> Fault:
    slips = [(sentence, span) for sentence in reading.body for span in _slips(sentence)]
    quotes = tuple(
        quote(one.span, f"{listed([one.text_at(span)])} does not fit here.") for one, span in slips[:3]
    )
    size = levelled(len(slips) / (size_of(reading.body) + 30), 0.035)
    return Fault(size, "Some words seem out of order or missing: reread these sentences.", quotes)


def _slips(sentence: Sentence) -> Iterator[Span]:
    for place, (left, right) in enumerate(pairwise(sentence.tokens)):
        if (left.word, right.word) in _IMPOSSIBLE and not _excused(sentence, place):
            yield Span(left.start, right.end)
    last = sentence.tokens[-1]
    if sentence.written(last) in _NEVER_LAST and sentence.text.endswith((".", "!", "?")):
        yield Span(last.start, last.end)


def _excused(sentence: Sentence, place: int) -> bool:
    """Punctuation between the two, a letter ("plan A is"), a compound ("the to-do list") or "am I a"."""
    left, right = sentence.tokens[place : place + 2]
    return (
        not sentence.between(left, right).isspace()
        or not sentence.written(left).isalpha()
        or (place > 0 and sentence.written(left) == "A")
        or not _COMPOUND_MARKS.isdisjoint(sentence.written(right))
        or (place > 0 and left.word in english.SUBJECTS and sentence.words[place - 1] in {*_VERBS, "not"})
    )


def keywords(reading: Reading) -> Fault:
    quotes = tuple(quote(sentence.span, "A string of keywords.") for sentence in reading.lists[:2])
    size = levelled(size_of(reading.lists) / size_of(reading.sentences), 0.3)
    return Fault(size, "It lists keywords, which earn nothing: turn them into sentences.", quotes)


def _stutter(reading: Reading) -> Fault:
    def repeats(sentence: Sentence) -> int:
        return len(sentence.terms) - len(set(sentence.terms))

    rate = sum(map(repeats, reading.body)) / max(1, sum(len(sentence.terms) for sentence in reading.body))
    worst = quote(max(reading.body, key=repeats).span, "Uses the same word more than once.")
    return Fault(reading.digest * levelled(rate, 0.15), "Words recur within a sentence: recast it.", (worst,))


def scraps(reading: Reading) -> Fault:
    short = [sentence for sentence in reading.body if len(sentence.words) < _SCRAP]
    quotes = tuple(quote(sentence.span, "Says little by itself.") for sentence in short[:1])
    advice = "Some sentences are scraps of longer ones: make them whole."
    return Fault(reading.digest * len(short) / len(reading.body), advice, quotes)


def _run_on(reading: Reading) -> Fault:
    excess = sum(max(0, len(sentence.words) - _ONE_BREATH) for sentence in reading.body)
    size = levelled(excess / (size_of(reading.body) + 100), 0.4)
    return Fault(size, "Some sentences run on: split them.", (example(reading),))


def _monotony(reading: Reading) -> Fault:
    """The share of repeats in a fixed-size draw of the draft's terms, which is fair to every length."""
    total = reading.terms.total()
    if total < 2:
        return Fault(0.0)
    drawn = min(_WINDOW, total)
    distinct = sum(_chance_drawn(count, total, drawn) for count in sorted(reading.terms.values()))
    term, uses = reading.terms.most_common(1)[0]
    sentence, word = _first_use(reading.body, term)
    advice = f"A few words do much of the work ({listed([word])} {uses} times): vary or trim them."
    quotes = (quote(sentence.span, "Has the most used word."),)
    return Fault(max(0.0, 1 - distinct / drawn), advice, quotes, usual=0.12)


def _chance_drawn(count: int, total: int, drawn: int) -> float:
    return 1 - (1 - drawn / total) ** count


def _first_use(text: Sequence[Sentence], term: str) -> tuple[Sentence, str]:
    return next(
        (sentence, token.word) for sentence in text for token in sentence.tokens if token.term == term
    )


def _unfinished(reading: Reading) -> Fault:
    last = reading.sentences[-1]
    stops = any(sentence.text.endswith(".") for sentence in reading.sentences)
    cut = stops and (last.text[-1].isalnum() or last.text[-1] == ",")
    size = cut * min(1.0, 3 / len(reading.body))
    return Fault(size, "The last sentence is not finished.", (quote(last.span, "Has no ending."),))
