"""Scoring new drafts, in a project or without one, and the scores that were kept."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from draftjury.api.records import Records
from draftjury.datasets.documents import DOCUMENT_SUFFIXES, check_text, read_document
from draftjury.datasets.files import MAX_DOCUMENT_BYTES, read_bytes
from draftjury.datasets.model import Task
from draftjury.datasets.names import clean_name
from draftjury.editing.edits import apply_edits, editing_route
from draftjury.editing.pieces import (
    PASTED,
    PIPED,
    find_revision,
    keep,
    original_file,
    piece_for,
    revision_card,
    revision_with_score,
    why_not_compared,
)
from draftjury.editing.review import Review, Reviewed
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Json, validated
from draftjury.runner.jobs import Estimate
from draftjury.scoring.cohort import EMPTY, opened
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.evidence import single_score
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.single import NewDraft, Unscored
from draftjury.scoring.tasks import written_tasks
from draftjury.scoring.work import Spending
from draftjury.store.database import Database, connect
from draftjury.store.texts import load_text, remembered_text, text_or_none
from draftjury.text.speech import Speech, check_layout, spoken
from draftjury.versions.setup import Setup, offline_setup, read_setup
from draftjury.wording import counted

DraftSource = str | Path | NewDraft
Opening = AbstractContextManager[tuple[Database, Setup]]
NO_TASK = "given"


@dataclass(frozen=True)
class Order:
    """Some drafts, and what they are to be scored against."""

    drafts: Sequence[DraftSource]
    task: str | None = None
    brief: str | Path | None = None
    research: str | Path | None = None
    reference: str | Path | None = None
    target_words: int | None = None
    layout: str | None = None
    piece: str | None = None
    edits: bool = False
    meaning: bool = False
    gates: bool = False

    def written_task(self, setup: Setup) -> Task:
        given = {"brief": self.brief, "research": self.research, "reference": self.reference}
        if self.task is None:
            texts = {name: _task_text(setup, text, name) for name, text in given.items() if text is not None}
            values = {"id": NO_TASK, "brief": "", "target_words": self.target_words} | texts
            task = validated(Task, values, "The task")
        elif any(each is not None for each in (*given.values(), self.target_words)):
            raise InputError(
                "A task brings its own brief, packet, reference and length. Give the task, or those."
            )
        else:
            task = _named_task(setup, self.task)
        return task.model_copy(update={"layout": check_layout(self.layout) or task.layout})

    def read(self, setup: Setup) -> list[NewDraft | Unscored]:
        """A file that cannot be read spoils only itself."""

        def one(source: DraftSource) -> NewDraft | Unscored:
            try:
                return _new_draft(setup, source)
            except InputError as error:
                return Unscored(_name(source), error)

        return list(map(one, self.drafts))

    def review(self, database: Database, setup: Setup, read: Sequence[NewDraft | Unscored]) -> Review:
        drafts = [each for each in read if isinstance(each, NewDraft)]
        return Review(database, setup, drafts, self.written_task(setup), self.edits, self.meaning, self.gates)


def score(
    draft: str | Path,
    *,
    brief: str | Path | None = None,
    research: str | Path | None = None,
    reference: str | Path | None = None,
    target_words: int | None = None,
    layout: str | None = None,
    meaning: bool = False,
) -> Scorecard:
    """Score with the embedded judge, keeping nothing. A `Path` is a file; a `str` is the text itself."""
    order = Order([draft], None, brief, research, reference, target_words, layout, meaning=meaning)
    return all_scored(without_project(order))[0]


def compare(
    old: str | Path,
    new: str | Path,
    *,
    brief: str | Path | None = None,
    research: str | Path | None = None,
    reference: str | Path | None = None,
    target_words: int | None = None,
    layout: str | None = None,
    meaning: bool = False,
) -> Comparison:
    """Score a draft and its revision as `score` does, and say what changed."""
    order = Order([old, new], None, brief, research, reference, target_words, layout, meaning=meaning)
    return compare_cards(*all_scored(without_project(order)))


def all_scored(results: Sequence[Scorecard | Unscored]) -> list[Scorecard]:
    for each in results:
        if isinstance(each, Unscored):
            raise each.error
    return [each for each in results if isinstance(each, Scorecard)]


@contextmanager
def no_project(order: Order) -> Iterator[tuple[Database, Setup]]:
    """The offline rubric, and a store that is gone afterwards."""
    with connect(None) as database:
        yield database, offline_setup(meaning=order.meaning)


def without_project(order: Order) -> list[Scorecard | Unscored]:
    if order.piece is not None:
        raise InputError(
            "Pieces are kept in a project. Start one with `draftjury init`, or leave out --piece."
        )
    with no_project(order) as (database, setup):
        read = order.read(setup)
        found = _in_order(read, order.review(database, setup, read).run(Spending()))
        return [each.card if isinstance(each, Reviewed) else each for each in found]


def in_project(
    folder: Path,
    location: Path | str,
    order: Order,
    spending: Spending,
    *,
    needs_all: bool,
    is_comparison: bool = False,
) -> list[Scorecard | Unscored]:
    """With `needs_all`, an unreadable file stops all payment. A comparison may start at a past revision."""
    piece = clean_name(order.piece, "piece's name", "The score") if (order.piece or "").strip() else None
    with opened(folder, location) as (database, setup):
        read = order.read(setup)
        if needs_all and (unread := [each for each in read if isinstance(each, Unscored)]):
            raise unread[0].error

        def kept(place: int, each: Reviewed) -> Scorecard:
            name = piece or piece_for(database, each.scored, each.draft.text)
            is_past = is_comparison and not place
            revision = keep(
                database, setup.version, each.scored, name, each.details, each.draft.original, is_past=is_past
            )
            return revision_card(database, revision)

        found = _in_order(read, order.review(database, setup, read).run(spending))
        return [kept(place, each) if isinstance(each, Reviewed) else each for place, each in enumerate(found)]


def _in_order(
    read: Sequence[NewDraft | Unscored], found: Sequence[Reviewed | Unscored]
) -> list[Reviewed | Unscored]:
    remaining = iter(found)
    return [each if isinstance(each, Unscored) else next(remaining) for each in read]


def estimate(project: Opening, order: Order) -> Estimate:
    with project as (database, setup):
        read = order.read(setup)
        if read and all(isinstance(each, Unscored) for each in read):
            raise next(each.error for each in read if isinstance(each, Unscored))
        return order.review(database, setup, read).estimate()


def with_speech(project: Opening, order: Order) -> tuple[Order, list[tuple[str, Speech]]]:
    """The order with its drafts read, since a pipe can be read only once, and what is spoken in each."""
    with project as (_, setup):
        read, stated = order.read(setup), _named_task(setup, order.task).layout if order.task else None
    layout = check_layout(order.layout) or stated or setup.config.layout
    drafts = [
        each if isinstance(each, NewDraft) else was for each, was in zip(read, order.drafts, strict=True)
    ]
    said = [(each.name, spoken(each.text, layout)) for each in read if isinstance(each, NewDraft)]
    return replace(order, drafts=drafts), said


def _named_task(setup: Setup, name: str) -> Task:
    faults: list[InputError] = []
    tasks = written_tasks(setup, faults.append)
    if name in tasks:
        return tasks[name]
    if faults:
        raise InputError("\n".join([f'There is no task "{name}" that can be read.', *map(str, faults)]))
    if not tasks:
        raise InputError(f'There is no task "{name}", as {setup.folder} has none. Add it, or leave it out.')
    raise unknown_name("task", name, f"in {setup.folder}", tasks)


def _new_draft(setup: Setup, source: DraftSource) -> NewDraft:
    if isinstance(source, NewDraft):
        draft = replace(source, name=_name(source), text=check_text(source.text, "The draft"))
    else:
        is_word = isinstance(source, Path) and source.suffix.lower() == ".docx"
        text = _read(setup, source, "draft")
        draft = NewDraft(
            _name(source), text, read_bytes(Path(source), MAX_DOCUMENT_BYTES) if is_word else None
        )
    if not draft.text.strip():
        raise InputError(f"{draft.name}: {EMPTY} Write it, then score it again.")
    return draft


def _name(source: DraftSource) -> str:
    if isinstance(source, str):
        return PASTED
    name = source.name if isinstance(source, NewDraft) else PIPED if source == Path("-") else str(source)
    # A file's name need not be valid Unicode, and a stored one must be.
    return name.encode(errors="replace").decode()


def _task_text(setup: Setup, source: str | Path, role: str) -> str:
    text = _read(setup, source, role)
    if not text.strip():
        raise InputError(f"The {role} is empty. Fill it in, or leave it out.")
    return text


def _read(setup: Setup, source: str | Path, role: str) -> str:
    if isinstance(source, Path):
        return setup.read(source)
    # A sentence may end in a file's name, or in a link.
    if source.lower().endswith(DOCUMENT_SUFFIXES) and (
        os.path.isfile(source) or (len(source.split()) == 1 and "://" not in source)  # noqa: PTH113 (too long a name)
    ):
        raise InputError(
            f'The {role} "{source}" looks like the name of a file. Give its text or, in Python, '
            f'pass Path("{source}").'
        )
    return check_text(source, f"The {role}")


@dataclass(frozen=True)
class Revisable:
    """A scored draft, with what it was scored against. The house's voice is not among that."""

    text: str
    piece: str
    task: str
    brief: str | None
    research: str | None
    reference: str | None
    target_words: int | None
    layout: str | None

    @property
    def options(self) -> Json:
        """For scoring the piece's next revision."""
        options: Json = {"piece": self.piece, "layout": self.layout}
        if self.task != NO_TASK:
            return options | {"task": self.task}
        return options | {
            "brief": self.brief,
            "research": self.research,
            "reference": self.reference,
            "target_words": self.target_words,
        }


