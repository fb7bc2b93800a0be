"""Checking everything that is stored, offline: first the hashes, then the arithmetic."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from draftjury.audit.exports import leaderboard
from draftjury.audit.privacy import TaskNames
from draftjury.audit.replay import (
    MismatchError,
    Replay,
    Scoring,
    expect_hashes,
    expect_same,
    has_current_format,
)
from draftjury.calibration.line import CALIBRATION_VERSION
from draftjury.checks.reading import board_report
from draftjury.checks.report import CHECKS_VERSION, Checks
from draftjury.datasets.files import MAX_DOCUMENT_BYTES, read_bytes
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import RATING_VERSION, Standings
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen, Json
from draftjury.processes import Processes
from draftjury.scoring.board import Board
from draftjury.scoring.combine import as_lines, calibrated, combine
from draftjury.scoring.evidence import load_marks, single_score
from draftjury.scoring.history import (
    StoredBoard,
    board_entries,
    board_row,
    frozen_lines,
    load_version,
    read_board,
)
from draftjury.scoring.inputs import Assignment, DraftScore, Entry, assign_all, data_hash, format_passes
from draftjury.scoring.results import Results, compute
from draftjury.store import queries
from draftjury.store.chain import first_break
from draftjury.store.database import Database
from draftjury.store.integrity import count_withheld, first_damaged_text
from draftjury.store.tables import BoardRow, ChoiceRow, RatingRow, ScoreRow, VersionRow
from draftjury.store.texts import text_or_none
from draftjury.versions import keys
from draftjury.versions.config import PublishSettings

Reading = Callable[[], AbstractContextManager[Database]]
# A public bundle holds no calls, costs or explanations.
_NEED_CALLS = {"conduct", "evidence", "next_steps"}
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
    quotes: int = 0
    reread: int = 0
    """How many of the judgments and verdicts were read again from their raw replies."""
    notes: tuple[str, ...] = ()


def verify(
    replay: Replay,
    reading: Reading,
    check_arenas: Callable[[Replay], dict[int, str]],
    root: str | None,
    published: Path | None,
) -> Verification:
    """`reading` opens the same store again, for other processes. `published` is a leaderboard.json."""
    database = replay.database
    if root is not None and not re.fullmatch("[0-9a-f]{16,64}", root := root.strip().lower()):
        raise InputError("A root hash has 64 hexadecimal digits. Give them all, or at least the first 16.")
    try:
        boards = _check_history(replay, reading, root)
        scores = queries.column(database, ScoreRow, "number")
        for number in scores:
            _check_single_score(replay, number)
        arenas = check_arenas(replay)
        answers = len(replay.judgments) + len(replay.verdicts)
        if not replay.seals and 0 < answers == len(replay.withheld):
            raise MismatchError("Every raw reply is missing, though this bundle should hold them.")
        notes = [check_leaderboard(database, published)] if published else []
    except MismatchError as error:
        return Verification(ok=False, problem=str(error))
    if not (boards or scores or arenas or queries.newest(database, ChoiceRow)):
        raise IncompleteError("There is no board or score to verify. Run `draftjury run` first.")
    return Verification(
        ok=True,
        boards=boards,
        arenas=arenas,
        scores=len(scores),
        judgments=len(replay.judgments),
        verdicts=len(replay.verdicts),
        quotes=replay.quotes,
        reread=answers - len(replay.withheld) - len(replay.outdated),
        notes=(*notes, *_limits(replay, root)),
    )


def _check_history(replay: Replay, reading: Reading, root: str | None) -> dict[int, str]:
    """Gives each board's root hash."""
    numbers = queries.column(replay.database, BoardRow, "number")

    def begin(check: Callable[..., None], subject: object) -> Future[None]:
        return replay.processes.begin(partial(_check_afresh, reading, replay.is_bundle, check, subject))

    hashes, roots = begin(_check_hashes, root), {}
    sums = [begin(_check_arithmetic, number) for number in numbers]
    try:
        for number in numbers:
            roots[number] = _check_evidence(replay, number)
    finally:
        # A damaged record can fail in any way, and its hash names it best. Then comes the earliest board.
        for check in (hashes, *sums[: len(roots)]):
            check.result()
    return roots


