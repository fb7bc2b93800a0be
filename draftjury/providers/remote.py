"""What every route over HTTP shares. Each wire protocol adds its bodies, its readers and its SDK call."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic_core import to_json

from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.providers.calls import (
    CallError,
    PromptCutError,
    Remedy,
    Usage,
    connection_error,
    error_in_reply,
    http_error,
    one_line,
    server_message,
    storable,
    too_long,
)
from draftjury.providers.connections import proxy_for
from draftjury.providers.prices import (
    Tariff,
    bytes_per_token,
    fewest_tokens,
    is_context_size,
    likely_tokens,
    most_tokens,
    prompt_text,
    shared_text,
)
from draftjury.providers.replies import count, envelope
from draftjury.providers.route import Batches, Billing, Forecast
from draftjury.providers.settings import RouteSettings, find_key, is_placeholder, redact

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from httpx2 import Response
    from openai import AsyncOpenAI

PREFLIGHT_TEXT = "Reply with OK."
PREFLIGHT_DIGIT = "Reply with one digit: 0, 1, 2, 3 or 4."
_OPTIONAL = {"host", "effort", "temperature", "json_mode", "long_context", "token_cap_field"}

_DECORATION = re.compile(r"(:latest|:nitro|:floor|:free|:exacto|:online|\.gguf)+$")
_DATE = re.compile(r"[-@](\d{4}-\d{2}-\d{2}|\d{8})$")

LONGEST_UNSTREAMED = 21_333
"""Tokens that take ten minutes to write, by Anthropic's rule. A connection idle for longer is often cut."""
_STREAM_PATIENCE = 6
"""`timeout` limits a stream's silences, and this many times as long limits the whole of it."""

# What a rejection mentions, the setting that bears on it, and the way to change that.
_CURES = (
    (r"anthropic-workspace-id", None, "Set ANTHROPIC_WORKSPACE_ID in the environment or .env"),
    (
        r"logprobs",
        "token_cap_field",
        'Use a server and model that give log-probabilities, or kind = "evidence"',
    ),
    (r"response_format|json_schema|json_object", "token_cap_field", 'Set json_mode = "object" or "prompt"'),
    (r"schema|grammar|output_config\.format", "json_mode", 'Set json_mode = "prompt"'),
    (r"no endpoints|no allowed providers", "host", 'Check host, or set json_mode = "prompt"'),
    (r"temperature", "temperature", "Remove temperature"),
    (r"effort|reasoning|thinking", "effort", "Change or remove effort"),
)
_CAP = re.compile(r"max_(completion_|output_)?tokens(?!_exceeded)")


