"""How closely the panel, each judge, length alone and one person follow people's ratings."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau

from draftjury.audit.checks.maths import group_means, known, ratio, spearman, varies
from draftjury.audit.checks.panel import Panel
from draftjury.audit.checks.report import Estimate
from draftjury.audit.people.alpha import alpha
from draftjury.audit.people.powered import Drafts, Intervals, intervals
from draftjury.audit.people.report import HumanScore, Kind, Match, MetricAgreement
from draftjury.datasets.scores import Scale
from draftjury.elo.cells import Floats, Integers

_FEWEST = 3


@dataclass(frozen=True, eq=False)
class Question:
    """One thing that people rated, beside what the board says of it."""

    name: str
    on_board: bool
    rated: Integers
    ratings: Floats
    """Each rating's draft, and its value."""
    human: Floats
    panel: Floats
    judges: dict[str, Floats]
    """These three are for each draft."""

    def drafts(self, panel: Panel) -> Drafts:
        scored = known(self.panel)
        return Drafts(panel.writer[scored], panel.task[scored], self.panel[scored], self.human[scored])


def kendall(first: Floats, second: Floats) -> float | None:
    both = known(first, second)
    # Means that are equal must tie, whatever order they were added up in.
    first, second = first[both].round(9), second[both].round(9)
    if len(first) < _FEWEST or not (varies(first) and varies(second)):
        return None
    return float(kendalltau(first, second).statistic)


def compare(panel: Panel, question: Question, scale: Scale, confidence: float | None) -> MetricAgreement:
    """Without a confidence, no writer's human score is estimated."""
    human = np.where(known(question.panel), question.human, np.nan)
    sources: list[tuple[str, Kind, Floats]] = [("panel", "panel", question.panel)]
    sources += [(name, "judge", scores) for name, scores in question.judges.items()]
    sources.append(("length alone", "length", panel.words))
    matches = [_match(name, kind, scores, human, panel.writer) for name, kind, scores in sources]
    return MetricAgreement(
        metric=question.name,
        on_board=question.on_board,
        drafts=int(known(human).sum()),
        alpha=alpha(question.ratings, question.rated),
        ordinal_alpha=alpha(question.ratings, question.rated, ordinal=True),
        panel_with_length=kendall(np.where(known(human), question.panel, np.nan), panel.words),
        matches=tuple(match for match in (*matches, _one_person(question)) if match.drafts),
        writers=_human_scores(panel, question.drafts(panel), scale, confidence) if confidence else (),
    )


def _match(name: str, kind: Kind, scores: Floats, human: Floats, writer: Integers) -> Match:
    both = known(scores, human)
    return Match(
        name=name,
        kind=kind,
        drafts=int(both.sum()),
        kendall=kendall(scores, human),
        spearman=spearman(scores, human) if both.sum() >= _FEWEST else None,
        writers=len(np.unique(writer[both])),
        writer_kendall=kendall(*(group_means(each[both], writer[both]) for each in (scores, human))),
    )


def _one_person(question: Question) -> Match:
    rated, ratings = question.rated, question.ratings
    others = ratio(
        np.bincount(rated, ratings)[rated] - ratings, np.bincount(rated).astype(np.float64)[rated] - 1
    )
    drafts = len(np.unique(rated[known(others)]))
    return Match(
        name="one person",
        kind="person",
        drafts=drafts,
        kendall=kendall(ratings, others) if drafts >= _FEWEST else None,
        spearman=spearman(ratings, others) if drafts >= _FEWEST else None,
        writers=0,
        writer_kendall=None,
    )


def _human_scores(panel: Panel, drafts: Drafts, scale: Scale, confidence: float) -> tuple[HumanScore, ...]:
    found = intervals(drafts, confidence)
    if found is None:
        return ()

    def shown(each: Intervals, writer: int) -> Estimate | None:
        if np.isnan(each.centre[writer]):
            return None
        low, value, high = np.clip(each.centre[writer] + np.array([-1, 0, 1]) * each.reach[writer], *scale)
        return Estimate(value=value, low=low, high=high)

    counts, rated = np.bincount(drafts.writer), np.bincount(drafts.writer, known(drafts.human))
    return tuple(
        HumanScore(
            writer=panel.writers[writer],
            rated=int(rated[writer]),
            drafts=int(counts[writer]),
            powered=shown(found[0], writer),
            ratings_alone=shown(found[1], writer),
        )
        for writer in np.argsort(-found[0].centre, kind="stable").tolist()
        if counts[writer]
    )
