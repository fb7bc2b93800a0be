"""Every judge's score of every draft, as flat arrays, whether from a project or an outside table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import numpy as np

from draftjury.checks.maths import Mask, group_means, two_way_residuals
from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.scores import SCORE_HEADER, Marked, ScoreTable, read_numbers
from draftjury.datasets.tables import Header, InputTable, Source, read_table
from draftjury.elo.arrays import Floats, Integers
from draftjury.errors import InputError, unknown_name
from draftjury.scoring.combine import Calibrated
from draftjury.scoring.inputs import Inputs
from draftjury.versions.version import Version

# A crowd of raters would give thousands of pairs, each with a handful of drafts in common.
MOST_JUDGES = 30

# What `export judgments` calls the scorer of a metric that no judge scores.
_CODE = "code"

_LABS = Header(("name", "lab"), dict.fromkeys(("model", "writer", "judge"), "name"))
_LENGTHS = ("words", "word_count", "spoken_words", "tokens", "token_count")
_LARGEST = 10**9


@dataclass(frozen=True, eq=False)
class Panel:
    """A mark is one metric of one draft, and a rating is one judge's calibrated score for a mark."""

    ids: tuple[DraftId, ...]
    judges: tuple[str, ...]
    metrics: tuple[str, ...]
    words: Floats
    """For each draft. NaN is unknown."""
    draft: Integers
    metric: Integers
    weight: Floats
    code: Floats
    """These four are for each mark. `code` is NaN where only judges score it."""
    mark: Integers
    judge: Integers
    score: Floats
    """These three are for each rating."""
    writer_labs: Mapping[str, str] = field(default_factory=dict)
    judge_labs: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def writers(self) -> tuple[str, ...]:
        return tuple(sorted({each.writer for each in self.ids}))

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        return tuple(sorted({each.task for each in self.ids}))

    @cached_property
    def writer(self) -> Integers:
        return _codes([each.writer for each in self.ids], self.writers)

    @cached_property
    def task(self) -> Integers:
        return _codes([each.task for each in self.ids], self.tasks)

    @cached_property
    def cell(self) -> Integers:
        return self.writer * len(self.tasks) + self.task

    @cached_property
    def main_judges(self) -> dict[str, int]:
        """The codes of the judges who are examined one by one: all, or the busiest of a crowd."""
        counts = np.bincount(self.judge, minlength=len(self.judges))
        busiest = np.argsort(-counts, kind="stable")[:MOST_JUDGES]
        return {self.judges[code]: code for code in sorted(busiest.tolist()) if counts[code]}

    @cached_property
    def judged(self) -> Floats:
        """For each mark, the mean of its ratings."""
        return group_means(self.score, self.mark, len(self.draft))

    @cached_property
    def by_judge(self) -> dict[str, Floats]:
        """Each main judge's weighted mean of a draft's judged metrics. NaN where it lacks one."""
        needed = ~np.isnan(self.judged) & (self.weight > 0)
        scores = {}
        for name, code in self.main_judges.items():
            given = self.ratings_by(code)
            lacking = np.bincount(self.draft, needed & np.isnan(given)) > 0
            scores[name] = np.where(lacking, np.nan, self.per_draft(given))
        return scores

    def ratings_by(self, judge: int) -> Floats:
        """For each mark."""
        own = self.judge == judge
        given = np.full(len(self.draft), np.nan)
        given[self.mark[own]] = self.score[own]
        return given

    def mean_without(self, judge: int) -> Floats:
        """For each mark."""
        others = self.judge != judge
        return group_means(self.score[others], self.mark[others], len(self.draft))

    def finished(self, judged: Floats) -> Floats:
        """Each mark's value: half and half where code scores it too, and held to the scale."""
        judged = np.where(np.isnan(judged), self.code, judged)
        return np.where(np.isnan(self.code), judged, (judged + self.code) / 2).clip(0, 100)

    def per_draft(self, marks: Floats, weight: Floats | None = None) -> Floats:
        return group_means(marks, self.draft, len(self.ids), self.weight if weight is None else weight)

    @cached_property
    def scores(self) -> Floats:
        """The Writing Scores."""
        return self.per_draft(self.finished(self.judged))

    def cell_means(self, values: Floats) -> Floats:
        """[writer, task]"""
        shape = len(self.writers), len(self.tasks)
        return group_means(values, self.cell, shape[0] * shape[1]).reshape(shape)

    def only(self, kept: Mask) -> "Panel":
        if kept.all():
            return self
        marks = kept[self.draft]
        ratings = marks[self.mark]
        return replace(
            self,
            ids=tuple(compress(self.ids, kept)),
            words=self.words[kept],
            draft=(np.cumsum(kept) - 1)[self.draft[marks]],
            metric=self.metric[marks],
            weight=self.weight[marks],
            code=self.code[marks],
            mark=(np.cumsum(marks) - 1)[self.mark[ratings]],
            judge=self.judge[ratings],
            score=self.score[ratings],
        )

    def within_writers(self, columns: Floats) -> tuple[Floats, int]:
        """What writer and task do not explain of [draft, column], and its degrees of freedom.

        Drafts are compared within their cell. Where few cells have two, the cells are compared instead, less
        each writer's and each task's mean. Drafts with a gap are passed over.
        """
        whole = ~np.isnan(columns).any(axis=1)
        means = np.stack([self.cell_means(np.where(whole, each, np.nan)) for each in columns.T], axis=-1)
        filled = ~np.isnan(means[..., 0])
        freedom = int(whole.sum() - filled.sum())
        if freedom >= filled.sum() / 2:
            return (columns - means.reshape(-1, columns.shape[1])[self.cell])[whole], freedom
        return two_way_residuals(means, filled)


