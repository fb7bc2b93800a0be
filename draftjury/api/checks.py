"""How far to trust a board: its checks, its agreement with people, and the blind sample for them to rate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from draftjury.checks.report import BoardVerdict, Checks, People
from draftjury.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from draftjury.api.records import Records
    from draftjury.checks.panel import Panel
    from draftjury.checks.sheet import Sheet
    from draftjury.datasets.scores import ScoreTable
    from draftjury.elo.standings import RatingSettings, Standing
    from draftjury.scoring.history import StoredBoard
    from draftjury.scoring.results import Results
    from draftjury.store.database import Database

Files = Path | str | Sequence[Path | str]


class CheckReport(Checks):
    """What `check` prints."""

    verdict: BoardVerdict
    people: People | None = None

    def holds(self, *, strict: bool = False) -> bool:
        """Whether no check failed or, if `strict`, gave a warning."""
        return not any(each.status == "failed" or (strict and each.status == "warning") for each in self.all)


def checks_for(database: "Database", results: "Results") -> str:
    """The JSON to store with a board."""
    from draftjury.checks.suite import check_results

    return check_results(database, results).model_dump_json()


def read_checks(records: "Records", *, version: int | None = None, board: int | None = None) -> CheckReport:
    return check_board(records, version=version, board=board)


def board_report(database: "Database", stored: "StoredBoard", people: People | None = None) -> CheckReport:
    """A stored board's checks and its verdict, whichever release published it."""
    from draftjury.scoring.history import board_entries, board_row

    checks = Checks.model_validate_json(str(board_row(database, number=stored.number).checks))
    if "evidence" not in checks.model_fields_set:
        from draftjury.checks.evidence import evidence_check

        found = evidence_check(
            database, stored.version, stored.inputs, board_entries(database, stored.number)
        )
        checks = checks.model_copy(update={"evidence": found})
    return check_report(checks, stored.board.rows, stored.version.rating, people)


def check_report(
    checks: Checks, rows: Sequence["Standing"], settings: "RatingSettings", people: People | None = None
) -> CheckReport:
    from draftjury.checks.verdict import board_verdict, with_doubts

    checks = with_doubts(checks, rows, settings)
    verdict = board_verdict(rows, settings.confidence, checks, list(filter(None, [people])))
    return CheckReport(**dict(checks), verdict=verdict, people=people)


def check_board(
    records: "Records",
    *,
    human: Files = (),
    scale: tuple[float, float] | None = None,
    version: int | None = None,
    board: int | None = None,
) -> CheckReport:
    """A board's checks and, given `human` ratings on `scale`, its agreement with them."""
    from draftjury.scoring.history import board_row, read_board

    with records.reading() as database:
        stored = read_board(database, board_row(database, version=version, number=board))
        people = _board_people(database, stored, _paths(human), scale) if human else None
        return board_report(database, stored, people)


def check_table(
    table: Path | str,
    *,
    scale: tuple[float, float] | None = None,
    human: Files = (),
    human_scale: tuple[float, float] | None = None,
    labs: Path | str | Mapping[str, str] | None = None,
    lengths: Path | str | None = None,
    weights: Mapping[str, float] | None = None,
    seed: int | None = None,
    project: Path | str | None = None,
) -> CheckReport:
    """Check the board that `rank` makes of a score table. People's ratings share its scale by default."""
    import numpy as np

    from draftjury.api.tables import rating_settings
    from draftjury.checks.next_steps import Prices
    from draftjury.checks.panel import weighted
    from draftjury.checks.suite import NO_RECORDS, check_panel
    from draftjury.datasets.scores import read_scores
    from draftjury.scoring.ranking import draft_scores, rank_drafts

    settings = rating_settings(seed, project)
    scores = read_scores(Path(table), scale)
    scores = weighted(scores, weights) if weights else scores
    panel = _table_panel(Path(table), scores, labs, lengths)
    people = _table_people(panel, _paths(human), human_scale or scale, settings.confidence) if human else None
    drafts = draft_scores(scores)
    try:
        board = rank_drafts(drafts.scores, drafts.incomplete, settings, barred={}, notes=drafts.notes)
    except IncompleteError:
        board = None  # The checks of a ranking will say that there is none. The judges can still be examined.
    complete = panel.only(np.array([each in drafts.scores for each in panel.ids]))
    checks = check_panel(complete, board, settings, NO_RECORDS, Prices())
    return check_report(checks, board.rows if board else (), settings, people)


def sample(
    records: "Records",
    *,
    size: int | None = None,
    seed: int = 0,
    scale: tuple[float, float] = (1, 5),
    metrics: Sequence[str] = (),
    version: int | None = None,
    board: int | None = None,
) -> "Sheet":
    """Draw ranked writers' drafts at random: by default a tenth, and at least five of each writer."""
    from draftjury.checks.sheet import sample_sheet
    from draftjury.scoring.history import board_row, read_board

    if not 0 <= scale[0] < scale[1] <= 1000:
        raise InputError("A sheet's scale is its lowest rating, then its highest, within 0 to 1000.")
    if size is not None and size < 1:
        raise InputError(f"A sample of {size} drafts is empty. Ask for at least one.")
    with records.reading() as database:
        stored = read_board(database, board_row(database, version=version, number=board))
        return sample_sheet(database, stored, size, seed, scale, metrics)


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, Path | str) else [Path(each) for each in files]


def _results(database: "Database", stored: "StoredBoard") -> "Results":
    from draftjury.scoring.combine import as_lines
    from draftjury.scoring.evidence import load_marks
    from draftjury.scoring.history import board_entries
    from draftjury.scoring.inputs import assign_all
    from draftjury.scoring.results import Results

    entries = board_entries(database, stored.number)
    marks = load_marks(database, assign_all(stored.version, stored.inputs.tasks), entries)
    lines = as_lines(shown.line for shown in stored.board.calibration)
    return Results(stored.version, stored.inputs, entries, marks, lines, stored.board)


def _board_people(
    database: "Database", stored: "StoredBoard", files: list[Path], scale: tuple[float, float] | None
) -> People:
    from draftjury.checks.panel import project_panel
    from draftjury.checks.people import against_people
    from draftjury.checks.sheet import draft_codes, read_ratings

    results = _results(database, stored)
    ratings = read_ratings(
        files, scale, {code: draft for draft, code in draft_codes(results.entries).items()}
    )
    return against_people(
        project_panel(results.version, results.inputs, results.marks, results.lines),
        ratings,
        stored.version.rating.confidence,
    )


def _table_panel(
    path: Path, scores: "ScoreTable", labs: Path | str | Mapping[str, str] | None, lengths: Path | str | None
) -> "Panel":
    from draftjury.checks.panel import read_labs, read_lengths, table_panel

    named = read_labs(Path(labs), scores) if isinstance(labs, Path | str) else labs or {}
    return table_panel(scores, read_lengths(path, Path(lengths) if lengths else None), named)


def _table_people(
    panel: "Panel", files: list[Path], scale: tuple[float, float] | None, confidence: float
) -> People:
    from draftjury.checks.people import against_people
    from draftjury.checks.sheet import read_ratings

    try:
        return against_people(panel, read_ratings(files, scale, {}), confidence)
    except InputError as error:
        # Beside a score table, --scale is that table's.
        raise InputError(str(error).replace("--scale", "--human-scale")) from None
