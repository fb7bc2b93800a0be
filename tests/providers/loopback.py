"""A server on loopback that speaks every provider's wire format, for tests and benchmarks.

    with Loopback() as server:
        settings = server.settings("anthropic")      # a dict for RouteSettings or a [[judges]] table
        env = server.env                             # the keys that it accepts
        server.answer = lambda seen: fill(seen, score=80)   # a dict or a str; None means the default
        server.levels = lambda seen, name: [0, 0, 0, 1, 0]  # for Decisions, TypeSafe and logprobs
        server.fail("overloaded", times=2)           # any name in FAULTS; times=None lasts until recover()
        server.fail("refusal", times=None, when=lambda seen: "ada" in seen.text)
        server.delay = 0.25
        ...
        server.calls                                 # each request but the preflights, as a `Seen`

The default answer fills the requested JSON schema, quoting the draft. Batches end after `batch_polls`
polls. `python -m tests.providers.loopback [DELAY]` serves until its input closes, and prints its address.
"""

import asyncio
import json
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from tests.providers import wire_replies
from tests.providers.batch_apis import BatchApis
from tests.providers.wire_requests import PATHS, RejectedError, Seen, parse, tokens

KEY = "sk-loopback-0123456789abcdef"
MODELS = {
    "anthropic": "claude-opus-5-5",
    "openai": "gpt-6.1-sol",
    "compatible": "judge-a",
    "typesafe": "jev-1.14.0",
}
CONTENT_FAULTS = ("prose", "empty", "cut_off", "refusal", "nan", "950", "missing_metric", "invented_quote")
HARMLESS = ("fenced", "thinking", "dated_model", "no_usage")
FAULTS = (
    *CONTENT_FAULTS,
    *HARMLESS,
    *wire_replies.ERRORS,
    *("swapped_model", "truncated", "error_in_200", "html", "timeout", "dropped", "expired", "no_logprobs"),
)
CACHE_MINIMUM = {"messages": 512, "responses": 1024, "decisions": 1024}
LIFETIMES = {"5m": 300, "30m": 1800, "1h": 3600, "12h": 43200}


def fill(seen, *, score=70, quote=None):
    """A value that fits the request's schema. `score` may be a function of the property names above it."""
    quote = quote or " ".join(max(seen.draft.splitlines() or [""], key=len).split()[:6])

    def value(node, path):
        if "$ref" in node:
            node = seen.schema["$defs"][node["$ref"].rpartition("/")[2]]
        node = node.get("anyOf", [node])[0]
        if "enum" in node or "const" in node:
            return node.get("enum", [node.get("const")])[0]
        match node.get("type"):
            case "object":
                return {name: value(child, (*path, name)) for name, child in node["properties"].items()}
            case "array":
                return [value(node["items"], path)]
            case "integer" | "number":
                return score(path) if callable(score) else score
            case "boolean":
                return True
        return quote if any("quote" in name or name == "evidence" for name in path) else "It does the job."

    return value(seen.schema, ())


@dataclass
class Script:
    fault: str
    times: int | None
    when: Callable[[Seen], bool] | None
    preflight: bool


