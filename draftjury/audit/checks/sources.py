"""A `Panel` from a project's marks, or from an outside table."""

import math
from array import array
from collections.abc import Mapping

import numpy as np

from draftjury.audit.checks.maths import group_means
from draftjury.audit.checks.panel import Panel
from draftjury.datasets.model import DraftId
from draftjury.datasets.scores import ScoreTable
from draftjury.elo.cells import Integers
from draftjury.scoring.combine import calibrated
from draftjury.scoring.results import Results

# What `export judgments` calls the scorer of a metric that no judge scores.
_CODE = "code"


def project_panel(results: Results) -> Panel:
    ids = tuple(sorted(results.marks))
    metrics = {metric.name: code for code, metric in enumerate(results.version.rubric.metrics)}
    judges = {seat.name: code for code, seat in enumerate(results.version.panel)}
    marks, mark, judge, score = array("d"), array("q"), array("q"), array("d")
    for draft, name in enumerate(ids):
        own = results.marks[name]
        for metric in own.metrics:
            ratings = calibrated(metric, own, results.lines)
            mark.extend([len(marks) // 4] * len(ratings))
            judge.extend(map(judges.__getitem__, ratings))
            score.extend(ratings.values())
            marks.extend((draft, metrics[metric.name], metric.weight, own.code.get(metric.name, math.nan)))
    drafts, codes, weight, code = np.array(marks).reshape(-1, 4).T.copy()
    return Panel(
        ids=ids,
        judges=tuple(judges),
        metrics=tuple(metrics),
        words=np.array([results.marks[name].words for name in ids], dtype=float),
        draft=drafts.astype(np.int64),
        metric=codes.astype(np.int64),
        weight=weight,
        code=code,
        mark=np.array(mark),
        judge=np.array(judge),
        score=np.array(score),
        writer_labs=results.inputs.writer_labs,
        judge_labs=results.inputs.writer_labs | results.inputs.judge_labs,
    )


def table_drafts(table: ScoreTable) -> tuple[tuple[DraftId, ...], Integers]:
    """The table's drafts, and which of them each rating is of."""
    keys = np.column_stack([table.task, table.writer, table.draft])
    starts = np.append(True, (keys[1:] != keys[:-1]).any(axis=1))
    ids = tuple(
        DraftId(table.tasks[task], table.writers[writer], table.drafts[draft])
        for task, writer, draft in keys[starts].tolist()
    )
    return ids, np.cumsum(starts) - 1


def table_panel(table: ScoreTable, lengths: Mapping[DraftId, float], labs: Mapping[str, str]) -> Panel:
    ids, of_draft = table_drafts(table)
    metrics = len(table.metrics)
    _, first, mark = np.unique(of_draft * metrics + table.metric, return_index=True, return_inverse=True)
    task, metric = table.task[first].astype(np.int64), table.metric[first].astype(np.int64)
    _, group, rated = np.unique(task * metrics + metric, return_inverse=True, return_counts=True)
    drafts_in_task = np.bincount(table.task[np.unique(of_draft, return_index=True)[1]])
    # As on the board, a metric that most of a task's drafts lack counts for none, unless it is code's slop.
    counts = 2 * rated[group] >= drafts_in_task[task]
    by_code = np.array([name == _CODE for name in table.judges])[table.judge] & (np.bincount(mark) == 1)[mark]
    counts[mark[by_code]] |= np.array([name == "slop" for name in table.metrics])[table.metric[by_code]]
    return Panel(
        ids=ids,
        judges=tuple(name or "the judge" for name in table.judges),
        metrics=table.metrics,
        words=np.array([lengths.get(each, math.nan) for each in ids], dtype=float),
        draft=of_draft[first],
        metric=metric,
        weight=counts.astype(np.float64) * (1.0 if table.weight is None else table.weight[first]),
        code=group_means(table.score[by_code], mark[by_code], len(first)),
        mark=mark[~by_code],
        judge=table.judge[~by_code].astype(np.int64),
        score=table.score[~by_code],
        writer_labs=labs,
        judge_labs=labs,
    )
