"""The pages that need the access token."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api import pages_desk
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.datasets.limits import MAX_DOCUMENT_BYTES
from draftjury.web.shelf import LARGEST_NUMBER, Number, OpenShelf
from draftjury.web.site import FIRST_PAGE, Site

routes = APIRouter(include_in_schema=False)


@routes.get("/")
def first_page(shelf: OpenShelf) -> Response:
    site = shelf.site()
    return _page(site, FIRST_PAGE) if site.tabs else RedirectResponse("/score")


@routes.get("/score")
def desk(shelf: OpenShelf, revise: Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)] = None) -> Response:
    return shelf.page(
        "desk.html",
        tasks=pages_desk.tasks_on_offer(shelf.project),
        recent=pages_desk.recent_scores(shelf.project),
        old=pages_desk.revisable(shelf.project, revise) if revise else None,
        suffixes=DOCUMENT_SUFFIXES,
        largest=MAX_DOCUMENT_BYTES,
    )


@routes.get("/scores/{number}")
def scorecard(shelf: OpenShelf, number: Number) -> Response:
    return shelf.page("score.html", card=pages_desk.kept_scorecard(shelf.project, number))


@routes.get("/compare/{old}/{new}")
def comparison(shelf: OpenShelf, old: Number, new: Number) -> Response:
    return shelf.page("comparison.html", comparison=pages_desk.compare_kept(shelf.project, old, new))


@routes.get("/docs")
def api_manual(shelf: OpenShelf, request: Request) -> Response:
    return shelf.page("openapi.html", api=request.app.openapi(), address=shelf.access.origins[0])


@routes.get("/boards/{number}/{path:path}")
def page_of_board(shelf: OpenShelf, number: Number, path: str) -> Response:
    return _page(shelf.site(number), path)


@routes.get("/{path:path}")
def page_of_newest_board(shelf: OpenShelf, path: str) -> Response:
    return _page(shelf.site(), path)


def _page(site: Site, path: str) -> Response:
    if page := site.page(path):
        return HTMLResponse(page)
    raise HTTPException(404)
