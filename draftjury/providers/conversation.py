"""What the three chat protocols share: the turns of a prompt, and the reading of an answer."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from draftjury.frozen import Json
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.remote import PREFLIGHT_TEXT, RemoteRoute
from draftjury.providers.replies import answer_text, envelope, json_in
from draftjury.providers.route import Prompt, Token
from draftjury.providers.settings import RouteSettings

PREFLIGHT_TOKENS = 32
_OUTPUT_CAPS = {"high": 32_000, "xhigh": 64_000, "max": 64_000}
_LIKELY_THINKING = {"none": 0, "minimal": 100, "low": 400, "high": 3000, "xhigh": 6000, "max": 10_000}
_LIKELY_DRAFT = 3000
_LIKELY_FIELD = 35


class ConversationRoute(RemoteRoute):
    efforts: ClassVar[tuple[str, ...]] = ()
    usual_cap = 16_000

    def __init__(self, settings: RouteSettings, env: Mapping[str, str]) -> None:
        super().__init__(settings, env)
        self.effort = settings.effort
        self._check_effort(self.efforts)

    @abstractmethod
    def body(self, prompt: Prompt) -> Json: ...

    @abstractmethod
    def _answer(self, reply: Json) -> str:
        """All that the model wrote, if it finished normally."""

    @abstractmethod
    def _schema(self, body: Json) -> object: ...

    def preflight(self) -> Json:
        return self.capped(self.body(Prompt("", (), [PREFLIGHT_TEXT])), PREFLIGHT_TOKENS)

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
        fields = str(self._schema(body)).count("'type'")
        return (fields * _LIKELY_FIELD or _LIKELY_DRAFT) + _LIKELY_THINKING.get(self.effort or "", 1000)

    def _check_effort(self, allowed: Sequence[str]) -> None:
        if allowed and self.effort not in (None, *allowed):
            raise self._mistake(f"has an effort that its provider lacks. Use one of: {', '.join(allowed)}")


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


def _solid(texts: Sequence[str]) -> list[str]:
    """Providers refuse a part that is only white space, so such a text joins its neighbour."""
    joined: list[str] = []
    for text in filter(None, texts):
        if joined and (text.isspace() or joined[-1].isspace()):
            joined[-1] += text
        else:
            joined.append(text)
    return [text for text in joined if not text.isspace()]
