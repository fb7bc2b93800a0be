"""The one way from votes to an arena's board."""

from collections.abc import Iterable, Iterator

import numpy as np

from draftjury.arena.ratings.bias import JUDGES_REPORTED, judge_figures
from draftjury.arena.ratings.board import ArenaBoard, CategoryRanking, UnrankedWriter
from draftjury.arena.ratings.clusters import check_cluster
from draftjury.arena.ratings.games import Games, contradicts_gates, play
from draftjury.arena.ratings.groups import Group, fit_groups, listed, played, split
from draftjury.arena.ratings.matchups import WRITERS_COMPARED, head_to_head
from draftjury.arena.ratings.rows import ranking
from draftjury.datasets.limits import check_writers
from draftjury.datasets.vote import Vote
from draftjury.datasets.vote_table import VoteTable, vote_table
from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.bradley_terry import ConvergenceError
from draftjury.elo.cells import Integers
from draftjury.wording import counted as so_many

_CATEGORIES_RANKED = 50
_FEW_CLUSTERS = 10


def rank_votes(votes: Iterable[Vote] | VoteTable, settings: ArenaSettings) -> ArenaBoard:
    """The same votes and settings give the same board, in any order and on any machine."""
    table = votes if isinstance(votes, VoteTable) else vote_table(votes)
    names = table.writer.values
    check_writers(len(names) - 1, "The arena")
    invalid, alone = contradicts_gates(table), table.writer.codes[0] == table.writer.codes[1]
    counted = np.flatnonzero(~invalid & ~alone)
    joined, games = play(table, counted)
    if settings.both_orders == "one game":
        games = joined
    check_cluster(games, settings)
    groups = _fitted(games, table, settings)
    overall = ranking(table, counted, games, groups, settings)
    seen = {"", *(each.writer for each in overall.rows), *(each.writer for each in overall.unranked)}
    idle = [
        UnrankedWriter(writer=name, reason="None of its votes counts.") for name in names if name not in seen
    ]
    unit, records = head_to_head(games, names, overall.rows, settings)
    judges, all_judges = judge_figures(table, counted, joined, games, groups, settings)
    categories, left_out = _categories(table, counted, games, settings)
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


def _fitted(games: Games, votes: VoteTable, settings: ArenaSettings) -> list[Group]:
    names = votes.writer.values
    return fit_groups(played(games.decided(), np.arange(len(names))).met, names, settings)


def _categories(
    votes: VoteTable, counted: Integers, games: Games, settings: ArenaSettings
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
            groups = _fitted(own, votes, settings)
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
            f"{listed([f'({listed(group)})' for group in board.groups])}. Ratings compare only within one."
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
