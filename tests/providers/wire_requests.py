"""Reads a request as each provider does, and rejects what its documentation says that it rejects."""

import json
import re
import time
from dataclasses import dataclass, field

from draftjury.providers.remote import PREFLIGHT_DIGIT, PREFLIGHT_TEXT

PATHS = {
    "/v1/messages": "messages",
    "/v1/responses": "responses",
    "/v1/chat/completions": "chat",
    "/v1/decisions": "decisions",
    "/v1/systemone": "systemone",
}
FIELDS = {
    "messages": "model max_tokens system messages output_config metadata service_tier stream",
    "responses": "model input instructions reasoning text max_output_tokens store truncation temperature"
    " prompt_cache_options prompt_cache_key service_tier stream",
    "decisions": "model input questions prompt_cache_options prompt_cache_key",
    "systemone": "model state questions",
}
ANTHROPIC_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const"),
    *("description", "title", "anyOf", "$ref", "$defs"),
}
MOST_ANTHROPIC_PROPERTIES = 68
_EDGE = re.compile(r"(?<=</rubric>\n\n)|(?=<draft-\w{24}>\n)|(?<=<draft-\w{24}>\n)|(?=\n</draft-\w{24}>)")


class RejectedError(Exception):
    pass


@dataclass
class Seen:
    wire: str
    body: dict
    headers: dict
    batched: bool
    text: str = ""
    """Every text in the request."""
    parts: list = field(default_factory=list)
    """The texts of the first user message. One that came as a string is cut at its fences."""
    reasks: int = 0
    schema: dict | None = None
    questions: dict = field(default_factory=dict)
    """The number of levels, by name."""
    prefix: str = ""
    ttl: str | None = None
    fault: str | None = None
    cache_read: int = 0
    cache_write: int = 0
    output_tokens: int = 0
    started: float = field(default_factory=time.monotonic)
    finished: float | None = None

    @property
    def model(self):
        return self.body["model"]

    @property
    def input_tokens(self):
        return tokens(self.text, self.model)

    @property
    def preflight(self):
        return len(self.parts) == 1 and self.parts[0] in (PREFLIGHT_TEXT, PREFLIGHT_DIGIT)

    @property
    def draft(self):
        """The last part that is more than a fence."""
        return next((part for part in reversed(self.parts) if len(part.split()) > 2), self.parts[-1])


def tokens(text, model=""):
    return int(len(text) / (2.5 if model.startswith("claude") else 4)) + 1


def require(condition, message):
    if not condition:
        raise RejectedError(message)


def parse(wire, body, headers, *, batched):
    seen = Seen(wire, body, {name.lower(): value for name, value in headers.items()}, batched)
    require(isinstance(body.get("model"), str), "model: field required")
    if wire in FIELDS:
        unknown = set(body) - set(FIELDS[wire].split())
        require(not unknown, f"unknown parameters: {sorted(unknown)}")
    require(not (batched and body.get("stream")), "stream is not supported in a batch")
    READERS[wire](seen, body)
    return seen


def _read_messages(seen, messages, part_types):
    require(messages and messages[-1]["role"] == "user", "the conversation must end with a user message")
    for message in messages:
        content = message["content"]
        parts = [{"type": part_types[0], "text": content}] if isinstance(content, str) else content
        for part in parts:
            require(part["type"] in part_types and part["text"].strip(), "text blocks must be non-empty")
            seen.text += part["text"]
            if mark := part.get("cache_control") or part.get("prompt_cache_breakpoint"):
                seen.prefix, seen.ttl = seen.text, mark.get("ttl")
        if message["role"] == "user" and not seen.parts:
            texts = _EDGE.split(content) if isinstance(content, str) else [part["text"] for part in parts]
            seen.parts = list(filter(None, texts))
        seen.reasks += message["role"] == "assistant"


