"""How often an arena's 95% intervals hold the true ratings, when votes share voters or tasks.

    python -m benchmarks.arena_coverage

Each voter has a taste for each writer, and each writer a knack for each task. They enter through a Gaussian
copula, so votes are correlated while the chance of a win stays exactly that of the true ratings.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from draftjury.arena.ranking import rank_votes
from draftjury.datasets.tables import Column
from draftjury.datasets.votes import TIE, UNKNOWN, A, B, VoteTable
from draftjury.elo.standings import ArenaSettings


@dataclass(frozen=True)
class Design:
    writers: int = 10
    votes: int = 2000
    voters: int = 0
    tasks: int = 0
    taste: float = 0.0
    """The share of a vote's latent variance that is the voter's; `knack` is the task's."""
    knack: float = 0.0
    skew: float = 0.0
    """The nth voter casts votes in proportion to n to the minus this."""
    ties: float = 0.0


DESIGNS = {
    "50 voters": Design(voters=50, taste=0.3),
    "8 voters": Design(voters=8, taste=0.3),
    "100 voters, the busiest with a fifth": Design(voters=100, taste=0.3, skew=1),
    "30 writers, 3 votes a pair, 60 voters": Design(writers=30, votes=1300, voters=60, taste=0.3),
    "40 voters and 15 tasks, ties": Design(voters=40, tasks=15, taste=0.2, knack=0.2, ties=0.15),
    "40 voters and 15 tasks that do not matter": Design(voters=40, tasks=15, taste=0.3),
    "3 judges and 10 tasks": Design(voters=3, tasks=10, knack=0.4),
    "independent votes, no voter column": Design(),
}


def simulate(design, seed):
    """A vote table, and the true ratings."""
    rng, size = np.random.default_rng(seed), design.votes
    logs = np.linspace(-1, 1, design.writers)
    a = rng.integers(design.writers, size=size)
    b = (a + rng.integers(1, design.writers, size=size)) % design.writers
    activity = np.arange(1.0, max(design.voters, 1) + 1) ** -design.skew
    voter = rng.choice(len(activity), size, p=activity / activity.sum())
    task = rng.integers(max(design.tasks, 1), size=size)
    latent = rng.normal(0, (1 - design.taste - design.knack) ** 0.5, size)
    for owner, weight in ((voter, design.taste), (task, design.knack)):
        effect = rng.normal(0, (weight / 2) ** 0.5, (owner.max() + 1, design.writers))
        latent += effect[owner, a] - effect[owner, b]
    margin = 1 / (1 + np.exp(logs[b] - logs[a])) - ndtr(latent)
    winner = np.where(abs(margin) < design.ties / 2, TIE, np.where(margin > 0, A, B))
    blank, unknown = _names("", 0, np.zeros((2, size), int)), np.full((2, size), UNKNOWN, np.int32)
    unnamed = replace(blank, codes=blank.codes[0])
    table = VoteTable(
        writer=_names("w", design.writers, np.stack([a, b])),
        # Each vote is on drafts of its own, so that none is taken for another's second order.
        draft=_names("d", size, np.tile(np.arange(size), (2, 1))),
        lab=blank,
        words=unknown,
        passed=unknown,
        winner=winner.astype(np.int32),
        task=_names("t", design.tasks, task),
        category=unnamed,
        judge=_names("v", design.voters, voter),
        judge_lab=unnamed,
        person=unknown[0],
        reasons=unnamed,
    )
    return table, dict(zip(table.writer.values[1:], 1000 + 400 * logs / np.log(10), strict=True))


def _names(prefix, count, codes):
    return Column(("", *(f"{prefix}{n:07}" for n in range(count))), (codes + (count > 0)).astype(np.int32))


def coverage(design, settings, trials):
    """The share of intervals that hold the truth, its standard error, and the cluster that was used."""
    shares = []
    for seed in range(trials):
        table, truth = simulate(design, seed)
        board = rank_votes(table, settings.model_copy(update={"seed": seed}))
        shares.append(np.mean([row.rating_low <= truth[row.writer] <= row.rating_high for row in board.rows]))
    return np.mean(shares), np.std(shares, ddof=1) / trials**0.5, board.cluster


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--refits", type=int, default=500)
    args = parser.parse_args()
    print(f"{'Design':44}{'Resampled':16}{'Coverage':16}Resampling single games")
    for name, design in DESIGNS.items():
        share, error, cluster = coverage(
            design, ArenaSettings(refits=args.refits).for_new_boards(), args.trials
        )
        naive = coverage(design, ArenaSettings(refits=args.refits, cluster="game"), args.trials // 5)[0]
        print(f"{name:44}{cluster:16}{f'{share:.1%} ± {error:.1%}':16}{naive:.0%}", flush=True)


if __name__ == "__main__":
    main()
