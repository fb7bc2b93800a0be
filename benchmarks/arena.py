"""Time 1 million votes among 200 writers, with 500 refits clustered by voter, against evalica and choix.

    make benchmarks-setup && .venv-benchmarks/bin/python -m benchmarks.arena

Each rival is handed its votes already read and numbered, is timed on a few fits, and has its fastest
multiplied by 501. Each runs in two ways: on the resampled votes, and on their sums for each pair, which it
leaves to its caller. They are set against draftjury's whole board from votes in memory, and against its
whole command from CSV to JSON. That too is the fastest of a few runs. Times are given on the clock and
in CPU seconds. Without the rivals installed, only draftjury is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.arena_coverage import Design, simulate
from draftjury.arena.ranking import rank_votes
from draftjury.elo.standings import ArenaSettings

FITS = 501
DESIGN = Design(writers=200, votes=1_000_000, voters=5000, taste=0.3)
CASES = {
    "200 writers, by voter": DESIGN,
    "200 writers, by task and voter": Design(200, 1_000_000, voters=5000, tasks=500, taste=0.2, knack=0.2),
    "200 writers, no voter column": Design(200, 1_000_000),
    "2,000 writers, by voter": Design(2000, 1_000_000, voters=5000, taste=0.3),
}


def write_table(design, path):
    votes, _ = simulate(design, seed=0)
    columns = (votes.task.codes, *votes.writer.codes, votes.winner, votes.judge.codes)
    tasks, writers, judges = votes.task.values, votes.writer.values, votes.judge.values
    with path.open("w") as file:
        file.write("task,a,b,winner,judge\n")
        for task, a, b, winner, judge in zip(*(column.tolist() for column in columns), strict=True):
            file.write(f"{tasks[task]},{writers[a]},{writers[b]},{'ab'[winner]},{judges[judge]}\n")


def time_command(table):
    """Seconds, CPU seconds, megabytes and the ratings."""
    command = [sys.executable, "-m", "draftjury", "arena", "rank", table, "--prior", "0", "--json"]
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        wall = time.perf_counter() - began
        if status:
            sys.exit("draftjury arena rank failed.")
        output.seek(0)
        rows = sorted(json.load(output)["rows"], key=lambda row: row["writer"])
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return wall, usage.ru_utime + usage.ru_stime, megabytes, np.array([row["rating"] for row in rows])


def rivals(winners, losers, size):
    """Each way to fit, as a function from the copies of each vote to log strengths."""
    import choix
    import evalica
    import pandas as pd

    def with_evalica(xs, ys, weights=None):
        results = [evalica.Winner.X] * len(xs)
        rated = evalica.bradley_terry(xs, ys, results, index=pd.RangeIndex(size), weights=weights)
        return np.log(rated.scores.sort_index().to_numpy())

    def sums(copies):
        return np.bincount(winners * size + losers, copies, size * size).reshape(size, size)

    def evalica_on_sums(copies):
        wins = sums(copies)
        xs, ys = np.nonzero(wins)
        return with_evalica(xs, ys, wins[xs, ys].tolist())

    def choix_on_votes(copies):
        pairs = zip(winners.repeat(copies).tolist(), losers.repeat(copies).tolist(), strict=True)
        return choix.ilsr_pairwise(size, list(pairs), tol=1e-3)

    return {
        ("evalica", "votes"): lambda copies: with_evalica(winners.repeat(copies), losers.repeat(copies)),
        ("choix", "votes"): choix_on_votes,
        ("evalica", "sums"): evalica_on_sums,
        ("choix", "sums"): lambda copies: choix.ilsr_pairwise_dense(sums(copies)),
    }


def timed(job, *args):
    """The job's result, then its seconds and CPU seconds."""
    began = np.array([time.perf_counter(), time.process_time()])
    result = job(*args)
    return result, (time.perf_counter(), time.process_time()) - began


def time_rivals(votes, ratings, ours, refits):
    winners, losers = (
        np.where(votes.winner == 0, votes.writer.codes, votes.writer.codes[::-1]).astype(int) - 1
    )
    voter, rng = votes.judge.codes - 1, np.random.default_rng(0)
    ways = "".join(f"{way}, wall / CPU".rjust(22) for way in ours)
    print(f"\n{'Rival':28}{'Fits timed':>11}{'Wall-s':>9}{'CPU-s':>8}{'Rating gap':>12}{ways}")
    for (name, given), fit in rivals(winners, losers, DESIGN.writers).items():
        times = []
        for refit in range(1 if (name, given) == ("choix", "votes") else 1 + refits):
            drawn = rng.integers(DESIGN.voters, size=DESIGN.voters) if refit else np.arange(DESIGN.voters)
            logs, took = timed(fit, np.bincount(drawn, minlength=DESIGN.voters)[voter])
            times.append(took)
            if not refit:
                gap = np.abs(1000 + 400 * (logs - logs.mean()) / np.log(10) - ratings).max()
        if not gap < 0.1:
            sys.exit(f"The ratings differ from {name}'s by {gap:g}.")
        seconds, used = FITS * np.min(times, axis=0)
        label = f"{name} {version(name)} on {given}"
        ratios = (f"{seconds / wall:.1f}x / {used / cpu:.1f}x".rjust(22) for wall, cpu in ours.values())
        print(f"{label:28}{len(times):11}{seconds:9.1f}{used:8.1f}{gap:12.0e}{''.join(ratios)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rival-refits", type=int, default=5)
    args = parser.parse_args()
    timings = []
    print(f"{'1,000,000 votes':32}{'Wall-s':>9}{'CPU-s':>8}{'MB':>6}")
    # Another process writes the tables, because a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        table = Path(folder, "votes.csv")
        writer.submit(write_table, Design(), table).result()
        time_command(table)  # The first run after installing compiles the solver.
        for name, design in CASES.items():
            writer.submit(write_table, design, table).result()
            runs = [time_command(table) for _ in range(3 if design is DESIGN else 1)]
            timings.append(min(runs, key=lambda run: run[0]))
            print(f"{name:32}{timings[-1][0]:9.1f}{timings[-1][1]:8.1f}{timings[-1][2]:6.0f}", flush=True)
    votes, _ = simulate(DESIGN, seed=0)
    wall, cpu = np.min([timed(rank_votes, votes, ArenaSettings(prior=0))[1] for _ in range(2)], axis=0)
    print(f"{'200 writers, by voter, in memory':32}{wall:9.1f}{cpu:8.1f}")
    if find_spec("evalica") and find_spec("choix"):
        ours = {"in memory": (wall, cpu), "command": timings[0][:2]}
        time_rivals(votes, timings[0][3], ours, args.rival_refits)


if __name__ == "__main__":
    main()
