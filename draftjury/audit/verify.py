"""Checking everything that is stored, offline: first the hashes, then the arithmetic."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from pydantic import Field

from draftjury.audit.replay import (
    MismatchError,
    Replay,
    Scoring,
    expect_hashes,
    expect_same,
    has_current_format,
)
from draftjury.calibration.line import CALIBRATION_VERSION
from draftjury.checks.report import CHECKS_VERSION, Checks
from draftjury.checks.suite import check_results
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import RATING_VERSION, Standings
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen, Json
from draftjury.scoring.board import Board
from draftjury.scoring.combine import as_lines, combine
from draftjury.scoring.evidence import load_marks, single_score
from draftjury.scoring.history import (
    StoredBoard,
    board_entries,
    board_row,
    frozen_lines,
    load_version,
    read_board,
)
from draftjury.scoring.inputs import DraftScore, Entry, assign_all, data_hash, format_passes
from draftjury.scoring.results import Results, compute
from draftjury.store import queries
from draftjury.store.chain import first_break
from draftjury.store.database import Database
from draftjury.store.integrity import count_withheld, first_damaged_text
from draftjury.store.tables import BoardRow, ChoiceRow, ScoreRow, VersionRow
from draftjury.store.texts import text_or_none
from draftjury.versions import keys

_WORDING = {"sentence", "title", "label", "notes"}


class Verification(Frozen):
    """What `verify` recomputed, or the first thing that differs."""

    ok: bool
    problem: str | None = None
    """The first thing that differs."""
    boards: dict[int, str] = Field(default_factory=dict)
    """The root hash of each board that was checked, by number."""
    arenas: dict[int, str] = Field(default_factory=dict)
    """The same for the arena's boards."""
    scores: int = 0
    judgments: int = 0
    verdicts: int = 0
    notes: tuple[str, ...] = ()


def verify(
    replay: Replay, check_arenas: Callable[[Replay], dict[int, str]], root: str | None
) -> Verification:
    database = replay.database
    if root is not None and not re.fullmatch("[0-9a-f]{16,64}", root := root.strip().lower()):
        raise InputError("A root hash has 64 hexadecimal digits. Give them all, or at least the first 16.")
    try:
        _check_hashes(database, root, replay.is_bundle)
        boards = {
            number: _check_board(replay, number) for number in queries.column(database, BoardRow, "number")
        }
        scores = queries.column(database, ScoreRow, "number")
        for number in scores:
            _check_single_score(replay, number)
        arenas = check_arenas(replay)
    except MismatchError as error:
        return Verification(ok=False, problem=str(error))
    if not (boards or scores or arenas or queries.newest(database, ChoiceRow)):
        raise IncompleteError("There is no board or score to verify. Run `draftjury run` first.")
    return Verification(
        ok=True,
        boards=boards,
        arenas=arenas,
        scores=len(scores),
        judgments=len(replay.judgments - replay.unread),
        verdicts=len(replay.verdicts.keys() - replay.unread),
        notes=tuple(_limits(replay, root)),
    )


def _check_hashes(database: Database, root: str | None, is_bundle: bool) -> None:
    if problem := first_break(database) or first_damaged_text(database, may_withhold=is_bundle):
        raise MismatchError(problem)
    if root and queries.label_of_link(database, root) is None:
        raise MismatchError(
            f"No record has the root hash {root}: the history was rewritten, cut or is another's."
        )
    for row in queries.rows(database, VersionRow):
        expect_same(f"The hash of version {row.number}", row.hash, load_version(database, row.number).hash)


