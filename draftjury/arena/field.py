"""From a project's drafts to a lineup that has no judges yet."""

from collections.abc import Collection

from draftjury.arena import draw
from draftjury.arena.lineup import Lineup, Meeting, Pair, measured, schedule
from draftjury.errors import InputError, unknown_name
from draftjury.scoring.board import FailedDraft
from draftjury.scoring.cohort import Cohort
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import SnapshotRow
from draftjury.store.texts import load_text
from draftjury.versions.folder import CONFIG_FILE
from draftjury.versions.setup import Setup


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
    labs = {"writer_labs": draw.writer_labs(config), "judge_labs": draw.labs_of(config.judges)}
    return Lineup(
        inputs=inputs.model_copy(update={"barred": inputs.barred | idle, **labs}),
        recused=draw.recused(config, writers),
        contenders=tuple(
            measured(setup.version, inputs.tasks[draft.task], draft, text, load_text(database, text))
            for draft, text in texts.items()
        ),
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
