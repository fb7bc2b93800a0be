"""Time a board of 132 writers x 10 tasks x 5 drafts against evalica, then boards of other shapes.

    .venv-benchmarks/bin/python -m benchmarks.board [--quick]

A board is 401 rankings: its own, and 200 for each of its two intervals. evalica plays one, in the board's own
25 game orders, and must give the same ratings. Its time, at the pace of its fastest order, is multiplied
by 401. It is handed its games decided, shuffled and numbered, free of charge.
"""

import argparse
import csv
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.projects import Cost, command_cost
from draftjury.elo.arrays import game_order
from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import pairs

SETTINGS = RatingSettings()
# Writers, tasks, and the fewest and the most drafts in a cell.
HEADLINE = (132, 10, 5, 5)
OTHERS = [(4, 3, 3, 3), (20, 5, 5, 5), (16, 100, 1, 1), (132, 10, 1, 10)]
SLOW = [(132, 100, 1, 1), (2000, 1, 3, 3)]


def simulated_cells(writers, tasks, fewest, most):
    rng = np.random.default_rng(0)
    means = rng.normal(70, 6, (writers, 1, 1)) + rng.normal(0, 2.5, (writers, tasks, 1))
    scores = rng.normal(means, 3.5, (writers, tasks, most)).clip(0, 100).round(2)
    sizes = rng.integers(fewest, most + 1, (writers, tasks))
    return {(f"w{w:04}", f"t{t:02}"): scores[w, t, :size].tolist() for (w, t), size in np.ndenumerate(sizes)}


def rank_command(shape, *, repeats=1, cold=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scores.csv")
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["task", "writer", "draft", "judge", "metric", "score"])
            for (writer, task), scores in simulated_cells(*shape).items():
                table.writerows([task, writer, n, "judge", "overall", x] for n, x in enumerate(scores, 1))
        env = {"NUMBA_CACHE_DIR": folder} if cold else None
        return fastest(command_cost("rank", path, env=env) for _ in range(repeats))


def in_process(job, *arguments):
    began, cpu = time.perf_counter(), time.process_time()
    job(*arguments, SETTINGS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Cost(time.perf_counter() - began, time.process_time() - cpu, peak)


def fastest(costs):
    return min(costs, key=lambda cost: cost.seconds)


def evalica_seconds(cells):
    """For one ranking."""
    import evalica
    import pandas as pd

    (point,) = point_ratings([cells], SETTINGS)
    games = np.vstack([np.tile(pairs(len(point.writers)), len(point.tasks)), point.outcomes.ravel()])
    index = pd.RangeIndex(len(point.writers))
    results = [evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X]
    seconds, ratings = [], []
    for order in range(SETTINGS.orders):
        shuffled = game_order(SETTINGS.seed, order, games.shape[1])
        xs, ys, half_points = games[:, np.tile(shuffled, SETTINGS.passes)]
        winners = [results[points] for points in half_points.tolist()]
        began = time.process_time()
        rated = evalica.elo(xs, ys, winners, index, initial=SETTINGS.start, k=SETTINGS.k, solver="pyo3")
        seconds.append(time.process_time() - began)
        ratings.append(rated.scores.sort_index().to_numpy())
    theirs, points = np.mean(ratings, axis=0), (2 * point.wins + point.draws).sum(axis=1)
    difference = np.abs(point.elo - [theirs[points == own].mean() for own in points]).max()
    if not difference < 1e-8:
        sys.exit(f"The ratings differ from evalica's by {difference:g}.")
    ranking = min(seconds) * len(seconds)
    print(f"evalica {evalica.__version__}: {ranking:.2f} s a ranking; ratings differ by {difference:.0e}\n")
    return ranking


def named(shape):
    writers, tasks, fewest, most = shape
    return f"{writers:,} x {tasks} x {most if fewest == most else f'{fewest}-{most}'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="leave out the two largest boards")
    shapes = OTHERS if parser.parse_args().quick else OTHERS + SLOW
    # The commands go first, because a child's peak memory starts from its parent's.
    headline = {f"{named(HEADLINE)}, command": rank_command(HEADLINE, repeats=4)}
    others = {f"{named(HEADLINE)}, command, nothing compiled yet": rank_command(HEADLINE, cold=True)}
    others |= {f"{named(shape)}, command": rank_command(shape) for shape in shapes}
    cells = simulated_cells(*HEADLINE)
    headline[f"{named(HEADLINE)}, in process"] = fastest(in_process(rank_writers, cells) for _ in range(4))
    others[f"{named(HEADLINE)}, 48 variants without intervals, in process"] = fastest(
        in_process(point_ratings, [cells] * 48) for _ in range(2)
    )
    rival = evalica_seconds(cells) * (1 + 2 * SETTINGS.replicates)
    print(
        f"| writers x tasks x drafts | seconds | CPU-s | MB | against evalica's {rival:.0f} s | in CPU time |"
    )
    print("|---|---|---|---|---|---|")
    for name, cost in (headline | others).items():
        times = (cost.seconds, cost.cpu_seconds)
        ratios = " | ".join(f"{rival / each:.0f}x" if name in headline else "" for each in times)
        print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
