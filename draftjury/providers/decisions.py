"""OpenAI's Decisions API: a probability for each level of each question."""

from collections.abc import Mapping, Sequence

from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.conversation import parts
from draftjury.providers.faults import one_line
from draftjury.providers.openai_sdk import BREAKPOINT, OpenAIRoute
from draftjury.providers.remote import PREFLIGHT_QUESTION, PREFLIGHT_TEXT
from draftjury.providers.replies import at, envelope, in_level_order, items
from draftjury.providers.route import ScoredQuestion

_OPENING, _CLOSING = "Field `{name}`:\n<{name}-{code}>\n", "\n</{name}-{code}>\n\n"


class DecisionsRoute(OpenAIRoute):
    accepts = ()
    answer_field = "answers"
    path = "/decisions"
    price_table = "openai-decisions"

    @property
    def identity(self) -> Json:
        return {**self.settings.identity, "fence": _OPENING + _CLOSING}

    def preflight(self) -> Json:
        return {**self.body({}, [PREFLIGHT_QUESTION]), "input": PREFLIGHT_TEXT}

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
