"""From a row of an arena's board down to its games, verdicts, quotes and raw replies."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Literal

from pydantic import Field

from draftjury.arena.ballots import DealtDraft, load_ballots
from draftjury.arena.board import ArenaRow
from draftjury.arena.counting import Poll, cast_votes
from draftjury.arena.lineup import COPIED, Contender, Lineup
from draftjury.arena.snapshots import ArenaState, Exclusion, Voters
from draftjury.arena.verdicts import Ask, Pairings, Verdicts, all_verdicts
from draftjury.audit.privacy import PublicBundle
from draftjury.audit.trace import Exchange, exchanges_of
from draftjury.datasets.model import Vote
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen, Json
from draftjury.judges.pairwise import GateVerdict, PairVerdict
from draftjury.judges.protocol import Quote
from draftjury.metrics.format_rules import FormatResult
from draftjury.scoring.history import load_version
from draftjury.scoring.inputs import StoredTask
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import ReviewerRow, SnapshotRow
from draftjury.store.texts import text_or_none
from draftjury.text.markup import blank_hidden, without_hidden
from draftjury.versions.version import Version

PairOutcome = Literal["win", "loss", "tie", "neither"]
TextOf = Callable[[str], str]


class QuotedText(Quote):
    text: str


class CheckedGate(Frozen):
    gate: str
    passed: bool
    quote: QuotedText | None
    explanation: str


class DraftChecks(Frozen):
    task: str
    draft: str
    words: int
    passed: bool | None
    """None in an arena with no gates or format rules."""
    format: tuple[FormatResult, ...]
    gate_judge: str | None
    gates: tuple[CheckedGate, ...]


class TracedVerdict(Frozen):
    """From the side of the writer who is traced."""

    shown_first: bool
    outcome: PairOutcome
    reasons: tuple[str, ...]
    quote: QuotedText | None = None
    opponent_quote: QuotedText | None = None
    explanation: str | None = None
    """Like the quotes, given where a task is named and a model was asked."""


class TracedGame(Frozen):
    task: str
    draft: str
    opponent: str
    opponent_draft: str
    judge: str
    outcome: PairOutcome
    decided_by: Literal["judge", "gates", "same text"]
    inconsistent: bool
    excluded: Exclusion | None
    """Why a person's vote does not count."""
    verdicts: tuple[TracedVerdict, ...]


class ArenaTrace(Frozen):
    """A writer's row in an arena, and its games."""

    board: int | None
    version: int | None
    voters: Voters
    writer: str
    task: str | None
    opponent: str | None
    row: ArenaRow | None
    unranked: str | None
    drafts: tuple[DraftChecks, ...] = ()
    texts: dict[str, str] = Field(default_factory=dict)
    """The writer's own drafts for the task, by their names."""
    games: tuple[TracedGame, ...] = ()
    exchanges: tuple[Exchange, ...] = ()


def trace(
    database: Database, state: ArenaState, writer: str, task: str | None, opponent: str | None, *, raw: bool
) -> ArenaTrace:
    board, version = state.board, state.version
    ranked, unranked = (
        {each.writer: each for each in board.rows},
        {each.writer: each.reason for each in board.unranked},
    )
    if writer not in ranked and writer not in unranked:
        raise unknown_name("writer", writer, "on that arena board", [*ranked, *unranked])
    if raw and (opponent is None or board.voters == "people"):
        raise InputError(
            "Raw requests and replies are shown for model judges on one pair. Name a task and an opponent."
        )
    start = ArenaTrace(
        board=board.published.number if board.published else None,
        version=board.version,
        voters=board.voters,
        writer=writer,
        task=task,
        opponent=opponent,
        row=ranked.get(writer),
        unranked=unranked.get(writer),
    )
    if board.voters == "people":
        return _with_votes(database, version, Poll.model_validate_json(state.inputs), start)
    return _with_verdicts(database, version, Lineup.model_validate_json(state.inputs), start, raw=raw)


def _wanted(start: ArenaTrace, meetings: Sequence[tuple[str | None, str, str]]) -> list[bool]:
    """Whether each task and two writers are among those asked for."""
    own = [(str(task), b if a == start.writer else a) for task, a, b in meetings if start.writer in (a, b)]
    place = f'in the games of "{start.writer}"'
    if start.task is not None and start.task not in (tasks := {task for task, _ in own}):
        raise unknown_name("task", start.task, place, tasks)
    met = {other for task, other in own if start.task in (None, task)}
    if start.opponent is not None and start.opponent not in met:
        raise unknown_name("opponent", start.opponent, place, met)
    return [
        start.writer in (a, b) and start.task in (None, task) and start.opponent in (None, a, b)
        for task, a, b in meetings
    ]


