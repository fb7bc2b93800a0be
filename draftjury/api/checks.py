"""How far to trust a board: its checks, its agreement with people, and the blind sample for them to rate."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from draftjury.checks.reading import check_report, read_report
from draftjury.checks.report import CheckReport, People
from draftjury.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from draftjury.api.records import Records
    from draftjury.checks.panel import Panel
    from draftjury.checks.sheet import Sheet
    from draftjury.datasets.scores import ScoreTable
    from draftjury.datasets.tables import Source, TableLike
    from draftjury.scoring.results import Results
    from draftjury.store.database import Database

Files: TypeAlias = "TableLike | Sequence[Path | str]"
"""One table, as a file, rows or a data frame; or several files."""


def checks_for(database: "Database", results: "Results") -> str:
    """The JSON to store with a board."""
    from draftjury.checks.suite import check_results

    return check_results(database, results).model_dump_json()


def check_board(
    records: "Records",
    *,
    human: Files = (),
    scale: tuple[float, float] | None = None,
    version: int | None = None,
    board: int | None = None,
) -> CheckReport:
    """A board's verdict and checks, and its agreement with people.

    `human` names sheets from `sample`, or tables of ratings on `scale`. Ratings from the app always count.
    """
    with records.reading() as database:
        return read_report(database, sources(human), scale, version, board)


def check_table(
    table: "TableLike",
    *,
    scale: tuple[float, float] | None = None,
    metrics: Collection[str] | None = None,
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
    from draftjury.datasets.tables import table_source
    from draftjury.scoring.ranking import draft_scores, rank_drafts

    settings, source, rated = rating_settings(seed, project), table_source(table), sources(human)
    scores = read_scores(source, scale, metrics)
    scores = weighted(scores, weights) if weights else scores
    panel = _table_panel(source, scores, labs, lengths)
    people = _table_people(panel, rated, human_scale or scale, settings.confidence) if rated else None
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
    evidence: bool = False,
    version: int | None = None,
    board: int | None = None,
) -> "Sheet":
    """Draw ranked writers' drafts at random: by default a tenth, and at least five of each writer.

    With `evidence`, draw judges' quotes instead, 60 by default. A project with no board samples its pieces.
    """
    from draftjury.checks.rated import read_scored
    from draftjury.checks.sheet import asked_metrics, sample_sheet
    from draftjury.checks.support import evidence_sheet

    if not 0 <= scale[0] < scale[1] <= 1000:
        raise InputError("A sheet's scale is its lowest rating, then its highest, within 0 to 1000.")
    if size is not None and size < 1:
        raise InputError(f"A sample of {size} drafts is empty. Ask for at least one.")
    with records.reading() as database:
        scored = read_scored(database, version=version, board=board)
        asked = asked_metrics(scored, metrics)
        if evidence:
            return evidence_sheet(database, scored, size, seed, asked)
        return sample_sheet(database, scored, size, seed, scale, asked)


def sources(files: Files) -> list["Source"]:
    if isinstance(files, list | tuple) and all(isinstance(each, Path | str) for each in files):
        return list(map(Path, files))
    from draftjury.datasets.tables import table_source

    return [table_source(cast("TableLike", files))]


def _table_panel(
    path: "Source",
    scores: "ScoreTable",
    labs: Path | str | Mapping[str, str] | None,
    lengths: Path | str | None,
) -> "Panel":
    from draftjury.checks.panel import read_labs, read_lengths, table_panel

    named = read_labs(Path(labs), scores) if isinstance(labs, Path | str) else labs or {}
    return table_panel(scores, read_lengths(path, Path(lengths) if lengths else None), named)


def _table_people(
    panel: "Panel", files: list["Source"], scale: tuple[float, float] | None, confidence: float
) -> People:
    from draftjury.checks.people import against_people
    from draftjury.checks.sheet import read_ratings

    try:
        return against_people(panel, read_ratings(files, scale, {}), confidence)
    except InputError as error:
        # Beside a score table, --scale is that table's.
        raise InputError(str(error).replace("--scale", "--human-scale")) from None
