"""Lining up what people rated with what the board scored."""

from collections.abc import Sequence

import numpy as np

from draftjury.audit.checks.maths import group_means, known, ratio
from draftjury.audit.checks.panel import Panel
from draftjury.audit.people.agreement import Question
from draftjury.audit.people.ratings import Rating
from draftjury.datasets.names import field_name
from draftjury.elo.cells import Floats


def questions(panel: Panel, ratings: Sequence[Rating]) -> tuple[Question, list[Question]]:
    """All the rated metrics together, and each by itself. Every rating is of one of the panel's drafts."""
    place = {draft: index for index, draft in enumerate(panel.ids)}
    draft = np.array([place[each.draft] for each in ratings if each.draft])
    names, metric = np.unique([each.metric for each in ratings], return_inverse=True)
    rater = np.unique([each.rater for each in ratings], return_inverse=True)[1]
    score = np.array([each.score for each in ratings])
    on_board = {field_name(name): code for code, name in enumerate(panel.metrics)}
    finished = panel.finished(panel.judged)
    given = {name: panel.ratings_by(code) for name, code in panel.main_judges.items()}
    each, weights = [], []
    for index, name in enumerate(names.tolist()):
        own, code = metric == index, on_board.get(name)
        human = group_means(score[own], draft[own], len(panel.ids))
        if code is None:
            scores, judges = panel.scores, panel.by_judge
        else:
            name, scores = panel.metrics[code], _column(panel, code, finished)
            judges = {judge: _column(panel, code, marks) for judge, marks in given.items()}
            weights.append(np.nan_to_num(_column(panel, code, panel.weight)))
        each.append(Question(name, code is not None, draft[own], score[own], human, scores, judges))
    if len(each) == 1:
        return each[0], each
    # The board's weights apply only if it has one for everything that people rated.
    weighed = len(weights) == len(each) and np.any(weights)
    weight = np.array(weights) if weighed else np.array([known(one.panel) * 1.0 for one in each])
    # One person's overall rating of a draft needs that person's rating of every metric.
    sheets, sheet = np.unique(draft * (rater.max() + 1) + rater, return_inverse=True)
    of_sheet = sheets // (rater.max() + 1)
    by_person = np.full((len(each), len(sheets)), np.nan)
    by_person[metric, sheet] = score
    totals = _together(by_person, weight[:, of_sheet])
    overall = Question(
        name="overall",
        on_board=bool(weighed),
        rated=of_sheet[known(totals)],
        ratings=totals[known(totals)],
        human=_together([one.human for one in each], weight),
        panel=_together([one.panel for one in each], weight),
        judges={judge: _together([one.judges[judge] for one in each], weight) for judge in given},
    )
    return overall, each


def _column(panel: Panel, metric: int, marks: Floats) -> Floats:
    own = panel.metric == metric
    return group_means(marks[own], panel.draft[own], len(panel.ids))


def _together(columns: Sequence[Floats] | Floats, weight: Floats) -> Floats:
    """The weighted mean of [metric, draft], or NaN where a weighted metric is missing."""
    return ratio(np.where(weight > 0, weight * np.array(columns), 0).sum(axis=0), weight.sum(axis=0))
