"""The embedded judge's agreement with people, spoiled copies and speed: python -m benchmarks.embedded DATA"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.judges.protocol import Answers, Case
from training import corpus, examples, fit
from training.corpus import Piece, Rated
from training.trials import contests, writing_score

FOLDS = 10


def per_task(drafts: Sequence[Rated], ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Spearman's rho for each task in which the raters saw a difference. Seeing none ourselves counts as 0."""
    pairs = defaultdict(list)
    for draft, our, their in zip(drafts, ours, theirs, strict=True):
        pairs[draft.task].append((our, round(their, 9)))
    columns = [np.array(found).T for found in pairs.values()]
    return [float(spearmanr(a, b).statistic) if np.ptp(a) else 0.0 for a, b in columns if np.ptp(b)]


def report_agreement(name: str, drafts: Sequence[Rated], answers: Sequence[Answers]) -> None:
    theirs = [fmean(draft.ratings.values()) for draft in drafts]
    scores = [writing_score(draft.case, given) for draft, given in zip(drafts, answers, strict=True)]
    ours = per_task(drafts, scores, theirs)
    length = per_task(drafts, [len(draft.case.draft.split()) for draft in drafts], theirs)
    error = f" ± {np.std(ours, ddof=1) / len(ours) ** 0.5:.3f}" if len(ours) > 1 else ""
    print(
        f"{name}: Spearman {fmean(ours):.3f}{error}, length alone {fmean(length):.3f} ({len(drafts)} drafts)"
    )


def cross_validated(data: Path, drafts: Sequence[Rated]) -> list[Answers]:
    rows, order_weights = fit.prepare(data)
    tasks = sorted({draft.task for draft in drafts})
    judges = {}
    for fold in range(FOLDS):
        held_out = tasks[fold::FOLDS]
        rest = {metric: [row for row in found if row.task not in held_out] for metric, found in rows.items()}
        judges |= dict.fromkeys(held_out, EmbeddedJudge(fit.fit(rest, order_weights)))
    return [judges[draft.task].answer(draft.case) for draft in drafts]


def report_metrics(drafts: Sequence[Rated], answers: Sequence[Answers]) -> None:
    for metric, theirs in examples.SUMMEVAL_METRICS.items():
        levels = np.array([draft.ratings[theirs] - 1 for draft in drafts])
        chances = np.array([given[metric].probabilities for given in answers])
        rho = fmean(per_task(drafts, chances @ np.arange(5), levels))
        print(
            f"  {metric} against {theirs}: Spearman {rho:.2f}, mean level {np.mean(chances @ np.arange(5)):.2f}"
            f" against {levels.mean():.2f}, calibration error {calibration_error(chances, levels):.3f}"
        )


def calibration_error(chances: np.ndarray, levels: np.ndarray) -> float:
    """The mean gap between a stated chance of being above a level and how often that was so, in ten bins."""
    stated = (1 - chances.cumsum(axis=1)[:, :4]).ravel()
    seen = np.clip(levels[:, None] - np.arange(4), 0, 1).ravel()
    return float(np.abs(np.bincount((stated * 10).astype(int), stated - seen)).sum() / len(stated))


def report_spoiled(name: str, pieces: Sequence[Piece], pool: Sequence[Piece]) -> None:
    margins, real = defaultdict(list), []
    for piece in pieces:
        for contest in contests(piece, pool, Random(piece.text)):
            margins[contest.spoiler].append(contest.real - contest.spoiled)
            real.append(contest.real)
    low, middle, high = np.percentile(real, [0, 50, 100])
    print(f"{name}: {len(pieces)} texts score {low:.0f} to {high:.0f}, median {middle:.0f}")
    for spoiler, found in margins.items():
        wins = sum(margin > 0 for margin in found)
        print(
            f"  {spoiler}: real wins {wins}/{len(found)}, median by {np.median(found):.1f}, least {min(found):.1f}"
        )


def timings(pieces: Sequence[Piece]) -> Iterator[str]:
    words = " ".join(piece.text for piece in pieces).split()
    case = corpus.case_of("", pieces[0].brief, " ".join(words[:3000]), " ".join(words[3000:5500]))
    yield f"first 2,500-word draft of a task: {seconds(replace(case, draft=' '.join(words[1000:3500]))):.3f} s"
    for count in (2_500, 25_000, 330_000):
        # Each round has its own word order, since repeated sentences are skipped and would flatter the time.
        rounds = (words[turn % 7 :: 1 + turn % 5] + words[: turn % 7] for turn in range(35))
        text = " ".join([word for found in rounds for word in found][:count])
        yield f"{len(text.split()):,} words ({len(text) / 1e6:.2f} MB): {seconds(replace(case, draft=text)):.3f} s"


def seconds(case: Case) -> float:
    start = time.process_time()
    EmbeddedJudge().answer(case)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds summeval, hanna, story-bench and the other sets")
    data = parser.parse_args().data
    scripts, stories = corpus.scripts(data), corpus.stories(data)
    print(*timings(scripts + stories), sep="\n")
    summaries = corpus.rated(data / "summeval")
    answers = cross_validated(data, summaries)
    report_agreement("summeval, cross-validated by task", summaries, answers)
    report_metrics(summaries, answers)
    judge = EmbeddedJudge()
    for name, table in (("confederacy", "human.csv"), ("ttcw", "human.csv"), ("story-bench", "scores.csv")):
        drafts = corpus.rated(data / name, table)
        report_agreement(
            f"{name}, ratings not fitted", drafts, [judge.answer(draft.case) for draft in drafts]
        )
    report_spoiled("scripts, fitted", [piece for piece in scripts if piece.fitted], scripts)
    report_spoiled("scripts, held out", [piece for piece in scripts if not piece.fitted], scripts)
    report_spoiled("stories, held out", [piece for piece in stories if not piece.fitted], stories)


if __name__ == "__main__":
    main()