def _codes(values: list[str], names: tuple[str, ...]) -> Integers:
    code = {name: place for place, name in enumerate(names)}
    return np.array([code[value] for value in values], dtype=np.int64)


def project_panel(version: Version, inputs: Inputs, scored: Mapping[DraftId, Calibrated]) -> Panel:
    ids = tuple(sorted(scored))
    metrics = {metric.name: code for code, metric in enumerate(version.rubric.metrics)}
    judges = {seat.name: code for code, seat in enumerate(version.panel)}
    marks = [
        (draft, metrics[metric.name], metric.weight, own.code.get(metric.name, math.nan))
        for draft, own in enumerate(scored[name].marks for name in ids)
        for metric in own.metrics
    ]
    drafts, codes, weight, code = np.fromiter(chain.from_iterable(marks), float).reshape(-1, 4).T.copy()
    ratings = [each for name in ids for each in scored[name].judged.values()]
    return Panel(
        ids=ids,
        judges=tuple(judges),
        metrics=tuple(metrics),
        words=np.array([scored[name].marks.words for name in ids], dtype=float),
        draft=drafts.astype(np.int64),
        metric=codes.astype(np.int64),
        weight=weight,
        code=code,
        mark=np.repeat(np.arange(len(ratings)), list(map(len, ratings))),
        judge=np.fromiter(map(judges.__getitem__, chain.from_iterable(ratings)), np.int64),
        score=np.fromiter(chain.from_iterable([each.values() for each in ratings]), float),
        writer_labs=inputs.writer_labs,
        judge_labs=inputs.writer_labs | inputs.judge_labs,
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


def read_labs(path: Path, table: ScoreTable) -> dict[str, str]:
    """By the score table's own spelling of each writer and judge. A blank lab is unknown."""
    rows = read_table(path, _LABS)
    names, labs = rows.names("name"), rows.columns["lab"]
    found: dict[str, str] = {}
    for row, (name, lab) in enumerate(zip(names.codes, labs.codes, strict=True)):
        given = labs.values[lab].strip()
        if given and found.setdefault(names.values[name].casefold(), given).casefold() != given.casefold():
            raise InputError(f'{rows.place(row)}: "{names.values[name]}" already has another lab. Keep one.')
    return {name: lab for name in (*table.writers, *table.judges) if (lab := found.get(name.casefold()))}


def read_lengths(scores: Source, lengths: Path | None) -> dict[DraftId, float]:
    """From their own file, which may also say "length", or else from a column of the score table."""
    table = read_table(lengths or scores, SCORE_HEADER, _with_lengths)
    headings = [name for name in (*_LENGTHS, *(["length"] if lengths else [])) if name in table.columns]
    if not headings:
        if lengths:
            raise InputError(f'{table.source}: there is no "words" or "tokens" column. Add one.')
        return {}
    values = read_numbers(table, headings[0], (0, _LARGEST), blanks=True)
    found: dict[DraftId, float] = {}
    for row, draft in _distinct_rows(table, values):
        if values[row] < 0 or found.setdefault(draft, float(values[row])) != values[row]:
            raise InputError(
                f"{table.place(row)}: the length of {draft} is negative, or differs from an earlier row's. "
                "Give each draft one length."
            )
    return found


def _with_lengths(headings: list[str]) -> set[str]:
    return {"task", "writer", "draft", "length", *_LENGTHS} & set(headings)


def _distinct_rows(table: InputTable, values: Marked) -> list[tuple[int, DraftId]]:
    numbered = "draft" in table.columns and any(map(str.strip, table.columns["draft"].values))
    columns = [table.names(heading) for heading in ("task", "writer", *(["draft"] if numbered else []))]
    keys = np.column_stack([*(column.codes for column in columns), values])
    changes = np.append(True, (keys[1:] != keys[:-1]).any(axis=1)) & ~np.isnan(values)
    return [
        (row, DraftId(*[*(column.values[column.codes[row]] for column in columns), "1"][:3]))
        for row in np.flatnonzero(changes).tolist()
    ]


def weighted(table: ScoreTable, weights: Mapping[str, float]) -> ScoreTable:
    """A metric that is not named keeps the table's weight, or 1."""
    codes = {field_name(name): code for code, name in enumerate(table.metrics)}
    weight = np.ones(len(table.score)) if table.weight is None else table.weight.copy()
    for name, value in weights.items():
        if field_name(name) not in codes:
            raise unknown_name("metric", name, f"in {table.source}", table.metrics)
        if not (math.isfinite(value) and 0 <= value <= _LARGEST):
            raise InputError(f'The weight of "{name}" is {value:g}. Give a number from 0 to {_LARGEST:,}.')
        weight[table.metric == codes[field_name(name)]] = value
    return replace(table, weight=weight)
