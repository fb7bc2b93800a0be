"""Does each part of the draft follow from the one before, with nothing said twice?"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, filterfalse, pairwise
from operator import mul
from statistics import correlation, fmean, median

from draftjury.judges.embedded import coverage, english, fluency
from draftjury.judges.embedded.material import Packet, Source
from draftjury.judges.embedded.prose import Gram, Sentence, grams, share_in, size_of, term_of
from draftjury.judges.embedded.reading import Fault, Faults, Reading, broken, in_a_digest, levelled, quote
from draftjury.judges.protocol import Quote

Sequenced = Sequence[Sentence]

_QUOTATION_MARK = re.compile(r"(?P<opens>“|``|(?<![^\s(*_—])\"(?=\S))|”|''|\"")
_GREETING = re.compile(f" (?:{'|'.join(english.GREETINGS)}) ")
_FAREWELL = re.compile(f" (?:{'|'.join(english.FAREWELLS)}) ")
_GENDERED = english.PERSONS["he"] | english.PERSONS["she"]
_NEWNESS = (
    dict.fromkeys(english.FUNCTION_WORDS, 0)
    | dict.fromkeys(("a", "an", "named", "called"), 1)
    | dict.fromkeys(("the", *english.DEMONSTRATIVES), -1)
)

_REPEATED_RUN = 6
_USUAL_DOUBT = 0.3
_DOUBT_WORTH_A_REMARK = 0.34
_SURE_AFTER_SENTENCES = 20
_SURE_AFTER_IN_A_DIGEST = 6
_OPENING = "The opening, which has to stand alone."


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


def _handovers(text: Sequenced) -> float:
    """How much more often than chance a sentence starts from a term of the one before."""
    spread = Counter(chain.from_iterable([set(sentence.terms) for sentence in text]))
    total = 0.0
    for before, sentence in pairwise(text):
        for term in sentence.terms[:2]:
            by_chance = (spread[term] - 1) / len(text)
            total += ((term in before.terms) - by_chance) * (1 - by_chance)
    return total


def _subject_first(text: Sequenced, brief: Source) -> float:
    """How far the opening sentences stand out for naming the brief's subjects."""
    named = [brief.covered_by(sentence.terms) for sentence in text]
    mean = fmean(named)
    spread = math.sqrt(fmean((share - mean) ** 2 for share in named))
    return sum((share - mean) / 2**place for place, share in enumerate(named[:8])) / (spread + 0.05)


def _steadiness(text: Sequenced) -> float:
    """How far neighbouring sentences keep to one person and tense."""
    classes = [*english.PERSONS.values(), english.PRESENT_VERBS]
    series = [[not members.isdisjoint(sentence.words) for sentence in text] for members in classes]
    series.append([not english.PAST_VERBS.isdisjoint(one.words) or "ed " in one.text for one in text])
    return sum(map(_persistence, series))


def _rhythm(text: Sequenced) -> float:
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


def _unpaired_marks(text: Sequenced) -> int:
    opens = [bool(mark["opens"]) for sentence in text for mark in _QUOTATION_MARK.finditer(sentence.text)]
    return sum(before == after for before, after in pairwise([False, *opens]))


def _antecedents(text: Sequenced, names: set[str]) -> float:
    """How much more often than chance "he" or "she" follows a sentence with someone for it to mean."""
    total = 0.0
    for pronouns in (english.PERSONS["he"], english.PERSONS["she"]):
        people = names | pronouns
        firsts = [next(filter(people.__contains__, sentence.words), None) for sentence in text]
        by_chance = (sum(first is not None for first in firsts) - 1) / len(text)
        total += sum((a is not None) - by_chance for a, b in pairwise([None, *firsts]) if b in pronouns)
    return total


def _introductions(text: Sequenced, names: set[str]) -> float:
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


def _signposts(text: Sequenced) -> float:
    """Greetings belong at the start, and farewells at the end."""
    total = 0.0
    for place, sentence in enumerate(text):
        words = f" {' '.join(sentence.words)} "
        lateness = bool(_FAREWELL.search(words)) - bool(_GREETING.search(words))
        total += lateness * (2 * (place + 0.5) / len(text) - 1) ** 3
    return math.tanh(total)


def _pronouns_before_names(text: Sequenced, names: set[str]) -> float:
    people = names | _GENDERED
    first = next((word for sentence in text for word in sentence.words if word in people), None)
    return float(bool(names) and first in _GENDERED)


def _same_order(text: Sequenced, source: Source) -> float:
    """The correlation of where terms first come in the draft and in the source, scaled by the evidence."""
    first = {term: place for place in reversed(range(len(text))) for term in text[place].terms}
    places = [
        first[term] for term in sorted(first.keys() & source.terms.keys(), key=source.terms.__getitem__)
    ]
    if len(set(places)) < 2:
        return 0.0
    return correlation(range(len(places)), places) * math.log(len(set(places)))


def faults(reading: Reading, order_weights: Mapping[str, float]) -> Faults:
    return {
        "disorder": _disorder(reading, order_weights),
        "looping": _looping(reading),
        "echoes": _echoes(reading),
        "cold_opening": _cold_opening(reading),
        "leaning_opening": _leaning_opening(reading),
        "leaps": _leaps(reading),
        "scraps": fluency.scraps(reading),
        "clipped": _clipped(reading),
        "choppy": _choppy(reading),
        "asides": coverage.asides(reading),
        "thin": coverage.thin(reading),
        "stub": coverage.stub(reading),
        "broken": broken(reading),
        "keywords": fluency.keywords(reading),
    }


