"""Dealing a ballot and voting on it. Each function runs inside a write, so two tabs cannot vote twice."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations
from random import Random

from draftjury.arena.ballots import (
    DROPPED,
    NAMES,
    Choice,
    Deal,
    DealtDraft,
    Stage,
    StoredBallot,
    deal,
    draft_stamp,
    load_ballots,
    placings,
)
from draftjury.errors import InputError
from draftjury.frozen import Frozen
from draftjury.scoring.inputs import Entry, StoredTask
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import BallotRow, ChoiceRow, ShowingRow
from draftjury.store.texts import load_text, text_or_none
from draftjury.text.markup import without_hidden
from draftjury.text.speech import spoken

_NOT_YOURS = "That is not one of your ballots. Go on to your next one."


@dataclass(frozen=True)
class _History:
    compared: set[frozenset[str | None]]
    """The pairs of texts that this reviewer has voted on or skipped."""
    meetings: Counter[frozenset[str]]
    """How often each two writers have shared anyone's ballot."""

    def hand(self, drafts: Sequence[Entry], size: int) -> list[Entry] | None:
        for leader in drafts:
            hand = [leader]
            while len(hand) < size and (fitting := [each for each in drafts if self._fits(each, hand)]):
                hand.append(min(fitting, key=lambda each: self._met(each, hand)))
            if len(hand) == size:
                return hand
        return None

    def _fits(self, draft: Entry, hand: Sequence[Entry]) -> bool:
        return all(
            draft.id.writer != held.id.writer
            and draft.text != held.text
            and frozenset((draft.text, held.text)) not in self.compared
            for held in hand
        )

    def _met(self, draft: Entry, hand: Sequence[Entry]) -> int:
        return sum(self.meetings[frozenset((draft.id.writer, held.id.writer))] for held in hand)


def named_texts(ballots: Sequence[StoredBallot]) -> set[str]:
    """The drafts whose writers these ballots have revealed."""
    return {text for ballot in ballots if NAMES in ballot.showings for text in ballot.deal.drafts}


def choose_drafts(
    pool: Sequence[Entry],
    stored: Mapping[str, StoredTask],
    ballots: Sequence[StoredBallot],
    reviewer: int,
    size: int,
    chance: Random,
) -> list[Entry] | None:
    """`size` writers' drafts for one task, from among those that have had the fewest votes.

    A reviewer never gets the same two drafts again unless their task has changed, nor a draft whose writer
    they have been told.
    """
    own = [ballot for ballot in ballots if ballot.row.reviewer == reviewer]
    named = named_texts(own)
    texts = {draft_stamp(stored[each.id.task], each.id.writer, each.text): each.text for each in pool}
    history = _History(
        {
            frozenset(texts.get(ballot.deal.stamp(text)) for text in (match.a, match.b))
            for ballot in own
            for match in filter(
                None, [*ballot.results, ballot.pending if DROPPED in ballot.showings else None]
            )
        },
        Counter(
            frozenset((one.id.writer, other.id.writer))
            for ballot in ballots
            for one, other in combinations(ballot.deal.drafts.values(), 2)
        ),
    )
    seen, dealt = (
        Counter[str | None](name for ballot in some for name in (ballot.deal.task.id, *ballot.deal.drafts))
        for some in (own, ballots)
    )
    tasks = defaultdict(list)
    for entry in sorted(pool, key=lambda entry: (seen[entry.text], dealt[entry.text], chance.random())):
        if entry.text not in named:
            tasks[entry.id.task].append(entry)
    hands = (
        history.hand(tasks[task], size) for task in sorted(tasks, key=lambda task: (seen[task], dealt[task]))
    )
    return next(filter(None, hands), None)


class BlindMatch(Frozen):
    """All that a reviewer sees. Nothing here tells who wrote a draft."""

    id: str
    ballot: str
    stage: Stage
    step: int
    steps: int
    brief: str
    a: str
    b: str
    commitment: str
    """The hash of the seed that `Reveal` gives, which fixed the positions and tiebreaks in advance."""
    is_replacement: bool = False
    """Whether it has just taken the place of a ballot whose drafts or task changed."""


class Receipt(Frozen):
    """That a vote was recorded, and whether it ended its ballot."""

    ballot: str
    complete: bool


class Placed(Frozen):
    place: int
    writer: str
    draft: str
    text: str


class RevealedMatch(Frozen):
    """`a` and `b` are writers."""

    stage: Stage
    a: str
    b: str
    choice: Choice
    both_need_work: bool


class Reveal(Frozen):
    """The writers behind a finished ballot, and how each was placed."""

    ballot: str
    task: str
    placings: tuple[Placed, ...]
    matches: tuple[RevealedMatch, ...]
    seed: str


def clock() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def open_ballot(database: Database, reviewer: int) -> StoredBallot | None:
    last = queries.newest(database, BallotRow, reviewer=reviewer)
    ballot = None if last is None else _ballot(database, reviewer, last.id)
    return ballot if ballot and ballot.is_open else None


def is_outdated(ballot: StoredBallot, pool: Sequence[Entry], tasks: Mapping[str, StoredTask]) -> bool:
    """Whether a draft on it, or its task, has changed or gone, so that votes on it could not count."""
    task = ballot.deal.task.id
    current = {draft_stamp(tasks[task], each.id.writer, each.text) for each in pool if each.id.task == task}
    return not current.issuperset(map(ballot.deal.stamp, ballot.deal.drafts))


