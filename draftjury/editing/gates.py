"""The rubric's gates, for drafts that are scored by themselves. An arena shares the verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from draftjury.frozen import Frozen
from draftjury.judges.pairwise import GateCall, GateVerdict
from draftjury.metrics.rubric import Gate
from draftjury.scoring.inputs import Assignment, case_for
from draftjury.scoring.scorecard import GateCheck, passage
from draftjury.scoring.single import OneLane, plan_calls
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import VerdictRow
from draftjury.store.texts import Texts, load_text
from draftjury.store.twins import twins
from draftjury.versions import keys
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat

_NOT_ASKED = "That takes one more call: add --gates."
_NOBODY_TO_ASK = "That takes a language model on the panel."


def gates_of(assignment: Assignment) -> tuple[Gate, ...]:
    """Those for which the task has the texts."""
    gates = assignment.version.rubric.gates
    return tuple(gate for gate in gates if all(getattr(assignment.task, text) for text in gate.needs))


def gate_context(assignment: Assignment) -> str:
    version = assignment.version
    seen = version.arena_method.gate_prompt, gates_of(assignment), version.style_guide, assignment.task.hashes
    return version.true_key(keys.gate_context(*seen))


def verdict_row(key: str, attempts: str, results: Sequence[Frozen], texts: Texts) -> VerdictRow:
    return VerdictRow(job=key, attempts=attempts, content=results[0].model_dump_json())


@dataclass(frozen=True)
class Gatekeeper:
    """The panel's first language model checks the gates."""

    database: Database
    setup: Setup

    @property
    def _seat(self) -> Seat | None:
        return next((seat for seat in self.setup.version.panel if seat.name in self.setup.chat_routes), None)

    def plan(self, drafts: Sequence[tuple[Assignment, str]]) -> OneLane[GateVerdict] | None:
        """For these assignments and hashes of texts. None where there is nothing to ask, or nobody."""
        seat, gated = self._seat, [(each, text) for each, text in drafts if gates_of(each)]
        if seat is None or not gated:
            return None
        route, text_of = self.setup.chat_routes[seat.name], partial(load_text, self.database)
        same_words = twins(self.database, [text for _, text in gated])
        calls, alike = {}, {}
        for assignment, text in gated:
            key_of = partial(keys.gate_key, seat.arena_hash, gate_context(assignment))
            case = case_for(assignment, text_of(text), text_of)
            calls[key_of(text)] = GateCall(route, case, gates_of(assignment))
            alike[key_of(text)] = list(map(key_of, same_words[text]))
        ledger: StoreLedger[GateVerdict] = StoreLedger(
            self.database,
            keys.arena_lane("gates", seat.arena_hash),
            VerdictRow,
            verdict_row,
            lambda key: calls[key].case.draft if key in calls else "",
            seat.reader,
        )
        return plan_calls(f"{seat.name}, gates", route, ledger, "check of the gates", calls, alike)

    def checks(self, assignment: Assignment, text: str) -> tuple[GateCheck, ...]:
        gates, seat = gates_of(assignment), self._seat
        verdict = self._verdict(seat, assignment, text) if seat and gates else None
        if verdict is None:
            why = _NOT_ASKED if seat else _NOBODY_TO_ASK
            return tuple(
                GateCheck(gate=each.name, rule=each.rule, passed=None, explanation=why) for each in gates
            )
        draft = load_text(self.database, text)
        return tuple(
            GateCheck(
                gate=gate.name,
                rule=gate.rule,
                passed=result.passed,
                explanation=result.explanation,
                quote=passage(draft, result.quote.start, result.quote.end) if result.quote else None,
            )
            for gate, result in zip(gates, verdict.results, strict=True)
        )

    def _verdict(self, seat: Seat, assignment: Assignment, text: str) -> GateVerdict | None:
        key = keys.reading_key(keys.gate_key(seat.arena_hash, gate_context(assignment), text), seat.reader)
        row = queries.newest(self.database, VerdictRow, job=key)
        return GateVerdict.model_validate_json(row.content) if row else None
