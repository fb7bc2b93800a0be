"""A stored board's report: its checks, people's ratings and the verdict on them all.

Every command that shows a board reads one, so what only ratings need is imported on use.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.checks.report import CheckReport, Checks, People, Support
from draftjury.elo.standings import RatingSettings, Standing
from draftjury.metrics.rubric import Rubric
from draftjury.scoring.history import StoredBoard, board_entries, board_row, read_board
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import RatingRow

if TYPE_CHECKING:
    from draftjury.checks.rated import Scored
    from draftjury.checks.sheet import Ratings
    from draftjury.datasets.tables import Source

_WITHHELD = "This bundle withholds people's ratings, and with them the verdict may be worse."


def read_report(
    database: Database,
    files: Sequence["Source"],
    scale: tuple[float, float] | None,
    version: int | None,
    board: int | None,
) -> CheckReport:
    if files or queries.newest(database, RatingRow):
        return _with_people(database, files, scale, version, board)
    return board_report(database, read_board(database, board_row(database, version=version, number=board)))


def board_report(database: Database, stored: StoredBoard) -> CheckReport:
    """Whichever release published the board."""
    if queries.newest(database, RatingRow):
        return _with_people(database, (), None, None, stored.number)
    report = check_report(_stored_checks(database, stored), stored.board.rows, stored.version.rating)
    if not queries.first_link(database, RatingRow):
        return report
    verdict = report.verdict.model_copy(update={"sentence": f"{report.verdict.sentence} {_WITHHELD}"})
    return report.model_copy(update={"verdict": verdict})


def _stored_checks(database: Database, stored: StoredBoard) -> Checks:
    checks = Checks.model_validate_json(str(board_row(database, number=stored.number).checks))
    if "evidence" in checks.model_fields_set:
        return checks
    from draftjury.checks.evidence import evidence_check

    found = evidence_check(database, stored.version, stored.inputs, board_entries(database, stored.number))
    return checks.model_copy(update={"evidence": found})


def _with_people(
    database: Database,
    files: Sequence["Source"],
    scale: tuple[float, float] | None,
    version: int | None,
    board: int | None,
) -> CheckReport:
    from draftjury.checks.people import against_people, with_reasons
    from draftjury.checks.rated import read_scored
    from draftjury.checks.sheet import read_sheet
    from draftjury.checks.suite import check_pieces
    from draftjury.checks.support import is_evidence_sheet, marked_support

    scored = read_scored(database, version=version, board=board)
    stored, settings = scored.board, scored.version.rating
    sheets = [(file, read_sheet(file)) for file in files]
    marked = [sheet for _, sheet in sheets if is_evidence_sheet(sheet)]
    support = marked_support(database, scored, marked) if marked else None
    rated, people = [file for file, sheet in sheets if not is_evidence_sheet(sheet)], None
    if (ratings := people_ratings(database, scored, rated, scale)) and ratings.each:
        people = against_people(scored.panel(database), ratings, settings.confidence)
        people = with_reasons(database, scored, people)
    checks = _stored_checks(database, stored) if stored else check_pieces(database, scored)
    return check_report(checks, stored.board.rows if stored else (), settings, people, support)


def people_ratings(
    database: Database,
    scored: "Scored",
    files: Sequence["Source"],
    scale: tuple[float, float] | None,
    *rubrics: Rubric,
) -> "Ratings | None":
    """From the files and the app, less the drafts that are examples in these rubrics or in their own."""
    from draftjury.checks.rated import used_as_examples
    from draftjury.checks.sheet import read_ratings, with_app_ratings

    ratings = with_app_ratings(
        database, scored, read_ratings(files, scale, scored.by_code) if files else None
    )
    if ratings is None:
        return None
    metrics = (metric for rubric in (scored.version.rubric, *rubrics) for metric in rubric.metrics)
    rated = scored.by_id.keys() & {each.draft for each in ratings.each}
    used = used_as_examples(database, scored, rated, {each for metric in metrics for each in metric.examples})
    return ratings.without(
        used, f"Rated drafts left out, as the rubric uses them as examples: {len(used):,}."
    )


def check_report(
    checks: Checks,
    rows: Sequence[Standing],
    settings: RatingSettings,
    people: People | None = None,
    support: Support | None = None,
) -> CheckReport:
    from draftjury.checks.verdict import board_verdict, with_doubts

    checks = with_doubts(checks, rows, settings)
    verdict = board_verdict(rows, settings.confidence, checks, list(filter(None, [people, support])))
    return CheckReport(**dict(checks), verdict=verdict, people=people, support=support)
