"""Fit the embedded judge and write its coefficients: python -m training.fit [DATA]"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge

from draftjury.judges.embedded.coherence import signs
from draftjury.judges.embedded.judge import (
    COEFFICIENTS_FILE,
    Coefficients,
    EmbeddedJudge,
    MetricModel,
    find_faults,
    read_case,
)
from training import corpus, examples, spoilers
from training.examples import Example

Floats = NDArray[np.float64]

_DIGITS = 4
_SHUFFLES = 2
_SHORT = 12
_ROUNDS = 20
# Users compare drafts of one task, so differences within a task count for more than levels do.
_WITHIN_TASK_WEIGHT = 4.0


class Row(NamedTuple):
    """One example, measured for one metric."""

    sizes: dict[str, float]
    level: float
    weight: float
    task: str


def fit_order(data: Path) -> dict[str, float]:
    """Weigh the signs of order by how well they tell a text from its shuffled copies."""
    random = Random(0)
    gaps, weights = [], []
    for piece, weight in examples.fitted_pieces(data):
        # Short pieces are the hard ones, so each text also lends its opening and its ending.
        found = spoilers.sentences_of(piece.text)
        for text in (piece.text, "\n\n".join(found[:_SHORT] + found[_SHORT:][-3:])):
            notes = random.choice([None, corpus.notes_for(piece, random)])
            case = corpus.case_of(text, random.choice([piece.brief, piece.brief, ""]), notes)
            real = signs(read_case(case))
            for spoil in (spoilers.shuffle_sentences, spoilers.shuffle_paragraphs) * _SHUFFLES:
                shuffled = signs(read_case(replace(case, draft=spoil(text, random))))
                gaps.append([real[name] - shuffled[name] for name in real])
                weights.append(weight)
    fitted = _positive_logistic(np.array(gaps), np.array(weights))
    return dict(zip(real, fitted.round(_DIGITS).tolist(), strict=True))


def _positive_logistic(gaps: Floats, weights: Floats) -> Floats:
    """Refit without any sign that comes out the wrong way round, until none does."""
    kept = np.ones(gaps.shape[1], dtype=bool)
    while True:
        both_ways = np.vstack([gaps, -gaps]) * kept
        fit = LogisticRegression(C=0.125, fit_intercept=False, tol=1e-8, max_iter=1000)
        fit.fit(both_ways, np.repeat([1, 0], len(gaps)), np.tile(weights, 2))
        found: Floats = fit.coef_[0]
        if found.min() >= 0:
            return found
        kept[found.argmin()] = False


def measure(given: Sequence[Example], order_weights: dict[str, float]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {metric: [] for metric in EmbeddedJudge.metrics}
    for example in given:
        reading = read_case(example.case)
        for metric, level in example.levels.items():
            sizes = {name: fault.size for name, fault in find_faults(metric, reading, order_weights).items()}
            rows[metric].append(Row(sizes, level, example.weight, example.task))
    return rows


def fit_scale(rows: Sequence[Row]) -> MetricModel:
    sizes = np.array([list(row.sizes.values()) for row in rows])
    levels, weights = np.array([row.level for row in rows]), np.array([row.weight for row in rows])
    costs = _fit_costs(sizes, levels, weights, [row.task for row in rows]).round(_DIGITS)
    slope, *thresholds = _fit_link(sizes @ costs, levels, weights).round(_DIGITS).tolist()
    named = dict(zip(rows[0].sizes, costs.tolist(), strict=True))
    return MetricModel(costs=named, slope=slope, thresholds=tuple(thresholds))


def _fit_costs(sizes: Floats, levels: Floats, weights: Floats, tasks: Sequence[str]) -> Floats:
    """Level 0 means "0 or worse", so a draft with several ruinous faults does not make each look cheap."""
    _, task_of = np.unique(tasks, return_inverse=True)
    centred = _centred(sizes, weights, task_of)
    both_weights = np.concatenate([weights, _WITHIN_TASK_WEIGHT * weights])
    ridge = Ridge(alpha=1.0, positive=True, fit_intercept=False, tol=1e-10)
    targets = levels
    for _ in range(_ROUNDS):
        costs: Floats = ridge.fit(-centred, _centred(targets, weights, task_of), both_weights).coef_
        expected = np.average(targets + sizes @ costs, weights=weights) - sizes @ costs
        targets = np.where(levels == 0, np.minimum(expected, 0), levels)
    return costs


def _centred(values: Floats, weights: Floats, task_of: NDArray[np.intp]) -> Floats:
    """The values about their overall mean, followed by the same about their task's mean."""
    task_means = np.array([values[task_of == task].mean(axis=0) for task in range(task_of.max() + 1)])
    return np.concatenate(
        [values - np.average(values, axis=0, weights=weights), values - task_means[task_of]]
    )


def _fit_link(lost: Floats, levels: Floats, weights: Floats) -> Floats:
    """One logistic fit of "above level k" for all four k, with a shared slope. 2.3 is 30% above level 2."""
    design = np.column_stack([np.repeat(-lost, 4), np.tile(np.eye(4), (len(lost), 1))])
    above = np.clip(levels[:, None] - np.arange(4), 0, 1).ravel()
    soft_weights = np.concatenate([above, 1 - above]) * np.tile(np.repeat(weights, 4), 2)
    fit = LogisticRegression(C=100, fit_intercept=False, tol=1e-8, max_iter=1000)
    link: Floats = fit.fit(np.vstack([design, design]), np.repeat([1, 0], len(design)), soft_weights).coef_[0]
    return link


def fit(rows: dict[str, list[Row]], order_weights: dict[str, float]) -> Coefficients:
    return Coefficients(
        order=order_weights, scales={metric: fit_scale(found) for metric, found in rows.items()}
    )


def prepare(data: Path) -> tuple[dict[str, list[Row]], dict[str, float]]:
    order_weights = fit_order(data)
    given = [*examples.summeval(data), *examples.cut_summaries(data), *examples.sound_and_spoiled(data)]
    return measure(given, order_weights), order_weights


def main() -> None:
    coefficients = fit(*prepare(corpus.data_folder(__doc__)))
    target = Path(__file__).with_name(COEFFICIENTS_FILE)
    target.write_text(coefficients.model_dump_json(indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
