"""People's ballots, of a blind pair or a bracket of four: what was dealt, shown and chosen."""

import hmac
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from pydantic import Field

from draftjury.datasets.model import DraftId
from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.hashing import canonical_json, hash_text
from draftjury.scoring.inputs import StoredTask
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BallotRow, ChoiceRow, ShowingRow
from draftjury.versions import keys

Choice = Literal["a", "b", "tie"]
Stage = Literal["pair", "first semifinal", "second semifinal", "third place", "final"]

NAMES = -1
"""The `match` of a showing that revealed the writers."""
DROPPED = -2
"""The `match` of a showing that ended a ballot early: it was skipped, or its drafts or task changed."""


class Bracket(Frozen):
    """The seed fixes every position and tiebreak. Keep it from the voter until the end."""

    seed: str = Field(repr=False)
    drafts: tuple[str, ...]

    @property
    def commitment(self) -> str:
        """Safe to show before the first vote. It proves later that the tiebreaks were already fixed."""
        return hash_text(self.seed)

    @property
    def length(self) -> int:
        return 1 if len(self.drafts) == 2 else 4


class Match(Frozen):
    """`a` is shown first."""

    stage: Stage
    a: str
    b: str


class Result(Match):
    """After a tie, `ahead` comes of the tiebreak. Ratings use `choice` alone, so that is never a win."""

    choice: Choice
    ahead: str
    behind: str


def deal(key: str, ballot: str, drafts: Collection[str]) -> Bracket:
    """Place two or four drafts. `key` is the arena's secret, and `ballot` differs for each ballot."""
    if len(drafts) not in (2, 4) or len(set(drafts)) < len(drafts):
        raise InputError(
            f"A ballot needs two or four different drafts, not {len(set(drafts))} in {len(drafts)}."
        )
    seed = _keyed(key, ballot, *sorted(drafts))
    return Bracket(seed=seed, drafts=_shuffled(seed, "draw", drafts))


def next_match(bracket: Bracket, choices: Sequence[Choice]) -> Match | None:
    """The match to show after these choices, or None when the ballot is complete."""
    done = results(bracket, choices)
    return _match_after(bracket, done) if len(done) < bracket.length else None


def results(bracket: Bracket, choices: Sequence[Choice]) -> tuple[Result, ...]:
    if len(choices) > bracket.length:
        raise InputError("This ballot is already complete. Start another.")
    done: list[Result] = []
    for choice in choices:
        match = _match_after(bracket, done)
        orders = {"a": (match.a, match.b), "b": (match.b, match.a)}
        ahead, behind = orders.get(choice) or _shuffled(bracket.seed, "tiebreak", (match.a, match.b))
        done.append(Result(**dict(match), choice=choice, ahead=ahead, behind=behind))
    return tuple(done)


def placings(bracket: Bracket, choices: Sequence[Choice]) -> dict[str, int]:
    """Each draft's place, best first; a tie shares one. Empty until the end, when names may be shown."""
    done = results(bracket, choices)
    if len(done) < bracket.length:
        return {}
    places: dict[str, int] = {}
    for best, result in zip((1, 3), reversed(done), strict=False):
        places |= {result.ahead: best, result.behind: best + (result.choice != "tie")}
    return places


def _match_after(bracket: Bracket, done: Sequence[Result]) -> Match:
    stage: Stage
    drafts: Iterable[str]
    if bracket.length == 1:
        stage, drafts = "pair", bracket.drafts
    elif not done:
        stage, drafts = "first semifinal", bracket.drafts[:2]
    elif len(done) == 1:
        stage, drafts = "second semifinal", bracket.drafts[2:]
    elif len(done) == 2:
        stage, drafts = "third place", (done[0].behind, done[1].behind)
    else:
        stage, drafts = "final", (done[0].ahead, done[1].ahead)
    a, b = _shuffled(bracket.seed, stage, drafts)
    return Match(stage=stage, a=a, b=b)


def _shuffled(seed: str, purpose: str, drafts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(drafts, key=lambda draft: _keyed(seed, purpose, draft)))


def _keyed(key: str, *parts: str) -> str:
    return hmac.digest(key.encode(), canonical_json(parts).encode(), "sha256").hex()


class DealtDraft(Frozen):
    id: DraftId
    text: str
    words: int
    lab: str | None


class Deal(Frozen):
    task: StoredTask
    bracket: Bracket
    drafts: dict[str, DealtDraft]
    """By the hash of the text, which is how the bracket knows them."""

    def stamp(self, text: str) -> str:
        return draft_stamp(self.task, self.drafts[text].id.writer, text)


def task_stamp(task: StoredTask) -> str:
    return keys.task_stamp(task.id, task.hashes)


def draft_stamp(task: StoredTask, writer: str, text: str | None) -> str:
    return keys.draft_stamp(task_stamp(task), writer, text)


@dataclass(frozen=True)
class StoredBallot:
    row: BallotRow
    deal: Deal
    showings: dict[int, ShowingRow]
    """By match, from 0."""
    choices: Sequence[ChoiceRow]

    @property
    def picks(self) -> list[Choice]:
        return [cast(Choice, row.choice) for row in self.choices]

    @property
    def results(self) -> tuple[Result, ...]:
        return results(self.deal.bracket, self.picks)

    @property
    def is_complete(self) -> bool:
        return len(self.choices) == self.deal.bracket.length

    @property
    def is_open(self) -> bool:
        return not self.is_complete and DROPPED not in self.showings

    @property
    def pending(self) -> Match | None:
        return next_match(self.deal.bracket, self.picks)


def load_ballots(database: Database, *, through: int | None = None, **equal: object) -> list[StoredBallot]:
    """Oldest first, as they stood at the record numbered `through`."""
    last = through or float("inf")
    rows = [row for row in queries.rows(database, BallotRow, **equal) if row.seq <= last]
    ids = [row.id for row in rows]
    showings: dict[str, dict[int, ShowingRow]] = defaultdict(dict)
    choices = defaultdict(list)
    for showing in queries.rows_among(database, ShowingRow, "ballot", ids):
        if showing.seq <= last:
            showings[showing.ballot][showing.match] = showing
    for choice in queries.rows_among(database, ChoiceRow, "ballot", ids):
        if choice.seq <= last:
            choices[choice.ballot].append(choice)
    return [
        StoredBallot(row, Deal.model_validate_json(row.content), showings[row.id], choices[row.id])
        for row in rows
    ]