def _nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in [*children, *schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
        yield from _nodes(child)


def _read_schema(seen, schema):
    seen.schema = schema
    for node in _nodes(schema):
        if node.get("type") == "object":
            require(node.get("additionalProperties") is False, "additionalProperties must be false")
            all_required = set(node.get("required", ())) == set(node["properties"])
            require(all_required or seen.wire == "messages", "every property must be required")
        if seen.wire == "messages":
            require(set(node) <= ANTHROPIC_KEYWORDS, f"unsupported: {set(node) - ANTHROPIC_KEYWORDS}")
            require(node.get("minItems", 0) <= 1, "minItems must be 0 or 1")


def _messages(seen, body):
    require("anthropic-version" in seen.headers, "anthropic-version: header is required")
    require(body.get("max_tokens", 0) > 0, "max_tokens: field required")
    require(all(each["role"] != "system" for each in body["messages"]), "unexpected role: system")
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    _read_messages(seen, system + body["messages"], ["text"])
    seen.ttl = seen.ttl or "5m"
    require(seen.ttl in ("5m", "1h"), "cache_control.ttl: must be 5m or 1h")
    config = body.get("output_config", {})
    require(config.get("effort", "low") in ("low", "medium", "high", "xhigh", "max"), "effort: invalid")
    if "format" in config:
        _read_schema(seen, config["format"]["schema"])
        size = sum(len(node.get("properties", ())) for node in _nodes(seen.schema))
        require(size <= MOST_ANTHROPIC_PROPERTIES, "The compiled grammar is too large")
    else:
        _read_written_schema(seen)


def _read_written_schema(seen):
    if "JSON Schema:\n" in seen.text:
        seen.schema = json.JSONDecoder().raw_decode(seen.text.partition("JSON Schema:\n")[2])[0]


def _openai_input(seen, body):
    messages = body["input"]
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    _read_messages(seen, messages, ["input_text"])
    options = body.get("prompt_cache_options", {})
    if options or seen.prefix:
        require(not seen.model.startswith(("gpt-4", "gpt-5.4", "gpt-5.5")), "explicit caching is unsupported")
    if options.get("mode") != "explicit":
        seen.prefix = "" if seen.model.startswith(("gpt-4", "gpt-5.4", "gpt-5.5")) else seen.text
    seen.ttl = seen.ttl or options.get("ttl", "30m")
    require(seen.ttl in ("30m", "12h"), "ttl: must be 30m or 12h")


def _responses(seen, body):
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens: must be at least 16")
    effort = body.get("reasoning", {}).get("effort")
    require("temperature" not in body or effort == "none", "temperature is unsupported with reasoning")
    require(seen.model != "gpt-6.1-sol" or effort not in ("none", "minimal"), "unsupported effort")
    _openai_input(seen, body)
    if form := body.get("text", {}).get("format"):
        require(form.get("name") and form.get("strict"), "text.format needs a name")
        _read_schema(seen, form["schema"])


def _chat(seen, body):
    require(0 <= body.get("top_logprobs", 0) <= 20, "top_logprobs: must be at most 20")
    require("top_logprobs" not in body or body.get("logprobs"), "top_logprobs needs logprobs")
    _read_messages(seen, body["messages"], ["text"])
    seen.prefix = ""
    form = body.get("response_format", {})
    require(form.get("type") != "json_object" or "json" in seen.text.lower(), "messages must mention JSON")
    if form.get("type") == "json_schema":
        _read_schema(seen, form["json_schema"]["schema"])
    else:
        _read_written_schema(seen)


def _decisions(seen, body):
    require(seen.model == "gpt-6-luna", "only gpt-6-luna is supported")
    require(1 <= len(body["questions"]) <= 400, "ask 1 to 400 questions")
    _openai_input(seen, body)
    for question in body["questions"]:
        require(all(level["label"] for level in question["levels"]), "each level needs a label")
        _read_question(seen, question["name"], question, question["levels"])


def _systemone(seen, body):
    state = body["state"]
    seen.parts = [state] if isinstance(state, str) else list(state.values())
    seen.text = "".join(seen.parts)
    lifted = seen.headers.get("typesafe-danger-zone-long-context") == "true"
    require(tokens(seen.text) <= (262_000 if lifted else 32_000), "max_tokens_exceeded")
    for name, question in body["questions"].items():
        _read_question(seen, name, question, question["criteria"])


def _read_question(seen, name, question, levels):
    require(question["type"] == "score" and 2 <= len(levels) <= 10, "a score takes 2 to 10 levels")
    seen.questions[name] = len(levels)
    seen.text += question["instructions"] + json.dumps(levels)


READERS = {
    "messages": _messages,
    "responses": _responses,
    "chat": _chat,
    "decisions": _decisions,
    "systemone": _systemone,
}
