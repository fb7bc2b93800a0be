"""The one way from votes to an arena's board."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from draftjury.arena.bias import JUDGES_REPORTED, judge_figures, share
from draftjury.arena.board import ArenaBoard, ArenaRow, CategoryRanking, HeadToHead, Ranking, UnrankedWriter
from draftjury.arena.games import (
    Clusters,
    Flags,
    Games,
    Group,
    Whole,
    check_cluster,
    choose,
    contradicts_gates,
    fit_groups,
    joint,
    membership,
    numbered,
    play,
    played,
    split,
    too_few_games,
)
from draftjury.datasets.files import check_writers
from draftjury.datasets.model import Vote
from draftjury.datasets.votes import NEITHER, REASON_SEPARATOR, TIE, UNKNOWN, A, B, VoteTable, vote_table
from draftjury.elo.arrays import Floats, Integers, places
from draftjury.elo.bradley_terry import ConvergenceError, against, as_rating, holm, sign_test, spread, wilson
from draftjury.elo.standings import ArenaSettings
from draftjury.frozen import Json
from draftjury.wording import counted as so_many
from draftjury.wording import some_of

_CATEGORIES_RANKED = 50
_FEW_CLUSTERS = 10

_REASONS_KEPT = 20

WRITERS_COMPARED = 200

_NO_WINNER = "Neither draft won in any of its games."
_TOO_FEW = "It has met no writer with enough games to be rated against."


def rank_votes(votes: Iterable[Vote] | VoteTable, settings: ArenaSettings) -> ArenaBoard:
    """The same votes and settings give the same board, in any order and on any machine."""
    table = votes if isinstance(votes, VoteTable) else vote_table(votes)
    names = table.writer.values
    check_writers(len(names) - 1, "The arena")
    invalid, alone = contradicts_gates(table), table.writer.codes[0] == table.writer.codes[1]
    counted = np.flatnonzero(~invalid & ~alone)
    joined, games, provisional = _games(table, counted, settings)
    check_cluster(games, settings)
    groups = _fitted(games, provisional, table, settings)
    overall = ranking(table, counted, games, groups, settings)
    seen = {"", *(each.writer for each in overall.rows), *(each.writer for each in overall.unranked)}
    idle = [
        UnrankedWriter(writer=name, reason="None of its votes counts.") for name in names if name not in seen
    ]
    unit, records = head_to_head(games, names, overall.rows, settings)
    judges, all_judges = judge_figures(
        table,
        counted[~np.logical_or(*provisional[table.writer.codes])[counted]],
        _without(joined, provisional),
        _without(games, provisional),
        groups,
        settings,
    )
    categories, left_out = _categories(table, counted, games, provisional, settings)
    board = ArenaBoard(
        **dict(overall, unranked=(*overall.unranked, *idle)),
        settings=settings,
        votes=len(table.winner),
        invalid_votes=int(invalid.sum()),
        inconsistent_games=int(games.inconsistent.sum()),
        categories=categories,
        head_to_head=records,
        head_to_head_unit=unit,
        judges=judges,
        all_judges=all_judges,
        notes=(),
    )
    notes = (
        *_warnings(board),
        *_omissions(board, table, int((alone & ~invalid).sum())),
        *left_out,
        *table.notes,
    )
    return board.model_copy(update={"notes": notes})


def _games(votes: VoteTable, counted: Integers, settings: ArenaSettings) -> tuple[Games, Games, Flags]:
    """The games with both orders joined, the games that are rated, and the provisional writers."""
    rated = 0 if settings.both_orders == "one game" else 1
    both = play(votes, counted, np.zeros(len(votes.writer.values), bool))
    provisional = too_few_games(both[rated], len(votes.writer.values), settings)
    if provisional.any():  # A newcomer's lone vote must not keep the others' two orders apart.
        both = play(votes, counted, provisional)
    return both[0], both[rated], provisional


def _without(games: Games, provisional: Flags) -> Games:
    return games.where(games.avoiding(provisional)) if provisional.any() else games


def _fitted(games: Games, provisional: Flags, votes: VoteTable, settings: ArenaSettings) -> list[Group]:
    names = votes.writer.values
    met = played(_without(games, provisional).decided(), np.arange(len(names))).met
    return fit_groups(met, names, settings)


def _categories(
    votes: VoteTable, counted: Integers, games: Games, provisional: Flags, settings: ArenaSettings
) -> tuple[tuple[CategoryRanking, ...], list[str]]:
    """A ranking for each of the largest categories, and notes on those that have none."""
    parts = [rows for rows in split(games.category) if games.category[rows[0]]]
    rankings, notes = [], []
    if len(parts) > _CATEGORIES_RANKED:
        notes.append(
            f"Of {len(parts):,} categories, the {_CATEGORIES_RANKED} with the most games are ranked."
        )
    for rows in sorted(parts, key=len, reverse=True)[:_CATEGORIES_RANKED]:
        own, code = games.where(rows), games.category[rows[0]]
        try:
            few = too_few_games(_without(own, provisional), len(provisional), settings)
            groups = _fitted(own, provisional | few, votes, settings)
        except ConvergenceError as error:
            notes.append(f'The category "{votes.category.values[code]}" is not ranked. {error}')
            continue
        ranked = ranking(votes, counted[votes.category.codes[counted] == code], own, groups, settings)
        rankings.append(CategoryRanking(**dict(ranked), category=votes.category.values[code]))
    return tuple(sorted(rankings, key=lambda each: each.category)), notes


def _warnings(board: ArenaBoard) -> Iterator[str]:
    if len(board.groups) > 1:
        yield (
            f"{len(board.groups):,} groups of writers never met, and are ranked apart: "
            f"{some_of([f'({some_of(group)})' for group in board.groups])}. Ratings compare only within one."
        )
    if provisional := [row.writer for row in board.rows if row.provisional]:
        yield (
            f"Provisional, with fewer than {board.settings.min_games:,} games: {some_of(provisional)}. "
            "A provisional writer is placed after the others, and its games do not move their ratings."
        )
    if board.rows:
        units = " and ".join(so_many(count, kind) for kind, count in board.clusters.items())
        whose = "The first group's intervals" if len(board.groups) > 1 else "The intervals"
        said = f"{whose} come from {board.settings.refits:,} refits, resampling {units}."
        if board.cluster == "game":
            yield f"{said} They are too narrow if games share tasks or voters that the votes do not name."
        elif board.cluster == "pair":
            yield f"{said} They hold for these drafts, not for other tasks."
        elif min(board.clusters.values()) < _FEW_CLUSTERS:
            yield f"{said} With so few, they are wide."
        else:
            yield said
    for judge in board.judges or filter(None, [board.all_judges]):
        if judge.position_biased and (first := judge.first_shown):
            who = f"The judge {judge.judge} is" if board.judges else "The votes are"
            yield f"{who} position-biased: the first shown won {first.count:,.0f} of {first.of:,} picks."


def _omissions(board: ArenaBoard, votes: VoteTable, against_self: int) -> Iterator[str]:
    if board.inconsistent_games:
        yield f"Games tied because the verdict changed with the order: {board.inconsistent_games:,}."
    if board.invalid_votes:
        yield f"Votes that contradict their gates, and count nowhere: {board.invalid_votes:,}."
    if against_self:
        yield f"Votes between a writer and itself, which count nowhere: {against_self:,}."
    if len(board.rows) > WRITERS_COMPARED:
        yield f"Head-to-head records are among the first {WRITERS_COMPARED} writers."
    if (judges := len(votes.judge.values) - 1) > JUDGES_REPORTED:
        yield f"Of {judges:,} judges, the {JUDGES_REPORTED} with the most votes have figures of their own."


def ranking(
    votes: VoteTable, counted: Integers, games: Games, groups: Sequence[Group], settings: ArenaSettings
) -> Ranking:
    """`counted` has the rows of `votes` that became these games."""
    names = votes.writer.values
    record, passing = _records(games, len(names)), _records(games.where(~games.gated), len(names))
    passed, checked = _pass_counts(votes, counted)
    reasons = _reasons(votes, counted)
    decided = games.decided()
    member = membership(groups, len(names))
    fitted = _without(decided, (member < 0) & record.any(axis=1))
    parts = [fitted.where(rows) for rows in split(member[fitted.first])]
    placed = _provisional(decided.where(~decided.avoiding(member < 0)), groups, member, settings)
    clusters = [choose(part, settings) for part in parts]
    rows = []
    for number, (group, part, own) in enumerate(zip(groups, parts, clusters, strict=True), start=1):
        for writer, figures in [*_standings(group, part, own, settings), *placed[number - 1]]:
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
            UnrankedWriter(
                writer=names[writer], reason=_TOO_FEW if record[writer, :NEITHER].any() else _NO_WINNER
            )
            for writer in np.flatnonzero(record.any(axis=1))
            if names[writer] not in ranked
        ),
        groups=tuple(
            tuple(names[writer] for writer in (*group.writers, *dict(own)))
            for group, own in zip(groups, placed, strict=True)
        ),
        games=len(games),
        cluster=clusters[0].name if clusters else "game",
        clusters=clusters[0].counts if clusters else {},
    )


def _standings(
    group: Group, games: Games, clusters: Clusters, settings: ArenaSettings
) -> list[tuple[int, Json]]:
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


def _provisional(
    games: Games, groups: Sequence[Group], member: Integers, settings: ArenaSettings
) -> list[list[tuple[int, Json]]]:
    """For each group, the writers outside the fit who met it most, rated against its ratings as they are."""
    games = games.where((member[games.first] >= 0) | (member[games.second] >= 0))
    is_first = member[games.first] < 0
    writer, opponent = np.where(is_first, (games.first, games.second), (games.second, games.first))
    points = np.where(games.outcome == TIE, 0.5, (games.outcome == A) == is_first)
    found: list[list[tuple[Floats, int]]] = [[] for _ in groups]
    for rows in split(writer):
        number = int(np.bincount(member[opponent[rows]]).argmax())
        group, rows = groups[number], rows[member[opponent[rows]] == number]
        opponents = group.logs[np.searchsorted(group.writers, opponent[rows])]
        evidence = min(choose(games.where(rows), settings).counts.values())
        logs = against(opponents, points[rows].sum(), evidence, settings.confidence)
        found[number].append((logs, int(writer[rows[0]])))
    return [_after(group, own) for group, own in zip(groups, found, strict=True)]


def _after(group: Group, provisional: list[tuple[Floats, int]]) -> list[tuple[int, Json]]:
    """Each provisional writer's figures, best first, from its log strength and bounds."""
    ratings = as_rating(np.array([logs[0] for logs, _ in provisional]))
    figures = [
        dict(zip(("rating", "rating_low", "rating_high"), as_rating(logs).tolist(), strict=True))
        | {"rank": len(group.writers) + place, "top_k_chance": None, "provisional": True}
        | {"strength": round(float(1 / np.exp(group.logs - logs[0]).sum()), 9)}
        for (logs, _), place in zip(provisional, places(ratings)[0].tolist(), strict=True)
    ]
    return [(provisional[at][1], figures[at]) for at in np.argsort(-ratings, kind="stable")]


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


