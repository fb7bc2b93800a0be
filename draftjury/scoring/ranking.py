"""From drafts' scores, or an outside table's ratings, to a board under the complete-run rule."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from draftjury.datasets.model import DraftId
from draftjury.datasets.scores import Marked, ScoreTable
from draftjury.elo.ranking import rank_writers
from draftjury.elo.standings import RatingSettings
from draftjury.errors import IncompleteError, InputError
from draftjury.scoring.board import Board, FailedDraft, Unranked

_REASONS_SHOWN = 10

Counts = NDArray[np.intp]


def rank_drafts(
    scores: Mapping[DraftId, float],
    failures: Mapping[DraftId, str],
    settings: RatingSettings,
    *,
    barred: Mapping[str, str],
    notes: Sequence[str],
) -> Board:
    """Rank the writers who have a scored draft for every task, and say why the others are not ranked."""
    cells: dict[tuple[str, str], list[float]] = defaultdict(list)
    for draft, score in scores.items():
        cells[draft.writer, draft.task].append(score)
    drafts = [*scores, *failures]
    tasks = sorted({draft.task for draft in drafts if draft.writer not in barred})
    writers = {draft.writer for draft in drafts}
    unranked = _incomplete(writers, tasks, cells, failures) | dict(barred)
    ranked = {
        (writer, task): cells[writer, task] for writer in writers if writer not in unranked for task in tasks
    }
    if not ranked:
        reasons = [f"{writer}: {reason}" for writer, reason in sorted(unranked.items())][:_REASONS_SHOWN]
        raise IncompleteError(
            "\n  ".join(["No writer has a scored draft for every task, so there is no board.", *reasons])
            + "\nFill the gaps, or take out the tasks or the judge that have them."
        )
    standings = rank_writers(ranked, settings)
    return Board(
        **dict(standings, notes=(*notes, *standings.notes)),
        unranked=tuple(Unranked(writer=writer, reason=reason) for writer, reason in sorted(unranked.items())),
        failed=tuple(FailedDraft(**draft._asdict(), reason=why) for draft, why in sorted(failures.items())),
    )


def _incomplete(
    writers: Collection[str],
    tasks: Sequence[str],
    cells: Collection[tuple[str, str]],
    failures: Mapping[DraftId, str],
) -> dict[str, str]:
    failed = {(draft.writer, draft.task): why for draft, why in sorted(failures.items(), reverse=True)}
    reasons = {}
    for writer in writers:
        if missing := [task for task in tasks if (writer, task) not in cells]:
            first = missing[0]
            others = f" or {len(missing) - 1} more of the {len(tasks)} tasks" if len(missing) > 1 else ""
            why = failed.get((writer, first), "None was supplied.")
            reasons[writer] = f"No scored draft for {first}{others}. {why}"
    return reasons


@dataclass(frozen=True)
class DraftScores:
    """`incomplete` gives the reason for each draft that has no score; `notes` belong on the board."""

    scores: dict[DraftId, float]
    incomplete: dict[DraftId, str]
    notes: tuple[str, ...]


def draft_scores(table: ScoreTable) -> DraftScores:
    """The mean over raters for each metric, then the weighted mean over metrics.

    Only a metric's mean is held to 0-100. A draft with fewer ratings on a metric than is usual for its task
    is incomplete.
    """
    starts = _starts(table.task, table.writer, table.draft)
    named = (table.tasks, table.task), (table.writers, table.writer), (table.drafts, table.draft)
    ids = list(map(DraftId, *(np.array(names, object)[codes[starts]] for names, codes in named)))
    draft = np.cumsum(starts) - 1
    marks = _marks(table, draft)
    weights = np.where(marks.counted, marks.weight, 0.0)
    reasons = _shortfalls(table, marks, table.task[starts])
    totals = np.bincount(marks.draft, weights)
    if unweighted := [index for index in np.flatnonzero(totals == 0).tolist() if index not in reasons]:
        raise InputError(
            f'{table.source}: in task "{ids[unweighted[0]].task}", no metric with a weight above 0 was rated '
            "for most drafts. Rate the task's drafts on the same metrics, and check the weights."
        )
    shares = weights / np.where(totals > 0, totals, 1)[marks.draft]
    means = np.bincount(marks.draft, shares * marks.mean).clip(0, 100).tolist()
    return DraftScores(
        scores={name: means[index] for index, name in enumerate(ids) if index not in reasons},
        incomplete={ids[index]: reasons[index] for index in sorted(reasons)},
        notes=(*table.notes, *_notes(table, marks, draft, list(reasons))),
    )


@dataclass(frozen=True, eq=False)
class _Marks:
    """One entry for each draft and metric on which it was rated."""

    draft: Counts
    task: Counts
    metric: Counts
    ratings: Counts
    usual: Counts
    optional: NDArray[np.bool_]
    mean: Marked
    weight: Marked

    @property
    def counted(self) -> NDArray[np.bool_]:
        return (self.usual > 0) | self.optional


def _starts(*keys: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Where each run of equal keys begins."""
    return np.concatenate([[True], np.logical_or.reduce([key[1:] != key[:-1] for key in keys])])


