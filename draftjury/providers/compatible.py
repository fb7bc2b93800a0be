"""Chat Completions, as OpenAI-compatible servers speak it, with the defaults that well-known hosts need."""

import json
import math
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any
from urllib.parse import urlsplit

from draftjury.frozen import Json
from draftjury.providers.calls import (
    CallError,
    PromptCutError,
    Remedy,
    UnsuitedError,
    UnusableReplyError,
    Usage,
    one_line,
)
from draftjury.providers.conversation import ConversationRoute, turns
from draftjury.providers.openai import OpenAIRoute
from draftjury.providers.prices import is_context_size, likely_tokens, prompt_text
from draftjury.providers.remote import present, same_model
from draftjury.providers.replies import at, count, envelope, is_number, items, joined_text, unfinished
from draftjury.providers.route import Billing, Joined, Prompt, Token
from draftjury.providers.settings import JsonMode, RouteSettings
from draftjury.providers.thinking import thinking_spans, without_thinking

_OLLAMA_PORT = 11434
_OLLAMA_FINGERPRINT = "fp_ollama"
_OLLAMA_CONTEXT = "ollama_context_length"
_CONTEXT_SLACK = 4
_NO_COMPRESSION = {"id": "context-compression", "enabled": False}
_HOST_NAMES = {"googlevertex": "google"}

_NORMAL_ENDS = ("stop", "eos", "eos_token", "end_turn")
_THINKING_FIELDS = ("reasoning", "reasoning_content")
_END_TOKEN = re.compile(r"</s>|<eos>|\[EOS\]|<end_of_turn>|<turn\|>|<[|｜][\w▁]+[|｜]>")
_THOUGHT_FIRST = 'the model thought before it answered. Turn its thinking off, as with effort = "none"'
_LOGPROB_ADVICE = 'Use a server and model that give them, or set kind = "evidence"'
_LOGPROB_TOKENS = 8
_ALTERNATIVES = 20
_SMALLEST_CAP = 256


@dataclass(frozen=True)
class Host:
    key_variable: str | None = None
    json_mode: JsonMode = "schema"
    cap_field: str = "max_tokens"
    output_cap: int = 16_000
    efforts: tuple[str, ...] = ()


# A local server's context is often small, and some refuse a request whose cap would not fit in it.
UNKNOWN = Host(output_cap=8192)
OPENROUTER = Host("OPENROUTER_API_KEY")
_BY_NAME = {
    "openrouter.ai": OPENROUTER,
    "api.z.ai": Host("ZAI_API_KEY", json_mode="object", output_cap=32_000, efforts=("low", "high", "max")),
    "generativelanguage.googleapis.com": Host("GEMINI_API_KEY"),
    "api.openai.com": Host(cap_field="max_completion_tokens"),
}


def host_at(address: str) -> Host:
    parts = urlsplit(address)
    # A host's usual key is sent by default only over TLS.
    if parts.scheme == "https" and parts.hostname in _BY_NAME:
        return _BY_NAME[parts.hostname]
    return UNKNOWN


