"""OpenAI's Batch API, for Responses."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from draftjury.frozen import Json
from draftjury.providers import clients
from draftjury.providers.faults import CallError, batch_gave_up
from draftjury.providers.remote import RemoteRoute
from draftjury.providers.replies import at, count
from draftjury.providers.route import BatchStatus

_ENDPOINT = "/v1/responses"
_ENDED = ("completed", "expired", "cancelled", "failed")
_DAY = 24 * 3600


@dataclass(frozen=True)
class OpenAIBatches:
    route: RemoteRoute

    def body(self, body: Json) -> Json:
        return body

    def line(self, request_id: str, body: Json) -> bytes:
        return clients.encode({"custom_id": request_id, "method": "POST", "url": _ENDPOINT, "body": body})

    async def submit(self, name: str, lines: Sequence[bytes]) -> str:
        async with self.route.calling() as client:
            # The expiry covers a file that a crash leaves behind: it holds private texts.
            file = await client.files.create(
                file=(f"{name}.jsonl", b"\n".join([*lines, b""])),
                purpose="batch",
                expires_after={"anchor": "created_at", "seconds": 2 * _DAY},
            )
            batch = await client.batches.create(
                input_file_id=file.id,
                endpoint=_ENDPOINT,
                completion_window="24h",
                metadata={"draftjury": name},
            )
            return str(batch.id)

    async def candidates(self, name: str, size: int, since: float) -> list[str]:
        async with self.route.calling() as client:
            async for batch in client.batches.list(limit=100):
                if at(batch.metadata, "draftjury") == name:
                    return [batch.id]
                if batch.created_at < since - _DAY:
                    break
        return []

    async def status(self, batch: str) -> BatchStatus:
        found = await self._retrieve(batch)
        if found["status"] != "failed":
            return BatchStatus(found["status"] in _ENDED)
        error = at(found, "errors", "data", 0)
        problem = self.route.batched_reply(400, error)
        return BatchStatus(True, str(problem), queue_full=at(error, "code") == "token_limit_exceeded")

    async def results(self, batch: str) -> AsyncIterator[tuple[str, str | CallError]]:
        found = await self._retrieve(batch)
        for file in filter(None, (found.get("output_file_id"), found.get("error_file_id"))):
            async with self.route.calling() as client:
                content = (await client.files.content(file)).content
            for line in clients.json_lines(content):
                yield str(line.get("custom_id")), self._outcome(line)

    async def discard(self, batch: str) -> None:
        found = await self._retrieve(batch)
        for file in filter(None, map(found.get, ("output_file_id", "error_file_id", "input_file_id"))):
            async with self.route.calling() as client:
                await client.files.delete(file)

    async def _retrieve(self, batch: str) -> Json:
        async with self.route.calling() as client:
            return dict((await client.batches.retrieve(batch)).to_dict(warnings=False))

    def _outcome(self, line: Json) -> str | CallError:
        if status := count(line, "response", "status_code"):
            return self.route.batched_reply(status, at(line, "response", "body"))
        code = at(line, "error", "code")
        if code in ("batch_expired", "batch_cancelled"):
            return batch_gave_up(cancelled=code == "batch_cancelled")
        return self.route.batched_reply(500, line.get("error"))
