"""Publishing a board: one transaction, so that it is there whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from draftjury.scoring.board import Provenance, Spend
from draftjury.scoring.entries import Entry
from draftjury.scoring.history import frozen_lines, load_version, now, settled_version
from draftjury.scoring.results import Results, data_hash, result_hash
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow, CalibrationRow

_ENTRIES_PER_INSERT = 2000


def publish(database: Database, results: Results, checks_for: Callable[[Database, Results], str]) -> None:
    spend = writers_spend(database, results.entries)
    cards = tuple(card.model_copy(update={"spend": spend.get(card.writer)}) for card in results.board.writers)
    with database.writing():
        version = settled_version(database, results.version)
        # The checks count the calls made so far, so nobody may add one before the board is in.
        checks = checks_for(database, results)
        number = queries.next_number(database, BoardRow)
        _freeze_new_lines(database, results, number)
        for start in range(0, len(results.entries), _ENTRIES_PER_INSERT):
            entries = results.entries[start : start + _ENTRIES_PER_INSERT]
            append(
                database, [(f"score of {each.id} on board {number}", each.to_row(number)) for each in entries]
            )
        published = Provenance(
            number=number,
            created=now(),
            rubric=results.version.rubric.name,
            version_hash=load_version(database, version).hash,
            data_hash=data_hash(results.inputs, results.entries),
            result_hash=result_hash(results.board),
        )
        board = results.board.model_copy(
            update={"version": version, "published": published, "writers": cards}
        )
        row = BoardRow(
            number=number,
            version=version,
            data_hash=published.data_hash,
            inputs=results.inputs.model_dump_json(),
            checks=checks,
            content=board.model_dump_json(),
        )
        append(database, [(f"ranking on board {number}", row)])


def _freeze_new_lines(database: Database, results: Results, board: int) -> None:
    known = frozen_lines(database, results.version)
    for line in (shown.line for shown in results.board.calibration if shown.line not in known):
        row = CalibrationRow(
            panel=results.version.calibration_key, board=board, content=line.model_dump_json()
        )
        append(database, [(f'calibration of "{line.judge}" on {line.metric}', row)])


def writers_spend(database: Database, entries: Sequence[Entry]) -> dict[str, Spend]:
    writers = {entry.generated_by: entry.id.writer for entry in entries if entry.generated_by}
    attempts = defaultdict(list)
    for job, cost, seconds in queries.costs(database, writers):
        attempts[writers[job]].append((job, cost, seconds))
    spend = {}
    for writer, made in attempts.items():
        costs = [cost for _, cost, _ in made if cost is not None]
        spend[writer] = Spend(
            cost=sum(costs) if len(costs) == len(made) else None,
            seconds=sum(seconds for _, _, seconds in made),
            drafts=len({job for job, _, _ in made}),
        )
    return spend
