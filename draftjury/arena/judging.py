"""Assigning an arena's judges, and getting the verdicts that are missing."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from draftjury.arena.lineup import Contender, Lineup
from draftjury.arena.verdicts import ArenaVerdict, Ask, Pairings, Verdicts, stored_verdicts
from draftjury.editing.gates import verdict_row
from draftjury.errors import InputError
from draftjury.hashing import hash_text
from draftjury.providers.calls import Call
from draftjury.providers.route import ChatRoute
from draftjury.runner.jobs import Job, Lane, saved_batches
from draftjury.scoring.work import reread
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import AttemptRow, FailureRow, VerdictRow
from draftjury.store.texts import load_text
from draftjury.store.twins import share_replies, twins
from draftjury.versions import keys
from draftjury.versions.config import CONFIG_FILE
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat
from draftjury.wording import counted

_KINDS = ("gates", "pairs")

_AFTER_EVERY_RECORD = 2**63


@dataclass(frozen=True)
class Vacancy:
    """A pair or a draft that needs judges."""

    name: str
    eligible: Sequence[str]
    asked: Mapping[str, int]
    """The judges who have been sent it before, each with a number that is lower for the earlier."""


def assign_judges(vacancies: Sequence[Vacancy], count: int) -> list[tuple[str, ...]]:
    """Judges keep what they were sent, answered or not. Each open seat goes to whoever has the least."""
    seated = [sorted(each.asked, key=each.asked.__getitem__)[:count] for each in vacancies]
    load = Counter(judge for judges in seated for judge in judges)
    # Those with the least choice go first, so that the others can even out the load.
    for sitting, judges in sorted(
        zip(vacancies, seated, strict=True), key=lambda each: len(each[0].eligible)
    ):
        if len(judges) < count:
            free = [judge for judge in by_lot(sitting.name, sitting.eligible) if judge not in judges]
            chosen = sorted(free, key=load.__getitem__)[: count - len(judges)]
            judges.extend(chosen)
            load.update(chosen)
    return [tuple(sorted(judges)) for judges in seated]


def by_lot(name: str, judges: Collection[str]) -> list[str]:
    return sorted(judges, key=lambda judge: hash_text(f"{name} {judge}"))


def _same_words(database: Database, pairings: Pairings, asks: Sequence[Ask]) -> dict[str, list[str]]:
    """For each call, the keys of all that ask about the same words."""
    alike = twins(database, [each.text for ask in asks for each in (ask.first, ask.second) if each])
    return {ask.key: pairings.paid_keys_among(ask, alike) for ask in asks}


def _lanes(
    database: Database, setup: Setup, pairings: Pairings, asks: Sequence[Ask]
) -> list[Lane[ArenaVerdict]]:
    """`asks` are either all on gates or all on pairs."""
    text_of: Callable[[str], str] = lru_cache(maxsize=256)(partial(load_text, database))
    shared = _same_words(database, pairings, asks)
    share_replies(database, shared)
    # Calls on the same words share one job, and so one payment.
    by_key = {ask.key: ask for ask in {shared[ask.key][0]: ask for ask in reversed(asks)}.values()}
    kind = _KINDS[any(ask.second for ask in asks)]

    def calls(ask: Ask, route: ChatRoute) -> Sequence[Call[ArenaVerdict]]:
        return [pairings.call(ask, route, text_of)]

    def lane(name: str, route: ChatRoute) -> Lane[ArenaVerdict]:
        jobs = [
            Job(ask.key, ask.label, ask.first.id.task, partial(calls, ask, route))
            for ask in reversed(by_key.values())
            if ask.judge == name
        ]
        ledger = _ledger(
            database,
            pairings.seats[name],
            kind,
            lambda key: text_of(by_key[key].first.text) if key in by_key else "",
        )
        return Lane(f"{name}, {kind}", route, jobs, ledger)

    return [each for name, route in setup.chat_routes.items() if (each := lane(name, route)).jobs]


def batched_jobs(database: Database, panel: Sequence[Seat]) -> set[str]:
    ledgers = [_ledger(database, seat, kind, lambda key: "") for seat in panel for kind in _KINDS]
    batches = [batch for ledger in ledgers for batch in saved_batches(ledger).values()]
    return {entry.job for batch in batches for entry in batch.entries.values()}


def _ledger(
    database: Database, seat: Seat, kind: str, subject: Callable[[str], str]
) -> StoreLedger[ArenaVerdict]:
    return StoreLedger(
        database, keys.arena_lane(kind, seat.arena_hash), VerdictRow, verdict_row, subject, seat.reader
    )


@dataclass(frozen=True)
class ArenaPlan:
    pairings: Pairings
    verdicts: Verdicts
    gates: Sequence[Lane[ArenaVerdict]]
    pairs: Sequence[Lane[ArenaVerdict]]
    """Those that are missing. A draft whose gates are not checked yet is taken to pass."""

    @property
    def lanes(self) -> Sequence[Lane[ArenaVerdict]]:
        """The gates come first, since a draft that fails needs no pair judged."""
        return self.gates or self.pairs

    @property
    def kept(self) -> int:
        return len(self.verdicts)

    def owed_by(self, lane: Lane[ArenaVerdict]) -> str:
        owed = counted(len(lane.jobs), "gate check" if self.gates else "verdict")
        return f'The judge "{lane.route.settings.name}" owes {owed}.'


def plan_arena(database: Database, setup: Setup, lineup: Lineup) -> ArenaPlan:
    panel = list(setup.chat_routes)
    _check_panel(setup, Pairings(setup.version, lineup), panel)
    pairings = _with_gate_judges(database, Pairings(setup.version, lineup), panel)
    checked, gates = _stored_and_missing(database, setup, pairings, pairings.gate_asks())
    passed = pairings.passed(checked)
    pairings = _with_pair_judges(database, pairings, panel, passed)
    judged, pairs = _stored_and_missing(database, setup, pairings, pairings.pair_asks(passed))
    return ArenaPlan(pairings, checked | judged, gates, pairs)


def _stored_and_missing(
    database: Database, setup: Setup, pairings: Pairings, asks: Sequence[Ask]
) -> tuple[dict[str, str], list[Lane[ArenaVerdict]]]:
    verdicts = stored_verdicts(database, pairings, asks)
    lanes = _lanes(database, setup, pairings, [ask for ask in asks if ask.key not in verdicts])
    return _stored_and_missing(database, setup, pairings, asks) if reread(lanes) else (verdicts, lanes)


def _eligible(lineup: Lineup, panel: Sequence[str], *drafts: Contender) -> list[str]:
    return [judge for judge in panel if all(judge not in lineup.recused[each.id.writer] for each in drafts)]


def _with_gate_judges(database: Database, pairings: Pairings, panel: Sequence[str]) -> Pairings:
    lineup = pairings.lineup
    gated = [each for each in lineup.contenders if each.meets_format and pairings.terms[each.id.task].gates]
    options = {
        keys.lot_name(each.id): {
            judge: [pairings.gate_ask(each, judge)] for judge in _eligible(lineup, panel, each)
        }
        for each in sorted(gated, key=lambda each: each.id.writer)
    }
    judges = {name: judge for name, (judge,) in _drawn(database, pairings, options, 1).items()}
    contenders = (
        each.model_copy(update={"gate_judge": judges.get(keys.lot_name(each.id))})
        for each in lineup.contenders
    )
    return Pairings(pairings.version, lineup.model_copy(update={"contenders": tuple(contenders)}))


def _with_pair_judges(
    database: Database, pairings: Pairings, panel: Sequence[str], passed: list[bool | None]
) -> Pairings:
    lineup, count = pairings.lineup, pairings.version.arena.judges
    pairs = {keys.lot_name(*(each.id for each in lineup.sides(pair))): pair for pair in lineup.pairs}
    eligible = {name: _eligible(lineup, panel, *lineup.sides(pair)) for name, pair in pairs.items()}
    options = {
        name: {judge: pairings.both_orders(pair, judge) for judge in eligible[name]}
        for name, pair in pairs.items()
        if pairings.settled(pair, passed) is None
    }
    drawn = _drawn(database, pairings, options, count)
    # A settled pair is nobody's work, but it has judges so that it weighs as much as any other.
    seated = (
        pair.model_copy(
            update={"judges": drawn.get(name) or tuple(sorted(by_lot(name, eligible[name])[:count]))}
        )
        for name, pair in pairs.items()
    )
    return Pairings(pairings.version, lineup.model_copy(update={"pairs": tuple(seated)}))


def _drawn(
    database: Database, pairings: Pairings, options: Mapping[str, Mapping[str, Sequence[Ask]]], count: int
) -> dict[str, tuple[str, ...]]:
    asked = [ask for by_judge in options.values() for asks in by_judge.values() for ask in asks]
    sent = _first_sent(database, pairings, asked)
    vacancies = [
        Vacancy(
            name, list(by_judge), {judge: min(at) for judge, asks in by_judge.items() if (at := sent(asks))}
        )
        for name, by_judge in options.items()
    ]
    return dict(zip(options, assign_judges(vacancies, count), strict=True))


def _first_sent(
    database: Database, pairings: Pairings, asked: Sequence[Ask]
) -> Callable[[Sequence[Ask]], list[int]]:
    """Gives the place in the chain at which each of some calls was first tried, for those that were."""
    shared = _same_words(database, pairings, asked)
    jobs = {key for listed in shared.values() for key in listed}
    first = dict.fromkeys(batched_jobs(database, pairings.version.panel), _AFTER_EVERY_RECORD)
    attempts = queries.rows_among(database, AttemptRow, "job", jobs)
    failures = queries.rows_among(database, FailureRow, "job", jobs)
    for rows in (attempts, failures):
        for row in rows:
            first[row.job] = min(row.seq, first.get(row.job, row.seq))
    return lambda asks: [first[key] for ask in asks for key in shared[ask.key] if key in first]


def _check_panel(setup: Setup, pairings: Pairings, panel: Sequence[str]) -> None:
    source, rules, lineup = setup.folder / CONFIG_FILE, setup.config.arena, pairings.lineup
    if not panel:
        raise InputError(
            f"{source} has no judge that can compare two drafts. Add an evidence judge whose provider is "
            "anthropic, openai or compatible; or have people vote, with `draftjury arena invite NAME`."
        )
    for task in {each.id.task for each in lineup.contenders}:
        if not pairings.terms[task].assignment.questions:
            raise InputError(
                f'No judged metric applies to "{task}", so there is nothing to compare on. Add one.'
            )
    a, b = min(map(lineup.sides, lineup.pairs), key=lambda sides: len(_eligible(lineup, panel, *sides)))
    free = _eligible(lineup, panel, a, b)
    if len(free) < rules.judges:
        aside = [judge for judge in panel if judge not in free]
        why = f" Standing aside, as one of the two or from the same lab: {', '.join(aside)}." if aside else ""
        remedies = [f"judges = {len(free)}"] * bool(free) + ['exclude = "writer"'] * (
            bool(aside) and rules.exclude == "lab"
        )
        other = f", or set {' or '.join(remedies)} under [arena]" if remedies else ""
        raise InputError(
            f"{source}: each pair needs {counted(rules.judges, 'judge')}, but {len(free)} can judge "
            f'"{a.id.writer}" against "{b.id.writer}".{why} Add an evidence judge from another lab{other}.'
        )