def drop_ballot(database: Database, reviewer: int, name: str) -> None:
    if (ballot := _ballot(database, reviewer, name)).is_open:
        _showing(database, ballot, DROPPED)


def deal_ballot(
    database: Database,
    reviewer: int,
    size: int,
    pool: Sequence[Entry],
    tasks: Mapping[str, StoredTask],
    labs: Mapping[str, str],
) -> StoredBallot | None:
    hand = choose_drafts(pool, tasks, load_ballots(database), reviewer, size, secrets.SystemRandom())
    if hand is None:
        return None
    drafts = {
        text: DealtDraft(
            id=entry.id,
            text=text,
            words=spoken(load_text(database, text), tasks[entry.id.task].layout).words,
            lab=labs.get(entry.id.writer),
        )
        for entry in hand
        if (text := entry.text)
    }
    name = secrets.token_hex(12)
    dealt = Deal(task=tasks[hand[0].id.task], bracket=deal(secrets.token_hex(), name, drafts), drafts=drafts)
    row = BallotRow(id=name, reviewer=reviewer, created=clock(), content=dealt.model_dump_json())
    append(database, [(f"ballot {name} of reviewer {reviewer}", row)])
    return StoredBallot(row, dealt, {}, ())


def show(database: Database, ballot: StoredBallot) -> BlindMatch | None:
    """The ballot's next match. Showing it again does not restart its clock."""
    if (match := ballot.pending) is None:
        return None
    step = len(ballot.choices)
    return BlindMatch(
        id=_showing(database, ballot, step).id,
        ballot=ballot.row.id,
        stage=match.stage,
        step=step + 1,
        steps=ballot.deal.bracket.length,
        brief=without_hidden(text_or_none(database, ballot.deal.task.brief) or ""),
        a=without_hidden(load_text(database, match.a)),
        b=without_hidden(load_text(database, match.b)),
        commitment=ballot.deal.bracket.commitment,
    )


def choose(database: Database, reviewer: int, match: str, choice: Choice, both_need_work: bool) -> Receipt:
    """The same choice sent again, as by a double click, changes nothing."""
    showing = queries.newest(database, ShowingRow, id=_plain(match))
    if showing is None or showing.match in (NAMES, DROPPED):
        raise InputError(_NOT_YOURS)
    ballot = _ballot(database, reviewer, showing.ballot)
    if showing.match < len(ballot.choices):
        made = ballot.choices[showing.match]
        if (made.choice, made.both_need_work) != (choice, both_need_work):
            raise InputError(
                "You have voted on this pair already, and a vote is final. Go on to the next one."
            )
    elif not ballot.is_open:
        raise InputError("This ballot was skipped, or its drafts have changed. Go on to the next one.")
    else:
        row = ChoiceRow(
            showing=match,
            ballot=showing.ballot,
            choice=choice,
            both_need_work=both_need_work,
            created=clock(),
        )
        append(
            database, [(f"vote {showing.match + 1} on ballot {showing.ballot} of reviewer {reviewer}", row)]
        )
    return Receipt(ballot=showing.ballot, complete=showing.match + 1 == ballot.deal.bracket.length)


def reveal(database: Database, reviewer: int, name: str) -> Reveal:
    ballot = _ballot(database, reviewer, name)
    drafts, unfinished = ballot.deal.drafts, open_ballot(database, reviewer)
    if not ballot.is_complete or (unfinished and not drafts.keys().isdisjoint(unfinished.deal.drafts)):
        raise InputError(
            "The names stay hidden while you are voting on these drafts. Finish your ballot first."
        )
    _showing(database, ballot, NAMES)
    return Reveal(
        ballot=name,
        task=ballot.deal.task.id,
        placings=tuple(
            Placed(
                place=place,
                writer=drafts[text].id.writer,
                draft=drafts[text].id.draft,
                text=without_hidden(load_text(database, text)),
            )
            for text, place in placings(ballot.deal.bracket, ballot.picks).items()
        ),
        matches=tuple(
            RevealedMatch(
                stage=result.stage,
                a=drafts[result.a].id.writer,
                b=drafts[result.b].id.writer,
                choice=result.choice,
                both_need_work=row.both_need_work,
            )
            for result, row in zip(ballot.results, ballot.choices, strict=True)
        ),
        seed=ballot.deal.bracket.seed,
    )


def _ballot(database: Database, reviewer: int, name: str) -> StoredBallot:
    found = load_ballots(database, id=_plain(name), reviewer=reviewer)
    if not found:
        raise InputError(_NOT_YOURS)
    return found[0]


def _plain(name: str) -> str:
    """An id comes from a browser, and a database refuses some characters outright."""
    return name if name.isalnum() else ""


def _showing(database: Database, ballot: StoredBallot, match: int) -> ShowingRow:
    if match in ballot.showings:
        return ballot.showings[match]
    row = ShowingRow(id=secrets.token_hex(12), ballot=ballot.row.id, match=match, created=clock())
    what = {NAMES: "the names", DROPPED: "no more matches"}.get(match, f"match {match + 1}")
    append(database, [(f"showing of {what} on ballot {row.ballot}", row)])
    return row
