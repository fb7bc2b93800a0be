"""A project: the jobs that change it, on top of the records that anyone can read.

The modules that judge and rank are imported on use, so that reading a board does not wait for them.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from draftjury.api.records import ExportName, PendingChanges, Preview, Records, RunResult, VersionSummary
from draftjury.errors import DraftjuryError, InputError
from draftjury.frozen import Json, validated
from draftjury.runner.jobs import Estimate, OnProgress, RunReport
from draftjury.scoring.scorecard import Scorecard
from draftjury.store import queries
from draftjury.store.tables import ChoiceRow
from draftjury.versions.config import (
    CONFIG_FILE,
    data_locations,
    database_location,
    enclosing_project,
    is_project,
)

if TYPE_CHECKING:
    from draftjury.api.scores import DraftSource, Order
    from draftjury.editing.house_range import HouseRange
    from draftjury.editing.pieces import Piece, PieceSummary
    from draftjury.scoring.comparison import Comparison
    from draftjury.scoring.house import House, HousePhrases
    from draftjury.scoring.single import Unscored
    from draftjury.scoring.work import Spending
    from draftjury.store.database import Database
    from draftjury.versions.setup import Setup

TextSource = str | Path
"""A `Path` is a file to read, and a `str` is the text itself."""


class TaskOptions(TypedDict, total=False):
    """Either `task`, or any of the others."""

    task: str | None
    brief: TextSource | None
    research: TextSource | None
    reference: TextSource | None
    target_words: int | None


class DraftOptions(TaskOptions, total=False):
    layout: str | None
    piece: str | None
    edits: bool
    meaning: bool
    gates: bool


class SpendingOptions(TypedDict, total=False):
    budget: float | None
    on_progress: OnProgress
    cancel: Event | None


class ScoreOptions(DraftOptions, SpendingOptions, total=False):
    pass


@dataclass(frozen=True, repr=False)
class Project(Records):
    """Each call reads the folder afresh, so it sees edits made since the last one."""

    folder: Path

    def run(
        self, *, budget: float | None = None, batch: bool = False, on_progress: OnProgress = None
    ) -> RunResult:
        """Judge what is missing and publish a board, or raise `IncompleteError` and keep what was judged."""
        from draftjury.api import jobs

        return jobs.run(self.folder, self.location, jobs.Spending(budget, batch, on_progress))

    def preview(
        self,
        *,
        writers: Sequence[str] = (),
        tasks: Sequence[str] = (),
        budget: float | None = None,
        batch: bool = False,
        on_progress: OnProgress = None,
    ) -> Preview:
        """Judge only some writers or tasks, and publish no board. A later `run` reuses the work."""
        from draftjury.api import jobs

        spending = jobs.Spending(budget, batch, on_progress)
        return jobs.preview(self.folder, self.location, jobs.Selection(writers, tasks), spending)

    def estimate_run(
        self, *, writers: Sequence[str] = (), tasks: Sequence[str] = (), batch: bool = False
    ) -> Estimate:
        """The calls that `run` would make, and their cost. It makes none."""
        from draftjury.api import jobs

        return jobs.estimate_run(self.folder, self.location, jobs.Selection(writers, tasks), batch=batch)

    def generate(
        self,
        *,
        writers: Sequence[str] = (),
        tasks: Sequence[str] = (),
        budget: float | None = None,
        batch: bool = False,
        on_progress: OnProgress = None,
    ) -> RunReport:
        """Have the model writers write their missing drafts. The report lists any that failed."""
        from draftjury.api import jobs

        spending = jobs.Spending(budget, batch, on_progress)
        return jobs.generate(self.folder, self.location, spending, jobs.Selection(writers, tasks))

    def estimate_generation(
        self, *, writers: Sequence[str] = (), tasks: Sequence[str] = (), batch: bool = False
    ) -> Estimate:
        """The calls that `generate` would make, and their cost. It makes none."""
        from draftjury.api import jobs

        return jobs.estimate_generation(
            self.folder, self.location, jobs.Selection(writers, tasks), batch=batch
        )

    def score(self, draft: "DraftSource", **options: Unpack[ScoreOptions]) -> Scorecard:
        """Score a piece's next revision, for one of the project's tasks or for the texts given."""
        return self.score_all([draft], **options)[0]

    def score_all(self, drafts: Sequence["DraftSource"], **options: Unpack[ScoreOptions]) -> list[Scorecard]:
        """Score several drafts for one task, and raise if any gets no score."""
        from draftjury.api.scores import all_scored, in_project

        return all_scored(in_project(self.folder, self.location, *_ordered(drafts, options), needs_all=True))

    def score_each(
        self, drafts: Sequence["DraftSource"], **options: Unpack[ScoreOptions]
    ) -> list["Scorecard | Unscored"]:
        """Score several drafts for one task. One that gets no score spoils only itself."""
        from draftjury.api.scores import in_project

        return in_project(self.folder, self.location, *_ordered(drafts, options), needs_all=False)

    def estimate_score(self, drafts: Sequence["DraftSource"], **options: Unpack[DraftOptions]) -> Estimate:
        """The calls that scoring or comparing these drafts would make, and their cost. It makes none."""
        from draftjury.api import scores
        from draftjury.scoring.cohort import opened

        return scores.estimate(opened(self.folder, self.location), scores.Order(drafts, **options))

    def compare(
        self, old: "DraftSource", new: "DraftSource", **options: Unpack[ScoreOptions]
    ) -> "Comparison":
        """Score a draft and its revision, and say whether the change exceeds the judges' disagreement."""
        from draftjury.api.scores import all_scored, in_project
        from draftjury.scoring.comparison import compare_cards

        found = in_project(
            self.folder, self.location, *_ordered([old, new], options), needs_all=True, is_comparison=True
        )
        return compare_cards(*all_scored(found))

    def revise(self, card: Scorecard, accepted: Sequence[int], **options: Unpack[ScoreOptions]) -> Scorecard:
        """Apply the edits at these places in `card.edits`, and score that as the piece's next revision."""
        from draftjury.api.scores import next_revision

        draft, terms = next_revision(self, card, accepted)
        return self.score(draft, **{**terms, **options})

    def pieces(self) -> list["PieceSummary"]:
        """Every piece, the one that was scored last first."""
        from draftjury.editing.pieces import list_pieces

        with self.reading() as database:
            return list_pieces(database)

    def piece(self, name: str) -> "Piece":
        """A piece's revisions, each with its change from the one before and the findings that it fixed."""
        from draftjury.editing.pieces import read_piece

        with self.reading() as database:
            return read_piece(database, name)

    def revision(self, piece: str, number: int | None = None) -> Scorecard:
        """The scorecard of one of a piece's revisions, by default its last. It makes no call."""
        from draftjury.editing.pieces import find_revision, revision_card

        with self.reading() as database:
            return revision_card(database, find_revision(database, piece, number))

    def original(self, piece: str, number: int | None = None) -> bytes | None:
        """The Word file that a revision was read from, if it was."""
        from draftjury.editing.pieces import find_revision, original_file

        with self.reading() as database:
            return original_file(database, find_revision(database, piece, number))

    def estimate_house(self) -> Estimate:
        """The calls that `score_house` would make, and their cost. It makes none."""
        from draftjury.editing.house_range import submit_catalogue
        from draftjury.runner.run import estimate_lanes

        with self._house() as (database, setup, house):
            return estimate_lanes(submit_catalogue(database, setup, house).plan().lanes, batch=False)

    def score_house(self, **spending: Unpack[SpendingOptions]) -> "HouseRange":
        """Score each published script against the others, as far as that is not done yet."""
        from draftjury.editing.house_range import score_catalogue, submit_catalogue
        from draftjury.scoring.work import Spending

        with self._house() as (database, setup, house):
            return score_catalogue(submit_catalogue(database, setup, house), house, Spending(**spending))

    def house_range(self) -> "HouseRange | None":
        """None if there is no house or no range to be had, or if it has yet to be paid for."""
        from draftjury.editing.house_range import free_range, submit_catalogue
        from draftjury.scoring.work import Spending

        with suppress(DraftjuryError), self._house() as (database, setup, house):
            return free_range(submit_catalogue(database, setup, house), house, Spending())
        return None

    def house_phrases(self) -> "HousePhrases":
        """What house.toml holds."""
        with self._house() as (_, _, house):
            return house.phrases

    def set_house_phrases(self, **lists: Sequence[str]) -> None:
        """Replace some of the lists in house.toml, such as `allowed` and `banned`."""
        from draftjury.scoring.house import PHRASES_FILE, HousePhrases, write_phrases

        write_phrases(self.folder, validated(HousePhrases, dict(self.house_phrases()) | lists, PHRASES_FILE))

    @contextmanager
    def _house(self) -> Iterator[tuple["Database", "Setup", "House"]]:
        from draftjury.scoring.cohort import opened
        from draftjury.scoring.house import NO_HOUSE, house_of

        with opened(self.folder, self.location) as (database, setup):
            if (house := house_of(setup)) is None:
                raise InputError(NO_HOUSE)
            yield database, setup, house

    def rows(
        self,
        what: ExportName,
        *,
        version: int | None = None,
        board: int | None = None,
        pieces: bool = False,
        with_private: bool = False,
    ) -> Iterator[Json]:
        """Unless a board is named, the drafts are those that the project has now, judged or not."""
        if (what, version, board, pieces) == ("drafts", None, None, False):
            from draftjury.api import jobs
            from draftjury.versions.setup import read_setup

            if jobs.has_drafts(read_setup(self.folder)):
                shown = self.shown(with_private=with_private)
                return jobs.current_drafts(self.folder, self.location, shown, with_private=with_private)
        return super().rows(what, version=version, board=board, pieces=pieces, with_private=with_private)

    def export_bundle(self, path: Path | str, *, with_private: bool = False) -> None:
        """People's newest votes are published first, where they make a board, so that the bundle has it."""
        from draftjury.api import jobs

        with self.reading() as database:
            has_votes = queries.newest(database, ChoiceRow) is not None
        if has_votes:
            with suppress(DraftjuryError):
                jobs.publish_count(self.folder, self.location)
        super().export_bundle(path, with_private=with_private)

    def _is_source(self, path: Path) -> bool:
        return super()._is_source(path) or any(
            map(path.resolve().is_relative_to, data_locations(self.folder))
        )

    def pending_changes(self, *, batch: bool = False) -> PendingChanges:
        """What has changed since the newest version, what will be redone, and what that will cost."""
        from draftjury.api import jobs

        return jobs.pending_changes(self.folder, self.location, batch=batch)

    def bump(self, note: str) -> VersionSummary:
        """Start the next version from the settings on disk. The last board stays current until `run` ends."""
        from draftjury.api import jobs

        jobs.bump(self.folder, self.location, note)
        return self.versions()[-1]


def _ordered(drafts: Sequence["DraftSource"], options: ScoreOptions) -> tuple["Order", "Spending"]:
    from draftjury.api.scores import Order
    from draftjury.scoring.work import Spending

    terms: dict[str, Any] = dict(options)
    spending = {name: terms.pop(name) for name in SpendingOptions.__optional_keys__ if name in terms}
    return Order(drafts, **terms), Spending(**spending)


def open_project(folder: Path | str = ".") -> Project:
    """From ".", it also looks in the folders above."""
    path = Path(folder) if Path(folder) != Path() else enclosing_project() or Path()
    if not is_project(path):
        raise InputError(
            f"There is no {CONFIG_FILE} in {path.resolve()}. Give the project's folder with --project, "
            "start one with `draftjury init`, or try `draftjury demo`."
        )
    path = path if path.is_absolute() else Path.cwd() / path
    return Project(database_location(path), is_bundle=False, folder=path)
