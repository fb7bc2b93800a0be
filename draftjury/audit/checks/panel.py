"""Every judge's score of every draft, as flat arrays, whether from a project or an outside table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from draftjury.audit.checks.maths import Mask, group_means, two_way_residuals
from draftjury.datasets.model import DraftId
from draftjury.elo.cells import Cells, Floats, Integers

# A crowd of raters would give thousands of pairs, each with a handful of drafts in common.
MOST_JUDGES = 30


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

    def cells(self, scores: Floats) -> Cells:
        """In the form that is ranked, less the drafts without a score."""
        cells: dict[tuple[str, str], list[float]] = {}
        for each, score in zip(self.ids, scores.tolist(), strict=True):
            if score == score:
                cells.setdefault((each.writer, each.task), []).append(score)
        return cells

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
