"""The defaults that well-known OpenAI-compatible hosts need."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from draftjury.providers.settings import JsonMode

_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Host:
    key_variable: str | None = None
    json_mode: JsonMode = "schema"
    cap_field: str = "max_tokens"
    output_cap: int = 16_000
    efforts: tuple[str, ...] = ()
    cuts_silently: bool = False


# A local server's context is often small, and some refuse a request whose cap would not fit in it.
UNKNOWN = Host(output_cap=8192)
OLLAMA = Host(output_cap=8192, cuts_silently=True)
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
    return OLLAMA if parts.port == _OLLAMA_PORT else UNKNOWN
