import numpy as np

from draftjury.arena.games import fit_groups
from draftjury.arena.ranking import rank_votes
from draftjury.datasets.model import Side, Vote
from draftjury.elo.bradley_terry import Meetings
from draftjury.elo.standings import ArenaSettings


def vote(a, b, winner, **fields):
    a, b = (Side(writer=side) if isinstance(side, str) else side for side in (a, b))
    return Vote(a=a, b=b, winner=winner, **fields)


def both_orders(a, b, first, second, task="t", judge="j", **fields):
    fields |= {"task": task, "judge": judge}
    return [vote(a, b, first, **fields), vote(b, a, second, **fields)]


def rank(votes, **settings):
    return rank_votes(votes, ArenaSettings(**{"refits": 40} | settings))


def rows(board):
    return {row.writer: row for row in board.rows}


def record(row):
    return row.wins, row.losses, row.ties, row.neither


def fit(wins, prior=0.5):
    """The strengths of one linked group, where `wins[i, j]` is how often i beat j."""
    first, second = np.array(np.nonzero(np.triu(wins + wins.T, 1)), np.uint16)
    met = Meetings(len(wins), first, second, wins[first, second] * 1.0, wins[second, first] * 1.0)
    (group,) = fit_groups(met, list(map(str, range(len(wins)))), ArenaSettings(prior=prior))
    return np.exp(group.logs)
