"""The local app, and the server that runs it."""

import errno
import ipaddress
import mimetypes
import socket
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.staticfiles import StaticFiles

from draftjury.api.project import Project, open_project
from draftjury.errors import InputError
from draftjury.versions.config import enclosing_project, is_project
from draftjury.web import json_api
from draftjury.web.guard import Access, Guard, explain_errors
from draftjury.web.pages import editor_routes
from draftjury.web.paid_work import UnpaidError, ask_for_payment
from draftjury.web.rendering import STATIC
from draftjury.web.state import AppState
from draftjury.web.voting import reviewer_routes, voting_routes

USUAL_PORT = 8710
_SECONDS_TO_STOP = 5


def make_app(app_state: AppState) -> Guard:
    # Windows takes these from its registry, where they may be wrong, and a browser then refuses the files.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    # FastAPI's own manuals load scripts from the network, so /docs is one of our pages.
    app = FastAPI(title="draftjury", version=version("draftjury"), docs_url=None, redoc_url=None)
    app.state.app_state = app_state
    app.mount("/static", StaticFiles(directory=STATIC))
    # The guard checks the token. This only puts it in the OpenAPI description.
    app.include_router(json_api.routes, dependencies=[Depends(HTTPBearer(auto_error=False))])
    for routes in (voting_routes, reviewer_routes, editor_routes):
        app.include_router(routes)
    app.add_exception_handler(UnpaidError, ask_for_payment)
    explain_errors(app)
    return Guard(app, app_state.access)


class _Uvicorn(uvicorn.Server):
    app_state: AppState

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """It waits for open requests, so their work is cancelled first."""
        self.app_state.jobs.cancel_all()
        await super().shutdown(sockets)
        self.app_state.close()


class Server:
    """It listens from the moment it is made, and answers once `run` is called.

    Given a folder that holds no project, it offers to set one up there.
    """

    def __init__(
        self,
        project: Project | Path,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        url: str | None = None,
    ) -> None:
        folder = _folder(project)
        address, public = _address(host), [_origin(url)] if url else []
        if address.is_unspecified and not public:
            raise InputError(
                f"--host {host} listens everywhere. Add the address that others will use, "
                f"as in --url http://my-laptop:{port or USUAL_PORT}."
            )
        self._socket = _listen(address, port)
        names = [] if address.is_unspecified else [f"[{address}]" if address.version == 6 else str(address)]
        names += ["localhost"] if address.is_loopback or address.is_unspecified else []
        own = [_origin(f"http://{name}:{self._socket.getsockname()[1]}") for name in names]
        self.access = Access((*public, *own), is_local=address.is_loopback and not public)
        app_state = AppState(folder, self.access)
        # There is no access log, as the paths of reviewers' pages hold their secrets.
        config = uvicorn.Config(
            make_app(app_state),
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        self._uvicorn = _Uvicorn(config)
        self._uvicorn.app_state = app_state

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _folder(project: Project | Path) -> Path:
    if isinstance(project, Project):
        return project.folder
    is_new = project.is_dir() and not is_project(project) and not (project == Path() and enclosing_project())
    return project.resolve() if is_new else open_project(project).folder


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f'--host "{host}" is not an IP address. Give a name with --url instead.') from None


def _origin(url: str) -> str:
    """As a browser writes it."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.username:
        raise InputError("--url takes an address with no path, as in https://jury.example.org. Correct it.")
    return f"{parts.scheme}://{parts.netloc.removesuffix(':80' if parts.scheme == 'http' else ':443')}"


def _listen(address: ipaddress.IPv4Address | ipaddress.IPv6Address, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(address), USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(address, 0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(
            f"Cannot listen on {address}, port {port or USUAL_PORT}: {cause}. Give another --port or --host."
        ) from None
