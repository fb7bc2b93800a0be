"""The editor's list of reviewers: inviting, revoking and quarantining."""

from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import RedirectResponse, Response

from draftjury.api import arena_voting
from draftjury.web.shelf import OpenShelf

routes = APIRouter(prefix="/reviewers", include_in_schema=False)
Text = Annotated[str, Form()]


@routes.get("")
def reviewers(shelf: OpenShelf) -> Response:
    return _page(shelf, None)


@routes.post("")
def invite(shelf: OpenShelf, name: Text) -> Response:
    return _page(shelf, arena_voting.invite(shelf.project, name))


@routes.post("/revoke")
def revoke(shelf: OpenShelf, name: Text) -> Response:
    arena_voting.revoke(shelf.project, name)
    return RedirectResponse("/reviewers", 303)


@routes.post("/quarantine")
def quarantine(shelf: OpenShelf, name: Text, reason: Text) -> Response:
    arena_voting.quarantine(shelf.project, name, reason)
    return RedirectResponse("/reviewers", 303)


@routes.post("/release")
def release(shelf: OpenShelf, name: Text) -> Response:
    arena_voting.release(shelf.project, name)
    return RedirectResponse("/reviewers", 303)


def _page(shelf: OpenShelf, invitation: arena_voting.Invitation | None) -> Response:
    listed = arena_voting.list_reviewers(shelf.project)
    return shelf.page("reviewers.html", reviewers=listed, invitation=invitation, access=shelf.access)