def _with_votes(database: Database, version: Version, poll: Poll, start: ArenaTrace) -> ArenaTrace:
    cast = cast_votes(database, version, poll)
    wanted = _wanted(start, [(each.vote.task, each.vote.a.writer, each.vote.b.writer) for each in cast])
    games = (
        _game(
            start.writer,
            each.vote,
            [_verdict(start.writer, each.vote)],
            each.excluded.reason if each.excluded else None,
        )
        for each, is_wanted in zip(cast, wanted, strict=True)
        if is_wanted
    )
    dealt = load_ballots(database, through=poll.through) if start.task else []
    texts = _own_texts(database, start, [each for ballot in dealt for each in ballot.deal.drafts.values()])
    return start.model_copy(update={"games": tuple(games), "texts": texts})


def _own_texts(
    database: Database, start: ArenaTrace, drafts: Sequence[Contender | DealtDraft]
) -> dict[str, str]:
    """A copy of the reference is not shown, as the reference is private."""
    own = {
        each.id.draft: each for each in drafts if (each.id.task, each.id.writer) == (start.task, start.writer)
    }
    return {
        name: without_hidden(text)
        for name, each in own.items()
        if not _is_copy(each) and (text := text_or_none(database, each.text))
    }


def _is_copy(draft: Contender | DealtDraft) -> bool:
    return isinstance(draft, Contender) and any(each.rule == COPIED for each in draft.format)


def _with_verdicts(
    database: Database, version: Version, lineup: Lineup, start: ArenaTrace, *, raw: bool
) -> ArenaTrace:
    wanted = _wanted(
        start, [(a.id.task, a.id.writer, b.id.writer) for a, b in map(lineup.sides, lineup.pairs)]
    )
    pairs = tuple(pair for pair, is_wanted in zip(lineup.pairs, wanted, strict=True) if is_wanted)
    pairings = Pairings(version, lineup.model_copy(update={"pairs": pairs}))
    verdicts = all_verdicts(database, pairings)
    passed = pairings.passed(verdicts)
    asks = pairings.pair_asks(passed)
    text_of = cache(lambda name: blank_hidden(text_or_none(database, name) or ""))
    playing = sorted({place for pair in pairs for place in (pair.a, pair.b)})
    drafts = (
        _checks(pairings, lineup.contenders[place], passed[place], verdicts, text_of)
        for place in playing
        if lineup.contenders[place].id.writer == start.writer
    )
    ids = {lineup.contenders[place].id for place in playing}
    asks = [*(ask for ask in pairings.gate_asks() if ask.first.id in ids), *asks]
    found = {
        "drafts": tuple(drafts),
        "texts": _own_texts(database, start, lineup.contenders),
        "games": tuple(_judged_games(start, pairings, verdicts, text_of)),
        "exchanges": exchanges_of(database, {f"{ask.judge}: {ask.subject}": ask.key for ask in asks})
        if raw
        else (),
    }
    return start.model_copy(update=found)


def _checks(
    pairings: Pairings, draft: Contender, passed: bool | None, verdicts: Verdicts, text_of: TextOf
) -> DraftChecks:
    stored = draft.gate_judge and verdicts[pairings.gate_ask(draft, draft.gate_judge).key]
    gates = (
        CheckedGate(**dict(result, quote=result.quote and _passage(result.quote, text_of(draft.text))))
        for result in (GateVerdict.model_validate_json(stored).results if stored else ())
    )
    return DraftChecks(
        task=draft.id.task,
        draft=draft.id.draft,
        words=draft.words,
        passed=passed,
        format=draft.format,
        gate_judge=draft.gate_judge,
        gates=tuple(gates),
    )


def _judged_games(
    start: ArenaTrace, pairings: Pairings, verdicts: Verdicts, text_of: TextOf
) -> Iterator[TracedGame]:
    votes = list(pairings.votes(verdicts))
    size = 2 if pairings.version.arena.rating.both_orders == "one game" else 1
    for sitting in (votes[at : at + size] for at in range(0, len(votes), size)):
        traced = [_verdict(start.writer, vote) for vote, _ in sitting]
        if start.task is not None:
            traced = [
                _quoted(each, ask, verdicts, text_of) if ask else each
                for each, (_, ask) in zip(traced, sitting, strict=True)
            ]
        vote, ask = sitting[0]
        game = _game(start.writer, vote, traced, None)
        settled = "gates" if False in (vote.a.passed, vote.b.passed) else "same text"
        yield game if ask else game.model_copy(update={"decided_by": settled})


