"""Answer each metric from the faults on a draft's surface, and what each is fitted to cost."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.resources import files
from itertools import pairwise
from typing import Final, NamedTuple

from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.judges.embedded import coherence, coverage, fluency, grounding, voice
from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS
from draftjury.judges.embedded.material import material_for
from draftjury.judges.embedded.prose import term_of, words_of
from draftjury.judges.embedded.reading import Faults, Reading, read
from draftjury.judges.protocol import Answers, Case, Quote, TypedAnswer
from draftjury.providers.calls import InapplicableError
from draftjury.text import words
from draftjury.text.speech import spoken

COEFFICIENTS_FILE = "coefficients.json"

# The last bits of a float differ between machines and between versions of Python.
_DIGITS = 6

_WORTH_SAYING = 0.1  # of a level
_MOST_REMARKS = 3
_MOST_QUOTES = 5
_SAMPLE_WORDS = 1000
_FEWEST_WORDS = 25
_PLAINLY_ENGLISH = frozenset(word for word in FUNCTION_WORDS | EVERYDAY_WORDS if len(word) > 2)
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
    order: dict[str, float]
    scales: dict[str, MetricModel]


def shipped() -> Coefficients:
    return Coefficients.model_validate_json((files(__package__) / COEFFICIENTS_FILE).read_bytes())


class _Wording(NamedTuple):
    all_clear: str
    example: Callable[[Reading], Quote]


_WORDING = {
    "coverage": _Wording(
        "No large gap was found between the task's key words and the draft's.", coverage.example
    ),
    "grounding": _Wording(
        "Nothing stands out as missing from the packet. Meaning is not checked.", grounding.example
    ),
    "coherence": _Wording(
        "No clear sign of disorder or repetition. Only links between words are seen, not the argument.",
        coherence.example,
    ),
    "fluency": _Wording("No broken or monotonous wording stands out.", fluency.example),
    "voice": _Wording("No habit differs much from the reference's.", voice.example),
}


class EmbeddedJudge:
    kind: Final = "typed"
    metrics: Final = tuple(_WORDING)
    version = "2"
    """Change it whenever an answer would change. The golden answers in the tests fail until you do."""

    def __init__(self, coefficients: Coefficients | None = None, *, meaning: bool = False) -> None:
        self._given, self._meaning = coefficients, meaning

    @cached_property
    def _coefficients(self) -> Coefficients:
        return self._given or shipped()

    def answer(self, case: Case) -> Answers:
        names = [question.name for question in case.questions]
        for name in names:
            self._check(name, case)
        reading = read_case(case)
        found = {name: find_faults(name, reading, self._coefficients.order) for name in names}
        return {name: _answer(name, reading, found[name], self._coefficients.scales[name]) for name in names}

    def _check(self, metric: str, case: Case) -> None:
        if metric not in self.metrics:
            raise InputError(
                f'The embedded judge cannot measure "{metric}". It answers {", ".join(self.metrics)}: '
                "use the offline rubric, or another judge."
            )
        if metric == "coverage" and not (case.brief.strip() or case.research):
            raise InputError('"coverage" needs a brief. Add needs = ["brief"] to that metric.')
        if metric == "grounding" and not case.research:
            raise InputError('"grounding" needs a research packet. Add needs = ["research"] to that metric.')
        if metric == "voice" and not case.reference:
            raise InputError('"voice" needs a reference. Add needs = ["reference"] to that metric.')


def read_case(case: Case) -> Reading:
    speech = spoken(case.draft, case.layout).text
    if not words.is_english(speech):
        raise InapplicableError(f"The draft is not in {_ONLY_ENGLISH}")
    task = material_for(case.brief, case.research, case.reference)
    if not task.english:
        raise InapplicableError(f"The brief or the research packet is not in {_ONLY_ENGLISH}")
    reading = read(speech, task)
    if not reading:
        raise InapplicableError("The draft has no spoken words.")
    if _is_unreadable(reading):
        raise InapplicableError(f"Almost none of the draft's words are common in {_ONLY_ENGLISH}")
    return reading


def _is_unreadable(reading: Reading) -> bool:
    """Catches the languages that `is_english` has no list for. The task's own keywords are readable."""
    said = set(words_of(reading.sentences)[:_SAMPLE_WORDS])
    if len(said) < _FEWEST_WORDS or len(said & _PLAINLY_ENGLISH) > 0.02 * len(said):
        return False
    sources = [source for source in (reading.task.brief, reading.task.packet) if source]
    return sum(any(term_of(word) in one.terms for one in sources) for word in said) < 0.3 * len(said)


def find_faults(metric: str, reading: Reading, order_weights: Mapping[str, float]) -> Faults:
    if metric == "coherence":
        return coherence.faults(reading, order_weights)
    checks = {
        "coverage": coverage.faults,
        "grounding": grounding.faults,
        "fluency": fluency.faults,
        "voice": voice.faults,
    }
    return checks[metric](reading)


def _answer(metric: str, reading: Reading, faults: Faults, scale: MetricModel) -> TypedAnswer:
    """The explanation names the faults that cost the most, so it cannot disagree with the score."""
    lost = {
        name: scale.costs[name] * (fault.size - fault.usual) for name, fault in faults.items() if fault.advice
    }
    costliest = sorted(lost, key=lost.__getitem__, reverse=True)[:_MOST_REMARKS]
    named = [faults[name] for name in costliest if lost[name] >= _WORTH_SAYING]
    quotes = _merged([quote for fault in named for quote in fault.quotes])
    if named and not quotes:
        quotes = [_WORDING[metric].example(reading)]
    return TypedAnswer(
        probabilities=scale.probabilities({name: fault.size for name, fault in faults.items()}),
        source="embedded",
        quotes=tuple(quotes[:_MOST_QUOTES]),
        explanation=" ".join(fault.advice for fault in named) or _WORDING[metric].all_clear,
    )


def _merged(quotes: list[Quote]) -> list[Quote]:
    """One quote for each sentence, with all its notes."""
    notes: dict[tuple[int, int], dict[str, None]] = {}
    for quote in quotes:
        notes.setdefault((quote.start, quote.end), {})[quote.note] = None
    return [Quote(start=start, end=end, note=" ".join(said)) for (start, end), said in notes.items()]
