"""Streams, proxies, headers, and the ways of OpenRouter and Ollama."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from draftjury.errors import InputError
from draftjury.providers.calls import CallError
from draftjury.providers.connections import proxy_for
from draftjury.runner.run import run_lanes
from tests.providers.kit import CHAT_WIRES, RIGHT, WIRES, lane_to
from tests.providers.loopback import KEY, Loopback, fill

chat_wires = pytest.mark.parametrize("wire", CHAT_WIRES)
OLLAMA = {"system_fingerprint": "fp_ollama"}


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@chat_wires
def test_a_long_reply_is_streamed_and_reads_and_costs_the_same(server, wire):
    short, long = (lane_to(server, wire, max_output_tokens=cap) for cap in (21_333, 21_334))
    run_lanes([short]), run_lanes([long])
    assert [seen.body.get("stream") for seen in server.calls] == [None, True]
    assert long.ledger.done == {"t0/0": [RIGHT]}
    (_, whole), (_, streamed) = short.ledger.attempts + long.ledger.attempts
    assert (streamed.usage, streamed.cost, streamed.model) == (whole.usage, whole.cost, whole.model)


@chat_wires
def test_a_stream_that_goes_wrong_is_never_an_answer(server, wire):
    faults = {
        "dropped": "connection was lost",
        "error_in_200": "Provider returned error",
        "html": "not a model's answer",
        "rate_limit": "rate limited",
        "cut_off": "cut off",
        "refusal": "refused",
    }
    lane = lane_to(server, wire, each=len(faults), effort="high")
    for job, fault in zip(lane.jobs, faults, strict=True):
        server.fail(fault, when=lambda seen, key=job.key: f" {key}.0 " in seen.text)
    run_lanes([lane])
    for job, words in zip(lane.jobs, faults.values(), strict=True):
        first, second = (attempt.failure for key, attempt in lane.ledger.attempts if key == job.key)
        assert (words in first, second) == (True, None), first


def test_a_long_reply_in_a_batch_is_not_streamed(server):
    assert run_lanes([lane_to(server, "messages", effort="max")], batch=True).lanes[0].done == 1


@pytest.mark.parametrize("wire", WIRES)
def test_a_nearby_model_is_never_reached_through_a_proxy(server, wire, monkeypatch):
    with Loopback() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
        run_lanes([lane_to(server, wire)])
    assert (len(server.calls), proxy.requests) == (1, [])


def test_which_addresses_take_the_proxy(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gate.example:3128")
    monkeypatch.setenv("NO_PROXY", ".inside.example")
    direct = ["localhost:11434", "127.0.0.2", "[::1]:80", "0.0.0.0", "192.168.1.9", "a.inside.example"]
    assert {proxy_for(f"http://{host}/v1") for host in direct} == {None}
    assert proxy_for("https://judges.example") == "http://gate.example:3128"
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@gate.example")
    with pytest.raises(InputError, match="ALL_PROXY") as refusal:
        proxy_for("https://judges.example")
    assert "hunter2" not in str(refusal.value)


class Socks(socketserver.BaseRequestHandler):
    """A SOCKS5 proxy that leads to the test's server, whatever host is asked for."""

    def handle(self):
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
            self.request.recv(300)
            self.request.sendall(answer)
        with socket.create_connection(self.server.target) as onward:
            threading.Thread(target=self.pass_on, args=(onward, self.request), daemon=True).start()
            self.pass_on(self.request, onward)

    @staticmethod
    def pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)


def test_a_socks_proxy_is_used(server, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.target = ("127.0.0.1", urlsplit(server.url).port)
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        wires = ("messages", "chat", "systemone")
        report = run_lanes([lane_to(server, wire, base_url="http://judges.invalid") for wire in wires])
        proxy.shutdown()
    assert [lane.done for lane in report.lanes] == [1, 1, 1]


@pytest.mark.parametrize("batch", [False, True])
def test_anthropics_workspace_and_headers_go_with_its_key_alone(server, monkeypatch, batch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: desk")
    env = {"ANTHROPIC_WORKSPACE_ID": "wrkspc_1", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: desk", "OTHER": KEY}

    def sent(**changes):
        server.requests.clear()
        run_lanes([lane_to(server, "messages", env=server.env | env, **changes)], batch=batch)
        return {
            (seen.headers.get("anthropic-workspace-id"), seen.headers.get("x-team"))
            for seen in server.requests
        }

    assert sent() == {("wrkspc_1", "desk")}
    assert sent(api_key_env="OTHER") == {(None, None)}


def test_openrouters_credit_in_flight_is_waited_for(server):
    server.fail("in_flight", times=2)
    report = run_lanes([lane_to(server, "chat", host="deepinfra")])
    assert (report.stopped, report.lanes[0].done) == (None, 1)
    assert server.calls[0].body["plugins"] == [{"id": "context-compression", "enabled": False}]


@pytest.mark.parametrize(
    ("host", "answered", "passes"),
    [
        ("deepinfra/fp8", "DeepInfra", True),
        ("z-ai", "Z.AI", True),
        ("google-vertex", "Google", True),
        ("google-ai-studio", "Google", False),
        ("deepinfra", "Together", False),
    ],
)
def test_only_the_pinned_host_may_answer(server, host, answered, passes):
    server.extra_fields = {"provider": answered}
    report = run_lanes([lane_to(server, "chat", host=host)])
    assert report.lanes[0].done == len(server.calls) == passes


def test_no_compatible_server_is_sent_a_message_in_parts(server):
    server.fail("prose")
    run_lanes([lane_to(server, "chat")])
    assert {type(each["content"]) for seen in server.calls for each in seen.body["messages"]} == {str}


def test_ollama_is_asked_again_in_one_message(server):
    server.extra_fields, server.answer = OLLAMA, lambda seen: fill(seen, quote="harbour lights")
    server.fail("prose")
    assert run_lanes([lane_to(server, "chat")]).lanes[0].done == 1
    _, user = server.calls[1].body["messages"]
    assert user["content"].endswith("the answer is not valid")


@pytest.mark.parametrize(("fields", "words"), [(OLLAMA, 1300), ({}, 1700)])
def test_a_count_that_sits_at_a_context_size_is_a_cut(server, fields, words):
    server.extra_fields = fields | {"usage": {"prompt_tokens": 2048, "completion_tokens": 9}}
    lane = lane_to(server, "chat", context=words)
    run_lanes([lane])
    assert "cut the prompt" in lane.ledger.failed["t0/0"]


@pytest.mark.parametrize(("room", "is_whole"), [(3000, True), (2100, False)])
def test_a_prompt_and_answer_that_fill_ollamas_context_are_a_failure(server, room, is_whole):
    server.extra_fields, server.output_tokens = OLLAMA, 200
    server.ollama_models = [{"name": "same-weights:latest", "context_length": room}]
    lane = lane_to(server, "chat", context=1200)
    run_lanes([lane])
    ((_, attempt),) = lane.ledger.attempts
    assert bool(lane.ledger.done) is is_whole
    if not is_whole:
        offline = lane_to(server, "chat").route
        with pytest.raises(CallError, match="OLLAMA_CONTEXT_LENGTH"):
            offline.check(attempt.request, offline.receipt(attempt.reply, batched=False))
