"""The scored drafts that people may rate, their ratings from the app, and the drafts behind examples."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from draftjury.checks.panel import Panel, project_panel
from draftjury.datasets.model import DraftId
from draftjury.editing.pieces import piece_scores
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen
from draftjury.hashing import hash_json
from draftjury.judges.protocol import LEVELS
from draftjury.metrics.rubric import Example, Question
from draftjury.scoring.combine import Lines, Marks, all_calibrated, as_lines
from draftjury.scoring.evidence import load_marks
from draftjury.scoring.history import StoredBoard, board_entries, board_row, now, read_board
from draftjury.scoring.inputs import Entry, Inputs, assign, assign_all
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import BoardRow, RatingRow, ReviewerRow
from draftjury.store.texts import Texts, load_text, save_texts, text_or_none
from draftjury.text.markup import without_hidden
from draftjury.text.words import grams, tokens_in
from draftjury.versions.version import Version

CODE_LENGTH = 12
# Consonants only: no spreadsheet takes them for a number, a date or a word to correct.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
# An example comes from a draft that holds half of its runs of this many words.
_RUN = 6
_RATED_BY_ALL = 10


def blind_code(*parts: object) -> str:
    return hash_json(list(parts))[:CODE_LENGTH].translate(_LETTERS)


@dataclass(frozen=True)
class Scored:
    """The drafts of a board or, in a project without one, the scored revisions of its pieces."""

    version: Version
    inputs: Inputs
    entries: Sequence[Entry]
    lines: Lines
    board: StoredBoard | None = None
    marks: Mapping[DraftId, Marks] | None = None
    """Given for pieces, which not every judge need have scored. A board's are read when they are needed."""

    @cached_property
    def codes(self) -> dict[DraftId, str]:
        """A code comes from the text, so it outlives the board, and a revised draft loses its old ratings."""
        seen: Counter[tuple[str, str | None]] = Counter()
        codes = {}
        for entry in sorted(self.entries, key=lambda entry: entry.id):
            key = entry.id.task, entry.text
            seen[key] += 1
            codes[entry.id] = blind_code(*key, seen[key])
        return codes

    @cached_property
    def by_id(self) -> dict[DraftId, Entry]:
        return {entry.id: entry for entry in self.entries}

    @cached_property
    def by_code(self) -> dict[str, DraftId]:
        return {code: draft for draft, code in self.codes.items()}

    @cached_property
    def on_offer(self) -> dict[DraftId, str]:
        """The codes of the drafts to sample: those that count toward a rank."""
        unranked = {each.writer for each in self.board.board.unranked} if self.board else set()
        return {
            draft: code
            for draft, code in self.codes.items()
            if draft.writer not in unranked and self.by_id[draft].scored
        }

    def text(self, database: Database, draft: DraftId) -> str:
        """As a rater sees it."""
        return without_hidden(load_text(database, str(self.by_id[draft].text)))

    def brief(self, database: Database, task: str) -> str:
        return without_hidden(text_or_none(database, self.inputs.tasks[task].brief) or "")

    def questions(self, draft: DraftId) -> tuple[Question, ...]:
        """Without examples, which would steer a rater as they do a judge."""
        asked = assign(self.version, self.inputs.tasks[draft.task]).questions
        return tuple(each.model_copy(update={"examples": ()}) for each in asked)

    def panel(self, database: Database) -> Panel:
        marks = self.marks or load_marks(database, assign_all(self.version, self.inputs.tasks), self.entries)
        return project_panel(self.version, self.inputs, all_calibrated(marks, self.lines))


def read_scored(database: Database, *, version: int | None = None, board: int | None = None) -> Scored:
    has_board = board is not None or queries.newest(database, BoardRow)
    if not has_board and (pieces := piece_scores(database, version)):
        return Scored(pieces.version, pieces.inputs, pieces.entries, pieces.lines, marks=pieces.marks)
    stored = read_board(database, board_row(database, version=version, number=board))
    lines = as_lines(shown.line for shown in stored.board.calibration)
    return Scored(stored.version, stored.inputs, board_entries(database, stored.number), lines, stored)