def _check_afresh(reading: Reading, is_bundle: bool, check: Callable[..., None], subject: object) -> None:
    with reading() as database:
        check(Replay(database, is_bundle, Processes(1)), subject)


def _check_hashes(replay: Replay, root: str | None) -> None:
    database, seals = replay.database, replay.seals
    is_unlisted = replay.lacks_replies and not seals
    if problem := first_break(database, seals) or first_damaged_text(
        database, seals, may_withhold=is_unlisted
    ):
        raise MismatchError(problem)
    if root and queries.label_of_link(database, root) is None:
        raise MismatchError(
            f"No record has the root hash {root}: the history was rewritten, cut or is another's."
        )
    for row in queries.rows(database, VersionRow):
        expect_same(f"The hash of version {row.number}", row.hash, load_version(database, row.number).hash)


def _board(database: Database, number: int) -> tuple[StoredBoard, Sequence[Entry], dict[str, Assignment]]:
    stored = read_board(database, board_row(database, number=number))
    return stored, board_entries(database, number), assign_all(stored.version, stored.inputs.tasks)


def _check_evidence(replay: Replay, number: int) -> str:
    """Gives the board's root hash."""
    stored, entries, assignments = _board(replay.database, number)
    scored = [entry for entry in entries if not entry.failure]
    replay.check([Scoring(str(entry.id), assignments[entry.id.task], str(entry.text)) for entry in scored])
    hashes = data_hash(stored.inputs, entries), keys.record_hash(stored.board, keys.BOARD)
    return expect_hashes(f"Board {number}", stored.published, stored.version, *hashes)


def _check_arithmetic(replay: Replay, number: int) -> None:
    database = replay.database
    stored, entries, assignments = _board(database, number)
    scored = [entry for entry in entries if not entry.failure]
    # The lines that this board froze are fitted again, unless another release fitted them.
    is_refitted = stored.version.calibration_method == CALIBRATION_VERSION
    frozen = frozen_lines(database, stored.version, before_board=number if is_refitted else number + 1)
    is_measurable = has_current_format(stored.version) and replay.seals.keys().isdisjoint(
        each.text for each in scored
    )
    passes = format_passes(database, stored.version, stored.inputs, entries) if is_measurable else None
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
    expect_same(
        f"Board {number}",
        *(_comparable(stored, each, is_measurable) for each in (stored.board, results.board)),
    )
    _check_checks(replay, stored, results)


def _check_checks(replay: Replay, stored: StoredBoard, results: Results) -> None:
    from draftjury.checks.suite import check_results

    database, unchecked = replay.database, _NEED_CALLS if replay.seals else None
    was = json.loads(board_row(database, number=stored.number).checks or "{}")
    if (was.get("method"), stored.version.rating_method) == (CHECKS_VERSION, RATING_VERSION):
        now = check_results(database, results, before_board=stored.number)
        expect_same(
            f"The checks of board {stored.number}",
            *(_figures(each.model_dump(exclude=unchecked)) for each in (Checks.model_validate(was), now)),
        )


def _figures(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _figures(item) for key, item in value.items() if key not in _WORDING}
    return [_figures(item) for item in value] if isinstance(value, tuple | list) else value


def _comparable(stored: StoredBoard, board: Board, is_measurable: bool) -> Json:
    """Without wording, which a later release may improve, and spending, which is no part of a score."""
    fields: dict[str, Any] = {"calibration": True, "failed": True, "unranked": {"__all__": {"writer"}}}
    fields |= {"writers": {"__all__": {"writer", "drafts", "score", "tasks", "metrics"}}}
    if stored.version.rating_method == RATING_VERSION:
        fields |= dict.fromkeys(Standings.model_fields.keys() - {"notes"}, True)
    unchecked = None if is_measurable else {"rows": {"__all__": {"format_pass_rate", "copied_share"}}}
    return board.model_dump(include=fields, exclude=unchecked)


