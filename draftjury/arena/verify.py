"""Making each of an arena's boards again, from the judges' raw replies or from people's ballots."""

import json
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from draftjury.arena.board import WORDING, ArenaBoard
from draftjury.arena.counting import Poll, cast_votes, voted_board
from draftjury.arena.lineup import COPIED, Lineup, measured
from draftjury.arena.snapshots import ArenaState, Count, arena_data_hash, read_snapshot, snapshot_row
from draftjury.arena.verdicts import ArenaVerdict, Ask, Pairings, judged_board
from draftjury.audit.replay import (
    MismatchError,
    Replay,
    check_quotes,
    expect_hashes,
    expect_same,
    has_current_format,
    read_or_mismatch,
)
from draftjury.elo.standings import ARENA_RATING_VERSION
from draftjury.errors import IncompleteError
from draftjury.frozen import Json
from draftjury.judges.pairwise import GateVerdict, PairVerdict
from draftjury.judges.protocol import JudgeSettings, Quote
from draftjury.providers.registry import chat_route
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, SnapshotRow, VerdictRow
from draftjury.store.texts import text_or_none, texts_among
from draftjury.versions import keys
from draftjury.versions.version import Version

_VERDICTS_PER_STEP = 500


def check_arenas(replay: Replay) -> dict[int, str]:
    """The root hash of each board, by number."""
    database, roots = replay.database, {}
    for number in queries.column(database, SnapshotRow, "number"):
        state = read_snapshot(database, snapshot_row(database, number=number))
        roots[number] = _check_board(replay, f"Arena board {number}", state)
    return roots


def _check_board(replay: Replay, what: str, state: ArenaState) -> str:
    stored, version = state.board, state.version
    inputs = (Lineup if stored.voters == "models" else Poll).model_validate_json(state.inputs)
    try:
        if isinstance(inputs, Lineup):
            again = _judged(replay, what, Pairings(version, inputs))
        else:
            again = voted_board(version, inputs, cast_votes(replay.database, version, inputs))
    except IncompleteError as error:
        raise MismatchError(f"{what} cannot be made again. {error}") from None
    expect_same(what, _comparable(version, stored), _comparable(version, again))
    if version.arena_method.rating != ARENA_RATING_VERSION:
        replay.notes.append(f"{what} has another release's ratings; only their hashes were checked.")
    hashes = arena_data_hash(stored.voters, inputs), keys.record_hash(stored, keys.ARENA_BOARD)
    return expect_hashes(what, stored.published, version, *hashes)


def _judged(replay: Replay, what: str, pairings: Pairings) -> Count:
    _check_judges(what, pairings)
    _check_drafts(replay, pairings)
    verdicts = _replayed(replay, pairings, pairings.gate_asks())
    verdicts |= _replayed(replay, pairings, pairings.pair_asks(pairings.passed(verdicts)))
    return judged_board(pairings, verdicts)


def _check_drafts(replay: Replay, pairings: Pairings) -> None:
    unchecked: dict[str, Any] = {"gate_judge": True, "format": {"__all__": {"finding"}}}
    is_current = has_current_format(pairings.version)
    for was in (each for each in pairings.lineup.contenders if each.text not in replay.seals):
        if (text := text_or_none(replay.database, was.text)) is None:
            raise MismatchError(f"The draft {was.id} is missing.")
        if is_current:
            now = measured(
                pairings.version, pairings.lineup.inputs.tasks[was.id.task], was.id, was.text, text
            )
            # Copying is measured apart, against a reference that a bundle may withhold.
            kept = was.model_copy(
                update={"format": tuple(each for each in was.format if each.rule != COPIED)}
            )
            expect_same(
                f"The format of {was.id}", *(each.model_dump(exclude=unchecked) for each in (kept, now))
            )