def _verdict(writer: str, vote: Vote) -> TracedVerdict:
    first = vote.a.writer == writer
    outcomes: dict[str, PairOutcome] = {"tie": "tie", "neither": "neither", "a" if first else "b": "win"}
    return TracedVerdict(shown_first=first, outcome=outcomes.get(vote.winner, "loss"), reasons=vote.reasons)


def _quoted(traced: TracedVerdict, ask: Ask, verdicts: Verdicts, text_of: TextOf) -> TracedVerdict:
    verdict = PairVerdict.model_validate_json(verdicts[ask.key])
    a, b = (
        _passage(verdict.quote_a, text_of(ask.first.text)),
        _passage(verdict.quote_b, text_of((ask.second or ask.first).text)),
    )
    own, other = (a, b) if traced.shown_first else (b, a)
    return traced.model_copy(
        update={"quote": own, "opponent_quote": other, "explanation": verdict.explanation}
    )


def _game(
    writer: str, vote: Vote, verdicts: Sequence[TracedVerdict], excluded: Exclusion | None
) -> TracedGame:
    own, other = (vote.a, vote.b) if vote.a.writer == writer else (vote.b, vote.a)
    inconsistent = verdicts[0].outcome != verdicts[-1].outcome
    return TracedGame(
        task=str(vote.task),
        draft=str(own.draft),
        opponent=other.writer,
        opponent_draft=str(other.draft),
        judge=str(vote.judge),
        outcome="tie" if inconsistent else verdicts[0].outcome,
        decided_by="judge",
        inconsistent=inconsistent,
        excluded=excluded,
        verdicts=tuple(verdicts),
    )


def _passage(quote: Quote, draft: str) -> QuotedText:
    return QuotedText(**dict(quote), text=draft[quote.start : quote.end])


def vote_rows(database: Database, state: ArenaState) -> Iterator[Json]:
    """The votes that count, as the rows that `arena rank` reads."""
    if state.board.voters == "people":
        cast = cast_votes(database, state.version, Poll.model_validate_json(state.inputs))
        return (_row(each.vote) for each in cast if each.excluded is None)
    pairings = Pairings(state.version, Lineup.model_validate_json(state.inputs))
    return (_row(vote) for vote, _ in pairings.votes(all_verdicts(database, pairings)))


def arena_tasks(database: Database, state: ArenaState) -> dict[str, StoredTask]:
    if state.board.voters == "models":
        return Lineup.model_validate_json(state.inputs).inputs.tasks
    return {each.deal.task.id: each.deal.task for each in load_ballots(database)}


def add_arenas(bundle: PublicBundle) -> None:
    """What a public bundle needs to make each arena's board again."""
    database = bundle.database
    rows = [row for row in queries.rows(database, SnapshotRow) if bundle.is_public(row)]
    bundle.kept["snapshots"].update(row.number for row in rows)
    if counts := [Poll.model_validate_json(row.inputs).through for row in rows if row.voters == "people"]:
        bundle.kept["reviewers"].update(queries.column(database, ReviewerRow, "number"))
        bundle.kept["ballots"].update(each.row.id for each in load_ballots(database, through=max(counts)))
    judged = [row for row in rows if row.voters == "models"]
    for row in judged:
        lineup = Lineup.model_validate_json(row.inputs)
        true = Pairings(load_version(database, row.version), lineup)
        for name, public in Pairings(bundle.version(row.version), lineup).terms.items():
            bundle.keep_key(row.version, public.gate_context, true.terms[name].gate_context)
            bundle.keep_key(row.version, public.pair_context, true.terms[name].pair_context)
        asks = [*true.gate_asks(), *true.pair_asks(true.passed(all_verdicts(database, true)))]
        bundle.kept["verdicts"].update(map(true.reading_key, asks))
        for draft in lineup.contenders:
            bundle.keep_draft(draft.text, is_shown=row is judged[-1] and not _is_copy(draft))


def _row(vote: Vote) -> Json:
    details = {
        f"{field}_{name}": value
        for name, side in (("a", vote.a), ("b", vote.b))
        for field, value in side
        if field != "writer"
    }
    names = {"a": vote.a.writer, "b": vote.b.writer, "reasons": ";".join(vote.reasons)}
    return {"task": vote.task, **dict(vote), **names, **details}
