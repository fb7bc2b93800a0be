"""Does each part of the draft follow from the one before, with nothing said twice?"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from statistics import correlation, fmean

from draftjury.judges.embedded import coverage, english, fluency
from draftjury.judges.embedded.material import Source
from draftjury.judges.embedded.meaning import entailments
from draftjury.judges.embedded.prose import Gram, Sentence, repeats, size_of, term_of, terms_of
from draftjury.judges.embedded.reading import Fault, Faults, Reading, levelled

_MANNERS = {word: name for name, words in english.MANNERS.items() for word in words}
_NEWNESS = dict.fromkeys(english.FUNCTION_WORDS, 0) | {"a": 1, "an": 1, "the": -1, "this": -1, "that": -1}

_POINTING = english.LEANING_OPENERS | {"it", "its", "this"}
_JOINING = english.CLAUSE_WORDS | {",", "and", "after", "as", "that", "when", "who"}

_LINK_THEM = "Few sentences pick up from their neighbours: group related points, and link them."
_ECHO_REACH = 3  # Sentences.
_MOST_RESTATED = 8  # It bounds the model's time.
_USUAL_JUMPS = 0.5
_REPEATED_RUN = 6
_USUAL_DOUBT, _SOUND_DOUBT = 0.38, 0.3  # Of a short text, and of a long one.
_SURE_AFTER_SENTENCES = 12


def faults(reading: Reading) -> Faults:
    return {
        "disorder": _disorder(reading),
        "looping": _looping(reading),
        "asides": coverage.asides(reading),
        "thin": coverage.thin(reading),
        "stub": fluency.stub(reading),
        "garbled": fluency.garbled(reading),
        "keywords": fluency.keywords(reading),
        "presuming": _presuming(reading),
        "jumps": _jumps(reading),
        "echoes": _echoes(reading),
        "listed_facts": _listed_facts(reading),
    }


def signs(reading: Reading) -> dict[str, float]:
    """That the sentences are in order. Each grows with the evidence, as a z-score does."""
    text, count = reading.body, len(reading.body)
    places = _places(sentence.terms for sentence in text)
    small_words = _places(filter(english.FUNCTION_WORDS.__contains__, one.words) for one in text)
    manners = _places(filter(None, map(_MANNERS.get, one.words)) for one in text)
    sums = {
        "near_words": _clustering(places, count, reach=1.5),
        "passage_words": _clustering(places, count, reach=max(3.0, count / 12)),
        "near_small_words": _clustering(small_words, count, reach=2),
        "person_and_tense": _clustering(manners, count, reach=1.5),
        "introductions": _introductions(text),
    }
    return {name: total / math.sqrt(count) for name, total in sums.items()} | {
        "signposts": _signposts(text),
        "opening": -float(text[0].words[0] in english.LEANING_OPENERS),
        "subject_first": _subject_first(text, reading.task.brief),
        "brief_order": _same_order(text, reading.task.brief),
        "packet_order": math.tanh(_same_order(text, reading.task.research) / 2),
    }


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
    # The mean of decay ** gap over all pairs of sentences.
    by_chance = decay * (count - (1 - decay**count) / (1 - decay)) / (1 - decay) / max(1, math.comb(count, 2))
    total = 0.0
    for found in places:
        warmth = closeness = 0.0
        for earlier, later in pairwise(found):
            warmth = (warmth + 1) * decay ** (later - earlier)
            closeness += warmth
        total += closeness / (len(found) - 1) - by_chance * len(found) / 2
    return total / math.sqrt(reach)


def _subject_first(text: Sequence[Sentence], brief: Source) -> float:
    """How far the opening sentences stand out for naming the brief's subjects."""
    named = [brief.covered_by(sentence.terms) for sentence in text]
    mean = fmean(named)
    spread = math.sqrt(fmean((share - mean) ** 2 for share in named))
    return sum((share - mean) / 2**place for place, share in enumerate(named[:8])) / (spread + 0.05)


def _introductions(text: Sequence[Sentence]) -> float:
    """How much more often than later uses a thing's first use has "a"."""
    uses = defaultdict(list)
    for sentence in text:
        newness = 0
        for word in sentence.words:
            if word in _NEWNESS:
                newness = _NEWNESS[word]
            elif term := term_of(word):
                uses[term].append(newness)
    return sum(found[0] - sum(found) / len(found) for found in uses.values())


def _signposts(text: Sequence[Sentence]) -> float:
    """Greetings belong at the start, and farewells at the end."""
    total = 0.0
    for place, sentence in enumerate(text):
        if abs(lateness := (2 * (place + 0.5) / len(text) - 1) ** 3) > 0.1:
            words = f" {' '.join(sentence.words)} "
            total += lateness * (bool(english.FAREWELL.search(words)) - bool(english.GREETING.search(words)))
    return math.tanh(total)


def _same_order(text: Sequence[Sentence], source: Source) -> float:
    """The correlation of where terms first come in the draft and in the source, scaled by the evidence."""
    first = {term: place for place in reversed(range(len(text))) for term in text[place].terms}
    places = [first[term] for term in source.terms if term in first]
    if len(set(places)) < 2:
        return 0.0
    return correlation(range(len(places)), places) * math.log(len(set(places)))


