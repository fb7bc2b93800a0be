"""A board against people's ratings, and what to make of it."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from draftjury.checks.evidence import load_judged
from draftjury.checks.human_scores import RatedMetric, compare, looks_random
from draftjury.checks.maths import beyond_chance, group_means, known, ratio
from draftjury.checks.panel import Panel
from draftjury.checks.rated import Scored
from draftjury.checks.report import Disagreement, JudgeReason, MetricAgreement, People, RaterNote, Status
from draftjury.checks.sheet import Rating, Ratings
from draftjury.datasets.names import field_name
from draftjury.datasets.scores import Scale
from draftjury.elo.arrays import Floats
from draftjury.errors import InputError
from draftjury.judges.protocol import POINTS_PER_LEVEL
from draftjury.store.database import Database
from draftjury.text.markup import blank_hidden

ENOUGH_DRAFTS = 10
# From this tau down, a metric runs against people.
_AGAINST = -0.2
_FEWEST_AGAINST = 5
# How often chance alone may fail a board on any of its metrics.
_FALSE_FAILURES = 0.05
_TAU = "Kendall's tau: 1 is the same order, 0 is chance, -1 is the reverse"
_DISAGREEMENTS = 10
# In points of 100. A level is 25.
_FAR_APART = 15


def questions(panel: Panel, ratings: Sequence[Rating]) -> tuple[RatedMetric, list[RatedMetric]]:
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
        each.append(RatedMetric(name, code is not None, draft[own], score[own], human, scores, judges))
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
    overall = RatedMetric(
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


def against_people(panel: Panel, ratings: Ratings, confidence: float) -> People:
    drafts = set(panel.ids)
    used = [each for each in ratings.each if each.draft in drafts]
    if not used:
        first = ratings.each[0].draft
        example = f"the ratings name {first}, and the board {panel.ids[0]}" if first else "no code is known"
        raise InputError(
            f"No rating is of a draft that this board scored: {example}. "
            "Match the task, writer and draft names, or choose the board that was sampled with --board."
        )
    overall, each = questions(panel, used)
    if not any(known(one.panel, one.human).any() for one in each):
        raise InputError("The board scores none of the rated drafts on the rated metrics. Check their names.")
    asked = [one for one in (overall, *each) if known(one.panel).any()]
    is_random = all(looks_random(one.drafts(panel)) for one in asked)
    whole, *metrics = (
        compare(panel, one, ratings.scale, confidence if is_random and one in asked else None)
        for one in (overall, *each)
    )
    # The worst finding counts, and one on a single metric comes first, as it says more.
    findings = filter(None, [_against(metrics), _finding(whole, metrics)])
    status, sentence = min(findings, key=lambda finding: finding[0] != "failed")
    return People(
        title="Agreement with people",
        status=status,
        sentence=sentence,
        scale=ratings.scale,
        raters=len({rating.rater for rating in used}),
        drafts=len({rating.draft for rating in used}),
        overall=whole,
        metrics=tuple(metrics),
        notes=(*ratings.notes, *_notes(len(ratings.each) - len(used), whole, metrics, is_random)),
        disagreements=_disagreements(panel, each, ratings),
    )


def _disagreements(panel: Panel, asked: Sequence[RatedMetric], ratings: Ratings) -> tuple[Disagreement, ...]:
    human = np.array([one.human for one in asked])
    points = np.interp(human, ratings.scale, (0, 100))
    gaps = np.nan_to_num(np.abs(points - [one.panel for one in asked])).round(6)
    largest = np.unravel_index(np.argsort(-gaps, axis=None, kind="stable")[:_DISAGREEMENTS], gaps.shape)
    return tuple(
        Disagreement(
            **panel.ids[draft]._asdict(),
            metric=asked[at].name,
            people=human[at, draft],
            panel=on_scale(asked[at].panel[draft], ratings.scale),
            level=int(points[at, draft] / POINTS_PER_LEVEL + 1.5),
            notes=tuple(
                dict.fromkeys(
                    RaterNote(rater=each.rater, text=each.text)
                    for each in ratings.remarks
                    if each.draft == panel.ids[draft] and each.metric in (None, field_name(asked[at].name))
                )
            ),
        )
        for at, draft in zip(*largest, strict=True)
        if gaps[at, draft] >= _FAR_APART
    )


def on_scale(points: float, scale: Scale) -> float:
    return float(np.interp(points, (0, 100), scale))


def with_reasons(database: Database, scored: Scored, people: People) -> People:
    """Each disagreement with what the judges said."""
    entries = [scored.by_id[each.id] for each in people.disagreements]
    explained = []
    for each, draft in zip(
        people.disagreements, load_judged(database, scored.version, scored.inputs, entries), strict=True
    ):
        text, reasons = blank_hidden(draft.text), []
        for judge, answers in draft.answers.items():
            if (answer := answers.get(each.metric)) and (answer.explanation or answer.quotes):
                line = scored.lines.get((judge, each.metric))
                score = on_scale(line.apply(answer.raw) if line else answer.raw, people.scale)
                quote = next((text[at.start : at.end] for at in answer.quotes), None)
                reasons.append(
                    JudgeReason(judge=judge, score=score, explanation=answer.explanation, quote=quote)
                )
        reasons.sort(key=lambda reason: -abs(reason.score - each.people))
        explained.append(each.model_copy(update={"judges": tuple(reasons)}))
    return people.model_copy(update={"disagreements": tuple(explained)})


def _notes(
    unused: int, whole: MetricAgreement, metrics: Sequence[MetricAgreement], random: bool
) -> Iterator[str]:
    if unused:
        yield f"Ratings left out, as this board has no score for their drafts as they were: {unused:,}."
    if others := [each.metric for each in metrics if not each.on_board]:
        yield f"Not on this board, and so compared with whole drafts' scores: {', '.join(others)}."
    if whole.drafts < max(each.drafts for each in metrics):
        yield f"The overall figures use only the drafts that were rated on every metric: {whole.drafts:,}."
    if not random:
        yield (
            "The rated drafts score too far from their writers' others to be a random sample, so no writer's "
            "human score is estimated. Draw one with `draftjury sample`."
        )
    elif not whole.writers:
        yield "Writers' overall human scores need more rated drafts by each writer, and ratings that differ."
    elif any(each.rated < each.drafts for each in whole.writers):
        yield "Writers' human scores hold only if the rated drafts were drawn, and shared out, at random."


def _chance_error(drafts: int) -> float:
    """Of Kendall's tau, where there is no agreement."""
    return math.sqrt(2 * (2 * drafts + 5) / (9 * drafts * (drafts - 1)))