def _replayed(replay: Replay, pairings: Pairings, asks: Sequence[Ask]) -> dict[str, str]:
    """The stored verdicts, each checked against its reply once, however many boards use it."""
    text_of = lru_cache(maxsize=256)(partial(text_or_none, replay.database))
    fresh = [(key, ask) for ask in asks if (key := pairings.reading_key(ask)) not in replay.verdicts]
    routes = {
        judge: chat_route(JudgeSettings.model_validate(pairings.seats[judge].settings), {})
        for judge in {ask.judge for _, ask in fresh if not replay.seals}
    }
    for start in range(0, len(fresh), _VERDICTS_PER_STEP):
        step = fresh[start : start + _VERDICTS_PER_STEP]
        stored = _with_replies(replay.database, [key for key, _ in step])
        for key, ask in step:
            content, reply = stored.get(key, (None, None))
            if content is None or (reply is None and not replay.lacks_replies):
                raise MismatchError(f"The {ask.label}, or its reply, is missing.")
            replay.verdicts[key] = content
            verdict = (PairVerdict if ask.second else GateVerdict).model_validate_json(content)
            for quote, draft in _quotes(verdict, ask):
                replay.quotes += check_quotes(f"The {ask.label}", [quote], text_of(draft) or "")
            if reply is None:
                replay.withheld.add(key)
                continue
            try:
                call = pairings.call(ask, routes[ask.judge], text_of)
                what = f"The {ask.label}"
                expect_same(what, verdict, read_or_mismatch(what, partial(call.read, reply)))
            except MismatchError as error:
                replay.excuse(VerdictRow, key, pairings.seats[ask.judge], str(error))
    return {ask.key: replay.verdicts[pairings.reading_key(ask)] for ask in asks}


def _quotes(verdict: ArenaVerdict, ask: Ask) -> list[tuple[Quote, str]]:
    if isinstance(verdict, GateVerdict):
        return [(each.quote, ask.first.text) for each in verdict.results if each.quote]
    return [(verdict.quote_a, ask.first.text), (verdict.quote_b, (ask.second or ask.first).text)]


def _with_replies(database: Database, jobs: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """By job, the verdict and the reply that it was read from, or None where the reply has no body."""
    verdicts = {row.job: row for row in queries.rows_among(database, VerdictRow, "job", jobs)}
    accepted = [seq for row in verdicts.values() for seq in json.loads(row.attempts)]
    attempts = queries.rows_among(database, AttemptRow, "seq", accepted)
    names = {row.job: row.reply for row in attempts if row.reply}
    bodies = texts_among(database, names.values())
    return {
        job: (row.content, bodies.get(names.get(keys.paid_key(job), ""))) for job, row in verdicts.items()
    }


def _check_judges(what: str, pairings: Pairings) -> None:
    lineup = pairings.lineup
    for draft in lineup.contenders:
        needs_one = draft.meets_format and bool(pairings.terms[draft.id.task].gates)
        if needs_one != (draft.gate_judge is not None) or draft.gate_judge in lineup.recused[draft.id.writer]:
            raise MismatchError(f"{what}: the gates of {draft.id} were not checked as its version requires.")
    for pair in lineup.pairs:
        a, b = (each.id for each in lineup.sides(pair))
        proper = (pairings.seats.keys() & set(pair.judges)) - {
            *lineup.recused[a.writer],
            *lineup.recused[b.writer],
        }
        if not len(proper) == len(pair.judges) == pairings.version.arena.judges:
            raise MismatchError(
                f"{what}: {a} against {b} does not have the judges that its version requires."
            )


def _comparable(version: Version, board: Count) -> Json:
    """Without wording, which a later release may improve, and spending, which moves no rating."""
    fields: dict[str, Any] = {"voters": True, "votes": True, "failed": True}
    if version.arena_method.rating == ARENA_RATING_VERSION:
        fields |= dict.fromkeys([*ArenaBoard.model_fields, "excluded", "both_need_work"], True)
    return board.model_dump(include=fields, exclude=WORDING)