def head_to_head(
    games: Games, names: Sequence[str], rows: Sequence[ArenaRow], settings: ArenaSettings
) -> tuple[str, tuple[HeadToHead, ...]]:
    """What the tests count, and the records among the highest writers.

    Three judges who agree on one task are one piece of evidence, so each cluster counts once, for its leader.
    """
    clusters = choose(games, settings)
    kind = min(clusters.counts, key=clusters.counts.__getitem__)
    order = {row.writer: place for place, row in enumerate(rows[:WRITERS_COMPARED])}
    place = np.array([order.get(name, -1) for name in names])
    kept = (place[games.first] >= 0) & (place[games.second] >= 0)
    first, second, outcome = place[games.first[kept]], place[games.second[kept]], games.outcome[kept]
    outcome = np.where((first > second) & (outcome <= B), B - outcome, outcome)
    higher, lower = np.minimum(first, second), np.maximum(first, second)
    pair = numbered(joint(higher, lower))
    sample = np.empty(pair.max(initial=-1) + 1, np.intp)
    sample[pair] = np.arange(len(pair))  # Any one game of each pair.
    record = np.bincount(4 * pair + outcome, minlength=4 * len(sample)).reshape(-1, 4)

    _, starts, unit = np.unique(
        joint(pair, clusters.units[kind][kept]), return_index=True, return_inverse=True
    )
    margin = np.bincount(unit, (outcome == A).astype(int) - (outcome == B))
    leads, trails = (
        np.bincount(pair[starts][side], minlength=len(sample)) for side in (margin > 0, margin < 0)
    )
    rate = (record[:, A] + record[:, TIE] / 2) / record.sum(axis=1)
    low, high = wilson(rate, np.bincount(pair[starts]), settings.confidence)
    p = sign_test(leads, trails)
    adjusted = holm(p)

    def verdicts(values: Floats) -> list[str]:
        clear = np.where(leads > trails, "a", "b")
        return list(np.where(values < 1 - settings.confidence, clear, "no_clear_winner").tolist())

    columns = {
        "a": [rows[at].writer for at in higher[sample]],
        "b": [rows[at].writer for at in lower[sample]],
        "wins": record[:, A].tolist(),
        "losses": record[:, B].tolist(),
        "ties": record[:, TIE].tolist(),
        "neither": record[:, NEITHER].tolist(),
        "win_rate": rate.tolist(),
        "low": low.round(6).tolist(),
        "high": high.round(6).tolist(),
        "leads": leads.tolist(),
        "trails": trails.tolist(),
        "p": _rounded(p),
        "p_holm": _rounded(adjusted),
        "verdict": verdicts(p),
        "verdict_holm": verdicts(adjusted),
    }
    records = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return kind, tuple(map(HeadToHead.model_validate, records))


def _rounded(p_values: Floats) -> list[float]:
    """To six figures. Exact p-values often end in a 5 just there, so a nudge settles which way they round."""
    return [float(f"{p * (1 + 1e-9):.6g}") for p in p_values.tolist()]
