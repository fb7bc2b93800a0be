"""Time a board of 132 writers x 10 tasks x 5 drafts against evalica, then boards of other shapes.

    .venv-benchmarks/bin/python -m benchmarks.board [--quick]

A board is 401 rankings: its own, and 200 for each of its two intervals. evalica plays one, in 25 game orders,
and must give the ratings of `orders = 25` exactly, and the default's to within its own noise. Its time, at
the pace of its fastest order, is multiplied by 401. It is handed its games decided, shuffled and numbered,
free of charge, and is not asked for the thousands of orders that would make it as steady as the default.

    python -m benchmarks.board --seeds      how far the seed moves a rating
    python -m benchmarks.board --release    `rank` on 66,000 drafts beside release 0.1.0; run it in a clone
"""

import argparse
import csv
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.projects import Cost, command_cost, process_cost
from benchmarks.release import ROOT, unpack_release
from draftjury.datasets.rows import write_rows
from draftjury.elo.arrays import game_order
from draftjury.elo.engine import rate_board
from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.standings import RatingSettings
from draftjury.elo.welch import pairs

SETTINGS, PLAIN = RatingSettings(), RatingSettings(orders=25)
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

    (point,) = point_ratings([cells], PLAIN)
    games = np.vstack([np.tile(pairs(len(point.writers)), len(point.tasks)), point.outcomes.ravel()])
    index = pd.RangeIndex(len(point.writers))
    results = [evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X]
    seconds, ratings = [], []
    for order in range(PLAIN.orders):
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
    steady = rate_board(point.outcomes, (len(point.writers), len(point.tasks)), SETTINGS)[0]
    strays = (steady - theirs) / (np.std(ratings, axis=0, ddof=1) / np.sqrt(len(ratings)))
    if not (stray := np.sqrt(np.mean(strays**2))) < 1.3:
        sys.exit(f"The default ratings differ from evalica's by {stray:.1f} of its standard errors.")
    ranking = min(seconds) * len(seconds)
    print(f"evalica {evalica.__version__}: {ranking:.2f} s a ranking; ratings differ by {difference:.0e}")
    print(f"The default's differ by {stray:.2f} of evalica's standard errors, as a root mean square.\n")
    return ranking


def seed_moves(seeds=20):
    print(f"| writers x tasks x drafts | largest move in {seeds} seeds | with 25 orders |\n|---|---|---|")
    for shape in [*OTHERS[:3], (60, 1, 3, 3), HEADLINE, (132, 100, 5, 5)]:
        (point,) = point_ratings([simulated_cells(*shape)], SETTINGS)
        moves = []
        for orders in (SETTINGS.orders, PLAIN.orders):
            each = (RatingSettings(seed=seed, orders=orders) for seed in range(seeds))
            moves.append(
                np.ptp([rate_board(point.outcomes, shape[:2], one)[0] for one in each], axis=0).max()
            )
        print(f"| {named(shape)} | {moves[0]:.2f} | {moves[1]:.1f} |", flush=True)


def judgment_rows(cells):
    """As `export judgments` gives them for the offline rubric's seven metrics."""
    rng = np.random.default_rng(0)
    for (writer, task), drafts in cells.items():
        for draft, mean in enumerate(drafts, 1):
            for metric, score in enumerate(rng.normal(mean, 3, 7).clip(0, 100).tolist()):
                yield {"task": task, "writer": writer, "draft": draft, "judge": "embedded"} | {
                    "metric": f"m{metric}",
                    "score": score,
                    "weight": 10.0,
                    "raw": score,
                    "calibrated": score,
                    "code": None,
                    "words": 300,
                }


def beside_release():
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "judgments.csv")
        write_rows(judgment_rows(simulated_cells(132, 100, 5, 5)), table)
        command = [sys.executable, "-P", "-m", "draftjury", "rank", table]
        old, new = (
            fastest(process_cost(command, {"PYTHONPATH": str(code)}) for _ in range(2))
            for code in (unpack_release(Path(folder, "release")), ROOT)
        )
    for name, cost in {"0.1.0": old, "now": new}.items():
        print(f"{name:6}{cost.seconds:6.1f} s{cost.cpu_seconds:6.1f} CPU-s{cost.megabytes:5.0f} MB")
    print(
        f"{old.seconds / new.seconds:.1f} times as fast; {old.cpu_seconds / new.cpu_seconds:.1f} in CPU time"
    )


def named(shape):
    writers, tasks, fewest, most = shape
    return f"{writers:,} x {tasks} x {most if fewest == most else f'{fewest}-{most}'}"


def beside_evalica(shapes):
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="leave out the two largest boards")
    parser.add_argument("--seeds", action="store_true")
    parser.add_argument("--release", action="store_true")
    options = parser.parse_args()
    if options.seeds:
        seed_moves()
    elif options.release:
        beside_release()
    else:
        beside_evalica(OTHERS if options.quick else OTHERS + SLOW)


if __name__ == "__main__":
    main()
