"""Anthropic's Messages and Message Batches APIs."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from draftjury.frozen import Json
from draftjury.providers.calls import CallError, Usage, batch_gave_up
from draftjury.providers.conversation import ConversationRoute, turns
from draftjury.providers.remote import (
    RemoteRoute,
    encode,
    json_lines,
    post,
    present,
    tls,
    without_ambient_headers,
)
from draftjury.providers.replies import at, count, envelope, items, joined_text, unfinished
from draftjury.providers.route import Batches, BatchStatus, Prompt

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

_UNENFORCED = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems"),
)

_PATH = "/v1/messages/batches"
_STATUSES = {
    "invalid_request_error": 400,
    "permission_error": 403,
    "not_found_error": 404,
    "billing_error": 402,
}


class MessagesRoute(ConversationRoute):
    accepts = ("effort",)
    efforts = ("low", "medium", "high", "xhigh", "max")
    answer_field = "content"
    default_address = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    price_table = "anthropic"
    cache_minimum = 512
    cap_field = "max_tokens"

    @cached_property
    def batches(self) -> Batches:
        return AnthropicBatches(self)

    def body(self, prompt: Prompt) -> Json:
        form = prompt.schema and {"type": "json_schema", "schema": _supported(prompt.schema)}
        return self._with_extras(
            {
                "model": self.model,
                "max_tokens": self._output_cap(),
                "system": prompt.system or None,
                "messages": turns(prompt, "text", {"cache_control": {"type": "ephemeral", "ttl": "5m"}}),
                "output_config": present({"effort": self.effort, "format": form}),
            }
        )

    def price(self, usage: Usage, *, batched: bool) -> float | None:
        return self._tariff.cost(
            usage, batched=batched, hour_writes=usage.cache_write_tokens if batched else 0
        )

    def _cost(self, reply: Json, usage: Usage, batched: bool) -> float | None:
        lifetimes = at(reply, "usage", "cache_creation")
        if lifetimes is None:
            return self.price(usage, batched=batched)
        hour_writes = min(usage.cache_write_tokens, count(lifetimes, "ephemeral_1h_input_tokens"))
        return self._tariff.cost(usage, batched=batched, hour_writes=hour_writes)

    def _usage(self, reply: Json) -> Usage:
        read = count(reply, "usage", "cache_read_input_tokens")
        written = count(reply, "usage", "cache_creation_input_tokens")
        return Usage(
            input_tokens=count(reply, "usage", "input_tokens") + read + written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=count(reply, "usage", "output_tokens"),
        )

    def _answer(self, reply: Json) -> str:
        if reply.get("stop_reason") != "end_turn":
            raise unfinished(reply.get("stop_reason"), at(reply, "stop_details", "category"))
        return joined_text(items(reply, "content"), "text")

    def _schema(self, body: Json) -> object:
        return at(body, "output_config", "format", "schema")

    def _connect(self) -> Any:
        return anthropic_client(self.address.removesuffix("/v1"), self._key, self.settings.timeout)

    async def _post(self, body: Json) -> str:
        return await post(self.client, "/v1/messages", encode(body))

    def _translate(self, error: Exception) -> CallError | None:
        import anthropic

        if not isinstance(error, anthropic.APIStatusError):
            return None
        return self.refusal(error.status_code, error.response.text, error.response.headers)


def _supported(schema: Json) -> Json:
    """Bounds that the API refuses become part of the description. The caller still has to check them."""
    refused = [name for name in _UNENFORCED if name in schema] + ["minItems"] * (
        schema.get("minItems", 0) > 1
    )
    node = {name: value for name, value in schema.items() if name not in refused}
    if refused:
        bounds = ", ".join(f"{name}: {schema[name]}" for name in refused)
        node["description"] = f"{schema.get('description', '')} ({bounds})".lstrip()
    for name in {"properties", "$defs"}.intersection(node):
        node[name] = {key: _supported(child) for key, child in node[name].items()}
    if "anyOf" in node:
        node["anyOf"] = [_supported(child) for child in node["anyOf"]]
    if "items" in node:
        node["items"] = _supported(node["items"])
    return node


@dataclass(frozen=True)
class AnthropicBatches:
    route: RemoteRoute

    def body(self, body: Json) -> Json:
        """A five-minute cache entry would lapse before the next batch could read it."""
        first, *later = body["messages"]
        hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
        content = [{**part, **hour} if "cache_control" in part else part for part in first["content"]]
        return {**body, "messages": [{**first, "content": content}, *later]}

    def line(self, request_id: str, body: Json) -> bytes:
        return encode({"custom_id": request_id, "params": body})

    async def submit(self, name: str, lines: Sequence[bytes]) -> str:
        async with self.route.calling() as client:
            reply = await post(client, _PATH, b'{"requests":[%b]}' % b",".join(lines))
            return str(envelope(reply)["id"])

    async def candidates(self, name: str, size: int, since: float) -> list[str]:
        """A batch has no label here, so it is known only by its time and size until its results are read."""
        found = []
        async with self.route.calling() as client:
            async for batch in client.messages.batches.list(limit=100):
                if batch.created_at.timestamp() < since:
                    break
                if sum(batch.request_counts.to_dict().values()) == size:
                    found.append(batch.id)
        return found

    async def status(self, batch: str) -> BatchStatus:
        async with self.route.calling() as client:
            return BatchStatus((await client.messages.batches.retrieve(batch)).processing_status == "ended")

    async def results(self, batch: str) -> AsyncIterator[tuple[str, str | CallError]]:
        async with self.route.calling() as client:
            # Asked for by path: the SDK's own method would send the key to any address that the batch names.
            content = await client.get(f"{_PATH}/{batch}/results", cast_to=bytes)
        for line in json_lines(content):
            yield str(line.get("custom_id")), self._outcome(line.get("result"))

    async def discard(self, batch: str) -> None:
        async with self.route.calling() as client:
            await client.messages.batches.delete(batch)

    def _outcome(self, result: object) -> str | CallError:
        kind = at(result, "type")
        if kind == "succeeded":
            return self.route.batched_reply(200, at(result, "message"))
        if kind == "errored":
            status = _STATUSES.get(str(at(result, "error", "error", "type")), 500)
            return self.route.batched_reply(status, at(result, "error"))
        return batch_gave_up(cancelled=kind == "canceled")


def anthropic_client(address: str, key: str | None, timeout: float) -> "AsyncAnthropic":
    import anthropic

    return anthropic.AsyncAnthropic(
        api_key=key,
        base_url=address,
        timeout=timeout,
        max_retries=0,
        http_client=anthropic.DefaultAioHttpClient(verify=tls(), follow_redirects=False),
        default_headers=without_ambient_headers("ANTHROPIC_CUSTOM_HEADERS", anthropic.omit, key),
    )
