"""The pages of people who vote, who need only their own token, and the list of those people."""

import logging
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api import arena_voting
from draftjury.arena.reviewers import InvitationError
from draftjury.errors import DraftjuryError
from draftjury.web.rendering import frame, render
from draftjury.web.state import State

reviewer_routes = APIRouter(prefix="/reviewers", include_in_schema=False)


FormField = Annotated[str, Form()]


voting_routes = APIRouter(prefix="/vote/{token}", include_in_schema=False)


BallotKind = Literal["pair", "bracket"]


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
