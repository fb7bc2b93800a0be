"""Answer each metric from the faults on a draft's surface, and what each is fitted to cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import ClassVar

from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.judges.embedded import coherence, coverage, fluency, grounding, meaning, voice
from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS
from draftjury.judges.embedded.material import Material, material_for
from draftjury.judges.embedded.prose import Sentence, parse, term_of, words_of
from draftjury.judges.embedded.reading import Faults, Norms, Reading
from draftjury.judges.protocol import Answers, Case, Kind, Quote, TypedAnswer
from draftjury.providers.calls import InapplicableError
from draftjury.text.speech import SPEECH_VERSION, spoken
from draftjury.text.words import is_english

ANSWERS_VERSION = 4
"""Raise it whenever an answer would change. The golden answers in the tests fail until you do."""
COEFFICIENTS_FILE = "coefficients.json"

_DIGITS = 6  # The last bits of a float differ between machines and between versions of Python.
_WORTH_SAYING = 0.1  # of a level
_MOST_REMARKS = 3
_MOST_QUOTES = 5
_LONGEST = 400  # characters of a quote
_SAMPLE_WORDS = 1000
_FEWEST_WORDS = 25
_PLAINLY_ENGLISH = frozenset(word for word in FUNCTION_WORDS | EVERYDAY_WORDS if len(word) > 2)
CHECKS = {
    "coverage": coverage.faults,
    "grounding": grounding.faults,
    "coherence": coherence.faults,
    "fluency": fluency.faults,
    "voice": voice.faults,
}
_NEEDS = {"coverage": "brief", "grounding": "research", "voice": "reference"}
_ALL_CLEAR = {
    "coverage": "No large gap was found between the task's key words and the draft's.",
    "grounding": "No claim stands out as differing from the packet's words. Meaning was not checked.",
    "coherence": "No clear sign of disorder or repetition was found. The argument itself was not checked.",
    "fluency": "No broken sentence or weak wording stands out.",
    "voice": "No single habit stands out as unlike the reference's.",
}
_CLEAR_BY_MEANING = _ALL_CLEAR | {"grounding": "No claim stands out as going against or beyond the packet."}
_ONLY_ENGLISH = "English, the only language that the embedded judge reads."


class MetricModel(Frozen):
    """An ordinal logistic model of one metric."""

    costs: dict[str, float]
    """The levels lost for a fault of size 1. None is negative, so no fault can raise a score."""
    slope: float
    thresholds: tuple[float, float, float, float]
    """The log-odds that a draft with no fault is above each of the four lower levels."""

    def probabilities(self, sizes: Mapping[str, float]) -> tuple[float, ...]:
        lost = self.slope * sum(cost * sizes[name] for name, cost in self.costs.items())
        above = [round(1 / (1 + math.exp(lost - threshold)), _DIGITS) for threshold in self.thresholds]
        return tuple(round(higher - lower, _DIGITS) for higher, lower in pairwise([1.0, *above, 0.0]))


class Coefficients(Frozen):
    scales: dict[str, MetricModel]
    norms: Norms


@cache
def shipped() -> Coefficients:
    return Coefficients.model_validate_json((files(__package__) / COEFFICIENTS_FILE).read_bytes())


@dataclass(frozen=True)
class EmbeddedJudge:
    coefficients: Coefficients | None = None
    meaning: bool = False
    kind: ClassVar[Kind] = "typed"
    metrics: ClassVar[tuple[str, ...]] = tuple(CHECKS)

    @property
    def version(self) -> str:
        model = f", {meaning.MODEL}@{meaning.REVISION}" * self.meaning
        return f"{ANSWERS_VERSION}, speech {SPEECH_VERSION}{model}"

    def answer(self, case: Case) -> Answers:
        names = [question.name for question in case.questions]
        for name in names:
            _check(name, case)
        fitted = self.coefficients or shipped()
        reading = read_case(case, fitted.norms, meaning=self.meaning)
        all_clear = _CLEAR_BY_MEANING if self.meaning else _ALL_CLEAR
        return {name: _answer(CHECKS[name](reading), fitted.scales[name], all_clear[name]) for name in names}


def _check(metric: str, case: Case) -> None:
    if metric not in CHECKS:
        known = f"It answers {', '.join(CHECKS)}: use the offline rubric, or another judge."
        raise InputError(f'The embedded judge cannot measure "{metric}". {known}')
    need = _NEEDS.get(metric)
    if need and not (getattr(case, need) or (need == "brief" and case.research)):
        raise InputError(f'"{metric}" needs the task\'s {need}. Add needs = ["{need}"] to that metric.')


def read_case(case: Case, norms: Norms, *, meaning: bool = False) -> Reading:
    speech = spoken(case.draft, case.layout).text
    if not is_english(speech):
        raise InapplicableError(f"The draft is not in {_ONLY_ENGLISH}")
    task = material_for(case.brief, case.research, case.reference, case.allowed_text)
    if not task.english:
        raise InapplicableError(f"The brief or the research packet is not in {_ONLY_ENGLISH}")
    if not (sentences := parse(speech)):
        raise InapplicableError("The draft has no spoken words.")
    if _is_unreadable(sentences, task):
        raise InapplicableError(f"Almost none of the draft's words are common in {_ONLY_ENGLISH}")
    return Reading(sentences, task, norms, meaning=meaning)


def _is_unreadable(sentences: list[Sentence], task: Material) -> bool:
    """Catches the languages that `is_english` does not know. The task's own keywords are readable."""
    said = set(words_of(sentences)[:_SAMPLE_WORDS])
    if len(said) < _FEWEST_WORDS or len(said & _PLAINLY_ENGLISH) > 0.02 * len(said):
        return False
    return sum(term_of(word) in task.terms for word in said) < 0.3 * len(said)


def _answer(faults: Faults, scale: MetricModel, all_clear: str) -> TypedAnswer:
    """The explanation names the faults that cost the most, so it cannot disagree with the score."""
    lost = {name: scale.costs[name] * (each.size - each.usual) for name, each in faults.items() if each.spots}
    costliest = sorted(lost, key=lost.__getitem__, reverse=True)[:_MOST_REMARKS]
    named = [faults[name] for name in costliest if lost[name] >= _WORTH_SAYING]
    notes: dict[Sentence, dict[str, None]] = {}
    for sentence, note in (spot for fault in named for spot in fault.spots):
        notes.setdefault(sentence, {})[note] = None
    quotes = [
        Quote(start=one.span.start, end=min(one.span.end, one.span.start + _LONGEST), note=" ".join(said))
        for one, said in list(notes.items())[:_MOST_QUOTES]
    ]
    return TypedAnswer(
        probabilities=scale.probabilities({name: fault.size for name, fault in faults.items()}),
        source="embedded",
        quotes=tuple(quotes),
        explanation=" ".join(dict.fromkeys(fault.advice for fault in named)) or all_clear,
    )