class Loopback:
    def __init__(self, *, delay=0.0, record=True):
        self.delay = delay
        self.record = record
        self.answer = lambda seen: None
        self.levels = lambda seen, name: [0.0, 0.1, 0.2, 0.6, 0.1]
        self.retry_after = 0.01
        self.output_tokens = None
        """Billed for each answer in place of its length, to stand for a model that thinks."""
        self.extra_fields = {}
        """Added to each reply, as OpenRouter adds its host and Ollama its fingerprint."""
        self.ollama_models = []
        self.batch_polls = 1
        self.batch_seconds = 1200
        """How long a batch takes by the cache's clock."""
        self.clocks = Counter()
        """The cache's time at each provider, by wire."""
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.env = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "TYPESAFE_API_KEY"), KEY)
        self.batch_apis = BatchApis(self)
        self._scripts = []
        self._cache = {}
        self._hung_up = asyncio.Event()

    def settings(self, provider, **changes):
        path = "/v1" if provider in ("openai", "compatible") else ""
        usual = {"name": provider, "provider": provider, "model": MODELS[provider], "retry_wait": 0.001}
        return {**usual, "base_url": self.url + path, **changes}

    def fail(self, fault, *, times=1, when=None, preflight=False):
        """Script a fault. It spares preflight calls unless `preflight` is set."""
        assert fault in FAULTS, fault
        self._scripts.append(Script(fault, times, when, preflight))

    def recover(self):
        self._scripts.clear()

    def hang_up(self):
        """Drop the calls that "timeout" is holding."""
        self._loop.call_soon_threadsafe(self._hung_up.set)

    @property
    def calls(self):
        return [seen for seen in self.requests if not seen.preflight]

    def admit(self, wire, body, headers, *, batched=False):
        """Check and record a request, and settle its fault and its use of the cache."""
        seen = parse(wire, body, headers, batched=batched)
        if self.record:
            self.requests.append(seen)
        for script in self._scripts:
            applies = script.times != 0 and (script.preflight or not seen.preflight)
            if applies and (script.when is None or script.when(seen)):
                script.times = script.times and script.times - 1
                seen.fault = script.fault
                break
        if seen.prefix and (size := tokens(seen.prefix, seen.model)) >= CACHE_MINIMUM[wire]:
            hit = self._cache.get((seen.model, hash(seen.prefix)), -1) >= self.clocks[wire]
            seen.cache_read, seen.cache_write = (size, 0) if hit else (0, size)
        return seen

    def respond(self, seen):
        """The status and body. Only now does the request's prefix become readable by others."""
        seen.finished = time.monotonic()
        if seen.fault in wire_replies.ERRORS:
            return wire_replies.error(seen.wire, seen.fault, seen.headers)
        if seen.cache_read or seen.cache_write:
            self._cache[seen.model, hash(seen.prefix)] = self.clocks[seen.wire] + LIFETIMES[seen.ttl]
        reply = wire_replies.reply(seen, self._content(seen), self.levels, self.output_tokens)
        return 200, reply | self.extra_fields

    def _content(self, seen):
        if seen.preflight:
            return "OK"
        wrong = {
            "nan": {"score": float("nan")},
            "950": {"score": 950},
            "invented_quote": {"quote": "Seventeen zebras audited the lighthouse quarterly"},
        }.get(seen.fault)
        answer = None if wrong else self.answer(seen)
        if answer is None:
            answer = fill(seen, **wrong or {}) if seen.schema else "A short draft, written on request."
        if seen.fault == "missing_metric" and isinstance(answer, dict):
            answer = dict(list(answer.items())[:-1])
        return answer if isinstance(answer, str) else json.dumps(answer)

    async def _call(self, request):
        seen = self.admit(PATHS[request.path], await request.json(), request.headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await (self._hung_up.wait() if seen.fault == "timeout" else asyncio.sleep(self.delay))
        finally:
            self.in_flight -= 1
        streams = seen.body.get("stream")
        if seen.fault == "timeout" or (seen.fault == "dropped" and not streams):
            request.transport.abort()
        if seen.fault == "html":
            return web.Response(text="<html>Sign in to this network</html>", content_type="text/html")
        status, body = self.respond(seen)
        if streams and status == 200:
            # A stream that breaks off looks like one that has ended.
            events = wire_replies.events(seen.wire, body)[: -2 if seen.fault == "dropped" else None]
            lines = (f"event: {each.get('type', 'chunk')}\ndata: {json.dumps(each)}\n\n" for each in events)
            return web.Response(text="".join(lines), content_type="text/event-stream")
        headers = {"retry-after": str(self.retry_after)} if status == 429 else {}
        return web.json_response(body, status=status, headers=headers)

    async def _models(self, request):
        names = [request.match_info["model"]] if request.match_info else MODELS.values()
        models = [{"id": name, "object": "model", "type": "model"} for name in names]
        return web.json_response(models[0] if request.match_info else {"object": "list", "data": models})

    async def _loaded(self, request):
        return web.json_response({"models": self.ollama_models})

    @web.middleware
    async def _guard(self, request, handler):
        wire = "messages" if "/messages" in request.path else PATHS.get(request.path, "responses")
        given = request.headers.get("Authorization")
        if given != f"Bearer {KEY}" and not (given is None and (wire == "chat" or request.path == "/api/ps")):
            status, body = wire_replies.error(wire, "bad_key", request.headers)
            return web.json_response(body, status=status)
        try:
            return await handler(request)
        except RejectedError as rejected:
            return web.json_response(wire_replies.rejection(wire, str(rejected)), status=400)

    async def _start(self):
        app = web.Application(client_max_size=2**28, middlewares=[self._guard])
        app.add_routes([web.post(path, self._call) for path in PATHS])
        app.add_routes([web.get("/v1/models", self._models), web.get("/v1/models/{model}", self._models)])
        app.add_routes([web.get("/api/ps", self._loaded)])
        app.add_routes(self.batch_apis.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


if __name__ == "__main__":
    with Loopback(delay=float(sys.argv[1]) if sys.argv[1:] else 0, record=False) as server:
        print(server.url, flush=True)
        sys.stdin.read()
