"""What an arena asks of its judges, and the board that their verdicts give."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from draftjury.arena.board import UnrankedWriter
from draftjury.arena.lineup import Contender, Lineup, Pair
from draftjury.arena.snapshots import Count, JudgeSpend, rated
from draftjury.datasets.model import Side, Vote, Winner, gate_winner
from draftjury.editing.gates import gate_context, gates_of
from draftjury.judges.pairwise import GateCall, GateVerdict, PairCall, PairVerdict
from draftjury.metrics.rubric import Gate
from draftjury.providers.route import ChatRoute
from draftjury.runner.jobs import total
from draftjury.scoring.inputs import Assignment, assign_all, case_for
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import VerdictRow
from draftjury.versions import keys
from draftjury.versions.version import Seat, Version
from draftjury.wording import some_of

ArenaVerdict = GateVerdict | PairVerdict
Verdicts = Mapping[str, str]
"""As they are stored, by paid key."""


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
class Pairings:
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
        return Ask(keys.gate_key(self.seats[judge].arena_hash, context, draft.text), judge, draft)

    def both_orders(self, pair: Pair, judge: str) -> list[Ask]:
        a, b = self.lineup.sides(pair)
        terms = self.seats[judge].arena_hash, self.terms[a.id.task].pair_context
        return [Ask(keys.pair_key(*terms, x.text, y.text), judge, x, y) for x, y in ((a, b), (b, a))]

    def paid_keys_among(self, ask: Ask, alike: Mapping[str, Sequence[str]]) -> list[str]:
        """Of the same call on any texts that have the same words."""
        judge, terms, firsts = (
            self.seats[ask.judge].arena_hash,
            self.terms[ask.first.id.task],
            alike[ask.first.text],
        )
        if ask.second is None:
            return [keys.gate_key(judge, terms.gate_context, text) for text in firsts]
        return [
            keys.pair_key(judge, terms.pair_context, *texts)
            for texts in product(firsts, alike[ask.second.text])
        ]

    def reading_key(self, ask: Ask) -> str:
        return keys.reading_key(ask.key, self.seats[ask.judge].reader)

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
    seen = version.arena_method.pair_prompt, assignment.questions, version.style_guide, task.hashes
    pair_context = version.true_key(keys.pair_context(*seen))
    return _TaskTerms(assignment, gates_of(assignment), gate_context(assignment), pair_context)


def judged_board(pairings: Pairings, verdicts: Verdicts) -> Count:
    board = rated((vote for vote, _ in pairings.votes(verdicts)), pairings.version, "models")
    barred = sorted(pairings.lineup.inputs.barred.items())
    return board.model_copy(
        update={
            "unranked": (*board.unranked, *(UnrankedWriter(writer=name, reason=why) for name, why in barred)),
            "models": pairings.lineup.inputs.models,
            "failed": pairings.lineup.left_out,
            "notes": (*board.notes, *_notes(pairings)),
        }
    )


def judging_spend(database: Database, pairings: Pairings, verdicts: Verdicts) -> tuple[JudgeSpend, ...]:
    judges = {
        ask.key: ask.judge for ask in (*pairings.gate_asks(), *pairings.pair_asks(pairings.passed(verdicts)))
    }
    attempts = defaultdict(list)
    for job, cost, seconds, _ in queries.costs(database, judges):
        attempts[judges[job]].append((cost, seconds))
    return tuple(
        JudgeSpend(
            judge=judge,
            calls=len(made),
            cost=total(cost for cost, _ in made),
            seconds=sum(seconds for _, seconds in made),
        )
        for judge, made in sorted(attempts.items())
    )


def _notes(pairings: Pairings) -> Iterator[str]:
    lineup, inputs = pairings.lineup, pairings.lineup.inputs
    played = defaultdict(set)
    for each in lineup.contenders:
        played[each.id.writer].add(each.id.task)
    tasks = {each.id.task for each in lineup.contenders}
    if partial := sorted(writer for writer, own in played.items() if own != tasks):
        yield f"Rated on only some of the tasks: {some_of(partial)}."
    for gate in pairings.version.rubric.gates:
        if lacking := [task for task in sorted(tasks) if gate not in pairings.terms[task].gates]:
            yield f"The gate {gate.name} is skipped on tasks that lack a text it needs: {some_of(lacking)}."
    judges = {judge for pair in lineup.pairs for judge in pair.judges}
    unplaced = sorted([*(played.keys() - inputs.writer_labs.keys()), *(judges - inputs.judge_labs.keys())])
    if unplaced and pairings.version.arena.exclude == "lab":
        yield f"A judge may have seen drafts from its own lab, as no lab is stated for: {some_of(unplaced)}."


def stored_verdicts(database: Database, pairings: Pairings, asks: Iterable[Ask]) -> dict[str, str]:
    rows = queries.rows_among(database, VerdictRow, "job", [pairings.reading_key(ask) for ask in asks])
    return {keys.paid_key(row.job): row.content for row in rows}


def all_verdicts(database: Database, pairings: Pairings) -> dict[str, str]:
    gates = stored_verdicts(database, pairings, pairings.gate_asks())
    return gates | stored_verdicts(database, pairings, pairings.pair_asks(pairings.passed(gates)))
