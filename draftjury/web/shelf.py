"""The boards that the app has open. A board never changes, so its pages' data is kept between requests."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Path, Request
from starlette.responses import HTMLResponse

from draftjury.api.pages import BoardReader, board_number
from draftjury.api.project import Project
from draftjury.web.guard import Access
from draftjury.web.rendering import render
from draftjury.web.site import Site, frame

_BOARDS_KEPT = 2


class Shelf:
    def __init__(self, project: Project, access: Access) -> None:
        self.project, self.access = project, access
        self._open = lru_cache(_BOARDS_KEPT)(self._read)

    def site(self, board: int | None = None) -> Site | None:
        number = board_number(self.project, board=board)
        return None if number is None else self._open(number)

    def page(self, template: str, **values: object) -> HTMLResponse:
        """A page of the app's own, under the newest board's tabs."""
        site = self.site()
        tabs: Mapping[str, str] = site.tabs if site else {}
        return HTMLResponse(render(template, frame(tabs, "/", live=True), values))

    def _read(self, number: int) -> Site:
        return Site(BoardReader(self.project, number, with_private=True), with_arena=False, live=True)


def _shelf(request: Request) -> Shelf:
    shelf: Shelf = request.app.state.shelf
    return shelf


OpenShelf = Annotated[Shelf, Depends(_shelf)]
LARGEST_NUMBER = 10**9
Number = Annotated[int, Path(ge=1, le=LARGEST_NUMBER)]
