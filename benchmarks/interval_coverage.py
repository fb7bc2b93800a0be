"""How often the 95% intervals hold the truth, on simulated boards.

A world fixes each writer's quality, spread and strength on each task. The truth is the writer's mean rating
over fresh drafts and fresh seeds; for the task interval, over fresh tasks as well.

    python -m benchmarks.interval_coverage [--over tasks] [--interval percentile] [--effort 0.2]
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from draftjury.elo import engine
from draftjury.elo.arrays import Grid, places
from draftjury.elo.ranking import rank_writers
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import play

# Writers, tasks, drafts in a cell, and boards to simulate. A large board gives many intervals at once.
SIZES = [
    (6, 3, 3, 400),
    (6, 3, 10, 400),
    (6, 10, 3, 300),
    (6, 10, 10, 300),
    (20, 3, 3, 200),
    (20, 5, 5, 120),
    (50, 3, 10, 60),
    (50, 10, 3, 120),
    (132, 3, 3, 150),
    (132, 10, 5, 50),
]
BOARDS_PER_WORLD = 5
# Writers, tasks and drafts of boards whose writers are all equally good.
EQUAL_SIZES = [(2, 1, 5), (2, 3, 3), (2, 10, 5), (2, 4, 1), (2, 6, 1), (2, 20, 1), (6, 3, 3), (6, 5, 1)]


@dataclass(frozen=True)
class Scenario:
    writers: int
    tasks: int
    drafts: int
    skewed: bool
    over: str = "drafts"


class World:
    def __init__(self, scenario, rng):
        self.scenario, self.rng = scenario, rng
        self.quality = rng.normal(70, rng.uniform(3, 9), (scenario.writers, 1, 1))
        self.spread = 3.5 * rng.lognormal(0, 0.3, (scenario.writers, 1, 1))
        self.fixed_tasks = self.draw_tasks()

    def draw_tasks(self):
        shape = (self.scenario.writers, self.scenario.tasks, 1)
        return self.quality + self.rng.normal(0, 2.5, shape), self.spread * self.rng.lognormal(0, 0.25, shape)

    def draw_cells(self):
        return as_cells(self.draw_scores())

    def draw_scores(self):
        means, spreads = self.draw_tasks() if self.scenario.over == "tasks" else self.fixed_tasks
        shape = (self.scenario.writers, self.scenario.tasks, self.scenario.drafts)
        # Skewed scores have a long tail of bad drafts, with a skewness of -2.
        noise = 1 - self.rng.exponential(size=shape) if self.scenario.skewed else self.rng.normal(size=shape)
        return means + spreads * noise

    def draw_settings(self, **chosen):
        return RatingSettings(seed=int(self.rng.integers(2**32)), **chosen)

    def truth(self, seeds=4, boards=32):
        ratings = []
        for _ in range(seeds):
            settings, grid = self.draw_settings(), Grid.of(self.draw_cells())
            scores = np.array([self.draw_scores().ravel() for _ in range(boards)])
            outcomes = play(grid, scores, settings)
            ratings.append(engine.rate(outcomes, boards, grid.sizes.shape, settings, resampled=True))
        return np.mean(ratings, axis=(0, 1))


def coverage(scenario, boards, interval="corrected", seed=0):
    """The shares that hold the truth: of all intervals, of the true top three's, and of the rank ranges."""
    rng = np.random.default_rng([seed, scenario.writers, scenario.tasks, scenario.drafts, scenario.skewed])
    bounds = ("task_low", "task_high") if scenario.over == "tasks" else ("elo_low", "elo_high")
    held, ranks_held = [], []
    for _ in range(math.ceil(boards / BOARDS_PER_WORLD)):
        world = World(scenario, rng)
        truth = world.truth()
        for _ in range(BOARDS_PER_WORLD):
            standings = rank_writers(world.draw_cells(), world.draw_settings(interval=interval))
            held.append(holds(standings, bounds, truth)[np.argsort(-truth)])
            ranks_held.append(holds(standings, ("rank_low", "rank_high"), places(truth)[0]))
    return np.mean(held), np.mean(np.array(held)[:, :3]), np.mean(ranks_held)


def holds(standings, bounds, truth):
    """A missing bound becomes NaN, and so counts as a miss."""
    rows = sorted(standings.rows, key=lambda row: row.writer)
    low, high = np.array([attrgetter(*bounds)(row) for row in rows], dtype=float).T
    return (low <= truth) & (truth <= high)


def false_separations(size, boards, interval="corrected", seed=0):
    """The share of neighbours that are called separated when all the writers are the same."""
    rng, called = np.random.default_rng([seed, *size]), []
    for board in range(math.ceil(boards)):
        cells = as_cells(rng.normal(70, 6, size))
        rows = rank_writers(cells, RatingSettings(seed=board, interval=interval)).rows
        called += [bool(row.separated) for row in rows[:-1]]
    return np.mean(called)


def as_cells(scores):
    return {(f"w{w:03}", f"t{t:02}"): scores[w, t].tolist() for w, t in np.ndindex(scores.shape[:2])}


def compile_small_boards():
    engine.COMPILE_FROM_GAMES = 40  # Thousands of boards repay loading the compiler.


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--over", choices=["drafts", "tasks"], default="drafts")
    parser.add_argument("--interval", choices=["corrected", "percentile"], default="corrected")
    parser.add_argument("--effort", type=float, default=1, help="scales the number of boards")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with ProcessPoolExecutor(initializer=compile_small_boards) as pool:

        def start(job, what, boards):
            return pool.submit(job, what, boards * args.effort, args.interval, args.seed)

        covered = {
            tuple(size): [
                start(coverage, Scenario(*size, skewed, args.over), boards) for skewed in (False, True)
            ]
            for *size, boards in SIZES
        }
        separated = {size: start(false_separations, size, 300) for size in EQUAL_SIZES}
        print(
            "| writers x tasks x drafts | normal: all | top three | ranks | skewed: all | top three | ranks |"
        )
        print("|---|---|---|---|---|---|---|")
        for size, jobs in covered.items():
            print_row(size, [share for job in jobs for share in job.result()])
        print("\n| equal writers x tasks x drafts | neighbours called separated |\n|---|---|")
        for size, job in separated.items():
            print_row(size, [job.result()])


def print_row(size, shares):
    print(f"| {' x '.join(map(str, size))} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
