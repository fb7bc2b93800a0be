"""What the app holds between requests: its project, the boards that it has open, and its work."""

import tempfile
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated

import fastapi
from starlette.responses import HTMLResponse

from draftjury.api.arena import arena_voters
from draftjury.api.arena_voting import Voting
from draftjury.api.pages import board_number
from draftjury.api.project import Project, open_project
from draftjury.arena.snapshots import Voters
from draftjury.hashing import hash_text
from draftjury.scoring.single import NewDraft
from draftjury.versions.config import is_project
from draftjury.web.guard import Access, NoProjectError
from draftjury.web.paid_work import RunningJobs
from draftjury.web.rendering import frame, render
from draftjury.web.site import Site

_BOARDS_KEPT = 2


class AppState:
    def __init__(self, folder: Path, access: Access) -> None:
        self.folder, self.access, self.jobs = folder, access, RunningJobs()
        # A board never changes, so its pages' data is kept.
        self._open = lru_cache(_BOARDS_KEPT)(self._site)
        self._dropped = tempfile.TemporaryDirectory(prefix="draftjury-")

    @cached_property
    def project(self) -> Project:
        if not is_project(self.folder):
            raise NoProjectError("There is no project here yet. Set one up first, with POST /api/setup.")
        return open_project(self.folder)

    @cached_property
    def voting(self) -> Voting:
        return Voting(self.project)

    def site(self, board: int | None = None) -> Site:
        arenas = arena_voters(self.project) if board is None else ()
        return self._open(board_number(self.project, board=board), arenas)

    def _site(self, board: int | None, arenas: tuple[Voters, ...]) -> Site:
        return Site(self.project, board, arenas, with_private=True, live=True)

    def page(self, template: str, **values: object) -> HTMLResponse:
        """A page of the app's own, under the newest board's tabs."""
        tabs = self.site().tabs if is_project(self.folder) else {}
        shared = {"jobs": self.jobs.titles(), "project_key": hash_text(str(self.folder))[-12:]}
        return HTMLResponse(render(template, frame(tabs, "/", live=True), shared, **values))

    def remember_file(self, text: str, file: bytes) -> None:
        """So that a Word draft, if it is scored as it was read, comes back as the same document."""
        self._file_of(text).write_bytes(file)

    def draft(self, name: str, text: str) -> NewDraft:
        file = self._file_of(text)
        return NewDraft(name, text, file.read_bytes() if file.exists() else None)

    def _file_of(self, text: str) -> Path:
        return Path(self._dropped.name, hash_text(text))

    def close(self) -> None:
        self._dropped.cleanup()


def _state(request: fastapi.Request) -> AppState:
    app_state: AppState = request.app.state.app_state
    return app_state


State = Annotated[AppState, fastapi.Depends(_state)]
LARGEST_NUMBER = 10**9
PathNumber = Annotated[int, fastapi.Path(ge=1, le=LARGEST_NUMBER)]
