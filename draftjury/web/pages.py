"""The app's pages: the editor's, which need the access token, and a reviewer's, which need only their own."""

import logging
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api import arena_voting
from draftjury.api.scores import compare_kept, kept_scorecard, recent_scores, revisable, tasks_on_offer
from draftjury.arena.reviewers import InvitationError
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.datasets.files import MAX_DOCUMENT_BYTES
from draftjury.errors import DraftjuryError
from draftjury.web.rendering import frame, render
from draftjury.web.site import FIRST_PAGE, Site
from draftjury.web.state import LARGEST_NUMBER, PathNumber, State

editor_routes = APIRouter(include_in_schema=False)

reviewer_routes = APIRouter(prefix="/reviewers", include_in_schema=False)
FormField = Annotated[str, Form()]

voting_routes = APIRouter(prefix="/vote/{token}", include_in_schema=False)
BallotKind = Literal["pair", "bracket"]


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


@reviewer_routes.get("")
def reviewers(app_state: State) -> Response:
    return _reviewers_page(app_state, None)


@reviewer_routes.post("")
def invite(app_state: State, name: FormField) -> Response:
    return _reviewers_page(app_state, arena_voting.invite(app_state.project, name))


@reviewer_routes.post("/revoke")
def revoke(app_state: State, name: FormField) -> Response:
    arena_voting.revoke(app_state.project, name)
    return RedirectResponse("/reviewers", 303)


@reviewer_routes.post("/quarantine")
def quarantine(app_state: State, name: FormField, reason: FormField) -> Response:
    arena_voting.quarantine(app_state.project, name, reason)
    return RedirectResponse("/reviewers", 303)


@reviewer_routes.post("/release")
def release(app_state: State, name: FormField) -> Response:
    arena_voting.release(app_state.project, name)
    return RedirectResponse("/reviewers", 303)


def _reviewers_page(app_state: State, invitation: arena_voting.Invitation | None) -> Response:
    listed = arena_voting.list_reviewers(app_state.project)
    return app_state.page("reviewers.html", reviewers=listed, invitation=invitation, access=app_state.access)


@voting_routes.get("")
def welcome(app_state: State, token: str) -> Response:
    """It deals nothing, so a mail program that previews the link starts no clock."""
    return _voting_page("welcome", token, reviewer=app_state.voting.reviewer(token))


@voting_routes.get("/{kind}")
def match(app_state: State, token: str, kind: BallotKind) -> Response:
    try:
        found = app_state.voting.next_match(token, bracket=kind == "bracket")
    except InvitationError:
        raise
    except DraftjuryError as error:
        # The message may name a writer's file, so only the person who runs the server sees it.
        logging.getLogger(__name__).warning("A reviewer cannot vote: %r", str(error))
        raise HTTPException(503, "The drafts cannot be read. Tell the person who invited you.") from None
    return _voting_page("match" if found else "finished", token, kind=kind, match=found)


@voting_routes.post("/{kind}")
def vote(
    app_state: State,
    token: str,
    kind: BallotKind,
    match: Annotated[str, Form()],
    choice: Annotated[Literal["a", "b", "tie"], Form()],
    both_need_work: Annotated[bool, Form()] = False,
) -> Response:
    receipt = app_state.voting.choose(token, match, choice, both_need_work=both_need_work)
    ending = f"/{receipt.ballot}" if receipt.complete else ""
    return RedirectResponse(f"/vote/{token}/{kind}{ending}", 303)


@voting_routes.get("/{kind}/{ballot}")
def recorded(app_state: State, token: str, kind: BallotKind) -> Response:
    return _voting_page("recorded", token, kind=kind, reviewer=app_state.voting.reviewer(token))


@voting_routes.post("/{kind}/{ballot}")
def names(app_state: State, token: str, kind: BallotKind, ballot: str) -> Response:
    """Only on request, as a draft whose writer was named is never dealt to this reviewer again."""
    return _voting_page("names", token, kind=kind, reveal=app_state.voting.reveal(token, ballot))


def _voting_page(name: str, token: str, **values: object) -> Response:
    return HTMLResponse(
        render(f"voting/{name}.html", frame({}, "/", live=True), home=f"/vote/{token}", **values)
    )
