"""Fit the embedded judge and write its coefficients: python -m training.fit [DATA]"""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge

from draftjury.judges import embedded
from draftjury.judges.embedded.judge import CHECKS, COEFFICIENTS_FILE, Coefficients, MetricModel, read_case
from draftjury.judges.embedded.reading import Norms
from training import corpus, examples
from training.examples import Example
from training.norms import Floats, fit_norms, held_out_phrases

_DIGITS = 4
_ROUNDS = 20
_CHECKED_TEXTS = 1200
# Users compare drafts of one task, so differences within a task count for more than levels do.
_WITHIN_TASK_WEIGHT = 4.0


class Row(NamedTuple):
    """One example, measured for one metric."""

    sizes: dict[str, float]
    level: float
    weight: float
    task: str


Rows = dict[str, list[Row]]


def measure(given: Iterable[Example], norms: Norms) -> Rows:
    rows: Rows = defaultdict(list)
    for example in given:
        reading = read_case(example.case, norms)
        for metric, level in example.levels.items():
            sizes = {name: fault.size for name, fault in CHECKS[metric](reading).items()}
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


def prepare(data: Path) -> tuple[Rows, Norms]:
    """Each edit is measured with phrases learned from the others, or its wording would look too telling."""
    norms, edits = fit_norms(data), corpus.edits(data)
    given = [*examples.summeval(data), *examples.cut_summaries(data), *examples.sound_and_spoiled(data)]
    rows = measure([*given, *examples.true_or_false(corpus.checked(data)[:_CHECKED_TEXTS])], norms)
    for held_out, others in held_out_phrases(edits, norms):
        rows["fluency"] += measure(examples.edited(held_out), others)["fluency"]
    return rows, norms


def fit(rows: Rows, norms: Norms) -> Coefficients:
    return Coefficients(scales={metric: fit_scale(found) for metric, found in rows.items()}, norms=norms)


def main() -> None:
    coefficients = fit(*prepare(corpus.data_folder(ArgumentParser(description=__doc__))))
    target = Path(embedded.__file__).with_name(COEFFICIENTS_FILE)
    target.write_text(coefficients.model_dump_json(indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
