"""The embedded judge against people and spoiled copies.

python -m benchmarks.embedded [DATA]           agreement, and spoiled copies
python -m benchmarks.embedded --meaning TASKS  with the entailment model, on SummEval's first TASKS
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

from draftjury.judges.embedded.claims import check_claims
from draftjury.judges.embedded.judge import Coefficients, EmbeddedJudge, shipped
from draftjury.judges.protocol import Answers, Case
from training import corpus, fit, norms, spoilers
from training.corpus import Checked, Piece, Rated
from training.trials import contests, per_task, staged, writing_score

FOLDS = 10
STORIES = 30
CHECKED_BY_MEANING = 320


def report_agreement(name: str, drafts: Sequence[Rated], answers: Sequence[Answers]) -> None:
    theirs = [draft.overall for draft in drafts]
    scores = [writing_score(draft.case, given) for draft, given in zip(drafts, answers, strict=True)]
    ours = per_task(drafts, scores, theirs)
    length = per_task(drafts, [len(draft.case.draft.split()) for draft in drafts], theirs)
    error = f" ± {np.std(ours, ddof=1) / len(ours) ** 0.5:.3f}" if len(ours) > 1 else ""
    print(
        f"{name}: Spearman {fmean(ours):.3f}{error}, length alone {fmean(length):.3f} ({len(drafts)} drafts)"
    )


def judge_without(rows: fit.Rows, held_out: Sequence[str], *, meaning: bool = False) -> EmbeddedJudge:
    rest = {metric: [row for row in rows[metric] if row.task.split()[0] not in held_out] for metric in rows}
    return EmbeddedJudge(fit.fit(rest, shipped().norms), meaning)


def report_summaries(rows: fit.Rows, drafts: Sequence[Rated], *, meaning: bool = False) -> None:
    tasks = sorted({draft.task for draft in drafts})
    judges = {}
    for held_out in (tasks[fold::FOLDS] for fold in range(FOLDS)):
        judges |= dict.fromkeys(held_out, judge_without(rows, held_out, meaning=meaning))
    answers = [judges[draft.task].answer(draft.case) for draft in drafts]
    report_agreement("summeval, cross-validated by task", drafts, answers)


def report_edits(edits: Sequence[corpus.Edit]) -> None:
    wins = defaultdict(list)
    for held_out, others in norms.held_out_phrases(edits, shipped().norms):
        judge = EmbeddedJudge(Coefficients(scales=shipped().scales, norms=others))
        for edit in held_out:
            texts = edit.better, edit.worse, spoilers.first_half(edit.worse)
            cases = [corpus.case_of(text, "") for text in texts]
            answers = [judge.answer(case) for case in cases]
            better, worse, half = map(writing_score, cases, answers)
            wins["prefers the better side"].append(better > worse)
            if len(edit.better.split()) > len(edit.worse.split()):
                wins["prefers the better side where it is the longer"].append(better > worse)
            wins["fluency alone"].append(answers[0]["fluency"].raw > answers[1]["fluency"].raw)
            wins["prefers a paragraph to its first half"].append(worse > half)
    print("lamp, phrases cross-validated by pair")
    for name, won in wins.items():
        print(f"  {name}: {fmean(won):.1%} of {len(won)}")


def balanced(texts: Sequence[Checked], passes: Sequence[bool]) -> float:
    right = [(text.consistent, passed == text.consistent) for text, passed in zip(texts, passes, strict=True)]
    return fmean(fmean(ok for label, ok in right if label == side) for side in (True, False))


def report_claims(texts: Sequence[Checked], judge_for: Callable[[str], EmbeddedJudge]) -> None:
    """By the verdicts, which are not fitted, and by `grounding` with the other domains' best threshold."""
    found = defaultdict(list)
    domains = {domain: judge_for(domain) for domain in sorted({text.domain for text in texts})}
    for text in texts:
        judge = domains[text.domain]
        raw = judge.answer(text.case)["grounding"].raw
        claims = check_claims(text.case.draft, text.case.research, meaning=judge.meaning)
        found[text.domain].append((text, raw, all(claim.verdict == "supported" for claim in claims)))
    by_verdict, by_score = [], []
    for domain, own in found.items():
        rest, raws, _ = zip(
            *(each for other in found.keys() - {domain} for each in found[other]), strict=True
        )
        threshold = max(range(30, 100), key=lambda least: balanced(rest, [raw > least for raw in raws]))
        held_out, raws, verdicts = zip(*own, strict=True)
        by_verdict.append(balanced(held_out, verdicts))
        by_score.append(balanced(held_out, [raw > threshold for raw in raws]))
    print(f"summedits, {len(texts)} texts: verdicts {fmean(by_verdict):.1%}, grounding {fmean(by_score):.1%}")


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


def report_agreements(data: Path) -> None:
    rows, fitted = fit.prepare(data)
    print(f"a refit gives the shipped coefficients: {'yes' if fit.fit(rows, fitted) == shipped() else 'NO'}")
    summaries = corpus.rated(data / "summeval")
    report_summaries(rows, summaries)
    report_edits(corpus.edits(data))
    report_claims(corpus.checked(data), lambda domain: judge_without(rows, [domain]))
    for name, table in (("confederacy", "human.csv"), ("ttcw", "human.csv"), ("story-bench", "scores.csv")):
        drafts = corpus.rated(data / name, table)
        report_agreement(f"{name}, not fitted", drafts, [EmbeddedJudge().answer(one.case) for one in drafts])
    report_spoiled(spoiled_sets(corpus.scripts(data), corpus.stories(data), summaries))


def report_meaning(data: Path, tasks: int) -> None:
    judge, summaries = EmbeddedJudge(meaning=True), corpus.rated(data / "summeval")
    words = " ".join(corpus.catalogue(data).values()).split()
    piece = Piece("rust", "catalogue", "Write a video script about Rust.", " ".join(words[:2500]), False)
    # The first answer, so the time includes importing the libraries and loading the model.
    began, spent = time.perf_counter(), time.process_time()
    judge.answer(corpus.case_of(piece.text, piece.brief, corpus.notes_for(piece, Random(0))))
    print(f"2,500 words: {time.perf_counter() - began:.1f} s, CPU {time.process_time() - spent:.1f} s")
    rows, texts = fit.prepare(data)[0], corpus.checked(data)[:CHECKED_BY_MEANING]
    report_claims(texts, lambda domain: judge_without(rows, [domain], meaning=True))
    chosen = list(dict.fromkeys(draft.task for draft in summaries))[:tasks]
    report_summaries(rows, [draft for draft in summaries if draft.task in chosen], meaning=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--meaning", type=int, metavar="TASKS")
    given, _ = parser.parse_known_args()
    if given.meaning:
        report_meaning(corpus.data_folder(parser), given.meaning)
    else:
        report_agreements(corpus.data_folder(parser))


if __name__ == "__main__":
    main()