def _disorder(reading: Reading) -> Fault:
    """A few sentences cannot show their order, so they are given the doubt that is usual for sound texts."""
    text = reading.body
    evidence = sum(reading.norms.order[name] * sign for name, sign in signs(reading).items())
    doubt = 0.5 - math.atan(evidence / 3) / math.pi
    sure = len(text) / (len(text) + _SURE_AFTER_SENTENCES)
    size = sure * doubt + (1 - sure) * _USUAL_DOUBT
    usual = sure * _SOUND_DOUBT + (1 - sure) * _USUAL_DOUBT + 0.04
    if size <= usual or len(text) < 2:
        return Fault(size)

    def jump(place: int) -> float:
        terms = set(text[place].terms)
        new = terms.difference(*[sentence.terms for sentence in text[max(0, place - 3) : place]])
        return len(new) / (1 + 4 * (len(terms) - len(new)))

    spots = [(text[max(range(1, len(text)), key=jump)], "The sharpest change of subject.")]
    return Fault(size, _LINK_THEM, spots, usual)


def _looping(reading: Reading) -> Fault:
    repeated = repeats(reading.sentences, _REPEATED_RUN)
    for sentence, chance in _restated(reading.body).items() if reading.meaning else ():
        repeated[sentence] = max(repeated[sentence], chance * len(sentence.words))
    spots = [(max(repeated, key=repeated.__getitem__), "Repeats an earlier passage.")]
    size = levelled(sum(repeated.values()) / size_of(reading.sentences), 0.35)
    return Fault(size, "It says again what was already said: cut the repeats.", spots, usual=0.05)


def _restated(text: Sequence[Sentence]) -> dict[Sentence, float]:
    """For those that share most terms with the sentences before them, the chance that they add nothing."""
    before = {one: text[max(0, place - _ECHO_REACH) : place] for place, one in enumerate(text) if one.terms}
    shared = {one: len({*one.terms} & {*terms_of(before[one])}) / len({*one.terms}) for one in before}
    likely = [one for one, share in Counter(shared).most_common(_MOST_RESTATED) if 3 * share >= 1]
    pairs = tuple((" ".join(each.plain for each in before[one]), one.plain) for one in likely)
    return {one: each.supported for one, each in zip(likely, entailments(pairs), strict=True)}


def _presuming(reading: Reading) -> Fault:
    """The opening leans on what was never said: "He left", or "The incident" if that is not the subject."""
    first, main = reading.body[0], list(reading.task.research.subjects)[:2]
    is_unknown = (
        first.words[0] == "the" and main and not any(term_of(word) in main for word in first.words[:4])
    )
    size = bool(first.words[0] in _POINTING or is_unknown) * min(1.0, 3 / len(reading.body))
    advice = "It opens on something not yet introduced: name it first."
    return Fault(size, advice, [(first, "Presumes too much.")])


def _jumps(reading: Reading) -> Fault:
    """The share of sentences that pick up no word from the one before, and do not follow it in the packet."""
    text, places = reading.body, {each.sentence: each.place for each in reading.findings}
    jumps = [
        later
        for one, later in pairwise(text)
        if _POINTING.isdisjoint(later.words[:4]) and set(one.terms).isdisjoint(later.terms)
        if not (one in places and later in places and 0 <= places[later] - places[one] <= 1)
    ]
    widest = sorted(jumps, key=lambda one: -len(one.terms))[:2]
    spots = [(one, "Does not pick up from the sentence before.") for one in widest]
    # One more pair of the usual kind, so that a text gains nothing by stopping early.
    return Fault((len(jumps) + _USUAL_JUMPS) / len(text), _LINK_THEM, spots, _USUAL_JUMPS)


def _echoes(reading: Reading) -> Fault:
    """Pairs of terms that were said a moment ago."""
    last: dict[Gram, int] = {}
    echoes: Counter[Sentence] = Counter()
    for place, sentence in enumerate(reading.body):
        for pair in pairwise(sentence.terms):
            if pair in last and place - last[pair] <= _ECHO_REACH:
                echoes[sentence] += 1
            last[pair] = place
    spots = [(one, "Echoes the sentences before it.") for one, _ in echoes.most_common(2)]
    size = levelled(echoes.total() / reading.size, 0.06)
    return Fault(size, "It keeps restating itself: say each thing once.", spots, usual=0.45)


def _listed_facts(reading: Reading) -> Fault:
    """The share of sentences that give one of the packet's facts, and tie it to nothing."""
    facts = [each.sentence for each in reading.findings if each.verdict != "unsupported"]
    bare = [one for one in facts if _JOINING.isdisjoint(one.pieces)]
    advice = "It lists bare facts: join some, to show how they bear on each other."
    spots = [(one, "One of many.") for one in bare[:1]]
    return Fault(min(1.0, len(bare) / (len(reading.body) + 1)), advice, spots, usual=0.4)
