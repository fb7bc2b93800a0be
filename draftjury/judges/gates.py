"""A language model that passes or fails one draft on each gate, and quotes it for every failure."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from draftjury.frozen import Frozen, Json
from draftjury.hashing import hash_json
from draftjury.judges import wording
from draftjury.judges.pairwise import explanation_in, quote_in
from draftjury.judges.protocol import Case, Quote
from draftjury.judges.verdict import closed_object, parse_object
from draftjury.metrics.rubric import Gate
from draftjury.providers.calls import Rejection, UnusableReplyError
from draftjury.providers.route import ChatRoute, Prompt, Turn

_SYSTEM = f"""You check one draft against rules that it must meet. You do not rate how good it is.

{wording.FENCE_RULE}

For each rule give, in this order:
- "quote": if the draft breaks the rule, one short passage that shows it, copied character for character \
from the draft and from no other text. Where the fault is something missing, quote the place where it \
belongs. If the draft meets the rule, give an empty string.
- "explanation": one sentence. Repeat no words but the draft's.
- "passed": false if the draft plainly breaks the rule, and otherwise true.

Check each rule by its own words alone.
Answer with one JSON object that has a key for each rule, and nothing else."""
_REQUEST = "JSON:"
_REQUEST_AGAIN = "Give the whole JSON object again, corrected. Copy each quote exactly from the draft."


class GateResult(Frozen):
    gate: str
    passed: bool
    quote: Quote | None
    """Given for every failure."""
    explanation: str


class GateVerdict(Frozen):
    results: tuple[GateResult, ...]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)


@dataclass(frozen=True)
class GateCall:
    route: ChatRoute
    case: Case
    gates: Sequence[Gate]

    def request(self, rejected: Sequence[Rejection]) -> Json:
        turns = wording.corrections(self.route, rejected, _REQUEST_AGAIN)
        return self.route.body(_prompt(self.case, self.gates, turns))

    def read(self, reply: str) -> GateVerdict:
        answer = parse_object(self.route.json_text(reply))
        results, problems = [], []
        for gate in self.gates:
            try:
                results.append(self._result(gate, answer.get(gate.name)))
            except UnusableReplyError as error:
                problems.append(f'"{gate.name}": {error}')
        if problems:
            raise UnusableReplyError("; ".join(problems))
        return GateVerdict(results=tuple(results))

    def _result(self, gate: Gate, entry: object) -> GateResult:
        if not isinstance(entry, dict) or not isinstance(passed := entry.get("passed"), bool):
            raise UnusableReplyError('the rule needs "passed", as true or false')
        quote = None if passed else quote_in(entry, "quote", self.case)
        explanation = explanation_in(entry, self.case, self.case.draft)
        return GateResult(gate=gate.name, passed=passed, quote=quote, explanation=explanation)


def prompt_hash() -> str:
    sample = _prompt(wording.SAMPLE_CASE, [Gate(name="n", rule="o")], [Turn("", _REQUEST_AGAIN)])
    return hash_json(asdict(sample))


def _prompt(case: Case, gates: Sequence[Gate], rejected: Sequence[Turn]) -> Prompt:
    rules = "\n\n".join(f"{gate.name}: {gate.rule}" for gate in gates)
    result = {"quote": {"type": "string"}, "explanation": {"type": "string"}, "passed": {"type": "boolean"}}
    return Prompt(
        system=_SYSTEM,
        shared=[f"<rules>\n{rules}\n</rules>\n\n", *wording.background_parts(case)],
        variable=wording.fenced(case.draft, _REQUEST),
        schema=closed_object({gate.name: closed_object(result) for gate in gates}),
        rejected=rejected,
    )
