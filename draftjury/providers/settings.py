"""How to reach one model. The settings are stored with each version, so they never hold its key."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from draftjury.errors import InputError
from draftjury.frozen import Frozen

JsonMode = Literal["schema", "object", "prompt"]
NotEmpty = Annotated[str, Field(min_length=1)]

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_KEY_LIKE = re.compile(r"^(sk-|gsk_|hf_|AIza|xai-|Bearer )|(?=[A-Za-z]{0,30}\d)[A-Za-z0-9]{24}")
_SECRET_FIELD = re.compile(
    r"(^|[_-])(api_?key|authorization|secret|password|(access|auth|api)[_-]token)$", re.IGNORECASE
)
_RESERVED_FIELDS = {
    *("model", "models", "fallbacks", "messages", "input", "system", "state", "questions", "n", "stream"),
    *("store", "background", "truncation", "transforms", "tools"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens"),
}
_KEY_ADVICE = "Put the key in the environment or in .env, and give that variable's name as api_key_env"


class Price(Frozen):
    """US dollars for a million tokens. A cache rate that is left out follows the provider's usual one."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class RouteSettings(Frozen):
    """A setting left as None takes the default of the provider, or of a known compatible host."""

    model_config = ConfigDict(hide_input_in_errors=True)

    name: NotEmpty
    provider: NotEmpty
    model: NotEmpty | None = None
    lab: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    host: NotEmpty | None = None
    """The one OpenRouter host that may answer."""
    effort: NotEmpty | None = None
    temperature: NonNegativeFloat | None = None
    json_mode: JsonMode | None = None
    long_context: bool = False
    """Lifts TypeSafe's limit on length, at some cost in accuracy."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    max_output_tokens: PositiveInt | None = None
    token_cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    context_tokens: PositiveInt | None = None
    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 600
    """Seconds for one request."""
    retries: Annotated[int, Field(ge=0, le=20)] = 5
    """Further tries after a rate limit, a server error, a timeout or a dropped connection."""
    retry_wait: NonNegativeFloat = 0.5
    """Seconds before the first of those tries. Later waits are longer."""
    price: Price | Literal["free"] | None = None

    @field_validator("provider", "effort", "json_mode", "price", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, value: str | None) -> str | None:
        if value is None:
            return None
        address = value.strip().rstrip("/")
        if any(mark in address for mark in "@?#") or re.search(r"/(sk-|gsk_|AIza)", address):
            raise ValueError(f"must hold no user name, password, key or query. {_KEY_ADVICE}")
        if not _is_web_address(address):
            raise ValueError('must be a web address such as "http://127.0.0.1:8080/v1"')
        return re.sub(r"/(chat/completions|responses|messages|decisions|systemone)$", "", address)

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, value: str | None) -> str | None:
        if value is not None and (not _VARIABLE_NAME.fullmatch(value) or _KEY_LIKE.search(value)):
            raise ValueError(f'must be a name such as "JUDGE_API_KEY", not the key itself. {_KEY_ADVICE}')
        return value

    @field_validator("extra_body")
    @classmethod
    def _safe_extras(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if reserved := sorted(_RESERVED_FIELDS.intersection(value)):
            raise ValueError(f"cannot set {', '.join(reserved)}, which draftjury controls. Remove it")
        if any(_SECRET_FIELD.search(name) for name in _field_names(value)):
            raise ValueError(f"is stored, so it must hold no key. {_KEY_ADVICE}")
        return value


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and " " not in address
        )
    except ValueError:
        return False


def _field_names(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _field_names(child)


def find_key(variable: str | None, env: Mapping[str, str], owner: str) -> str | None:
    if variable is None:
        return None
    key = env.get(variable, "").strip()
    if not key:
        raise InputError(
            f'"{owner}" needs an API key. Set {variable} in the environment, '
            f"or add a line {variable}=... to the project's .env file."
        )
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise InputError(
            f'The key for "{owner}" holds a space or an unusual character. Set {variable} again.'
        )
    return key


def redact(text: str, key: str | None) -> str:
    if key is None:
        return text
    escaped = json.dumps(key)[1:-1]
    for spelling in (key, escaped, escaped.replace("/", "\\/")):
        text = text.replace(spelling, "[key]")
    return text


def is_placeholder(key: str) -> bool:
    """Local servers are given words such as "ollama" for a key, and a draft may well hold that word."""
    return len(key) < 8 or (len(key) < 16 and key.isalpha())
