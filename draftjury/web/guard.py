"""What every request must pass, and the headers of every response. A new route is closed by default."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from draftjury.arena.reviewers import InvitationError
from draftjury.datasets.files import MAX_DOCUMENT_BYTES, MAX_TEXT_BYTES, MEGABYTE
from draftjury.errors import DraftjuryError, InputError
from draftjury.frozen import Frozen
from draftjury.web.rendering import frame, policy, render

_UPLOADS = ("/api/documents", "/api/setup")
# A reviewer's own secret is in the path, and each route there checks it.
_WITHOUT_TOKEN = ("/static/", "/vote/")
_LARGEST_VOTE = MEGABYTE
# Two drafts and a task's three texts, each of which JSON may spell at three times its size.
_LARGEST_ORDER = 15 * MAX_TEXT_BYTES
_HEADERS = {
    "Content-Security-Policy": policy("'self'", "'self'")
    + "; connect-src 'self'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}

NO_PAGE = "There is no such page. Its address may be mistyped, or belong to an earlier board."
BROKEN = "draftjury ran into a fault of its own. The window in which it runs has the details."
_NOT_OURS = (
    "This did not come from draftjury's own pages. A program sends the access token, "
    'as "Authorization: Bearer TOKEN".'
)


class NoProjectError(DraftjuryError):
    """The app runs in a folder that is yet to be set up."""


@dataclass(frozen=True)
class Access:
    origins: tuple[str, ...]
    """The addresses of this server, such as http://127.0.0.1:8710. Links use the first."""
    is_local: bool = True
    """Whether only this machine can reach it."""
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def link(self) -> str:
        return f"{self.origins[0]}/?token={self.token}"

    def admits(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._hosts = {urlsplit(origin).netloc for origin in access.origins}
        # Browsers share cookies between ports, so two projects must not use one name.
        self._cookie = f"draftjury-{urlsplit(access.origins[-1]).port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        if scope["type"] == "http":
            request = Request(scope)
            checks = (self._wrong_source, self._no_token, self._unsigned, _too_large, _trailing_slash)
            answer = next(filter(None, (check(request) for check in checks)), None)
            await (answer or self._app)(scope, receive, send_with_headers)

    def _wrong_source(self, request: Request) -> Response | None:
        if request.headers.get("host", "").lower() not in self._hosts:
            return problem(
                request, 421, "draftjury does not serve this address. Start it with --url to add one."
            )
        is_foreign = request.headers.get("origin") not in (None, *self._access.origins)
        return problem(request, 403, _NOT_OURS) if is_foreign else None

    def _unsigned(self, request: Request) -> Response | None:
        """A browser names the origin of whatever it posts. A program shows the token in a header instead."""
        is_signed = request.method in ("GET", "HEAD") or "origin" in request.headers or self._bearer(request)
        return None if is_signed else problem(request, 403, _NOT_OURS)

    def _no_token(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path == "/" and self._access.admits(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            is_secure = f"https://{request.headers['host']}" in self._access.origins
            welcome.set_cookie(self._cookie, self._access.token, httponly=True, secure=is_secure)
            return welcome
        has_token = self._bearer(request) or self._access.admits(request.cookies.get(self._cookie))
        if has_token or path.startswith(_WITHOUT_TOKEN):
            return None
        return problem(
            request, 401, "This needs the access token. Open the link that `draftjury serve` printed."
        )

    def _bearer(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self._access.admits(token)


def _too_large(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return problem(request, 411, "The request does not state its length. Send it with Content-Length.")
    path = request.scope["path"]
    limit = MAX_DOCUMENT_BYTES if path in _UPLOADS else _LARGEST_ORDER
    limit = _LARGEST_VOTE if path.startswith(_WITHOUT_TOKEN) else limit
    if int(request.headers.get("content-length", 0)) > limit:
        return problem(
            request, 413, f"This is over the limit of {limit // MEGABYTE} MB. Shorten or split it."
        )
    return None


def _trailing_slash(request: Request) -> Response | None:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    if path == "/" or not path.endswith("/"):
        return None
    return RedirectResponse(f"/{quote(path.strip('/'))}{'?' * bool(query)}{query}", 307)


class Problem(Frozen):
    error: str


def problem(request: Request, status: int, message: str) -> Response:
    path, message = request.scope["path"], message.encode(errors="replace").decode()
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if path.startswith("/api/"):
        return JSONResponse({"error": message}, status, headers)
    ways_on = {"/score": "Score a draft", "/pieces": "Pieces", "/": "First page"}
    if path.startswith("/vote/"):
        ways_on = {quote("/".join(path.split("/")[:3])): "Back to your page"}
    ways_on = {} if status in (401, 403, 421) else ways_on
    page = render("problem.html", frame({}, "/", live=True), message=message, status=status, ways_on=ways_on)
    return HTMLResponse(page, status, headers)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(DraftjuryError)
    def _ours(request: Request, error: DraftjuryError) -> Response:
        if isinstance(error, NoProjectError) and not request.scope["path"].startswith(("/api/", "/vote/")):
            return RedirectResponse("/setup", 303)
        status = 403 if isinstance(error, InvitationError) else 400 if isinstance(error, InputError) else 409
        return problem(request, status, str(error))

    @app.exception_handler(Exception)
    def _broken(request: Request, error: Exception) -> Response:
        return problem(request, 500, BROKEN)

    @app.exception_handler(HTTPException)
    def _refused(request: Request, error: HTTPException) -> Response:
        return problem(request, error.status_code, NO_PAGE if error.detail == "Not Found" else error.detail)

    @app.exception_handler(RequestValidationError)
    def _malformed(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        return problem(request, 400, " ".join(faults))
