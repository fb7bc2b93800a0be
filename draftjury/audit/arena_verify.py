"""Making each of an arena's boards again, from the judges' raw replies or from people's ballots."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from draftjury.arena.docket import Ask, Docket
from draftjury.arena.lineup import Lineup, measured
from draftjury.arena.poll import Poll
from draftjury.arena.ratings.board import WORDING, ArenaBoard
from draftjury.arena.results import judged_board
from draftjury.arena.snapshots import Count, data_hash, read_snapshot, result_hash
from draftjury.arena.tally import cast_votes, voted_board
from draftjury.audit.difference import MismatchError, expect_same
from draftjury.elo.arena_settings import ARENA_RATING_VERSION
from draftjury.errors import IncompleteError
from draftjury.frozen import Json
from draftjury.judges import gates, pairwise, wording
from draftjury.judges.settings import JudgeSettings
from draftjury.metrics.format_rules import FORMAT_VERSION
from draftjury.metrics.measure import MEASURE_VERSION
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.routes import chat_route
from draftjury.scoring.history import load_version
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, SnapshotRow, VerdictRow
from draftjury.store.texts import text_or_none, texts_among
from draftjury.versions.version import Version

_VERDICTS_PER_STEP = 500


def has_current_format(version: Version) -> bool:
    return (version.measures, version.format_method) == (MEASURE_VERSION, FORMAT_VERSION)


@dataclass
class ArenaReplay:
    """Reads each verdict's reply once, however many boards use it."""

    database: Database
    is_bundle: bool
    verdicts: dict[str, str] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)
    """The verdicts checked by hash alone: another release asked or read them, or their reply is withheld."""

    def check_boards(self) -> dict[int, str]:
        """The root hash of each board, by number."""
        numbers = queries.column(self.database, SnapshotRow, "number")
        rows = (row for number in numbers for row in queries.rows(self.database, SnapshotRow, number=number))
        return {row.number: self._check_board(row) for row in rows}

    def _check_board(self, row: SnapshotRow) -> str:
        what, version = f"Arena board {row.number}", load_version(self.database, row.version)
        stored = read_snapshot(self.database, row)
        inputs = (Lineup if row.voters == "models" else Poll).model_validate_json(row.inputs)
        try:
            if isinstance(inputs, Lineup):
                again = self._judged(what, Docket(version, inputs))
            else:
                again = voted_board(version, inputs, cast_votes(self.database, version, inputs))
        except IncompleteError as error:
            raise MismatchError(f"{what} cannot be made again. {error}") from None
        expect_same(what, _comparable(version, stored), _comparable(version, again))
        published = stored.published
        expect_same(
            f"The hashes of {what.lower()}",
            [published.version_hash, published.data_hash, published.result_hash],
            [version.hash, data_hash(inputs), result_hash(stored)],
        )
        return published.root_hash

    def _judged(self, what: str, docket: Docket) -> Count:
        _check_judges(what, docket)
        self._check_drafts(docket)
        method = docket.version.arena_method
        self._replay(docket, docket.gate_asks(), same_prompt=method.gate_prompt == gates.prompt_hash())
        pairs = docket.pair_asks(docket.passed(self.verdicts))
        self._replay(docket, pairs, same_prompt=method.pair_prompt == pairwise.prompt_hash())
        return judged_board(docket, self.verdicts)

    def _check_drafts(self, docket: Docket) -> None:
        unchecked: dict[str, Any] = {"gate_judge": True, "format": {"__all__": {"finding"}}}
        for was in docket.lineup.contenders:
            if (text := text_or_none(self.database, was.text)) is None:
                raise MismatchError(f"The draft {was.id} is missing.")
            if has_current_format(docket.version):
                now = measured(
                    docket.version, docket.lineup.inputs.tasks[was.id.task], was.id, was.text, text
                )
                expect_same(
                    f"The format of {was.id}", *(each.model_dump(exclude=unchecked) for each in (was, now))
                )

    def _replay(self, docket: Docket, asks: Sequence[Ask], *, same_prompt: bool) -> None:
        text_of = lru_cache(maxsize=256)(partial(text_or_none, self.database))
        fresh = [ask for ask in asks if ask.key not in self.verdicts]
        routes = {
            judge: chat_route(JudgeSettings.model_validate(docket.seats[judge].settings), {})
            for judge in {ask.judge for ask in fresh}
            if same_prompt and docket.seats[judge].identity.get("reader") == wording.READER_VERSION
        }
        for start in range(0, len(fresh), _VERDICTS_PER_STEP):
            step = fresh[start : start + _VERDICTS_PER_STEP]
            stored = _with_replies(self.database, [ask.key for ask in step])
            for ask in step:
                content, reply = stored.get(ask.key, (None, None))
                if content is None or (reply is None and not self.is_bundle):
                    raise MismatchError(f"The {ask.label}, or its reply, is missing.")
                self.verdicts[ask.key] = content
                if reply is None or ask.judge not in routes:
                    self.unread.add(ask.key)
                else:
                    call = docket.call(ask, routes[ask.judge], text_of)
                    _check_verdict(f"The {ask.label}", call, content, reply)


def _with_replies(database: Database, jobs: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """By job, the verdict and the reply that it was read from, or None where the reply has no body."""
    verdicts = {row.job: row for row in queries.rows_among(database, VerdictRow, "job", jobs)}
    accepted = [seq for row in verdicts.values() for seq in json.loads(row.attempts)]
    attempts = queries.rows_among(database, AttemptRow, "seq", accepted)
    names = {row.job: row.reply for row in attempts if row.reply}
    bodies = texts_among(database, names.values())
    return {job: (row.content, bodies.get(names[job])) for job, row in verdicts.items() if job in names}


def _check_verdict(what: str, call: gates.GateCall | pairwise.PairCall, content: str, reply: str) -> None:
    try:
        again = call.read(reply)
    except UnusableReplyError as error:
        raise MismatchError(f"{what}: its reply holds no valid answer. {error}") from None
    if (stored := type(again).model_validate_json(content)) != again:
        expect_same(what, stored.model_dump(), again.model_dump())


def _check_judges(what: str, docket: Docket) -> None:
    lineup = docket.lineup
    for draft in lineup.contenders:
        needs_one = draft.meets_format and bool(docket.terms[draft.id.task].gates)
        if needs_one != (draft.gate_judge is not None) or draft.gate_judge in lineup.recused[draft.id.writer]:
            raise MismatchError(f"{what}: the gates of {draft.id} were not checked as its version requires.")
    for pair in lineup.pairs:
        a, b = (each.id for each in lineup.sides(pair))
        proper = (docket.seats.keys() & set(pair.judges)) - {
            *lineup.recused[a.writer],
            *lineup.recused[b.writer],
        }
        if not len(proper) == len(pair.judges) == docket.version.arena.judges:
            raise MismatchError(
                f"{what}: {a} against {b} does not have the judges that its version requires."
            )


def _comparable(version: Version, board: Count) -> Json:
    """Without wording, which a later release may improve, and spending, which moves no rating."""
    fields: dict[str, Any] = {"voters": True, "votes": True, "failed": True}
    if version.arena_method.rating == ARENA_RATING_VERSION:
        fields |= dict.fromkeys([*ArenaBoard.model_fields, "excluded", "both_need_work"], True)
    return board.model_dump(include=fields, exclude=WORDING)