def tasks_on_offer(folder: Path) -> dict[str, Task]:
    """Those that can be read. A project needs none: a draft can bring its own brief."""
    return written_tasks(read_setup(folder), lambda fault: None)


def faulty_tasks(folder: Path) -> list[str]:
    faults: list[InputError] = []
    written_tasks(read_setup(folder), faults.append)
    return list(map(str, faults))


def can_edit(folder: Path) -> bool:
    try:
        editing_route(read_setup(folder))
    except InputError:
        return False
    return True


def kept_scorecard(records: Records, number: int) -> Scorecard:
    with records.reading() as database:
        return revision_card(database, revision_with_score(database, number))


def compare_kept(records: Records, old: int, new: int) -> Comparison:
    with records.reading() as database:
        if why := why_not_compared(database, old, new):
            raise InputError(f"Scores {old} and {new} do not compare. {why} Open the first, and revise it.")
    return compare_cards(kept_scorecard(records, old), kept_scorecard(records, new))


def revisable(records: Records, number: int) -> Revisable:
    with records.reading() as database:
        draft, kept = single_score(database, number)[2], revision_with_score(database, number)
        task, allowed = draft.task, draft.task.word_range
        # A target lies in the middle of the range that it allows.
        target = round((allowed.low + allowed.high) / 2) if allowed and allowed.low and allowed.high else None
        brief, research, reference = (text_or_none(database, name) for name in task.hashes)
        reference = None if kept.details.has_house_voice else reference
        text = load_text(database, draft.text)
        return Revisable(text, kept.piece, task.id, brief, research, reference, target, task.layout)


