"""The editor's pages, which need the access token."""

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api.scores import (
    can_edit,
    compare_kept,
    faulty_tasks,
    kept_scorecard,
    revisable,
    tasks_on_offer,
)
from draftjury.api.starters import has_first_panel
from draftjury.editing.house_range import FEWEST_SCRIPTS
from draftjury.scoring.comparison import compare_cards
from draftjury.scoring.house import house_of, script_files
from draftjury.scoring.scorecard import Scorecard
from draftjury.text.speech import LAYOUTS
from draftjury.versions.config import is_project
from draftjury.versions.setup import read_setup
from draftjury.web.json_api import Which
from draftjury.web.rendering import revision_path
from draftjury.web.site import FIRST_PAGE, Site
from draftjury.web.state import PathNumber, State

editor_routes = APIRouter(include_in_schema=False)


@editor_routes.get("/")
def first_page(app_state: State) -> Response:
    site = app_state.site()
    return _page(site, FIRST_PAGE) if site.tabs else RedirectResponse("/score")


@editor_routes.get("/setup")
def set_up(app_state: State) -> Response:
    if is_project(app_state.folder):
        return RedirectResponse("/house")
    return app_state.page("setup.html", folder=app_state.folder)


@editor_routes.get("/house")
def house(app_state: State) -> Response:
    project = app_state.project
    found = house_of(read_setup(project.folder))
    return app_state.page(
        "house.html",
        published=list(script_files(found.scripts_folder)) if found else [],
        fewest=FEWEST_SCRIPTS,
        can_edit=can_edit(project.folder),
        can_switch=has_first_panel(project.folder),
        usual=project.house_range(),
        phrases=project.house_phrases() if found else None,
    )


@editor_routes.get("/tasks/new")
def task_form(app_state: State) -> Response:
    return app_state.page("task_form.html", folder=app_state.project.folder)


@editor_routes.get("/score")
def score_form(app_state: State, piece: str | None = None, revision: Which = None) -> Response:
    project = app_state.project
    card = None if piece is None else project.revision(piece, revision)
    return app_state.page(
        "score_form.html",
        tasks=tasks_on_offer(project.folder),
        faults=faulty_tasks(project.folder),
        pieces=project.pieces(),
        card=card,
        old=revisable(project, card.number) if card and card.number else None,
        layouts=LAYOUTS,
        can_edit=can_edit(project.folder),
    )


@editor_routes.get("/pieces")
def pieces(app_state: State) -> Response:
    return app_state.page("pieces.html", pieces=app_state.project.pieces())


@editor_routes.get("/piece")
def piece_page(app_state: State, name: str) -> Response:
    project = app_state.project
    card = project.revision(name)
    # A range over only some of the metrics is not on the Writing Score's scale.
    is_alike = card.house and card.house.metrics.keys() == card.metrics.keys()
    return app_state.page("piece.html", piece=project.piece(name), house=card.house if is_alike else None)


@editor_routes.get("/scorecard")
def scorecard(app_state: State, piece: str, revision: Which = None) -> Response:
    return _scorecard_page(app_state, app_state.project.revision(piece, revision))


@editor_routes.get("/scores/{number}")
def scorecard_by_number(app_state: State, number: PathNumber) -> Response:
    return _scorecard_page(app_state, kept_scorecard(app_state.project, number))


def _scorecard_page(app_state: State, card: Scorecard) -> Response:
    project = app_state.project
    revisions = project.piece(card.piece or "").revisions
    step = next(each for each in revisions if each.revision == card.revision)
    return app_state.page(
        "score.html",
        card=card,
        step=step,
        last=len(revisions),
        layouts=LAYOUTS,
        can_edit=can_edit(project.folder),
    )


@editor_routes.get("/changes")
def changes(app_state: State, piece: str, revision: int) -> Response:
    """From the revision before. Where the two do not compare, the scorecard says why."""
    project = app_state.project
    new, step = project.revision(piece, revision), project.piece(piece).revisions[revision - 1]
    if step.change is None:
        return RedirectResponse(revision_path(piece, revision))
    comparison = compare_cards(project.revision(piece, revision - 1), new)
    return app_state.page("comparison.html", comparison=comparison, fixed=step.fixed)


@editor_routes.get("/compare/{old}/{new}")
def comparison(app_state: State, old: PathNumber, new: PathNumber) -> Response:
    return app_state.page("comparison.html", comparison=compare_kept(app_state.project, old, new))


@editor_routes.get("/docs")
def api_manual(app_state: State, request: Request) -> Response:
    return app_state.page("openapi.html", api=request.app.openapi(), address=app_state.access.origins[0])


@editor_routes.get("/boards/{number}")
def board(number: PathNumber) -> Response:
    return RedirectResponse(f"/boards/{number}/{FIRST_PAGE}")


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
