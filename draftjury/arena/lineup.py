"""Who plays whom in an arena, and before which judges."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import combinations

from draftjury.datasets.model import DraftId
from draftjury.datasets.speech import spoken
from draftjury.frozen import Frozen
from draftjury.metrics.format_rules import FormatResult
from draftjury.scoring.assignment import StoredTask
from draftjury.scoring.board import FailedDraft
from draftjury.scoring.entries import Inputs
from draftjury.scoring.formats import format_results
from draftjury.versions.arena import ArenaRules
from draftjury.versions.version import Version

Meeting = tuple[DraftId, DraftId]

_EMPTY = FormatResult(rule="words", passed=False, finding="The draft has no words.")


class Contender(Frozen):
    id: DraftId
    text: str
    """A hash."""
    words: int
    format: tuple[FormatResult, ...] = ()
    gate_judge: str | None = None
    """None where the task has no gates, or the draft has failed on its format already."""

    @property
    def meets_format(self) -> bool:
        return all(result.passed for result in self.format)


class Pair(Frozen):
    """`a` and `b` are places in the lineup's contenders."""

    a: int
    b: int
    judges: tuple[str, ...] = ()


class Lineup(Frozen):
    """All that a board of model judges depends on, apart from its version and their verdicts."""

    inputs: Inputs
    recused: dict[str, tuple[str, ...]]
    """By writer, the judges who may not see its drafts."""
    contenders: tuple[Contender, ...]
    pairs: tuple[Pair, ...]
    left_out: tuple[FailedDraft, ...]

    def sides(self, pair: Pair) -> tuple[Contender, Contender]:
        return self.contenders[pair.a], self.contenders[pair.b]


def measured(version: Version, task: StoredTask, draft: DraftId, name: str, text: str) -> Contender:
    from draftjury.judges.words import has_words

    # A draft with no speech, such as a silent ad, can still be quoted, and so can be judged.
    results = format_results(version, task, text) if has_words(text) else (_EMPTY,)
    return Contender(id=draft, text=name, words=spoken(text).words, format=results)


def schedule(drafts: Sequence[DraftId], rules: ArenaRules, met: Container[Meeting]) -> Iterator[Meeting]:
    """Each draft meets one of each opponent's, so the cost grows with their number, not with its square.

    `drafts` are in order, and `met` has the pairs of the last board.
    """
    cells: dict[str, dict[str, list[DraftId]]] = defaultdict(lambda: defaultdict(list))
    for draft in drafts:
        cells[draft.writer][draft.task].append(draft)
    for one, other in combinations(sorted(cells), 2):
        if not rules.anchors or one in rules.anchors or other in rules.anchors:
            for task, cell in cells[one].items():
                yield from _matched(cell[: rules.drafts], cells[other].get(task, [])[: rules.drafts], met)


def _matched(cell: Sequence[DraftId], others: Sequence[DraftId], met: Container[Meeting]) -> list[Meeting]:
    """Equal names, then old opponents, then the rest in order, so that deleting a draft shifts no other."""
    free = {other.draft: other for other in others}
    partners = {draft: free.pop(draft.draft) for draft in cell if draft.draft in free}
    for draft in cell:
        if draft not in partners and (old := [name for name, other in free.items() if (draft, other) in met]):
            partners[draft] = free.pop(old[0])
    partners |= zip([draft for draft in cell if draft not in partners], free.values(), strict=False)
    return [(draft, partners[draft]) for draft in cell if draft in partners]
