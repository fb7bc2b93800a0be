"""The official SDKs, each loaded on first use, with their retries off and nothing taken from the process."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from ssl import SSLContext
from typing import TYPE_CHECKING, Any

from draftjury.frozen import Json

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI


def encode(body: Json) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def json_lines(content: bytes) -> Iterator[Json]:
    return (json.loads(line.decode(errors="replace")) for line in content.splitlines() if line.strip())


@cache
def tls() -> SSLContext:
    """The SDKs' default, made once: reading the certificates costs as much as twenty calls."""
    import httpx2

    return httpx2.create_ssl_context()


def anthropic_client(address: str, key: str | None, timeout: float) -> "AsyncAnthropic":
    import anthropic

    client = anthropic.AsyncAnthropic(
        api_key=key,
        base_url=address,
        timeout=timeout,
        max_retries=0,
        http_client=anthropic.DefaultAioHttpClient(verify=tls(), follow_redirects=False),
    )
    # ANTHROPIC_CUSTOM_HEADERS is always read, and no argument turns it off.
    client._custom_headers = {}
    return client


def openai_client(address: str, key: str | None, timeout: float, account: Mapping[str, str]) -> "AsyncOpenAI":
    import openai

    client = openai.AsyncOpenAI(
        api_key=key or "unused",
        base_url=address,
        timeout=timeout,
        max_retries=0,
        http_client=openai.DefaultAioHttpClient(verify=tls(), follow_redirects=False),
    )
    # The SDK fills these from OPENAI_* variables, which are not meant for anyone else's server.
    client.organization, client.project = account.get("OPENAI_ORG_ID"), account.get("OPENAI_PROJECT_ID")
    client.admin_api_key = None
    client._custom_headers = {}
    return client


async def post(client: "AsyncAnthropic | AsyncOpenAI", path: str, content: bytes, **headers: Any) -> str:
    """The SDKs' raw path sends exactly these bytes, and builds no reply model."""
    options: Any = {"headers": {"Content-Type": "application/json", **headers}}
    reply: bytes = await client.post(path, cast_to=bytes, content=content, options=options)
    return reply.decode(errors="replace")
