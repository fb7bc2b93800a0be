import json
import mimetypes
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from draftjury.api.arena_voting import invite
from draftjury.errors import InputError
from draftjury.web import json_api
from draftjury.web.app import Server
from draftjury.web.pages import editor_routes
from draftjury.web.voting import reviewer_routes
from tests import projects
from tests.web.kit import serving, soup


def test_no_route_but_voting_opens_without_the_access_token(desk, app):
    token = invite(desk.project, "Rae").token
    app.stranger.get(f"/vote/{token}")
    routes = [route for group in (editor_routes, json_api.routes, reviewer_routes) for route in group.routes]
    asked = [
        (method, route.path_format.format(number=1, old=1, new=2, path="index.html", name="a", job="b"))
        for route in routes
        for method in route.methods
    ]
    assert len(asked) > 20
    for method, path in [*asked, ("GET", "/openapi.json")]:
        answer = app.stranger.request(
            method, path, params={"token": token}, headers={"Authorization": f"Bearer {token}"}
        )
        assert answer.status_code == 401, path
    assert app.stranger.get("/static/%2e%2e/guard.py").status_code == 404
    assert app.stranger.get("/vote/%2e%2e/%2e%2e/api/tasks/x").status_code == 404


def test_the_link_trades_its_token_for_a_cookie_that_only_our_pages_can_use(app):
    welcome = app.stranger.get(app.link)
    assert (welcome.status_code, welcome.headers["location"]) == (303, "/")
    assert all(part in welcome.headers["set-cookie"] for part in ("HttpOnly", "SameSite=lax"))
    assert app.stranger.post("/reviewers", data={"name": "Rae"}).status_code == 200
    for origin in ("http://example.org", "null", app.url + "0"):
        assert (
            app.stranger.post("/reviewers", data={"name": "Sam"}, headers={"Origin": origin}).status_code
            == 403
        )
    del app.stranger.headers["Origin"]
    assert app.stranger.post("/reviewers", data={"name": "Sam"}).status_code == 403
    assert "Sam" not in app.stranger.get("/reviewers").text


def test_only_the_servers_own_names_are_answered(desk):
    with serving(desk.project, url="https://Jury.example.org:443/") as app:
        assert app.link.startswith("https://jury.example.org/?token=")
        hosts = {
            "jury.example.org": 200,
            app.url[7:].replace("127.0.0.1", "localhost"): 200,
            "example.org": 421,
        }
        assert {
            host: app.editor.get("/api/tasks", headers={"Host": host}).status_code for host in hosts
        } == hosts


def test_every_answer_carries_a_strict_policy(app):
    for answer in (
        app.editor.get("/score"),
        app.editor.get("/nothing"),
        app.stranger.get("/"),
        app.editor.get("/api/tasks"),
    ):
        policy = answer.headers["content-security-policy"]
        assert all(
            part in policy for part in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
        )
        assert "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


def test_a_body_over_the_limit_is_refused_before_it_is_sent(app):
    host, port = app.url[7:].split(":")
    with socket.create_connection((host, int(port))) as connection:
        headers = f"Host: {host}:{port}\r\nAuthorization: Bearer {app.token}\r\nContent-Length: {2**30}"
        connection.sendall(f"POST /api/documents HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert app.editor.post("/api/documents", content=iter([b"of no stated length"])).status_code == 411


def test_listening_mistakes_are_explained(desk, app, cli):
    assert "in use" in cli("serve", "--project", desk.folder, "--port", app.url.split(":")[2], code=2).err
    for options, cause in [
        ({"host": "0.0.0.0"}, "--url"),
        ({"host": "laptop"}, "IP"),
        ({"url": "jury.org"}, "https"),
    ]:
        with pytest.raises(InputError, match=cause):
            Server(desk.project, **options)


def test_a_wrong_token_is_told_apart_and_errors_have_a_way_on(desk, app):
    wrong = httpx2.post(f"{app.url}/api/score", headers={"Authorization": "Bearer no"}, trust_env=False)
    assert (wrong.status_code, wrong.headers["www-authenticate"]) == (401, "Bearer")
    home = f"/vote/{invite(desk.project, 'Rae').token}"
    assert app.stranger.get(f"{home}/", follow_redirects=True).status_code == 200
    assert app.editor.get(f"{app.url}//example.org/?a=1").headers["location"] == "/example.org?a=1"
    for client, path, way_on in [(app.stranger, f"{home}/nothing", home), (app.editor, "/nothing", "/score")]:
        assert soup(client.get(path).text).select_one("main a")["href"] == way_on


def test_scripts_keep_their_type_whatever_the_system_says(desk, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with serving(desk.project) as app:
        assert app.stranger.get("/static/pages.js").headers["content-type"].startswith("text/javascript")


def test_the_command_serves_on_loopback_and_stops_quietly_while_a_judge_hangs(desk):
    asked, may_answer = threading.Event(), threading.Event()
    desk.server.answer = lambda seen: (asked.set(), may_answer.wait(120), projects.answer(seen))[-1]
    command = [sys.executable, "-m", "draftjury", "serve", "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        subprocess.Popen(command, cwd=desk.folder, text=True, **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        try:
            told = json.loads(process.stdout.readline())
            order = {"text": projects.text(50), "task": "tide", "accept_cost": True}
            options = {
                "headers": {"Authorization": f"Bearer {told['token']}"},
                "trust_env": False,
                "timeout": 60,
            }
            answer = pool.submit(httpx2.post, f"{told['url']}/api/score", json=order, **options)
            assert asked.wait(60)
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    may_answer.set()
    assert (told["url"].startswith("http://127.0.0.1:"), process.returncode) == (True, 0)
    assert "cancelled" in answer.result().json()["error"]
    assert "Traceback" not in errors
    assert told["token"] not in errors