def _marks(table: ScoreTable, draft: Counts) -> _Marks:
    first = np.flatnonzero(_starts(draft, table.metric))
    ratings = np.diff(first, append=len(draft))
    task, metric = table.task[first].astype(np.intp), table.metric[first].astype(np.intp)
    drafts_in_task = np.bincount(table.task[_starts(draft)])
    return _Marks(
        draft=draft[first],
        task=task,
        metric=metric,
        ratings=ratings,
        usual=_usual(task * len(table.metrics) + metric, ratings, drafts_in_task[task]),
        # Code scores slop in English alone, and a board rescales the other weights for the rest.
        optional=(metric == _place(table.metrics, "slop"))
        & (table.judge[first] == _place(table.judges, "code")),
        mean=(np.add.reduceat(table.score, first) / ratings).clip(0, 100),
        weight=np.ones(len(first)) if table.weight is None else table.weight[first],
    )


def _place(names: tuple[str, ...], name: str) -> int:
    return names.index(name) if name in names else -1


def _usual(task_metric: Counts, ratings: Counts, drafts_in_task: Counts) -> Counts:
    """Each task and metric's commonest number of ratings, the larger on a tie; 0 if most have none."""
    _, group, rated = np.unique(task_metric, return_inverse=True, return_counts=True)
    base = ratings.max() + 1
    _, pair, frequency = np.unique(group * base + ratings, return_inverse=True, return_counts=True)
    commonest = np.zeros(len(rated), np.intp)
    np.maximum.at(commonest, group, frequency[pair] * base + ratings)
    return np.where(2 * rated[group] >= drafts_in_task, commonest[group] % base, 0)


def _shortfalls(table: ScoreTable, marks: _Marks, task_of_draft: NDArray[np.int32]) -> dict[int, str]:
    needed = (marks.usual > 0) & (marks.weight > 0) & ~marks.optional
    expected: list[dict[int, int]] = [{} for _ in table.tasks]
    _, first = np.unique((marks.task * len(table.metrics) + marks.metric)[needed], return_index=True)
    for task, metric, usual in np.column_stack([marks.task, marks.metric, marks.usual])[needed][
        first
    ].tolist():
        expected[task][metric] = usual
    met = np.bincount(marks.draft, needed & (marks.ratings >= marks.usual))
    reasons = {}
    for draft in np.flatnonzero(met < np.array(list(map(len, expected)))[task_of_draft]).tolist():
        own = slice(*np.searchsorted(marks.draft, [draft, draft + 1]))
        given = dict(zip(marks.metric[own].tolist(), marks.ratings[own].tolist(), strict=True))
        reasons[draft] = _reason(table, given, expected[task_of_draft[draft]])
    return reasons


def _reason(table: ScoreTable, given: dict[int, int], expected: dict[int, int]) -> str:
    short = [
        f"{table.metrics[metric]} has {given.get(metric, 0)} of {usual}"
        for metric, usual in expected.items()
        if given.get(metric, 0) < usual
    ]
    more = f", and {len(short) - 3} more" if len(short) > 3 else ""
    return f"fewer ratings than is usual for its task ({', '.join(short[:3])}{more})"


def _notes(table: ScoreTable, marks: _Marks, draft: Counts, incomplete: list[int]) -> Iterator[str]:
    kept = ~np.isin(draft, incomplete) & (table.judge != _place(table.judges, "code"))
    pairs = np.sort(draft[kept] * len(table.judges) + table.judge[kept])
    raters = np.count_nonzero(np.bincount(table.judge[kept]))
    if raters and _starts(pairs).sum() < _starts(draft[kept]).sum() * raters:
        yield (
            "Raters rotate: a draft's score is the mean of those who rated it, "
            "so a strict or lenient rater can move it."
        )
    if incomplete:
        yield (
            f"Drafts left out for having fewer ratings than usual: {len(incomplete):,} of {draft[-1] + 1:,}."
        )
    if len(rare := np.unique(marks.metric[~marks.counted])):
        names = ", ".join(table.metrics[metric] for metric in rare)
        yield f"Metrics left out of a task where most drafts have no rating on them: {names}."
