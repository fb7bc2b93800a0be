"""The embedded judge against people, spoiled copies and the clock: python -m benchmarks.embedded [DATA]"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

from draftjury.judges.embedded.judge import EmbeddedJudge, shipped
from draftjury.judges.protocol import Answers, Case
from training import corpus, examples, fit
from training.corpus import Piece, Rated
from training.trials import contests, per_task, staged, writing_score

FOLDS = 10
STORIES = 30


def report_agreement(name: str, drafts: Sequence[Rated], answers: Sequence[Answers]) -> None:
    theirs = [draft.overall for draft in drafts]
    scores = [writing_score(draft.case, given) for draft, given in zip(drafts, answers, strict=True)]
    ours = per_task(drafts, scores, theirs)
    length = per_task(drafts, [len(draft.case.draft.split()) for draft in drafts], theirs)
    error = f" ± {np.std(ours, ddof=1) / len(ours) ** 0.5:.3f}" if len(ours) > 1 else ""
    print(
        f"{name}: Spearman {fmean(ours):.3f}{error}, length alone {fmean(length):.3f} ({len(drafts)} drafts)"
    )


def cross_validated(data: Path, drafts: Sequence[Rated]) -> list[Answers]:
    rows, order_weights = fit.prepare(data)
    same = fit.fit(rows, order_weights) == shipped()
    print(f"a refit gives the shipped coefficients: {'yes' if same else 'NO'}")
    tasks = sorted({draft.task for draft in drafts})
    judges = {}
    for fold in range(FOLDS):
        held_out = tasks[fold::FOLDS]
        rest = {
            metric: [row for row in found if row.task.split()[0] not in held_out]
            for metric, found in rows.items()
        }
        judges |= dict.fromkeys(held_out, EmbeddedJudge(fit.fit(rest, order_weights)))
    return [judges[draft.task].answer(draft.case) for draft in drafts]


def report_metrics(drafts: Sequence[Rated], answers: Sequence[Answers]) -> None:
    for metric, theirs in examples.SUMMEVAL_METRICS.items():
        levels = np.array([draft.ratings[theirs] - 1 for draft in drafts])
        chances = np.array([given[metric].probabilities for given in answers])
        rho = fmean(per_task(drafts, chances @ np.arange(5), levels))
        print(
            f"  {metric} against {theirs}: Spearman {rho:.2f}, "
            f"calibration error {calibration_error(chances, levels):.3f}"
        )


def calibration_error(chances: np.ndarray, levels: np.ndarray) -> float:
    """The mean gap between a stated chance of being above a level and how often that was so, in ten bins."""
    stated = (1 - chances.cumsum(axis=1)[:, :4]).ravel()
    seen = np.clip(levels[:, None] - np.arange(4), 0, 1).ravel()
    return float(np.abs(np.bincount((stated * 10).astype(int), stated - seen)).sum() / len(stated))


def report_spoiled(sets: dict[str, list[tuple[Case, str]]]) -> None:
    tallies: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for name, cases in sets.items():
        for case, stray in cases:
            for contest in contests(case, stray, Random(case.draft)):
                tallies[contest.spoiler][name].append(contest.real > contest.spoiled)
    print(f"{'the real text beats':28}", *(f"{name:>15}" for name in sets))
    for spoiler, wins in tallies.items():
        print(f"{spoiler:28}", *(f"{sum(wins[name])}/{len(wins[name])}".rjust(15) for name in sets))


def spoiled_sets(
    scripts: Sequence[Piece], stories: Sequence[Piece], summaries: Sequence[Rated]
) -> dict[str, list[tuple[Case, str]]]:
    random = Random(0)
    unseen = random.sample([piece for piece in stories if not piece.fitted], STORIES)
    best = [draft.case for draft in corpus.best_summaries(summaries)]
    return {
        "fitted scripts": [staged(piece, scripts, random) for piece in scripts if piece.fitted],
        "unseen scripts": [staged(piece, scripts, random) for piece in scripts if not piece.fitted],
        "unseen stories": [staged(piece, stories, random) for piece in unseen],
        "summaries": [(case, best[place - 1].draft) for place, case in enumerate(best)],
    }


def timings(pieces: Sequence[Piece]) -> Iterator[str]:
    words = " ".join(piece.text for piece in pieces).split()
    case = corpus.case_of("", pieces[0].brief, " ".join(words[:3000]), " ".join(words[3000:5500]))
    first = replace(case, draft=" ".join(words[1000:3500]))
    yield f"first 2,500-word draft of a task: {seconds(first):.3f} s"
    for count in (250, 2_500, 25_000, 330_000):
        # Each round has its own word order, since repeated sentences are skipped and would flatter the time.
        rounds = (words[turn % 7 :: 1 + turn % 5] + words[: turn % 7] for turn in range(35))
        text = " ".join([word for found in rounds for word in found][:count])
        yield f"{count:,} words ({len(text) / 1e6:.2f} MB): {seconds(replace(case, draft=text)):.3f} s"


def seconds(case: Case) -> float:
    start = time.process_time()
    EmbeddedJudge().answer(case)
    return time.process_time() - start


def main() -> None:
    data = corpus.data_folder(__doc__)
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
    report_spoiled(spoiled_sets(scripts, stories, summaries))


if __name__ == "__main__":
    main()
