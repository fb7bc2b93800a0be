"""Errors, as JSON for programs and as a page for people."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from draftjury.api.arena_voting import InvitationError
from draftjury.errors import DraftjuryError, InputError
from draftjury.frozen import Frozen
from draftjury.web.rendering import frame, render

NO_PAGE = "There is no such page. If a new board was published, start again from the leaderboard."


class Problem(Frozen):
    error: str


def problem(request: Request, status: int, message: str) -> Response:
    path = request.scope["path"]
    if path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    is_editor = status not in (401, 403, 421) and not path.startswith("/vote/")
    page = render("problem.html", frame({}, "/", live=True), message=message, is_editor=is_editor)
    return HTMLResponse(page, status)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(DraftjuryError)
    def _ours(request: Request, error: DraftjuryError) -> Response:
        status = 403 if isinstance(error, InvitationError) else 400 if isinstance(error, InputError) else 409
        return problem(request, status, str(error))

    @app.exception_handler(HTTPException)
    def _refused(request: Request, error: HTTPException) -> Response:
        return problem(request, error.status_code, NO_PAGE if error.detail == "Not Found" else error.detail)

    @app.exception_handler(RequestValidationError)
    def _malformed(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        return problem(request, 400, " ".join(faults))
