"""How often the 95% intervals hold the truth, on simulated boards.

A world fixes each writer's quality, spread and strength on each task. The truth is the writer's mean rating
over fresh drafts and fresh seeds; for the task interval, over fresh tasks as well.

    python benchmarks/interval_coverage.py [--over tasks] [--interval percentile] [--effort 0.2]
"""

import argparse
import math
from dataclasses import dataclass

import numpy as np

from draftjury.elo import engine
from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.settings import RatingSettings

# Writers, tasks, drafts in a cell, and boards to simulate. A large board gives many intervals at once.
SIZES = [
    (6, 3, 3, 400),
    (6, 3, 10, 400),
    (6, 10, 3, 400),
    (6, 10, 10, 400),
    (20, 3, 3, 200),
    (20, 5, 5, 200),
    (50, 3, 10, 80),
    (50, 10, 3, 60),
    (132, 3, 3, 40),
    (132, 10, 5, 40),
]
BOARDS_PER_WORLD = 10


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
        means, spreads = self.draw_tasks() if self.scenario.over == "tasks" else self.fixed_tasks
        shape = (self.scenario.writers, self.scenario.tasks, self.scenario.drafts)
        # Skewed scores have a long tail of bad drafts, with a skewness of -2.
        noise = 1 - self.rng.exponential(size=shape) if self.scenario.skewed else self.rng.normal(size=shape)
        scores = means + spreads * noise
        return {(f"w{w:03}", f"t{t}"): scores[w, t].tolist() for w, t in np.ndindex(shape[:2])}

    def draw_settings(self, **chosen):
        return RatingSettings(seed=int(self.rng.integers(2**32)), **chosen)

    def truth(self, seeds=8, boards=32):
        batches = (
            point_ratings([self.draw_cells() for _ in range(boards)], self.draw_settings())
            for _ in range(seeds)
        )
        return np.mean([board.elo for batch in batches for board in batch], axis=0)


def coverage(scenario, boards, interval="corrected", seed=0):
    """The share of intervals that hold the truth: of all writers, and of the true top three."""
    rng = np.random.default_rng([seed, scenario.writers, scenario.tasks, scenario.drafts, scenario.skewed])
    held = []
    for _ in range(math.ceil(boards / BOARDS_PER_WORLD)):
        world = World(scenario, rng)
        truth = world.truth()
        for _ in range(BOARDS_PER_WORLD):
            standings = rank_writers(world.draw_cells(), world.draw_settings(interval=interval))
            low, high = bounds(standings, scenario.over)
            held.append(((low <= truth) & (truth <= high))[np.argsort(-truth)])
    return np.mean(held), np.mean(np.array(held)[:, :3])


def bounds(standings, over):
    """A missing bound becomes NaN, and so counts as a miss."""
    rows = sorted(standings.rows, key=lambda row: row.writer)
    pairs = [
        (row.task_low, row.task_high) if over == "tasks" else (row.elo_low, row.elo_high) for row in rows
    ]
    return np.array(pairs, dtype=float).T


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--over", choices=["drafts", "tasks"], default="drafts")
    parser.add_argument("--interval", choices=["corrected", "percentile"], default="corrected")
    parser.add_argument("--effort", type=float, default=1, help="scales the number of boards")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    engine.COMPILE_FROM_GAMES = 1  # Thousands of small boards repay loading the compiler.
    print("| writers x tasks x drafts | normal: all | top three | skewed: all | top three |")
    print("|---|---|---|---|---|")
    for *size, boards in SIZES:
        scenarios = [Scenario(*size, skewed, args.over) for skewed in (False, True)]
        shares = [coverage(each, boards * args.effort, args.interval, args.seed) for each in scenarios]
        figures = " | ".join(f"{share:.1%}" for share in np.ravel(shares))
        print(f"| {' x '.join(map(str, size))} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
