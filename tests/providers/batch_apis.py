"""Anthropic's and OpenAI's batch APIs. A batch's requests run at once, and share no cache entry."""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.providers.wire_replies import rejection
from tests.providers.wire_requests import RejectedError, require


@dataclass
class Batch:
    id: str
    wire: str
    requests: dict
    headers: dict
    form: dict
    created: float = field(default_factory=time.time)
    polls: int = 0
    results: dict | None = None
    """A status and a body by request id; None for one that expired."""
    deleted: bool = False
    cancelled: bool = False
    """Its first request had been answered by then."""
    cancelling_polls: int = 0


class BatchApis:
    def __init__(self, server):
        self.server = server
        self.batches = {}
        self.files = {}
        self.uploads = 0
        self.lose_confirmations = 0
        """How many batches to create and then drop the connection."""
        self.failure = None
        """An error code with which OpenAI's batches fail validation."""

    def routes(self):
        return [
            web.post("/v1/messages/batches", self._create_messages),
            web.get("/v1/messages/batches", self._list),
            web.get("/v1/messages/batches/{id}", self._retrieve),
            web.delete("/v1/messages/batches/{id}", self._delete),
            web.get("/v1/messages/batches/{id}/results", self._results),
            web.post("/v1/messages/batches/{id}/cancel", self._cancel),
            web.post("/v1/batches/{id}/cancel", self._cancel),
            web.post("/v1/files", self._upload),
            web.get("/v1/files/{id}/content", self._download),
            web.delete("/v1/files/{id}", self._delete_file),
            web.post("/v1/batches", self._create_responses),
            web.get("/v1/batches", self._list),
            web.get("/v1/batches/{id}", self._retrieve),
        ]

    def _create(self, request, wire, pairs, form):
        require(pairs and len(dict(pairs)) == len(pairs), "custom_id must be unique")
        require(all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name, _ in pairs), "invalid custom_id")
        batch = Batch(f"batch_{len(self.batches)}", wire, dict(pairs), dict(request.headers), form)
        self.batches[batch.id] = batch
        if self.lose_confirmations:
            self.lose_confirmations -= 1
            request.transport.abort()
        return web.json_response(self._describe(batch))

    async def _create_messages(self, request):
        pairs = [(each["custom_id"], each["params"]) for each in (await request.json())["requests"]]
        return self._create(request, "messages", pairs, {})

    async def _create_responses(self, request):
        form = await request.json()
        lines = [json.loads(line) for line in self.files[form["input_file_id"]].splitlines()]
        require(form["completion_window"] == "24h", "completion_window must be 24h")
        require(all(each["url"] == form["endpoint"] == "/v1/responses" for each in lines), "wrong endpoint")
        return self._create(request, "responses", [(each["custom_id"], each["body"]) for each in lines], form)

    def _find(self, request):
        batch = self.batches.get(request.match_info["id"])
        if batch is None or batch.deleted:
            raise web.HTTPNotFound
        return batch

    async def _retrieve(self, request):
        batch = self._find(request)
        batch.polls += 1
        batch.cancelling_polls -= batch.cancelled
        if batch.results is None and (batch.cancelling_polls < 0 or batch.polls > self.server.batch_polls):
            self._process(batch)
        return web.json_response(self._describe(batch))

    async def _cancel(self, request):
        batch = self._find(request)
        require(batch.results is None, "the batch has ended")
        batch.cancelled = True
        return web.json_response(self._describe(batch))

    def _process(self, batch):
        batch.results, admitted = {}, {}
        if self.failure:
            batch.form["errors"] = {"data": [{"code": self.failure, "message": "The batch was not accepted"}]}
            return
        clocks = self.server.clocks
        clocks[batch.wire] = max(clocks[batch.wire], batch.form.get("clock", 0) + self.server.batch_seconds)
        for name, body in batch.requests.items():
            if batch.cancelled and admitted:
                batch.results[name] = None
                continue
            try:
                admitted[name] = self.server.admit(batch.wire, body, batch.headers, batched=True)
            except RejectedError as rejected:
                batch.results[name] = 400, rejection(batch.wire, str(rejected))
        for name, seen in reversed(admitted.items()):
            lost = seen.fault in ("expired", "timeout", "dropped")
            batch.results[name] = None if lost else self.server.respond(seen)
        if batch.wire == "responses":
            self._write_files(batch)

    def _write_files(self, batch):
        for name, result in batch.results.items():
            response = result and {"status_code": result[0], "body": result[1]}
            error = None if result else {"code": "batch_expired", "message": "The request expired."}
            kind = "output_file_id" if result and result[0] == 200 else "error_file_id"
            file = batch.form.setdefault(kind, f"file-{batch.id}-{kind}")
            line = json.dumps({"custom_id": name, "response": response, "error": error})
            self.files[file] = self.files.get(file, b"") + line.encode() + b"\n"

    def _describe(self, batch):
        batch.form.setdefault("clock", self.server.clocks[batch.wire])
        ended, size = batch.results is not None, len(batch.requests)
        if batch.wire == "messages":
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            return {
                "id": batch.id,
                "type": "message_batch",
                "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": {**counts, "succeeded" if ended else "processing": size},
                "results_url": f"{self.server.url}/v1/messages/batches/{batch.id}/results" if ended else None,
            }
        status = "in_progress" if not ended else "expired" if None in batch.results.values() else "completed"
        return {
            **batch.form,
            "id": batch.id,
            "object": "batch",
            "created_at": int(batch.created),
            "status": "failed" if "errors" in batch.form else status,
            "request_counts": {"total": size, "completed": size * ended, "failed": 0},
        }

    async def _list(self, request):
        wire = "messages" if "messages" in request.path else "responses"
        kept = [each for each in reversed(self.batches.values()) if each.wire == wire and not each.deleted]
        listed = [] if "after" in request.query else [self._describe(each) for each in kept]
        return web.json_response({"data": listed, "has_more": False})

    async def _delete(self, request):
        batch = self._find(request)
        require(batch.results is not None, "a batch in progress cannot be deleted")
        batch.deleted = True
        return web.json_response({"id": batch.id, "type": "message_batch_deleted"})

    async def _results(self, request):
        def outcome(result):
            if result is None:
                return {"type": "expired"}
            status, body = result
            return (
                {"type": "succeeded", "message": body}
                if status == 200
                else {"type": "errored", "error": body}
            )

        results = self._find(request).results.items()
        lines = [
            json.dumps({"custom_id": name, "result": outcome(result)}) + "\n" for name, result in results
        ]
        return web.Response(text="".join(lines), content_type="application/binary")

    async def _upload(self, request):
        form = await request.post()
        require(form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl"), "not a batch file")
        self.uploads += 1
        with form["file"].file as file:
            self.files[f"file-{self.uploads}"] = file.read()
        return web.json_response({"id": f"file-{self.uploads}", "object": "file", "purpose": "batch"})

    async def _download(self, request):
        if request.match_info["id"] not in self.files:
            raise web.HTTPNotFound
        return web.Response(body=self.files[request.match_info["id"]])

    async def _delete_file(self, request):
        if self.files.pop(request.match_info["id"], None) is None:
            raise web.HTTPNotFound
        return web.json_response({"id": request.match_info["id"], "object": "file", "deleted": True})
