"""A project: the jobs that change it, on top of the records that anyone can read.

The modules that judge and rank are imported on use, so that reading a board does not wait for them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from draftjury.api.records import ExportName, PendingChanges, Records, RunResult, VersionSummary
from draftjury.errors import DraftjuryError, InputError
from draftjury.frozen import Json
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
    from draftjury.scoring.comparison import Comparison

TextSource = str | Path
"""A `Path` is a file to read, and a `str` is the text itself."""


class TaskOptions(TypedDict, total=False):
    """Either `task`, or any of the others."""

    task: str | None
    brief: TextSource | None
    research: TextSource | None
    reference: TextSource | None
    target_words: int | None


class ScoreOptions(TaskOptions, total=False):
    budget: float | None
    on_progress: OnProgress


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

    def estimate_run(self, *, batch: bool = False) -> Estimate:
        """The calls that `run` would make, and their cost. It makes none."""
        from draftjury.api import jobs

        return jobs.estimate_run(self.folder, self.location, batch=batch)

    def generate(
        self, *, budget: float | None = None, batch: bool = False, on_progress: OnProgress = None
    ) -> RunReport:
        """Have the model writers write their missing drafts. The report lists any that failed."""
        from draftjury.api import jobs

        return jobs.generate(self.folder, self.location, jobs.Spending(budget, batch, on_progress))

    def estimate_generation(self, *, batch: bool = False) -> Estimate:
        """The calls that `generate` would make, and their cost. It makes none."""
        from draftjury.api import jobs

        return jobs.estimate_generation(self.folder, self.location, batch=batch)

    def score(self, draft: TextSource, **options: Unpack[ScoreOptions]) -> Scorecard:
        """Score a draft for one of the project's tasks, or for the brief, packet and reference given."""
        return self.score_all([draft], **options)[0]

    def score_all(
        self,
        drafts: Sequence[TextSource],
        *,
        budget: float | None = None,
        on_progress: OnProgress = None,
        **task: Unpack[TaskOptions],
    ) -> list[Scorecard]:
        """Score several drafts for one task."""
        from draftjury.api import scores

        spending = scores.Spending(budget, False, on_progress)
        return scores.in_project(self.folder, self.location, drafts, scores.TaskChoice(**task), spending)

    def estimate_score(self, drafts: Sequence[TextSource], **task: Unpack[TaskOptions]) -> Estimate:
        """The calls that scoring or comparing these drafts would make, and their cost. It makes none."""
        from draftjury.api import scores

        return scores.estimate(self.folder, self.location, drafts, scores.TaskChoice(**task))

    def compare(self, old: TextSource, new: TextSource, **options: Unpack[ScoreOptions]) -> "Comparison":
        """Score a draft and its revision, and say whether the change exceeds the judges' disagreement."""
        from draftjury.scoring.comparison import compare_cards

        return compare_cards(*self.score_all([old, new], **options))

    def rows(
        self, what: ExportName, *, version: int | None = None, board: int | None = None
    ) -> Iterator[Json]:
        """Unless a board is named, the drafts are those that the project has now, judged or not."""
        if (what, version, board) != ("drafts", None, None):
            return super().rows(what, version=version, board=board)
        from draftjury.api import jobs

        return jobs.current_drafts(self.folder, self.location)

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
