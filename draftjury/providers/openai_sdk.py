"""The routes that go through OpenAI's SDK: Responses, Decisions and any compatible server."""

from collections.abc import Mapping
from typing import Any, ClassVar

from draftjury.frozen import Json
from draftjury.providers import clients
from draftjury.providers.faults import CallError
from draftjury.providers.remote import RemoteRoute

BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


class OpenAIRoute(RemoteRoute):
    path: ClassVar[str]
    default_address = "https://api.openai.com/v1"
    key_variable: str | None = "OPENAI_API_KEY"

    def _connect(self) -> Any:
        account: Mapping[str, str] = self._env if self.settings.provider == "openai" else {}
        bare_host = self.address.count("/") == 2
        return clients.openai_client(
            self.address + "/v1" * bare_host, self._key, self.settings.timeout, account
        )

    async def _post(self, body: Json) -> str:
        import openai

        keyless = {} if self._key else {"Authorization": openai.omit}
        return await clients.post(self.client, self.path, clients.encode(body), **keyless)

    def _translate(self, error: Exception) -> CallError | None:
        import openai

        if not isinstance(error, openai.APIStatusError):
            return None
        return self.refusal(error.status_code, error.response.text, error.response.headers)
