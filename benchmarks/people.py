"""On public data: HANNA's Kendall figures, intervals from a tenth of its ratings, and own-lab preference."""

import argparse
import csv
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from draftjury.api.checks import check_table
from draftjury.checks.human_scores import intervals, looks_random
from draftjury.checks.maths import group_means
from draftjury.checks.panel import table_panel
from draftjury.checks.people import questions
from draftjury.checks.sheet import read_ratings
from draftjury.datasets.scores import read_scores

COLUMNS = ["task", "writer", "draft", "judge", "metric", "score"]


def hanna_kendall(hanna, folder):
    """Each judge's tau over stories and over writers, averaged over the metrics."""
    rows = []
    for name in ("scores.csv", "out-of-range.csv"):
        with (hanna / name).open(newline="") as file:
            rows += [row for row in csv.DictReader(file) if row.get("file", "scores.csv") == "scores.csv"]
    with (folder / "scores.csv").open("w", newline="") as file:
        out = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        out.writeheader()
        out.writerows(row for row in rows if row["writer"] != "Human")
    lowest = min(float(row["score"]) for row in rows)
    report = check_table(
        folder / "scores.csv", scale=(lowest, 5), human=hanna / "human.csv", human_scale=(1, 5)
    )
    taus = {}
    for metric in report.people.metrics:
        for match in metric.matches:
            if match.kind == "judge":
                taus.setdefault(match.name, []).append((match.kendall, match.writer_kendall))
    return {judge: tuple(np.mean(each, axis=0)) for judge, each in taus.items()}


def hanna_drafts(hanna):
    """The overall rating, then each metric's."""
    panel = table_panel(read_scores(hanna / "scores.csv", (1, 5)), {}, {})
    overall, each = questions(panel, read_ratings([hanna / "human.csv"], (1, 5), {}).each)
    return {question.name: question.drafts(panel) for question in (overall, *each)}


def trial(drafts, draws, *, by_writer=True):
    """From a tenth of the drafts: coverage of the full-data means and width, with the panel and without."""
    rng = np.random.default_rng(0)
    truth = group_means(drafts.human, drafts.writer)
    groups = drafts.writer if by_writer else np.zeros_like(drafts.writer)
    results, refused = [], 0
    for _ in range(draws):
        rated = np.zeros(len(groups), bool)
        for group in np.unique(groups):
            own = np.flatnonzero(groups == group)
            rated[rng.choice(own, round(len(own) / 10), replace=False)] = True
        sample = replace(drafts, human=np.where(rated, drafts.human, np.nan))
        refused += not looks_random(sample)
        found = intervals(sample, 0.95)
        seen = ~np.isnan(found[0].centre)
        results.append(
            [
                ((abs(each.centre - truth) <= each.reach)[seen].mean(), 2 * each.reach[seen].mean())
                for each in found
            ]
        )
    return (*np.mean(results, axis=0).ravel(), refused)


def main(data, draws):
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'HANNA, Kendall':16} stories writers")
        for judge, (stories, writers) in hanna_kendall(data / "hanna", Path(folder)).items():
            print(f"{judge:16} {stories:7.2f} {writers:7.2f}")
    print(f"\n{f'A tenth rated, {draws} draws':30} with the panel  ratings alone  called not random")
    drafts = hanna_drafts(data / "hanna")
    for name, by_writer in [*((name, True) for name in drafts), ("overall", False)]:
        covers, width, plain_covers, plain_width, refused = trial(drafts[name], draws, by_writer=by_writer)
        label = name if by_writer else f"{name}, not by writer"
        print(f"{label:30} {covers:7.1%} {width:6.3f} {plain_covers:7.1%} {plain_width:6.3f} {refused:8}")
    stories = data / "story-bench"
    print("\nstory-bench, own-lab preference in points of 100")
    for each in check_table(
        stories / "scores.csv", scale=(0, 1), labs=stories / "labs.csv"
    ).own_lab.preferences:
        points = each.points
        print(
            f"{each.judge:17} plain {each.plain:+.2f}, adjusted {points.value:+.2f} "
            f"({points.low:+.2f} to {points.high:+.2f}), reaches the score {each.reaches_score:+.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    usual = os.environ.get("DRAFTJURY_DATA", Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--data", type=Path, default=usual, help="The folder of the public data sets.")
    parser.add_argument("--draws", type=int, default=1000)
    given = parser.parse_args()
    main(given.data, given.draws)
