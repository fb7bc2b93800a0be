"""What the store knows of each judge: its quotes, its failures, its cost and its calibration's drift."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from draftjury.audit.checks.next_steps import Prices
from draftjury.audit.checks.report import Conduct, JudgeRecord, Status
from draftjury.scoring.assignment import assign_all
from draftjury.scoring.results import Results
from draftjury.store.database import Database
from draftjury.store.judge_stats import tally

_TITLE = "Quotes, failures and drift"
_FAILING = 0.1
_LOOSE_QUOTES = 0.2
_DRIFT_POINTS = 3.0
_DRIFT_RATIO = 1.5
# Fewer calls or quotes than this say nothing of a habit.
_ENOUGH = 20

NO_RECORDS = Conduct(
    title=_TITLE, status="skipped", sentence="A score table holds no quotes, calls or calibration to examine."
)


def conduct(database: Database, results: Results, before: int | None) -> tuple[Conduct, Prices]:
    """`before` is a place in the chain. Nothing from there on is read."""
    assignments = assign_all(results.version, results.inputs.tasks)
    jobs: dict[str, list[str]] = {seat.name: [] for seat in results.version.panel}
    lost: dict[str, list[str]] = defaultdict(list)
    writing: dict[str, list[str]] = defaultdict(list)
    for entry in results.entries:
        if entry.generated_by and entry.text:
            writing[entry.id.writer].append(entry.generated_by)
        if entry.text and entry.id.task in assignments:
            for judge, job in assignments[entry.id.task].judgment_keys(entry.text).items():
                jobs[judge].append(job)
                if entry.failure:
                    lost[judge].append(job)
    records = [_record(database, results, judge, jobs[judge], lost[judge], before) for judge in jobs]
    costs = [each.cost / max(1, each.judgments) for each in records if each.cost is not None]
    written = {writer: (tally(database, keys, before).cost, len(keys)) for writer, keys in writing.items()}
    prices = Prices(
        judging=sum(costs) if len(costs) == len(records) else None,
        writing={writer: cost and cost / count for writer, (cost, count) in written.items()},
    )
    fault = next(_faults(records, results), None)
    sentence = fault or "No judge often fails or misquotes and no calibration has drifted, so change nothing."
    status: Status = "warning" if fault else "passed"
    return Conduct(title=_TITLE, status=status, sentence=sentence, records=tuple(records)), prices


def _record(
    database: Database, results: Results, judge: str, jobs: list[str], lost: list[str], before: int | None
) -> JudgeRecord:
    work = tally(database, jobs, before)
    quotes = sum(work.matches.values())
    drifts = {
        shown.line.metric: shown.drift.mean_gap
        for shown in results.board.calibration
        if shown.line.judge == judge and shown.drift
    }
    farthest = max(drifts, key=lambda metric: round(abs(drifts[metric]), 6), default=None)
    return JudgeRecord(
        judge=judge,
        judgments=work.judgments,
        calls=work.calls,
        failed_calls=work.failed_calls,
        given_up=sum(job in work.unanswered for job in lost),
        quotes=quotes,
        matches={match: count / quotes for match, count in work.matches.items() if quotes},
        cost=work.cost,
        drift=None if farthest is None else drifts[farthest],
        drift_metric=farthest,
    )


def _faults(records: Sequence[JudgeRecord], results: Results) -> Iterator[str]:
    for each in records:
        if each.calls >= _ENOUGH and each.failed_calls > _FAILING * each.calls:
            yield (
                f"{each.failed_calls:,} of the {each.calls:,} calls to {each.judge} failed: "
                "read why with `draftjury trace --raw`, and change its settings or its model."
            )
        if each.quotes >= _ENOUGH and each.matches["near"] > _LOOSE_QUOTES:
            yield (
                f"{each.judge} rewords {each.matches['near']:.0%} of its quotes: "
                "read some of its reasons to see that it judges what the drafts say."
            )
    for shown in results.board.calibration:
        line, drift = shown.line, shown.drift
        if drift is None:
            continue
        spread = 1.0 if line.shifted_only or drift.spread_ratio is None else drift.spread_ratio
        if abs(drift.mean_gap) > _DRIFT_POINTS or not 1 / _DRIFT_RATIO <= spread <= _DRIFT_RATIO:
            yield (
                f"On {line.metric}, {line.judge} has drifted to {drift.mean_gap:+z.1f} points from the "
                f"evidence judges, with {spread:.1f} times their spread: compare them on newer drafts."
            )
