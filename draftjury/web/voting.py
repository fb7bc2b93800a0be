"""The pages of reviewers, who need only their own token; and the editor's pages about their work."""

import hmac
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, RedirectResponse, Response

import draftjury
from draftjury.api import arena_voting
from draftjury.arena.reviewers import InvitationError
from draftjury.errors import DraftjuryError, IncompleteError, InputError
from draftjury.views import people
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
def invite(app_state: State, name: FormField, once: FormField = "") -> Response:
    """The token follows from the form, so that sending it twice shows the same link twice."""
    signed = hmac.digest(app_state.access.token.encode(), f"{once}\n{name}".encode(), "sha256")
    token = signed[:24].hex() if once else None
    return _reviewers_page(app_state, arena_voting.invite(app_state.project, name, token=token))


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
    return app_state.page(
        "reviewers.html",
        reviewers=arena_voting.list_reviewers(app_state.project),
        invitation=invitation,
        access=app_state.access,
        once=secrets.token_hex(16),
    )


@reviewer_routes.get("/ratings")
def ratings(app_state: State) -> Response:
    from draftjury.api.teaching import lessons

    try:
        found = draftjury.check_board(app_state.project).people
    except IncompleteError:
        found = None  # Nothing has been scored yet.
    taught = lessons(app_state.project, found.disagreements if found else ())
    return app_state.page("ratings.html", found=found, lessons=taught, people=people)


@reviewer_routes.post("/examples")
def add_example(
    app_state: State, metric: FormField, passage: FormField, level: Annotated[int, Form()], why: FormField
) -> Response:
    from draftjury.api import teaching

    teaching.add_example(app_state.project, metric, passage=passage, level=level, why=why)
    return RedirectResponse("/reviewers/ratings#examples", 303)


@reviewer_routes.post("/examples/remove")
def remove_example(app_state: State, metric: FormField, passage: FormField) -> Response:
    from draftjury.api import teaching

    teaching.remove_example(app_state.project, metric, passage)
    return RedirectResponse("/reviewers/ratings#examples", 303)


@contextmanager
def _blind() -> Iterator[None]:
    """A fault's message may name a writer's file, so only the person who runs the server sees it."""
    try:
        yield
    except InvitationError:
        raise
    except DraftjuryError as error:
        logging.getLogger(__name__).warning("A reviewer cannot go on: %r", str(error))
        raise HTTPException(503, "The drafts cannot be read. Tell the person who invited you.") from None


@voting_routes.get("")
def welcome(app_state: State, token: str) -> Response:
    """It deals nothing, so a mail program that previews the link starts no clock."""
    reviewer = app_state.voting.reviewer(token)
    with _blind():
        excluded = app_state.voting.not_counted(token) if reviewer.votes else {}
    return _voting_page("welcome", token, reviewer=reviewer, excluded=excluded)


@voting_routes.get("/rate")
def draft_to_rate(app_state: State, token: str) -> Response:
    with _blind():
        return _voting_page("rate", token, draft=app_state.voting.next_draft(token))


@voting_routes.post("/rate")
async def rate(
    app_state: State, token: str, request: Request, code: FormField, note: FormField = ""
) -> Response:
    form = await request.form()
    chosen = {
        name.removeprefix("level-"): str(level) for name, level in form.items() if name.startswith("level-")
    }
    if "skip" in form:
        chosen, note = {}, ""
    elif not chosen or not set(chosen.values()) <= set("12345"):
        raise InputError("No level is chosen. Go back, and choose one for a metric or skip the draft.")
    levels = {metric: int(level) for metric, level in chosen.items()}
    await run_in_threadpool(app_state.voting.rate, token, code, levels, note=note)
    return RedirectResponse(f"/vote/{token}/rate", 303)


@voting_routes.get("/{kind}")
def match(app_state: State, token: str, kind: BallotKind) -> Response:
    with _blind():
        found = app_state.voting.next_match(token, bracket=kind == "bracket")
        excluded = app_state.voting.not_counted(token, found.ballot) if found and found.step > 1 else {}
    return _voting_page("match" if found else "finished", token, kind=kind, match=found, excluded=excluded)


@voting_routes.post("/{kind}/{ballot}/skip")
def skip(app_state: State, token: str, kind: BallotKind, ballot: str) -> Response:
    app_state.voting.skip(token, ballot)
    return RedirectResponse(f"/vote/{token}/{kind}", 303)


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
def recorded(app_state: State, token: str, kind: BallotKind, ballot: str) -> Response:
    with _blind():
        reviewer, excluded = app_state.voting.reviewer(token), app_state.voting.not_counted(token, ballot)
    return _voting_page("recorded", token, kind=kind, reviewer=reviewer, excluded=excluded)


@voting_routes.post("/{kind}/{ballot}")
def names(app_state: State, token: str, kind: BallotKind, ballot: str) -> Response:
    """Only on request, as a draft whose writer was named is never dealt to this reviewer again."""
    return _voting_page("names", token, kind=kind, reveal=app_state.voting.reveal(token, ballot))


def _voting_page(name: str, token: str, **values: object) -> Response:
    shared = {"home": f"/vote/{token}", "formatted": formatted}
    return HTMLResponse(render(f"voting/{name}.html", frame({}, "/", live=True), shared, **values))


def formatted(text: str) -> Markup:
    """A draft's Markdown as HTML, in which nothing can be followed, loaded or run."""
    tokens = _markdown().parse(text)
    for token in (each for block in tokens for each in (block, *(block.children or ()))):
        token.attrs = {name: value for name, value in token.attrs.items() if name == "start"}
        if token.type in ("link_open", "link_close"):
            token.tag = "u"
        elif token.type == "image":
            token.type, token.content = (
                "text",
                f"[Picture: {token.content}]" if token.content else "[Picture]",
            )
        elif token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"  # Below the page's own.
    return Markup(_markdown().renderer.render(tokens, _markdown().options, {}))


@cache
def _markdown() -> MarkdownIt:
    # In a script an indented line is speech, not code, and "[Music]: soft" is a cue, not a link's address.
    return MarkdownIt("js-default", {"breaks": True}).disable(["code", "reference"])
