"""Answer each metric from the faults that can be seen on a draft's surface."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Final, NamedTuple

from draftjury.datasets.speech import SPEECH_VERSION, spoken
from draftjury.datasets.words import is_english
from draftjury.errors import InputError
from draftjury.hashing import hash_json
from draftjury.judges.embedded import coherence, coverage, fluency, grounding, voice
from draftjury.judges.embedded.faults import Faults
from draftjury.judges.embedded.material import material_for
from draftjury.judges.embedded.model import Coefficients, Scale, shipped
from draftjury.judges.embedded.reading import Reading, read
from draftjury.judges.protocol import Answers, Case, Quote, TypedAnswer
from draftjury.providers.calls import InapplicableError

# Raise this whenever a change to this package can change an answer.
FEATURES_VERSION = 1

_WORTH_SAYING = 0.1  # of a level
_MOST_REMARKS = 3
_MOST_QUOTES = 5
_ONLY_ENGLISH = "English, the only language that the embedded judge reads."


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
    "coherence": _Wording("No sign of disorder or repetition stands out.", coherence.example),
    "fluency": _Wording("No broken or monotonous wording stands out.", fluency.example),
    "voice": _Wording("No habit differs much from the reference's.", voice.example),
}


class EmbeddedJudge:
    kind: Final = "typed"
    metrics: Final = tuple(_WORDING)

    def __init__(self, coefficients: Coefficients | None = None) -> None:
        self._given = coefficients

    @cached_property
    def _coefficients(self) -> Coefficients:
        return self._given or shipped()

    @cached_property
    def version(self) -> str:
        """Changes whenever an answer could."""
        return hash_json([self._coefficients.model_dump(), FEATURES_VERSION, SPEECH_VERSION])[:16]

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
        if metric == "grounding" and not case.research:
            raise InputError('"grounding" needs a research packet. Add needs = ["research"] to that metric.')
        if metric == "voice" and not case.reference:
            raise InputError('"voice" needs a reference. Add needs = ["reference"] to that metric.')


def read_case(case: Case) -> Reading:
    speech = spoken(case.draft).text
    if not is_english(speech):
        raise InapplicableError(f"The draft is not in {_ONLY_ENGLISH}")
    task = material_for(case.brief, case.research, case.reference)
    if not task.english:
        raise InapplicableError(f"The brief or the research packet is not in {_ONLY_ENGLISH}")
    reading = read(speech, task)
    if not reading:
        raise InapplicableError("The draft has no spoken words.")
    return reading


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


def _answer(metric: str, reading: Reading, faults: Faults, scale: Scale) -> TypedAnswer:
    """The explanation names the faults that cost the most, so it cannot disagree with the score."""
    lost = {
        name: scale.costs[name] * (fault.size - fault.usual) for name, fault in faults.items() if fault.advice
    }
    costliest = sorted(lost, key=lost.__getitem__, reverse=True)[:_MOST_REMARKS]
    named = [faults[name] for name in costliest if lost[name] >= _WORTH_SAYING]
    quotes = list(dict.fromkeys(quote for fault in named for quote in fault.quotes))
    return TypedAnswer(
        probabilities=scale.probabilities({name: fault.size for name, fault in faults.items()}),
        source="embedded",
        quotes=tuple(quotes[:_MOST_QUOTES]) or (_WORDING[metric].example(reading),),
        explanation=" ".join(fault.advice for fault in named) or _WORDING[metric].all_clear,
    )
