"""The editor's pages, which need the access token."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api.scores import compare_kept, kept_scorecard, recent_scores, revisable, tasks_on_offer
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.datasets.files import MAX_DOCUMENT_BYTES
from draftjury.web.site import FIRST_PAGE, Site
from draftjury.web.state import LARGEST_NUMBER, PathNumber, State

editor_routes = APIRouter(include_in_schema=False)


@editor_routes.get("/")
def first_page(app_state: State) -> Response:
    site = app_state.site()
    return _page(site, FIRST_PAGE) if site.tabs else RedirectResponse("/score")


@editor_routes.get("/score")
def score_form(
    app_state: State, revise: Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)] = None
) -> Response:
    return app_state.page(
        "desk.html",
        tasks=tasks_on_offer(app_state.project.folder),
        recent=recent_scores(app_state.project),
        old=revisable(app_state.project, revise) if revise else None,
        suffixes=DOCUMENT_SUFFIXES,
        largest=MAX_DOCUMENT_BYTES,
    )


@editor_routes.get("/scores/{number}")
def scorecard(app_state: State, number: PathNumber) -> Response:
    return app_state.page("score.html", card=kept_scorecard(app_state.project, number))


@editor_routes.get("/compare/{old}/{new}")
def comparison(app_state: State, old: PathNumber, new: PathNumber) -> Response:
    return app_state.page("comparison.html", comparison=compare_kept(app_state.project, old, new))


@editor_routes.get("/docs")
def api_manual(app_state: State, request: Request) -> Response:
    return app_state.page("openapi.html", api=request.app.openapi(), address=app_state.access.origins[0])


@editor_routes.get("/boards/{number}/{path:path}")
def page_of_board(app_state: State, number: PathNumber, path: str) -> Response:
    return _page(app_state.site(number), path)


@editor_routes.get("/{path:path}")
def page_of_newest_board(app_state: State, path: str) -> Response:
    return _page(app_state.site(), path)


def _page(site: Site, path: str) -> Response:
    if page := site.page(path):
        return HTMLResponse(page)
    raise HTTPException(404)