class RemoteRoute(ABC):
    accepts: ClassVar[tuple[str, ...]]
    """Which of the optional settings this protocol can honour."""
    answer_field: ClassVar[str]
    default_address: ClassVar[str]
    price_table: ClassVar[str | None]
    cache_minimum: ClassVar[int] = 1024
    marks_cache: ClassVar[bool] = False
    """Whether its requests ask for a cache write, which costs extra whatever price the settings state."""
    key_variable: str | None
    cap_field: str | None = None
    local = False
    at_once = 1

    def __init__(self, settings: RouteSettings, env: Mapping[str, str]) -> None:
        self.settings, self._env = settings, env
        if settings.model is None:
            raise self._mistake('has no "model". Add the name that its provider uses for the model')
        if unusable := settings.model_dump(include=_OPTIONAL.difference(self.accepts), exclude_defaults=True):
            raise self._mistake(f"sets {', '.join(unusable)}, which this kind of route lacks. Remove it")
        self.model = settings.model
        self.address = settings.base_url or self.default_address
        self.concurrency = settings.concurrency or 8
        self._key: str | None = None
        self._proxy: str | None = None
        self._client: Any = None
        self._preflight_count: int | None = None

    @abstractmethod
    def preflight(self, like: Json) -> Json: ...

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    async def _post(self, body: Json) -> str: ...

    @abstractmethod
    def _translate(self, error: Exception) -> CallError | None:
        """The meaning of the SDK's error for an HTTP status, and None for any other."""

    async def _stream(self, body: Json) -> str:
        """The same reply as `_post` gives, put together from its events."""
        return await self._post(body)

    def check_preflight(self, body: Json, reply: str) -> CallError | None:
        self._preflight_count = self._usage(envelope(reply)).input_tokens
        return None

    @property
    def additions(self) -> Json:
        return {}

    @cached_property
    def batches(self) -> Batches | None:
        return None

    @cached_property
    def caches(self) -> bool:
        plain = self.price(Usage(input_tokens=1000), batched=False)
        cached = self.price(Usage(input_tokens=1000, cache_read_tokens=1000), batched=False)
        return self.marks_cache or (plain is not None and cached is not None and cached < plain)

    @property
    def client(self) -> Any:
        if self._client is None:
            self._client = self._connect()
        return self._client

    def open(self) -> None:
        self._key = find_key(self.settings.api_key_env or self.key_variable, self._env, self.settings.name)
        self._proxy = proxy_for(self.address)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    @asynccontextmanager
    async def calling(self, patience: int = 1) -> AsyncIterator[Any]:
        """The SDK's client, with its errors as `CallError` and one limit on the whole exchange."""
        import asyncio

        client = self.client
        try:
            async with asyncio.timeout(patience * self.settings.timeout):
                yield client
        except Exception as error:
            # A timeout, or a reply so malformed that the SDK trips over it, counts as a broken exchange.
            raise self._translate(error) or connection_error(error, self.address) from None

    async def send(self, body: Json) -> str:
        is_long = body.get(self.cap_field or "", 0) > LONGEST_UNSTREAMED
        async with self.calling(_STREAM_PATIENCE if is_long else 1):
            reply = await (self._stream(body) if is_long else self._post(body))
        return self.accept(reply)

    def accept(self, reply: str) -> str:
        """A successful reply made safe to store, or the `CallError` that is hiding in it."""
        secret = self._key is not None and not is_placeholder(self._key)
        reply = storable(redact(reply, self._key) if secret else reply)
        if error := self._error_in(envelope(reply)):
            raise error_in_reply(error, reply)
        if envelope(reply).get(self.answer_field) is None:
            reason = f"the server's reply is not a model's answer ({one_line(reply)[:80]!r}). Check base_url"
            raise CallError(reason, Remedy.RETRY, reply=reply, billable=True)
        return reply

    def refusal(self, status: int, reply: str, headers: Mapping[str, str]) -> CallError:
        secret = self._key if len(self._key or "") > 4 else None
        error = http_error(status, storable(redact(reply, secret)), headers)
        if status == 401 and self._key is None:
            return error.advising("No key was sent: name its variable as api_key_env", error.remedy)
        return self._with_cure(error) if status in (400, 403, 404, 422) else error

    def _with_cure(self, error: CallError) -> CallError:
        said = server_message(error.reply or "")
        if error.billable or (error.remedy is Remedy.STOP and error.status != 404):
            return error
        if _CAP.search(said):
            other = "max_tokens" if self.cap_field == "max_completion_tokens" else "max_completion_tokens"
            field = f', or set token_cap_field = "{other}"' if "token_cap_field" in self.accepts else ""
            # A preflight's own cap is small, so this shows only on a real call, and then on every one.
            remedy = Remedy.STOP if error.remedy is Remedy.FAIL else error.remedy
            return error.advising(f"Lower max_output_tokens{field}", remedy)
        for mention, setting, cure in _CURES:
            if setting in (None, *self.accepts) and re.search(mention, said, re.IGNORECASE):
                return error.advising(cure, error.remedy)
        return error

    def batched_reply(self, status: int, body: object) -> str | CallError:
        try:
            return (
                self.accept(json.dumps(body)) if status == 200 else self.refusal(status, json.dumps(body), {})
            )
        except CallError as error:
            return error

    def capped(self, body: Json, output_tokens: int) -> Json:
        return {**body, self.cap_field: output_tokens} if self.cap_field else body

    def forecast(self, body: Json) -> Forecast:
        self._check_fit(prompt := prompt_text(body))
        text = str(self._side_text(body)) + prompt
        shared = likely_tokens(shared_text(body), self._density) if self.caches else 0
        cap = body[self.cap_field] if self.cap_field else 0
        most = most_tokens(text, self._density)
        return Forecast(
            input_tokens=likely_tokens(text, self._density),
            cacheable_tokens=shared if shared >= self.cache_minimum else 0,
            output_tokens=min(cap, self._likely_output(body)),
            most=Usage(input_tokens=most, cache_write_tokens=most, output_tokens=cap),
        )

    def price(self, usage: Usage, *, batched: bool) -> float | None:
        return self._tariff.cost(usage, batched=batched)

    def receipt(self, reply: str, *, batched: bool) -> Billing:
        found = envelope(reply)
        model, usage = found.get("model"), self._usage(found)
        # A server that counts no input has reported nothing, which is not the same as no cost.
        known = usage if usage.input_tokens else None
        cost = self._cost(found, usage, batched) if known or self.settings.price == "free" else None
        return Billing(model if isinstance(model, str) and model else None, known, cost)

    def check(self, body: Json, receipt: Billing) -> None:
        if receipt.model is None:
            raise CallError("the reply does not say which model answered", Remedy.FAIL)
        if not same_model(self.model, receipt.model):
            raise CallError(
                f'the model "{one_line(receipt.model)}" answered in place of "{self.model}". '
                "If that is the one you want, set model to its name",
                Remedy.FAIL,
            )
        if receipt.usage is not None:
            self._check_whole(prompt_text(body), receipt.usage.input_tokens)

    def _check_whole(self, text: str, counted: int) -> None:
        if len(text) < 1000 or text.endswith(PREFLIGHT_TEXT):
            return
        if counted < (likely := likely_tokens(text)) and self._was_cut(text, counted):
            raise PromptCutError(f"it counted {counted:,} tokens of about {likely:,}")

    def _was_cut(self, text: str, counted: int) -> bool:
        if counted >= len(text) / 5:
            return False
        if is_context_size(counted):
            return True
        # The same count for three words as for a long prompt is a stand-in, not a measurement.
        return counted != self._preflight_count and counted < 0.8 * fewest_tokens(text)

    def _check_fit(self, text: str) -> None:
        limit = self._context
        if limit is not None and len(text) > limit and (needed := fewest_tokens(text)) > limit:
            raise CallError(too_long(f"at least {needed:,} tokens, against {limit:,}"), Remedy.SKIP)

    @cached_property
    def _context(self) -> int | None:
        return self.settings.context_tokens or self._tariff.context_window

    @cached_property
    def _density(self) -> float:
        return bytes_per_token(self.model)

    @property
    def _account(self) -> Mapping[str, str]:
        """The environment, if its settings for the provider are meant for this server and key."""
        is_home = self.address.removesuffix("/v1") == self.default_address.removesuffix("/v1")
        has_usual_key = self.settings.api_key_env in (None, self.key_variable)
        return self._env if self.settings.provider != "compatible" and (is_home or has_usual_key) else {}

    @cached_property
    def _tariff(self) -> Tariff:
        extras = self.settings.extra_body
        context = {name: str(value) for name, value in extras.items() if name in ("service_tier", "speed")}
        return Tariff(
            self.model, self.settings.price, self.price_table, self.address, context, self.marks_cache
        )

    def _cost(self, reply: Json, usage: Usage, batched: bool) -> float | None:
        return self.price(usage, batched=batched)

    def _usage(self, reply: Json) -> Usage:
        given = count(reply, "usage", "input_tokens")
        read = min(given, count(reply, "usage", "input_tokens_details", "cached_tokens"))
        written = min(given - read, count(reply, "usage", "input_tokens_details", "cache_write_tokens"))
        output = count(reply, "usage", "output_tokens")
        return Usage(
            input_tokens=given, cache_read_tokens=read, cache_write_tokens=written, output_tokens=output
        )

    def _error_in(self, reply: Json) -> object:
        return reply.get("error")

    def _side_text(self, body: Json) -> object:
        """The schema or the questions, which are paid for as input."""
        return body.get("questions", "")

    def _likely_output(self, body: Json) -> int:
        return 0

    def _with_extras(self, body: Json) -> Json:
        return _merged(self.settings.extra_body, present(body))

    def _mistake(self, problem: str) -> InputError:
        return InputError(f'"{self.settings.name}" (provider "{self.settings.provider}") {problem}.')


