"""Choosing the drafts of a person's next ballot."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random

from draftjury.arena.ballots import NAMES, StoredBallot, draft_stamp
from draftjury.scoring.assignment import StoredTask
from draftjury.scoring.entries import Entry


@dataclass(frozen=True)
class _History:
    compared: set[frozenset[str | None]]
    """The pairs of texts that this reviewer has voted on."""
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
    named = {text for ballot in own if NAMES in ballot.showings for text in ballot.deal.drafts}
    texts = {draft_stamp(stored[each.id.task], each.id.writer, each.text): each.text for each in pool}
    history = _History(
        {
            frozenset(texts.get(ballot.deal.stamp(text)) for text in (result.a, result.b))
            for ballot in own
            for result in ballot.results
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