def example(reading: Reading) -> Quote:
    """The sentence that brings in the most while sharing the least with the three before it."""
    text = reading.body
    if len(text) < 2 or leans(text[0]):
        return quote(text[0].span, _OPENING)

    def jump(place: int) -> float:
        terms = set(text[place].terms)
        new = terms.difference(*[sentence.terms for sentence in text[max(0, place - 3) : place]])
        return len(new) / (1 + 4 * (len(terms) - len(new)) + 2 * leans(text[place]))

    sharpest = text[max(range(1, len(text)), key=jump)]
    return quote(sharpest.span, "The sharpest change of subject from the sentences before it.")


def _disorder(reading: Reading, weights: Mapping[str, float]) -> Fault:
    """A few sentences cannot show their order, so they are given the doubt that is usual for sound texts."""
    evidence = sum(weights[name] * sign for name, sign in signs(reading).items())
    doubt = 0.5 - math.atan(evidence / 3) / math.pi
    needed = _SURE_AFTER_SENTENCES + reading.digest * (_SURE_AFTER_IN_A_DIGEST - _SURE_AFTER_SENTENCES)
    sure = len(reading.body) / (len(reading.body) + needed)
    advice = "Few sentences pick up from their neighbours: group related points, and link them."
    return Fault(
        sure * doubt + (1 - sure) * _USUAL_DOUBT * (1 - reading.digest),
        advice,
        (example(reading),),
        _DOUBT_WORTH_A_REMARK,
    )


def _repeats(text: list[Sentence], size: int) -> dict[Sentence, float]:
    """How many words of each sentence were said before, in runs of `size` or as a whole sentence."""
    seen: set[Gram] = set()
    repeated = {}
    for sentence in text:
        own = grams(sentence.words, size) or [sentence.words]
        known = len(seen)
        seen.update(own)
        repeated[sentence] = (1 - (len(seen) - known) / len(own)) * len(sentence.words)
    return repeated


def _looping(reading: Reading) -> Fault:
    repeated = _repeats(reading.sentences, _REPEATED_RUN)
    worst = max(repeated, key=repeated.__getitem__)
    quotes = (quote(worst.span, "Repeats an earlier passage."),) if repeated[worst] else ()
    share = sum(repeated.values()) / size_of(reading.sentences)
    return Fault(
        levelled(share, 0.35), "It says again what was already said: cut the repeats.", quotes, usual=0.05
    )


@in_a_digest
def _echoes(reading: Reading, packet: Packet) -> Fault:
    repeated = _repeats(reading.sentences, 2)
    worst = quote(max(repeated, key=repeated.__getitem__).span, "Echoes an earlier phrase.")
    size = levelled(sum(repeated.values()) / size_of(reading.sentences), 0.12)
    return Fault(size, "Phrases recur in a short space: merge the sentences that share them.", (worst,))


@in_a_digest
def _cold_opening(reading: Reading, packet: Packet) -> Fault:
    first = reading.body[0]
    terms = set(first.terms)
    focus = packet.covered_by(terms) / math.sqrt(len(terms) + 1)
    advice = "Open by naming the main subject."
    return Fault(math.exp(-10 * focus), advice, (quote(first.span, _OPENING),), usual=0.25)


@in_a_digest
def _leaning_opening(reading: Reading, packet: Packet) -> Fault:
    first = reading.body[0]
    presumes = leans(first) or first.words[0] in ("the", "it", "this")
    advice = "The opening refers to something not yet introduced."
    return Fault(float(presumes), advice, (quote(first.span, _OPENING),))


@in_a_digest
def _leaps(reading: Reading, packet: Packet) -> Fault:
    places = [(sentence, packet.origin(sentence)) for sentence in reading.body]
    leaps = [later for (_, start), (later, end) in pairwise(places) if not 0 <= end - start <= 1]
    quotes = tuple(
        quote(one.span, "From another part of the packet than the sentence before.") for one in leaps[:1]
    )
    return Fault(levelled(len(leaps), 3), "It leaps about the packet: bridge the gaps.", quotes)


@in_a_digest
def _clipped(reading: Reading, packet: Packet) -> Fault:
    lifted = [sentence for sentence in reading.body if share_in(sentence, packet.pairs, 2) > 0.7]
    cut = [sentence for sentence in lifted if sentence.words[-2:] not in packet.endings]
    quotes = tuple(quote(one.span, "Stops before the packet's sentence does.") for one in cut[:1])
    advice = "Sentences are lifted from the packet and cut short: check that they keep their context."
    return Fault(len(cut) / len(reading.body), advice, quotes)


@in_a_digest
def _choppy(reading: Reading, packet: Packet) -> Fault:
    """Sentences that start afresh, with no word that ties them to the last one."""
    fresh = [later for _, later in pairwise(reading.body) if term_of(later.words[0])]
    quotes = tuple(
        quote(sentence.span, "Starts with no link to the sentence before.") for sentence in fresh[:1]
    )
    advice = "It reads as separate statements: link them."
    return Fault(levelled(len(fresh), 3), advice, quotes)