def present(fields: Json) -> Json:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None and value != {}}


def _merged(extras: Json, body: Json) -> Json:
    both = [name for name in extras if isinstance(extras[name], dict) and isinstance(body.get(name), dict)]
    return {**extras, **body, **{name: _merged(extras[name], body[name]) for name in both}}


def same_model(asked: str, answered: str) -> bool:
    """A dated snapshot of the name passes. Any other suffix, such as "-mini", is another model."""
    wanted, got = _segments(asked), _segments(answered)
    # A maker's prefix or a file's folder may be missing on one side, but may not differ.
    same_maker = all(ours == theirs for ours, theirs in zip(wanted[-2::-1], got[-2::-1], strict=False))
    return same_maker and _pieces(wanted[-1]) in (_pieces(got[-1]), _pieces(_DATE.sub("", got[-1])))


def _segments(name: str) -> list[str]:
    return re.split(r"[/\\]", _DECORATION.sub("", name.strip().lower()))


def _pieces(name: str) -> list[str]:
    """OpenRouter answers for claude-sonnet-4.6 as claude-4.6-sonnet. Only the numbers keep their order."""
    return sorted(re.split("[-.]", name), key=lambda piece: "" if piece[:1].isdigit() else piece)


def encode(body: Json) -> bytes:
    return to_json(body)


def json_lines(content: bytes) -> Iterator[Json]:
    return (json.loads(line.decode(errors="replace")) for line in content.splitlines() if line.strip())


async def post(client: "AsyncAnthropic | AsyncOpenAI", path: str, content: bytes, **headers: Any) -> str:
    """The SDKs' raw path sends exactly these bytes, and builds no reply model."""
    options: Any = {"headers": {"Content-Type": "application/json", **headers}}
    reply: bytes = await client.post(path, cast_to=bytes, content=content, options=options)
    return reply.decode(errors="replace")


async def unstreamed(response: "Response") -> str | None:
    """The whole reply, where a gateway ignored the request for a stream."""
    if "event-stream" in response.headers.get("content-type", ""):
        return None
    return (await response.aread()).decode(errors="replace")
