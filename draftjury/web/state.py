"""The boards that the app has open. A board never changes, so its pages' data is kept between requests."""

from functools import lru_cache, partial
from typing import Annotated

from fastapi import Depends, Path, Request
from starlette.responses import HTMLResponse

from draftjury.api.arena import arena_voters
from draftjury.api.arena_voting import Voting
from draftjury.api.pages import board_number
from draftjury.api.project import Project
from draftjury.web.guard import Access
from draftjury.web.rendering import frame, render
from draftjury.web.site import Site

_BOARDS_KEPT = 2


class AppState:
    def __init__(self, project: Project, access: Access) -> None:
        self.project, self.access, self.voting = project, access, Voting(project)
        self._open = lru_cache(_BOARDS_KEPT)(partial(Site, project, with_private=True, live=True))

    def site(self, board: int | None = None) -> Site:
        arenas = arena_voters(self.project) if board is None else ()
        return self._open(board_number(self.project, board=board), arenas)

    def page(self, template: str, **values: object) -> HTMLResponse:
        """A page of the app's own, under the newest board's tabs."""
        return HTMLResponse(render(template, frame(self.site().tabs, "/", live=True), **values))


def _state(request: Request) -> AppState:
    app_state: AppState = request.app.state.app_state
    return app_state


State = Annotated[AppState, Depends(_state)]
LARGEST_NUMBER = 10**9
PathNumber = Annotated[int, Path(ge=1, le=LARGEST_NUMBER)]
