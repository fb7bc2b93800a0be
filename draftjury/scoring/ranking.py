"""From drafts' scores to a board, under the complete-run rule."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from draftjury.datasets.model import DraftId
from draftjury.elo.ranking import rank_writers
from draftjury.elo.settings import RatingSettings
from draftjury.errors import IncompleteError
from draftjury.scoring.board import Board, FailedDraft, Unranked

_REASONS_SHOWN = 10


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