def _check_single_score(replay: Replay, number: int) -> None:
    database = replay.database
    _, assignment, draft = single_score(database, number)
    what = f"Single score {number}, of {draft.name}"
    if replay.lacks_replies and text_or_none(database, draft.text) is None:
        # Someone scored a reference or a packet.
        unread = assignment.reading_keys(draft.text, draft.judges).values()
        replay.judgments.update(unread)
        replay.withheld.update(unread)
    else:
        replay.check([Scoring(draft.name, assignment, draft.text, draft.judges)])
    if not set(draft.lines) <= set(frozen_lines(database, assignment.version)):
        raise MismatchError(f"{what}: its calibration is not the frozen one.")
    entry = Entry(DraftId(draft.task.id, draft.name, ""), draft.text)
    marks = load_marks(database, {draft.task.id: assignment}, [entry])[entry.id]
    _expect_score(
        what,
        DraftScore(draft.score, draft.metrics),
        combine(calibrated(marks.only(draft.judges), as_lines(draft.lines))),
    )


def _expect_score(what: str, stored: DraftScore | None, recomputed: DraftScore | None) -> None:
    if stored != recomputed:
        expect_same(what, stored and asdict(stored), recomputed and asdict(recomputed))


def _limits(replay: Replay, root: str | None) -> Iterator[str]:
    database = replay.database
    if replay.seals:
        yield (
            "This is a public bundle. It holds no raw replies, so they were not read again, and a root hash "
            "vouches for its scores but not its quotes. One made --with-private has all of the evidence."
        )
    elif replay.withheld:
        yield f"Replies that this bundle withholds, and that were not read again: {len(replay.withheld):,}."
    if replay.outdated:
        yield f"Answers that were not read again alike, being another release's: {len(replay.outdated):,}."
    yield from replay.notes
    for number in queries.column(database, VersionRow, "number"):
        version = load_version(database, number)
        if not has_current_format(version):
            yield f"Version {number} has another release's counts or format checks; only hashes were checked."
        if version.rating_method != RATING_VERSION:
            yield f"Version {number} has another release's ratings; only their hashes were checked."
    if withheld := count_withheld(database):
        yield f"Texts that this bundle withholds, whose words and quotes were not checked: {withheld:,}."
    if root:
        yield f"The root hash that you gave is that of the {queries.label_of_link(database, root)}."
    else:
        yield "To rule out a history rewritten from end to end, pass a root hash kept elsewhere with --root."


def check_leaderboard(database: Database, path: Path) -> str:
    """A note that a published leaderboard.json is that of the board that it names, or `MismatchError`."""
    try:
        given = json.loads(read_bytes(path, MAX_DOCUMENT_BYTES))
        number, rows = (
            int(given["board"]),
            [(row["writer"], row["rank"], row["elo"]) for row in given["rows"]],
        )
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{path} is not a leaderboard.json. Make one with `draftjury export board`."
        ) from None
    if (row := queries.newest(database, BoardRow, number=number)) is None:
        raise MismatchError(
            f"{path} shows board {number}, of {len(rows):,} writers, and there is no such board here."
        )
    stored = read_board(database, row)
    true = leaderboard(database, stored, board_report(database, stored).verdict)
    is_settled = json.loads(row.checks or "{}").get("method") == CHECKS_VERSION and not queries.first_link(
        database, RatingRow
    )
    # An earlier release wrote fewer keys, and one canary for all.
    unchecked = ("canary", "stale", *["verdict"] * (not is_settled))
    given = {name: value for name, value in given.items() if name not in unchecked}
    # Its sentences may call the tasks by their names or by their numbers.
    numbered = TaskNames.of(stored.inputs.tasks, PublishSettings(task_names=False)).within(true)
    try:
        expect_same(str(path), given, _same_keys(numbered.model_dump(mode="json"), given))
    except MismatchError:
        expect_same(str(path), given, _same_keys(true.model_dump(mode="json"), given))
    but = f", but for its verdict, which ratings or upgrades move. It is now: {true.verdict.sentence}"
    return f"{path} matches its board{'.' if is_settled else but}"


def _same_keys(value: Any, like: Any) -> Any:
    if isinstance(value, dict) and isinstance(like, dict):
        return {name: _same_keys(value.get(name), like[name]) for name in like}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(_same_keys, value, like))
    return value