def _check_board(replay: Replay, number: int) -> str:
    database = replay.database
    stored = read_board(database, board_row(database, number=number))
    entries = board_entries(database, number)
    assignments = assign_all(stored.version, stored.inputs.tasks)
    scored = [entry for entry in entries if not entry.failure]
    replay.check([Scoring(str(entry.id), assignments[entry.id.task], str(entry.text)) for entry in scored])
    # The lines that this board froze are fitted again, unless another release fitted them.
    is_refitted = stored.version.calibration_method == CALIBRATION_VERSION
    frozen = frozen_lines(database, stored.version, before_board=number if is_refitted else number + 1)
    passes = format_passes(database, stored.version, stored.inputs, entries)
    marks = load_marks(database, assignments, entries)
    results = compute(stored.version, stored.inputs, entries, marks, frozen, passes)
    lines = {f"{each.line.judge} on {each.line.metric}": each.line for each in results.board.calibration}
    kept = {
        f"{each.judge} on {each.metric}": each
        for each in frozen_lines(database, stored.version, before_board=number + 1)
    }
    expect_same("The calibration", kept, lines)
    for was, now in zip(entries, results.entries, strict=True):
        _expect_score(f"The score of {was.id} on board {number}", was.scored, now.scored)
    expect_same(f"Board {number}", _comparable(stored, stored.board), _comparable(stored, results.board))
    _check_checks(database, stored, results)
    hashes = data_hash(stored.inputs, entries), keys.record_hash(stored.board, keys.BOARD)
    return expect_hashes(f"Board {number}", stored.published, stored.version, *hashes)


def _check_checks(database: Database, stored: StoredBoard, results: Results) -> None:
    was = json.loads(board_row(database, number=stored.number).checks or "{}")
    if (was.get("method"), stored.version.rating_method) == (CHECKS_VERSION, RATING_VERSION):
        now = check_results(database, results, before_board=stored.number)
        expect_same(
            f"The checks of board {stored.number}",
            *(_figures(each.model_dump()) for each in (Checks.model_validate(was), now)),
        )


def _figures(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _figures(item) for key, item in value.items() if key not in _WORDING}
    return [_figures(item) for item in value] if isinstance(value, tuple) else value


def _comparable(stored: StoredBoard, board: Board) -> Json:
    """Without wording, which a later release may improve, and spending, which is no part of a score."""
    fields: dict[str, Any] = {"calibration": True, "failed": True, "unranked": {"__all__": {"writer"}}}
    fields |= {"writers": {"__all__": {"writer", "drafts", "score", "tasks", "metrics"}}}
    if stored.version.rating_method == RATING_VERSION:
        fields |= dict.fromkeys(Standings.model_fields.keys() - {"notes"}, True)
    unchecked = None if has_current_format(stored.version) else {"rows": {"__all__": {"format_pass_rate"}}}
    return board.model_dump(include=fields, exclude=unchecked)


def _check_single_score(replay: Replay, number: int) -> None:
    database = replay.database
    _, assignment, draft = single_score(database, number)
    what = f"Single score {number}, of {draft.name}"
    if replay.is_bundle and text_or_none(database, draft.text) is None:
        # Someone scored a reference or a packet.
        replay.unread.update(assignment.reading_keys(draft.text, draft.judges).values())
    else:
        replay.check([Scoring(draft.name, assignment, draft.text, draft.judges)])
    if not set(draft.lines) <= set(frozen_lines(database, assignment.version)):
        raise MismatchError(f"{what}: its calibration is not the frozen one.")
    entry = Entry(DraftId(draft.task.id, draft.name, ""), draft.text)
    marks = load_marks(database, {draft.task.id: assignment}, [entry])[entry.id]
    _expect_score(
        what, DraftScore(draft.score, draft.metrics), combine(marks.only(draft.judges), as_lines(draft.lines))
    )


def _expect_score(what: str, stored: DraftScore | None, recomputed: DraftScore | None) -> None:
    if stored != recomputed:
        expect_same(what, stored and asdict(stored), recomputed and asdict(recomputed))


def _limits(replay: Replay, root: str | None) -> Iterator[str]:
    database = replay.database
    if unread := len(replay.unread):
        yield (
            f"Answers that were not read again, of which only the hashes were checked: {unread:,}. "
            "A bundle withholds a reply that repeats private words, "
            "and a reading that this release would not give stays as it was stored."
        )
    yield from replay.notes
    for number in queries.column(database, VersionRow, "number"):
        version = load_version(database, number)
        if not has_current_format(version):
            yield f"Version {number} has another release's counts or format checks; only hashes were checked."
        if version.rating_method != RATING_VERSION:
            yield f"Version {number} has another release's ratings; only their hashes were checked."
    if withheld := count_withheld(database):
        yield f"This bundle withholds {withheld:,} private texts."
    if root:
        yield f"The root hash that you gave is that of the {queries.label_of_link(database, root)}."
    else:
        yield "To rule out a history rewritten from end to end, pass a root hash kept elsewhere with --root."
