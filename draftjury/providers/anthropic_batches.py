"""Anthropic's Message Batches API."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from draftjury.frozen import Json
from draftjury.providers import clients
from draftjury.providers.faults import CallError, batch_gave_up
from draftjury.providers.remote import RemoteRoute
from draftjury.providers.replies import at, envelope
from draftjury.providers.route import BatchStatus

_PATH = "/v1/messages/batches"
_STATUSES = {
    "invalid_request_error": 400,
    "permission_error": 403,
    "not_found_error": 404,
    "billing_error": 402,
}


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
        return clients.encode({"custom_id": request_id, "params": body})

    async def submit(self, name: str, lines: Sequence[bytes]) -> str:
        async with self.route.calling() as client:
            reply = await clients.post(client, _PATH, b'{"requests":[%b]}' % b",".join(lines))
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
        for line in clients.json_lines(content):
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
