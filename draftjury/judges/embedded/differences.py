"""Where a sentence has a passage's words around another figure, an opposite or a flipped negation."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from draftjury.judges.embedded.english import NEGATIONS, opposites, stem
from draftjury.judges.embedded.prose import MARKS, Sentence, fair_forms, is_year, term_of

# Words that name no subject, yet turn a claim around.
_POLAR = "more less most least before after above below few many long big good bad better best"
_POLAR_KEYS = {word: stem(word) for word in _POLAR.split()}
_CLAUSE_ENDS = MARKS | {"but", "because", "although", "while", "whereas", "which", "so"}
# These deny as a negation does, but too loosely to be held against a passage.
_LOOSE = (
    "lack fail free hardly rarely unable avoid deny refuse if whether unless until instead rather without"
)
_DOUBTS = frozenset(map(stem, _LOOSE.split()))
_REACH = 3
_LEAST_FIT = 0.45
_FIT_AGAINST_AGREEMENT = 0.6
_LEAD_OVER_AGREEMENT = 0.3


class Mention(NamedTuple):
    """A word or a figure that carries some of a sentence's meaning: `pieces[start:end]`."""

    key: str
    start: int
    end: int
    clause: int
    denied: bool = False
    """Whether it comes straight after a negation."""
    value: Decimal | None = None
    unit: str = ""


class Statement(NamedTuple):
    sentence: Sentence
    mentions: list[Mention]
    doubted: set[int]
    """The clauses that deny or doubt something."""
    open_to: set[str]
    """The keys that could differ from it."""


class Difference(NamedTuple):
    note: str
    passage: Sentence


@lru_cache(maxsize=1 << 16)
def _key(piece: str) -> str:
    return (
        "not" if piece in NEGATIONS or piece.endswith("n't") else term_of(piece) or _POLAR_KEYS.get(piece, "")
    )


def statement_of(sentence: Sentence) -> Statement:
    pieces, figures = sentence.pieces, {figure.start: figure for figure in sentence.figures}
    found: list[Mention] = []
    doubted, clause, denied, end, unit = set(), 0, False, 0, ""
    for start, piece in enumerate(pieces):
        if start < end:
            continue
        if stem(piece) in _DOUBTS:
            doubted.add(clause)
        if piece in _CLAUSE_ENDS:
            clause, denied = clause + 1, False
        elif _key(piece) == "not":
            denied = pieces[start + 1 : start + 2] not in (("only",), ("just",))
            doubted.add(clause)
        elif start in figures:
            value, _, end = figures[start]
            unit = _unit(sentence, start, end, value) or unit  # As in "450 metres, and then 700".
            found.append(Mention(f"{value.normalize():f}", start, end, clause, False, value, unit))
        elif key := _key(piece):
            found.append(Mention(key, start, start + 1, clause, denied))
            denied = False
    open_to = {each.key for each in found if each.denied}.union(
        *[opposites().get(each.key, ()) for each in found]
    )
    return Statement(sentence, found, doubted, open_to)


def _unit(sentence: Sentence, start: int, end: int, value: Decimal) -> str:
    """What a figure counts, or "" if its sentence does not say so beside it."""
    if any(sign + sentence.pieces[start] in sentence.text.lower() for sign in "$£€"):
        return "$"
    following = "".join(sentence.pieces[end : end + 1])
    if is_year(value) and not (term_of(following) and following.endswith("s")):
        return "A.D."
    return stem(following) if term_of(following) or following in ("day", "time", "times") else ""


def _around(statement: Statement, place: int) -> dict[str, float]:
    """The mentions near this one. The nearer they are, the more they say about what it is said of."""
    mentions, near = statement.mentions, {}
    for gap in range(_REACH, 0, -1):
        for at in (place - gap, place + gap):
            if 0 <= at < len(mentions):
                apart = mentions[at].clause != mentions[place].clause
                near[mentions[at].key] = (gap + 2 * apart) ** -0.5
    return near


