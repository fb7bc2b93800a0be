"""Signs that sentences were put in this order on purpose. Each is about 0 for the same sentences shuffled."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, filterfalse, pairwise
from operator import mul
from statistics import correlation, fmean, median

from draftjury.judges.embedded import english
from draftjury.judges.embedded.material import Source
from draftjury.judges.embedded.prose import Sentence, term_of
from draftjury.judges.embedded.reading import Reading

Text = Sequence[Sentence]

_QUOTATION_MARK = re.compile(r"(?P<opens>“|``|(?<![^\s(*_—])\"(?=\S))|”|''|\"")
_GREETING = re.compile(f" (?:{'|'.join(english.GREETINGS)}) ")
_FAREWELL = re.compile(f" (?:{'|'.join(english.FAREWELLS)}) ")
_GENDERED = english.PERSONS["he"] | english.PERSONS["she"]
_NEWNESS = (
    dict.fromkeys(english.FUNCTION_WORDS, 0)
    | dict.fromkeys(("a", "an", "named", "called"), 1)
    | dict.fromkeys(("the", *english.DEMONSTRATIVES), -1)
)


def signs(reading: Reading) -> dict[str, float]:
    """Each grows with the evidence, as a z-score does."""
    text = reading.body
    places = _places(sentence.terms for sentence in text)
    names = {name.lower() for sentence in text for name in sentence.names}
    sums = {
        "near_words": _clustering(places, len(text), reach=1.5),
        "passage_words": _clustering(places, len(text), reach=max(3.0, len(text) / 12)),
        "near_small_words": _clustering(
            _places(filterfalse(term_of, one.words) for one in text), len(text), 2
        ),
        "near_phrases": _clustering(_places(pairwise(one.words) for one in text), len(text), reach=2),
        "handovers": _handovers(text),
        "person_and_tense": _steadiness(text),
        "rhythm": _rhythm(text),
        "quotations": -_unpaired_marks(text),
        "antecedents": _antecedents(text, names),
        "introductions": _introductions(text, names),
    }
    return {name: total / math.sqrt(len(text)) for name, total in sums.items()} | {
        "signposts": _signposts(text),
        "named_first": -_pronouns_before_names(text, names),
        "opening": -float(leans(text[0])),
        "subject_first": _subject_first(text, reading.task.brief),
        "brief_order": _same_order(text, reading.task.brief),
        "packet_order": math.tanh(_same_order(text, reading.task.packet) / 2) if reading.task.packet else 0.0,
    }


def leans(sentence: Sentence) -> bool:
    return sentence.words[0] in english.LEANING_OPENERS


def _places(keys: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """For each key that recurs, the sentences that have it."""
    places = defaultdict(list)
    for place, own in enumerate(keys):
        for key in dict.fromkeys(own):
            places[key].append(place)
    return [found for found in places.values() if len(found) > 1]


def _clustering(places: Iterable[list[int]], count: int, reach: float) -> float:
    """How much closer together the uses of each word are than chance would put them."""
    decay = math.exp(-1 / reach)
    by_chance = sum((count - gap) * decay**gap for gap in range(1, count)) / max(1, math.comb(count, 2))
    total = 0.0
    for found in places:
        warmth = closeness = 0.0
        for earlier, later in pairwise(found):
            warmth = (warmth + 1) * decay ** (later - earlier)
            closeness += warmth
        total += closeness / (len(found) - 1) - by_chance * len(found) / 2
    return total / math.sqrt(reach)


def _handovers(text: Text) -> float:
    """How much more often than chance a sentence starts from a term of the one before."""
    spread = Counter(chain.from_iterable([set(sentence.terms) for sentence in text]))
    total = 0.0
    for before, sentence in pairwise(text):
        for term in sentence.terms[:2]:
            by_chance = (spread[term] - 1) / len(text)
            total += ((term in before.terms) - by_chance) * (1 - by_chance)
    return total


def _subject_first(text: Text, brief: Source) -> float:
    """How far the opening sentences stand out for naming the brief's subjects."""
    named = [brief.covered_by(sentence.terms) for sentence in text]
    mean = fmean(named)
    spread = math.sqrt(fmean((share - mean) ** 2 for share in named))
    return sum((share - mean) / 2**place for place, share in enumerate(named[:8])) / (spread + 0.05)


def _steadiness(text: Text) -> float:
    """How far neighbouring sentences keep to one person and tense."""
    classes = [*english.PERSONS.values(), english.PRESENT_VERBS]
    series = [[not members.isdisjoint(sentence.words) for sentence in text] for members in classes]
    series.append([not english.PAST_VERBS.isdisjoint(one.words) or "ed " in one.text for one in text])
    return sum(map(_persistence, series))


def _rhythm(text: Text) -> float:
    """How far short sentences, questions and speech come in runs."""
    middle = median(len(sentence.words) for sentence in text)
    series = [[len(sentence.words) > middle for sentence in text]]
    series += [[mark in sentence.text for sentence in text] for mark in '?!"“']
    return sum(map(_persistence, series))


def _persistence(marks: Sequence[bool]) -> float:
    if not any(marks):
        return 0.0
    mean = sum(marks) / len(marks)
    centred = [mark - mean for mark in marks]
    return sum((sum(map(mul, centred, centred[lag:])) + mean * (1 - mean)) / lag for lag in (1, 2))


def _unpaired_marks(text: Text) -> int:
    opens = [bool(mark["opens"]) for sentence in text for mark in _QUOTATION_MARK.finditer(sentence.text)]
    return sum(before == after for before, after in pairwise([False, *opens]))


def _antecedents(text: Text, names: set[str]) -> float:
    """How much more often than chance "he" or "she" follows a sentence with someone for it to mean."""
    total = 0.0
    for pronouns in (english.PERSONS["he"], english.PERSONS["she"]):
        people = names | pronouns
        firsts = [next(filter(people.__contains__, sentence.words), None) for sentence in text]
        by_chance = (sum(first is not None for first in firsts) - 1) / len(text)
        total += sum((a is not None) - by_chance for a, b in pairwise([None, *firsts]) if b in pronouns)
    return total


def _introductions(text: Text, names: set[str]) -> float:
    """How much more often than later uses a thing's first use has "a", or a person's has a full name."""
    uses = defaultdict(list)
    for sentence in text:
        newness = 0
        for word in sentence.words:
            if word in _NEWNESS:
                newness = _NEWNESS[word]
            elif term := term_of(word):
                uses[term].append(newness)
                if word in names:
                    newness = 1
    return sum(found[0] - sum(found) / len(found) for found in uses.values())


def _signposts(text: Text) -> float:
    """Greetings belong at the start, and farewells at the end."""
    total = 0.0
    for place, sentence in enumerate(text):
        words = f" {' '.join(sentence.words)} "
        lateness = bool(_FAREWELL.search(words)) - bool(_GREETING.search(words))
        total += lateness * (2 * (place + 0.5) / len(text) - 1) ** 3
    return math.tanh(total)


def _pronouns_before_names(text: Text, names: set[str]) -> float:
    people = names | _GENDERED
    first = next((word for sentence in text for word in sentence.words if word in people), None)
    return float(bool(names) and first in _GENDERED)


def _same_order(text: Text, source: Source) -> float:
    """The correlation of where terms first come in the draft and in the source, scaled by the evidence."""
    first = {term: place for place in reversed(range(len(text))) for term in text[place].terms}
    places = [
        first[term] for term in sorted(first.keys() & source.terms.keys(), key=source.terms.__getitem__)
    ]
    if len(set(places)) < 2:
        return 0.0
    return correlation(range(len(places)), places) * math.log(len(set(places)))
