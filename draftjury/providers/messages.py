"""Anthropic's Messages API."""

from functools import cached_property
from typing import Any

from draftjury.frozen import Json
from draftjury.providers import clients
from draftjury.providers.anthropic_batches import AnthropicBatches
from draftjury.providers.calls import Usage
from draftjury.providers.conversation import ConversationRoute, turns
from draftjury.providers.faults import CallError
from draftjury.providers.remote import present
from draftjury.providers.replies import at, count, items, joined_text, unfinished
from draftjury.providers.route import Batches, Prompt

_UNENFORCED = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems"),
)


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
        return clients.anthropic_client(self.address.removesuffix("/v1"), self._key, self.settings.timeout)

    async def _post(self, body: Json) -> str:
        return await clients.post(self.client, "/v1/messages", clients.encode(body))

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
