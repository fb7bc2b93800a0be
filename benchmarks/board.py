"""Time a board of 132 writers x 10 tasks x 5 drafts, with both intervals, against evalica.

    python -m venv /tmp/rival && /tmp/rival/bin/pip install evalica
    python benchmarks/board.py --rival-python /tmp/rival/bin/python

evalica plays the board's own 25 game orders, and must give the same ratings. Its time for that one ranking is
multiplied by the 401 that a board needs. It is handed its games decided, shuffled and numbered, free of charge.
Without --rival-python, only draftjury is timed.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from draftjury.elo.ranking import point_ratings, rank_writers
from draftjury.elo.settings import RatingSettings
from draftjury.elo.streams import game_order
from draftjury.elo.welch import pairs

SETTINGS = RatingSettings()

RIVAL = """
import json, sys, time
import evalica, numpy as np, pandas as pd

given = np.load(sys.argv[1])
index = pd.RangeIndex(int(given["writers"]))
results = [evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X]
seconds, ratings = [], []
for order in given["shuffles"]:
    xs, ys, half_points = given["games"][:, np.tile(order, given["passes"])]
    winners = [results[points] for points in half_points.tolist()]
    began = time.process_time()
    rated = evalica.elo(xs, ys, winners, index, initial=float(given["start"]), k=float(given["k"]), solver="pyo3")
    seconds.append(time.process_time() - began)
    ratings.append(rated.scores.sort_index().to_numpy())
print(json.dumps([evalica.__version__, min(seconds) * len(seconds), np.mean(ratings, axis=0).tolist()]))
"""


def simulated_cells(writers, tasks, drafts):
    rng = np.random.default_rng(0)
    means = rng.normal(70, 6, (writers, 1, 1)) + rng.normal(0, 2.5, (writers, tasks, 1))
    scores = rng.normal(means, 3.5, (writers, tasks, drafts)).clip(0, 100).round(2)
    return {(f"w{w:04}", f"t{t:02}"): scores[w, t].tolist() for w, t in np.ndindex(writers, tasks)}


def time_in_process(cells):
    began, cpu = time.perf_counter(), time.process_time()
    rank_writers(cells, SETTINGS)
    return time.perf_counter() - began, time.process_time() - cpu, megabytes(resource.getrusage(0))


def time_command(table):
    command = [Path(sys.executable).with_name("draftjury"), "rank", table, "--json"]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("draftjury rank failed.")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes(usage)


def megabytes(usage):
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def write_table(cells, path):
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["task", "writer", "draft", "judge", "metric", "score"])
        for (writer, task), scores in cells.items():
            table.writerows([task, writer, n, "judge", "overall", score] for n, score in enumerate(scores, 1))


def time_rival(cells, python, path):
    """evalica's seconds for one ranking, at the pace of its fastest order."""
    (point,) = point_ratings([cells], SETTINGS)
    games = np.vstack([np.tile(pairs(len(point.writers)), len(point.tasks)), point.outcomes.ravel()])
    orders = [game_order(SETTINGS.seed, order, games.shape[1]) for order in range(SETTINGS.orders)]
    np.savez(path, games=games, shuffles=orders, writers=len(point.writers), **SETTINGS.model_dump())
    version, seconds, ratings = json.loads(subprocess.check_output([python, "-c", RIVAL, path]))
    points = (2 * point.wins + point.draws).sum(axis=1)
    levelled = [np.array(ratings)[points == own].mean() for own in points]
    difference = np.abs(point.elo - levelled).max()
    if not difference < 1e-8:
        sys.exit(f"The ratings differ from evalica's by {difference:g}.")
    print(f"evalica {version}: {seconds:.2f} s a ranking; the ratings differ by at most {difference:.0e}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rival-python", help="an interpreter that has evalica")
    parser.add_argument("--size", type=int, nargs=3, default=(132, 10, 5), help="writers, tasks and drafts")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest is reported")
    args = parser.parse_args()
    cells = simulated_cells(*args.size)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "scores.csv")
        write_table(cells, table)
        # The command goes first, because a child's peak memory starts from its parent's.
        timings = {
            "whole command": min(time_command(table) for _ in range(args.repeats)),
            "in process": min(time_in_process(cells) for _ in range(args.repeats)),
        }
        ranking = args.rival_python and time_rival(cells, args.rival_python, Path(folder, "games.npz"))
    for name, (wall, cpu, peak) in timings.items():
        print(f"{name}: {wall:.2f} s, {cpu:.2f} CPU-s, {peak:.0f} MB")
        if ranking:
            rival = ranking * (1 + 2 * SETTINGS.replicates)
            print(f"  against evalica's {rival:.0f} s: {rival / wall:.0f}x; in CPU time {rival / cpu:.0f}x")


if __name__ == "__main__":
    main()
