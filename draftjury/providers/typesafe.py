"""TypeSafe's System One API, which serves Jev."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from draftjury.frozen import Json
from draftjury.providers.calls import CallError, UnusableReplyError
from draftjury.providers.connections import http_client
from draftjury.providers.remote import PREFLIGHT_TEXT, RemoteRoute
from draftjury.providers.replies import at, envelope, in_level_order
from draftjury.providers.route import ScoredQuestion

_USUAL_CONTEXT, _LONG_CONTEXT = 32_000, 262_000
_LONG_CONTEXT_HEADER = {"TypeSafe-Danger-Zone-Long-Context": "true"}


class SystemOneRoute(RemoteRoute):
    accepts = ("long_context",)
    answer_field = "answers"
    default_address = "https://api.typesafe.ai"
    key_variable = "TYPESAFE_API_KEY"
    price_table = "typesafe"

    def preflight(self, like: Json) -> Json:
        return {**like, "state": {"draft": PREFLIGHT_TEXT}}

    def body(self, state: Mapping[str, str], questions: Sequence[ScoredQuestion]) -> Json:
        asked = {
            each.name: {"type": "score", "instructions": each.instructions, "criteria": list(each.levels)}
            for each in questions
        }
        return self._with_extras({"model": self.model, "state": dict(state), "questions": asked})

    def probabilities(self, reply: str) -> dict[str, tuple[float, ...]]:
        answers = envelope(reply).get("answers")
        if not isinstance(answers, dict):
            raise UnusableReplyError("the reply holds no answers")
        listed = {name: at(answer, "probabilities") for name, answer in answers.items()}
        return {
            name: in_level_order(name, list(levels.items()) if isinstance(levels, dict) else [])
            for name, levels in listed.items()
        }

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.aclose()

    @cached_property
    def _context(self) -> int:
        return self.settings.context_tokens or (
            _LONG_CONTEXT if self.settings.long_context else _USUAL_CONTEXT
        )

    def _connect(self) -> Any:
        import httpx2
        from typesafe_sdk import AsyncTypeSafeClient, RetryPolicy

        limits = httpx2.Limits(max_connections=self.concurrency, max_keepalive_connections=self.concurrency)
        return AsyncTypeSafeClient(
            api_key=self._key,
            base_url=self.address.removesuffix("/v1"),
            model=self.model,
            timeout=self.settings.timeout,
            retry=RetryPolicy(max_retries=0),
            headers=_LONG_CONTEXT_HEADER if self.settings.long_context else None,
            http_client=http_client(self._proxy, httpx2.AsyncClient, limits=limits),
            compression=False,
        )

    async def _post(self, body: Json) -> str:
        from typesafe_sdk import TypeSafeAPIResponseValidationError

        try:
            answered = await self.client.system_one(body["state"], body["questions"], extra_body=body)
        except TypeSafeAPIResponseValidationError as error:
            # It was paid for, so it is kept and read like any other.
            return _as_text(error.body)
        return str(answered.raw_http_response.content.decode(errors="replace"))

    def _translate(self, error: Exception) -> CallError | None:
        from typesafe_sdk import TypeSafeAPIError

        if not isinstance(error, TypeSafeAPIError):
            return None
        return self.refusal(error.status, _as_text(error.body), error.headers)


def _as_text(body: object) -> str:
    return body if isinstance(body, str) else json.dumps(body)
