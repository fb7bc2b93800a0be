"""Where a sentence has a passage's words around another figure, an opposite or a flipped negation."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from itertools import combinations, takewhile
from operator import eq
from typing import NamedTuple

from draftjury.judges.embedded import english
from draftjury.judges.embedded.english import opposites, stem
from draftjury.judges.embedded.prose import MARKS, Figure, Sentence, fair_forms, term_of

_FIGURE, _NOT, _BREAK, _DOUBT, _YEAR = "#", "¬", "|", "?", "A.D."
_REACH = 3
_CHANCE_RUN = 2
_LEAST_FIT = 0.45
_FIT_AGAINST_AGREEMENT = 0.6
_LEAD_OVER_AGREEMENT = 0.3


class Mention(NamedTuple):
    """A word or a figure that carries some of a sentence's meaning: `pieces[start:end]`."""

    key: str
    start: int
    end: int
    clause: int
    denied: bool
    """Whether it comes straight after a negation."""
    value: Decimal | None = None
    unit: str = ""


class Statement:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.doubted: set[int] = set()
        """The clauses that deny or doubt something."""
        self.mentions = list(self._read())
        self._near: dict[int, dict[str, float]] = {}
        self.keys = [mention.key for mention in self.mentions]
        self.places: dict[str, list[int]] = {}
        for place, mention in enumerate(self.mentions):
            self.places.setdefault(mention.key if mention.value is None else _FIGURE, []).append(place)

    @cached_property
    def units(self) -> set[str]:
        return {mention.unit for mention in self.mentions} - {""}

    @cached_property
    def contested(self) -> set[str]:
        """The keys that it denies, and the opposites of all its keys."""
        denied = {mention.key for mention in self.mentions if mention.denied}
        return denied.union(*[opposites().get(key, ()) for key in self.places])

    def _read(self) -> Iterator[Mention]:
        pieces, figures = self.sentence.pieces, {figure.start: figure for figure in self.sentence.figures}
        clause, denied, end, unit = 0, False, 0, ""
        for start, key in enumerate(map(_key, pieces)):
            if start in figures:
                value, _, end, _ = figure = figures[start]
                unit = _unit(self.sentence, figure) or unit  # As in "450 metres, and then 700".
                # "Over 10" may be true of 13, so a bound is a unit of its own.
                bound = "<" * (unit != "" and pieces[start - 1] in english.BOUNDS)
                yield Mention(f"{value.normalize():f}", start, end, clause, False, value, bound + unit)
            elif key == _BREAK:
                clause, denied = clause + 1, False
            elif key in (_NOT, _DOUBT):
                rest = pieces[start + 1 :]
                denied = key == _NOT and rest[:1] not in (("only",), ("just",)) and "until" not in rest
                self.doubted.add(clause)
            elif key and start >= end:
                yield Mention(key, start, start + 1, clause, denied)
                denied = False

    def around(self, place: int) -> dict[str, float]:
        """The mentions near this one. The nearer they are, the more they say about what it is said of."""
        if place in self._near:
            return self._near[place]
        own, first = self.mentions[place], max(0, place - _REACH)
        near = enumerate(self.mentions[first : place + _REACH + 1], first)
        gaps = [
            (abs(at - place) + 2 * (one.clause != own.clause), one.key) for at, one in near if at != place
        ]
        return self._near.setdefault(place, {key: gap**-0.5 for gap, key in sorted(gaps, reverse=True)})

    def shown(self, mention: Mention) -> str:
        return f'"{"not " * mention.denied}{self.sentence.written(mention.start, mention.end)}"'


@lru_cache(maxsize=1 << 16)
def _key(piece: str) -> str:
    if piece in english.NEGATIONS or piece.endswith("n't"):
        return _NOT
    if piece in MARKS or piece in english.CLAUSE_WORDS:
        return _BREAK
    if piece in english.DOUBTS:
        return _DOUBT
    return stem(piece) if piece in english.POLAR_WORDS else term_of(piece)


def _unit(sentence: Sentence, figure: Figure) -> str:
    """What a figure counts, or "" if its sentence does not say so beside it."""
    if any(sign + sentence.pieces[figure.start] in sentence.text.lower() for sign in "$£€"):
        return "$"
    following = "".join(sentence.pieces[figure.end : figure.end + 1])
    if figure.is_year and not (term_of(following) and following.endswith("s")):
        return _YEAR
    return stem(following) if term_of(following) or following in ("day", "time", "times") else ""


def difference(sentence: Sentence, passages: Sequence[Statement]) -> tuple[str, Sentence] | None:
    """What differs, and from which of the passages."""
    keys = set(map(_key, sentence.words))
    contested = {key for passage in passages for key in passage.contested & keys}
    compares = "than" in sentence.words
    if not (contested or compares or sentence.figures or _NOT in keys):
        return None
    own = Statement(sentence)
    for place, ours in enumerate(own.mentions):
        if (ours.key in contested or ours.denied or ours.value is not None) and (
            rival := _rival(own, place, passages)
        ):
            passage, theirs = rival
            return f"{own.shown(ours)} where the packet has {passage.shown(theirs)}", passage.sentence
    for passage in passages[:2]:
        if not own.doubted and (compares or len(contested) > 1) and (swapped := _swapped(own, passage)):
            return f"{' and '.join(map(own.shown, swapped))} seem to be swapped", passage.sentence
    return None


