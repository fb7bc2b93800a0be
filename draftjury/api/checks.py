"""How far to trust a board: its checks, its agreement with people, and the blind sample for them to rate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from draftjury.audit.checks.report import Checks
from draftjury.audit.people.report import People
from draftjury.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from draftjury.api.records import Records
    from draftjury.audit.checks.panel import Panel
    from draftjury.audit.people.sheet import Sheet
    from draftjury.datasets.scores import ScoreTable
    from draftjury.scoring.history import StoredBoard
    from draftjury.scoring.results import Results
    from draftjury.store.database import Database

Scale = tuple[float, float]
Files = Path | str | Sequence[Path | str]


class CheckReport(Checks):
    """What `check` prints."""

    people: People | None = None

    def holds(self, *, strict: bool = False) -> bool:
        """Whether no check failed or, if `strict`, gave a warning."""
        return not any(each.status == "failed" or (strict and each.status == "warning") for each in self.all)


def checks_for(database: "Database", results: "Results") -> str:
    """The JSON to store with a board."""
    from draftjury.audit.checks.suite import check_results

    return check_results(database, results).model_dump_json()


def read_checks(records: "Records", *, version: int | None = None, board: int | None = None) -> Checks:
    """The checks that were stored with a board."""
    from draftjury.scoring.history import board_row

    with records.reading() as database:
        return Checks.model_validate_json(str(board_row(database, version=version, number=board).checks))


def check_board(
    records: "Records",
    *,
    human: Files = (),
    scale: Scale | None = None,
    version: int | None = None,
    board: int | None = None,
) -> CheckReport:
    """A board's checks and, given `human` ratings on `scale`, its agreement with them."""
    from draftjury.scoring.history import board_row, read_board

    with records.reading() as database:
        stored = read_board(database, board_row(database, version=version, number=board))
        people = _board_people(database, stored, _paths(human), scale) if human else None
    return CheckReport(**dict(read_checks(records, board=stored.number)), people=people)


def check_table(
    table: Path | str,
    *,
    scale: Scale | None = None,
    human: Files = (),
    human_scale: Scale | None = None,
    labs: Path | str | Mapping[str, str] | None = None,
    lengths: Path | str | None = None,
    weights: Mapping[str, float] | None = None,
    seed: int | None = None,
    project: Path | str | None = None,
) -> CheckReport:
    """Check the board that `rank` makes of a score table. People's ratings share its scale by default."""
    import numpy as np

    from draftjury.api.tables import rating_settings
    from draftjury.audit.checks.conduct import NO_RECORDS
    from draftjury.audit.checks.next_steps import Prices
    from draftjury.audit.checks.side_tables import weighted
    from draftjury.audit.checks.suite import check_panel
    from draftjury.datasets.draft_scores import draft_scores
    from draftjury.datasets.scores import read_scores
    from draftjury.scoring.ranking import rank_drafts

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
    return CheckReport(**dict(check_panel(complete, board, settings, NO_RECORDS, Prices())), people=people)


def sample(
    records: "Records",
    *,
    size: int | None = None,
    seed: int = 0,
    scale: Scale = (1, 5),
    metrics: Sequence[str] = (),
    version: int | None = None,
    board: int | None = None,
) -> "Sheet":
    """Draw ranked writers' drafts at random: by default a tenth, and at least five of each writer."""
    from draftjury.audit.people.sheet import draw_sheet
    from draftjury.scoring.history import board_row, read_board

    if not 0 <= scale[0] < scale[1] <= 1000:
        raise InputError("A sheet's scale is its lowest rating, then its highest, within 0 to 1000.")
    if size is not None and size < 1:
        raise InputError(f"A sample of {size} drafts is empty. Ask for at least one.")
    with records.reading() as database:
        stored = read_board(database, board_row(database, version=version, number=board))
        return draw_sheet(database, stored, size, seed, scale, metrics)


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, Path | str) else [Path(each) for each in files]


def _results(database: "Database", stored: "StoredBoard") -> "Results":
    from draftjury.scoring.assignment import assign_all
    from draftjury.scoring.calibrate import as_lines
    from draftjury.scoring.history import board_entries
    from draftjury.scoring.marks import load_marks
    from draftjury.scoring.results import Results

    entries = board_entries(database, stored.number)
    marks = load_marks(database, assign_all(stored.version, stored.inputs.tasks), entries)
    lines = as_lines(shown.line for shown in stored.board.calibration)
    return Results(stored.version, stored.inputs, entries, marks, lines, stored.board)


def _board_people(
    database: "Database", stored: "StoredBoard", files: list[Path], scale: Scale | None
) -> People:
    from draftjury.audit.checks.sources import project_panel
    from draftjury.audit.people.ratings import read_ratings
    from draftjury.audit.people.sheet import draft_codes
    from draftjury.audit.people.yardstick import against_people

    results = _results(database, stored)
    ratings = read_ratings(
        files, scale, {code: draft for draft, code in draft_codes(results.entries).items()}
    )
    return against_people(project_panel(results), ratings, stored.version.rating.confidence)


def _table_panel(
    path: Path, scores: "ScoreTable", labs: Path | str | Mapping[str, str] | None, lengths: Path | str | None
) -> "Panel":
    from draftjury.audit.checks.side_tables import read_labs, read_lengths
    from draftjury.audit.checks.sources import table_panel

    named = read_labs(Path(labs), scores) if isinstance(labs, Path | str) else labs or {}
    return table_panel(scores, read_lengths(path, Path(lengths) if lengths else None), named)


def _table_people(panel: "Panel", files: list[Path], scale: Scale | None, confidence: float) -> People:
    from draftjury.audit.people.ratings import read_ratings
    from draftjury.audit.people.yardstick import against_people

    try:
        return against_people(panel, read_ratings(files, scale, {}), confidence)
    except InputError as error:
        # Beside a score table, --scale is that table's.
        raise InputError(str(error).replace("--scale", "--human-scale")) from None