def _against(metrics: Sequence[MetricAgreement]) -> tuple[Status, str] | None:
    """The other metrics' agreement must not hide one that runs backwards."""
    found = [
        (match.kendall / _chance_error(match.drafts), match.kendall, match.drafts, each.metric)
        for each in metrics
        for match in each.matches
        if match.kind == "panel"
        and match.drafts >= _FEWEST_AGAINST
        and match.kendall
        and match.kendall <= _AGAINST
    ]
    if not found:
        return None
    errors, tau, count, metric = min(found)
    finding = f"On {metric}, the panel runs against people, at {tau:.2f} ({_TAU}; {count:,} drafts)"
    if errors >= NormalDist().inv_cdf(_FALSE_FAILURES / len(metrics)):
        return "warning", f"{finding}, which may yet be chance: rate more before you trust that metric."
    if len(found) == len(metrics):
        return "failed", f"{finding}, and no metric follows them: check which end of each scale is best."
    return "failed", f"{finding}: read the disagreements, then reword that metric or give it examples."


def _finding(whole: MetricAgreement, metrics: Sequence[MetricAgreement]) -> tuple[Status, str]:
    best = max((whole, *metrics), key=lambda each: (each.drafts >= ENOUGH_DRAFTS, each is whole))
    taus = {match.kind: match.kendall for match in best.matches}
    count, tau, length, person = best.drafts, taus.get("panel"), taus.get("length"), taus.get("person")
    if count < ENOUGH_DRAFTS:
        return "skipped", f"Too few drafts are rated to judge the panel by: rate at least {ENOUGH_DRAFTS}."
    if tau is None:
        return (
            "skipped",
            "People or the panel gave every rated draft the same score: rate more varied drafts.",
        )
    on = "" if best is whole else f" on {best.metric}"
    found = f"The panel agrees with people{on} at {tau:z.2f} ({_TAU}; {count:,} drafts)"
    error = _chance_error(count)
    if not beyond_chance(tau, error):
        return "warning", f"{found}, too little to show that it follows them: rate more before you trust it."
    if tau < 0:
        return "failed", f"{found}, so it prefers what they dislike: check which end of each scale is best."
    if length is not None and abs(length) >= tau:
        return (
            "warning",
            f"{found}, and length alone at {length:.2f}: do not rely on it for more than length.",
        )
    lean = best.panel_with_length
    if (
        length is not None
        and lean is not None
        and lean > length
        and beyond_chance(lean - length, error * 2**0.5)
    ):
        return "warning", (
            f"{found}, but follows length at {lean:z.2f} where they do at {length:z.2f}: "
            "tell the judges in the rubric that length earns nothing."
        )
    if person is None:
        return "passed", f"{found}: have a second person rate them to learn how near that is to a person."
    if tau >= person:
        return (
            "passed",
            f"{found}, and one person with the others at {person:z.2f}: it is as good a guide as a rater.",
        )
    return "passed", f"{found}, and one person with the others at {person:.2f}: leave close calls to people."
