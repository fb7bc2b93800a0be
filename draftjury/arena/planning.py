"""Seating the judges, and finding the verdicts that are still missing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from draftjury.arena.docket import Ask, Docket, Verdicts
from draftjury.arena.draw import Sitting, by_lot, draw
from draftjury.arena.lanes import batched_jobs, chat_routes, stored_verdicts
from draftjury.arena.lineup import Contender, Lineup
from draftjury.errors import InputError
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, FailureRow
from draftjury.versions.folder import CONFIG_FILE
from draftjury.versions.setup import Setup
from draftjury.wording import counted

_AFTER_EVERY_RECORD = 2**63


@dataclass(frozen=True)
class Plan:
    docket: Docket
    verdicts: Verdicts
    gates: Sequence[Ask]
    pairs: Sequence[Ask]
    """Those that are missing. A draft whose gates are not checked yet is taken to pass."""


def plan(database: Database, setup: Setup, lineup: Lineup) -> Plan:
    panel = list(chat_routes(setup))
    _check_panel(setup, Docket(setup.version, lineup), panel)
    docket = _with_gate_judges(database, Docket(setup.version, lineup), panel)
    gates = docket.gate_asks()
    verdicts = stored_verdicts(database, gates)
    passed = docket.passed(verdicts)
    docket = _with_pair_judges(database, docket, panel, passed)
    pairs = docket.pair_asks(passed)
    verdicts |= stored_verdicts(database, pairs)
    return Plan(
        docket, verdicts, *([ask for ask in asks if ask.key not in verdicts] for asks in (gates, pairs))
    )


def _eligible(lineup: Lineup, panel: Sequence[str], *drafts: Contender) -> list[str]:
    return [judge for judge in panel if all(judge not in lineup.recused[each.id.writer] for each in drafts)]


def _with_gate_judges(database: Database, docket: Docket, panel: Sequence[str]) -> Docket:
    lineup = docket.lineup
    gated = [each for each in lineup.contenders if each.meets_format and docket.terms[each.id.task].gates]
    options = {
        repr(each.id): {judge: [docket.gate_ask(each, judge)] for judge in _eligible(lineup, panel, each)}
        for each in sorted(gated, key=lambda each: each.id.writer)
    }
    judges = {name: judge for name, (judge,) in _drawn(database, docket, options, 1).items()}
    contenders = (
        each.model_copy(update={"gate_judge": judges.get(repr(each.id))}) for each in lineup.contenders
    )
    return Docket(docket.version, lineup.model_copy(update={"contenders": tuple(contenders)}))


def _with_pair_judges(
    database: Database, docket: Docket, panel: Sequence[str], passed: list[bool | None]
) -> Docket:
    lineup, count = docket.lineup, docket.version.arena.judges
    pairs = {" ".join(repr(each.id) for each in lineup.sides(pair)): pair for pair in lineup.pairs}
    eligible = {name: _eligible(lineup, panel, *lineup.sides(pair)) for name, pair in pairs.items()}
    options = {
        name: {judge: docket.both_orders(pair, judge) for judge in eligible[name]}
        for name, pair in pairs.items()
        if docket.settled(pair, passed) is None
    }
    drawn = _drawn(database, docket, options, count)
    # A settled pair is nobody's work, but it has judges so that it weighs as much as any other.
    seated = (
        pair.model_copy(
            update={"judges": drawn.get(name) or tuple(sorted(by_lot(name, eligible[name])[:count]))}
        )
        for name, pair in pairs.items()
    )
    return Docket(docket.version, lineup.model_copy(update={"pairs": tuple(seated)}))


def _drawn(
    database: Database, docket: Docket, options: Mapping[str, Mapping[str, Sequence[Ask]]], count: int
) -> dict[str, tuple[str, ...]]:
    keys = [ask.key for by_judge in options.values() for asks in by_judge.values() for ask in asks]
    sent = _first_sent(database, docket, keys)
    sittings = [
        Sitting(
            name, list(by_judge), {judge: min(at) for judge, asks in by_judge.items() if (at := sent(asks))}
        )
        for name, by_judge in options.items()
    ]
    return dict(zip(options, draw(sittings, count), strict=True))


def _first_sent(
    database: Database, docket: Docket, keys: Collection[str]
) -> Callable[[Sequence[Ask]], list[int]]:
    """Gives the place in the chain at which each of some calls was first tried, for those that were."""
    first = dict.fromkeys(batched_jobs(database, docket.version.panel), _AFTER_EVERY_RECORD)
    attempts = queries.rows_among(database, AttemptRow, "job", keys)
    failures = queries.rows_among(database, FailureRow, "job", keys)
    for rows in (attempts, failures):
        for row in rows:
            first[row.job] = min(row.seq, first.get(row.job, row.seq))
    return lambda asks: [first[ask.key] for ask in asks if ask.key in first]


def _check_panel(setup: Setup, docket: Docket, panel: Sequence[str]) -> None:
    source, rules, lineup = setup.folder / CONFIG_FILE, setup.config.arena, docket.lineup
    if not panel:
        raise InputError(
            f"{source} has no judge that can compare two drafts. Add an evidence judge whose provider is "
            "anthropic, openai or compatible; or have people vote, with `draftjury arena invite NAME`."
        )
    for task in {each.id.task for each in lineup.contenders}:
        if not docket.terms[task].assignment.questions:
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
