"""One `[[judges]]` table of draftjury.toml."""

import json
import re

from pydantic import Field, JsonValue, field_validator, model_validator

from draftjury.judges.protocol import Kind
from draftjury.providers.settings import RouteSettings

KINDS: dict[str, tuple[Kind, ...]] = {
    "anthropic": ("evidence",),
    "openai": ("evidence", "typed"),
    "compatible": ("evidence", "typed"),
    "typesafe": ("typed",),
    "embedded": ("typed",),
}
"""The kinds of judge that each built-in provider offers, the usual one first."""

_SECRET_OPTION = re.compile(r'["_-](api_?key|token|authorization|secret|password)":', re.IGNORECASE)


class JudgeSettings(RouteSettings):
    kind: Kind | None = None
    """None only for a plugin, which states its own kind."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """A plugin's own settings."""

    @model_validator(mode="before")
    @classmethod
    def _usual_kind(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        usual = KINDS.get(str(values.get("provider")).strip().lower(), (None,))[0]
        kind = values.get("kind")
        if isinstance(kind, str):
            kind = kind.strip().lower()
        return {**values, "kind": usual if kind is None else kind}

    @field_validator("options")
    @classmethod
    def _no_key(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if _SECRET_OPTION.search(json.dumps(value)):
            raise ValueError("are stored, so they must hold no key. Put it in the environment or in .env")
        return value
