"""What an arena asks of its judges, and the keys under which their verdicts are kept."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from draftjury.arena.lineup import Contender, Lineup, Pair
from draftjury.datasets.vote import Side, Vote, Winner, gate_winner
from draftjury.hashing import hash_json, hash_text
from draftjury.judges.gates import GateCall, GateVerdict
from draftjury.judges.pairwise import PairCall, PairVerdict
from draftjury.metrics.rubric import Gate
from draftjury.providers.route import ChatRoute
from draftjury.scoring.answers import case_for
from draftjury.scoring.assignment import Assignment, assign_all
from draftjury.versions.version import Seat, Version

Verdict = GateVerdict | PairVerdict
Verdicts = Mapping[str, str]
"""As they are stored, by key."""


@dataclass(frozen=True, slots=True)
class Ask:
    """One call: on a draft's gates, or on a pair in one order."""

    key: str
    judge: str
    first: Contender
    second: Contender | None = None

    @property
    def subject(self) -> str:
        if self.second is None:
            return f"gate check of {self.first.id}"
        return f"verdict on {self.first.id} against {self.second.id}"

    @property
    def label(self) -> str:
        return f'{self.subject} by "{self.judge}"'


@dataclass(frozen=True)
class _TaskTerms:
    assignment: Assignment
    gates: tuple[Gate, ...]
    gate_context: str
    pair_context: str
    """Hashes of all that a judge sees, apart from the drafts."""


@dataclass(frozen=True)
class Docket:
    version: Version
    lineup: Lineup

    @cached_property
    def terms(self) -> dict[str, _TaskTerms]:
        return {
            name: _terms(each) for name, each in assign_all(self.version, self.lineup.inputs.tasks).items()
        }

    @cached_property
    def seats(self) -> dict[str, Seat]:
        return {seat.name: seat for seat in self.version.panel}

    def gate_ask(self, draft: Contender, judge: str) -> Ask:
        context = self.terms[draft.id.task].gate_context
        return Ask(hash_text(f"gates {self.seats[judge].model_hash} {context} {draft.text}"), judge, draft)

    def both_orders(self, pair: Pair, judge: str) -> list[Ask]:
        a, b = self.lineup.sides(pair)
        start = f"pair {self.seats[judge].model_hash} {self.terms[a.id.task].pair_context}"
        return [Ask(hash_text(f"{start} {x.text} {y.text}"), judge, x, y) for x, y in ((a, b), (b, a))]

    def gate_asks(self) -> list[Ask]:
        return [self.gate_ask(each, each.gate_judge) for each in self.lineup.contenders if each.gate_judge]

    def pair_asks(self, passed: list[bool | None]) -> list[Ask]:
        contested = [pair for pair in self.lineup.pairs if self.settled(pair, passed) is None]
        return [ask for pair in contested for judge in pair.judges for ask in self.both_orders(pair, judge)]

    def call(self, ask: Ask, route: ChatRoute, text_of: Callable[[str], str | None]) -> GateCall | PairCall:
        terms = self.terms[ask.first.id.task]
        case = case_for(terms.assignment, text_of(ask.first.text) or "", text_of)
        if ask.second is None:
            return GateCall(route, case, terms.gates)
        return PairCall(route, case, text_of(ask.second.text) or "")

    def passed(self, verdicts: Verdicts) -> list[bool | None]:
        """For each contender. None is a draft whose gates are not checked yet, or an arena with no rules."""

        def passes(draft: Contender) -> bool | None:
            if draft.gate_judge is None:
                return draft.meets_format
            stored = verdicts.get(self.gate_ask(draft, draft.gate_judge).key)
            return None if stored is None else GateVerdict.model_validate_json(stored).passed

        has_rules = any(each.format or each.gate_judge for each in self.lineup.contenders)
        return [passes(each) if has_rules else None for each in self.lineup.contenders]

    def settled(self, pair: Pair, passed: list[bool | None]) -> Winner | None:
        """The result of a pair that needs no call: a draft has failed, or the two are the same text."""
        a, b = self.lineup.sides(pair)
        return gate_winner(passed[pair.a], passed[pair.b]) or ("tie" if a.text == b.text else None)

    def votes(self, verdicts: Verdicts) -> Iterator[tuple[Vote, Ask | None]]:
        """Each judge's two votes on each pair, one after the other, with any call behind them."""
        inputs, passed = self.lineup.inputs, self.passed(verdicts)
        sides = {
            each.id: Side(
                writer=each.id.writer,
                draft=each.id.draft,
                lab=inputs.writer_labs.get(each.id.writer),
                words=each.words,
                passed=passes,
            )
            for each, passes in zip(self.lineup.contenders, passed, strict=True)
        }
        for pair in self.lineup.pairs:
            is_settled = self.settled(pair, passed) is not None
            for ask in (ask for judge in pair.judges for ask in self.both_orders(pair, judge)):
                a, b = sides[ask.first.id], sides[(ask.second or ask.first).id]
                verdict = None if is_settled else PairVerdict.model_validate_json(verdicts[ask.key])
                vote = Vote(
                    a=a,
                    b=b,
                    winner=verdict.winner if verdict else gate_winner(a.passed, b.passed) or "tie",
                    task=ask.first.id.task,
                    category=inputs.tasks[ask.first.id.task].category,
                    judge=ask.judge,
                    judge_lab=inputs.judge_labs.get(ask.judge),
                    person=False,
                    reasons=verdict.reasons if verdict else (),
                )
                yield vote, None if is_settled else ask


def _terms(assignment: Assignment) -> _TaskTerms:
    version, task = assignment.version, assignment.task
    gates = tuple(gate for gate in version.rubric.gates if all(getattr(task, text) for text in gate.needs))
    background = [version.style_guide, task.brief, task.research, task.reference]
    rules = [[gate.name, gate.rule] for gate in gates]
    criteria = [[question.name, question.rewards] for question in assignment.questions]
    return _TaskTerms(
        assignment,
        gates,
        hash_json([version.arena_method.gate_prompt, rules, background]),
        hash_json([version.arena_method.pair_prompt, criteria, background]),
    )
