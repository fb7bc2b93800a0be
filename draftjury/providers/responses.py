"""OpenAI's Responses API, with nothing stored at the provider."""

import re
from functools import cached_property

from draftjury.frozen import Json
from draftjury.providers.conversation import ConversationRoute, turns
from draftjury.providers.openai_batches import OpenAIBatches
from draftjury.providers.openai_sdk import BREAKPOINT, OpenAIRoute
from draftjury.providers.remote import present
from draftjury.providers.replies import at, items, joined_text, unfinished
from draftjury.providers.route import Batches, Prompt

_FIRST_WITH_BREAKPOINTS = (5, 6)


class ResponsesRoute(ConversationRoute, OpenAIRoute):
    accepts = ("effort", "temperature")
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    answer_field = "output"
    path = "/responses"
    price_table = "openai"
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

    def _schema(self, body: Json) -> object:
        return at(body, "text", "format", "schema")
