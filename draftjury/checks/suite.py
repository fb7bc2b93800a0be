"""All the checks of one board, with what the store knows of each judge. docs/checks.md explains each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from draftjury.checks import sensitivity
from draftjury.checks.agreement import agreement, halo
from draftjury.checks.bias import length_bias, own_lab
from draftjury.checks.evidence import evidence_check
from draftjury.checks.next_steps import Prices, next_steps
from draftjury.checks.panel import Panel, project_panel
from draftjury.checks.report import Checks, Conduct, JudgeRecord, Status
from draftjury.checks.sensitivity import Reranker
from draftjury.checks.verdict import ENOUGH_CALLS
from draftjury.elo.standings import RatingSettings
from draftjury.scoring.board import Board
from draftjury.scoring.inputs import assign_all
from draftjury.scoring.results import Results
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.queries import count_calls
from draftjury.store.tables import BoardRow

if TYPE_CHECKING:
    from draftjury.checks.rated import Scored

_TITLE = "Quotes, failures and drift"
_FAILING = 0.1
_LOOSE_QUOTES = 0.2
_DRIFT_POINTS = 3.0
_DRIFT_RATIO = 1.5

NO_RECORDS = Conduct(
    title=_TITLE, status="skipped", sentence="Only a project's board has calls and a calibration to examine."
)


def check_results(database: Database, results: Results, *, before_board: int | None = None) -> Checks:
    """The same results give the same checks later, if `before_board` names the board that they became."""
    row = None if before_board is None else queries.newest(database, BoardRow, number=before_board)
    records, prices = conduct(database, results, row.seq if row else None)
    panel = project_panel(results.version, results.inputs, results.drafts)
    checks = check_panel(panel, results.board, results.version.rating, records, prices)
    evidence = evidence_check(database, results.version, results.inputs, results.entries)
    return checks.model_copy(update={"evidence": evidence})


def check_pieces(database: Database, scored: "Scored") -> Checks:
    """With no board there is no order to test, but the judges can be examined."""
    checks = check_panel(scored.panel(database), None, scored.version.rating, NO_RECORDS, Prices())
    evidence = evidence_check(database, scored.version, scored.inputs, scored.entries)
    return checks.model_copy(update={"evidence": evidence})


def check_panel(
    panel: Panel, board: Board | None, settings: RatingSettings, records: Conduct, prices: Prices
) -> Checks:
    """The judges are examined on all the panel's drafts, even where no board can be made of them."""
    ranker = Reranker.of(panel, board, settings) if board and len(board.rows) > 1 else None
    return Checks(
        judges_left_out=sensitivity.judges_left_out(ranker),
        tasks_left_out=sensitivity.tasks_left_out(ranker),
        weights=sensitivity.other_weights(ranker),
        length=length_bias(panel, ranker, settings.confidence),
        methods=sensitivity.other_methods(ranker),
        halo=halo(panel),
        agreement=agreement(panel),
        own_lab=own_lab(panel, ranker, settings.confidence),
        conduct=records,
        next_steps=next_steps(ranker, prices),
        notes=tuple(_notes(panel, board)),
    )


def _notes(panel: Panel, board: Board | None) -> Iterator[str]:
    if board and board.unranked:
        yield f"Unranked writers count in the judges' figures, and in no ranking: {len(board.unranked):,}."
    if (judges := len(np.unique(panel.judge))) > len(panel.main_judges):
        yield f"Of {judges:,} judges, the {len(panel.main_judges)} busiest are examined one by one."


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
            for judge, job in assignments[entry.id.task].paid_keys(entry.text).items():
                jobs[judge].append(job)
                if entry.failure:
                    lost[judge].append(job)
    records = [_record(database, results, judge, jobs[judge], lost[judge], before) for judge in jobs]
    costs = [each.cost / max(1, each.judgments) for each in records if each.cost is not None]
    written = {
        writer: (count_calls(database, keys, before).cost, len(keys)) for writer, keys in writing.items()
    }
    prices = Prices(
        judging=sum(costs) if len(costs) == len(records) else None,
        writing={writer: cost and cost / count for writer, (cost, count) in written.items()},
    )
    fault = next(_faults(records, results), None)
    sentence = fault or "Few calls fail, few quotes are reworded, and no judge's scale has drifted."
    status: Status = "warning" if fault else "passed"
    return Conduct(title=_TITLE, status=status, sentence=sentence, records=tuple(records)), prices


def _record(
    database: Database, results: Results, judge: str, jobs: list[str], lost: list[str], before: int | None
) -> JudgeRecord:
    reader = next(seat.reader for seat in results.version.panel if seat.name == judge)
    work = count_calls(database, jobs, before, reader)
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
        if each.calls >= ENOUGH_CALLS and each.failed_calls > _FAILING * each.calls:
            yield (
                f"{each.failed_calls:,} of the {each.calls:,} calls to {each.judge} failed: "
                "read why with `draftjury trace --raw`, and change its settings or its model."
            )
        if each.quotes >= ENOUGH_CALLS and each.matches["near"] > _LOOSE_QUOTES:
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