class ChatCompletionsRoute(ConversationRoute, OpenAIRoute):
    accepts = ("host", "effort", "temperature", "json_mode", "token_cap_field")
    answer_field = "choices"
    path = "/chat/completions"
    price_table = None

    def __init__(self, settings: RouteSettings, env: Mapping[str, str]) -> None:
        super().__init__(settings, env)
        if settings.base_url is None:
            raise self._mistake('has no "base_url". Add the server\'s, such as "http://127.0.0.1:8080/v1"')
        self._host = host_at(settings.base_url)
        self._check_effort(self._host.efforts)
        self.json_mode = settings.json_mode or self._host.json_mode
        if self._host is OPENROUTER and settings.host is None:
            raise self._mistake(
                'has no "host", and OpenRouter\'s hosts serve one model differently. '
                'Pin one from the model\'s page, such as host = "deepinfra"'
            )
        self._routed = settings.host is not None
        self.key_variable = self._host.key_variable
        self.cap_field: str = settings.token_cap_field or self._host.cap_field
        self.usual_cap = self._host.output_cap
        self._is_ollama = urlsplit(self.address).port == _OLLAMA_PORT
        self._loaded_context = 0

    @property
    def additions(self) -> Json:
        return {"json_mode": self.json_mode, **super().additions}

    def body(self, prompt: Prompt) -> Json:
        system = self._system(prompt)
        messages = [{"role": "system", "content": system}] * bool(system) + self._turns(prompt)
        return self._with_extras(
            {
                "model": self.model,
                "messages": messages,
                self.cap_field: self._cap(prompt, messages),
                "temperature": self.settings.temperature,
                "response_format": prompt.schema and self._response_format(prompt.schema),
                **({"logprobs": True, "top_logprobs": _ALTERNATIVES} if prompt.logprobs else {}),
                **(self._routing() if self._routed else {"reasoning_effort": self.effort}),
            }
        )

    def _turns(self, prompt: Prompt) -> list[Json]:
        """Ollama makes a message of each part, and drops whole messages from the front of a long prompt.

        So no server is sent parts, and Ollama is sent a rejected answer inside the one message too.
        """
        first, *later = turns(prompt, "text", {})
        parts = [part["text"] for part in first["content"]]
        if self._is_ollama:
            parts += [f"\n\nYou answered:\n{turn.answer}\n\n{turn.correction}" for turn in prompt.rejected]
        return [{"role": "user", "content": Joined(parts)}, *([] if self._is_ollama else later)]

    async def send(self, body: Json) -> str:
        reply = await super().send(body)
        if envelope(reply).get("system_fingerprint") != _OLLAMA_FINGERPRINT:
            return reply
        self._loaded_context = self._loaded_context or await self._ollama_context()
        # Kept with the reply, so that a cut is still seen when the reply is read again.
        return json.dumps({**envelope(reply), _OLLAMA_CONTEXT: self._loaded_context})

    async def _ollama_context(self) -> int:
        """Ollama cuts a prompt without a word, but its own API gives the context that it loaded."""
        with suppress(CallError):
            async with self.calling() as client:
                address, options = f"{self.address.removesuffix('/v1')}/api/ps", {"headers": self._headers}
                loaded = await client.get(address, cast_to=object, options=options)
            models = items(loaded, "models")
            # Models with the same weights are loaded once, under the first one's name.
            ours = [each for each in models if same_model(self.model, str(at(each, "name")))] or models
            return max((count(each, "context_length") for each in ours), default=0)
        return 0

    async def _stream(self, body: Json) -> str:
        return await self._streamed({**body, "stream_options": {"include_usage": True}}, _joined_chunks)

    def receipt(self, reply: str, *, batched: bool) -> Billing:
        found = envelope(reply)
        self._is_ollama |= found.get("system_fingerprint") == _OLLAMA_FINGERPRINT
        host = found.get("provider") if self._routed else None
        return replace(
            super().receipt(reply, batched=batched),
            host=host if isinstance(host, str) else None,
            context=count(found, _OLLAMA_CONTEXT) or None,
        )

    def check(self, body: Json, receipt: Billing) -> None:
        if receipt.host and _host_name(receipt.host) != _host_name(str(self.settings.host)):
            raise CallError(
                f'the host "{one_line(receipt.host)}" answered in place of "{self.settings.host}". '
                "If that is the one you want, set host to its name",
                Remedy.FAIL,
            )
        super().check(body, receipt)
        # Ollama also drops the start of a prompt to make room for the answer.
        used = receipt.usage.input_tokens + receipt.usage.output_tokens if receipt.usage else 0
        if receipt.context and used >= receipt.context - _CONTEXT_SLACK:
            raise PromptCutError(f"with the answer it filled a context of {receipt.context:,} tokens")

    def tokens(self, reply: str) -> Sequence[Token]:
        choice = self._choice(self._envelope(reply), ends=(*_NORMAL_ENDS, "length"))
        tokens = [_token(each) for each in items(choice, "logprobs", "content")]
        while tokens and _END_TOKEN.fullmatch(tokens[-1].text):
            tokens.pop()
        listed, content = "".join(token.text for token in tokens), at(choice, "message", "content")
        said = content if isinstance(content, str) else joined_text(items(content), "text")
        spans, ends = thinking_spans(listed), accumulate(len(token.text) for token in tokens)
        answer = [
            token
            for token, end in zip(tokens, ends, strict=True)
            if not any(start < end <= stop for start, stop in spans)
        ]
        # A server may take the thinking, or its tags, out of the answer and still list those tokens.
        apart = any(at(choice, "message", name) for name in _THINKING_FIELDS) or bool(items(content))
        if spans or apart or thinking_spans(said):
            kept = "".join(token.text for token in answer).strip()
            visible = without_thinking(said).strip()
            if not visible or (tokens and kept != visible):
                raise UnsuitedError(_THOUGHT_FIRST)
        if not tokens and not said.strip():
            raise UnusableReplyError("the reply was empty")
        if not tokens:
            raise UnsuitedError(f"the reply has no log-probabilities. {_LOGPROB_ADVICE}")
        return answer

    def _cap(self, prompt: Prompt, messages: list[Json]) -> int:
        if self.settings.max_output_tokens is not None:
            return self.settings.max_output_tokens
        if prompt.logprobs:
            return _LOGPROB_TOKENS
        if self.settings.context_tokens is None:
            return self._output_cap()
        used = likely_tokens(prompt_text({"messages": messages})) * 5 // 4
        return max(_SMALLEST_CAP, min(self._output_cap(), self.settings.context_tokens - used))

    def _response_format(self, schema: Json) -> Json | None:
        return {
            "schema": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
            "object": {"type": "json_object"},
        }.get(self.json_mode)  # type: ignore[return-value]

    def _routing(self) -> Json:
        """Left alone, OpenRouter changes host, drops parameters and trims the middle of a long prompt."""
        plugins = items(self.settings.extra_body, "plugins")
        return {
            "provider": {"only": [self.settings.host], "allow_fallbacks": False, "require_parameters": True},
            "transforms": [],
            "plugins": [
                *(each for each in plugins if at(each, "id") != _NO_COMPRESSION["id"]),
                _NO_COMPRESSION,
            ],
            "reasoning": self.effort and {"effort": self.effort},
        }

    def _answer(self, reply: Json) -> str:
        content = at(self._choice(reply, ends=_NORMAL_ENDS), "message", "content")
        return content if isinstance(content, str) else joined_text(items(content), "text")

    def _choice(self, reply: Json, *, ends: Sequence[str]) -> object:
        choice = at(reply, "choices", 0)
        if refusal := at(choice, "message", "refusal"):
            raise unfinished("refusal", refusal)
        if at(choice, "finish_reason") not in ends:
            raise unfinished(at(choice, "finish_reason"))
        return choice

    def _error_in(self, reply: Json) -> object:
        ending = at(reply, "choices", 0, "finish_reason")
        broke = (
            {"message": f"generation ended with {ending}"} if ending in ("error", "network_error") else None
        )
        return reply.get("error") or at(reply, "choices", 0, "error") or broke

    def _usage(self, reply: Json) -> Usage:
        usage = reply.get("usage")
        given, read = count(usage, "prompt_tokens"), count(usage, "prompt_tokens_details", "cached_tokens")
        # Some servers leave thinking out of the completion, and some leave cached tokens out of the prompt.
        output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - given)
        read = read or count(reply, "timings", "cache_n")
        given += read if read > given else 0
        written = min(given - read, count(usage, "prompt_tokens_details", "cache_write_tokens"))
        return Usage(
            input_tokens=given, cache_read_tokens=read, cache_write_tokens=written, output_tokens=output
        )

    def _cost(self, reply: Json, usage: Usage, batched: bool) -> float | None:
        listed = self.price(usage, batched=batched)
        if not self._routed or self.settings.price is not None:
            return listed
        # OpenRouter's price depends on the host, so its own figure is better than a table's.
        charged, own_key = _amount(reply, "cost"), at(reply, "usage", "is_byok")
        upstream = _amount(reply, "cost_details", "upstream_inference_cost")
        # With the user's own key at the host, OpenRouter charges only a fee, and the host bills the rest.
        if own_key or (own_key is None and upstream > charged):
            return None if not upstream and listed is None else charged + (upstream or listed or 0)
        return charged or listed

    def _was_cut(self, text: str, counted: int) -> bool:
        return (self._is_ollama and is_context_size(counted)) or super()._was_cut(text, counted)

    def _schema(self, body: Json) -> Any:
        return at(body, "response_format", "json_schema", "schema")


