"""An arena's calls as lanes for the runner, and their verdicts in the store."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from draftjury.arena.docket import Ask, Docket, Verdict
from draftjury.judges.evidence import EvidenceJudge
from draftjury.providers.batch_state import saved_batches
from draftjury.providers.calls import Call, Job
from draftjury.providers.lanes import Lane
from draftjury.providers.route import ChatRoute
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import VerdictRow
from draftjury.store.texts import Texts, load_text
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat

_KINDS = ("gates", "pairs")


def chat_routes(setup: Setup) -> dict[str, ChatRoute]:
    """The judges who can be asked in words, which leaves out typed judges and plugins."""
    return {name: judge.route for name, judge in setup.judges.items() if isinstance(judge, EvidenceJudge)}


def lanes_for(database: Database, setup: Setup, docket: Docket, asks: Sequence[Ask]) -> list[Lane[Verdict]]:
    """`asks` are either all on gates or all on pairs."""
    text_of: Callable[[str], str] = lru_cache(maxsize=256)(partial(load_text, database))
    # Calls on the same texts share one job, and so one payment.
    by_key = {ask.key: ask for ask in reversed(asks)}
    kind = _KINDS[any(ask.second for ask in asks)]

    def calls(ask: Ask, route: ChatRoute) -> Sequence[Call[Verdict]]:
        return [docket.call(ask, route, text_of)]

    def lane(name: str, route: ChatRoute) -> Lane[Verdict]:
        jobs = [
            Job(ask.key, ask.label, ask.first.id.task, partial(calls, ask, route))
            for ask in reversed(by_key.values())
            if ask.judge == name
        ]
        ledger = _ledger(
            database,
            docket.seats[name],
            kind,
            lambda key: text_of(by_key[key].first.text) if key in by_key else "",
        )
        return Lane(f"{name}, {kind}", route, jobs, ledger)

    return [each for name, route in chat_routes(setup).items() if (each := lane(name, route)).jobs]


def stored_verdicts(database: Database, asks: Iterable[Ask]) -> dict[str, str]:
    rows = queries.rows_among(database, VerdictRow, "job", [ask.key for ask in asks])
    return {row.job: row.content for row in rows}


def batched_jobs(database: Database, panel: Sequence[Seat]) -> set[str]:
    ledgers = [_ledger(database, seat, kind, lambda key: "") for seat in panel for kind in _KINDS]
    batches = [batch for ledger in ledgers for batch in saved_batches(ledger).values()]
    return {entry.job for batch in batches for entry in batch.entries.values()}


def _ledger(database: Database, seat: Seat, kind: str, subject: Callable[[str], str]) -> StoreLedger[Verdict]:
    return StoreLedger(database, f"{kind} {seat.model_hash}", _finished, subject)


def _finished(key: str, attempts: str, results: Sequence[Verdict], texts: Texts) -> VerdictRow:
    return VerdictRow(job=key, attempts=attempts, content=results[0].model_dump_json())
