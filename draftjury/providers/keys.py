"""Finding a route's key, and keeping it out of everything that is recorded or shown."""

import json
from collections.abc import Mapping

from draftjury.errors import InputError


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
