"""Which writers moved between two boards, and which change moved them.

The changes are applied one at a time to the drafts that both boards scored, so the parts add up to the whole.
Elo is relative to its own board, and is not compared.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from draftjury.datasets.model import DraftId
from draftjury.frozen import Frozen
from draftjury.scoring.combine import writer_means
from draftjury.scoring.history import StoredBoard
from draftjury.scoring.inputs import DraftScore, Entry, Inputs
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow
from draftjury.versions.changes import changes

Scores = Mapping[DraftId, float]
_DATA = "drafts and tasks"
_NOISE = 1e-9


class Move(Frozen):
    writer: str
    old_rank: int | None
    new_rank: int | None
    old_score: float | None
    new_score: float | None
    old_model: str | None
    new_model: str | None
    causes: dict[str, float]
    """Points of Writing Score, by what changed. They add up to the whole move."""


def moves(
    old: StoredBoard, old_entries: Sequence[Entry], new: StoredBoard, new_entries: Sequence[Entry]
) -> list[Move]:
    before, after = ({row.writer: row for row in each.board.rows} for each in (old, new))
    stages = [(cause, _by_writer(scores)) for cause, scores in _stages(old, old_entries, new, new_entries)]
    found = []
    for writer in after | before:
        was, now = before.get(writer), after.get(writer)
        found.append(
            Move(
                writer=writer,
                old_rank=was and was.rank,
                new_rank=now and now.rank,
                old_score=was and was.score,
                new_score=now and now.score,
                old_model=old.inputs.models.get(writer),
                new_model=new.inputs.models.get(writer),
                causes=_causes(writer, stages) if was and now else {},
            )
        )
    return found


def _stages(
    old: StoredBoard, old_entries: Sequence[Entry], new: StoredBoard, new_entries: Sequence[Entry]
) -> list[tuple[str, Scores]]:
    """The drafts' scores after each change in turn."""
    before, after = (
        {entry.id: entry for entry in entries if entry.scored} for entries in (old_entries, new_entries)
    )
    was_asked, is_asked = (
        {name: task.model_dump(exclude={"format", "category"}) for name, task in each.inputs.tasks.items()}
        for each in (old, new)
    )
    alike = {name for name, task in was_asked.items() if is_asked.get(name) == task}
    shared = {
        draft: (was.scored, now.scored)
        for draft, was in before.items()
        if (now := after.get(draft)) and was.scored and now.scored and was.text == now.text
        if draft.task in alike
    }
    # A metric that only one version has belongs to the change of wording, not to the change of weights.
    weights = {metric.name: metric.weight for each in (old, new) for metric in each.version.rubric.metrics}
    computed = {metric.name for metric in new.version.rubric.metrics if metric.scored_by == "code"}

    def stage(score: Callable[[DraftScore, DraftScore], float]) -> Scores:
        return {draft: score(was, now) for draft, (was, now) in shared.items()}

    def weighted(metrics: Mapping[str, float], otherwise: float) -> float:
        shares = [weights[name] for name in metrics]
        return fmean(list(metrics.values()), shares) if any(shares) else otherwise

    def remeasured(was: DraftScore, now: DraftScore) -> float:
        metrics = {
            name: now.metrics.get(name, value) if name in computed else value
            for name, value in was.metrics.items()
        }
        return weighted(metrics, was.score)

    return [
        ("", {draft: entry.scored.score for draft, entry in before.items() if entry.scored}),
        (_DATA, stage(lambda was, now: was.score)),
        ("weights", stage(lambda was, now: weighted(was.metrics, was.score))),
        ("word counts and slop", stage(remeasured)),
        (_judging_cause(old, new), stage(lambda was, now: now.score)),
        (_DATA, {draft: entry.scored.score for draft, entry in after.items() if entry.scored}),
    ]


def _judging_cause(old: StoredBoard, new: StoredBoard) -> str:
    names = {
        "panel": "judges",
        "wording": "rubric wording",
        "style_guide": "style guide",
        "calibration": "calibration",
    }
    layers = dict.fromkeys(change.layer for change in changes(old.version, new.version))
    return " and ".join(names[layer] for layer in layers if layer in names) or "word counts and slop"


def _by_writer(scores: Scores) -> dict[str, float]:
    return {writer: fmean(cells.values()) for writer, cells in writer_means(scores.items()).items()}


def _causes(writer: str, stages: Sequence[tuple[str, Mapping[str, float]]]) -> dict[str, float]:
    reached = [(cause, means[writer]) for cause, means in stages if writer in means]
    if len(reached) < len(stages):
        return {"new drafts or tasks, with any other change": reached[-1][1] - reached[0][1]}
    points: dict[str, float] = {}
    for (_, before), (cause, after) in pairwise(reached):
        points[cause] = points.get(cause, 0) + after - before
    return {cause: value for cause, value in points.items() if abs(value) > _NOISE}


def model_changes(database: Database) -> Iterator[tuple[int, str]]:
    """Each time that a writer's name came to stand for another model or setting, with the version."""
    known: dict[str, str] = {}
    for number, version, inputs in zip(
        *(queries.column(database, BoardRow, name) for name in ("number", "version", "inputs")), strict=True
    ):
        for writer, model in Inputs.model_validate_json(inputs).models.items():
            if known.get(writer, model) != model:
                yield (
                    version,
                    f'On board {number}, the writer "{writer}" goes from {known[writer]} to {model}.',
                )
            known[writer] = model
