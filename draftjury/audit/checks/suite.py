"""All the checks of one board. docs/checks.md explains each."""

from collections.abc import Iterator

import numpy as np

from draftjury.audit.checks import sensitivity
from draftjury.audit.checks.agreement import agreement
from draftjury.audit.checks.conduct import conduct
from draftjury.audit.checks.halo import halo
from draftjury.audit.checks.length import length_bias
from draftjury.audit.checks.next_steps import Prices, next_steps
from draftjury.audit.checks.own_lab import own_lab
from draftjury.audit.checks.panel import Panel
from draftjury.audit.checks.report import Checks, Conduct
from draftjury.audit.checks.reranking import Reranker
from draftjury.audit.checks.sources import project_panel
from draftjury.elo.settings import RatingSettings
from draftjury.scoring.board import Board
from draftjury.scoring.results import Results
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow


def check_results(database: Database, results: Results, *, before_board: int | None = None) -> Checks:
    """The same results give the same checks later, if `before_board` names the board that they became."""
    row = None if before_board is None else queries.newest(database, BoardRow, number=before_board)
    records, prices = conduct(database, results, row.seq if row else None)
    return check_panel(project_panel(results), results.board, results.version.rating, records, prices)


def check_panel(
    panel: Panel, board: Board | None, settings: RatingSettings, records: Conduct, prices: Prices
) -> Checks:
    """The judges are examined on all the panel's drafts, even where no board can be made of them."""
    ranker = Reranker.of(panel, board, settings) if board and len(board.rows) > 1 else None
    return Checks(
        ranked_by=ranker.ranked_by if ranker else "elo",
        judges_left_out=sensitivity.judges_left_out(ranker),
        tasks_left_out=sensitivity.tasks_left_out(ranker),
        weights=sensitivity.other_weights(ranker),
        length=length_bias(panel, ranker, settings.confidence),
        methods=sensitivity.other_methods(ranker),
        halo=halo(panel),
        agreement=agreement(panel),
        own_lab=own_lab(panel, ranker, settings.confidence),
        conduct=records,
        next_steps=next_steps(ranker, prices),
        notes=tuple(_notes(panel, board)),
    )


def _notes(panel: Panel, board: Board | None) -> Iterator[str]:
    if board and board.unranked:
        yield f"Unranked writers count in the judges' figures, and in no ranking: {len(board.unranked):,}."
    if (judges := len(np.unique(panel.judge))) > len(panel.main_judges):
        yield f"Of {judges:,} judges, the {len(panel.main_judges)} busiest are examined one by one."
