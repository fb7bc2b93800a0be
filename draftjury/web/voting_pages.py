"""A reviewer's pages. The token in the path allows these, and nothing else."""

import logging
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from draftjury.api.arena_voting import InvitationError
from draftjury.errors import DraftjuryError
from draftjury.web.rendering import frame, render
from draftjury.web.shelf import OpenShelf

routes = APIRouter(prefix="/vote/{token}", include_in_schema=False)
Kind = Literal["pair", "bracket"]


@routes.get("")
def welcome(shelf: OpenShelf, token: str) -> Response:
    """It deals nothing, so a mail program that previews the link starts no clock."""
    return _page("welcome", token, reviewer=shelf.voting.reviewer(token))


@routes.get("/{kind}")
def match(shelf: OpenShelf, token: str, kind: Kind) -> Response:
    try:
        found = shelf.voting.next_match(token, bracket=kind == "bracket")
    except InvitationError:
        raise
    except DraftjuryError as error:
        # The message may name a writer's file, so only the person who runs the server sees it.
        logging.getLogger(__name__).warning("A reviewer cannot vote: %r", str(error))
        raise HTTPException(503, "The drafts cannot be read. Tell the person who invited you.") from None
    return _page("match" if found else "finished", token, kind=kind, match=found)


@routes.post("/{kind}")
def vote(
    shelf: OpenShelf,
    token: str,
    kind: Kind,
    match: Annotated[str, Form()],
    choice: Annotated[Literal["a", "b", "tie"], Form()],
    both_need_work: Annotated[bool, Form()] = False,
) -> Response:
    receipt = shelf.voting.choose(token, match, choice, both_need_work=both_need_work)
    ending = f"/{receipt.ballot}" if receipt.complete else ""
    return RedirectResponse(f"/vote/{token}/{kind}{ending}", 303)


@routes.get("/{kind}/{ballot}")
def recorded(shelf: OpenShelf, token: str, kind: Kind) -> Response:
    return _page("recorded", token, kind=kind, reviewer=shelf.voting.reviewer(token))


@routes.post("/{kind}/{ballot}")
def names(shelf: OpenShelf, token: str, kind: Kind, ballot: str) -> Response:
    """Only on request, as a draft whose writer was named is never dealt to this reviewer again."""
    return _page("names", token, kind=kind, reveal=shelf.voting.reveal(token, ballot))


def _page(name: str, token: str, **values: object) -> Response:
    return HTMLResponse(
        render(f"voting/{name}.html", frame({}, "/", live=True), home=f"/vote/{token}", **values)
    )
