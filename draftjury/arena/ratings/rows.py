"""The rows of a ranking, overall or in one category."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from draftjury.arena.ratings.board import ArenaRow, Ranking, Share, UnrankedWriter
from draftjury.arena.ratings.clusters import Clusters, choose
from draftjury.arena.ratings.games import Games, Whole, joint
from draftjury.arena.ratings.groups import Group, membership, played, split
from draftjury.datasets.vote_table import REASON_SEPARATOR, TIE, UNKNOWN, A, B, VoteTable
from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.bradley_terry import as_rating
from draftjury.elo.cells import Integers
from draftjury.elo.head_to_head import wilson
from draftjury.elo.places import places
from draftjury.elo.refits import spread

_REASONS_KEPT = 20


def share(count: float, of: int, confidence: float) -> Share | None:
    if not of:
        return None
    low, high = (round(float(end), 6) for end in wilson(np.array(count / of), np.array(of), confidence))
    return Share(count=float(count), of=int(of), share=float(count / of), low=low, high=high)


def ranking(
    votes: VoteTable, counted: Integers, games: Games, groups: Sequence[Group], settings: ArenaSettings
) -> Ranking:
    """`counted` has the rows of `votes` that became these games."""
    names = votes.writer.values
    record, passing = _records(games, len(names)), _records(games.where(~games.gated), len(names))
    passed, checked = _pass_counts(votes, counted)
    reasons = _reasons(votes, counted)
    decided = games.decided()
    parts = [decided.where(rows) for rows in split(membership(groups, len(names))[decided.first])]
    clusters = [choose(part, settings) for part in parts]
    rows = []
    for number, (group, part, own) in enumerate(zip(groups, parts, clusters, strict=True), start=1):
        for writer, figures in _standings(group, part, own, settings):
            wins, losses, ties, neither = record[writer].tolist()
            total = wins + losses + ties + neither
            points = passing[writer, A] + passing[writer, TIE] / 2
            rows.append(
                ArenaRow(
                    **figures,
                    writer=names[writer],
                    group=number,
                    win_rate=(wins + ties / 2) / total,
                    games=total,
                    wins=wins,
                    losses=losses,
                    ties=ties,
                    neither=neither,
                    pass_rate=share(passed[writer], checked[writer], settings.confidence),
                    passing_win_rate=share(
                        points, checked.any() * passing[writer].sum(), settings.confidence
                    ),
                    reasons=dict(reasons.get(writer, [])),
                )
            )
    ranked = {row.writer for row in rows}
    return Ranking(
        rows=tuple(rows),
        unranked=tuple(
            UnrankedWriter(writer=names[writer], reason="Neither draft won in any of its games.")
            for writer in np.flatnonzero(record.any(axis=1))
            if names[writer] not in ranked
        ),
        groups=tuple(tuple(names[writer] for writer in group.writers) for group in groups),
        games=len(games),
        cluster=clusters[0].name if clusters else "game",
        clusters=clusters[0].counts if clusters else {},
    )


def _standings(
    group: Group, games: Games, clusters: Clusters, settings: ArenaSettings
) -> list[tuple[int, dict[str, float]]]:
    """Each writer, best first, with the figures that come of the fit."""
    doubt, rating = (
        spread(played(games, group.writers), clusters.clusterings, settings),
        as_rating(group.logs),
    )
    strength = np.exp(group.logs - group.logs.max())
    columns = {
        "rank": places(rating)[0],
        "rating": rating,
        "rating_low": np.minimum(as_rating(doubt.low), rating),
        "rating_high": np.maximum(as_rating(doubt.high), rating),
        "strength": np.round(strength / strength.sum(), 9),
        "top_k_chance": doubt.top_chance,
    }
    return [
        (int(group.writers[at]), {name: column[at].item() for name, column in columns.items()})
        for at in np.argsort(-rating, kind="stable")
    ]


def _records(games: Games, writers: int) -> Integers:
    """Each writer's wins, losses, ties and neithers."""

    def of(side: Whole) -> Integers:
        return np.bincount(4 * side + games.outcome, minlength=4 * writers).reshape(writers, 4)

    return of(games.first) + of(games.second)[:, [1, 0, 2, 3]]


def _pass_counts(votes: VoteTable, counted: Integers) -> tuple[Integers, Integers]:
    """Each writer's drafts that passed, and that were checked. A draft counts only once."""
    side, row = np.nonzero(votes.passed.take(counted, axis=1) != UNKNOWN)
    row = counted[row]
    writer, passed, task = votes.writer.codes[side, row], votes.passed[side, row], votes.task.codes[row]
    draft = joint(writer, task, votes.draft.codes[side, row], passed, np.where(task > 0, 0, row))
    once = np.unique(draft, return_index=True)[1]
    size = len(votes.writer.values)
    return np.bincount(writer[once][passed[once] == 1], minlength=size), np.bincount(
        writer[once], minlength=size
    )


def _reasons(votes: VoteTable, counted: Integers) -> dict[int, list[tuple[str, int]]]:
    given = counted[(votes.winner[counted] <= B) & (votes.reasons.codes[counted] > 0)]
    winners = votes.writer.codes[votes.winner[given], given]
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for writer, code in zip(winners.tolist(), votes.reasons.codes[given].tolist(), strict=True):
        counts[writer].update(set(votes.reasons.values[code].split(REASON_SEPARATOR)))
    return {
        writer: sorted(own.items(), key=lambda each: (-each[1], each[0]))[:_REASONS_KEPT]
        for writer, own in counts.items()
    }
