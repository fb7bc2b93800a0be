"""OpenAI's Responses, Batch and Decisions APIs. Nothing is stored at the provider."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.providers.calls import CallError, UnusableReplyError, batch_gave_up, one_line
from draftjury.providers.connections import custom_headers, http_client
from draftjury.providers.conversation import ConversationRoute, parts, remarked, turns
from draftjury.providers.remote import (
    PREFLIGHT_TEXT,
    RemoteRoute,
    encode,
    json_lines,
    post,
    present,
    unstreamed,
)
from draftjury.providers.replies import at, count, envelope, in_level_order, items, joined_text, unfinished
from draftjury.providers.route import Batches, BatchStatus, Prompt, ScoredQuestion

BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}

_FIRST_WITH_BREAKPOINTS = (5, 6)

_ENDPOINT = "/v1/responses"
_ENDED = ("completed", "expired", "cancelled", "failed")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "error")
_DAY = 24 * 3600

_OPENING, _CLOSING = "Field `{name}`:\n<{name}-{code}>\n", "\n</{name}-{code}>\n\n"


class OpenAIRoute(RemoteRoute):
    path: ClassVar[str]
    default_address = "https://api.openai.com/v1"
    key_variable: str | None = "OPENAI_API_KEY"

    def _connect(self) -> Any:
        import openai

        client = openai.AsyncOpenAI(
            api_key=self._key or "unused",
            base_url=self.address + "/v1" * (self.address.count("/") == 2),
            timeout=self.settings.timeout,
            max_retries=0,
            default_headers=custom_headers("OPENAI_CUSTOM_HEADERS", self._account, openai.omit, self._key),
            http_client=http_client(self._proxy, openai.DefaultAioHttpClient),
        )
        # The SDK fills these from OPENAI_* variables, which are not meant for anyone else's server.
        client.organization = self._account.get("OPENAI_ORG_ID")
        client.project = self._account.get("OPENAI_PROJECT_ID")
        client.admin_api_key = None
        return client

    @property
    def _headers(self) -> Json:
        import openai

        return {} if self._key else {"Authorization": openai.omit}

    async def _post(self, body: Json) -> str:
        return await post(self.client, self.path, encode(body), **self._headers)

    async def _streamed(self, body: Json, join: Callable[[AsyncIterator[Json]], Awaitable[Json]]) -> str:
        """The events come as plain JSON, since making a model of each token's would treble the work."""
        import openai

        stream = await self.client.post(
            self.path,
            body={**body, "stream": True},
            cast_to=object,
            options={"headers": self._headers},
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with stream:
            if (whole := await unstreamed(stream.response)) is not None:
                return whole
            try:
                return json.dumps(await join(stream))
            except openai.APIError as error:
                if error.body is None:
                    raise
                return json.dumps({"error": error.body})

    def _translate(self, error: Exception) -> CallError | None:
        import openai

        if not isinstance(error, openai.APIStatusError):
            return None
        return self.refusal(error.status_code, error.response.text, error.response.headers)


class ResponsesRoute(ConversationRoute, OpenAIRoute):
    accepts = ("effort", "temperature")
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    answer_field = "output"
    path = "/responses"
    price_table = "openai"
    marks_cache = True
    cap_field = "max_output_tokens"

    @cached_property
    def batches(self) -> Batches:
        return OpenAIBatches(self)

    def body(self, prompt: Prompt) -> Json:
        explicit = self._has_breakpoints
        system = [{"role": "developer", "content": prompt.system}] if prompt.system else []
        form = prompt.schema and {
            "type": "json_schema",
            "name": "answer",
            "strict": True,
            "schema": prompt.schema,
        }
        return self._with_extras(
            {
                "model": self.model,
                "input": system + turns(prompt, "input_text", BREAKPOINT if explicit else {}),
                "max_output_tokens": self._output_cap(),
                "reasoning": present({"effort": self.effort}),
                "temperature": self.settings.temperature,
                "text": present({"format": form}),
                # Left implicit, the breakpoint would follow the draft: a write each time, and never a read.
                "prompt_cache_options": {"mode": "explicit"} if explicit else None,
                "store": False,
            }
        )

    @cached_property
    def _has_breakpoints(self) -> bool:
        version = re.search(r"gpt-(\d+)(?:\.(\d+))?", self.model)
        return version is not None and (int(version[1]), int(version[2] or 0)) >= _FIRST_WITH_BREAKPOINTS

    def _answer(self, reply: Json) -> str:
        if reply.get("status") != "completed":
            raise unfinished(at(reply, "incomplete_details", "reason") or reply.get("status"))
        messages = [each for each in items(reply, "output") if at(each, "type") == "message"]
        final = [each for each in messages if each.get("phase") in (None, "final_answer")]
        content = [part for message in final for part in items(message, "content")]
        for part in content:
            if at(part, "type") == "refusal":
                raise unfinished("refusal", part.get("refusal"))
        return joined_text(content, "output_text")

    def _schema(self, body: Json) -> Any:
        return at(body, "text", "format", "schema")

    async def _stream(self, body: Json) -> str:
        return await self._streamed(body, _last_response)


async def _last_response(events: AsyncIterator[Json]) -> Json:
    async for event in events:
        if at(event, "type") in _LAST_EVENTS:
            return event.get("response") or {"error": event}
    raise ConnectionAbortedError


@dataclass(frozen=True)
class OpenAIBatches:
    route: RemoteRoute
    least_sharing = 2

    def body(self, body: Json, *, cached: bool) -> Json:
        return body if cached else {**body, "input": remarked(body["input"], "prompt_cache_breakpoint", None)}

    def line(self, request_id: str, body: Json) -> bytes:
        return encode({"custom_id": request_id, "method": "POST", "url": _ENDPOINT, "body": body})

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
            for line in json_lines(content):
                yield str(line.get("custom_id")), self._outcome(line)

    async def cancel(self, batch: str) -> None:
        async with self.route.calling() as client:
            await client.batches.cancel(batch)

    async def discard(self, batch: str) -> None:
        import openai

        found = await self._retrieve(batch)
        for file in filter(None, map(found.get, ("output_file_id", "error_file_id", "input_file_id"))):
            async with self.route.calling() as client:
                with suppress(openai.NotFoundError):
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


class DecisionsRoute(OpenAIRoute):
    accepts = ()
    answer_field = "answers"
    path = "/decisions"
    price_table = "openai-decisions"
    marks_cache = True

    @property
    def additions(self) -> Json:
        return {"fence": _OPENING + _CLOSING}

    def preflight(self, like: Json) -> Json:
        return {**like, "input": PREFLIGHT_TEXT}

    def body(self, state: Mapping[str, str], questions: Sequence[ScoredQuestion]) -> Json:
        texts = [part for name, text in state.items() for part in _fenced(name, text)]
        return self._with_extras(
            {
                "model": self.model,
                "input": [
                    {"role": "user", "content": parts(texts[:-3], texts[-3:], "input_text", BREAKPOINT)}
                ],
                "questions": [_question(question) for question in questions],
                "prompt_cache_options": {"mode": "explicit"},
            }
        )

    def probabilities(self, reply: str) -> dict[str, tuple[float, ...]]:
        found = {}
        for answer in items(envelope(reply), "answers"):
            name = str(at(answer, "name"))
            if at(answer, "type") == "refusal":
                raise UnusableReplyError(f'the model refused the question "{one_line(name)}"')
            if name in found:
                raise UnusableReplyError(f'the question "{one_line(name)}" was answered twice')
            levels = [(at(each, "value"), at(each, "probability")) for each in items(answer, "probabilities")]
            found[name] = in_level_order(name, levels)
        return found


def _fenced(name: str, text: str) -> list[str]:
    """The input is plain text, so each field is closed by a code that its own text cannot hold."""
    code = hash_text(text)[:24]
    return [_OPENING.format(name=name, code=code), text, _CLOSING.format(name=name, code=code)]


def _question(question: ScoredQuestion) -> Json:
    levels = [{"label": str(level), "description": text} for level, text in enumerate(question.levels)]
    return {"type": "score", "name": question.name, "instructions": question.instructions, "levels": levels}
