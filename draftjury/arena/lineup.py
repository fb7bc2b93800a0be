"""Who plays whom in an arena, and which judges may see them."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from itertools import combinations

from draftjury.datasets.model import DraftId
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen
from draftjury.metrics.format_rules import FormatResult
from draftjury.providers.settings import RouteSettings
from draftjury.scoring.board import FailedDraft
from draftjury.scoring.cohort import Cohort
from draftjury.scoring.inputs import Inputs, StoredTask, format_results
from draftjury.scoring.judging import copied_reason, copies
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import SnapshotRow
from draftjury.store.texts import load_text
from draftjury.text.speech import spoken
from draftjury.versions.config import CONFIG_FILE, ArenaRules, Config
from draftjury.versions.setup import Setup
from draftjury.versions.version import Version

Meeting = tuple[DraftId, DraftId]

COPIED = "copied"
_EMPTY = FormatResult(rule="words", passed=False, finding="The draft has no words.")

_ONE_LAB_PROVIDERS = ("anthropic", "openai")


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
    from draftjury.judges.folding import is_quotable

    # A draft with no speech, such as a silent ad, can still be quoted, and so can be judged.
    results = format_results(version, task, text) if is_quotable(text) else (_EMPTY,)
    return Contender(id=draft, text=name, words=spoken(text, task.layout).words, format=results)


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


def line_up(database: Database, setup: Setup, cohort: Cohort) -> Lineup:
    config, inputs = setup.config, cohort.inputs
    entries = {entry.id: entry for entry in cohort.entries if entry.id.writer not in inputs.barred}
    writers = {draft.writer for draft in entries}
    _check_writers(setup, cohort, writers)
    # An empty draft plays and loses, as leaving it out would flatter its writer.
    given_up = {draft.id: draft.reason for draft in config.failed if draft.id in entries}
    scheduled = schedule(list(entries), config.arena, _last_meetings(database))
    meetings = [pair for pair in scheduled if given_up.keys().isdisjoint(pair)]
    if not meetings:
        raise InputError(
            "No two writers have a draft for the same task, so there is no pair to judge. Add one."
        )
    playing = {draft for pair in meetings for draft in pair}
    texts = {draft: str(entry.text) for draft, entry in entries.items() if draft in playing}
    places = {draft: place for place, draft in enumerate(texts)}
    idle = dict.fromkeys(
        sorted(writers - {draft.writer for draft in playing}),
        "It shares no task with a writer whom it may meet.",
    )
    labs = {"writer_labs": writer_labs(config), "judge_labs": labs_of(config.judges)}
    copied = copies(database, setup, cohort)

    def contender(draft: DraftId, text: str) -> Contender:
        found = measured(setup.version, inputs.tasks[draft.task], draft, text, load_text(database, text))
        if draft not in copied:
            return found
        broken = FormatResult(rule=COPIED, passed=False, finding=copied_reason(copied[draft]))
        return found.model_copy(update={"format": (*found.format, broken)})

    return Lineup(
        inputs=inputs.model_copy(update={"barred": inputs.barred | idle, **labs}),
        recused=recused(config, writers),
        contenders=tuple(contender(draft, text) for draft, text in texts.items()),
        pairs=tuple(Pair(a=places[a], b=places[b]) for a, b in meetings),
        left_out=tuple(FailedDraft(**draft._asdict(), reason=why) for draft, why in sorted(given_up.items())),
    )


def _last_meetings(database: Database) -> set[Meeting]:
    if (row := queries.newest(database, SnapshotRow, voters="models")) is None:
        return set()
    last = Lineup.model_validate_json(row.inputs)
    return {(a.id, b.id) for a, b in map(last.sides, last.pairs)}


def _check_writers(setup: Setup, cohort: Cohort, playing: Collection[str]) -> None:
    source, barred = setup.folder / CONFIG_FILE, cohort.inputs.barred
    if len(playing) < 2:
        reasons = [f"{writer}: {reason}" for writer, reason in sorted(barred.items())]
        found = f"An arena needs two writers with drafts, and there {'is one' if playing else 'are none'}."
        raise InputError("\n  ".join([f"{found} Add drafts, or run `draftjury generate`.", *reasons]))
    for anchor in setup.config.arena.anchors:
        if anchor in barred:
            raise InputError(f'{source}: the anchor "{anchor}" cannot play. {barred[anchor]} Choose another.')
        if anchor not in playing:
            raise unknown_name("writer", anchor, f"to be an anchor in {source}", playing)


def labs_of(members: Sequence[RouteSettings]) -> dict[str, str]:
    """As stated or, for a model on its maker's own service, that maker."""
    return {
        member.name: (member.lab or member.provider).strip().lower()
        for member in members
        if member.lab or (member.provider in _ONE_LAB_PROVIDERS and not member.base_url)
    }


def writer_labs(config: Config) -> dict[str, str]:
    return labs_of(config.writers) | {writer: lab.strip().lower() for writer, lab in config.labs.items()}


def recused(config: Config, writers: Collection[str]) -> dict[str, tuple[str, ...]]:
    """A judge never sees its own drafts, nor by default those from its lab."""
    models = {writer.name: writer.model for writer in config.writers}
    by_lab = config.arena.exclude == "lab"
    labs, judge_labs = writer_labs(config), labs_of(config.judges)

    def has_stake(judge: RouteSettings, writer: str) -> bool:
        is_writer = _aliases(judge.name, judge.model) & _aliases(writer, models.get(writer))
        return bool(is_writer) or (by_lab and writer in labs and labs[writer] == judge_labs.get(judge.name))

    return {
        writer: tuple(sorted(judge.name for judge in config.judges if has_stake(judge, writer)))
        for writer in sorted(writers)
    }


def _aliases(*names: str | None) -> set[str]:
    """A gateway puts the maker before a model's id, as in "anthropic/claude-opus-5-5"."""
    return {name.rpartition("/")[2].lower() for name in names if name}


def drafts_differ(lineup: Lineup, now: Mapping[DraftId, str | None]) -> bool:
    """Not every draft plays, so a new one counts only where its writer had none for that task."""
    played = {(each.id.task, each.id.writer) for each in lineup.contenders}
    played |= {(each.task, each.writer) for each in lineup.left_out}
    tasks = {task for task, _ in played}
    is_new = any(
        (each.task, each.writer) not in played
        and each.task in tasks
        and each.writer not in lineup.inputs.barred
        for each in now
    )
    return is_new or any(now.get(each.id) != each.text for each in lineup.contenders)