def difference(sentence: Sentence, passages: Sequence[Statement]) -> Difference | None:
    keys = set(map(_key, sentence.words))
    contested = {key for passage in passages for key in passage.open_to & keys}
    if not (contested or sentence.figures or "not" in keys or "than" in sentence.words):
        return None
    own = statement_of(sentence)
    for place, ours in enumerate(own.mentions):
        if (ours.denied or ours.value is not None or ours.key in contested) and (
            rival := _rival(own, place, passages)
        ):
            return rival
    for passage in passages:
        if not own.doubted and (swapped := _swapped(own, passage)):
            both = " and ".join(_shown(own, each) for each in swapped)
            return Difference(f"It differs from the packet: {both} seem to be swapped.", passage.sentence)
    return None


def _rival(own: Statement, place: int, passages: Sequence[Statement]) -> Difference | None:
    """What a passage has among the same words, unless the sentence's own choice fits nearly as well."""
    ours, near = own.mentions[place], _around(own, place)
    needed, rivals = _LEAST_FIT, []
    for passage in passages:
        for at, theirs in enumerate(passage.mentions):
            if (agrees := _agrees(own, ours, passage, theirs)) is not None:
                fit = _fit(near, _around(passage, at))
                if agrees:
                    needed = max(needed, _FIT_AGAINST_AGREEMENT, fit + _LEAD_OVER_AGREEMENT)
                else:
                    rivals.append((fit, passage, theirs))
    if not rivals:
        return None
    fit, passage, theirs = max(rivals, key=lambda rival: rival[0])
    note = f"It differs from the packet: {_shown(own, ours)} where the packet has {_shown(passage, theirs)}."
    return Difference(note, passage.sentence) if fit >= needed else None


def _fit(ours: dict[str, float], theirs: dict[str, float]) -> float:
    """Dice's coefficient. One shared neighbour may be chance, so it counts for half."""
    shared = [min(weight, theirs[key]) for key, weight in ours.items() if key in theirs]
    return min(2, len(shared)) * sum(shared) / (sum(ours.values()) + sum(theirs.values()) or 1)


def _agrees(own: Statement, ours: Mention, passage: Statement, theirs: Mention) -> bool | None:
    """None if the two mentions have nothing to do with each other."""
    we_doubt, they_doubt = ours.clause in own.doubted, theirs.clause in passage.doubted
    if ours.value is not None and theirs.value is not None:
        rivals = ours.unit == theirs.unit != "" and we_doubt == they_doubt
        return ours.value in fair_forms(theirs.value) or (False if rivals else None)
    if ours.key == theirs.key:
        return not ((ours.denied and not they_doubt) or (theirs.denied and not we_doubt))
    if theirs.key in (opposed := opposites().get(ours.key, set())):
        return we_doubt != they_doubt or _turned(own, passage) is not None
    return True if opposed and not opposed.isdisjoint(opposites().get(theirs.key, ())) else None


def _turned(own: Statement, passage: Statement) -> Mention | None:
    """Where the passage compares A with B, and the sentence speaks of B: the sentence's B."""
    if "than" not in passage.sentence.pieces:
        return None
    than = passage.sentence.pieces.index("than")
    before = [each.key for each in passage.mentions if each.start < than]
    other = next((each.key for each in passage.mentions[len(before) :] if each.key not in before), None)
    end = (*own.sentence.pieces, "than").index("than")
    return next((each for each in own.mentions if each.key == other and each.start < end), None)


def _swapped(own: Statement, passage: Statement) -> tuple[Mention, Mention] | None:
    """Two things that a passage compares, or two opposites that it says of them, the other way round."""
    order = {mention.key: mention.start for mention in reversed(passage.mentions)}
    uses = Counter(mention.key for mention in own.mentions)
    shared = [mention for mention in own.mentions if mention.key in order and uses[mention.key] == 1]
    if (
        len(shared) == len(own.mentions)
        and (one := _turned(own, passage))
        and (other := _turned(passage, own))
    ):
        return one, next(mention for mention in shared if mention.key == other.key)
    for first, second in combinations([each for each in shared if each.key in passage.open_to], 2):
        if second.key in opposites().get(first.key, ()):
            # What each is said of stands as far from it as its counterpart does from the other.
            things = [
                (a, b)
                for a, b in combinations(shared, 2)
                if b.start - second.start == a.start - first.start != 0
            ]
            rising = order[first.key] < order[second.key]
            if things and all((order[a.key] < order[b.key]) != rising for a, b in things):
                return first, second
    return None


def _shown(statement: Statement, mention: Mention) -> str:
    return f'"{"not " * mention.denied}{statement.sentence.written(mention.start, mention.end)}"'