def in_turns(codes: Mapping[DraftId, str], seed: int) -> list[DraftId]:
    """A random order, any start of which holds equally many of each writer's drafts."""
    turns: Counter[str] = Counter()
    turn = {}
    for draft in sorted(codes, key=lambda draft: hash_json(["pick", seed, codes[draft]])):
        turn[draft] = turns[draft.writer]
        turns[draft.writer] += 1
    # Writers go by lot within a turn, so that no draft's own luck decides whether its writer gets one more.
    return sorted(
        turn, key=lambda draft: (turn[draft], hash_json(["writer", seed, draft.writer, turn[draft]]))
    )


class StoredRating(Frozen):
    """What a reviewer gave one draft. With no levels, they skipped it."""

    levels: dict[str, int]
    note: str
    salt: str
    """So that a withheld rating cannot be guessed from its hash."""


def next_to_rate(database: Database, scored: Scored, reviewer: int) -> list[DraftId]:
    """First a few that everyone rates, to show how far people agree; then those that the fewest have."""
    rated = {(row.reviewer, row.draft) for row in queries.rows(database, RatingRow)}
    raters = Counter(code for _, code in rated)
    order = in_turns(scored.on_offer, 0)
    order[_RATED_BY_ALL:] = sorted(order[_RATED_BY_ALL:], key=lambda draft: raters[scored.codes[draft]])
    return [draft for draft in order if (reviewer, scored.codes[draft]) not in rated]


def keep_rating(
    database: Database, scored: Scored, reviewer: int, code: str, levels: Mapping[str, int], note: str
) -> None:
    """Inside a write. A later rating of the same draft takes the place of an earlier one."""
    if code not in scored.by_code:
        raise InputError(
            "This draft has changed since it was shown, so its rating is not kept. Go on to the next."
        )
    asked = [each.name for each in scored.questions(scored.by_code[code])]
    for metric, level in levels.items():
        if metric not in asked:
            raise unknown_name("metric", metric, "for this draft", asked)
        if level not in range(1, LEVELS + 1):
            raise InputError(f"The rating of {metric} is {level}. Give a level from 1 to {LEVELS}.")
    texts = Texts()
    rating = StoredRating(levels=dict(levels), note=note.strip(), salt=secrets.token_hex(16))
    row = RatingRow(reviewer=reviewer, draft=code, created=now(), text=texts.add(rating.model_dump_json()))
    save_texts(database, texts)
    append(database, [(f"rating of {code} by reviewer {reviewer}", row)])


def stored_ratings(database: Database) -> list[tuple[str, str, StoredRating]]:
    """Each with its draft's code and its rater's name. Those of a quarantined reviewer are left out."""
    reviewers = {row.number: row for row in queries.rows(database, ReviewerRow)}
    last = {(row.reviewer, row.draft): row for row in queries.rows(database, RatingRow)}
    names = {number: text_or_none(database, row.name) for number, row in reviewers.items()}
    return [
        (row.draft, names[row.reviewer] or f"reviewer {row.reviewer}", StoredRating.model_validate_json(text))
        for row in last.values()
        if not reviewers[row.reviewer].quarantined and (text := text_or_none(database, row.text))
    ]


def used_as_examples(
    database: Database, scored: Scored, drafts: Iterable[DraftId], examples: Iterable[Example]
) -> set[DraftId]:
    """The judges were told what these deserve, so agreeing on them shows nothing."""
    passages = [_runs(each.passage) for each in examples]

    def is_used(draft: DraftId) -> bool:
        text = " ".join(tokens_in(scored.text(database, draft)))
        return any(2 * sum(run in text for run in runs) >= len(runs) for runs in passages if runs[0])

    return {draft for draft in drafts if scored.by_id[draft].text and is_used(draft)} if passages else set()


def _runs(passage: str) -> list[str]:
    words = tokens_in(passage)
    return list(map(" ".join, grams(words, _RUN))) or [" ".join(words)]
