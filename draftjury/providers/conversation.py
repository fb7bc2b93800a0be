"""What the three chat protocols share: the turns of a prompt, and the reading of an answer."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from draftjury.frozen import Json
from draftjury.providers.calls import CallError, Remedy, UnsuitedError, UnusableReplyError
from draftjury.providers.remote import PREFLIGHT_DIGIT, PREFLIGHT_TEXT, RemoteRoute, present
from draftjury.providers.replies import answer_text, at, envelope, json_in
from draftjury.providers.route import Prompt, Token
from draftjury.providers.settings import JsonMode, RouteSettings

PREFLIGHT_TOKENS = 32
SCHEMA_REQUEST = "\n\nYour reply must be one JSON object that fits this JSON Schema:\n"
_OUTPUT_CAPS = {"high": 32_000, "xhigh": 64_000, "max": 64_000}
_LIKELY_THINKING = {"none": 0, "minimal": 100, "low": 400, "high": 3000, "xhigh": 6000, "max": 10_000}
_LIKELY_DRAFT = 3000
_LIKELY_FIELD = 35
_USUAL_LIST = 12


class ConversationRoute(RemoteRoute):
    efforts: ClassVar[tuple[str, ...]] = ()
    usual_cap = 16_000

    def __init__(self, settings: RouteSettings, env: Mapping[str, str]) -> None:
        super().__init__(settings, env)
        self.effort = settings.effort
        self.json_mode: JsonMode = settings.json_mode or "schema"
        self._check_effort(self.efforts)

    @abstractmethod
    def body(self, prompt: Prompt) -> Json: ...

    @abstractmethod
    def _answer(self, reply: Json) -> str:
        """All that the model wrote, if it finished normally."""

    @abstractmethod
    def _schema(self, body: Json) -> Json | None:
        """The schema that the server is asked to enforce."""

    @property
    def additions(self) -> Json:
        return {} if self.json_mode == "schema" else {"schema_request": SCHEMA_REQUEST}

    def preflight(self, like: Json) -> Json:
        if like.get("logprobs"):
            return self.body(Prompt("", (), [PREFLIGHT_DIGIT], logprobs=True))
        body = self.body(Prompt("", (), [PREFLIGHT_TEXT], self._schema(like) or self._written_schema(like)))
        return self.capped(body, PREFLIGHT_TOKENS)

    def check_preflight(self, body: Json, reply: str) -> CallError | None:
        try:
            if body.get("logprobs"):
                self.tokens(reply)
        except UnusableReplyError as error:
            if isinstance(error, UnsuitedError):
                return CallError(str(error), Remedy.STOP)
        return super().check_preflight(body, reply)

    def _system(self, prompt: Prompt) -> str:
        is_written = prompt.schema and self.json_mode != "schema"
        return prompt.system + SCHEMA_REQUEST + json.dumps(prompt.schema) if is_written else prompt.system

    def _written_schema(self, body: Json) -> Json | None:
        """The schema that `_system` put into the prompt."""
        system = body.get("system") or at(body, "messages", 0, "content")
        written = system.partition(SCHEMA_REQUEST)[2] if isinstance(system, str) else ""
        return dict(json.loads(written)) if written else None

    def text(self, reply: str) -> str:
        return answer_text(self._answer(self._envelope(reply)), is_draft=True)

    def json_text(self, reply: str) -> str:
        return json_in(answer_text(self._answer(self._envelope(reply))))

    def tokens(self, reply: str) -> Sequence[Token]:
        raise self._mistake('gives no log-probabilities. Use provider = "compatible" for them')

    def _envelope(self, reply: str) -> Json:
        found = envelope(reply)
        if self._error_in(found) or found.get(self.answer_field) is None:
            raise UnusableReplyError("the reply is not a model's answer")
        return found

    def _output_cap(self) -> int:
        return self.settings.max_output_tokens or _OUTPUT_CAPS.get(self.effort or "", self.usual_cap)

    def _side_text(self, body: Json) -> object:
        return self._schema(body) or ""

    def _likely_output(self, body: Json) -> int:
        fields = _fields(self._schema(body) or self._written_schema(body))
        return (fields * _LIKELY_FIELD or _LIKELY_DRAFT) + _LIKELY_THINKING.get(self.effort or "", 1000)

    def _check_effort(self, allowed: Sequence[str]) -> None:
        if allowed and self.effort not in (None, *allowed):
            raise self._mistake(f"has an effort that its provider lacks. Use one of: {', '.join(allowed)}")


def _fields(schema: Json | None) -> int:
    """The values that an answer is likely to hold. A list of objects is taken to be half full."""
    if not schema:
        return 0
    entries = schema.get("maxItems", _USUAL_LIST) // 2 if at(schema, "items", "type") == "object" else 1
    inner = sum(map(_fields, schema.get("properties", {}).values())) + entries * _fields(schema.get("items"))
    return 1 + inner


def turns(prompt: Prompt, part_type: str, breakpoint_: Json) -> list[Json]:
    """The messages after the system prompt. `breakpoint_` is added to the last shared part."""
    messages = [{"role": "user", "content": parts(prompt.shared, prompt.variable, part_type, breakpoint_)}]
    for turn in prompt.rejected:
        answer = turn.answer.strip() or "(nothing)"
        messages += [{"role": "assistant", "content": answer}, {"role": "user", "content": turn.correction}]
    return messages


def parts(shared: Sequence[str], variable: Sequence[str], part_type: str, breakpoint_: Json) -> list[Json]:
    fixed, changing = (
        [{"type": part_type, "text": text} for text in _solid(each)] for each in (shared, variable)
    )
    if fixed:
        fixed[-1].update(breakpoint_)
    return fixed + changing


def remarked(messages: Sequence[Json], field: str, mark: Json | None) -> list[Json]:
    """The messages with another cache breakpoint in place of theirs, or with none."""

    def content(parts: str | list[Json]) -> str | list[Json]:
        if isinstance(parts, str):
            return parts
        return [present({**part, field: mark}) if field in part else part for part in parts]

    return [{**message, "content": content(message["content"])} for message in messages]


def _solid(texts: Sequence[str]) -> list[str]:
    """Providers refuse a part that is only white space, so such a text joins its neighbour."""
    joined: list[str] = []
    for text in filter(None, texts):
        if joined and (text.isspace() or joined[-1].isspace()):
            joined[-1] += text
        else:
            joined.append(text)
    return [text for text in joined if not text.isspace()]
