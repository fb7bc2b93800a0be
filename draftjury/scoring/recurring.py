"""The names and phrases that recur in a team's scripts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from draftjury.metrics.measure import measure
from draftjury.text.words import fold, grams, sentences, words

_POSSESSIVE = re.compile(r"['’]s\Z")
# A phrase recurs if it is in this share of the scripts, and in at least this many.
_RECURRING_SHARE, _FEWEST_USES = 0.25, 3
# Shorter runs, such as "if you want to", recur in anybody's writing.
_RUN_WORDS = 5
_HABIT = 0.6
_EDGE = 0.15
_MOST_LEARNED = 40


@dataclass(frozen=True)
class _Sentence:
    script: int
    place: float
    """How far into its script it starts, from 0 to 1."""
    spelled: list[str]
    folded: tuple[str, ...]

    @property
    def runs(self) -> list[tuple[str, ...]]:
        """A short sentence, such as "Stay curious", is a run by itself."""
        return list(grams(self.folded, _RUN_WORDS)) or [self.folded]


def enough_uses(scripts: int) -> float:
    return max(_FEWEST_USES, _RECURRING_SHARE * scripts)


def learn_phrases(speeches: Sequence[str]) -> dict[str, list[str]]:
    """By the names of their lists in house.toml."""
    said = [sentence for script, speech in enumerate(speeches) for sentence in _sentences(script, speech)]
    enough = enough_uses(len(speeches))
    kinds = defaultdict(list)
    for phrase, place in _recurring_phrases(said, enough):
        kinds["intro" if place < _EDGE else "sign_off" if place > 1 - _EDGE else "catchphrases"].append(
            phrase
        )
    kinds["catchphrases"] += _habitual_stock_phrases(
        speeches, [each for found in kinds.values() for each in found]
    )
    return {"names": _recurring_names(said, enough), **kinds}


def _sentences(script: int, speech: str) -> Iterator[_Sentence]:
    spans = sentences(speech)
    for place, (start, end) in enumerate(spans):
        sentence = speech[start:end]
        if spelled := [sentence[first:last] for first, last in words(sentence)]:
            yield _Sentence(script, place / max(1, len(spans) - 1), spelled, tuple(map(fold, spelled)))


def _recurring_phrases(said: Sequence[_Sentence], enough: float) -> list[tuple[str, float]]:
    """Each with its usual place in a script. Overlapping runs that recur are joined into one phrase."""
    uses = Counter(run for _, run in {(each.script, run) for each in said for run in each.runs})
    places: dict[str, list[float]] = defaultdict(list)
    spelling: dict[str, str] = {}
    for each in said:
        recurs = [len(run) > 1 and uses[run] >= enough for run in each.runs]
        for does_recur, group in groupby(range(len(recurs)), key=recurs.__getitem__):
            if does_recur:
                starts = list(group)
                phrase = " ".join(each.spelled[starts[0] : starts[-1] + _RUN_WORDS])
                places[fold(phrase)].append(each.place)
                spelling.setdefault(fold(phrase), phrase)
    usual = sorted(places, key=lambda phrase: -len(places[phrase]))[:_MOST_LEARNED]
    # A part of a longer phrase is worth listing only if it often stands without the rest.
    return [
        (spelling[phrase], median(places[phrase]))
        for phrase in usual
        if len(places[phrase]) >= enough or not any(phrase in other != phrase for other in usual)
    ]


def _habitual_stock_phrases(speeches: Sequence[str], known: Sequence[str]) -> list[str]:
    """A stock phrase that most of a team's scripts have is its catchphrase, however short."""
    uses: Counter[str] = Counter()
    for speech in speeches:
        slop = measure(speech, None, "prose", known).slop
        uses.update(
            {" ".join(fold(speech[hit.start : hit.end]).split()) for hit in (slop.hits if slop else ())}
        )
    return sorted(
        phrase for phrase, count in uses.items() if count >= max(_FEWEST_USES, _HABIT * len(speeches))
    )


def _recurring_names(said: Sequence[_Sentence], enough: float) -> list[str]:
    """Words with a capital inside a sentence, unless the scripts more often have them without."""
    in_lower_case = Counter(word for each in said for word in each.spelled if word.islower())
    scripts: dict[str, set[int]] = defaultdict(set)
    times: Counter[str] = Counter()
    for each in said:
        for is_name, group in groupby(each.spelled[1:], key=_looks_like_a_name):
            if is_name:
                scripts[name := _POSSESSIVE.sub("", " ".join(group))].add(each.script)
                times[name] += 1
    names = [name for name in scripts if len(scripts[name]) >= enough]
    return [name for name in names if times[name] > in_lower_case[name.lower()]][:_MOST_LEARNED]


def _looks_like_a_name(word: str) -> bool:
    return word[0].isupper() and len(fold(word).partition("'")[0]) > 1