def read_upload(location: Path | str, name: str, data: bytes) -> str:
    """The text of a file that a browser sent. Of its name, only a known suffix touches the disk."""
    suffix = PurePosixPath(name).suffix.lower()
    with tempfile.TemporaryDirectory(prefix="draftjury-") as folder, connect(location) as database:
        path = Path(folder, f"upload{suffix if suffix in DOCUMENT_SUFFIXES else ''}")
        path.write_bytes(data)
        try:
            return read_document(path, partial(remembered_text, database))
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None


def next_revision(records: Records, card: Scorecard, accepted: Sequence[int]) -> tuple[NewDraft, Json]:
    """The draft with the edits at these places in `card.edits`, and the options to score it with."""
    from draftjury.editing.word import with_edits

    if not (card.piece and card.number):
        raise InputError("This score was not kept in a project, so it has no next revision.")
    if not set(accepted) <= set(range(len(card.edits))):
        raise InputError(
            f"This scorecard has {counted(len(card.edits), 'edit')}, counted from 0. Accept only those."
        )
    edits = [card.edits[place] for place in sorted(set(accepted))]
    with records.reading() as database:
        original = original_file(database, find_revision(database, card.piece, card.revision))
    original = with_edits(card.text, original, edits) if edits else original
    draft = NewDraft(card.name, apply_edits(card.text, edits), original)
    return draft, revisable(records, card.number).options | {"piece": card.piece}
