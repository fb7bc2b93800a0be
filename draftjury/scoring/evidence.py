"""Marks and scorecards from the store, for drafts on a board and for drafts scored by themselves."""

from collections.abc import Collection, Mapping, Sequence
from statistics import median

from pydantic_core import from_json

from draftjury.calibration.line import FrozenLine, Line
from draftjury.datasets.model import DraftId
from draftjury.errors import IncompleteError, InputError
from draftjury.frozen import Frozen
from draftjury.metrics.measurements import Measurements
from draftjury.scoring.advice import advise
from draftjury.scoring.combine import Marks, as_lines
from draftjury.scoring.history import StoredBoard, load_version
from draftjury.scoring.inputs import (
    Assignment,
    DraftScore,
    Entry,
    Inputs,
    StoredTask,
    assign,
    load_answers,
    unexplained,
)
from draftjury.scoring.scorecard import Place, Scorecard, build_scorecard, measured_marks
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow, EntryRow, JudgmentRow, MeasurementRow, ScoreRow
from draftjury.store.texts import text_or_none, texts_among

_DRAFTS_PER_QUERY = 500
_WITHHELD = "The draft's text is not here, so its quotes are blank. A public bundle withholds some drafts."


class ScoredDraft(Frozen):
    """All that is needed to find one score's evidence. This is what `score` stores."""

    name: str
    task: StoredTask
    text: str
    judges: tuple[str, ...]
    lines: tuple[FrozenLine, ...]
    score: float
    metrics: dict[str, float]


def on_board(stored: StoredBoard, entry: Entry) -> ScoredDraft | None:
    if entry.scored is None or entry.text is None:
        return None
    return ScoredDraft(
        name=str(entry.id),
        task=stored.inputs.tasks[entry.id.task],
        text=entry.text,
        judges=tuple(seat.name for seat in stored.version.panel),
        lines=tuple(shown.line for shown in stored.board.calibration),
        score=entry.scored.score,
        metrics=dict(entry.scored.metrics),
    )


def scorecard(
    database: Database, version: int | None, assignment: Assignment, draft: ScoredDraft
) -> Scorecard:
    return scorecards(database, version, [(assignment, draft)])[0]


def scorecards(
    database: Database,
    version: int | None,
    drafts: Sequence[tuple[Assignment, ScoredDraft]],
    unexplained_tasks: Collection[str] = (),
) -> list[Scorecard]:
    """For up to a few hundred drafts that share a calibration."""
    readings = [assignment.reading_keys(draft.text, draft.judges) for assignment, draft in drafts]
    jobs = [key for by_judge in readings for key in by_judge.values()]
    answers = {row.job: row.answers for row in queries.rows_among(database, JudgmentRow, "job", jobs)}
    counts = [assignment.measurement_key(draft.text) for assignment, draft in drafts]
    measured = {row.key: row.content for row in queries.rows_among(database, MeasurementRow, "key", counts)}
    texts = texts_among(database, [draft.text for _, draft in drafts])
    lines = {
        key: Line(**line.model_dump(include=set(Line.model_fields)))
        for _, draft in drafts[:1]
        for key, line in as_lines(draft.lines).items()
    }
    cards = []
    for (assignment, draft), by_judge, count in zip(drafts, readings, counts, strict=True):
        if count not in measured or not all(key in answers for key in by_judge.values()):
            raise IncompleteError(
                f"Evidence for {draft.name} is missing from the database. Run `draftjury verify`."
            )
        shown = unexplained if draft.task.id in unexplained_tasks else str
        given = {judge: load_answers(shown(answers[key])) for judge, key in by_judge.items()}
        found, score = (
            Measurements.model_validate_json(measured[count]),
            DraftScore(draft.score, draft.metrics),
        )
        text = texts.get(draft.text, "")
        card = build_scorecard(draft.name, version, assignment, text, found, given, lines, score)
        cards.append(
            card if text else card.model_copy(update={"format": (), "notes": (*card.notes, _WITHHELD)})
        )
    return cards


def single_scorecard(
    database: Database,
    version: int | None,
    assignment: Assignment,
    draft: ScoredDraft,
    number: int | None,
    **more: object,
) -> Scorecard:
    """`more` are further fields of the scorecard."""
    card = scorecard(database, version, assignment, draft)
    brief, *private = (text_or_none(database, name) for name in draft.task.hashes)
    fields = {
        "number": number,
        "standing": None if card.provisional or version is None else _place(database, version, draft),
        "brief": brief,
        "private_texts": tuple(filter(None, [*private, assignment.version.style_guide])),
    }
    card = card.model_copy(update=fields | more)
    return card.model_copy(update={"advice": advise(card, assignment.metrics)})


def _place(database: Database, version: int, draft: ScoredDraft) -> Place | None:
    """None unless the board's drafts were scored against the very same task."""
    board = queries.newest(database, BoardRow, version=version)
    if board is None or Inputs.model_validate_json(board.inputs).tasks.get(draft.task.id) != draft.task:
        return None
    found = queries.column(database, EntryRow, "score", board=board.number, task=draft.task.id)
    if not (scores := [score for score in found if score is not None]):
        return None
    return Place(
        board=board.number,
        drafts=len(scores),
        higher=sum(score > draft.score for score in scores),
        lower=sum(score < draft.score for score in scores),
        worst=min(scores),
        median=median(scores),
        best=max(scores),
    )


def single_score(database: Database, number: int) -> tuple[ScoreRow, Assignment, ScoredDraft]:
    rows: Sequence[ScoreRow] = queries.rows(database, ScoreRow, number=number)
    if not rows:
        raise InputError(
            f"There is no score {number}. `draftjury score` prints the number of each one that it keeps."
        )
    draft = ScoredDraft.model_validate_json(rows[0].content)
    return rows[0], assign(load_version(database, rows[0].version), draft.task), draft


def load_marks(
    database: Database, assignments: Mapping[str, Assignment], entries: Sequence[Entry]
) -> dict[DraftId, Marks]:
    """For each entry that has not failed. `raw` holds only the judges who have answered."""
    texts = [(entry.id, entry.text) for entry in entries if entry.text and not entry.failure]
    marks = {}
    for start in range(0, len(texts), _DRAFTS_PER_QUERY):
        step = [
            (draft, text, assignments[draft.task]) for draft, text in texts[start : start + _DRAFTS_PER_QUERY]
        ]
        wanted = [work.measurement_key(text) for _, text, work in step]
        measured = {
            row.key: row.content for row in queries.rows_among(database, MeasurementRow, "key", wanted)
        }
        jobs = [work.reading_keys(text) for _, text, work in step]
        scores = queries.raw_scores(database, [job for by_judge in jobs for job in by_judge.values()])
        for (draft, _, work), key, by_judge in zip(step, wanted, jobs, strict=True):
            if key in measured:
                raw = {judge: from_json(scores[job]) for judge, job in by_judge.items() if job in scores}
                marks[draft] = measured_marks(work, _figures_only(measured[key]), raw)
    return marks


def _figures_only(stored: str) -> Measurements:
    """A board needs no passages, and making an object of each takes most of the time."""
    found = from_json(stored)
    for part, passages in (("slop", "hits"), ("copied", "spans")):
        if found[part]:
            found[part][passages] = ()
    return Measurements.model_validate(found)