async def _joined_chunks(chunks: AsyncIterator[Json]) -> Json:
    """The SDK's own joiner copies the whole reply for each chunk, which takes minutes on a long one."""
    reply: Json = {}
    choice: Json = {}
    texts: dict[str, list[str]] = {}
    tokens: list[Json] = []
    async for chunk in chunks:
        reply |= present(chunk)
        choice |= present(latest := at(chunk, "choices", 0) or {})
        tokens += items(latest, "logprobs", "content")
        for name in ("content", "refusal", *_THINKING_FIELDS):
            if isinstance(text := at(latest, "delta", name), str):
                texts.setdefault(name, []).append(text)
    if "finish_reason" not in choice:
        raise ConnectionAbortedError
    message = {name: "".join(pieces) for name, pieces in texts.items()}
    whole = {**choice, "delta": None, "message": message, "logprobs": {"content": tokens} if tokens else None}
    return {**reply, "choices": [present(whole)]}


def _host_name(name: str) -> str:
    """OpenRouter is asked for "novita/fp8", and answers as "NovitaAI"."""
    letters = re.sub("[^a-z]", "", name.partition("/")[0].lower()).removesuffix("ai")
    return _HOST_NAMES.get(letters, letters)


def _amount(reply: Json, *path: str) -> float:
    found = at(reply, "usage", *path)
    return float(found) if is_number(found) and 0 < found < math.inf else 0


def _token(listed: object) -> Token:
    text = at(listed, "token")
    if not isinstance(text, str):
        raise UnusableReplyError("the reply's log-probabilities are malformed")
    alternatives = [(at(each, "token"), at(each, "logprob")) for each in items(listed, "top_logprobs")]
    if not alternatives:
        raise UnsuitedError(f"the reply's log-probabilities list no alternatives. {_LOGPROB_ADVICE}")
    if text not in (each for each, _ in alternatives):
        alternatives.append((text, at(listed, "logprob")))
    # JSON has no minus infinity, so a token of no chance comes as null.
    possible = [(each, logprob) for each, logprob in alternatives if logprob is not None]
    if not all(isinstance(each, str) and is_number(logprob) and logprob < 0.01 for each, logprob in possible):
        raise UnusableReplyError("a log-probability is positive or not a number")
    return Token(text, possible)
