"""Anthropic's Messages and Message Batches APIs."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from draftjury.frozen import Json
from draftjury.providers.calls import CallError, Usage, batch_gave_up
from draftjury.providers.connections import custom_headers, http_client
from draftjury.providers.conversation import ConversationRoute, remarked, turns
from draftjury.providers.remote import RemoteRoute, encode, json_lines, post, present, unstreamed
from draftjury.providers.replies import at, count, envelope, items, joined_text, unfinished
from draftjury.providers.route import Batches, BatchStatus, Prompt
from draftjury.providers.settings import RouteSettings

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
    accepts = ("effort", "json_mode")
    efforts = ("low", "medium", "high", "xhigh", "max")
    answer_field = "content"
    default_address = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    price_table = "anthropic"
    cache_minimum = 512
    marks_cache = True
    cap_field = "max_tokens"

    def __init__(self, settings: RouteSettings, env: Mapping[str, str]) -> None:
        super().__init__(settings, env)
        if self.json_mode == "object":
            raise self._mistake('has json_mode = "object", which Anthropic lacks. Use "schema" or "prompt"')

    @cached_property
    def batches(self) -> Batches:
        return AnthropicBatches(self)

    def body(self, prompt: Prompt) -> Json:
        enforced = prompt.schema if self.json_mode == "schema" else None
        form = enforced and {"type": "json_schema", "schema": _supported(enforced)}
        return self._with_extras(
            {
                "model": self.model,
                "max_tokens": self._output_cap(),
                "system": self._system(prompt) or None,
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

    def _schema(self, body: Json) -> Any:
        return at(body, "output_config", "format", "schema")

    def _connect(self) -> Any:
        import anthropic

        headers = custom_headers("ANTHROPIC_CUSTOM_HEADERS", self._account, anthropic.omit, self._key)
        workspace = present({"anthropic-workspace-id": self._account.get("ANTHROPIC_WORKSPACE_ID")})
        return anthropic.AsyncAnthropic(
            api_key=self._key,
            base_url=self.address.removesuffix("/v1"),
            timeout=self.settings.timeout,
            max_retries=0,
            http_client=http_client(self._proxy, anthropic.DefaultAioHttpClient),
            default_headers=headers | workspace,
        )

    async def _post(self, body: Json) -> str:
        return await post(self.client, "/v1/messages", encode(body))

    async def _stream(self, body: Json) -> str:
        import anthropic

        named = {name: body[name] for name in ("model", "max_tokens", "messages")}
        async with self.client.messages.stream(**named, extra_body=body) as stream:
            if (whole := await unstreamed(stream.response)) is not None:
                return whole
            try:
                message = await stream.get_final_message()
            except anthropic.APIStatusError as error:
                return json.dumps(error.body)
        if message.stop_reason is None:
            raise ConnectionAbortedError
        return str(message.to_json(indent=None, warnings=False))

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
    least_sharing = 3

    def body(self, body: Json, *, cached: bool) -> Json:
        """A five-minute cache entry would lapse before the next batch could read it."""
        hour = {"type": "ephemeral", "ttl": "1h"}
        return {**body, "messages": remarked(body["messages"], "cache_control", hour if cached else None)}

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

    async def cancel(self, batch: str) -> None:
        async with self.route.calling() as client:
            await client.messages.batches.cancel(batch)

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