def _rival(own: Statement, place: int, passages: Sequence[Statement]) -> tuple[Statement, Mention] | None:
    """What a passage has among the same words, unless the sentence's own choice fits nearly as well."""
    ours = own.mentions[place]
    kin = _kin(ours.key) if ours.value is None else {_FIGURE}
    places = [
        (one, at) for one in passages for key in sorted(one.places.keys() & kin) for at in one.places[key]
    ]
    agreeing = {each: _agrees(own, ours, each[0], each[0].mentions[each[1]]) for each in places}
    same, other = ([each for each in places if agreeing[each] is side] for side in (True, False))
    if not other:
        return None
    # The same words in the same order outweigh any number that are merely near.
    run, fit = partial(_run, own, place), partial(_fit, own, place)
    passage, at = rival = max(other, key=run)
    if (longest := run(rival)) <= _CHANCE_RUN or any(run(each) >= longest for each in same):
        passage, at = rival = max(other, key=fit)
        needed = (max(_FIT_AGAINST_AGREEMENT, fit(each) + _LEAD_OVER_AGREEMENT) for each in same)
        if (best := fit(rival)) < _LEAST_FIT or any(best < each for each in needed):
            return None
    return passage, passage.mentions[at]


def _fit(own: Statement, place: int, other: tuple[Statement, int]) -> float:
    """Dice's coefficient of the mentions around two places. One shared neighbour counts for half."""
    ours, theirs = own.around(place), other[0].around(other[1])
    shared = [min(weight, theirs[key]) for key, weight in ours.items() if key in theirs]
    return min(2, len(shared)) * sum(shared) / (sum(ours.values()) + sum(theirs.values()) or 1)


def _run(own: Statement, place: int, other: tuple[Statement, int]) -> int:
    """How many mentions the two share straight before and straight after these places."""
    passage, at = other
    sides = (own.keys[:place][::-1], passage.keys[:at][::-1]), (own.keys[place + 1 :], passage.keys[at + 1 :])
    return sum(sum(takewhile(bool, map(eq, *side))) for side in sides)


@lru_cache(maxsize=1 << 12)
def _kin(key: str) -> set[str]:
    """The word, its opposites, and theirs: "shorter" agrees with "short"."""
    opposed = opposites().get(key, set())
    return {key}.union(opposed, *[opposites()[one] for one in opposed])


def _agrees(own: Statement, ours: Mention, passage: Statement, theirs: Mention) -> bool | None:
    """None for figures that count different things."""
    we_doubt, they_doubt = ours.clause in own.doubted, theirs.clause in passage.doubted
    if ours.value is not None and theirs.value is not None:
        rivals = ours.unit == theirs.unit != "" and we_doubt == they_doubt
        is_same = ours.value in fair_forms(theirs.value, theirs.unit == _YEAR)
        # "240 mechanics" is not borne out by "240 drivers".
        could_be_it = ours.unit == theirs.unit or ours.unit not in passage.units
        return is_same if rivals else (is_same and could_be_it) or None
    if theirs.key in opposites().get(ours.key, ()):
        return we_doubt != they_doubt or _turned(own, passage) is not None
    return not ((ours.denied and not they_doubt) or (theirs.denied and not we_doubt))


def _turned(own: Statement, passage: Statement) -> Mention | None:
    """Where the passage compares A with B, and the sentence speaks of B: the sentence's B."""
    than, end = ((*one.sentence.pieces, "than").index("than") for one in (passage, own))
    before = [each.key for each in passage.mentions if each.start < than]
    other = next((each.key for each in passage.mentions[len(before) :] if each.key not in before), None)
    return next((each for each in own.mentions if each.key == other and each.start < end), None)


def _swapped(own: Statement, passage: Statement) -> tuple[Mention, Mention] | None:
    """Two things that a passage compares, or two opposites that it says of them, the other way round."""
    order = {key: at[0] for key, at in passage.places.items() if len(own.places.get(key, ())) == 1}
    shared = [mention for mention in own.mentions if mention.key in order]
    one = len(shared) == len(own.mentions) and _turned(own, passage)
    if one and (other := _turned(passage, own)):
        return one, own.mentions[own.places[other.key][0]]
    for first, second in combinations([each for each in shared if each.key in opposites()], 2):
        if second.key in opposites()[first.key]:
            # What each is said of stands as far from it as its counterpart does from the other.
            gap, rising = second.start - first.start, order[first.key] < order[second.key]
            things = [(a, b) for a, b in combinations(shared, 2) if b.start - a.start == gap and a != first]
            if things and all((order[a.key] < order[b.key]) != rising for a, b in things):
                return first, second
    return None
